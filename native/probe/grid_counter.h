// Finds where the driver counts grids, so that the host knows the number that each launch gives its threads in
// %gridid. No call tells it, and NVIDIA documents no such place. So it is searched for in each context, with launches
// whose numbers are known, and is trusted only if exactly one word has followed them all.
#include <sys/syscall.h>
#include <sys/uio.h>

#include <map>
#include <vector>

namespace kernelpad {

class CounterSearch {
public:
    // Looks at the context, and at what its first words point to.
    explicit CounterSearch(Handle context)
    {
        const std::vector<unsigned> own = copyOf((size_t)context);
        regions_[(size_t)context] = own;
        for (size_t i = 0; i < Pointers && (i + 1) * sizeof(size_t) <= own.size() * sizeof(unsigned); i++) {
            size_t address;
            memcpy(&address, (const char *)&own[0] + i * sizeof address, sizeof address);
            if (address % sizeof address == 0 && !regions_.count(address)) regions_[address] = copyOf(address);
        }
    }

    // Notes what the candidates hold now. It comes before a launch's number is downloaded, since a buffer that the
    // number only passes through must not be taken for the counter.
    void look()
    {
        for (Candidates::iterator word = candidates_.begin(); word != candidates_.end(); ++word) {
            const iovec from = {word->first, sizeof(unsigned)};
            if (read(&word->second, sizeof(unsigned), &from, 1) != sizeof(unsigned)) word->second = 0;
        }
    }

    // Keeps the words that held this when they were last looked at.
    void keep(unsigned number)
    {
        Candidates kept;
        for (Regions::iterator region = regions_.begin(); region != regions_.end(); ++region)
            for (size_t i = 0; i < region->second.size(); i++)
                if (region->second[i] == number) kept[(unsigned *)region->first + i] = number;
        regions_.clear();
        for (Candidates::iterator word = candidates_.begin(); word != candidates_.end(); ++word)
            if (word->second == number) kept.insert(*word);
        candidates_.swap(kept);
    }

    const volatile unsigned *only() const { return candidates_.size() == 1 ? candidates_.begin()->first : 0; }

private:
    enum { Pointers = 32, PieceBytes = 4096, Pieces = 16 };
    typedef std::map<size_t, std::vector<unsigned> > Regions;
    typedef std::map<unsigned *, unsigned> Candidates;
    Regions regions_;
    Candidates candidates_;

    // The kernel does the reading, so a bad address is only an error, and a device's registers are refused.
    static long read(void *to, size_t bytes, const iovec *from, unsigned long pieces)
    {
        const iovec into = {to, bytes};
        return syscall(SYS_process_vm_readv, (long)getpid(), &into, 1ul, from, pieces, 0ul);
    }

    // In pieces that end with their pages, so that all is had up to the first page that cannot be read.
    static std::vector<unsigned> copyOf(size_t address)
    {
        iovec pieces[Pieces];
        for (int i = 0; i < Pieces; i++) {
            pieces[i].iov_base = (void *)address;
            pieces[i].iov_len = PieceBytes - address % PieceBytes;
            address += pieces[i].iov_len;
        }
        std::vector<unsigned> words(Pieces * PieceBytes / sizeof(unsigned));
        const long bytes = read(&words[0], Pieces * PieceBytes, pieces, Pieces);
        words.resize(bytes > 0 ? bytes / sizeof(unsigned) : 0);
        return words;
    }
};

}  // namespace kernelpad
