// Adds the probe to PTX on its way to the driver, and notes what each module is.
#pragma once
#include "../ptx/rewriter.h"
#include "foreign.h"
#include "hook.h"

namespace kernelpad {

// A module, or a library of the driver's.
struct Module {
    unsigned serial;  // tells apart two that had the same handle; 0 for one that was not seen being loaded
    bool isLibrary;
    bool isFromCudart, isFromFramework;
    bool namesPrintf;
    bool isForeignPtx;                       // it was built elsewhere, and its PTX has taken its place
    std::set<std::string> printingKernels;  // of machine code that was built elsewhere, where they are known
    std::vector<std::string> unreportedKernels;  // those that only other kernels launch pass through no hook
};

static std::map<Handle, Module> &modules = *new std::map<Handle, Module>;
// The PTX that NVRTC made each cubin from, by the cubin's bytes. See compilers.cpp.
static std::map<std::string, std::string> &ptxOfCubins = *new std::map<std::string, std::string>;
// A library may read its PTX long after it was loaded.
static std::map<Handle, std::string> &textOfLibraries = *new std::map<Handle, std::string>;

KERNELPAD_REAL(contextDevice, cuCtxGetDevice, (int *))
KERNELPAD_REAL(deviceAttribute, cuDeviceGetAttribute, (int *, int, int))

// From CUdevice_attribute.
enum Attribute { RegistersOfABlock = 12, ComputeMajor = 75, ComputeMinor = 76 };

// A library is loaded with no context, and the first GPU then stands for all.
inline unsigned gpuAttribute(Attribute which)
{
    int device = 0, value = 0;
    contextDevice(&device);
    deviceAttribute(&value, which, device);
    return value;
}

inline std::string readLibrary()
{
    const std::string runtime = getenv("KERNELPAD_PROBE") ? getenv("KERNELPAD_PROBE") : "";
    return ptx::contentsOf(runtime.substr(0, runtime.rfind('/') + 1) + "print.ptx");
}

// A call's options for the driver's compiler.
class JitOptions {
public:
    explicit JitOptions(unsigned count = 0, const int *names = 0, void **values = 0) : values_(values)
    {
        if (!names || !values) return;
        names_.assign(names, names + count);
        given_.assign(values, values + count);
    }

    unsigned registerLimit() const
    {
        const int maxRegisters = 0;  // CU_JIT_MAX_REGISTERS
        for (size_t i = 0; i < names_.size(); i++)
            if (names_[i] == maxRegisters && (unsigned)(size_t)given_[i]) return (size_t)given_[i];
        return ~0u;
    }

    // Returns whether the probed text has been loaded. The driver writes the lengths of its logs over their sizes,
    // so a second try needs those back.
    bool succeeded(int result) const
    {
        if (result) std::copy(given_.begin(), given_.end(), values_);
        return !result;
    }

private:
    std::vector<int> names_;
    void **values_;
    std::vector<void *> given_;
};

// One call that loads code. The hook tries the probed text first, if there is any. If the driver refuses that, the
// original gives the program the result and the log that it would have had.
class Load {
public:
    // `name` stands for the source file where the PTX names none.
    Load(const void *image, const void *caller, const JitOptions &options = JitOptions(), const char *name = "(PTX)")
        : module_(), usersLimit_(options.registerLimit())
    {
        read(image, caller, name);
    }

    Load(const char *path, const void *caller, const JitOptions &options = JitOptions())
        : module_(), usersLimit_(options.registerLimit())
    {
        const std::string contents = path ? ptx::contentsOf(path) : "";
        // A damaged header must not lead the search for printf past the end.
        const bool isWhole = contents.size() >= sizeof(Elf64_Ehdr) &&
                             Image(contents.c_str()).kind() != Image::Wrapper &&
                             Image(contents.c_str()).size() <= contents.size();
        read(isWhole ? contents.c_str() : 0, caller, path);
    }

