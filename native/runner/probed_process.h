// One process that carries the probe: its events, its rings and its tagged output.
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <list>

// Sends records on. What a warp's records have in common goes once, as their origin.
class RecordSender {
public:
    explicit RecordSender(Spool &spool) : spool_(spool), calls_(0) { memset(origin_, 0xff, sizeof origin_); }

    kernelpad::Word calls() const { return calls_; }
    void countLost(kernelpad::Word calls) { calls_ += calls; }

    void send(unsigned process, const RecordText &record)
    {
        const kernelpad::RecordHead &head = record.head;
        const unsigned origin[] = {head.context, head.kernel, process,        head.launch, head.gridId,
                                   head.gridX,   head.gridYZ, head.blockSize, head.line,   record.beyondCuda};
        if (memcmp(origin, origin_, sizeof origin) || strcmp(record.file, file_.c_str())) {
            memcpy(origin_, origin, sizeof origin);
            file_ = record.file;
            spool_.add(FromRunner::GridOrigin, origin, sizeof origin, file_);
        }
        const unsigned place[] = {head.blockX, head.blockYZ, head.thread};
        spool_.add(FromRunner::Record, place, sizeof place, record.text);
        calls_++;
    }

private:
    Spool &spool_;
    kernelpad::Word calls_;
    unsigned origin_[10];
    std::string file_;
};

class ProbedProcess {
public:
    enum { RecordsPerTurn = 4096 };
    int socket;  // -1 once the process has gone

    ProbedProcess(int socket, unsigned number, Spool &spool, RecordSender &sender)
        : socket(socket), number_(number), spool_(spool), sender_(sender), queue_(0), tag_(0), lastGrid_(0) {}

    kernelpad::Word tag() const { return queue_ ? queue_->tag : tag_; }
    bool readTagged(const char *line) { return tags_.read(line, *this); }
    kernelpad::Word lostTags() const { return tags_.lost(); }

    // Returns whether there were records. Events do not count: they can wait a few milliseconds, and a runner that
    // kept looking for them would take the queue's cache lines from the program at each launch.
    bool drain(bool sweepNow)
    {
        while (socket >= 0 && receiveMemory()) {}
        forwardEvents();
        bool busy = false;
        for (std::list<RingReader>::iterator ring = rings_.begin(); ring != rings_.end() && !spool_.full();) {
            if (__atomic_load_n(&ring->ring()->retired, __ATOMIC_ACQUIRE)) {
                ring = releaseRing(ring);
                continue;
            }
            busy |= ring->drain(*this, RecordsPerTurn) > 0;
            if (sweepNow || ring->isDueForSweep()) ring->sweep(*this);
            ++ring;
        }
        if (socket < 0) release();
        return busy;
    }

    // Takes what is left, whatever room the spool has: it is at most a ring's worth each.
    void release()
    {
        forwardEvents();
        while (!rings_.empty()) releaseRing(rings_.begin());
        tag_ = tag();
        if (queue_) munmap(queue_, sizeof *queue_);
        queue_ = 0;
    }

    void record(const std::string &bytes)
    {
        if (!text_.read(bytes)) return sender_.countLost(1);
        if (text_.head.gridId != lastGrid_) forwardEvents();  // its launch goes first
        lastGrid_ = text_.head.gridId;
        sender_.send(number_, text_);
    }

private:
    unsigned number_;
    Spool &spool_;
    RecordSender &sender_;
    kernelpad::Queue *queue_;
    kernelpad::Word tag_;
    unsigned lastGrid_;
    std::list<RingReader> rings_;
    TagReader tags_;
    RecordText text_;

    std::list<RingReader>::iterator releaseRing(std::list<RingReader>::iterator reader)
    {
        reader->drain(*this, kernelpad::RingSlots);
        sender_.countLost(reader->sweep(*this) + (kernelpad::Word)reader->ring()->dropped);
        munmap(reader->ring(), sizeof(kernelpad::Ring));
        return rings_.erase(reader);
    }

    void forwardEvents()
    {
        if (!queue_) return;
        const unsigned written = __atomic_load_n(&queue_->written, __ATOMIC_ACQUIRE);
        if (written == queue_->read || written - queue_->read > kernelpad::QueueBytes) return;
        std::string line;
        for (unsigned at = queue_->read; at != written; at++) {
            const char byte = queue_->text[at % kernelpad::QueueBytes];
            if (byte != '\n') {
                line += byte;
                continue;
            }
            unsigned context, calls;
            if (line[0] == '#' && sscanf(line.c_str(), "#calls %u %u", &context, &calls) == 2)
                tags_.noteCalls(context, calls);
            else
                spool_.add(FromRunner::ProbeEvent, &number_, sizeof number_, line);
            line.clear();
        }
        __atomic_store_n(&queue_->read, written, __ATOMIC_RELEASE);
    }

    // Maps the next file that the probe has passed over the socket: its queue of events ('Q'), or a ring.
    bool receiveMemory()
    {
        char kind;
        iovec data = {&kind, 1};
        union { cmsghdr aligned; char bytes[CMSG_SPACE(sizeof(int))]; } control = {};
        msghdr message = msghdr();
        message.msg_iov = &data;
        message.msg_iovlen = 1;
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
        const ssize_t count = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) closeOnce(socket);
        if (count <= 0 || !CMSG_FIRSTHDR(&message)) return false;
        int file;
        memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof file);
        if (kind == 'Q')
            queue_ = (kernelpad::Queue *)map(file, sizeof(kernelpad::Queue));
        else if (void *ring = map(file, sizeof(kernelpad::Ring)))
            rings_.push_back(RingReader((kernelpad::Ring *)ring));
        close(file);
        return true;
    }

    static void *map(int file, size_t bytes)
    {
        struct stat status;
        if (fstat(file, &status) || (size_t)status.st_size < bytes) return 0;
        void *memory = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        return memory == MAP_FAILED ? 0 : memory;
    }
};
