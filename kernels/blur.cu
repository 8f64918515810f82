// Blurs a test card and saves it. The picture opens on the right.
// Change RADIUS and run again, to see the difference from the last.
#include <stdio.h>

const int WIDTH = 480, HEIGHT = 240;
const int RADIUS = 1;

__global__ void blur(const uchar3 *in, uchar3 *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= WIDTH || y >= HEIGHT) return;

    int red = 0, green = 0, blue = 0, count = 0;
    for (int row = y - RADIUS; row <= y + RADIUS; row++) {
        for (int col = x - RADIUS; col <= x + RADIUS; col++) {
            if (row < 0 || row >= HEIGHT || col < 0 || col >= WIDTH) continue;
            uchar3 pixel = in[row * WIDTH + col];
            red += pixel.x;
            green += pixel.y;
            blue += pixel.z;
            count++;
        }
    }
    out[y * WIDTH + x] = make_uchar3(red / count, green / count, blue / count);
}

// Rings on the left, and a chequerboard on the right.
uchar3 testCard(int x, int y)
{
    int ring = ((x - 130) * (x - 130) + (y - 120) * (y - 120)) / 1000;
    if (ring < 10 && ring % 2 == 0) return make_uchar3(255, 214, 90);
    bool isOnBoard = x >= 280 && x < 440 && y >= 40 && y < 200;
    int square = (x - 280) / 32 + (y - 40) / 32;
    if (isOnBoard && square % 2 == 0) return make_uchar3(240, 244, 250);
    return make_uchar3(30, 70, 140);
}

int main()
{
    static uchar3 pixels[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        pixels[i] = testCard(i % WIDTH, i / WIDTH);

    uchar3 *in, *out;
    cudaMalloc(&in, sizeof pixels);
    cudaMalloc(&out, sizeof pixels);
    cudaMemcpy(in, pixels, sizeof pixels, cudaMemcpyHostToDevice);
    dim3 block(16, 16), grid((WIDTH + 15) / 16, (HEIGHT + 15) / 16);
    blur<<<grid, block>>>(in, out);
    cudaMemcpy(pixels, out, sizeof pixels, cudaMemcpyDeviceToHost);
    cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }

    FILE *file = fopen("blurred.ppm", "wb");
    if (!file) {
        perror("blurred.ppm");
        return 1;
    }
    fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    fwrite(pixels, sizeof pixels, 1, file);
    fclose(file);
    printf("Saved blurred.ppm, with a radius of %d\n", RADIUS);
    return 0;
}
