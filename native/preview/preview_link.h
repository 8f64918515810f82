// Sends the runner's frames to Kernelpad. They travel in stdout, in packets
// behind a random tag, so that they keep their order with what the host prints.
#pragma once
#include "../runner/frames.h"

namespace kernelpad {

class Link {
public:
    Link() : tag_(getenv("KERNELPAD_TAG") ? getenv("KERNELPAD_TAG") : "")
    {
        setvbuf(stdout, 0, _IONBF, 0);
    }

    void start() { output_ = startUp(); }

    void frame(FromRunner::Kind kind, std::initializer_list<unsigned> numbers, const char *text, size_t length)
    {
        Locked locked(lock_);
        backlog_ += char(kind);
        add(backlog_, unsigned(numbers.size() * 4 + length));
        for (unsigned number : numbers) add(backlog_, number);
        backlog_.append(text, length);
        if (backlog_.size() > 1 << 16) flush();
    }

    void event(const std::string &json) { frame(FromRunner::ProbeEvent, {0}, json.data(), json.size()); }

    // What only the preview has to say; src/preview/reports.rs reads it.
    void report(const std::string &fields)
    {
        Locked locked(lock_);
        flush();
        send(Packet::Report, fields);
    }

    void flush()
    {
        Locked locked(lock_);
        if (!backlog_.empty()) send(Packet::Frames, backlog_);
        backlog_.clear();
    }

private:
    Lock lock_;
    std::string tag_, backlog_;
    int output_ = 1;

    static void add(std::string &bytes, unsigned number) { bytes.append((const char *)&number, 4); }

    void send(Packet::Kind kind, const std::string &body)
    {
        std::string packet = tag_ + char(kind);
        add(packet, unsigned(body.size()));
        packet += body;
        lockStdout();
        for (size_t sent = 0; sent < packet.size();) {
            const long count = write(output_, packet.data() + sent, unsigned(packet.size() - sent));
            if (count < 0 && errno != EINTR) _exit(1);
            sent += count < 0 ? 0 : count;
        }
        unlockStdout();
    }
};

inline void formatInto(std::string &text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    text.resize(text.capacity());
    const size_t room = text.size();
    const size_t length = (std::max)(vsnprintf(&text[0], room + 1, format, arguments), 0);
    text.resize(length);
    if (length > room) vsnprintf(&text[0], length + 1, format, again);
    va_end(again);
}

inline std::string formatted(const char *format, ...)
{
    std::string text;
    va_list arguments;
    va_start(arguments, format);
    formatInto(text, format, arguments);
    va_end(arguments);
    return text;
}

}  // namespace kernelpad
