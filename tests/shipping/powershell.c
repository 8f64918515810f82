// Stands in for PowerShell, which Wine lacks, by starting cmd. Wine 8 gives a program in a pseudoconsole no standard
// streams, so this opens the console for it.
#include <windows.h>

static HANDLE open_console(const char *name)
{
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;
    return CreateFileA(name, GENERIC_READ | GENERIC_WRITE, sharing, &inherited, OPEN_EXISTING, 0, NULL);
}

int main(void)
{
    STARTUPINFOA start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    start.hStdInput = open_console("CONIN$");
    start.hStdOutput = open_console("CONOUT$");
    start.hStdError = start.hStdOutput;
    char command[] = "cmd";
    PROCESS_INFORMATION shell;
    if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &shell)) return 1;
    return WaitForSingleObject(shell.hProcess, INFINITE);
}
