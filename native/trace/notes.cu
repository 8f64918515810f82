// What traced code calls. It is compiled to PTX once, and tracer.cpp adds that to each module.
#include "shared_state.h"

namespace kernelpad {
namespace trace {

static __device__ inline Word gridNumber()
{
    unsigned number;
    asm("mov.u32 %0, %%gridid;" : "=r"(number));
    return number + 1ull;
}

// Returns whether the address is in shared memory, and then makes it an offset there.
static __device__ inline bool toShared(Word &address)
{
    unsigned isShared;
    asm("{ .reg .pred p; isspacep.shared p, %1; selp.u32 %0, 1, 0, p; @p cvta.to.shared.u64 %1, %1; }"
        : "=r"(isShared), "+l"(address));
    return isShared;
}

static __device__ inline bool isGlobal(Word address)
{
    unsigned is;
    asm("{ .reg .pred p; isspacep.global p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(is) : "l"(address));
    return is;
}

// Higher bits name the block within its cluster.
const Word SharedOffsetMask = 0xffffff;

// Adds one visit of these lanes to a site's sums, and returns its index.
static __device__ inline unsigned visit(Recording *recording, Lanes lanes, Word key, unsigned home, const char *file)
{
    unsigned index = 0;
    if (lanes.isLeader()) index = findSite(recording, key, home, file);
    index = lanes.from(lanes.leader(), index);
    if (index == SiteCount) return index;
    unsigned &seen = ((unsigned *)recording->seen)[index / 32];
    const bool isNew = !(seen >> index % 32 & 1);
    const unsigned newcomers = lanes.vote(isNew);
    if (isNew) seen |= 1u << index % 32;
    if (lanes.isLeader()) {
        Tally &tally = tallyOf(recording, index);
        add(tally.requests, 1);
        add(tally.times, __popc(lanes.mask));
        const unsigned distinct = (key & KindMask) == Parted ? newcomers == lanes.mask : __popc(newcomers);
        if (distinct) add(recording->sites[index].distinct, distinct);
    }
    lanes.join();
    return index;
}

// Most blocks of a large launch have no part in the log.
static __device__ inline bool isLogged(Recording *recording)
{
    return blockRank(recording) < load(recording->mostBlocks);
}

static __device__ __noinline__ void addEntry(Recording *recording, Lanes lanes, unsigned kind, unsigned what,
                                             unsigned words, Word first, Word second, Word third)
{
    const int leader = lanes.leader();
    bool differs = false;
    if (words > 0) differs |= lanes.wordFrom(leader, first) != first;
    if (words > 1) differs |= lanes.wordFrom(leader, second) != second;
    if (words > 2) differs |= lanes.wordFrom(leader, third) != third;
    const bool isUniform = !lanes.vote(differs);
    Entry *entry = 0;
    // The groups of one warp share its part of the log, so their leaders take turns.
#pragma unroll 1
    for (unsigned left = lanes.leaders; left; left &= left - 1) {
        if (lanes.isFirstOf(left))
            entry = reserve(recording, sizeof(Entry) + 8 * words * (isUniform ? 1 : __popc(lanes.mask)));
        asm volatile("" : : : "memory");
    }
    entry = (Entry *)lanes.wordFrom(leader, (Word)entry);
    if (entry && (!isUniform || lanes.isLeader())) {
        const Entry filled = {(unsigned char)kind, (unsigned char)(threadNumber() / 32), (unsigned char)words,
                              isUniform,           what, blockNumber(), lanes.mask};
        if (lanes.isLeader()) *entry = filled;
        Word *own = (Word *)(entry + 1) + words * __popc(lanes.mask & ((1u << lanes.lane) - 1));
        if (words > 0) own[0] = first;
        if (words > 1) own[1] = second;
        if (words > 2) own[2] = third;
    }
    lanes.join();
}

static __device__ inline unsigned bytesOfType(unsigned type) { return (type >> 5) << (type >> 3 & 3); }

static __device__ inline bool isNonFinite(unsigned type, Word low, Word high)
{
    const unsigned family = type & 7, bits = 8 << (type >> 3 & 3);
    if (family != Float && family != BrainFloat) return false;
    const Word exponent = bits == 64 ? 0x7ffull << 52 : bits == 32 ? 0x7f800000 : family == Float ? 0x7c00 : 0x7f80;
    bool found = false;
#pragma unroll 1
    for (unsigned at = 0; at < 8 * bytesOfType(type); at += bits)
        found |= ((at < 64 ? low : high) >> at % 64 & exponent) == exponent;
    return found;
}

// The log covers only some blocks. This names a thread that is worth following, wherever it is.
static __device__ inline void watchForNan(Recording *recording, bool wasRead, unsigned type, Word low, Word high)
{
    if (!isNonFinite(type, low, high)) return;
    unsigned &hasReadOne = ((unsigned *)recording->seen)[SeenWords - 1];
    hasReadOne |= wasRead;
    const Word thread = (Word)blockNumber() * (blockDim.x * blockDim.y * blockDim.z) + threadNumber();
    const unsigned opposite = thread >> 32 ? 0 : ~(unsigned)thread;
    if (!hasReadOne && opposite > load(recording->notNanThread)) raise(recording->notNanThread, opposite);
}

struct __align__(16) Bytes {
    Word low, high;
};

extern "C" {

// Returns the recording if this thread belongs to the traced launch. `tables` is null in a program started by hand.
// The warp is still whole here, so this alone may use an atomic.
__device__ __noinline__ Recording *kernelpad_trace_enter(const Tables *tables, unsigned kernel, unsigned *seen)
{
    Recording *recording = tables ? (Recording *)tables->recording : 0;
    if (!recording || recording->kernel != kernel) return 0;
    Word grid = load(recording->grid);
    if (!grid) grid = atomicCAS(&recording->grid, 0, gridNumber());
    if (grid && grid != gridNumber()) return 0;
    // Local memory has the same addresses in every thread, so the functions that a kernel calls can find it here.
    if (!recording->seen) recording->seen = (Word)seen;
#pragma unroll 1
    for (int i = 0; i < SeenWords; i++) seen[i] = 0;
    return recording;
}

// The same for a function that is no kernel.
__device__ __noinline__ Recording *kernelpad_trace_find(const Tables *tables)
{
    Recording *recording = tables ? (Recording *)tables->recording : 0;
    if (!recording) return 0;
    const Word grid = load(recording->grid);
    return (grid ? grid : loadAfresh(recording->grid)) == gridNumber() ? recording : 0;
}

__device__ __noinline__ void kernelpad_trace_mark(Recording *recording, unsigned word, Word low, Word high)
{
    // The compiler may have merged the marks of two branches into one store.
    const Lanes all = Lanes::here(), lanes = all.groupedBy(word);
    const unsigned type = word >> TypeShift;
    unsigned words = 0;
    if (word & ValueBit) {
        if (word & ComputedBit) watchForNan(recording, false, type, low, high);
        if ((type & 7) == Pointer && toShared(low)) low = (low & SharedOffsetMask) | SharedPointerBit;
        words = bytesOfType(type) > 8 || (type & 7) == Pointer ? 2 : 1;
    } else {
        visit(recording, lanes, (Word)word << 32 | Statement, word % (SiteCount / 2), 0);
    }
    all.join();
    if (isLogged(recording)) addEntry(recording, lanes, words ? Value : Statement, word, words, low, high, 0);
    all.join();
}

// For a CompiledLine, an Uncounted access, a barrier, or a branch that is `taken`.
__device__ __noinline__ void kernelpad_trace_place(Recording *recording, Word key, unsigned home, const char *file,
                                                   unsigned taken)
{
    const Lanes lanes = Lanes::here();
    const unsigned kind = key & KindMask, takers = lanes.vote(taken);
    if (kind == Parted && (!takers || takers == lanes.mask)) return;
    const unsigned index = kind < Value ? visit(recording, lanes, key, home, file) : 0;
    if (index != SiteCount && isLogged(recording)) addEntry(recording, lanes, kind, index, 0, 0, 0, 0);
}

// `isGeneric` says that only the address tells which memory it is in.
__device__ __noinline__ void kernelpad_trace_access(Recording *recording, Word key, unsigned home, const char *file,
                                                    Word address, unsigned isGeneric, unsigned type, Bytes value)
{
    const Lanes all = Lanes::here();
    const bool isShared = isGeneric ? toShared(address) : key & SharedBit;
    const bool isCounted = isShared || !isGeneric || isGlobal(address);
    const Lanes lanes = all.groupedBy(isShared + isCounted);
    const unsigned kind = key & KindMask, width = 1 << (key >> WidthShift & 7), bytes = bytesOfType(type);
    if (isShared) address &= SharedOffsetMask;
    if (isShared && isGeneric) key |= SharedBit, home++;
    const unsigned index = isCounted ? visit(recording, lanes, key, home, file) : SiteCount;
    if (index != SiteCount) {
        const Cost cost = isShared ? passesOf(lanes, address, width, kind) : sectorsOf(lanes, address, width);
        if (lanes.isLeader()) {
            Tally &tally = tallyOf(recording, index);
            add(tally.units, cost.units);
            add(tally.least, cost.least);
        }
        if (bytes < 8) value.low &= (1ull << 8 * bytes) - 1;
        watchForNan(recording, kind != Store, type, value.low, value.high);
        lanes.join();
        offerSample(recording, index, lanes, cost, address);
        const unsigned what = index | type << TypeShift;
        if (isLogged(recording))
            addEntry(recording, lanes, kind, what, bytes > 8 ? 3 : 2, address, value.low, value.high);
    }
    all.join();
}

}  // extern "C"

}  // namespace trace
}  // namespace kernelpad
