// What a rewritten printf calls. It is compiled to PTX once, and rewriter.cpp adds that to each module that prints,
// filling in the names in capitals.
#include "../probe/layout.h"

namespace kernelpad {

// The runtime's hooks set the first variable, and the driver's stand-in the second.
static __device__ inline Control *controlOfModule()
{
    Word control;
    asm volatile("{ .reg .b64 other; ld.global.u64 %0, [KERNELPAD_HEADERS_CONTROL];"
                 " ld.global.u64 other, [kernelpad_ptx_control]; or.b64 %0, %0, other; }" : "=l"(control));
    return (Control *)control;
}

static __device__ inline bool mayUseRing()
{
    unsigned may;
    asm("mov.u32 %0, KERNELPAD_HAS_RING;" : "=r"(may));
    return may;
}

static __device__ inline void nap() { asm volatile("KERNELPAD_NAP"); }

}  // namespace kernelpad

#include "../probe/device_record.h"

namespace kernelpad {

// vprintf is not told how many bytes it was given, so the format has to say.
static __device__ __noinline__ unsigned bytesAskedFor(const char *format)
{
    unsigned size = 0;
    for (Conversion found; nextConversion(format, found);) {
        if (!found.bytes) continue;
        size += (found.starWidth + found.starPrecision) * sizeof(int);
        size = ((size + found.bytes - 1) & ~(found.bytes - 1)) + found.bytes;
    }
    return size;
}

static __device__ inline const char *fileAt(unsigned offset)
{
    Word files;
    asm("cvta.global.u64 %0, kernelpad_files;" : "=l"(files));
    return (const char *)files + offset;
}

// `kernel` is the hash of the kernel's name, or 0 in a function that any kernel may call.
extern "C" __device__ __noinline__ int kernelpad_print(const char *format, const unsigned *arguments, unsigned file,
                                                       unsigned line, unsigned kernel)
{
    if (!format || !controlOfModule()) return printPacked(format, arguments);
    volatile Record record;
    record.tag = (size_t)&kernelpad_print;  // see `send`
    record.file = fileAt(file);
    record.format = format;
    // A call with no values passes null, which would end the record before its text.
    record.arguments = arguments ? arguments : (const unsigned *)format;
    record.head.line = line;
    record.head.kernel = kernel;
    record.head.argumentBytes = arguments ? bytesAskedFor(format) : 0;
    return send(record);
}

}  // namespace kernelpad