    const char *probed() const { return probed_.empty() ? 0 : probed_.c_str(); }

    // Takes the driver's result, and returns it.
    int finish(int result, const Handle *handle, bool isLibrary)
    {
        if (result) return result;
        static unsigned serial;
        Guard guard;
        module_.serial = ++serial;
        module_.isLibrary = isLibrary;
        modules[*handle] = module_;
        if (isLibrary && probed()) textOfLibraries[*handle].swap(probed_);
        return result;
    }

private:
    Module module_;
    unsigned usersLimit_;
    std::string probed_;

    void read(const void *bytes, const void *caller, const char *name)
    {
        if (!bytes) return;
        module_.isFromCudart = Image(bytes).kind() == Image::Wrapper;
        module_.isFromFramework = isInFramework(module_.isFromCudart ? bytes : caller);
        // A framework's own code is hundreds of megabytes, and prints only when an assert fails.
        if (module_.isFromCudart && module_.isFromFramework) return;
        const Image image = Image(bytes).unwrapped();
        module_.namesPrintf = image.names("vprintf");
        if (!module_.namesPrintf || !services->carriesOutput()) return;
        if (image.kind() == Image::Ptx) return addProbe(image.bytes(), name);
        if (image.kind() == Image::Cubin) addProbe(ptxOf(bytes), name);
        if (probed() || image.names("kernelpad_")) return;

        const ForeignCode foreign(image);
        if (image.kind() == Image::Fatbin)
            addProbe(foreign.ptxFor(gpuAttribute(ComputeMajor) * 10 + gpuAttribute(ComputeMinor)), "(PTX)");
        module_.isForeignPtx = probed();
        if (!probed()) module_.printingKernels = foreign.printingKernels();
    }

    static std::string ptxOf(const void *cubin)
    {
        Guard guard;
        if (ptxOfCubins.empty()) return "";
        const std::map<std::string, std::string>::iterator found =
            ptxOfCubins.find(std::string((const char *)cubin, Image(cubin).size()));
        return found == ptxOfCubins.end() ? "" : found->second;
    }

