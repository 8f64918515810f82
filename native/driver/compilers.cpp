// Preloaded into a program that is linked with NVRTC or nvJitLink, since only PTX can take the probe. It asks NVRTC
// for source lines, tells the driver's stand-in which PTX each cubin was made from, and has it probe the PTX that
// nvJitLink is given. Built on the target. C++98.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <string>
#include <vector>

#include "../ptx/rewriter.h"

static void *inStandIn(const char *name)
{
    void *standIn = dlopen("libcuda.so.1", RTLD_LAZY);
    return standIn ? dlsym(standIn, name) : 0;
}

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
    if (const Note note = (Note)inStandIn("kernelpad_note_cubin")) note(cubin, &ptx[0]);
    return 0;
}

typedef int (*AddData)(void *link, int type, const void *data, size_t size, const char *name);
const int PtxInput = 2;  // NVJITLINK_INPUT_PTX

// Returns whether the text had a printf, and has been added with the probe.
static bool addProbed(AddData add, void *link, const std::string &ptx, const char *name)
{
    typedef char *(*Probe)(const char *, const char *);
    const Probe probe = (Probe)inStandIn("kernelpad_probe_ptx");
    char *probed = probe ? probe(ptx.c_str(), name) : 0;
    const bool isAdded = probed && !add(link, PtxInput, probed, strlen(probed) + 1, name);
    free(probed);
    return isAdded;
}

// nvJitLink's header puts the toolkit's version into each name.
#define KERNELPAD_LINK_HOOKS(major, minor) KERNELPAD_DEFINE_LINK_HOOKS(major, minor)
#define KERNELPAD_DEFINE_LINK_HOOKS(major, minor)                                                                      \
    static AddData realAddData() { return (AddData)dlsym(RTLD_NEXT, "__nvJitLinkAddData_" #major "_" #minor); }        \
    extern "C" int __nvJitLinkAddData_##major##_##minor(void *link, int type, const char *data, size_t size,           \
                                                        const char *name)                                              \
    {                                                                                                                  \
        if (type == PtxInput && data && addProbed(realAddData(), link, std::string(data, size), name)) return 0;       \
        return realAddData()(link, type, data, size, name);                                                            \
    }                                                                                                                  \
    extern "C" int __nvJitLinkAddFile_##major##_##minor(void *link, int type, const char *path)                        \
    {                                                                                                                  \
        typedef int (*AddFile)(void *, int, const char *);                                                             \
        if (type == PtxInput && path && addProbed(realAddData(), link, kernelpad::ptx::contentsOf(path), path))        \
            return 0;                                                                                                  \
        return ((AddFile)dlsym(RTLD_NEXT, "__nvJitLinkAddFile_" #major "_" #minor))(link, type, path);                 \
    }
#if __CUDACC_VER_MAJOR__ >= 12
KERNELPAD_LINK_HOOKS(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__)
#endif
