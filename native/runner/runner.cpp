// Runs one program, or a debugger with it, for Kernelpad, and ends it when Kernelpad goes away.
// Frames arrive on stdin and leave on stdout: see frames.h. Built on the target. C++98.
#include <sys/wait.h>

#include "system.h"

#include "spool.h"
#include "record_text.h"
#include "ring_reader.h"
#include "tag_reader.h"
#include "probed_process.h"
#include "probe_listener.h"
#include "program.h"
#include "descendants.h"

static const double SilenceLimit = 20, PoliteStopLimit = 1, DebuggerStopLimit = 4, SendAfterStopLimit = 2;
static const size_t HostBacklogLimit = 4 << 20;

static volatile sig_atomic_t toldToEnd;
static void onEndSignal(int) { toldToEnd = 1; }
static void onChildSignal(int) {}  // interrupts poll

// Bytes waiting for a child to read them.
struct Feed {
    int file;
    std::string pending;

    // Returns how many were written, or dropped because nobody will ever read them.
    size_t write()
    {
        if (pending.empty()) return 0;
        ssize_t count = ::write(file, pending.data(), pending.size());
        if (count < 0) count = errno == EAGAIN || errno == EINTR ? 0 : pending.size();
        pending.erase(0, count);
        return count;
    }
};

class Runner {
public:
    Runner()
        : probes_(spool_), kernelpad_(withoutBlocking(STDIN_FILENO)), stdout_(-1), stderr_(-1), debuggerOutput_(-1), child_(0),
          status_(0), childEnded_(false), inputEnded_(false), interactive_(false), debugging_(false), abandoned_(false),
          detached_(false), lineLength_(0), lastHeard_(now()), stoppedAt_(0), lastBusy_(0), lookedForStopAt_(0)
    {
        stdin_.file = debuggerInput_.file = -1;
        withoutBlocking(STDOUT_FILENO);
    }

    void run()
    {
        while (!childEnded_ && !abandoned_ && !(stoppedAt_ && now() - stoppedAt_ > (debugging_ ? DebuggerStopLimit : PoliteStopLimit))) step();
        for (const double deadline = now() + KillLimit; reap() && now() < deadline; usleep(2000)) signalDescendants(SIGKILL);
        // Bounded, in case a process that could not be killed keeps printing.
        for (int reads = 0; reads < 256 && forwardOutput(true); reads++) {}
        probes_.forwardStdout(unsortedStdout_, true);
        const kernelpad::Word calls = probes_.finish();

        while (spool_.backlog() && !abandoned_ && !(stoppedAt_ && now() - stoppedAt_ > SendAfterStopLimit)) step();
        const bool cut = spool_.backlog() || spool_.overflowed();
        spool_.discard();
        const unsigned end[] = {childEnded_ && WIFEXITED(status_), (unsigned)(WIFEXITED(status_) ? WEXITSTATUS(status_) : childEnded_ ? WTERMSIG(status_) : SIGKILL),
                                cut, (unsigned)calls, (unsigned)(calls >> 32)};
        spool_.add(FromRunner::Exit, end, sizeof end, "");
        while (spool_.backlog() && !abandoned_) step();
    }

private:
    Spool spool_;
    ProbeListener probes_;
    int kernelpad_, stdout_, stderr_, debuggerOutput_;
    Feed stdin_, debuggerInput_;
    std::string frames_, unsortedStdout_;
    pid_t child_;
    int status_;
    bool childEnded_, inputEnded_, interactive_, debugging_, abandoned_, detached_;
    unsigned lineLength_;
    double lastHeard_, stoppedAt_, lastBusy_, lookedForStopAt_;

    void step()
    {
        waitForWork();
        if (readSome(kernelpad_, frames_)) lastHeard_ = now();
        obeyFrames();
        feedChild();
        // Host output is held back by not reading it, as a slow terminal would.
        if (forwardOutput(spool_.backlog() < HostBacklogLimit)) lastBusy_ = now();
        if (detached_) lookForStop();
        const bool isAlone = kernelpad_ < 0 || now() - lastHeard_ > SilenceLimit;
        if (!spool_.send() || toldToEnd || (isAlone && !detached_)) abandoned_ = true;
        reap();
    }

    // A file reaches a runner of another user or on another node, which a signal would not.
    void lookForStop()
    {
        if (stoppedAt_ || now() - lookedForStopAt_ < 0.25) return;
        lookedForStopAt_ = now();
        if (!access("detached/stop", F_OK)) obey(ToRunner::Stop, "");
    }

    void waitForWork()
    {
        const bool reading = spool_.backlog() < HostBacklogLimit;
        pollfd files[] = {{kernelpad_, POLLIN, 0},
                          {probes_.socketToWatch(), POLLIN, 0},
                          {reading ? stdout_ : -1, POLLIN, 0},
                          {reading ? stderr_ : -1, POLLIN, 0},
                          {debuggerOutput_, POLLIN, 0},
                          {spool_.backlog() ? STDOUT_FILENO : -1, POLLOUT, 0},
                          {stdin_.pending.empty() ? -1 : stdin_.file, POLLOUT, 0},
                          {debuggerInput_.pending.empty() ? -1 : debuggerInput_.file, POLLOUT, 0}};
        const double idle = now() - lastBusy_;
        const bool mayEndSoon = child_ && !childEnded_ && stdout_ < 0;
        const int milliseconds = idle < 0.001 ? 0 : probes_.needsPolling() || mayEndSoon ? (idle < 0.1 ? 1 : 4) : 100;
        poll(files, sizeof files / sizeof *files, milliseconds);
    }

