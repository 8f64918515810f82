// Frames on their way to Kernelpad. What the network cannot take yet waits in a capped file.
#include <deque>

#include "frames.h"
#include "pace.h"

class Spool {
public:
    Spool() : file_(scratchFile()), fileEnd_(0), fileBytes_(0), sent_(0), retryDiskAt_(0), allowance_(0), added_(0) {}

    // For frames that go to a file: past this many bytes the output is dropped.
    void allow(double bytes) { allowance_ = bytes; }
    bool overflowed() const { return allowance_ && added_ > allowance_; }

    // The frame's body is `head` followed by `rest`.
    void add(FromRunner::Kind kind, const void *head, unsigned headBytes, const std::string &rest)
    {
        const unsigned length = headBytes + rest.size();
        if (mustDrop(kind)) return;
        added_ += FrameHeadBytes + length;
        newest_ += char(kind);
        newest_.append((const char *)&length, sizeof length).append((const char *)head, headBytes).append(rest);
        if (newest_.size() >= ChunkBytes) spill();
    }

    // A frame that is begun has to be sent whole even after Stop, so the program's own output goes in small ones.
    void add(FromRunner::Kind kind, const std::string &body)
    {
        const bool isStream = kind == FromRunner::Stdout || kind == FromRunner::Stderr;
        const size_t most = isStream ? (size_t)StreamFrameBytes : body.size();
        for (size_t at = 0; at < body.size(); at += most) add(kind, "", 0, body.substr(at, most));
    }

    void noteReceipt(unsigned bytes)
    {
        // Kernelpad confirms its first frame at once, so a tiny one measures the round trip.
        const unsigned nothing = 0;
        if (!pace_.isOn()) add(FromRunner::InputTaken, &nothing, sizeof nothing, "");
        pace_.noteReceipt(bytes);
    }

    bool maySend() const { return pace_.allowed(backlog()) > 0; }

    size_t backlog() const { return sending_.size() - sent_ + fileBytes_ + newest_.size(); }

    // Frames stay in memory once the file has reached its cap or the disk is full.
    bool full() const { return newest_.size() >= 4 * ChunkBytes; }

    // Returns false when nobody reads any more.
    bool send()
    {
        while (sent_ < sending_.size() || refill()) {
            const size_t allowed = pace_.allowed(sending_.size() - sent_);
            if (!allowed) break;
            const ssize_t count = write(STDOUT_FILENO, sending_.data() + sent_, allowed);
            if (count < 0) return errno == EAGAIN || errno == EINTR;
            sent_ += count;
            pace_.noteSent(count);
        }
        return true;
    }

    // Keeps only the frame that is already partly sent.
    void discard()
    {
        size_t end = 0;
        while (end < sent_) {
            unsigned length;
            memcpy(&length, sending_.data() + end + 1, sizeof length);
            end += FrameHeadBytes + length;
        }
        sending_.resize(end);
        chunks_.clear();
        fileBytes_ = 0;
        newest_.clear();
    }

private:
    enum { StreamFrameBytes = 8 << 10, ChunkBytes = 256 << 10, Cap = 256 << 20 };
    struct Chunk {
        off_t at;
        size_t bytes;
    };

    Pace pace_;
    int file_;
    off_t fileEnd_;
    size_t fileBytes_, sent_;
    double retryDiskAt_, allowance_, added_;
    std::deque<Chunk> chunks_;
    std::string sending_, newest_;

    bool mustDrop(FromRunner::Kind kind) const
    {
        switch (kind) {
        case FromRunner::Stdout:
        case FromRunner::Stderr:
        case FromRunner::Origin:
        case FromRunner::Record: return overflowed();
        // The probe's events get a little more room, since they tell of failed launches.
        case FromRunner::ProbeEvent: return allowance_ && added_ > allowance_ * 1.25;
        default: return false;
        }
    }

    // Moves the newest frames to the file, if it has room.
    // The file is used as a circle of whole chunks.
    void spill()
    {
        const off_t bytes = newest_.size(), oldest = chunks_.empty() ? 0 : chunks_.front().at;
        off_t at = chunks_.empty() ? 0 : fileEnd_;
        if (at > oldest && at + bytes > Cap) at = 0;
        if (!chunks_.empty() && at <= oldest && at + bytes > oldest) return;
        if (now() < retryDiskAt_) return;
        if (pwrite(file_, newest_.data(), bytes, at) != bytes) {
            retryDiskAt_ = now() + 1;
            return;
        }
        const Chunk chunk = {at, newest_.size()};
        chunks_.push_back(chunk);
        fileEnd_ = at + bytes;
        fileBytes_ += bytes;
        newest_.clear();
    }

    // Takes the oldest frames for sending. Returns false if there are none.
    bool refill()
    {
        sent_ = 0;
        sending_.clear();
        if (chunks_.empty()) {
            sending_.swap(newest_);
            return !sending_.empty();
        }
        sending_.resize(chunks_.front().bytes);
        orDie(pread(file_, &sending_[0], sending_.size(), chunks_.front().at), "reading spilled output");
        fileBytes_ -= sending_.size();
        chunks_.pop_front();
        if (newest_.size() >= ChunkBytes) spill();
        return true;
    }
};
