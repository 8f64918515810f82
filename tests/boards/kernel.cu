#include <stdio.h>

__global__ void greet(int *numbers)
{
    numbers[threadIdx.x] *= 2;
    __syncthreads();
    printf("Hello from thread %d\n", threadIdx.x);
}

int main(int, char **arguments)
{
    int *numbers = 0;
    cudaMalloc(&numbers, 4 * sizeof(int));
    greet<<<1, 4>>>(numbers);
    cudaDeviceSynchronize();
    printf("<%s> %d bits\n", arguments[1], (int)sizeof(void *) * 8);
    return 7;
}
