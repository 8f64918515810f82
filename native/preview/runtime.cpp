// The bodies behind cuda_runtime.h: launches, errors and memory. Built once for each compiler.
#ifdef _WIN32
#define NOMINMAX
#include <fcntl.h>
#include <io.h>
#include <windows.h>
#else
#ifdef __APPLE__
// Without these, ucontext_t lacks room for the registers.
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#endif
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#endif
#include <errno.h>
#include <stdarg.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "cuda_runtime.h"

#include "preview_system.h"
#include "preview_link.h"
#include "preview_block.h"

const uint3 &threadIdx = kernelpad::currentThread, &blockIdx = kernelpad::currentBlock;
const dim3 &blockDim = kernelpad::currentBlockSize, &gridDim = kernelpad::currentGridSize;

struct CUevent_st {
    std::chrono::steady_clock::time_point time;
    bool isRecorded;
};

namespace kernelpad {

// Roomy, so that a small overrun lands here, as it does on a GPU.
alignas(256) char dynamicSharedBytes[256 << 10];

namespace {

struct Allocation {
    size_t bytes;
    Memory kind;
    void *toFree;
};

struct Configuration {
    dim3 grid, block;
    size_t sharedBytes;
};

struct State {
    Link link;
    // One GPU: host threads take turns with it.
    Lock gpu;
    std::map<const char *, Allocation> memory;
    size_t allocated = 0;
    unsigned launches = 0;
    cudaError_t fault = cudaSuccess;
    bool hasUnflushedLines = false, hasTimed = false;
    Site lastSite = {};
};

// Never destroyed: the program's own destructors may still use CUDA.
State &state()
{
    static State &made = *new State();
    return made;
}

struct Lifetime {
    Lifetime() { state().link.start(); }
    ~Lifetime()
    {
        if (state().hasUnflushedLines) state().link.event("{\"event\":\"unsynchronised\",\"finished\":true}");
        state().link.flush();
    }
} lifetime;

thread_local bool isInKernel;
thread_local cudaError_t lastError;
// A kernel's arguments may themselves launch kernels.
thread_local Configuration configured[16];
thread_local unsigned configuredCount;

cudaError_t fail(cudaError_t error) { return lastError = state().fault ? state().fault : error; }

const char *nameOf(cudaError_t error, bool inWords)
{
#define KERNELPAD_NAME(name, number, text) if (error == name) return inWords ? text : #name;
    KERNELPAD_ERRORS(KERNELPAD_NAME)
    return "unrecognized error code";
}

cudaError_t noteRead(cudaError_t error)
{
    if (error) state().link.event(formatted("{\"event\":\"read\",\"error\":\"%s\"}", nameOf(error, false))), state().link.flush();
    return error;
}

std::string describe(uint3 thread, Site site)
{
    return formatted("%u,%u,%u\t%s\t%d", thread.x, thread.y, thread.z, site.file ? site.file : "", site.line);
}

// Only the first fault is told, as a GPU stops at it.
void fault(cudaError_t error, const char *kind, uint3 thread, Site site, const std::string &detail)
{
    State &own = state();
    if (own.fault) return;
    own.fault = error;
    own.link.event(formatted("{\"event\":\"fault\",\"error\":\"%s\",\"first\":%u,\"last\":%u}", nameOf(error, false), own.launches, own.launches));
    own.link.report(formatted("%s\t%u,%u,%u\t", kind, currentBlock.x, currentBlock.y, currentBlock.z) + describe(thread, site) + "\t" + detail);
}

void endThread(cudaError_t error, const char *kind, Site site, const char *detail = "")
{
    fault(error, kind, currentThread, site, detail);
    Block::get().abandonThread();
}

[[noreturn]] void refuse(const char *what)
{
    state().link.report(formatted("refused\t%s", what));
    _exit(125);
}

Block &blockOfCaller()
{
    if (!isInKernel) refuse("a barrier or a warp function in host code");
    return Block::get();
}

bool fits(const Configuration &launch, unsigned mostThreads)
{
    const cudaDeviceProp gpu;
    const unsigned block[] = {launch.block.x, launch.block.y, launch.block.z}, grid[] = {launch.grid.x, launch.grid.y, launch.grid.z};
    for (int axis = 0; axis < 3; axis++)
        if (block[axis] - 1 >= unsigned(gpu.maxThreadsDim[axis]) || grid[axis] - 1 >= unsigned(gpu.maxGridSize[axis])) return false;
    return block[0] * block[1] * block[2] <= (std::min)(mostThreads, 1024u) && launch.sharedBytes <= gpu.sharedMemPerBlock;
}

void runGrid(void (*thread)(const void *), const void *body)
{
    Block &block = Block::get();
    for (currentBlock.z = 0; currentBlock.z < gridDim.z; currentBlock.z++)
        for (currentBlock.y = 0; currentBlock.y < gridDim.y; currentBlock.y++)
            for (currentBlock.x = 0; currentBlock.x < gridDim.x; currentBlock.x++) {
                if (!block.run(thread, body)) {
                    const Block::Thread *one = block.firstWaiting(), *other = block.firstWaiting(one);
                    const auto index = [&](const Block::Thread *it) { return Block::indexOf(unsigned(it - block.threads)); };
                    fault(cudaErrorLaunchFailure, "barrier", index(one), one->site, other ? describe(index(other), other->site) : "");
                }
                if (state().fault) return;
            }
}

// The allocation that holds an address, and the bytes from there to its end.
const Allocation *find(const void *address, size_t &room)
{
    auto after = state().memory.upper_bound((const char *)address);
    if (after == state().memory.begin()) return 0;
    --after;
    const size_t offset = (const char *)address - after->first;
    room = after->second.bytes - offset;
    return offset < after->second.bytes ? &after->second : 0;
}

bool isUsable(const void *address, size_t bytes, bool mustBeOnGpu)
{
    size_t room;
    return address && (find(address, room) ? bytes <= room : !mustBeOnGpu);
}

cudaError_t release(void *pointer, bool isPinned)
{
    Locked locked(state().gpu);
    const auto found = state().memory.find((const char *)pointer);
    if (!pointer || state().fault) return status();
    if (found == state().memory.end() || !found->second.toFree || (found->second.kind == Pinned) != isPinned) return fail(cudaErrorInvalidValue);
    free(found->second.toFree);
    state().allocated -= found->second.bytes;
    state().memory.erase(found);
    return cudaDeviceSynchronize();
}

}  // namespace

void sendBacklog() { state().link.flush(); }

void onCrash(Crash kind)
{
    if (!isInKernel) return;
    endThread(kind == BadAddress ? cudaErrorIllegalAddress : cudaErrorLaunchFailure, kind == BadAddress ? "address" : kind == DivisionByZero ? "division" : "crash", Site());
}

cudaError_t status() { return state().fault ? fail(cudaSuccess) : cudaSuccess; }

bool configure(dim3 grid, dim3 block, size_t sharedBytes, cudaStream_t)
{
    if (isInKernel) refuse("a launch from inside a kernel");
    configured[configuredCount++ % 16] = {grid, block, sharedBytes};
    return true;
}

void launch(const char *signature, unsigned mostThreads, void (*thread)(const void *), const void *body)
{
    if (!configuredCount) refuse("a kernel that is called without <<< >>>");
    const Configuration wanted = configured[--configuredCount % 16];
    State &own = state();
    Locked locked(own.gpu);
    std::string name = signature;
    name.erase(std::remove_if(name.begin(), name.end(), [](char c) { return c == '"' || c == '\\'; }), name.end());
    own.link.event(formatted("{\"event\":\"launch\",\"id\":%u,\"name\":\"%s\",\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u],\"shared\":%llu}", ++own.launches, name.c_str(),
                             wanted.grid.x, wanted.grid.y, wanted.grid.z, wanted.block.x, wanted.block.y, wanted.block.z, (unsigned long long)wanted.sharedBytes));
    if (own.fault || !fits(wanted, mostThreads)) {
        own.link.event(formatted("{\"event\":\"failed\",\"id\":%u,\"error\":\"%s\",\"limits\":{\"driver\":13000,\"runtime\":13000,\"registers\":0,\"kernel_threads\":%u,"
                                 "\"static_shared\":0,\"threads\":1024,\"block\":[1024,1024,64],\"grid\":[2147483647,65535,65535],\"shared\":49152,"
                                 "\"shared_opt_in\":0,\"block_registers\":0,\"architecture\":0}}", own.launches, nameOf(fail(cudaErrorInvalidValue), false), mostThreads));
    } else {
        own.link.event(formatted("{\"event\":\"started\",\"id\":%u}", own.launches));
        currentGridSize = wanted.grid, currentBlockSize = wanted.block, own.lastSite = Site(), own.hasUnflushedLines = false;
        catchCrashesOfThisThread();
        isInKernel = true;
        runGrid(thread, body);
        isInKernel = false;
    }
    own.link.flush();
}

int Site::print(int argumentCount, const char *format, ...) const
{
    if (!format) return -1;
    va_list arguments;
    va_start(arguments, format);
    if (!isInKernel) {
        const int length = vprintf(format, arguments);
        va_end(arguments);
        return length;
    }
    static std::string &text = *new std::string();
    formatInto(text, format, arguments);
    va_end(arguments);
    State &own = state();
    const auto packed = [](unsigned x, unsigned y, unsigned z) { return x | y << 11 | z << 22; };
    if (own.lastSite.line != line || own.lastSite.file != file)
        own.link.frame(FromRunner::Origin, {0, own.launches, own.launches, gridDim.x, gridDim.y | gridDim.z << 16, packed(blockDim.x, blockDim.y, blockDim.z), unsigned(line), 0}, file, strlen(file));
    own.link.frame(FromRunner::Record, {blockIdx.x, blockIdx.y | blockIdx.z << 16, packed(threadIdx.x, threadIdx.y, threadIdx.z)}, text.data(), (std::min)(text.size(), (size_t)4 << 20));
    own.lastSite = *this, own.hasUnflushedLines = true;
    return argumentCount;
}

Tally barrier(Site site, bool vote) { return blockOfCaller().wait(Block::AtBarrier, site, 0, vote), Block::get().tally; }
unsigned activeLanes(Site site) { return blockOfCaller().wait(Block::AsksWhoIsActive, site).lanes.present; }
void trap(Site site) { blockOfCaller(), endThread(cudaErrorLaunchFailure, "crash", site); }

const Lanes &meet(Site site, unsigned mask, unsigned long long value)
{
    if (!(mask >> blockOfCaller().current % 32 & 1)) endThread(cudaErrorLaunchFailure, "mask", site);
    return Block::get().wait(Block::InWarp, site, mask, value).lanes;
}

// Not at once, since most such calls wait for nothing.
void letOthersRun()
{
    static unsigned calls;
    if (isInKernel && ++calls % 64 == 0) Block::get().wait(Block::Ready, Site());
}

cudaError_t allocate(void **pointer, size_t bytes, Memory kind)
{
    Locked locked(state().gpu);
    if (!pointer || state().fault) return fail(cudaErrorInvalidValue);
    // A GPU's allocations have slack around them too, which hides a small overrun.
    const size_t slack = 4096;
    char *memory = bytes && bytes <= cudaDeviceProp().totalGlobalMem - state().allocated ? (char *)calloc(bytes + 2 * slack + 256, 1) : 0;
    *pointer = memory ? memory + slack + (0 - (size_t)memory) % 256 : 0;
    if (!memory) return bytes ? fail(cudaErrorMemoryAllocation) : cudaSuccess;
    state().memory[(char *)*pointer] = {bytes, kind, memory};
    state().allocated += bytes;
    return cudaSuccess;
}

cudaError_t copyRows(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width, size_t rows, cudaMemcpyKind kind)
{
    Locked locked(state().gpu);
    if (!width || !rows || state().fault) return status();
    if (kind > cudaMemcpyDefault) return fail(cudaErrorInvalidMemcpyDirection);
    if (width > toPitch || width > fromPitch) return fail(cudaErrorInvalidPitchValue);
    if (!isUsable(to, toPitch * (rows - 1) + width, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) ||
        !isUsable(from, fromPitch * (rows - 1) + width, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice))
        return fail(cudaErrorInvalidValue);
    for (size_t row = 0; row < rows; row++) memmove((char *)to + row * toPitch, (const char *)from + row * fromPitch, width);
    return cudaDeviceSynchronize();
}

cudaError_t copySymbol(void *symbol, size_t symbolBytes, size_t offset, void *other, size_t bytes, bool isRead)
{
    if (offset > symbolBytes || bytes > symbolBytes - offset) return fail(cudaErrorInvalidValue);
    char *within = (char *)symbol + offset;
    return cudaMemcpy(isRead ? other : within, isRead ? within : other, bytes, cudaMemcpyDefault);
}

cudaError_t exposeSymbol(void **pointer, void *symbol, size_t bytes)
{
    Locked locked(state().gpu);
    state().memory[(char *)(*pointer = symbol)] = {bytes, Device, 0};
    return status();
}

}  // namespace kernelpad

