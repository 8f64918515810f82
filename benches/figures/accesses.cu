// Loops that do little but reach memory, which is what the preview's checks slow most. The argument names one.
#include <stdio.h>
#include <string.h>
#include <time.h>

const int SIDE = 512, TILE = 16, LENGTH = 8 << 20;

__global__ void tiledProduct(const float *a, const float *b, float *product)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int start = 0; start < SIDE; start += TILE) {
        left[threadIdx.y][threadIdx.x] = a[y * SIDE + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * SIDE + x];
        __syncthreads();
        for (int i = 0; i < TILE; i++) sum += left[threadIdx.y][i] * right[i][threadIdx.x];
        __syncthreads();
    }
    product[y * SIDE + x] = sum;
}

__host__ __device__ float rowTimesColumn(const float *a, const float *b, int x, int y)
{
    float sum = 0;
    for (int i = 0; i < SIDE; i++) sum += a[y * SIDE + i] * b[i * SIDE + x];
    return sum;
}

__global__ void plainProduct(const float *a, const float *b, float *product)
{
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    product[y * SIDE + x] = rowTimesColumn(a, b, x, y);
}

__global__ void add(const float *a, const float *b, float *sum)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    sum[i] = a[i] + b[i];
}

int main(int, char **arguments)
{
    float *a, *b, *result;
    cudaMallocManaged(&a, LENGTH * sizeof(float));
    cudaMallocManaged(&b, LENGTH * sizeof(float));
    cudaMallocManaged(&result, LENGTH * sizeof(float));
    for (int i = 0; i < LENGTH; i++) a[i] = b[i] = 1;

    const dim3 grid(SIDE / TILE, SIDE / TILE), block(TILE, TILE);
    const clock_t start = clock();
    if (!strcmp(arguments[1], "tiled")) tiledProduct<<<grid, block>>>(a, b, result);
    if (!strcmp(arguments[1], "untiled")) plainProduct<<<grid, block>>>(a, b, result);
    if (!strcmp(arguments[1], "vectors")) add<<<LENGTH / 256, 256>>>(a, b, result);
    if (!strcmp(arguments[1], "host")) {
        for (int i = 0; i < SIDE * SIDE; i++) result[i] = rowTimesColumn(a, b, i % SIDE, i / SIDE);
    }
    cudaDeviceSynchronize();
    printf("%f seconds, for %g\n", double(clock() - start) / CLOCKS_PER_SEC, result[0]);
}
