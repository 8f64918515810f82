// Makes the file of a finished recording. The log is fetched page by page, so it is never held twice. C++98.
#pragma once
#include <stddef.h>

#include "recording.h"

namespace kernelpad {
namespace trace {

class RecordingFile {
public:
    RecordingFile(Handle stream, Recording *onDevice)
        : stream_(stream), onDevice_(onDevice), words_(offsetof(Recording, sites) / sizeof(Word)), file_(0), head_(),
          isWhole_(true)
    {
    }

    bool readHead() { return download(&words_[0], onDevice_, words_.size() * sizeof(Word)); }
    bool wasUsed() const { return recording().grid; }

    // Returns the outcome. Of several processes, the first makes the file.
    const char *write(const char *path, dim3 grid, dim3 block)
    {
        file_ = fopen(path, "wbxe");
        if (!file_) return errno == EEXIST ? "taken" : "unwritten";
        const unsigned sides[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
        memcpy(head_.grid, sides, sizeof head_.grid);
        memcpy(head_.block, sides + 3, sizeof head_.block);
        head_.firstBlock = recording().firstBlock;
        head_.firstWarp = recording().firstWarp;
        head_.wholeBlocks = std::min(~recording().notWholeBlocks, recording().mostBlocks);
        head_.hasLostSites = recording().hasLostSites;
        const unsigned threads = block.x * block.y * block.z, nan = ~recording().notNanThread;
        const FirstNan first = {recording().notNanThread != 0, nan / threads, nan % threads, 0};
        head_.nan = first;
        add(head_);
        addLog((threads + 31) / 32);
        addSites();
        addAllocations();
        isWhole_ &= !fseek(file_, 0, SEEK_SET);
        add(head_);
        return !fclose(file_) && isWhole_ ? "written" : "unwritten";
    }

private:
    Handle stream_;
    Recording *onDevice_;
    std::vector<Word> words_;  // the start of the recording
    FILE *file_;
    FileHead head_;
    bool isWhole_;
    std::map<Word, Allocation> allocationsByEnd_;
    std::set<Word> unknownAddresses_;

    const Recording &recording() const { return *(const Recording *)&words_[0]; }

    bool download(void *to, void *from, size_t bytes)
    {
        return isWhole_ &= !Driver::get()->download(to, from, bytes, stream_) && !Driver::get()->waitForStream(stream_);
    }

    template <class T> void add(const T &value) { isWhole_ &= fwrite(&value, sizeof value, 1, file_) == 1; }

    // Leaves out the blocks that are not whole, except the first. `warps` are those of a block.
    void addLog(unsigned warps)
    {
        std::vector<WarpLog> logs(std::max(head_.wholeBlocks, 1u) * warps);
        if (!download(&logs[0], onDevice_->logs, logs.size() * sizeof logs[0])) return;
        head_.isFirstWarpCut = logs[head_.firstWarp].isCut;
        // A kernel may have written over the recording, so nothing in it is trusted to end.
        unsigned pagesLeft = recording().pageCount;
        for (size_t warp = 0; warp < logs.size(); warp++) {
            Page page;
            for (unsigned number = logs[warp].firstPage; number; number = page.next) {
                if (!pagesLeft-- || number > recording().pageCount) return;
                if (!download(&page, (Page *)(onDevice_ + 1) + number - 1, sizeof page)) return;
                addPage(page);
            }
        }
    }

    void addPage(const Page &page)
    {
        for (size_t at = 0; at + sizeof(Entry) <= sizeof page.entries;) {
            const Entry &entry = *(const Entry *)((const char *)page.entries + at);
            const unsigned lanes = entry.isUniform ? 1 : __builtin_popcount(entry.lanes);
            const size_t bytes = sizeof(Entry) + sizeof(Word) * entry.words * lanes;
            if (!entry.kind || (at += bytes) > sizeof page.entries) return;
            addEntry(entry, lanes, bytes);
        }
    }

    void addEntry(const Entry &entry, unsigned lanes, size_t bytes)
    {
        isWhole_ &= fwrite(&entry, bytes, 1, file_) == 1;
        head_.logBytes += bytes;
        const bool isPointer = entry.kind == Value && (entry.what >> TypeShift & 7) == Pointer;
        if (!isPointer && entry.kind != Load && entry.kind != Store && entry.kind != Atomic) return;
        for (unsigned lane = 0; lane < lanes; lane++) findAllocation(((const Word *)(&entry + 1))[lane * entry.words]);
    }

    void sumTallies(std::vector<Site> &sites)
    {
        std::vector<Tally> tallies(SiteCount);
        for (int part = 0; part < TallyCount; part++) {
            if (!download(&tallies[0], onDevice_->tallies[part], sizeof onDevice_->tallies[part])) return;
            for (int index = 0; index < SiteCount; index++) {
                sites[index].requests += tallies[index].requests;
                sites[index].times += tallies[index].times;
                sites[index].units += tallies[index].units;
                sites[index].least += tallies[index].least;
            }
        }
    }

    void addSites()
    {
        std::vector<Site> sites(SiteCount);
        if (!download(&sites[0], onDevice_->sites, sizeof onDevice_->sites)) return;
        sumTallies(sites);
        for (Word index = 0; index < SiteCount; index++) {
            Site &site = sites[index];
            site.key = recording().keys[index];
            if (!site.key) continue;
            if (site.owners[0] != ~site.owners[1]) {
                head_.hasLostSites = 1;
                continue;
            }
            Sample sample = Sample();
            if (site.sample) download(&sample, &onDevice_->samples[(site.sample - 1) % SampleCount], sizeof sample);
            for (int lane = 0; lane < 32; lane++) findAllocation(sample.address[lane]);
            add(index);
            add(site);
            add(sample);
            head_.sites++;
        }
    }

    void findAllocation(Word address)
    {
        const Word lowestGlobal = 1 << 24;  // below it lie the offsets in shared memory
        const size_t mostUnknown = 10000;
        if (address < lowestGlobal || address & SharedPointerBit) return;
        const std::map<Word, Allocation>::iterator next = allocationsByEnd_.upper_bound(address);
        if (next != allocationsByEnd_.end() && next->second.start <= address) return;
        if (unknownAddresses_.size() >= mostUnknown || unknownAddresses_.count(address)) return;
        void *start;
        size_t bytes;
        if (Driver::get()->addressRange(&start, &bytes, (void *)address)) {
            unknownAddresses_.insert(address);
            return;
        }
        const Allocation allocation = {(Word)start, bytes};
        allocationsByEnd_[allocation.start + bytes] = allocation;
    }

    void addAllocations()
    {
        std::multimap<Word, Allocation> byAge;
        for (std::map<Word, Allocation>::iterator it = allocationsByEnd_.begin(); it != allocationsByEnd_.end(); ++it) {
            Word number = 0;
            Driver::get()->pointerAttribute(&number, Driver::BufferId, (void *)it->second.start);
            byAge.insert(std::make_pair(number, it->second));
        }
        for (std::multimap<Word, Allocation>::iterator it = byAge.begin(); it != byAge.end(); ++it) add(it->second);
        head_.allocations = byAge.size();
    }
};

}  // namespace trace
}  // namespace kernelpad
