// Each thread walks through an array, with a load and a store a step. It prints the kernel's own time in milliseconds,
// then the megabytes in use on the GPU, and the most that the process has held on the host.
#include <stdio.h>
#include <stdlib.h>

const int blocks = 4096, threads = 256;

__device__ unsigned long long began = ~0ull, ended;

__device__ unsigned long long nanoseconds()
{
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void walk(const float *from, float *to, int steps)
{
    if (threadIdx.x == 0) atomicMin(&began, nanoseconds());
    int at = blockIdx.x * threads + threadIdx.x;
    for (int step = 0; step < steps; step++) {
        at = (at + 33 * threads) % (blocks * threads);
        to[at] = from[at] + step;
    }
    if (threadIdx.x == 0) atomicMax(&ended, nanoseconds());
}

double mostResidentBytes()
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    double kilobytes = 0;
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %lf", &kilobytes);
    return kilobytes * 1024;
}

int main(int, char **arguments)
{
    float *from, *to;
    cudaMalloc(&from, blocks * threads * sizeof(float));
    cudaMalloc(&to, blocks * threads * sizeof(float));
    cudaMemset(from, 0, blocks * threads * sizeof(float));
    walk<<<blocks, threads>>>(from, to, atoi(arguments[1]));
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    unsigned long long first, last;
    cudaMemcpyFromSymbol(&first, began, sizeof first);
    cudaMemcpyFromSymbol(&last, ended, sizeof last);
    size_t free, total;
    cudaMemGetInfo(&free, &total);
    printf("%f %f %f\n", (last - first) / 1e6, (total - free) / 1e6, mostResidentBytes() / 1e6);
}
