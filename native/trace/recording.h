// What a traced launch leaves in device memory, and the file that is made of that. src/trace/recording.rs reads the
// file, and saved traces hold it, so its layout is a stored format. C++98.
#pragma once
#include "../probe/layout.h"

namespace kernelpad {
namespace trace {

enum Kind {
    Statement = 1,  // a mark in the source
    CompiledLine,   // a line of a function that has no marks
    Parted,         // a branch that only some of a warp's lanes took
    Load,
    Store,
    Atomic,
    Uncounted,  // an access that is not a plain one, such as of a texture or a tensor core
    // The rest are only in the log.
    Value,
    BlockBarrier,
    WarpBarrier
};

// A value's type is one byte: its family, the logarithm of a part's size at bit 3, and the number of parts at bit 5.
// With no parts, the value was not recorded.
enum Family { Bits, Signed, Unsigned, Float, BrainFloat, Bool, Pointer, Opaque };

// A site's key has its kind, then these. The upper half is a mark's number, or the hash of the file's name.
enum { KindMask = 15, SharedBit = 16, WidthShift = 5, LineShift = 10 };

// A mark's word is its number, then whether the statement works its value out from others, then the value's type.
enum { MarkNumberMask = (1 << 22) - 1, ComputedBit = 1 << 22, ValueBit = 1 << 23, TypeShift = 24 };

// A pointer into shared memory is recorded as its offset there, with this bit.
const Word SharedPointerBit = 1ull << 63;

enum { SiteCount = 2048, SampleCount = 16384, FileNameBytes = 256, PageBytes = 2048, MostPages = 20480 };
enum { ScoreShift = 20 };

// The sums of one site, over the whole launch.
struct Site {
    Word key;
    Word requests;  // how often a warp came by
    Word times;     // how often a thread did
    Word distinct;  // how many threads did; for Parted, how many warps
    Word units, least;
    unsigned sample;     // its score, and below that its number from 1
    unsigned owners[2];  // each is the opposite of the other, unless two sites have taken this place
    unsigned unused;
    char file[FileNameBytes];
};

// Some multiprocessors' part of a site's sums. Additions to one word take turns, so all warps may not share one.
struct Tally {
    Word requests, times, units, least;
};
enum { TallyCount = 64 };

// One warp's request.
struct Sample {
    unsigned block, warp, lanes, unused;
    Word address[32];
};

// An entry of the log. `words` for each of its lanes follow, or for only one if all have the same.
// An access has its address and then its value.
struct Entry {
    unsigned char kind, warp, words, isUniform;
    unsigned what;  // a mark's word, or a site's index with a type at TypeShift
    unsigned block, lanes;
};

// The first thread of the grid that has made a NaN or an infinity.
struct FirstNan {
    unsigned isFound, block, thread, unused;
};

// Each warp has a chain of pages for its entries. They are numbered from 1.
struct Page {
    Word claims;
    unsigned next, unused;
    Word entries[PageBytes / 8 - 2];  // they end early with one of kind 0
};

struct WarpLog {
    unsigned firstPage, lastPage;
    unsigned bytes;  // that the last page holds
    unsigned isCut;
};

// The pages follow it. Blocks are ranked by their distance after `firstBlock`, and the lowest ranks are kept longest.
struct Recording {
    Word grid;        // 1 more than the number of the first grid that has asked
    unsigned kernel;  // the hash of its name
    unsigned firstBlock, firstWarp, mostBlocks, pageCount, hasLostSites;
    unsigned notWholeBlocks;  // the opposite of the lowest rank that has missed an entry
    unsigned notNanThread;    // the opposite of its number in the grid; 0 for none
    Word pagesUsed;
    Word seen;  // where each thread keeps a bit for each site, in its own local memory
    // The sites' keys and highest offers of a sample. Each visit reads them, and they stay in the GPU's cache only if
    // no sum beside them changes.
    Word keys[SiteCount];
    unsigned offers[SiteCount];
    Site sites[SiteCount];
    Tally tallies[TallyCount][SiteCount];
    Word sampleClaims[SampleCount];
    Sample samples[SampleCount];
    WarpLog logs[MostPages];  // by rank, and then by warp
};

// One more word follows the bits. It says whether the thread has read a NaN or an infinity.
enum { SeenWords = SiteCount / 32 + 1 };

// The file is this, the log, each site's index (a Word) with its Site and its Sample, and the allocations.
// Each warp's entries are in order.
struct FileHead {
    unsigned grid[3], block[3];
    unsigned firstBlock, firstWarp, wholeBlocks;
    unsigned isFirstWarpCut, hasLostSites, sites, allocations, unused;
    FirstNan nan;
    Word logBytes;
};

// They are listed in the order in which the program made them.
struct Allocation {
    Word start, bytes;
};

}  // namespace trace
}  // namespace kernelpad
