// Preloaded into a program that is linked with NVRTC. It asks for source lines, and tells the driver's stand-in
// which PTX each cubin was made from, since only PTX can take the probe. Built on the target. C++98.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <vector>

// The runner has put this library first on the list. Taking it off again keeps it from the program's children.
__attribute__((constructor)) static void leavePreloadList()
{
    const char *list = getenv("LD_PRELOAD");
    const char *others = list ? strchr(list, ':') : 0;
    if (others) setenv("LD_PRELOAD", others + 1, 1);
    else unsetenv("LD_PRELOAD");
}

extern "C" int nvrtcCompileProgram(void *program, int count, const char *const *given)
{
    typedef int (*Compile)(void *, int, const char *const *);
    const Compile real = (Compile)dlsym(RTLD_NEXT, "nvrtcCompileProgram");
    if (count < 0 || (count > 0 && !given)) return real(program, count, given);
    static const char *const withLines[] = {"-G", "--device-debug", "-lineinfo", "--generate-line-info"};
    for (int i = 0; i < count; i++)
        for (size_t known = 0; known < sizeof withLines / sizeof *withLines; known++)
            if (given[i] && !strcmp(given[i], withLines[known])) return real(program, count, given);
    std::vector<const char *> options(given, given + count);
    options.push_back("--generate-line-info");
    return real(program, options.size(), &options[0]);
}

extern "C" int nvrtcGetCUBIN(void *program, char *cubin)
{
    typedef int (*GetSize)(void *, size_t *);
    typedef int (*Get)(void *, char *);
    typedef void (*Note)(const void *, const char *);
    if (const int result = ((Get)dlsym(RTLD_NEXT, "nvrtcGetCUBIN"))(program, cubin)) return result;

    size_t cubinBytes = 0, ptxBytes = 0;
    ((GetSize)dlsym(RTLD_NEXT, "nvrtcGetCUBINSize"))(program, &cubinBytes);
    ((GetSize)dlsym(RTLD_NEXT, "nvrtcGetPTXSize"))(program, &ptxBytes);
    std::vector<char> ptx(ptxBytes + 1);
    if (!cubinBytes || ((Get)dlsym(RTLD_NEXT, "nvrtcGetPTX"))(program, &ptx[0]) || !strstr(&ptx[0], "vprintf"))
        return 0;
    void *standIn = dlopen("libcuda.so.1", RTLD_LAZY);
    if (const Note note = standIn ? (Note)dlsym(standIn, "kernelpad_note_cubin") : 0) note(cubin, &ptx[0]);
    return 0;
}
