// Tells grids what they belong to. With a count, it marks that many grids of a graph, from mark.gridId on.
// Without, it runs just before a kernel that may print: grids are numbered in the order of their launches, so the
// next number is that kernel's.
#include "layout.h"

extern "C" __global__ void kernelpad_marker(kernelpad::Tables *tables, kernelpad::Mark mark, unsigned count)
{
    if (!count) {
        asm("mov.u32 %0, %%gridid;" : "=r"(mark.gridId));
        tables->control.newestMarker = mark.gridId++;
        count = 1;
    }
    const unsigned first = mark.gridId;
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
        mark.gridId = first + i;
        tables->marks[mark.gridId % kernelpad::MarkCount] = mark;
    }
}