    // Kernel records go first: what the host printed after a wait must not overtake them.
    bool forwardOutput(bool readProgram)
    {
        std::string errors, debugger;
        bool busy = readSome(debuggerOutput_, debugger);
        const bool debuggerStopped = debugger.find("*stopped") != std::string::npos;
        if (readProgram || debuggerStopped) busy |= readSome(stdout_, unsortedStdout_) | readSome(stderr_, errors);
        while (debuggerStopped && readSome(stdout_, unsortedStdout_) && unsortedStdout_.size() < HostBacklogLimit) {}
        const bool hostWaits = busy;
        busy |= probes_.drain(debuggerStopped);
        for (int turns = kernelpad::RingSlots / ProbedProcess::RecordsPerTurn; hostWaits && turns && probes_.drain(false); turns--) {}
        probes_.forwardStdout(unsortedStdout_, false);
        if (!errors.empty()) spool_.add(FromRunner::Stderr, errors);
        if (!debugger.empty()) spool_.add(debugging_ ? FromRunner::DebuggerOutput : FromRunner::NotStarted, debugger);  // with no debugger, only a failed start writes there
        return busy;
    }

    void feedChild()
    {
        debuggerInput_.write();
        const unsigned consumed = stdin_.write();
        if (consumed) spool_.add(FromRunner::InputTaken, &consumed, sizeof consumed, "");
        if (inputEnded_ && stdin_.pending.empty() && !interactive_) closeOnce(stdin_.file);
    }

    void obeyFrames()
    {
        size_t at = 0;
        for (unsigned length; frames_.size() - at >= 5; at += 5 + length) {
            memcpy(&length, frames_.data() + at + 1, sizeof length);
            if (frames_.size() - at - 5 < length) break;
            obey(frames_[at], frames_.substr(at + 5, length));
        }
        frames_.erase(0, at);
    }

    void obey(char kind, const std::string &body)
    {
        switch (kind) {
        case ToRunner::Start: if (!child_) start(body); break;
        case ToRunner::Input: queueInput(body); break;
        case ToRunner::EndOfInput:
            inputEnded_ = true;
            if (interactive_) stdin_.pending.append(lineLength_ ? 2 : 1, Stream::EndOfFile);
            lineLength_ = 0;
            break;
        case ToRunner::DebuggerCommands: debuggerInput_.pending += body; break;
        case ToRunner::Interrupt: if (atoi(body.c_str()) > 1) kill(atoi(body.c_str()), SIGINT); break;
        case ToRunner::Stop:
            if (!stoppedAt_) stoppedAt_ = now();
            // cuda-gdb needs its helpers alive to let go of the GPU properly.
            if (debugging_ && !childEnded_) kill(child_, SIGTERM);
            else signalDescendants(SIGTERM);
        }
    }

    // A terminal cuts lines at 4,095 bytes; its end-of-file character passes a part on early.
    void queueInput(const std::string &bytes)
    {
        for (size_t i = 0; i < bytes.size(); i++) {
            stdin_.pending += bytes[i];
            lineLength_ = bytes[i] == '\n' ? 0 : lineLength_ + 1;
            if (interactive_ && lineLength_ == 1000) stdin_.pending += Stream::EndOfFile, lineLength_ = 0;
        }
    }

    void start(std::string recipe)
    {
        interactive_ = !entriesOf(recipe, Entry::TerminalInput).empty();
        const std::vector<std::string> variables = entriesOf(recipe, Entry::RunnerVariable), megabytes = entriesOf(recipe, Entry::DetachedMegabytes);
        for (size_t i = 0; i < variables.size(); i++) putenv(strdup(variables[i].c_str()));
        detached_ = !megabytes.empty();
        if (detached_) spool_.allow(atof(megabytes[0].c_str()) * (1 << 20));
        if (!entriesOf(recipe, Entry::Probe).empty()) addEntry(recipe, Entry::Variable, "KERNELPAD_RUNNER=" + probes_.name());
        const std::vector<std::string> debugger = entriesOf(recipe, Entry::DebuggerArgument);
        const int recipeFile = orDie(scratchFile(), "writing to the project's folder");
        if (write(recipeFile, recipe.data(), recipe.size()) != (ssize_t)recipe.size()) orDie(-1, "writing to the project's folder");

        const Stream in = interactive_ ? Stream::terminal() : Stream::pipeToChild(), out = Stream::terminal(), errors = Stream::pipeFromChild();
        const Stream commands = Stream::pipeToChild(), answers = Stream::pipeFromChild();
        int files[] = {commands.theirs, answers.theirs, answers.theirs, in.theirs, out.theirs, errors.theirs, recipeFile};
        child_ = startChild(files, debugger);
        for (int i = 0; i <= ProgramRecipe; i++)
            if (i != 2) close(files[i]);
        debugging_ = !debugger.empty();
        debuggerInput_.file = commands.ours;
        debuggerOutput_ = answers.ours;
        stdin_.file = in.ours;
        stdout_ = out.ours;
        stderr_ = errors.ours;
    }

    // Returns whether any child is still alive.
    bool reap()
    {
        pid_t ended;
        for (int status; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child_) status_ = status, childEnded_ = true;
        return ended == 0;
    }
};

int main(int argumentCount, char **)
{
    if (argumentCount > 1) becomeProgram();  // as gdb's exec-wrapper
    leaveGuard();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, onChildSignal);
    signal(SIGHUP, onEndSignal);
    signal(SIGINT, onEndSignal);
    signal(SIGTERM, onEndSignal);
    Runner().run();
}
