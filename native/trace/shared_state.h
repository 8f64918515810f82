// How warps that run at once share a recording: its sites, their samples, and the pages of its log.
//
// Nothing here may be volatile, or an atomic that returns a value. ptxas would take a function with one for part of a
// spin loop, and have it yield. The lanes that wait at the end of a branch then go on alone, and the warp no longer
// makes the requests that it makes without Trace. So there are only reductions, which return nothing, and plain loads.
// A plain load may be out of date, but it does see its own thread's reduction, and all that came before that.
#pragma once
#include "warp.h"

namespace kernelpad {
namespace trace {

#define KERNELPAD_IN_GLOBAL(code) "{ .reg .u64 at; cvta.to.global.u64 at, %1; " code "; }"

static __device__ inline void add(Word &target, Word value)
{
    asm volatile(KERNELPAD_IN_GLOBAL("red.global.add.u64 [at], %0") : : "l"(value), "l"(&target) : "memory");
}

// With CUDA 12.6, the maximum of 64 bits would yield too.
static __device__ inline void raise(unsigned &target, unsigned value)
{
    asm volatile(KERNELPAD_IN_GLOBAL("red.global.max.u32 [at], %0") : : "r"(value), "l"(&target) : "memory");
}

static __device__ inline Word load(const Word &source)
{
    Word value;
    asm volatile(KERNELPAD_IN_GLOBAL("ld.global.u64 %0, [at]") : "=l"(value) : "l"(&source) : "memory");
    return value;
}

static __device__ inline unsigned load(const unsigned &source)
{
    unsigned value;
    asm volatile(KERNELPAD_IN_GLOBAL("ld.global.u32 %0, [at]") : "=r"(value) : "l"(&source) : "memory");
    return value;
}

static __device__ inline Word loadAfresh(Word &source)
{
    add(source, 0);
    return load(source);
}

static __device__ inline Word scrambled(Word seed) { return (seed ^ seed >> 31) * 0x9e3779b97f4a7c15ull + 1; }

// Takes one of `count` things that lie `spacing` bytes apart, and returns its number from 1, or 0 for none. A thing
// belongs to the warp that finds its own claim alone in the thing's first word.
static __device__ inline unsigned claim(void *first, unsigned spacing, unsigned count, unsigned warp, unsigned seed)
{
    Word random = (Word)warp << 32 | seed;
#pragma unroll 1
    for (unsigned tried = 0; tried < 1000; tried++) {
        random = scrambled(random);
        const unsigned index = __umulhi(random >> 32, count);
        Word &claims = *(Word *)((char *)first + (Word)index * spacing);
        const Word own = 1ull << 40 | warp;
        add(claims, own);
        if (load(claims) == own) return index + 1;
    }
    return 0;
}

static __device__ inline unsigned blockNumber()
{
    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

static __device__ inline unsigned threadNumber()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

static __device__ inline unsigned warpsOfBlock() { return (blockDim.x * blockDim.y * blockDim.z + 31) / 32; }

static __device__ inline Tally &tallyOf(Recording *recording, unsigned index)
{
    unsigned multiprocessor;
    asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    return recording->tallies[multiprocessor % TallyCount][index];
}

// Returns how far this block is after the first one of the log.
static __device__ inline unsigned blockRank(const Recording *recording)
{
    const unsigned block = blockNumber(), first = load(recording->firstBlock);
    return block >= first ? block - first : block + gridDim.x * gridDim.y * gridDim.z - first;
}

// Returns the site's index, or SiteCount where the table is full. Only one lane calls it. Each site has a `home` of its
// own in all but very large programs. Where two do take the same place at once, `owners` shows that afterwards.
static __device__ inline unsigned findSite(Recording *recording, Word key, unsigned home, const char *file)
{
#pragma unroll 1
    for (unsigned tried = 0; tried < SiteCount / 8; tried++) {
        const unsigned index = (home + tried * 517) % SiteCount;
        Site &site = recording->sites[index];
        Word found = load(recording->keys[index]);
        if (!found) found = loadAfresh(recording->keys[index]);
        if (!found) {
            recording->keys[index] = found = key;
            raise(site.owners[0], scrambled(key) >> 32);
            raise(site.owners[1], ~scrambled(key) >> 32);
#pragma unroll 1
            for (unsigned i = 0; file && file[i] && i + 1 < FileNameBytes; i++) site.file[i] = file[i];
        }
        if (found == key) return index;
    }
    recording->hasLostSites = 1;
    return SiteCount;
}

// Keeps the request that wastes most, and of those the fullest. Of the many warps that may offer the same score at
// once, only those few take a sample that find their own offer to be the highest so far.
static __device__ inline void offerSample(Recording *recording, unsigned index, Lanes lanes, Cost cost, Word address)
{
    const unsigned score = (cost.units - cost.least) * 64 + __popc(lanes.mask);
    const unsigned warp = blockNumber() * warpsOfBlock() + threadNumber() / 32;
    unsigned &highest = recording->offers[index];
    unsigned number = 0;
    if (lanes.isLeader() && score > load(highest) >> ScoreShift) {
        const unsigned offer = score << ScoreShift | scrambled(warp) >> (64 - ScoreShift);
        raise(highest, offer);
        if (load(highest) == offer) number = claim(recording->sampleClaims, sizeof(Word), SampleCount, warp, index);
    }
    number = lanes.from(lanes.leader(), number);
    if (!number) return;
    Sample &sample = recording->samples[number - 1];
    sample.address[lanes.lane] = address;
    sample.block = blockNumber();
    sample.warp = threadNumber() / 32;
    sample.lanes = lanes.mask;
    raise(recording->sites[index].sample, score << ScoreShift | number);
}

// Returns a page's number, from 1, or 0 for none.
// Each doubling of a block's rank leaves it less of the log, so that the first blocks are whole however many
// run at once.
static __device__ inline unsigned claimPage(Recording *recording, unsigned rank, unsigned warp, bool isFirstWarp)
{
    const unsigned share = isFirstWarp ? 62 : 54 - 2 * (32 - __clz(rank));
    if (!isFirstWarp && rank >= ~load(recording->notWholeBlocks)) return 0;
    const Word used = loadAfresh(recording->pagesUsed);
    if (used >= recording->pageCount / 64 * share) return 0;
    const unsigned page = claim(recording + 1, sizeof(Page), recording->pageCount, warp, used);
    if (page) add(recording->pagesUsed, 1);
    return page;
}

// Returns room in this warp's part of the log, or null. A warp that has been refused once is refused from then on.
// Only one lane calls it, and only in a block whose rank is below `mostBlocks`.
static __device__ inline Entry *reserve(Recording *recording, unsigned bytes)
{
    const unsigned rank = blockRank(recording);
    const unsigned warp = rank * warpsOfBlock() + threadNumber() / 32;
    WarpLog &log = recording->logs[warp];
    Page *pages = (Page *)(recording + 1) - 1;
    if (log.isCut) return 0;
    if (!log.lastPage || log.bytes + bytes > sizeof pages->entries) {
        const unsigned page = claimPage(recording, rank, warp, warp == recording->firstWarp);
        if (!page) {
            log.isCut = 1;
            raise(recording->notWholeBlocks, ~rank);
            return 0;
        }
        (log.lastPage ? pages[log.lastPage].next : log.firstPage) = page;
        log.lastPage = page;
        log.bytes = 0;
    }
    log.bytes += bytes;
    return (Entry *)((char *)pages[log.lastPage].entries + log.bytes - bytes);
}

}  // namespace trace
}  // namespace kernelpad
