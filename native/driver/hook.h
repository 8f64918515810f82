// How the stand-in takes the place of one of the driver's functions.
#pragma once
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include <map>

#include "services.h"

namespace kernelpad {

const int NotFound = 500;  // CUDA_ERROR_NOT_FOUND

// Set once every hook has looked for its real function.
static bool areHooksReady;

// Null where this driver has no such function.
inline void *realFunction(const char *name)
{
    static void *const driver = dlopen(RealDriverName, RTLD_LAZY);
    void *function = driver ? dlsym(driver, name) : 0;
    dlerror();  // the program must not find this error as its own
    return function;
}

// The hook for each real function that has one. Never destroyed, like all of the stand-in's state: the program's own
// destructors may still call the driver.
inline std::map<void *, void *> &hooks()
{
    static std::map<void *, void *> &all = *new std::map<void *, void *>;
    return all;
}

inline void *addHook(const char *name, void *hook)
{
    void *real = realFunction(name);
    if (real) hooks()[real] = hook;
    return real;
}

inline const Services *loadServices()
{
    const char *path = getenv("KERNELPAD_PROBE");
    void *library = path && getenv("KERNELPAD_RUNNER") ? dlopen(path, RTLD_NOW) : 0;
    return library ? (const Services *)dlsym(library, "kernelpad_services") : 0;
}

// Null in a process that has dropped the probe's variables. Every call then goes straight through.
static const Services *const services = loadServices();

// Guards the stand-in's state. Neither the driver nor the runtime is called under it, so it is in no circle of locks.
class Guard {
public:
    Guard() { pthread_mutex_lock(&lock()); }
    ~Guard() { pthread_mutex_unlock(&lock()); }

    // The thread that held it at the fork is not in the child.
    static void resetInChild() { pthread_mutex_init(&lock(), 0); }

private:
    static pthread_mutex_t &lock()
    {
        static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
        return mutex;
    }
};

}  // namespace kernelpad

// Declares `variable`, which points to the real function.
#define KERNELPAD_REAL(variable, name, parameters) \
    static int(*const variable) parameters = (int(*) parameters)realFunction(#name);

// The body calls `real`, and returns the result. The exported name is an indirect function, so that a program which
// asks dlsym for something that this driver lacks gets null, as it would without the stand-in.
#define KERNELPAD_HOOK(name, parameters, arguments, ...)                                                \
    static int hook_##name parameters;                                                                  \
    static int(*const real_##name) parameters = (int(*) parameters)addHook(#name, (void *)hook_##name); \
    extern "C" void *resolve_##name() { return areHooksReady && !real_##name ? 0 : (void *)hook_##name; } \
    __asm__(".globl " #name "; .type " #name ", %gnu_indirect_function; .set " #name ", resolve_" #name); \
    static int hook_##name parameters                                                                   \
    {                                                                                                   \
        int(*const real) parameters = real_##name;                                                      \
        if (!real) return NotFound;                                                                     \
        if (!services) return real arguments;                                                           \
        __VA_ARGS__;                                                                                    \
    }

// Defines the hook twice, for the two meanings of the default stream. The body may read `perThread`.
#define KERNELPAD_HOOK_BOTH(name, suffix, parameters, arguments, ...)                                \
    KERNELPAD_HOOK(name, parameters, arguments, const bool perThread = false; (void)perThread; __VA_ARGS__) \
    KERNELPAD_HOOK(name##suffix, parameters, arguments, const bool perThread = true; (void)perThread; __VA_ARGS__)
