// The probe's host side: a library that the hooks load, built once for each target and toolkit.
// Its events are read by src/output/wire.rs. C++98.
#include <errno.h>
#include <pthread.h>
#include <time.h>

#include <map>

#include "../driver/services.h"
#include "../ptx/rewriter.h"
#include "driver.h"
#include "kernel.h"
#include "layout.h"
#include "runner_link.h"
#include "grid_counter.h"
#include "timing.h"
#include "context.h"

namespace kernelpad {
namespace {

struct State {
    RunnerLink link;
    std::map<const void *, const Cudart *> modules;
    std::map<const void *, Kernel> kernels;
    std::map<const void *, const void *> stubs;
    std::map<Handle, Context> contexts;
    unsigned moduleChanges, contextCount, launchCount, replayCount;
    unsigned newestPrinter;  // the number of the newest launch that may print
    std::string event;  // kept, so that a launch allocates nothing
    bool waitsAtExit;
    bool reportedRefusal;  // since the last launch
};

pthread_mutex_t stateLock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
// Held during a launch, so that no other takes the number that its grid is expected to get.
pthread_mutex_t launchOrder = PTHREAD_MUTEX_INITIALIZER;
__thread const void *stubJustAsked;
__thread unsigned launchDepth;
// Set in the thread that waitForKernels starts. The thread that started it holds the lock until it has ended.
__thread bool isWaiter;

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
    isWaiter = true;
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

bool carriesOutput()
{
    const char *transport = getenv("KERNELPAD_TRANSPORT");
    return !transport || strcmp(transport, "none");
}

// The driver's stand-in has a Cudart of its own. It may be called from inside a real one, and so never calls that.
bool isStandIn(const Cudart *cudart) { return !cudart->symbolAddress; }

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
        if (carriesOutput()) {
            // Output that the program has sent to a file of its own must still go there.
            const bool redirected = !isatty(STDOUT_FILENO);
            if (!redirected || getenv("KERNELPAD_ECHO")) context.start(state.link, redirected);
            state.link.report("{\"event\":\"transport\",\"kind\":\"%s\"}",
                              !context.tables  ? (redirected ? "redirected" : "failed")
                              : context.tagged ? "tagged"
                                               : "ring");
        }
        // Registered after CUDA's own handler, so that it runs while CUDA is still up.
        if (!state.waitsAtExit) state.waitsAtExit = !atexit(finishAtExit);
    }
    context.cudart = cudart;
    if (context.tables && !isStandIn(cudart) && context.moduleChangesSeen != state.moduleChanges) {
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
    const Kernel &kernel = state.kernels[stub] = Kernel(name);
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
    state.event.clear();
    appendNumber(state.event, "{\"event\":\"launch\",\"id\":", launch.number);
    state.event += state.kernels[launch.kernel].describe(launch);
    if (launch.context) {
        appendNumber(state.event, ",\"next\":[", launch.context);
        appendNumber(state.event, ",", launch.nextGrid);
        state.event += ']';
    }
    state.event += "}\n";
    state.link.send(state.event.data(), state.event.size());
}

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

// The wait is timed, for a launch that blocks until another thread's launch has gone through.
bool takeLaunchOrder()
{
    if (!pthread_mutex_trylock(&launchOrder)) return true;
    const timespec deadline = secondsFromNow(1);
    return !pthread_mutex_timedlock(&launchOrder, &deadline);
}

// It is called under the lock.
Context *prepareLaunch(const Cudart *cudart, const void *stub, Kernel &kernel)
{
    Context *context = knownContext();
    // A kernel that cannot print needs nothing of the context, and is spared the question to the driver.
    const bool isFirst = !kernel.inspected || !context || (kernel.mayPrint && !context->survives());
    cudaFuncAttributes attributes;
    if (isFirst && inspect(cudart, stub, attributes)) {
        kernel.inspected = true;
        kernel.mayPrint = attributes.localSizeBytes > 0;  // a record is put together in local memory
    }
    return isFirst || context->moduleChangesSeen != state.moduleChanges ? prepareContext(cudart) : context;
}

// Announces a launch that has to keep its place among those of other threads, and ties its grid to it.
void announceInOrder(Launch &launch, const Context &context, bool mayPrint)
{
    launch.holdsOrder = takeLaunchOrder();
    const bool canTie = mayPrint && launch.holdsOrder;
    {
        Locked locked;
        if (canTie && context.gridCounter) {
            launch.context = context.number;
            launch.nextGrid = *context.gridCounter + 1;
        }
        announce(launch);
        state.newestPrinter = launch.number;
    }
    // A marker would keep a kernel from starting early.
    if (!canTie || context.gridCounter || launch.mayStartEarly) return;
    const Mark mark = {0, launch.number, launch.grid.x, KERNELPAD_PACK_XYZ(launch.block)};
    context.mark(mark, 0, streamOf(launch.stream, launch.perThreadStream));
}

void beginLaunch(const Cudart *cudart, Launch *launch)
{
    launchDepth++;
    const Context *context;
    bool mayPrint;
    {
        Locked locked;
        if (isCapturing(streamOf(launch->stream, launch->perThreadStream))) return;
        Kernel &kernel = state.kernels[launch->kernel];
        context = prepareLaunch(cudart, launch->kernel, kernel);
        mayPrint = kernel.mayPrint;
        // Where markers tie the grids, a silent kernel too could take the number that is meant for another.
        const bool needsOrder = context && context->tables && (mayPrint || !context->gridCounter);
        if (!needsOrder) announce(*launch);
    }
    if (!launch->number) announceInOrder(*launch, *context, mayPrint);
    if ((launch->span = beginSpan(cudart, launch->stream, launch->perThreadStream)))
        ((Span *)launch->span)->launch = launch->number;
}

// More than one where the driver or another thread has launched silent kernels meanwhile. 0 where it is not known
// which grid is the launch's, as when it blocked for so long that another went past it.
unsigned gridsTaken(const Launch &launch, const Context *context)
{
    if (!context || context->number != launch.context) return 0;
    const unsigned grids = *context->gridCounter + 1 - launch.nextGrid;
    return grids == 1 || launch.number == state.newestPrinter ? grids : 0;
}

void reportStart(const Launch &launch, unsigned grids)
{
    state.event.clear();
    appendNumber(state.event, "{\"event\":\"started\",\"id\":", launch.number);
    if (launch.context && grids != 1) appendNumber(state.event, ",\"grids\":", grids);
    state.event += "}\n";
    state.link.send(state.event.data(), state.event.size());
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
    launchDepth--;
    Locked locked;
    Context *context = knownContext();
    const unsigned grids = gridsTaken(*launch, context);
    if (launch->holdsOrder) pthread_mutex_unlock(&launchOrder);
    if (!launch->number && result == cudaSuccess) return;  // captured: it runs with its graph
    if (context) context->cudart = cudart;
    const bool ran = result == cudaSuccess || (context && isKernelFault(result) && !context->faulted && !context->busy);
    if (context && ran) {
        context->busy = true;
        // The stand-in does not see every call that flushes.
        context->unflushed = state.kernels[launch->kernel].mayPrint && !isStandIn(cudart);
        context->lastUnwaited = launch->number;
        if (!context->firstUnwaited) context->firstUnwaited = launch->number;
    }
    if (context) noteFault(*context, result);
    if (!launch->number) announce(*launch);
    if (ran) reportStart(*launch, grids);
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

#include "driver_services.h"
