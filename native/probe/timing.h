// Times launches and copies for Profile, with a pair of CUDA events around each. It adds no wait.
#include <deque>
#include <vector>

namespace kernelpad {

struct Span {
    Handle context, stream, start, end;
    unsigned launch;  // 0 for a copy or a graph
    int kind;         // a cudaMemcpyKind, or GraphSpan
    size_t bytes;
};

// One context's spans, in the order in which they were asked for.
class Timeline {
public:
    Timeline() : origin_(0) {}

    static bool isWanted()
    {
        static const bool wanted = getenv("KERNELPAD_TIMING") != 0;
        return wanted;
    }

    Span *begin(Handle context, Handle stream)
    {
        if (!origin_) origin_ = recorded(stream);
        const Span span = {context, stream, recorded(stream), 0, 0, 0, 0};
        return new Span(span);
    }

    void end(Span *span, bool succeeded)
    {
        if (succeeded && span->start) span->end = recorded(span->stream);
        if (span->end) pending_.push_back(*span);
        else if (span->start) spare_.push_back(span->start);
        delete span;
    }

    // Reports the spans that have ended. A span that is still running holds back the ones behind it.
    void report(RunnerLink &link)
    {
        const Driver &driver = *Driver::get();
        for (float start, length; !pending_.empty() && !driver.queryEvent(pending_.front().end); pending_.pop_front()) {
            const Span &span = pending_.front();
            if (driver.eventDistance(&start, origin_, span.start) ||
                driver.eventDistance(&length, span.start, span.end))
                return;
            link.report("{\"event\":\"timed\",\"id\":%u,\"kind\":%d,\"bytes\":%llu,\"stream\":%llu,"
                        "\"start\":%lld,\"length\":%lld}",
                        span.launch, span.kind, (Word)span.bytes, (Word)(size_t)span.stream,
                        (long long)(start * 1e6), (long long)(length * 1e6));
            spare_.push_back(span.start), spare_.push_back(span.end);
        }
    }

    bool isFull() const { return pending_.size() >= 256; }
    bool isEmpty() const { return pending_.empty(); }

private:
    Handle origin_;
    std::deque<Span> pending_;
    std::vector<Handle> spare_;

    Handle recorded(Handle stream)
    {
        Handle event = 0;
        if (!spare_.empty()) event = spare_.back(), spare_.pop_back();
        return (!event && Driver::get()->createEvent(&event, 0)) || Driver::get()->recordEvent(event, stream)
                   ? 0
                   : event;
    }
};

}  // namespace kernelpad
