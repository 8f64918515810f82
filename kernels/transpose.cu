// This transpose is wrong, and slow. Trace shows why.
// 1. Click Trace. The first row of Memory is a bank conflict.
// 2. The Console names a wrong element. Type it after "Who wrote",
//    and see where its value came from.
// 3. Click "nothing had written it". The map shows the threads that
//    skipped that line. Click one, and see which test was false.
#include <stdio.h>

const int TILE = 32;

__global__ void transpose(const float *in, float *out, int n)
{
    __shared__ float tile[TILE][TILE];
    int x = blockIdx.x * TILE + threadIdx.x;
    int y = blockIdx.y * TILE + threadIdx.y;

    if (x < n - 1 && y < n)
        tile[threadIdx.y][threadIdx.x] = in[y * n + x];
    __syncthreads();

    x = blockIdx.y * TILE + threadIdx.x;
    y = blockIdx.x * TILE + threadIdx.y;
    if (x < n && y < n) {
        float v = tile[threadIdx.x][threadIdx.y];
        out[y * n + x] = v;
    }
}

int main()
{
    const int n = 64;
    static float numbers[n * n], result[n * n];
    for (int i = 0; i < n * n; i++) numbers[i] = 0.25f * (i + 1);

    float *in, *out;
    cudaMalloc(&in, sizeof numbers);
    cudaMalloc(&out, sizeof result);
    cudaMemcpy(in, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    const int tiles = (n + TILE - 1) / TILE;
    transpose<<<dim3(tiles, tiles), dim3(TILE, TILE)>>>(in, out, n);
    const cudaError_t error = cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
    if (error != cudaSuccess) {
        printf("%s\n", cudaGetErrorString(error));
        return 1;
    }
    cudaFree(in);
    cudaFree(out);

    for (int i = 0; i < n * n; i++) {
        const float wanted = numbers[i % n * n + i / n];
        if (result[i] != wanted) {
            printf("out[%d] is %g, and should be %g. Click Trace to find out why.\n", i, result[i], wanted);
            return 0;
        }
    }
    printf("The transpose is right.\n");
}
