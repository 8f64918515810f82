// Chooses the source line that a printf is shown with, and lists the files of those lines. C++98.
#pragma once
#include "edits.h"
#include "module.h"
#include "rewriter.h"

namespace kernelpad {
namespace ptx {

struct Site {
    size_t fileOffset;  // in the list of names
    unsigned line;
};

class Sites {
public:
    Sites(const Module &module, const Options &options) : module_(module), fallbackName_(options.name)
    {
        if (options.sources.empty()) return;
        // A compiler may name the folder as it was told, or with its links resolved.
        folders_.push_back(options.sources + "/");
        if (char *resolved = realpath(options.sources.c_str(), 0)) {
            folders_.push_back(std::string(resolved) + "/");
            free(resolved);
        }
    }

    // The innermost line of the user's own, so a library's print helper leads to its call.
    Site of(const Call &call)
    {
        const Place *chosen = 0;
        for (int index = call.place; index != NoPlace; index = module_.places[index].caller) {
            const Place &place = module_.places[index];
            if (!place.line || !module_.files.count(place.file)) continue;
            const bool isOwn = isUsersOwn(nameOf(place));
            if (!chosen || isOwn) chosen = &place;
            if (isOwn) break;
        }
        const Site site = {offsetOf(chosen ? nameOf(*chosen) : fallbackName_),
                           chosen ? chosen->line : call.callee.line};
        return site;
    }

    // The variable that print.cu reads the names from.
    std::string declaration() const
    {
        std::string bytes;
        for (size_t i = 0; i < names_.size(); i++) bytes += (i ? "," : "") + decimal((unsigned char)names_[i]);
        return ".global .b8 kernelpad_files[" + decimal(names_.size()) + "] = {" + bytes + "};\n";
    }

private:
    const Module &module_;
    std::string fallbackName_, names_;
    std::vector<std::string> folders_;
    std::map<std::string, size_t> offsets_;

    // Every record carries its file's name, so a project's files go by their short names.
    std::string nameOf(const Place &place) const
    {
        const std::string &path = module_.files.find(place.file)->second;
        for (size_t i = 0; i < folders_.size(); i++)
            if (!path.compare(0, folders_[i].size(), folders_[i])) return path.substr(folders_[i].size());
        return path;
    }

    // Libraries lie outside the project, or in the folders that projects keep them in by custom.
    static bool isUsersOwn(const std::string &name)
    {
        static const char *const vendored[] = {"/third_party/", "/third-party/", "/thirdparty/", "/3rdparty/",
                                               "/extern/", "/external/", "/vendor/", "/_deps/", "/cutlass/",
                                               "/cute/", "/site-packages/"};
        for (size_t i = 0; i < sizeof vendored / sizeof *vendored; i++)
            if (("/" + name).find(vendored[i]) != std::string::npos) return false;
        return name.compare(0, 1, "/") && name.compare(0, 3, "../");
    }

    size_t offsetOf(const std::string &name)
    {
        if (!offsets_.count(name)) {
            offsets_[name] = names_.size();
            names_ += name + '\0';
        }
        return offsets_[name];
    }
};

}  // namespace ptx
}  // namespace kernelpad
