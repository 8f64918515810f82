/* A library that is preloaded into Make's dry runs. It appends each pattern that Make expands, as a whole path, to the
 * file that KERNELPAD_PATTERNS names. Make's database tells all else that it looks for, but not these. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int Glob(const char *pattern, int flags, void *onError, void *found);

static void note(const char *pattern)
{
    char folder[PATH_MAX] = "";
    const char *list = getenv("KERNELPAD_PATTERNS");
    const int isRelative = pattern[0] != '/';
    if (!list || (isRelative && !getcwd(folder, sizeof folder))) return;
    /* Not through open(), which the recorder would note. */
    const int file = syscall(SYS_openat, AT_FDCWD, list, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return;
    dprintf(file, "%s%s%s\n", folder, isRelative ? "/" : "", pattern);
    close(file);
}

static int expand(const char *function, const char *pattern, int flags, void *onError, void *found)
{
    Glob *real;
    *(void **)&real = dlsym(RTLD_NEXT, function);
    note(pattern);
    /* The C library has two versions of glob, which call different ones of Make's own functions for reading folders.
     * It is not known which version Make was built for, so the C library reads the folders itself. */
    return real(pattern, flags & ~GLOB_ALTDIRFUNC, onError, found);
}

/* Assembler labels keep the system's headers from renaming these. */
Glob standIn_glob __asm__("glob");
Glob standIn_glob64 __asm__("glob64");

int standIn_glob(const char *pattern, int flags, void *onError, void *found)
{
    return expand("glob", pattern, flags, onError, found);
}

int standIn_glob64(const char *pattern, int flags, void *onError, void *found)
{
    return expand("glob64", pattern, flags, onError, found);
}
