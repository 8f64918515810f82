// Makes a record's text. CUDA hands each conversion to the C library's printf, so the text has to be the same as that.
// One CPU thread formats every GPU thread's lines, so this code limits the speed of a flood.
#include <algorithm>
#include <vector>

#include "../probe/conversion.h"
#include "../probe/layout.h"

class RecordText {
public:
    kernelpad::RecordHead head;
    const char *file;  // points into the record
    std::string text;
    // The format goes beyond CUDA's printf, so a plain build may print something else.
    bool beyondCuda;

    // Returns false for a record that the program has overwritten.
    bool read(const std::string &record)
    {
        if (record.size() < sizeof head) return false;
        memcpy(&head, record.data(), sizeof head);
        if (head.argumentBytes > record.size() - sizeof head) return false;
        arguments_.resize(head.argumentBytes / 4 + 1);
        memcpy(&arguments_[0], record.data() + sizeof head, head.argumentBytes);
        strings_ = record.c_str() + sizeof head + head.argumentBytes;
        end_ = record.c_str() + record.size();
        offset_ = taken_ = 0;
        beyondCuda = false;
        text.clear();
        file = nextString();
        const char *at = nextString();
        const char *literal = at;
        kernelpad::Conversion found;
        while (kernelpad::nextConversion(at, found)) {
            text.append(literal, found.percent - literal);
            convert(found, at);
            literal = at;
        }
        text.append(literal, at - literal);
        beyondCuda |= taken_ > MostCudaArguments || offset_ > head.argumentBytes;
        return true;
    }

private:
    enum { MostCudaArguments = 32 };
    std::vector<unsigned> arguments_;
    const char *strings_, *end_;
    unsigned offset_, taken_;
    std::string specification_;
    int stars_[2], starCount_;

    const char *nextString()
    {
        const char *string = strings_;
        strings_ = std::min(end_, strings_ + strlen(strings_) + 1);
        return string;
    }

    kernelpad::Word nextArgument(unsigned bytes)
    {
        taken_++;
        return kernelpad::takeArgument(&arguments_[0], head.argumentBytes, offset_, bytes);
    }

    void convert(const kernelpad::Conversion &found, const char *end)
    {
        const char *lettersEnd = found.type ? end - 1 : end;
        if (!found.bytes) {
            // As CUDA does with a letter it does not know: the letter goes and the rest stays.
            text.append(found.percent, found.type == '%' ? found.percent + 1 : lettersEnd);
            beyondCuda |= found.type != '%' && found.type != 0;
            return;
        }
        // A bare %d or %u is what kernels print most, and snprintf is slow to set up.
        const bool isBare = lettersEnd == found.percent + 1;
        if (isBare && found.type == 'd') return appendDecimal((int)nextArgument(sizeof(int)));
        if (isBare && found.type == 'u') return appendDecimal((unsigned)nextArgument(sizeof(int)));

        const std::string letters(found.sizeLetters, lettersEnd);
        beyondCuda |= found.starPrecision || !(letters.empty() || letters == "h" || letters == "l" || letters == "ll");
        starCount_ = 0;
        if (found.starWidth) stars_[starCount_++] = (int)nextArgument(sizeof(int));
        if (found.starPrecision) stars_[starCount_++] = (int)nextArgument(sizeof(int));
        const kernelpad::Word bits = nextArgument(found.bytes);

        const bool isInteger = strchr("diouxX", found.type);
        specification_.assign(found.percent, found.sizeLetters);
        if (isInteger && found.bytes == 8) specification_ += "ll";
        else if (isInteger && (letters == "h" || letters == "hh")) specification_ += letters;
        specification_ += found.type;
        double real;
        memcpy(&real, &bits, sizeof real);
        if (found.type == 's') print(bits ? nextString() : (const char *)0);
        else if (found.type == 'p') print((void *)(size_t)bits);
        else if (found.bytes == 4) print((int)bits);
        else if (isInteger) print(bits);
        else print(real);
    }

    // Takes an int or an unsigned, and nothing wider.
    void appendDecimal(long long value)
    {
        char digits[16];
        char *const end = digits + sizeof digits;
        char *start = end;
        unsigned rest = value < 0 ? -value : value;
        do {
            *--start = '0' + rest % 10;
            rest /= 10;
        } while (rest);
        if (value < 0) *--start = '-';
        text.append(start, end - start);
    }

    template <class Value> int printInto(char *buffer, size_t room, Value value)
    {
        const char *format = specification_.c_str();
        if (starCount_ == 2) return snprintf(buffer, room, format, stars_[0], stars_[1], value);
        if (starCount_ == 1) return snprintf(buffer, room, format, stars_[0], value);
        return snprintf(buffer, room, format, value);
    }

    template <class Value> void print(Value value)
    {
        const int longestText = 4 << 20;
        char buffer[256];
        const int length = printInto(buffer, sizeof buffer, value);
        if (length < 0 || text.size() + length > (size_t)longestText) {
            text += "[too long to show]";
        } else if (length < (int)sizeof buffer) {
            text.append(buffer, length);
        } else {
            std::vector<char> larger(length + 1);
            text.append(&larger[0], printInto(&larger[0], larger.size(), value));
        }
    }
};
