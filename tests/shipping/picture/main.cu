// Writes a picture of one colour. Host code only, so that it runs on a target with no GPU.
#include <stdio.h>

const int WIDTH = 64, HEIGHT = 48;
// Red and green are a line feed and a carriage return, which only a binary transfer leaves alone.
const char COLOUR[] = "\x0a\x0d\xf0";

int main()
{
    FILE *file = fopen("out.ppm", "wb");
    fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++) fwrite(COLOUR, 3, 1, file);
    return fclose(file);
}
