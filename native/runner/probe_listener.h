// Accepts the run's probed processes, and parts their tagged output from what they really printed.
#include <poll.h>
#include <sys/un.h>

class ProbeListener {
public:
    explicit ProbeListener(Spool &spool) : spool_(spool), sender_(spool)
    {
        char name[64];
        snprintf(name, sizeof name, "kernelpad-%d-%.0f", (int)getpid(), now() * 1e6);
        name_ = name;
        sockaddr_un address = sockaddr_un();
        address.sun_family = AF_UNIX;
        strcpy(address.sun_path + 1, name);  // an abstract name leaves no file behind
        socket_ = orDie(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket");
        orDie(bind(socket_, (sockaddr *)&address, sizeof address), "bind");
        orDie(listen(socket_, 128), "listen");
    }

    const std::string &name() const { return name_; }

    // Shared memory wakes nobody, so it has to be looked at.
    bool needsPolling() const
    {
        for (Processes::const_iterator process = processes_.begin(); process != processes_.end(); ++process)
            if (process->socket >= 0) return true;
        return false;
    }

    int socketToWatch() const { return socket_; }

    // Returns whether there were records.
    bool drain(bool sweepNow)
    {
        acceptProcesses();
        bool busy = false;
        for (Processes::iterator process = processes_.begin(); process != processes_.end(); ++process)
            busy |= process->drain(sweepNow);
        return busy;
    }

    // Sends `output` on and empties it. An end that may be the start of a tagged line is left in it.
    void forwardStdout(std::string &output, bool isLast)
    {
        size_t sent = 0, end = output.size();
        for (size_t at = 0; (at = output.find(TagReader::Start, at)) != std::string::npos; at++) {
            ProbedProcess *owner = ownerOf(output, at);
            if (!owner) continue;
            if (output.size() - at < TagReader::LineLength) {
                if (!isLast) end = at;
                break;
            }
            sendText(output, sent, at);
            sent = at;
            if (owner->readTagged(output.data() + at)) sent += TagReader::LineLength;
        }
        sendText(output, sent, end);
        output.erase(0, end);
    }

    // Returns how many printf calls kernels made, the lost ones included.
    kernelpad::Word finish()
    {
        for (Processes::iterator process = processes_.begin(); process != processes_.end(); ++process) {
            process->release();
            sender_.countLost(process->lostTags());
        }
        return sender_.calls();
    }

private:
    typedef std::list<ProbedProcess> Processes;
    Spool &spool_;
    RecordSender sender_;
    Processes processes_;
    std::string name_;
    int socket_;

    // Anyone can reach an abstract socket, so only this user's processes and root's are let in.
    void acceptProcesses()
    {
        int peer;
        while ((peer = accept4(socket_, 0, 0, SOCK_CLOEXEC)) >= 0) {
            ucred who;
            socklen_t size = sizeof who;
            const bool isKnown = getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &who, &size) == 0;
            if (isKnown && (who.uid == getuid() || who.uid == 0))
                processes_.push_back(ProbedProcess(peer, processes_.size(), spool_, sender_));
            else
                close(peer);
        }
    }

    void sendText(const std::string &output, size_t from, size_t to)
    {
        if (to > from) spool_.add(FromRunner::Stdout, output.substr(from, to - from));
    }

    // The process whose tag starts at `at`. The tag is random, and the program is never told it.
    ProbedProcess *ownerOf(const std::string &output, size_t at)
    {
        const size_t present = std::min<size_t>(output.size() - at, TagReader::TagLength);
        for (Processes::iterator process = processes_.begin(); process != processes_.end(); ++process) {
            char tag[TagReader::TagLength + 1];
            snprintf(tag, sizeof tag, "%c%016llx", TagReader::Start, process->tag());
            if (process->tag() && !output.compare(at, present, tag, present)) return &*process;
        }
        return 0;
    }
};
