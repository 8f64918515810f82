// Small helpers over POSIX.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <string>

static double now()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int orDie(int result, const char *what)
{
    if (result >= 0) return result;
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    _exit(125);
}

static int withoutBlocking(int file)
{
    fcntl(file, F_SETFL, fcntl(file, F_GETFL) | O_NONBLOCK);
    return file;
}

static void closeOnce(int &file)
{
    if (file >= 0) close(file);
    file = -1;
}

// Appends what can be read now, and closes the file at its end.
static bool readSome(int &file, std::string &into)
{
    char bytes[65536];
    if (file < 0) return false;
    const ssize_t count = read(file, bytes, sizeof bytes);
    if (count > 0) into.append(bytes, count);
    else if (count == 0 || (errno != EAGAIN && errno != EINTR)) closeOnce(file);
    return count > 0;
}

// Makes an empty file in the working folder, whose time says when that was. It may be left from a run as root.
static void markTime(const char *name)
{
    unlink(name);
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    closeOnce(file);
}

// An unnamed file in the working folder, or -1.
static int scratchFile()
{
    char path[] = "kernelpad-XXXXXX";
    const int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) unlink(path);
    return file;
}