using namespace kernelpad;

extern "C" void kernelpad_fail_assert(const char *condition, const char *file, int line)
{
    if (isInKernel) endThread(cudaErrorAssert, "assert", {file, line}, condition);
    fprintf(stderr, "%s:%d: Assertion `%s' failed.\n", file, line, condition);
    abort();
}

const char *cudaGetErrorString(cudaError_t error) { return nameOf(noteRead(error), true); }
const char *cudaGetErrorName(cudaError_t error) { return nameOf(noteRead(error), false); }
cudaError_t cudaPeekAtLastError() { return noteRead(lastError); }
cudaError_t cudaFree(void *pointer) { return release(pointer, false); }
cudaError_t cudaFreeHost(void *pointer) { return release(pointer, true); }
cudaError_t cudaSetDevice(int device) { return device ? fail(cudaErrorInvalidDevice) : cudaSuccess; }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) { return *properties = cudaDeviceProp(), cudaSetDevice(device); }
cudaError_t cudaMemGetInfo(size_t *free, size_t *total) { return *free = (*total = cudaDeviceProp().totalGlobalMem) - state().allocated, status(); }
cudaError_t cudaStreamCreate(cudaStream_t *stream) { return *stream = (cudaStream_t) new char, status(); }
cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned) { return *event = new CUevent_st(), status(); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) { return *event = {std::chrono::steady_clock::now(), true}, status(); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, status(); }

