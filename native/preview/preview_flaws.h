// Tells Kernelpad what the checks find. src/preview/flaws.rs puts it in words.
#pragma once

namespace kernelpad {

// One access to memory, as a hook sees it.
struct Access {
    Address address;
    size_t bytes;
    Use use;
    // Where the hook returns to, just before the access.
    Address code;
};

inline bool isWrite(Use use) { return use != Read && use != VolatileRead; }
inline bool isAtomic(Use use) { return use == Atomic || use == AtomicExchange; }

// One way in which one instruction goes wrong, in however many threads.
struct Flaw {
    const char *kind;
    Use use;
    Address code;
    // A race's other access.
    Use otherUse = Read;
    Address otherCode = 0;
};

class Flaws {
public:
    // A flaw's threads are listed for the first launch in which it happens.
    void ofThread(const Flaw &flaw, const Region *region, Address address, uint3 block, unsigned thread)
    {
        Seen &seen = seen_[{(Address)flaw.kind, flaw.code, flaw.otherCode}];
        if (seen.threads.empty()) seen.launch = state().launches;
        if (seen.launch != state().launches || seen.threads.size() > MostThreads) return;
        if (!seen.threads.insert({block.x, Address(block.y) << 16 | block.z, thread}).second) return;
        threadsListed++;
        const uint3 index = threadIndexOf(thread);
        const char *who = R"(,"thread":[[%u,%u,%u],[%u,%u,%u]])";
        send(flaw, region, address, formatted(who, block.x, block.y, block.z, index.x, index.y, index.z));
    }

    // `call` is the CUDA function, if it happened in one.
    void ofHost(const Flaw &flaw, const Region *region, Address address, const char *call = "", size_t bytes = 0)
    {
        if (state().checks == NoChecks || !seen_.insert({{(Address)flaw.kind, flaw.code, 0}, Seen()}).second) return;
        send(flaw, region, address, formatted(R"(,"call":"%s","copied":%llu)", call, (unsigned long long)bytes));
    }

    // As compute-sanitizer's. One more is sent, to show that the list is cut.
    static const size_t MostThreads = 10000;
    size_t threadsListed = 0;

    static Flaws &get()
    {
        static Flaws &flaws = *new Flaws();
        return flaws;
    }

private:
    typedef std::array<Address, 3> Key;
    struct Seen {
        unsigned launch = 0;
        std::set<Key> threads;
    };
    std::map<Key, Seen> seen_;

    static const char *nameOf(Use use)
    {
        if (use == Unknown) return "unknown";
        if (isAtomic(use)) return "atomic";
        return isWrite(use) ? "write" : "read";
    }

    static void send(const Flaw &flaw, const Region *region, Address address, const std::string &more)
    {
        std::string json = formatted(R"({"kind":"%s","use":"%s","code":%llu,"other_use":"%s","other_code":%llu)",
                                     flaw.kind, nameOf(flaw.use), inFile(flaw.code), nameOf(flaw.otherUse),
                                     inFile(flaw.otherCode));
        if (region) {
            const long long offset = intptr_t(address - region->data.begin);
            json += formatted(R"(,"is_shared":%s,"name":"%s","bytes":%llu,"offset":%lld)",
                              region->kind == Shared ? "true" : "false", region->name,
                              (unsigned long long)region->data.bytes, offset);
        }
        state().link.report("flaw\t" + json + more + "}");
    }
};

}  // namespace kernelpad
