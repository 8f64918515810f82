// Blurs a test card, and saves it as blurred.ppm, which opens in the Pictures panel.
// Change RADIUS and run it again, to see the new picture and its difference from the last.
#include <stdio.h>

const int WIDTH = 480, HEIGHT = 270;
const int RADIUS = 1;

__global__ void blur(const uchar3 *in, uchar3 *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= WIDTH || y >= HEIGHT) return;

    int red = 0, green = 0, blue = 0, count = 0;
    for (int row = max(y - RADIUS, 0); row <= min(y + RADIUS, HEIGHT - 1); row++) {
        for (int column = max(x - RADIUS, 0); column <= min(x + RADIUS, WIDTH - 1); column++) {
            uchar3 pixel = in[row * WIDTH + column];
            red += pixel.x;
            green += pixel.y;
            blue += pixel.z;
            count++;
        }
    }
    out[y * WIDTH + x] = make_uchar3(red / count, green / count, blue / count);
}

// Rings on the left and a chequerboard on the right, over a wash of colour.
uchar3 testCard(int x, int y)
{
    int fromCentre = (x - 135) * (x - 135) + (y - 135) * (y - 135);
    if (fromCentre < 105 * 105 && fromCentre / 1000 % 2 == 0) return make_uchar3(255, 214, 90);
    bool isOnBoard = x >= 280 && x < 440 && y >= 55 && y < 215;
    if (isOnBoard && ((x - 280) / 32 + (y - 55) / 32) % 2 == 0) return make_uchar3(240, 244, 250);
    return make_uchar3(20 + x / 4, 40 + y / 4, 130);
}

int main()
{
    static uchar3 pixels[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) pixels[i] = testCard(i % WIDTH, i / WIDTH);

    uchar3 *in, *out;
    cudaMalloc(&in, sizeof pixels);
    cudaMalloc(&out, sizeof pixels);
    cudaMemcpy(in, pixels, sizeof pixels, cudaMemcpyHostToDevice);
    dim3 block(16, 16), grid((WIDTH + 15) / 16, (HEIGHT + 15) / 16);
    blur<<<grid, block>>>(in, out);
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess) error = cudaMemcpy(pixels, out, sizeof pixels, cudaMemcpyDeviceToHost);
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
