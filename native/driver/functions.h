// Follows the handles of kernels to their names and modules, and decides whose launches are listed.
// A library's or a framework's are only counted.
#pragma once
#include <time.h>

#include <new>

#include "loading.h"

namespace kernelpad {

// A kernel as one context has it.
struct Loaded {
    Handle function;  // null for one that the probe has nothing to do with
    bool isListed, mayPrint;
};

struct Function {
    enum Standing { Undecided, Watched, Ignored };
    std::string name;
    Handle owner;
    unsigned ownersSerial;
    bool isKernelHandle;  // a CUkernel, which belongs to no context, rather than a CUfunction
    Standing standing;
    std::map<unsigned, Loaded> byContext;
    unsigned long unreportedLaunches;
};

static std::map<Handle, Function> &functions = *new std::map<Handle, Function>;

KERNELPAD_REAL(functionName, cuFuncGetName, (const char **, Handle))
KERNELPAD_REAL(functionModule, cuFuncGetModule, (Handle *, Handle))
KERNELPAD_REAL(kernelName, cuKernelGetName, (const char **, Handle))
KERNELPAD_REAL(kernelLibrary, cuKernelGetLibrary, (Handle *, Handle))

// Counts folded launches, and reports them a few times a second.
class Folded {
public:
    // It is called under the guard. Returns whether `report` is due.
    static bool count(Function &function)
    {
        if (!function.unreportedLaunches++) unreported().push_back(&function);
        static long lastQuarter;
        timespec now;
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        const long quarter = now.tv_sec * 4 + now.tv_nsec / 250000000;
        const bool isDue = quarter != lastQuarter;
        lastQuarter = quarter;
        return isDue;
    }

    static void report()
    {
        std::map<std::string, unsigned long> counts;
        {
            Guard guard;
            for (; !unreported().empty(); unreported().pop_back()) {
                counts[unreported().back()->name] += unreported().back()->unreportedLaunches;
                unreported().back()->unreportedLaunches = 0;
            }
        }
        for (std::map<std::string, unsigned long>::iterator count = counts.begin(); count != counts.end(); ++count)
            if (count->second) services->reportFolded(count->first.c_str(), count->second);
    }

    // A forked child must not report its parent's launches again. The list may have been in mid-change.
    static void forget() { new (&unreported()) std::vector<Function *>; }

private:
    static std::vector<Function *> &unreported()
    {
        static std::vector<Function *> &all = *new std::vector<Function *>;
        return all;
    }
};

// It is called under the guard. A program may ask for the same handle before each launch, and must lose nothing by it.
inline void addFunction(Handle handle, const std::string &name, Handle owner, bool isKernelHandle)
{
    const unsigned serial = modules[owner].serial;
    Function &function = functions[handle];
    if (function.owner == owner && function.ownersSerial == serial && function.name == name) return;
    function.name = name;
    function.owner = owner;
    function.ownersSerial = serial;
    function.isKernelHandle = isKernelHandle;
    function.standing = Function::Undecided;
    function.byContext.clear();
}

KERNELPAD_HOOK(cuModuleGetFunction, (Handle *function, Handle module, const char *name), (function, module, name),
               if (const int result = real(function, module, name)) return result;
               Guard guard;
               addFunction(*function, name, module, false);
               return 0)

KERNELPAD_HOOK(cuLibraryGetKernel, (Handle *kernel, Handle library, const char *name), (kernel, library, name),
               if (const int result = real(kernel, library, name)) return result;
               Guard guard;
               modules[library].isLibrary = true;
               addFunction(*kernel, name, library, true);
               return 0)

KERNELPAD_HOOK(cuKernelGetFunction, (Handle *function, Handle kernel), (function, kernel),
               if (const int result = real(function, kernel)) return result;
               Guard guard;
               if (functions.count(kernel))
                   addFunction(*function, functions[kernel].name, functions[kernel].owner, false);
               return 0)

// For a handle that came by another way, such as from a list of a module's functions.
inline void askAbout(Handle handle)
{
    const char *name = "";
    Handle owner = 0;
    const bool isFunction = functionModule && !functionModule(&owner, handle);
    const bool isKernel = !isFunction && kernelLibrary && !kernelLibrary(&owner, handle);
    if (isFunction && functionName) functionName(&name, handle);
    if (isKernel && kernelName) kernelName(&name, handle);
    Guard guard;
    if (isKernel) modules[owner].isLibrary = true;
    addFunction(handle, name, owner, isKernel);
}

inline bool printsPlainText(const Module &module, const std::string &kernel)
{
    return module.namesPrintf && (module.printingKernels.empty() || module.printingKernels.count(kernel));
}

inline bool isListed(const Module &module, bool isRewritten, bool printsPlainText)
{
    // cudart also loads the kernels of every library that a program uses. One of those gets a number when it prints.
    if (module.isFromCudart && module.isForeignPtx) return false;
    if (isRewritten || printsPlainText) return true;
    if (!module.serial || module.isFromFramework) return false;
    // Under Check and Profile nothing is rewritten, so a program with no hooks, such as Python, has no other way to
    // show its own.
    return !module.isFromCudart || (!services->carriesOutput() && !services->hasHooks());
}

// The work of a kernel's first launch in a context.
inline Loaded load(Handle handle)
{
    Function function;
    Module module;
    {
        Guard guard;
        function = functions[handle];
        module = modules[function.owner];
        modules[function.owner].unreportedKernels.clear();
    }
    const bool mayPrint = services->carriesOutput() && !(module.isFromCudart && module.isFromFramework);
    void *control = mayPrint && function.owner ? services->findControl(function.owner, module.isLibrary) : 0;
    const bool isPlain = mayPrint && !control && printsPlainText(module, function.name);
    Loaded loaded = {0, isListed(module, control, isPlain), false};
    const bool isWatched = loaded.isListed || control;
    const unsigned context = isWatched ? services->prepareContext() : 0;
    if (context && !function.isKernelHandle) loaded.function = handle;
    if (context && function.isKernelHandle) real_cuKernelGetFunction(&loaded.function, handle);
    if (loaded.function) {
        if (control) services->setControl(control);
        loaded.mayPrint = services->addFunction(loaded.function, function.name.c_str(), isPlain) && control;
        module.unreportedKernels.push_back(function.name);
        for (size_t i = 0; i < module.unreportedKernels.size(); i++)
            services->reportName(module.unreportedKernels[i].c_str());
    }
    Guard guard;
    functions[handle].standing = isWatched ? Function::Watched : Function::Ignored;
    if (!loaded.function) return Loaded();
    return functions[handle].byContext[context] = loaded;
}

// Makes a kernel ready to print in the current context.
inline Loaded prepare(Handle handle)
{
    bool isKnown;
    Function::Standing standing = Function::Undecided;
    {
        Guard guard;
        const std::map<Handle, Function>::iterator found = functions.find(handle);
        isKnown = found != functions.end();
        if (isKnown) standing = found->second.standing;
    }
    if (!handle || standing == Function::Ignored) return Loaded();
    if (!isKnown) askAbout(handle);
    if (standing == Function::Watched) {
        const unsigned context = services->prepareContext();
        Guard guard;
        if (functions[handle].byContext.count(context)) return functions[handle].byContext[context];
    }
    return load(handle);
}

inline void countFolded(Handle handle)
{
    bool isDue;
    {
        Guard guard;
        isDue = Folded::count(functions[handle]);
    }
    if (isDue) Folded::report();
}

}  // namespace kernelpad
