// A small stand-in for the header of this name in NVIDIA's CUDA samples: its stopwatch.
#pragma once
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct StopWatchInterface {
    double startedAt, total;
    int starts;
    bool isRunning;

    static double now()
    {
        timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
    }

    double milliseconds() const { return total + (isRunning ? now() - startedAt : 0); }
};

inline void sdkCreateTimer(StopWatchInterface **watch) { *watch = new StopWatchInterface(); }
inline void sdkDeleteTimer(StopWatchInterface **watch) { delete *watch, *watch = 0; }
inline void sdkStartTimer(StopWatchInterface **watch) { (*watch)->startedAt = (*watch)->now(), (*watch)->isRunning = true, (*watch)->starts++; }
inline void sdkStopTimer(StopWatchInterface **watch) { (*watch)->total = (*watch)->milliseconds(), (*watch)->isRunning = false; }
inline void sdkResetTimer(StopWatchInterface **watch) { (*watch)->total = 0, (*watch)->starts = (*watch)->isRunning, (*watch)->startedAt = (*watch)->now(); }
inline float sdkGetTimerValue(StopWatchInterface **watch) { return (float)(*watch)->milliseconds(); }
inline float sdkGetAverageTimerValue(StopWatchInterface **watch) { return (*watch)->starts ? sdkGetTimerValue(watch) / (*watch)->starts : 0; }
