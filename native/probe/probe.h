// Kernelpad's probe, force-included into every source file. See docs/kernel-output.md.
// It is paid for on each build, so whatever can live in runtime.cpp does. C++98.
#ifndef KERNELPAD_PROBE_H
#define KERNELPAD_PROBE_H
#pragma GCC system_header

#ifdef __CUDACC__
#include "layout.h"
// Null until the runtime sets it, so a program started by hand prints as it always did.
static __device__ __attribute__((used)) kernelpad::Control *kernelpad_control;
#endif

#ifdef __CUDA_ARCH__
// The macro serves where the PTX cannot be rewritten. Check and Profile leave the kernels as they are.
#if defined(KERNELPAD_PRINTF_MACRO) && !defined(KERNELPAD_QUIET)
#include "device_printf.h"
#endif
#else
#include "hooks.h"
#endif

#endif