cudaError_t cudaGetLastError()
{
    const cudaError_t error = cudaPeekAtLastError();
    lastError = cudaSuccess;
    return error;
}

cudaError_t cudaDeviceSynchronize()
{
    Locked locked(state().gpu);
    state().hasUnflushedLines = false;
    return status();
}

cudaError_t cudaDeviceReset()
{
    Locked locked(state().gpu);
    for (const auto &entry : state().memory) free(entry.second.toFree);
    state().memory.clear();
    state().allocated = 0, state().fault = lastError = cudaSuccess;
    return cudaDeviceSynchronize();
}

cudaError_t cudaMemset(void *pointer, int value, size_t bytes)
{
    Locked locked(state().gpu);
    if (state().fault || (bytes && !isUsable(pointer, bytes, true))) return fail(cudaErrorInvalidValue);
    return memset(pointer, value, bytes), cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device)
{
    const cudaDeviceProp gpu;
    const int limits[] = {gpu.maxThreadsPerBlock, gpu.maxThreadsDim[0], gpu.maxThreadsDim[1], gpu.maxThreadsDim[2], gpu.maxGridSize[0],
                          gpu.maxGridSize[1], gpu.maxGridSize[2], int(gpu.sharedMemPerBlock), int(gpu.totalConstMem), gpu.warpSize};
    *value = attribute <= cudaDevAttrWarpSize ? limits[attribute - 1] : attribute == cudaDevAttrMultiProcessorCount ? gpu.multiProcessorCount
           : attribute == cudaDevAttrComputeCapabilityMajor ? gpu.major : gpu.minor;
    return cudaSetDevice(device);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    if (!start->isRecorded || !end->isRecorded) return fail(cudaErrorInvalidResourceHandle);
    if (!state().hasTimed) state().hasTimed = true, state().link.report("timed");
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
    return status();
}
