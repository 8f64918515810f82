// What the probe keeps in one CUDA context: its tables, ring and marker kernel.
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
    Tables *tables;  // in device memory; null where the probe could not start
    Ring *ring;      // as the host sees it
    // The number of the newest grid. Where it is null, markers tie grids to their launches.
    const volatile unsigned *gridCounter;
    Word allocationId;
    unsigned number;
    bool tagged;
    std::set<const void *> linkedModules;
    unsigned moduleChangesSeen;
    // Launches that no device-wide wait has covered yet.
    bool busy;
    unsigned firstUnwaited, lastUnwaited;
    bool unflushed, faulted, usedGraphs;
    Timeline timeline;

    // A reset keeps the context's handle but frees what was allocated in it.
    bool survives() const
    {
        if (!tables) return true;
        Word id = 0;
        const int result = Driver::get()->pointerAttribute(&id, Driver::BufferId, tables);
        // Until the reset, a context in which a kernel has crashed answers every call with that error.
        const bool isCrash = result >= 700 && result <= 719 && result != 709;  // 709: the context is destroyed
        return result ? isCrash : id == allocationId;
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
        const size_t bytes = sizeof(Tables);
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
        if (upload(memory, &initial, sizeof initial)) tables = (Tables *)memory;

        const std::string library = getenv("KERNELPAD_PROBE");
        const std::string path = library.substr(0, library.rfind('/')) + "/marker.fatbin";
        Handle module;
        if (driver.loadModule(&module, path.c_str()) || driver.function(&marker, module, "kernelpad_marker"))
            marker = 0;
        if (tables && marker && !getenv("KERNELPAD_MARKERS")) gridCounter = findGridCounter();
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
        if (moduleCudart->symbolAddress(&address, symbol) == cudaSuccess) upload(address, &tables, sizeof tables);
    }

    // See marker.cu for `count`. Returns whether the marker was launched.
    bool mark(Mark mark, unsigned count, Handle onStream) const
    {
        Tables *address = tables;
        void *arguments[] = {&address, &mark, &count};
        const unsigned threads = count ? 32 : 1;
        return tables && marker && !Driver::get()->launch(marker, 1, 1, 1, threads, 1, 1, 0, onStream, arguments, 0);
    }

    // Only the GPU knows how many calls there were when the newest are the ones that went missing.
    // Even beside a ring, code for a GPU before Volta makes tagged calls.
    void reportTaggedCalls(RunnerLink &link) const
    {
        Control now;
        if (tables && downloadControl(now, stream) && now.taggedCalls)
            link.report("#calls %u %u", number, now.taggedCalls);
    }

private:
    bool downloadControl(Control &control, Handle onStream) const
    {
        return !Driver::get()->download(&control, tables, sizeof control, onStream) &&
               !Driver::get()->waitForStream(onStream);
    }

    const volatile unsigned *findGridCounter() const
    {
        const Driver &driver = *Driver::get();
        Control control;
        Handle other;
        if (!mark(Mark(), 0, stream)) return 0;
        CounterSearch search(handle);
        if (!downloadControl(control, stream) || driver.createStream(&other, Driver::NonBlockingStream)) return 0;
        search.keep(control.newestMarker);
        // Two streams rule out a stream's own count. The driver fills odd bytes with a kernel of its own, which
        // rules out a count of the program's launches.
        for (int round = 0; round < 3; round++) {
            const Handle onStream = round % 2 ? stream : other;
            driver.fill((char *)tables->names + 1, 0, 999, onStream);
            const bool hasLaunched = mark(Mark(), 0, onStream);
            search.look();
            search.keep(hasLaunched && downloadControl(control, onStream) ? control.newestMarker : ~0u);
        }
        driver.destroyStream(other);
        return search.only();
    }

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
