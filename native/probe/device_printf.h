// Stands in for printf in device code, adding the file and line.
// Both headers come first: the macro below would spoil their declarations.
#include <stdio.h>
#include <cstdio>

namespace kernelpad {

static __device__ __forceinline__ Control *controlOfModule() { return kernelpad_control; }
static __device__ __forceinline__ bool mayUseRing() { return __CUDA_ARCH__ >= 700; }

static __device__ __forceinline__ void nap()
{
#if __CUDA_ARCH__ >= 700
    asm volatile("nanosleep.u32 200000;");
#endif
}

}  // namespace kernelpad

#include "device_record.h"

namespace kernelpad {

static __device__ __noinline__ int sendRecord(const char *file, unsigned line, const char *format,
                                              const unsigned *arguments, unsigned argumentBytes)
{
    if (!format || !kernelpad_control) return printPacked(format, arguments);
    volatile Record record;
    record.tag = (size_t)&sendRecord;  // see `send`
    record.file = file;
    record.format = format;
    record.arguments = arguments;
    record.head.line = line;
    record.head.kernel = 0;
    record.head.argumentBytes = argumentBytes;
    return send(record);
}

// What a value becomes when it is passed through "...".
template <class T> struct Promoted { typedef T Type; };
template <> struct Promoted<bool> { typedef int Type; };
template <> struct Promoted<char> { typedef int Type; };
template <> struct Promoted<signed char> { typedef int Type; };
template <> struct Promoted<unsigned char> { typedef int Type; };
template <> struct Promoted<short> { typedef int Type; };
template <> struct Promoted<unsigned short> { typedef int Type; };
template <> struct Promoted<float> { typedef double Type; };

// A call's values, laid out as vprintf expects them.
template <int Count> struct __align__(16) Arguments {
    unsigned packed[Count * 4 + 1];
    unsigned size;

    KERNELPAD_INLINE Arguments() : size(0) {}

    template <class T> KERNELPAD_INLINE int add(const T &given)
    {
        typedef typename Promoted<T>::Type Value;
        const unsigned alignment = __alignof__(Value) < 4 ? 4 : __alignof__(Value);
        const unsigned at = (size + alignment - 1) & ~(alignment - 1);
        if (at + sizeof(Value) > sizeof packed) return 0;
        if (sizeof(Value) < 4) packed[at / 4] = 0;
        *(Value *)(packed + at / 4) = given;
        size = at + ((sizeof(Value) + 3) & ~3u);
        return 0;
    }
};

}  // namespace kernelpad

// Host functions are parsed in this pass too, and their calls must resolve.
#define KERNELPAD_PRINTF \
    static __host__ __device__ inline int kernelpad_printf(const char *file, unsigned line, const char *format
#define KERNELPAD_SEND kernelpad::sendRecord(file, line, format, arguments.packed, arguments.size)

#if __cplusplus >= 201103L
template <class... Values> KERNELPAD_PRINTF, Values... values)
{
    kernelpad::Arguments<sizeof...(Values)> arguments;
    const int inOrder[] = {0, arguments.add(values)...};
    (void)inOrder;
    return KERNELPAD_SEND;
}
#else
#include "device_printf_98.h"
#endif

namespace std {
using ::kernelpad_printf;
}

#define printf(...) kernelpad_printf(__FILE__, __LINE__, __VA_ARGS__)
