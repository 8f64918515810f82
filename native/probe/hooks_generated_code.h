// Hooks for the calls that nvcc itself writes: registering kernels, and what <<< >>> turns into.

KERNELPAD_HOOK(void, __cudaRegisterFunction,
               (void **fatbin, const char *stub, char *function, const char *name, int limit,
                uint3 *thread, uint3 *block, dim3 *blockSize, dim3 *gridSize, int *warpSize),
               if (const kernelpad::Runtime *runtime = kernelpad::kernelpad_runtime()) runtime->addKernel(stub, name);
               real(fatbin, stub, function, name, limit, thread, block, blockSize, gridSize, warpSize))

#if KERNELPAD_CUDA < 9020
// The configuration and the launch are separate calls, and the arguments between them may launch too.
namespace kernelpad {
struct Configuration {
    unsigned grid[3], block[3];
    size_t sharedBytes;
    cudaStream_t stream;
};
KERNELPAD_SHARED Configuration *kernelpad_configuration(int step)
{
    static __thread Configuration stack[8];
    static __thread unsigned depth;
    return &stack[(step > 0 ? depth++ : --depth) % 8];
}
}  // namespace kernelpad

KERNELPAD_HOOK(cudaError_t, cudaConfigureCall, (dim3 g, dim3 b, size_t m, cudaStream_t s),
               const kernelpad::Configuration given = {{g.x, g.y, g.z}, {b.x, b.y, b.z}, m, s};
               *kernelpad::kernelpad_configuration(+1) = given;
               return real(g, b, m, s))
KERNELPAD_HOOK(cudaError_t, cudaLaunch, (const void *k),
               const kernelpad::Configuration c = *kernelpad::kernelpad_configuration(-1);
               kernelpad::Launch launch;
               kernelpad::kernelpad_begin(&launch, k, dim3(c.grid[0], c.grid[1], c.grid[2]),
                                          dim3(c.block[0], c.block[1], c.block[2]), c.sharedBytes, c.stream,
                                          KERNELPAD_PER_THREAD);
               return kernelpad::kernelpad_end(&launch, real(k)))
#endif

#if KERNELPAD_CUDA >= 12090 && !defined(__NV_LEGACY_LAUNCH)
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define KERNELPAD_LAUNCH_BY_HANDLE __cudaLaunchKernel_ptsz
#else
#define KERNELPAD_LAUNCH_BY_HANDLE __cudaLaunchKernel
#endif
KERNELPAD_HOOK(cudaError_t, __cudaGetKernel, (cudaKernel_t *handle, const void *stub),
               if (const kernelpad::Runtime *runtime = kernelpad::kernelpad_runtime()) runtime->nameHandle(stub);
               return real(handle, stub))
KERNELPAD_LAUNCH(KERNELPAD_LAUNCH_BY_HANDLE, (cudaKernel_t k, dim3 g, dim3 b, void **a, size_t m, cudaStream_t s),
                 (k, g, b, a, m, s),
                 kernelpad::kernelpad_runtime()
                     ? kernelpad::kernelpad_runtime()->stubOfHandle(k, __builtin_return_address(0))
                     : 0,
                 g, b, m, s)
#endif
