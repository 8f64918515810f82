// Takes records out of one ring, in an order that keeps each thread's own.

class RingReader {
public:
    explicit RingReader(kernelpad::Ring *ring) : ring_(ring), next_(0), stuckSince_(now()), lastSweep_(0) {}

    kernelpad::Ring *ring() const { return ring_; }

    // Hands `sink` up to `most` records, and says how many.
    template <class Sink> unsigned drain(Sink &sink, unsigned most)
    {
        unsigned records = 0;
        for (; records < most; records++) {
            const unsigned slots = slotsAt(next_);
            if (!slots) break;
            if (!wasTaken(next_)) take(next_, sink);
            head(next_) = 0;
            next_ += slots;
            if (records % 512 == 511) publish();
        }
        publish();
        if (records) stuckSince_ = now();
        return records;
    }

    // A thread that faults, or that a debugger stops, inside printf leaves a gap that holds up
    // every record behind it. Sweeps grow rarer while nothing moves.
    bool isDueForSweep() const
    {
        const double shortestPause = 0.02, longestPause = 1;
        const double stuckFor = now() - stuckSince_;
        const double pause = std::min(longestPause, std::max(shortestPause, stuckFor / 4));
        return stuckFor > shortestPause && now() - lastSweep_ > pause;
    }

    // Takes the finished records behind any gap, and returns the number of gaps.
    template <class Sink> unsigned sweep(Sink &sink)
    {
        // Newest first: where a thread's later record is finished, its earlier one is too.
        std::vector<unsigned> finished;
        for (int ahead = kernelpad::RingSlots - 1; ahead >= 0; ahead--)
            if (slotsAt(next_ + ahead)) finished.push_back(next_ + ahead);
        unsigned gaps = 0, expected = next_;
        for (; !finished.empty(); finished.pop_back()) {
            const unsigned ticket = finished.back(), slots = slotsAt(ticket);
            // The missing records are taken to be as long as this one.
            gaps += (ticket - expected + slots - 1) / std::max(slots, 1u);
            expected = ticket + slots;
            if (!wasTaken(ticket)) take(ticket, sink);
        }
        lastSweep_ = now();
        return gaps;
    }

private:
    // A record's first word holds its ticket in the low 32 bits and its count of slots in the top 16.
    // This bit between them marks one that a sweep has already handed on.
    static const kernelpad::Word Taken = (kernelpad::Word)1 << 32;
    kernelpad::Ring *ring_;
    unsigned next_;
    double stuckSince_, lastSweep_;
    std::string record_;

    kernelpad::Word &head(unsigned ticket) const { return ring_->slot[ticket % kernelpad::RingSlots].word[0]; }
    bool wasTaken(unsigned ticket) const { return head(ticket) & Taken; }
    void publish() { __atomic_store_n(&ring_->drained, next_, __ATOMIC_RELEASE); }

    // 0 where no finished record starts at this ticket.
    unsigned slotsAt(unsigned ticket) const
    {
        const kernelpad::Word word = __atomic_load_n(&head(ticket), __ATOMIC_ACQUIRE);
        return (unsigned)word == ticket ? word >> 48 : 0;
    }

    template <class Sink> void take(unsigned ticket, Sink &sink)
    {
        record_.clear();
        for (unsigned i = 0, slots = slotsAt(ticket); i < slots; i++)
            record_.append((const char *)(&head(ticket + i) + 1), kernelpad::SlotPayload);
        head(ticket) |= Taken;
        sink.record(record_);
    }
};
