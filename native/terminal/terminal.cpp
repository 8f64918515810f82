// Gives a shell a terminal on the target, so that it works over any pair of pipes. Built on the target. C++98.
//
//   terminal ROWS COLUMNS COMMAND…
//
// What the terminal shows leaves on stdout. Requests arrive on stdin, a line each. src/remote/pty.rs is the other end.
//   keys SIZE             that many bytes follow, and are typed
//   size ROWS COLUMNS     the window has this size now
//   received SIZE         that many more bytes of output have been shown; with 0 it is a heartbeat
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <string>

// Only this much output is ever on its way. SSH would queue megabytes, and after Ctrl+C they would all have to be
// shown first. A debugger on the same link would wait behind them too.
static const long WindowBytes = 32 << 10;
// Keys that nothing reads are dropped beyond this.
static const size_t MostWaitingKeys = 64 << 20;
static const int SilenceLimitSeconds = 60;

static int orDie(int result, const char *what)
{
    if (result >= 0) return result;
    fprintf(stderr, "error: %s: %s\n", what, strerror(errno));
    _exit(125);
}

static void onChildSignal(int) {}  // interrupts ppoll

class Terminal {
public:
    Terminal(int rows, int columns) : unconfirmed_(0)
    {
        master_ = orDie(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK), "opening a terminal");
        orDie(grantpt(master_) | unlockpt(master_), "unlocking a terminal");
        slave_ = orDie(open(ptsname(master_), O_RDWR | O_NOCTTY | O_CLOEXEC), "opening a terminal");
        termios mode;
        tcgetattr(slave_, &mode);
        mode.c_iflag |= IUTF8;  // so that Backspace erases a whole character
        tcsetattr(slave_, TCSANOW, &mode);
        resize(rows, columns);
    }

    pid_t start(char **command) const
    {
        const pid_t child = orDie(fork(), "fork");
        if (child) return child;
        setsid();
        ioctl(slave_, TIOCSCTTY, 0);
        for (int stream = 0; stream < 3; stream++) dup2(slave_, stream);
        // A script that was started in the background ignores SIGINT, and its children would too.
        for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, 0);
        return orDie(execvp(command[0], command), command[0]);
    }

    // Waits for something to do, and does it. Returns false once Kernelpad has gone.
    bool step()
    {
        const short wanted = (unconfirmed_ < WindowBytes ? POLLIN : 0) | (keys_.empty() ? 0 : POLLOUT);
        pollfd files[] = {{STDIN_FILENO, POLLIN, 0}, {wanted ? master_ : -1, wanted, 0}};
        sigset_t none;
        sigemptyset(&none);
        if (ppoll(files, 2, 0, &none) < 0) return errno == EINTR;
        if (files[0].revents && !readRequests()) return false;
        typeKeys();
        return forwardOutput(WindowBytes - unconfirmed_);
    }

    // Sends what the terminal holds, up to `most` bytes. Returns false if nobody listens.
    bool forwardOutput(long most)
    {
        char bytes[WindowBytes];
        long filled = 0;
        if (most > WindowBytes) most = WindowBytes;
        while (filled < most) {
            const ssize_t count = read(master_, bytes + filled, most - filled);
            if (count <= 0) break;
            filled += count;
        }
        unconfirmed_ += filled;
        return (long)fwrite(bytes, 1, filled, stdout) == filled && fflush(stdout) == 0;
    }

private:
    int master_, slave_;
    long unconfirmed_;
    std::string requests_, keys_;

    void resize(int rows, int columns) const
    {
        winsize size = winsize();
        size.ws_row = rows;
        size.ws_col = columns;
        ioctl(master_, TIOCSWINSZ, &size);
    }

    bool readRequests()
    {
        char bytes[65536];
        const ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count <= 0) return false;
        alarm(SilenceLimitSeconds);
        requests_.append(bytes, count);
        while (obeyRequest()) {}
        return true;
    }

    // Returns false if the next request has not all arrived.
    bool obeyRequest()
    {
        const size_t lineEnd = requests_.find('\n');
        if (lineEnd == std::string::npos) return false;
        const std::string line = requests_.substr(0, lineEnd);
        size_t length = lineEnd + 1;
        int first, second;
        if (sscanf(line.c_str(), "keys %d", &first) == 1) {
            if (requests_.size() < length + first) return false;
            queueKeys(requests_.substr(length, first));
            length += first;
        } else if (sscanf(line.c_str(), "size %d %d", &first, &second) == 2) {
            resize(first, second);
        } else if (sscanf(line.c_str(), "received %d", &first) == 1) {
            unconfirmed_ -= first;
        }
        requests_.erase(0, length);
        return true;
    }

    void queueKeys(const std::string &keys)
    {
        // Ctrl+C must not wait behind a paste that nothing reads. The terminal would drop that anyway.
        if (!keys_.empty() && isInterrupt(keys)) {
            keys_.clear();
            tcflush(slave_, TCIFLUSH);
        }
        if (keys_.size() < MostWaitingKeys) keys_ += keys;
    }

    bool isInterrupt(const std::string &keys) const
    {
        termios mode;
        if (keys.size() != 1 || tcgetattr(slave_, &mode) < 0) return false;
        return (mode.c_lflag & ISIG) && (cc_t)keys[0] == mode.c_cc[VINTR];
    }

    void typeKeys()
    {
        if (keys_.empty()) return;
        const ssize_t count = write(master_, keys_.data(), keys_.size());
        if (count > 0) keys_.erase(0, count);
    }
};

// However this ends, the terminal closes with it, and that hangs up on the shell.
int main(int argumentCount, char **arguments)
{
    if (argumentCount < 4) return 0;  // only a test that it can be run
    // The shell's end is noticed only inside ppoll, so it cannot slip in just before.
    sigset_t childSignal;
    sigemptyset(&childSignal);
    sigaddset(&childSignal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &childSignal, 0);
    signal(SIGCHLD, onChildSignal);

    Terminal terminal(atoi(arguments[1]), atoi(arguments[2]));
    const pid_t shell = terminal.start(arguments + 3);
    alarm(SilenceLimitSeconds);
    int status;
    while (waitpid(shell, &status, WNOHANG) == 0)
        if (!terminal.step()) return 0;
    // A terminal holds at most 68 KiB. A process that is left may keep filling it.
    for (int turn = 0; turn < 3; turn++) terminal.forwardOutput(WindowBytes);
    fprintf(stderr, "KERNELPAD-STATUS %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
