// Asks cuobjdump what machine code that was built elsewhere holds: PTX that could take its place, or which of its
// kernels print.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <set>
#include <string>

#include "images.h"

namespace kernelpad {

class ForeignCode {
public:
    explicit ForeignCode(const Image &image) : path_("/tmp/kernelpad-XXXXXX")
    {
        const int file = image.size() <= LargestBytes ? mkstemp(&path_[0]) : -1;
        isSaved_ = file >= 0 && write(file, image.bytes(), image.size()) == (ssize_t)image.size();
        if (file < 0) path_.clear();
        else close(file);
    }

    ~ForeignCode() { unlink(path_.c_str()); }

    // The PTX of the code that the driver would choose for a GPU such as 87. Empty where there is none: code that is
    // compiled for another architecture may do something else.
    std::string ptxFor(unsigned gpu) const
    {
        const std::string listing = ask("-ptx");
        unsigned bestCubin = 0, bestPtx = 0;
        std::string ptx;
        for (size_t at = listing.find(Heading); at != std::string::npos;) {
            const size_t next = listing.find(Heading, at + 1);
            const std::string entry = listing.substr(at, next - at);
            at = next;
            const size_t field = entry.find("arch = sm_"), text = entry.find("\n.version");
            const unsigned architecture = field == std::string::npos ? 0 : atoi(entry.c_str() + field + 10);
            if (architecture > gpu) continue;
            if (text == std::string::npos) {
                if (architecture / 10 == gpu / 10) bestCubin = std::max(bestCubin, architecture);
            } else if (architecture == bestPtx) {
                return "";  // several modules that were linked together
            } else if (architecture > bestPtx) {
                bestPtx = architecture;
                ptx = entry.substr(text);
            }
        }
        return !bestCubin || bestCubin == bestPtx ? ptx : "";
    }

    // Empty where the tool could not tell.
    std::set<std::string> printingKernels() const
    {
        const std::string listing = ask("-elf"), section = "\n.nv.info.";
        std::set<std::string> kernels;
        for (size_t at = 0; (at = listing.find("externs:", at)) != std::string::npos; at++) {
            const size_t heading = listing.rfind(section, at);
            const bool prints = listing.substr(at, listing.find('\n', at) - at).find("vprintf") != std::string::npos;
            if (!prints || heading == std::string::npos) continue;
            const size_t name = heading + section.size();
            kernels.insert(listing.substr(name, listing.find('\n', name) - name));
        }
        return kernels;
    }

private:
    // Compiling more than this again would hold the program up for minutes.
    enum { LargestBytes = 4 << 20 };
    static const char *const Heading;
    std::string path_;
    bool isSaved_;

    std::string ask(const char *option) const
    {
        std::string answer;
        const std::string command = std::string("cuobjdump ") + option + " " + path_ + " 2>/dev/null </dev/null";
        FILE *tool = isSaved_ ? popen(command.c_str(), "re") : 0;
        if (!tool) return answer;
        char bytes[4096];
        while (const size_t count = fread(bytes, 1, sizeof bytes, tool)) answer.append(bytes, count);
        pclose(tool);
        return answer;
    }
};

const char *const ForeignCode::Heading = "\nFatbin ";

}  // namespace kernelpad
