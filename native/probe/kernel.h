// What the runtime knows of one kernel, and the events that tell of its launches.
// These are written by hand, because snprintf would take a tenth of the time of a short launch.
#include <string>

namespace kernelpad {

inline void appendNumber(std::string &text, const char *before, unsigned long number)
{
    char digits[24];
    char *first = digits + sizeof digits;
    do *--first = '0' + number % 10;
    while (number /= 10);
    text.append(before).append(first, digits + sizeof digits - first);
}

class Kernel {
public:
    std::string name;
    bool inspected, mayPrint;
    bool printsPlainText;  // it came with no PTX that the probe could be added to

    explicit Kernel(const std::string &symbol = "")
        : name(symbol.substr(0, 8000)), inspected(false), mayPrint(true), printsPlainText(false), described_()
    {
    }

    // The fields of a launch's event that stay the same in a loop, each behind a comma.
    const std::string &describe(const Launch &launch)
    {
        if (!fields_.empty() && isSame(launch.grid, described_.grid) && isSame(launch.block, described_.block) &&
            launch.sharedBytes == described_.sharedBytes)
            return fields_;
        described_ = launch;
        fields_.assign(",\"name\":\"").append(name);
        appendSides("\",\"grid\":[", launch.grid);
        appendSides("],\"block\":[", launch.block);
        appendNumber(fields_, "],\"shared\":", launch.sharedBytes);
        if (printsPlainText) fields_ += ",\"plain_text\":true";
        return fields_;
    }

private:
    Launch described_;
    std::string fields_;

    static bool isSame(dim3 a, dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

    void appendSides(const char *before, dim3 sides)
    {
        appendNumber(fields_, before, sides.x);
        appendNumber(fields_, ",", sides.y);
        appendNumber(fields_, ",", sides.z);
    }
};

}  // namespace kernelpad
