// Stands in for MinGW's g++.exe: has Wine run the script that COMPILER_SCRIPT names, on the Linux side.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

static char *utf8(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *bytes = malloc(size);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, NULL, NULL);
    return bytes;
}

// A Linux program cannot write to Windows' pipes, so the script leaves what it printed in files on drive C.
static void pass_on(const char *id, const char *extension, FILE *stream)
{
    char path[MAX_PATH];
    snprintf(path, sizeof path, "C:\\%s.%s", id, extension);
    FILE *file = fopen(path, "rb");
    if (!file) exit(98);
    _setmode(_fileno(stream), _O_BINARY);
    char bytes[4096];
    size_t count;
    while ((count = fread(bytes, 1, sizeof bytes, file))) fwrite(bytes, 1, count, stream);
    fclose(file);
    remove(path);
}

int wmain(int count, wchar_t **arguments)
{
    // A user would see this console flash.
    if (GetConsoleWindow()) return 99;
    LONG(WINAPI * spawn)(char **, int) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    char id[32];
    snprintf(id, sizeof id, "%lu", GetCurrentProcessId());
    char **words = calloc(count + 3, sizeof *words);
    words[0] = getenv("COMPILER_SCRIPT");
    words[1] = id;
    words[2] = utf8(_wgetcwd(NULL, 0));
    for (int i = 1; i < count; i++) words[i + 2] = utf8(arguments[i]);
    int status = spawn(words, TRUE);
    pass_on(id, "out", stdout);
    pass_on(id, "err", stderr);
    return status;
}
