/* The recorder: a library that is preloaded into the processes of a build, and into no others. It notes which of the
 * project's files each of them reads and makes, so that nothing has to be guessed from a clock or a name.
 *
 * It appends lines of three fields to the file that KERNELPAD_TRACE names: who, what, and a path from the project's
 * folder. "Who" is c and a number for a compiler with all that it starts, m for one that lists dependencies, and p for
 * any other process, or pc while CMake configures. "What" is one of these:
 *   read      ran      made (a new file, or all of an old one)      changed (a part of one)      printed (it is stdout)
 *   folder (made)      from, followed by to (a rename)      bypassed (nvcc compiled a kernel outside compiler.sh)
 *
 * The functions have names of their own and assembler labels, because the system's headers rename or inline them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static char trace[PATH_MAX], project[PATH_MAX], who[32];
static int ignoresReads;

static void note(const char *what, const char *name)
{
    char line[PATH_MAX + 64];
    const int length = snprintf(line, sizeof line, "%s\t%s\t%s\n", who, what, name);
    /* Opened for each line, since a program may close or count its descriptors. */
    const int file = syscall(SYS_openat, AT_FDCWD, trace, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return;
    if (length < (int)sizeof line) syscall(SYS_write, file, line, length);
    close(file);
}

/* Returns the part of a whole path that lies within the project's folder, or null. */
static const char *withinProject(const char *path)
{
    const size_t length = strlen(project);
    if (!length || strncmp(path, project, length) || path[length] != '/' || strpbrk(path + length, "\t\n")) return 0;
    return path + length + 1;
}

static int pathOfLink(const char *link, char *path)
{
    const ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = 0;
    return length > 0;
}

static int pathOfDescriptor(int descriptor, char *path)
{
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return pathOfLink(link, path);
}

static void noteDescriptor(const char *what, int descriptor)
{
    const int savedError = errno;
    char path[PATH_MAX];
    struct stat file;
    if (what && descriptor >= 0 && pathOfDescriptor(descriptor, path) && withinProject(path) &&
        !fstat(descriptor, &file) && S_ISREG(file.st_mode))
        note(what, withinProject(path));
    errno = savedError;
}

/* Notes a name without following it, as it may be a link or be gone. One outside the project is noted as empty. */
static void noteName(const char *what, int folder, const char *name)
{
    const int savedError = errno;
    char parent[PATH_MAX], path[2 * PATH_MAX + 2] = "";
    snprintf(parent, sizeof parent, "%s", name);
    size_t end = strlen(parent);
    while (end > 1 && parent[end - 1] == '/') parent[--end] = 0;
    char *slash = strrchr(parent, '/');
    const char *last = slash ? slash + 1 : parent;
    if (slash) *slash = 0;
    const int opened = syscall(SYS_openat, folder, slash ? parent : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened >= 0 && pathOfDescriptor(opened, path)) strcat(strcat(path, "/"), last);
    if (opened >= 0) close(opened);
    if (withinProject(path) || !strcmp(what, "from")) note(what, withinProject(path) ? withinProject(path) : "");
    errno = savedError;
}

/* What opening a file is about to do to it. */
static const char *effect(int folder, const char *name, int writes, int replaces)
{
    if (!writes) return ignoresReads ? 0 : "read";
    const int savedError = errno;
    const int exists = !faccessat(folder, name, F_OK, 0);
    errno = savedError;
    return replaces || !exists ? "made" : "changed";
}

/* As in g++, g++-11, aarch64-linux-gnu-g++ and aarch64-linux-gnu-g++-7. */
static int isCompiler(const char *program)
{
    const char *names = "?(*-)@(cc|gcc|clang|nvcc|gfortran|ccache|c[+][+]|g[+][+]|clang[+][+])?(-[0-9]*)";
    return !fnmatch(names, program, FNM_EXTMATCH);
}

static int hasArgument(char **arguments, const char *wanted)
{
    for (; *arguments; arguments++)
        if (!strcmp(*arguments, wanted)) return 1;
    return 0;
}

__attribute__((constructor)) static void start(int count, char **arguments)
{
    char program[PATH_MAX];
    if (count < 1 || !getenv("KERNELPAD_TRACE") || !getenv("KERNELPAD_PROJECT")) return;
    snprintf(trace, sizeof trace, "%s", getenv("KERNELPAD_TRACE"));
    snprintf(project, sizeof project, "%s", getenv("KERNELPAD_PROJECT"));
    pathOfLink("/proc/self/exe", program);
    const char *name = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
    /* What compilers read while CMake configures may decide the flags, so there they count as any other process. */
    const int isConfiguring = getenv("KERNELPAD_CONFIGURING") != 0;

    snprintf(who, sizeof who, isConfiguring ? "pc%d" : "p%d", (int)getpid());
    if (getenv("KERNELPAD_COMPILER")) {
        snprintf(who, sizeof who, "%s", getenv("KERNELPAD_COMPILER"));
    } else if (isCompiler(name) && !isConfiguring) {
        who[0] = hasArgument(arguments, "-M") || hasArgument(arguments, "-MM") ? 'm' : 'c';
        setenv("KERNELPAD_COMPILER", who, 1);
    }
    /* CMake's own scan for includes reads every header, and decides nothing by what is in them. */
    ignoresReads = hasArgument(arguments, "cmake_depends");
    if (withinProject(program)) note("ran", withinProject(program));
    if (!strcmp(name, "cicc") && !getenv("KERNELPAD_WRAPPED") && !isConfiguring) note("bypassed", "");
    noteDescriptor("printed", STDOUT_FILENO);
}

