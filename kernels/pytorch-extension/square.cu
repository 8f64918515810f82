// This file includes none of PyTorch's headers, so it compiles in a moment.
#include <cstdio>

__global__ void square(const float *values, float *squares, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    squares[i] = values[i] * values[i];
    printf("%g squared is %g\n", values[i], squares[i]);
}

void launchSquare(const float *values, float *squares, int count, cudaStream_t stream)
{
    const int threads = 128;
    square<<<(count + threads - 1) / threads, threads, 0, stream>>>(values, squares, count);
}
