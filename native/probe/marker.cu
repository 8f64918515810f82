// Runs just before a kernel that may print. Grids are numbered in the order of their launches,
// so the next number is that kernel's, and its threads can look their launch up.
#include "layout.h"

extern "C" __global__ void kernelpad_marker(kernelpad::Mark *marks, kernelpad::Mark mark)
{
    asm("mov.u32 %0, %%gridid;" : "=r"(mark.gridId));
    mark.gridId++;
    marks[mark.gridId % kernelpad::MarkCount] = mark;
}
