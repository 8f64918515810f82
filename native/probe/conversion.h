// Walks a printf format. The GPU does it to find the strings to copy, the runner to make the text.
#ifndef KERNELPAD_CONVERSION_H
#define KERNELPAD_CONVERSION_H

#ifdef __CUDACC__
// Not forced: a Debug build would then keep the variables of all these functions in registers at once.
#define KERNELPAD_INLINE __device__ inline
#else
#define KERNELPAD_INLINE inline
#endif

namespace kernelpad {

struct Conversion {
    const char *percent, *sizeLetters;
    char type;       // 0 where the format ends inside the conversion
    unsigned bytes;  // of its argument; 0 where it takes none
    int precision;   // negative where none is written
    bool starWidth, starPrecision;
};

// Moves `at` past the next conversion; at the end of the format, returns false.
static KERNELPAD_INLINE bool nextConversion(const char *&at, Conversion &found)
{
    while (*at && *at != '%') at++;
    if (!*at) return false;
    found.percent = at++;
    while (*at == '#' || *at == ' ' || *at == '0' || *at == '+' || *at == '-') at++;
    found.starWidth = *at == '*';
    at += found.starWidth;
    while (*at >= '0' && *at <= '9') at++;
    found.precision = -1;
    found.starPrecision = false;
    if (*at == '.') {
        found.starPrecision = *++at == '*';
        at += found.starPrecision;
        for (found.precision = 0; *at >= '0' && *at <= '9'; at++)
            if (found.precision < 100000000) found.precision = found.precision * 10 + (*at - '0');
    }
    found.sizeLetters = at;
    unsigned integerBytes = sizeof(int);
    for (; *at == 'h' || *at == 'l' || *at == 'L' || *at == 'j' || *at == 'z' || *at == 't'; at++)
        if (*at != 'h') integerBytes = at != found.sizeLetters || *at == 'j' ? 8 : sizeof(long);
    const char type = found.type = *at;
    at += type != 0;
    const char lower = type | 0x20;
    if (type == 'd' || type == 'i' || type == 'o' || type == 'u' || lower == 'x')
        found.bytes = integerBytes;
    else if (lower == 'a' || (lower >= 'e' && lower <= 'g'))
        found.bytes = sizeof(double);
    else if (type == 's' || type == 'p')
        found.bytes = sizeof(void *);
    else
        found.bytes = type == 'c' ? sizeof(int) : 0;
    return true;
}

// Arguments lie as CUDA lays them out, each aligned to its size. One that is missing reads as 0.
static KERNELPAD_INLINE unsigned long long takeArgument(const unsigned *packed, unsigned size,
                                                        unsigned &offset, unsigned bytes)
{
    offset = ((offset + bytes - 1) & ~(bytes - 1)) + bytes;
    if (offset > size) return 0;
    const unsigned *value = packed + (offset - bytes) / 4;
    return bytes == 8 ? value[0] | (unsigned long long)value[1] << 32 : value[0];
}

}  // namespace kernelpad

#endif
