// A small stand-in for the header of this name, which left NVIDIA's samples with CUDA 5.
#pragma once
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

inline void exitOnCudaError(cudaError_t error, const char *what, const char *file, int line)
{
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}

#define CUDA_SAFE_CALL(call) exitOnCudaError((call), #call, __FILE__, __LINE__)
#define CUDA_SAFE_CALL_NO_SYNC CUDA_SAFE_CALL
#define cutilSafeCall CUDA_SAFE_CALL
#define cutilSafeCallNoSync CUDA_SAFE_CALL
#define CUT_CHECK_ERROR(what) exitOnCudaError(cudaGetLastError(), (what), __FILE__, __LINE__)
#define cutilCheckMsg CUT_CHECK_ERROR
#define CUT_SAFE_CALL(call) (call)
#define cutilCheckError CUT_SAFE_CALL
#define CUT_DEVICE_INIT(...) CUDA_SAFE_CALL(cudaSetDevice(0))
#define CUT_EXIT(...) exit(EXIT_SUCCESS)
#define cutilExit CUT_EXIT

// Its timers, as GPU events; a timer is a number.
inline cudaEvent_t *cutilEvents(unsigned timer)
{
    static cudaEvent_t events[64][2];
    return events[timer % 64];
}

inline void cutCreateTimer(unsigned *timer)
{
    static unsigned made;
    *timer = ++made;
    for (int end = 0; end < 2; end++) cudaEventCreate(cutilEvents(*timer) + end);
}

inline void cutStartTimer(unsigned timer) { cudaEventRecord(cutilEvents(timer)[0]); }
inline void cutStopTimer(unsigned timer) { cudaEventRecord(cutilEvents(timer)[1]); }
inline void cutDeleteTimer(unsigned timer) { cudaEventDestroy(cutilEvents(timer)[0]), cudaEventDestroy(cutilEvents(timer)[1]); }

// From the last start to the last stop, in milliseconds.
inline float cutGetTimerValue(unsigned timer)
{
    float milliseconds = 0;
    cudaEventSynchronize(cutilEvents(timer)[1]);
    cudaEventElapsedTime(&milliseconds, cutilEvents(timer)[0], cutilEvents(timer)[1]);
    return milliseconds;
}