    void addProbe(const std::string &text, const char *name)
    {
        static const std::string &library = *new std::string(readLibrary());
        const char *sources = getenv("KERNELPAD_SOURCES");
        const ptx::Options options = {library, sources ? sources : "", name ? name : "(PTX)"};
        const ptx::Rewritten rewritten = ptx::addProbe(text, options);
        if (!rewritten.prints) return;
        // The driver's compiler does not tell how many registers the plain kernel would have had. A limit would keep
        // relocatable code from linking with a heavier function.
        const unsigned limit = gpuAttribute(RegistersOfABlock) / 1024;
        const bool needsLimit = limit && limit < usersLimit_ && !rewritten.isRelocatable;
        probed_ = needsLimit ? ptx::limitRegisters(rewritten.text, limit) : rewritten.text;
        module_.unreportedKernels = rewritten.kernels;
    }
};

#define KERNELPAD_CALLER __builtin_return_address(0)

KERNELPAD_HOOK(cuModuleLoadData, (Handle *module, const void *image), (module, image),
               Load load(image, KERNELPAD_CALLER);
               const bool isProbed = load.probed() && !real(module, load.probed());
               return load.finish(isProbed ? 0 : real(module, image), module, false))

KERNELPAD_HOOK(cuModuleLoadFatBinary, (Handle *module, const void *image), (module, image),
               Load load(image, KERNELPAD_CALLER);
               const bool isProbed = load.probed() && !real_cuModuleLoadData(module, load.probed());
               return load.finish(isProbed ? 0 : real(module, image), module, false))

KERNELPAD_HOOK(cuModuleLoad, (Handle *module, const char *path), (module, path),
               Load load(path, KERNELPAD_CALLER);
               const bool isProbed = load.probed() && !real_cuModuleLoadData(module, load.probed());
               return load.finish(isProbed ? 0 : real(module, path), module, false))

KERNELPAD_HOOK(cuModuleLoadDataEx, (Handle *module, const void *image, unsigned count, int *names, void **values),
               (module, image, count, names, values),
               const JitOptions options(count, names, values);
               Load load(image, KERNELPAD_CALLER, options);
               const bool isProbed =
                   load.probed() && options.succeeded(real(module, load.probed(), count, names, values));
               return load.finish(isProbed ? 0 : real(module, image, count, names, values), module, false))

// The last three are options for the library, which pass through.
#define KERNELPAD_PARAMETERS int *names, void **values, unsigned count, void *a, void **b, unsigned c
#define KERNELPAD_ARGUMENTS names, values, count, a, b, c
#define KERNELPAD_LOAD_LIBRARY(code)                                                                            \
    const JitOptions options(count, names, values);                                                             \
    Load load(code, KERNELPAD_CALLER, options);                                                                 \
    const bool isProbed =                                                                                       \
        load.probed() && options.succeeded(real_cuLibraryLoadData(library, load.probed(), KERNELPAD_ARGUMENTS)); \
    return load.finish(isProbed ? 0 : real(library, code, KERNELPAD_ARGUMENTS), library, true)

KERNELPAD_HOOK(cuLibraryLoadData, (Handle *library, const void *image, KERNELPAD_PARAMETERS),
               (library, image, KERNELPAD_ARGUMENTS), KERNELPAD_LOAD_LIBRARY(image))
KERNELPAD_HOOK(cuLibraryLoadFromFile, (Handle *library, const char *path, KERNELPAD_PARAMETERS),
               (library, path, KERNELPAD_ARGUMENTS), KERNELPAD_LOAD_LIBRARY(path))

const int PtxInput = 1;  // CU_JIT_INPUT_PTX

// The cubin that the link makes is loaded later, and is then known by the rewriter's variable.
KERNELPAD_HOOK(cuLinkAddData_v2,
               (Handle link, int type, const char *data, size_t size, const char *name, unsigned count, int *names,
                void **values),
               (link, type, data, size, name, count, names, values),
               const JitOptions options(count, names, values);
               const std::string text = type == PtxInput && data ? std::string(data, size) : "";
               const Load load((const void *)text.c_str(), KERNELPAD_CALLER, options, name);
               const char *probed = load.probed();
               const size_t length = probed ? strlen(probed) + 1 : 0;
               if (probed && options.succeeded(real(link, type, probed, length, name, count, names, values))) return 0;
               return real(link, type, data, size, name, count, names, values))

KERNELPAD_HOOK(cuLinkAddFile_v2, (Handle link, int type, const char *path, unsigned count, int *names, void **values),
               (link, type, path, count, names, values),
               const JitOptions options(count, names, values);
               const Load load(type == PtxInput ? path : 0, KERNELPAD_CALLER, options);
               const char *probed = load.probed();
               if (probed && options.succeeded(real_cuLinkAddData_v2(link, type, probed, strlen(probed) + 1, path,
                                                                     count, names, values)))
                   return 0;
               return real(link, type, path, count, names, values))

KERNELPAD_HOOK(cuLibraryGetModule, (Handle *module, Handle library), (module, library),
               if (const int result = real(module, library)) return result;
               Guard guard;
               modules[*module] = modules[library];
               modules[*module].isLibrary = false;
               return 0)

extern "C" __attribute__((visibility("default"))) void kernelpad_note_cubin(const void *cubin, const char *ptx)
{
    Guard guard;
    ptxOfCubins[std::string((const char *)cubin, Image(cubin).size())] = ptx;
}

// Returns text to be freed, or null where the PTX has no printf.
extern "C" __attribute__((visibility("default"))) char *kernelpad_probe_ptx(const char *text, const char *name)
{
    const Load load(services ? (const void *)text : 0, 0, JitOptions(), name);
    return load.probed() ? strdup(load.probed()) : 0;
}

}  // namespace kernelpad
