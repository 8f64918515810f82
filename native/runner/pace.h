// Limits the bytes that are on their way to Kernelpad to what the link carries in a moment. SSH would queue
// megabytes, and on a slow link the end of a stopped run would wait behind them.
#include <algorithm>
#include <deque>

class Pace {
public:
    Pace() : isOn_(false), sent_(0), received_(0), window_(SmallestWindow), roundTrip_(1) {}

    // It is off until the first receipt, so frames that go to a file are never held back.
    bool isOn() const { return isOn_; }

    // How many of `bytes` may be sent now.
    size_t allowed(size_t bytes) const
    {
        if (!isOn_) return bytes;
        return (size_t)std::min((double)bytes, std::max(window_ - (sent_ - received_), 0.0));
    }

    void noteSent(size_t bytes)
    {
        sent_ += bytes;
        const Write write = {now(), sent_, sent_ - received_};
        if (isOn_) writes_.push_back(write);
    }

    void noteReceipt(unsigned bytes)
    {
        isOn_ = true;
        received_ += bytes;
        for (; !writes_.empty() && writes_.front().sent <= received_; writes_.pop_front()) {
            const double delay = std::max(now() - writes_.front().time, 1e-4);
            const double bytesPerSecond = writes_.front().inFlight / delay;
            const double queuedSeconds = 0.25;
            roundTrip_ = std::min(roundTrip_, delay);
            window_ = std::max(bytesPerSecond * (queuedSeconds + 2 * roundTrip_), (double)SmallestWindow);
        }
    }

private:
    // Kernelpad sends a receipt for every 8 KiB, so this has to be more.
    enum { SmallestWindow = 24 << 10 };

    // The totals just after a write that Kernelpad has not confirmed yet.
    struct Write {
        double time, sent, inFlight;
    };

    bool isOn_;
    double sent_, received_, window_, roundTrip_;
    std::deque<Write> writes_;
};
