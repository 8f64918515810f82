// Run once on a Jetson before the PTX step, the driver's stand-in and the grid counter are trusted there.
// It is built without probe.h, so each line depends on all three. The nth launch prints n.
#include <stdio.h>

__device__ __noinline__ void say(int number) { printf("%d\n", number); }

__global__ void __launch_bounds__(1024) count(int number)
{
    if (threadIdx.x == 1023) say(number);
}

int main()
{
    cudaStream_t streams[2];
    char *bytes;
    if (cudaStreamCreate(&streams[0]) || cudaStreamCreate(&streams[1]) || cudaMalloc(&bytes, 1000)) return 2;
    for (int number = 1; number <= 16; number++) {
        cudaMemsetAsync(bytes + 1, 0, 999, streams[0]);
        count<<<1, 1024, 0, streams[number % 2]>>>(number);
    }
    return cudaDeviceSynchronize() || cudaGetLastError();
}
