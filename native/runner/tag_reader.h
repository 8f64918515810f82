// Puts together the records that one process sent through CUDA's own printf, and counts the lost.
#include <map>

class TagReader {
public:
    static const char Start = '\036';
    enum { TagLength = 1 + 16, LineLength = TagLength + 8 + 16 * kernelpad::SlotWords + 1 };

    TagReader() : received_(0) {}

    // `line` is LineLength long and starts with this process's tag. Returns false if it is torn.
    template <class Sink> bool read(const char *line, Sink &sink)
    {
        kernelpad::Word context, words[kernelpad::SlotWords];
        bool whole = readHex(line + TagLength, 8, context);
        for (int i = 0; i < kernelpad::SlotWords; i++) whole &= readHex(line + TagLength + 8 + 16 * i, 16, words[i]);
        if (!whole) return false;

        const unsigned ticket = (unsigned)words[0], index = words[0] >> 32 & 0xffff, count = words[0] >> 48;
        noteCalls(context, ticket + 1);
        const kernelpad::Word key = context << 32 | ticket;
        // Records whose ends were overwritten never finish; the oldest make way.
        if (unfinished_.size() > 100000) unfinished_.erase(unfinished_.begin());
        std::string &record = unfinished_[key];
        const bool follows = record.size() == index * kernelpad::SlotPayload;
        record.append((const char *)(words + 1), kernelpad::SlotPayload);
        const bool isLast = index + 1 == count;
        if (follows && isLast) {
            received_++;
            sink.record(record);
        }
        if (!follows || isLast) unfinished_.erase(key);
        return true;
    }

    void noteCalls(unsigned context, unsigned atLeast) { calls_[context] = std::max(calls_[context], atLeast); }

    kernelpad::Word lost() const
    {
        kernelpad::Word calls = 0;
        for (CallsByContext::const_iterator entry = calls_.begin(); entry != calls_.end(); ++entry)
            calls += entry->second;
        return calls > received_ ? calls - received_ : 0;
    }

private:
    typedef std::map<unsigned, unsigned> CallsByContext;
    std::map<kernelpad::Word, std::string> unfinished_;
    CallsByContext calls_;
    kernelpad::Word received_;

    static bool readHex(const char *digits, int count, kernelpad::Word &value)
    {
        value = 0;
        for (const char *end = digits + count; digits < end; digits++) {
            const bool isDecimal = *digits >= '0' && *digits <= '9';
            if (!isDecimal && (*digits < 'a' || *digits > 'f')) return false;
            value = value << 4 | (isDecimal ? *digits - '0' : *digits - 'a' + 10);
        }
        return true;
    }
};
