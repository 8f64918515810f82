// What can be told of the code that a program hands to the driver, and of who hands it over.
#pragma once
#include <link.h>
#include <string.h>

#include <algorithm>
#include <string>

namespace kernelpad {

class Image {
public:
    enum Kind { Ptx, Cubin, Fatbin, Wrapper };  // cudart passes a wrapper that points to a fatbin

    explicit Image(const void *bytes) : bytes_((const char *)bytes) {}

    Kind kind() const
    {
        if (!strncmp(bytes_, ELFMAG, SELFMAG)) return Cubin;
        if (!strncmp(bytes_, "\x50\xed\x55\xba", 4)) return Fatbin;
        return strncmp(bytes_, "\xb1\x43\x62\x46", 4) ? Ptx : Wrapper;
    }

    size_t size() const
    {
        if (kind() == Ptx) return strlen(bytes_);
        if (kind() == Fatbin) return field<unsigned short>(6) + field<unsigned long long>(8);
        if (kind() == Wrapper || bytes_[EI_CLASS] != ELFCLASS64) return 0;
        const Elf64_Ehdr head = field<Elf64_Ehdr>(0);
        return std::max(head.e_shoff + head.e_shnum * head.e_shentsize, head.e_phoff + head.e_phnum * head.e_phentsize);
    }

    const char *bytes() const { return bytes_; }

    // Empty for a wrapper that points to nothing.
    Image unwrapped() const
    {
        if (kind() != Wrapper) return *this;
        return Image(field<const char *>(8) ? field<const char *>(8) : "");
    }

    // Nothing can be seen in code that is compressed.
    bool names(const char *symbol) const { return memmem(bytes_, size(), symbol, strlen(symbol)); }

private:
    const char *bytes_;

    template <class Value> Value field(size_t offset) const
    {
        Value value;
        memcpy(&value, bytes_ + offset, sizeof value);
        return value;
    }
};

struct FileSearch {
    size_t address;
    const char *path;
};

inline int findFile(dl_phdr_info *file, size_t, void *argument)
{
    FileSearch &search = *(FileSearch *)argument;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) &part = file->dlpi_phdr[i];
        if (part.p_type == PT_LOAD && search.address - (file->dlpi_addr + part.p_vaddr) < part.p_memsz) {
            search.path = file->dlpi_name;
            return 1;
        }
    }
    return 0;
}

// Whether an address lies in an installed Python package, in PyTorch or in one of NVIDIA's libraries.
inline bool isInFramework(const void *address)
{
    static const char *const parts[] = {"-packages/", "/libcublas", "/libcudnn", "/libcufft", "/libcurand",
                                        "/libcusolver", "/libcusparse", "/libcutensor", "/libcufile", "/libnpp",
                                        "/libnccl", "/libnv", "/libtorch"};
    // dladdr would wait for another thread's dlopen, whose constructors may be waiting for this thread.
    FileSearch search = {(size_t)address, ""};
    dl_iterate_phdr(findFile, &search);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(search.path, parts[i])) return true;
    return false;
}

}  // namespace kernelpad
