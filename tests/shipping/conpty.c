// The terminal takes its pseudoconsole from conpty.dll where there is one. This one is Wine's own, except that it
// ignores a new size, which Wine 8 refuses as not implemented.
#include <windows.h>

static void *wines(const char *name) { return GetProcAddress(GetModuleHandleA("kernel32"), name); }

__declspec(dllexport) HRESULT CreatePseudoConsole(COORD size, HANDLE input, HANDLE output, DWORD flags, void **console)
{
    HRESULT (*create)(COORD, HANDLE, HANDLE, DWORD, void **) = wines("CreatePseudoConsole");
    return create(size, input, output, flags, console);
}

__declspec(dllexport) HRESULT ResizePseudoConsole(void *console, COORD size) { return S_OK; }

__declspec(dllexport) void ClosePseudoConsole(void *console)
{
    void (*close)(void *) = wines("ClosePseudoConsole");
    close(console);
}
