// Run once on a Jetson before the ring is trusted there. It fills the ring several times over
// from a single kernel, which ends in time only if the two sides see each other's writes.
#include <stdio.h>

__global__ void count() { printf("%u\n", blockIdx.x * blockDim.x + threadIdx.x); }

int main()
{
    count<<<768, 256>>>();
    return cudaDeviceSynchronize() != cudaSuccess;
}
