// What differs between Windows and the rest: fibers, a lock, a thread, crashes, and stdout.
#pragma once

namespace kernelpad {

enum Crash { BadAddress, DivisionByZero, OtherCrash };
// Does not return if a kernel's thread was running.
void onCrash(Crash);
void sendBacklog();
// As much as a GPU lets a thread have.
const size_t StackBytes = 512 << 10;

#ifdef _WIN32

struct Lock {
    CRITICAL_SECTION section;
    Lock() { InitializeCriticalSection(&section); }
    void lock() { EnterCriticalSection(&section); }
    void unlock() { LeaveCriticalSection(&section); }
};

struct Fiber {
    void *handle = 0;
    void becomeThisThread() { handle = IsThreadAFiber() ? GetCurrentFiber() : ConvertThreadToFiber(0); }
    static void WINAPI enter(void *entry) { ((void (*)())entry)(); }
    void prepare(void (*entry)()) { handle = CreateFiberEx(0, StackBytes, 0, enter, (void *)entry); }
    void switchTo(Fiber &other) { SwitchToFiber(other.handle); }
};

inline LONG WINAPI onException(EXCEPTION_POINTERS *exception)
{
    const DWORD code = exception->ExceptionRecord->ExceptionCode;
    if (code == EXCEPTION_ACCESS_VIOLATION || code == EXCEPTION_STACK_OVERFLOW) onCrash(BadAddress);
    if (code == EXCEPTION_INT_DIVIDE_BY_ZERO) onCrash(DivisionByZero);
    if (code == EXCEPTION_ILLEGAL_INSTRUCTION) onCrash(OtherCrash);
    return EXCEPTION_CONTINUE_SEARCH;
}

inline DWORD WINAPI keepSending(void *)
{
    for (;;) {
        sendBacklog();
        Sleep(20);
    }
}

// Windows ends a job's processes when its last handle closes, which is when this process ends.
inline void endChildrenWithThisProcess()
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    const HANDLE job = CreateJobObjectA(0, 0);
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, GetCurrentProcess());
}

inline int startUp()
{
    endChildrenWithThisProcess();
    _setmode(1, _O_BINARY);
    _setmode(2, _O_BINARY);
    AddVectoredExceptionHandler(1, onException);
    CreateThread(0, 0, keepSending, 0, 0, 0);
    return _dup(1);
}

inline void catchCrashesOfThisThread() {}
inline void lockStdout() { _lock_file(stdout); }
inline void unlockStdout() { _unlock_file(stdout); }

#else

struct Lock {
    pthread_mutex_t mutex;
    Lock()
    {
        pthread_mutexattr_t kind;
        pthread_mutexattr_init(&kind);
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
        pthread_mutex_init(&mutex, &kind);
    }
    void lock() { pthread_mutex_lock(&mutex); }
    void unlock() { pthread_mutex_unlock(&mutex); }
};

struct Fiber {
    ucontext_t context;
    void becomeThisThread() {}
    void prepare(void (*entry)())
    {
        // Below the stack lies memory that cannot be touched, so that an overflow is a crash.
        char *memory = (char *)mmap(0, 2 * StackBytes, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
        if (memory == MAP_FAILED || mprotect(memory + StackBytes, StackBytes, PROT_READ | PROT_WRITE)) {
            perror("a kernel's stack");
            abort();
        }
        getcontext(&context);
        context.uc_stack.ss_sp = memory + StackBytes;
        context.uc_stack.ss_size = StackBytes;
        makecontext(&context, entry, 0);
    }
    void switchTo(Fiber &other) { swapcontext(&context, &other.context); }
};

inline void onSignal(int number)
{
    if (number == SIGSEGV || number == SIGBUS) onCrash(BadAddress);
    else if (number == SIGFPE) onCrash(DivisionByZero);
    else onCrash(OtherCrash);
    signal(number, SIG_DFL);
    raise(number);
}

// Also ends the program once Kernelpad, its parent, has gone.
inline void *keepSending(void *)
{
    const pid_t parent = getppid();
    while (getppid() == parent) {
        sendBacklog();
        usleep(20000);
    }
    // Kernelpad has gone, so the process group that it made for this run ends too.
    kill(-getpid(), SIGKILL);
    _exit(1);
}

inline int startUp()
{
    struct sigaction action = {};
    action.sa_handler = onSignal;
    action.sa_flags = SA_ONSTACK | SA_NODEFER;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigaction(number, &action, 0);
    pthread_t sender;
    pthread_create(&sender, 0, keepSending, 0);
    return dup(1);
}

// Launches take turns, so one stack serves every thread's handler.
inline void catchCrashesOfThisThread()
{
    static char bytes[StackBytes];
    stack_t stack = {};
    stack.ss_sp = bytes;
    stack.ss_size = sizeof bytes;
    sigaltstack(&stack, 0);
}

inline void lockStdout() { flockfile(stdout); }
inline void unlockStdout() { funlockfile(stdout); }

#endif

struct Locked {
    Lock &lock;
    explicit Locked(Lock &lock) : lock(lock) { lock.lock(); }
    ~Locked() { lock.unlock(); }
};

}  // namespace kernelpad