/* Declares the stand-in for a function of the C library, and begins its body, in which `real` is that function. */
#define STAND_IN(Result, name, parameters)                  \
    Result standIn_##name parameters __asm__(#name);        \
    Result standIn_##name parameters                        \
    {                                                       \
        static Result(*real) parameters;                    \
        if (!real) *(void **)&real = dlsym(RTLD_NEXT, #name);

/* The mode is passed only where a file may be made, but reading it is harmless everywhere. */
#define READ_MODE                       \
    va_list rest;                       \
    va_start(rest, flags);              \
    const int mode = va_arg(rest, int); \
    va_end(rest);

#define RETURN_OPENED(folder, flags, call)                                                       \
    const char *what = effect(folder, name, ((flags) & O_ACCMODE) != O_RDONLY, (flags) & O_TRUNC); \
    const int file = call;                                                                       \
    noteDescriptor(what, file);                                                                  \
    return file;                                                                                 \
    }

#define OPEN(function)                                          \
    STAND_IN(int, function, (const char *name, int flags, ...)) \
    READ_MODE RETURN_OPENED(AT_FDCWD, flags, real(name, flags, mode))
#define OPEN_AT(function)                                                   \
    STAND_IN(int, function, (int folder, const char *name, int flags, ...)) \
    READ_MODE RETURN_OPENED(folder, flags, real(folder, name, flags, mode))
#define CHECKED_OPEN(function) \
    STAND_IN(int, function, (const char *name, int flags)) RETURN_OPENED(AT_FDCWD, flags, real(name, flags))
#define CHECKED_OPEN_AT(function)                                      \
    STAND_IN(int, function, (int folder, const char *name, int flags)) \
    RETURN_OPENED(folder, flags, real(folder, name, flags))
#define CREAT(function)                                      \
    STAND_IN(int, function, (const char *name, mode_t mode)) \
    RETURN_OPENED(AT_FDCWD, O_WRONLY | O_TRUNC, real(name, mode))

#define OPEN_STREAM(function, parameters, arguments)                                                     \
    STAND_IN(FILE *, function, parameters)                                                               \
    const char *what = name ? effect(AT_FDCWD, name, *mode != 'r' || strchr(mode, '+'), *mode == 'w') : 0; \
    FILE *stream = real arguments;                                                                       \
    if (stream) noteDescriptor(what, fileno(stream));                                                    \
    return stream;                                                                                       \
    }

#define MAKE_TEMPORARY(function, parameters, arguments) \
    STAND_IN(int, function, parameters)                 \
    const int file = real arguments;                    \
    noteDescriptor("made", file);                       \
    return file;                                        \
    }

#define ON_SUCCESS(function, parameters, arguments, notes) \
    STAND_IN(int, function, parameters)                    \
    const int result = real arguments;                     \
    if (!result) { notes; }                                \
    return result;                                         \
    }

OPEN(open)
OPEN(open64)
OPEN_AT(openat)
OPEN_AT(openat64)
CHECKED_OPEN(__open_2)
CHECKED_OPEN(__open64_2)
CHECKED_OPEN_AT(__openat_2)
CHECKED_OPEN_AT(__openat64_2)
CREAT(creat)
CREAT(creat64)
OPEN_STREAM(fopen, (const char *name, const char *mode), (name, mode))
OPEN_STREAM(fopen64, (const char *name, const char *mode), (name, mode))
OPEN_STREAM(freopen, (const char *name, const char *mode, FILE *old), (name, mode, old))
OPEN_STREAM(freopen64, (const char *name, const char *mode, FILE *old), (name, mode, old))
MAKE_TEMPORARY(mkstemp, (char *name), (name))
MAKE_TEMPORARY(mkstemp64, (char *name), (name))
MAKE_TEMPORARY(mkostemp, (char *name, int flags), (name, flags))
MAKE_TEMPORARY(mkostemp64, (char *name, int flags), (name, flags))
MAKE_TEMPORARY(mkstemps, (char *name, int suffix), (name, suffix))
MAKE_TEMPORARY(mkstemps64, (char *name, int suffix), (name, suffix))
ON_SUCCESS(mkdir, (const char *name, mode_t mode), (name, mode), noteName("folder", AT_FDCWD, name))
ON_SUCCESS(mkdirat, (int at, const char *name, mode_t mode), (at, name, mode), noteName("folder", at, name))
ON_SUCCESS(symlink, (const char *to, const char *name), (to, name), noteName("made", AT_FDCWD, name))
ON_SUCCESS(symlinkat, (const char *to, int at, const char *name), (to, at, name), noteName("made", at, name))
ON_SUCCESS(link, (const char *old, const char *name), (old, name),
           noteName("read", AT_FDCWD, old); noteName("made", AT_FDCWD, name))
ON_SUCCESS(linkat, (int oldAt, const char *old, int at, const char *name, int flags), (oldAt, old, at, name, flags),
           noteName("read", oldAt, old); noteName("made", at, name))
ON_SUCCESS(rename, (const char *old, const char *name), (old, name),
           noteName("from", AT_FDCWD, old); noteName("to", AT_FDCWD, name))
ON_SUCCESS(renameat, (int oldAt, const char *old, int at, const char *name), (oldAt, old, at, name),
           noteName("from", oldAt, old); noteName("to", at, name))
ON_SUCCESS(renameat2, (int oldAt, const char *old, int at, const char *name, unsigned flags),
           (oldAt, old, at, name, flags), noteName("from", oldAt, old); noteName("to", at, name))
