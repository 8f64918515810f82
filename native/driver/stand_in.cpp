// A libcuda.so.1 that stands before the real one, and shows the probe the launches that its hooks in the program
// miss: those of the driver API, of libraries and of Python. It depends on the real driver, so the loader finds every
// other function there. Built on the target. C++98.
#include "graphs.h"

namespace kernelpad {

// Goes around one launch.
class Watched {
public:
    Watched(Handle handle, dim3 grid, dim3 block, unsigned sharedBytes, Handle stream, bool mayStartEarly = false)
        : launch_()
    {
        if (services->isLaunching()) return;
        const Loaded loaded = prepare(handle);
        if (!loaded.isListed) {
            if (loaded.mayPrint) services->noteUnlistedLaunch();
            countFolded(handle);
            return;
        }
        launch_.kernel = loaded.function;
        launch_.grid = grid;
        launch_.block = block;
        launch_.sharedBytes = sharedBytes;
        launch_.stream = (cudaStream_t)stream;
        launch_.mayStartEarly = mayStartEarly;
        services->beginLaunch(&launch_);
    }

    int end(int result)
    {
        if (launch_.kernel) services->endLaunch(&launch_, result);
        return result;
    }

private:
    Launch launch_;
};

#define KERNELPAD_LAUNCH_PARAMETERS                                                                         \
    Handle function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,      \
        unsigned blockZ, unsigned shared, Handle stream, void **values
#define KERNELPAD_LAUNCH_ARGUMENTS function, gridX, gridY, gridZ, blockX, blockY, blockZ, shared, stream, values
#define KERNELPAD_WATCH                                                                        \
    Watched watched(function, dim3(gridX, gridY, gridZ), dim3(blockX, blockY, blockZ), shared, \
                    streamOf(stream, perThread))

KERNELPAD_HOOK_BOTH(cuLaunchKernel, _ptsz, (KERNELPAD_LAUNCH_PARAMETERS, void **extra),
                    (KERNELPAD_LAUNCH_ARGUMENTS, extra),
                    KERNELPAD_WATCH;
                    return watched.end(real(KERNELPAD_LAUNCH_ARGUMENTS, extra)))

KERNELPAD_HOOK_BOTH(cuLaunchCooperativeKernel, _ptsz, (KERNELPAD_LAUNCH_PARAMETERS), (KERNELPAD_LAUNCH_ARGUMENTS),
                    KERNELPAD_WATCH;
                    return watched.end(real(KERNELPAD_LAUNCH_ARGUMENTS)))

// CUlaunchConfig, which an older toolkit's headers lack.
struct LaunchConfig {
    struct Attribute {
        int id;
        unsigned long long value[8];
    };
    dim3 grid, block;
    unsigned sharedBytes;
    Handle stream;
    const Attribute *attributes;
    unsigned attributeCount;

    bool mayStartEarly() const
    {
        const int programmaticSerialization = 6;  // from CUlaunchAttributeID
        for (unsigned i = 0; attributes && i < attributeCount; i++)
            if (attributes[i].id == programmaticSerialization) return true;
        return false;
    }
};

KERNELPAD_HOOK_BOTH(cuLaunchKernelEx, _ptsz, (const LaunchConfig *config, Handle function, void **values, void **extra),
                    (config, function, values, extra),
                    if (!config) return real(config, function, values, extra);
                    Watched watched(function, config->grid, config->block, config->sharedBytes,
                                    streamOf(config->stream, perThread), config->mayStartEarly());
                    return watched.end(real(config, function, values, extra)))

// The oldest calls do not name the block, so such a launch is listed once it prints.
KERNELPAD_HOOK(cuLaunch, (Handle function), (function), prepare(function); return real(function))
KERNELPAD_HOOK(cuLaunchGrid, (Handle function, int x, int y), (function, x, y),
               prepare(function);
               return real(function, x, y))
KERNELPAD_HOOK(cuLaunchGridAsync, (Handle function, int x, int y, Handle stream), (function, x, y, stream),
               prepare(function);
               return real(function, x, y, stream))

inline int afterWait(int result, bool wholeDevice)
{
    services->noteWait(result, wholeDevice);
    return result;
}

KERNELPAD_HOOK(cuCtxSynchronize, (), (), return afterWait(real(), true))
KERNELPAD_HOOK(cuCtxSynchronize_v2, (Handle context), (context), return afterWait(real(context), false))
KERNELPAD_HOOK(cuEventSynchronize, (Handle event), (event), return afterWait(real(event), false))
KERNELPAD_HOOK_BOTH(cuStreamSynchronize, _ptsz, (Handle stream), (stream), return afterWait(real(stream), false))
KERNELPAD_HOOK_BOTH(cuMemcpyDtoH_v2, _ptds, (void *to, void *from, size_t bytes), (to, from, bytes),
                    return afterWait(real(to, from, bytes), false))

KERNELPAD_HOOK(cuCtxDestroy_v2, (Handle context), (context), services->beforeDestroy(context); return real(context))

// cudart and Python's bindings get the driver's functions from these two, and these two as well.
inline int withHook(int result, void **function)
{
    if (!result && hooks().count(*function)) *function = hooks()[*function];
    return result;
}

KERNELPAD_HOOK(cuGetProcAddress, (const char *name, void **function, int version, unsigned long long flags),
               (name, function, version, flags),
               return withHook(real(name, function, version, flags), function))
KERNELPAD_HOOK(cuGetProcAddress_v2,
               (const char *name, void **function, int version, unsigned long long flags, void *status),
               (name, function, version, flags, status),
               return withHook(real(name, function, version, flags, status), function))

static void startAfreshInChild()
{
    Guard::resetInChild();
    Folded::forget();
}

__attribute__((unused)) static const bool hasStarted =
    (areHooksReady = true) && services && !atexit(Folded::report) && !pthread_atfork(0, 0, startAfreshInChild);

}  // namespace kernelpad
