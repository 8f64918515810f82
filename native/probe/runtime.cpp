// The probe's host side: a library that the hooks load, built once for each target and toolkit.
// Its events are read by src/output/wire.rs. C++98.
#include <cuda_runtime_api.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>

#include <map>

#include "driver.h"
#include "interface.h"
#include "layout.h"
#include "runner_link.h"
#include "timing.h"
#include "context.h"

namespace kernelpad {
namespace {

struct Kernel {
    std::string name;
    bool inspected, mayPrint;
};

struct State {
    RunnerLink link;
    std::map<const void *, const Cudart *> modules;
    std::map<const void *, Kernel> kernels;
    std::map<const void *, const void *> stubs;
    std::map<Handle, Context> contexts;
    unsigned moduleChanges, contextCount, launchCount;
    bool waitsAtExit;
    bool reportedRefusal;  // since the last launch
};

pthread_mutex_t stateLock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
// Held from a marker to the end of its launch, so that no other launch comes between.
pthread_mutex_t launchOrder = PTHREAD_MUTEX_INITIALIZER;
__thread const void *stubJustAsked;

// Never destroyed: the program's own destructors may still launch kernels.
State &state = *new State();

// Guards `state`, and the program's errno.
class Locked {
public:
    Locked() : errno_(errno) { pthread_mutex_lock(&stateLock); }
    ~Locked() { pthread_mutex_unlock(&stateLock); errno = errno_; }

private:
    int errno_;
};

timespec secondsFromNow(int seconds)
{
    timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_sec += seconds;
    return time;
}

Context *knownContext()
{
    Handle handle = 0;
    if (state.contexts.empty() || Driver::get()->currentContext(&handle)) return 0;
    const std::map<Handle, Context>::iterator found = state.contexts.find(handle);
    return found == state.contexts.end() || !found->second.handle ? 0 : &found->second;
}

bool isKernelFault(cudaError_t error)
{
    return error == cudaErrorIllegalAddress || error == cudaErrorAssert || error == cudaErrorLaunchTimeout ||
           error == cudaErrorLaunchFailure || error == cudaErrorMisalignedAddress ||
           error == cudaErrorIllegalInstruction || error == cudaErrorHardwareStackError ||
           error == cudaErrorInvalidAddressSpace || error == cudaErrorInvalidPc;
}

void noteFault(Context &context, cudaError_t error)
{
    if (!isKernelFault(error) || context.faulted) return;
    context.faulted = true;
    context.busy = false;
    state.link.report("{\"event\":\"fault\",\"error\":\"%s\",\"first\":%u,\"last\":%u}",
                      context.cudart->errorName(error), context.firstUnwaited, context.lastUnwaited);
}

void noteWait(Context &context, cudaError_t result, bool wholeDevice)
{
    noteFault(context, result);
    if (result != cudaSuccess) return;
    context.unflushed = false;
    if (!context.timeline.isEmpty()) context.timeline.report(state.link);
    if (wholeDevice) context.busy = false, context.firstUnwaited = context.lastUnwaited = 0;
}

void *synchronize(void *argument)
{
    const Context *context = (const Context *)argument;
    Driver::get()->setContext(context->handle);
    return (void *)(size_t)context->cudart->synchronize();
}

// Waits on another thread, so that the wait can time out and its result is not the program's last error.
bool waitForKernels(Context &context, int seconds)
{
    pthread_t waiter;
    void *result;
    const timespec deadline = secondsFromNow(seconds);
    if (pthread_create(&waiter, 0, synchronize, new Context(context))) return false;
    if (pthread_timedjoin_np(waiter, &result, &deadline)) return false;
    noteWait(context, (cudaError_t)(size_t)result, true);
    return true;
}

void finishAtExit()
{
    Locked locked;
    for (std::map<Handle, Context>::iterator it = state.contexts.begin(); it != state.contexts.end(); ++it) {
        Context &context = it->second;
        if (!context.handle || !context.cudart || !context.survives()) continue;
        const bool unflushed = context.busy && context.unflushed;
        const bool finished = !context.busy || waitForKernels(context, 3);
        if (unflushed || !finished)
            state.link.report("{\"event\":\"unsynchronised\",\"finished\":%s}", finished ? "true" : "false");
        context.reportTaggedCalls(state.link);
    }
}

// Makes the current context, if there is one, ready to carry output. It never creates one.
Context *prepareContext(const Cudart *cudart)
{
    Handle handle = 0;
    if (!state.link.queue() || !Driver::get() || Driver::get()->currentContext(&handle) || !handle) return 0;
    Context &context = state.contexts[handle];
    if (!context.handle || !context.survives()) {
        OutsideCapture outside;
        context.retire();
        context.handle = handle;
        context.number = ++state.contextCount;
        const char *transport = getenv("KERNELPAD_TRANSPORT");
        if (!transport || strcmp(transport, "none")) {
            // Output that the program has sent to a file of its own must still go there.
            const bool redirected = !isatty(STDOUT_FILENO);
            if (!redirected || getenv("KERNELPAD_ECHO")) context.start(state.link, redirected);
            state.link.report("{\"event\":\"transport\",\"kind\":\"%s\"}",
                              !context.control ? (redirected ? "redirected" : "failed")
                              : context.tagged ? "tagged"
                                               : "ring");
        }
        // Registered after CUDA's own handler, so that it runs while CUDA is still up.
        if (!state.waitsAtExit) state.waitsAtExit = !atexit(finishAtExit);
    }
    context.cudart = cudart;
    if (context.control && context.moduleChangesSeen != state.moduleChanges) {
        OutsideCapture outside;
        context.moduleChangesSeen = state.moduleChanges;
        for (std::map<const void *, const Cudart *>::iterator it = state.modules.begin();
             it != state.modules.end(); ++it)
            context.linkModule(it->second, it->first);
    }
    return &context;
}

void addModule(const Cudart *cudart, const void *symbol)
{
    Locked locked;
    state.modules[symbol] = cudart;
    state.moduleChanges++;
}

// Its library may be about to be unloaded, so nothing may point into it any more.
void removeModule(const void *symbol)
{
    Locked locked;
    const Cudart *cudart = state.modules[symbol];
    state.modules.erase(symbol);
    for (std::map<Handle, Context>::iterator it = state.contexts.begin(); it != state.contexts.end(); ++it) {
        it->second.linkedModules.erase(symbol);
        if (it->second.cudart == cudart) it->second.cudart = 0;
    }
}

void addKernel(const void *stub, const char *name)
{
    Locked locked;
    const Kernel kernel = {std::string(name).substr(0, 8000), false, true};
    state.kernels[stub] = kernel;
    state.link.report("{\"event\":\"kernel\",\"name\":\"%s\"}", kernel.name.c_str());
}

void nameHandle(const void *stub) { stubJustAsked = stub; }

// A stub asks for its handle once, just before its first launch. With no driver every handle is
// null, and only the place of the call tells kernels apart.
const void *stubOfHandle(const void *handle, const void *callSite)
{
    Locked locked;
    const void *&stub = state.stubs[handle ? handle : callSite];
    if (stubJustAsked) stub = stubJustAsked;
    stubJustAsked = 0;
    return stub ? stub : handle;
}

// Also creates the context, as the launch would have a moment later.
bool inspect(const Cudart *cudart, const void *kernel, cudaFuncAttributes &attributes)
{
    KeepLastError keep(cudart);
    return cudart->attributes(&attributes, kernel) == cudaSuccess;
}

bool isCapturing(Handle stream)
{
    int status = 0;
    const int spoilsACapture = 906;  // CUDA_ERROR_STREAM_CAPTURE_IMPLICIT
    const Driver *driver = Driver::get();
    return driver && driver->isCapturing && (driver->isCapturing(stream, &status) == spoilsACapture || status);
}

void announce(Launch &launch)
{
    launch.number = ++state.launchCount;
    state.reportedRefusal = false;
    state.link.report(
        "{\"event\":\"launch\",\"id\":%u,\"name\":\"%s\",\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u],\"shared\":%lu}",
        launch.number, state.kernels[launch.kernel].name.c_str(), launch.grid.x, launch.grid.y, launch.grid.z,
        launch.block.x, launch.block.y, launch.block.z, (unsigned long)launch.sharedBytes);
}

// The driver's handle for a stream. 2 is CU_STREAM_PER_THREAD.
Handle streamOf(cudaStream_t stream, bool perThread) { return !stream && perThread ? (Handle)2 : (Handle)stream; }

void *beginSpan(const Cudart *cudart, cudaStream_t stream, bool perThread)
{
    if (!Timeline::isWanted() || isCapturing(streamOf(stream, perThread))) return 0;
    Locked locked;
    Context *context = prepareContext(cudart);
    return context ? context->timeline.begin(context->handle, streamOf(stream, perThread)) : 0;
}

void endSpan(void *begun, int kind, size_t bytes, cudaError_t result)
{
    Locked locked;
    Span *span = (Span *)begun;
    Context &context = state.contexts[span->context];
    span->kind = kind, span->bytes = bytes;
    context.timeline.end(span, result == cudaSuccess);
    // So that the wait at exit covers a last copy too.
    context.busy |= result == cudaSuccess;
    if (context.timeline.isFull()) context.timeline.report(state.link);
}

void beginLaunch(const Cudart *cudart, Launch *launch)
{
    // Timed, for a launch that blocks until another thread's launch has gone through.
    const timespec deadline = secondsFromNow(1);
    launch->holdsOrder = !pthread_mutex_timedlock(&launchOrder, &deadline);
    const Handle stream = streamOf(launch->stream, launch->perThreadStream);
    Context *marked = 0;
    {
        Locked locked;
        Kernel &kernel = state.kernels[launch->kernel];
        Context *context = knownContext();
        if (isCapturing(stream)) return;
        cudaFuncAttributes attributes;
        const bool isFirst = !kernel.inspected || !context || !context->survives();
        if (isFirst && inspect(cudart, launch->kernel, attributes)) {
            kernel.inspected = true;
            kernel.mayPrint = attributes.localSizeBytes > 0;  // a record is put together in local memory
        }
        if (isFirst || context->moduleChangesSeen != state.moduleChanges) context = prepareContext(cudart);
        announce(*launch);
        if (kernel.mayPrint && launch->holdsOrder) marked = context;
    }
    if (marked) marked->mark(*launch, stream);
    if ((launch->span = beginSpan(cudart, launch->stream, launch->perThreadStream)))
        ((Span *)launch->span)->launch = launch->number;
}

void reportFailure(const Cudart *cudart, const Launch &launch, cudaError_t error)
{
    cudaFuncAttributes kernel = cudaFuncAttributes();
    // Only where this call has worked before: a failure would replace the error that the program may yet read.
    if (state.kernels[launch.kernel].inspected) inspect(cudart, launch.kernel, kernel);
    const int asked[] = {Driver::MaxThreadsPerBlock, Driver::MaxBlockX, Driver::MaxBlockX + 1, Driver::MaxBlockX + 2,
                         Driver::MaxGridX, Driver::MaxGridX + 1, Driver::MaxGridX + 2, Driver::MaxSharedPerBlock,
                         Driver::MaxSharedOptIn, Driver::MaxRegistersPerBlock,
                         Driver::ComputeMajor, Driver::ComputeMinor};
    int device[12] = {0}, driverVersion = 0;
    if (const Driver *driver = Driver::get()) {
        driver->version(&driverVersion);
        for (int i = 0; i < 12; i++) device[i] = driver->attribute(asked[i]);
    }
    state.link.report(
        "{\"event\":\"failed\",\"id\":%u,\"error\":\"%s\",\"limits\":{\"driver\":%d,\"runtime\":%d,\"registers\":%d,"
        "\"kernel_threads\":%d,\"static_shared\":%lu,\"threads\":%d,\"block\":[%d,%d,%d],\"grid\":[%d,%d,%d],"
        "\"shared\":%d,\"shared_opt_in\":%d,\"block_registers\":%d,\"architecture\":%d}}",
        launch.number, cudart->errorName(error), driverVersion, CUDART_VERSION, kernel.numRegs,
        kernel.maxThreadsPerBlock, (unsigned long)kernel.sharedSizeBytes, device[0], device[1], device[2], device[3],
        device[4], device[5], device[6], device[7], device[8], device[9], device[10] * 10 + device[11]);
}

void endLaunch(const Cudart *cudart, Launch *launch, cudaError_t result)
{
    if (launch->span) endSpan(launch->span, 0, 0, result);
    if (launch->holdsOrder) pthread_mutex_unlock(&launchOrder);
    Locked locked;
    if (!launch->number && result == cudaSuccess) return;  // captured: it runs with its graph
    Context *context = knownContext();
    if (context) context->cudart = cudart;
    const bool ran = result == cudaSuccess || (context && isKernelFault(result) && !context->faulted && !context->busy);
    if (context && ran) {
        context->busy = true;
        context->unflushed = state.kernels[launch->kernel].mayPrint;
        context->lastUnwaited = launch->number;
        if (!context->firstUnwaited) context->firstUnwaited = launch->number;
    }
    if (context) noteFault(*context, result);
    if (!launch->number) announce(*launch);
    if (ran) state.link.report("{\"event\":\"started\",\"id\":%u}", launch->number);
    else reportFailure(cudart, *launch, result);
}

void noteCall(const Cudart *cudart, Call call, const char *name, cudaError_t result)
{
    if ((call == ErrorRead || call == Setup) && result == cudaSuccess) return;
    Locked locked;
    if (result != cudaSuccess && call != ErrorRead && !state.reportedRefusal) {
        state.reportedRefusal = true;
        state.link.report("{\"event\":\"refused\",\"call\":\"%s\",\"error\":\"%s\"}", name, cudart->errorName(result));
    }
    if (call == Setup) return;
    Context *context = call == BeforeCapture || call == BeforeGraph ? prepareContext(cudart) : knownContext();
    if (call == ErrorRead) state.link.report("{\"event\":\"read\",\"error\":\"%s\"}", cudart->errorName(result));
    if (call == BeforeGraph) state.link.report("{\"event\":\"graph\"}");
    if (!context) return;
    context->cudart = cudart;
    switch (call) {
    case DeviceWait:
    case PartialWait: noteWait(*context, result, call == DeviceWait); break;
    case ErrorRead: noteFault(*context, result); break;
    case BeforeGraph: context->busy = true; break;
    case Setup:
    case BeforeCapture: break;
    case BeforeReset:
        // The reset would wait as well, but it hides what went wrong.
        if (context->busy) waitForKernels(*context, 1 << 30);
        context->reportTaggedCalls(state.link);
        context->handle = 0;
    }
}

void lockForFork() { pthread_mutex_lock(&stateLock); }
void unlockAfterFork() { pthread_mutex_unlock(&stateLock); }

void startAfreshInChild()
{
    const pthread_mutex_t unlockedState = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                          unlockedOrder = PTHREAD_MUTEX_INITIALIZER;
    stateLock = unlockedState;
    launchOrder = unlockedOrder;
    state.link.forget();
    state.contexts.clear();
    state.launchCount = 0;
}

const int watchesForks = pthread_atfork(lockForFork, unlockAfterFork, startAfreshInChild);

}  // namespace

extern "C" {
extern const Runtime kernelpad_runtime_table;
const Runtime kernelpad_runtime_table = {addModule,    removeModule, addKernel, nameHandle,
                                         stubOfHandle, beginLaunch,  endLaunch, noteCall, beginSpan, endSpan};
}

}  // namespace kernelpad
