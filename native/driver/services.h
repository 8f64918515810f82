// What the driver's stand-in asks of the probe's runtime. C++98.
#pragma once
#include <cuda_runtime_api.h>

#include "../probe/interface.h"

namespace kernelpad {

typedef void *Handle;

// The name that the real driver has while the stand-in has its own. The runner makes the link.
const char RealDriverName[] = "libcuda.so.real";

const Handle PerThreadStream = (Handle)2;  // CU_STREAM_PER_THREAD

// The driver's own handle for a stream, whichever default stream the caller was compiled for.
inline Handle streamOf(Handle stream, bool perThread) { return !stream && perThread ? PerThreadStream : stream; }

// An instantiated graph that may print. Its grids keep their numbers from one replay to the next.
struct Graph {
    unsigned context, firstGrid, gridCount;
    unsigned printerBefore;          // the newest launch that may print, as its instantiation began
    Handle newestStream, newestEnd;  // of its newest replay; the second is an event
};

struct Services {
    bool (*isLaunching)();    // whether this thread is inside a launch that the runtime's hooks have seen
    bool (*hasHooks)();       // whether any of the program was built with them
    bool (*carriesOutput)();  // not under Check and Profile
    // Makes the current context ready, and returns its number; 0 where there is none.
    unsigned (*prepareContext)();
    // The address of a rewritten module's variable in the current context, or null.
    void *(*findControl)(Handle moduleOrLibrary, bool isLibrary);
    void (*setControl)(void *address);
    // Returns whether the function may print.
    bool (*addFunction)(Handle function, const char *name, bool printsPlainText);
    void (*reportName)(const char *name);
    void (*reportFolded)(const char *name, unsigned long count);
    void (*beginLaunch)(Launch *);
    void (*endLaunch)(Launch *, int result);
    void (*noteUnlistedLaunch)();  // of a kernel that may print, so that the wait at exit covers it
    void (*noteWait)(int result, bool wholeDevice);
    void (*beforeDestroy)(Handle context);
    // These go around the instantiation. The second returns whether the graph's grids are known.
    void (*beginGraph)(Graph *);
    bool (*endGraph)(Graph *, int result);
    // Returns whether endReplay has to follow the launch.
    bool (*beginReplay)(Graph *, Handle stream);
    void (*endReplay)(Graph *, Handle stream);
    void (*removeGraph)(Graph *);
};

}  // namespace kernelpad
