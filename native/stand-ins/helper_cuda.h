// A small stand-in for the header of this name in NVIDIA's CUDA samples.
#pragma once
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

inline const char *_cudaGetErrorEnum(cudaError_t error) { return cudaGetErrorName(error); }

// Libraries such as cuBLAS have status types of their own, in which 0 is success too.
template <class Status> const char *_cudaGetErrorEnum(Status) { return "a library's error"; }

template <class Status> void exitOnFailure(Status status, const char *what, const char *file, int line)
{
    if (!status) return;
    fprintf(stderr, "%s:%d: %s failed with %s (%d)\n", file, line, what, _cudaGetErrorEnum(status), (int)status);
    exit(EXIT_FAILURE);
}

#define checkCudaErrors(call) exitOnFailure((call), #call, __FILE__, __LINE__)
#define getLastCudaError(what) exitOnFailure(cudaGetLastError(), (what), __FILE__, __LINE__)

inline int gpuDeviceInit(int device)
{
    checkCudaErrors(cudaSetDevice(device));
    return device;
}

// The GPU that --device=N names, or else the first.
inline int findCudaDevice(int count, const char **arguments)
{
    for (int i = 1; i < count; i++)
        if (const char *option = strstr(arguments[i], "-device=")) return gpuDeviceInit(atoi(option + 8));
    return gpuDeviceInit(0);
}
