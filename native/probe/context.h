// What the probe keeps in one CUDA context: its control block, ring and marker kernel.
#include <set>
#include <string>

namespace kernelpad {

// Undoes a failure of the probe's own runtime calls, and leaves an error of the program's alone.
class KeepLastError {
public:
    explicit KeepLastError(const Cudart *cudart) : cudart_(cudart), wasClear_(cudart->peekError() == cudaSuccess) {}
    ~KeepLastError() { if (wasClear_) cudart_->takeError(); }

private:
    const Cudart *cudart_;
    bool wasClear_;
};

// Lets this thread allocate without spoiling a capture that began where no hook saw it.
class OutsideCapture {
public:
    OutsideCapture() : mode_(Driver::RelaxedCapture) { exchange(); }
    ~OutsideCapture() { exchange(); }

private:
    int mode_;
    void exchange() { if (Driver::get()->exchangeCaptureMode) Driver::get()->exchangeCaptureMode(&mode_); }
};

struct Context {
    Handle handle, stream, marker;
    const Cudart *cudart;
    Control *control;  // in device memory; null where the probe could not start
    Ring *ring;        // as the host sees it
    Word allocationId;
    unsigned number;
    bool tagged;
    std::set<const void *> linkedModules;
    unsigned moduleChangesSeen;
    // Launches that no device-wide wait has covered yet.
    bool busy;
    unsigned firstUnwaited, lastUnwaited;
    bool unflushed, faulted;
    Timeline timeline;

    // A reset keeps the context's handle but frees what was allocated in it.
    bool survives() const
    {
        Word id = 0;
        return !control || faulted ||
               (!Driver::get()->pointerAttribute(&id, Driver::BufferId, control) && id == allocationId);
    }

    // Copies go through a stream of the probe's own, so that no kernel of the program is waited for.
    bool upload(void *to, const void *from, size_t bytes) const
    {
        return !Driver::get()->upload(to, from, bytes, stream) && !Driver::get()->waitForStream(stream);
    }

    // With `echoes`, it starts only where there is a ring: tagged lines would spoil the program's output.
    void start(RunnerLink &link, bool echoes)
    {
        const Driver &driver = *Driver::get();
        const size_t bytes = sizeof(Control) + MarkCount * sizeof(Mark);
        Control initial = Control();
        void *memory = 0;
        if (driver.createStream(&stream, Driver::NonBlockingStream) || driver.allocate(&memory, bytes) ||
            driver.pointerAttribute(&allocationId, Driver::BufferId, memory) || driver.fill(memory, 0, bytes, stream))
            return;
        initial.tag = link.queue()->tag;
        initial.context = number;
        initial.ring = openRing(link);
        initial.echoes = echoes;
        if (echoes && !initial.ring) return;
        tagged = !initial.ring;
        if (tagged) widenPrintfBuffer();
        if (upload(memory, &initial, sizeof initial)) control = (Control *)memory;

        const std::string library = getenv("KERNELPAD_PROBE");
        const std::string path = library.substr(0, library.rfind('/')) + "/marker.fatbin";
        Handle module;
        if (driver.loadModule(&module, path.c_str()) || driver.function(&marker, module, "kernelpad_marker"))
            marker = 0;
    }

    // Frees the ring of a context that is gone, so that a program that resets the device in a loop leaks none.
    void retire()
    {
        if (ring) {
            __atomic_store_n(&ring->retired, 1, __ATOMIC_RELEASE);
            munmap(ring, sizeof *ring);
        }
        *this = Context();
    }

    void linkModule(const Cudart *moduleCudart, const void *symbol)
    {
        if (!linkedModules.insert(symbol).second) return;
        KeepLastError keep(moduleCudart);
        void *address;
        if (moduleCudart->symbolAddress(&address, symbol) == cudaSuccess) upload(address, &control, sizeof control);
    }

    void mark(const Launch &launch, Handle launchStream) const
    {
        if (!control || !marker) return;
        Mark mark = {0, launch.number, launch.grid.x, KERNELPAD_PACK_XYZ(launch.block)};
        void *marks = control + 1;
        void *arguments[] = {&marks, &mark};
        Driver::get()->launch(marker, 1, 1, 1, 1, 1, 1, 0, launchStream, arguments, 0);
    }

    // Only the GPU knows how many calls there were when the newest are the ones that went missing.
    void reportTaggedCalls(RunnerLink &link) const
    {
        Control now;
        if (control && tagged && !Driver::get()->download(&now, control, sizeof now, stream) &&
            !Driver::get()->waitForStream(stream))
            link.report("#calls %u %u", number, now.tickets);
    }

private:
    Ring *openRing(RunnerLink &link)
    {
        const Driver &driver = *Driver::get();
        const char *transport = getenv("KERNELPAD_TRANSPORT");
        if (!transport || strcmp(transport, "ring") || driver.attribute(Driver::ComputeMajor) < 7) return 0;
        const size_t page = sysconf(_SC_PAGESIZE), bytes = (sizeof(Ring) + page - 1) / page * page;
        void *host = link.share('R', bytes), *device = 0;
        ring = (Ring *)host;
        if (!host || driver.registerHost(host, bytes, Driver::PortableAndMapped) ||
            driver.devicePointer(&device, host, 0))
            return 0;
        return (Ring *)device;
    }

    static void widenPrintfBuffer()
    {
        const size_t wanted = 14 << 20;
        size_t now = 0;
        if (!Driver::get()->getLimit(&now, Driver::PrintfFifoLimit) && now < wanted)
            Driver::get()->setLimit(Driver::PrintfFifoLimit, wanted);
    }
};

}  // namespace kernelpad
