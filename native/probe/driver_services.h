// The runtime's part in the launches that only the driver's stand-in sees.

namespace kernelpad {
namespace {
namespace services {

struct ErrorName {
    int driversCode;
    cudaError_t error;
    const char *name;
};

// Findings know errors by the runtime's names. The last stands for all others.
#define KERNELPAD_ERROR(code, name) {code, cuda##name, "cuda" #name}
const ErrorName errorNames[] = {
    KERNELPAD_ERROR(0, Success),
    KERNELPAD_ERROR(1, ErrorInvalidValue),
    KERNELPAD_ERROR(2, ErrorMemoryAllocation),
    KERNELPAD_ERROR(209, ErrorNoKernelImageForDevice),
    KERNELPAD_ERROR(400, ErrorInvalidResourceHandle),
    KERNELPAD_ERROR(700, ErrorIllegalAddress),
    KERNELPAD_ERROR(701, ErrorLaunchOutOfResources),
    KERNELPAD_ERROR(702, ErrorLaunchTimeout),
    KERNELPAD_ERROR(710, ErrorAssert),
    KERNELPAD_ERROR(714, ErrorHardwareStackError),
    KERNELPAD_ERROR(715, ErrorIllegalInstruction),
    KERNELPAD_ERROR(716, ErrorMisalignedAddress),
    KERNELPAD_ERROR(717, ErrorInvalidAddressSpace),
    KERNELPAD_ERROR(718, ErrorInvalidPc),
    KERNELPAD_ERROR(719, ErrorLaunchFailure),
#if CUDART_VERSION >= 9000
    KERNELPAD_ERROR(720, ErrorCooperativeLaunchTooLarge),
#endif
    KERNELPAD_ERROR(999, ErrorUnknown)};
const ErrorName *const otherError = errorNames + sizeof errorNames / sizeof *errorNames - 1;

cudaError_t errorOf(int driversCode)
{
    const ErrorName *entry = errorNames;
    while (entry != otherError && entry->driversCode != driversCode) entry++;
    return entry->error;
}

const char *nameOf(cudaError_t error)
{
    const ErrorName *entry = errorNames;
    while (entry != otherError && entry->error != error) entry++;
    return entry->name;
}

cudaError_t attributesOf(cudaFuncAttributes *attributes, const void *function)
{
    int values[Driver::FunctionRegisters + 1];
    for (int which = 0; which <= Driver::FunctionRegisters; which++)
        if (const int result = Driver::get()->functionAttribute(&values[which], which, function))
            return errorOf(result);
    attributes->maxThreadsPerBlock = values[Driver::FunctionThreads];
    attributes->sharedSizeBytes = values[Driver::FunctionSharedBytes];
    attributes->localSizeBytes = values[Driver::FunctionLocalBytes];
    attributes->numRegs = values[Driver::FunctionRegisters];
    return cudaSuccess;
}

cudaError_t noError() { return cudaSuccess; }
cudaError_t waitForContext() { return errorOf(Driver::get()->waitForContext()); }

// Does with the driver what the runtime would ask of a program's cudart. It has no symbols and no last error.
const Cudart byDriver = {0, attributesOf, noError, noError, waitForContext, nameOf};

bool isLaunching() { return launchDepth > 0; }

bool hasHooks()
{
    Locked locked;
    return !state.modules.empty();
}

unsigned prepareContext()
{
    Locked locked;
    const Context *context = kernelpad::prepareContext(&byDriver);
    return context ? context->number : 0;
}

void *findControl(Handle owner, bool isLibrary)
{
    OutsideCapture outside;
    void *address = 0;
    size_t bytes;
    const Driver &driver = *Driver::get();
    return (isLibrary ? driver.libraryGlobal : driver.moduleGlobal)(&address, &bytes, owner, ptx::ControlName)
               ? 0
               : address;
}

void setControl(void *address)
{
    Locked locked;
    const Context *context = knownContext();
    OutsideCapture outside;
    if (context && context->tables) context->upload(address, &context->tables, sizeof context->tables);
}

bool addFunction(Handle function, const char *name, bool printsPlainText)
{
    Locked locked;
    Kernel &kernel = state.kernels[function] = Kernel(name);
    kernel.printsPlainText = printsPlainText;
    cudaFuncAttributes attributes;
    return attributesOf(&attributes, function) || attributes.localSizeBytes > 0;
}

void reportName(const char *name)
{
    Locked locked;
    state.link.report("{\"event\":\"name\",\"name\":\"%s\"}", Kernel(name).name.c_str());
}

void reportFolded(const char *name, unsigned long count)
{
    Locked locked;
    state.link.report("{\"event\":\"folded\",\"name\":\"%s\",\"count\":%lu}", Kernel(name).name.c_str(), count);
}

// The driver returns each error to its caller, so there is no telling whether the program has looked at it.
void countAsRead(int result)
{
    Locked locked;
    state.link.report("{\"event\":\"read\",\"error\":\"%s\"}", nameOf(errorOf(result)));
}

void beginLaunch(Launch *launch) { kernelpad::beginLaunch(&byDriver, launch); }

void endLaunch(Launch *launch, int result)
{
    kernelpad::endLaunch(&byDriver, launch, errorOf(result));
    if (result) countAsRead(result);
}

void noteUnlistedLaunch()
{
    Locked locked;
    if (Context *context = knownContext()) context->busy = true;
}

void noteWait(int result, bool wholeDevice)
{
    if (isWaiter) return;
    Locked locked;
    Context *context = knownContext();
    if (!context || context->cudart != &byDriver) return;
    kernelpad::noteWait(*context, errorOf(result), wholeDevice);
    // A program with hooks shows for itself whether it reads the error.
    if (isKernelFault(errorOf(result)) && !hasHooks()) countAsRead(result);
}

void beforeDestroy(Handle handle)
{
    Locked locked;
    const Context *current = knownContext();
    if (current && current->handle == handle) noteCall(&byDriver, BeforeReset, "", cudaSuccess);
    if (state.contexts.count(handle)) state.contexts[handle].handle = 0;
}

// Until endGraph, no other graph and no launch that may print takes numbers.
void beginGraph(Graph *graph)
{
    *graph = Graph();
    if (!takeLaunchOrder()) return;
    Locked locked;
    const Context *context = knownContext();
    if (!context || !context->gridCounter) {
        pthread_mutex_unlock(&launchOrder);
        return;
    }
    graph->context = context->number;
    graph->firstGrid = *context->gridCounter + 1;
    graph->printerBefore = state.newestPrinter;
}

bool endGraph(Graph *graph, int result)
{
    if (!graph->context) return false;
    Locked locked;
    pthread_mutex_unlock(&launchOrder);  // whoever takes it next still has to wait for the other lock
    const Context *context = knownContext();
    if (result || !context || context->number != graph->context) return false;
    // A launch that has stopped waiting would have had its grid counted among the graph's.
    if (graph->printerBefore != state.newestPrinter) return false;
    graph->gridCount = *context->gridCounter + 1 - graph->firstGrid;
    OutsideCapture outside;
    return graph->gridCount > 0 && graph->gridCount <= MarkCount &&
           !Driver::get()->createEvent(&graph->newestEnd, Driver::UntimedEvent);
}

// A graph starts only when all before it in its stream has ended, so a marker there changes no overlap.
// `graph` is null for one that cannot print, or whose grids are not known.
bool beginReplay(Graph *graph, Handle stream)
{
    if (isCapturing(stream)) return false;
    Context *context;
    Mark mark = Mark();
    {
        Locked locked;
        context = knownContext();
        if (!context) return false;
        if (!context->usedGraphs) state.link.report("{\"event\":\"graph\"}");
        context->usedGraphs = context->busy = true;
        if (!graph || context->number != graph->context || !context->survives()) return false;
        mark.gridId = graph->firstGrid;
        mark.launch = ++state.replayCount | ReplayBit;
    }
    // CUDA starts a replay after the one before it, on whichever stream. The marker has to wait for that too.
    if (graph->newestStream != stream || stream == PerThreadStream)
        Driver::get()->waitForEvent(stream, graph->newestEnd, 0);
    context->mark(mark, graph->gridCount, stream);
    return true;
}

void endReplay(Graph *graph, Handle stream)
{
    Driver::get()->recordEvent(graph->newestEnd, stream);
    graph->newestStream = stream;
}

void removeGraph(Graph *graph)
{
    Locked locked;
    const Context *context = knownContext();
    if (context && context->number == graph->context && context->survives())
        Driver::get()->destroyEvent(graph->newestEnd);
}

}  // namespace services
}  // namespace

extern "C" {
extern const Services kernelpad_services;
const Services kernelpad_services = {
    services::isLaunching, services::hasHooks, carriesOutput, services::prepareContext,
    services::findControl, services::setControl, services::addFunction, services::reportName, services::reportFolded,
    services::beginLaunch, services::endLaunch, services::noteUnlistedLaunch, services::noteWait,
    services::beforeDestroy, services::beginGraph, services::endGraph, services::beginReplay, services::endReplay,
    services::removeGraph};
}

}  // namespace kernelpad
