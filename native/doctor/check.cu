// The doctor's test: the device's properties, one kernel whose result is checked, and copy bandwidth,
// as "key value" lines. C++98, for CUDA 6.5 to 13.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const unsigned COUNT = 8u << 20;
static const size_t BYTES = COUNT * sizeof(unsigned);
static const int COPIES = 5;

static void must(cudaError_t error, const char *step) {
  if (error == cudaSuccess) return;
  printf("error %s\nreason %s\nstep %s\n", cudaGetErrorName(error), cudaGetErrorString(error), step);
  exit(1);
}

__global__ void scramble(unsigned *values, unsigned count) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    values[i] = values[i] * 2654435761u + i;
}

// CUDA 13 keeps these only as attributes. One that the device does not give is left out.
static void attribute(const char *key, cudaDeviceAttr which, int divisor) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, which, 0) == cudaSuccess) printf("%s %d\n", key, value / divisor);
  cudaGetLastError();
}

static void describe() {
  cudaDeviceProp it;
  must(cudaGetDeviceProperties(&it, 0), "reading the device's properties");
  printf("name %s\narchitecture %d%d\nmultiprocessors %d\n", it.name, it.major, it.minor, it.multiProcessorCount);
  printf("memory-mib %lu\n", (unsigned long)(it.totalGlobalMem >> 20));
  printf("bus-bits %d\nl2-kib %d\n", it.memoryBusWidth, it.l2CacheSize >> 10);
  printf("threads %d\nregisters %d\n", it.maxThreadsPerBlock, it.regsPerBlock);
  printf("shared-kib %lu\nwarp %d\n", (unsigned long)(it.sharedMemPerBlock >> 10), it.warpSize);
  printf("block %d,%d,%d\n", it.maxThreadsDim[0], it.maxThreadsDim[1], it.maxThreadsDim[2]);
  printf("grid %d,%d,%d\n", it.maxGridSize[0], it.maxGridSize[1], it.maxGridSize[2]);
  attribute("clock-mhz", cudaDevAttrClockRate, 1000);
  attribute("memory-clock-mhz", cudaDevAttrMemoryClockRate, 1000);
  attribute("watchdog", cudaDevAttrKernelExecTimeout, 1);
}

static void bandwidth(const char *key, void *to, const void *from, cudaMemcpyKind kind) {
  cudaEvent_t start, end;
  must(cudaEventCreate(&start), "making an event");
  must(cudaEventCreate(&end), "making an event");
  // The first copy pays for setting up.
  must(cudaMemcpy(to, from, BYTES, kind), "copying");
  must(cudaEventRecord(start, 0), "timing");
  for (int i = 0; i < COPIES; i++) must(cudaMemcpy(to, from, BYTES, kind), "copying");
  must(cudaEventRecord(end, 0), "timing");
  must(cudaEventSynchronize(end), "timing");
  float milliseconds = 0;
  must(cudaEventElapsedTime(&milliseconds, start, end), "timing");
  // Within the device each byte is both read and written, which is how bandwidthTest counts.
  double moved = (double)BYTES * COPIES * (kind == cudaMemcpyDeviceToDevice ? 2 : 1);
  if (milliseconds > 0) printf("%s %.1f\n", key, moved / milliseconds / 1e6);
  cudaEventDestroy(start);
  cudaEventDestroy(end);
}

int main() {
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
  int driver = 0, devices = 0;
  cudaDriverGetVersion(&driver);
  printf("driver %d\n", driver);
  must(cudaGetDeviceCount(&devices), "looking for a GPU");
  describe();

  unsigned *pageable = (unsigned *)malloc(BYTES), *pinned = NULL, *device = NULL, *other = NULL;
  must(pageable ? cudaSuccess : cudaErrorMemoryAllocation, "taking host memory");
  must(cudaMalloc((void **)&device, BYTES), "taking device memory");
  for (unsigned i = 0; i < COUNT; i++) pageable[i] = ~i;
  must(cudaMemcpy(device, pageable, BYTES, cudaMemcpyHostToDevice), "copying");
  scramble<<<64, 128>>>(device, COUNT);
  must(cudaGetLastError(), "starting the kernel");
  must(cudaMemcpy(pageable, device, BYTES, cudaMemcpyDeviceToHost), "running the kernel");
  unsigned wrong = 0;
  for (unsigned i = 0; i < COUNT; i++) wrong += pageable[i] != ~i * 2654435761u + i;
  printf("checked %u\nwrong %u\n", COUNT, wrong);

  bandwidth("pageable-in", device, pageable, cudaMemcpyHostToDevice);
  bandwidth("pageable-out", pageable, device, cudaMemcpyDeviceToHost);
  free(pageable);
  must(cudaMallocHost((void **)&pinned, BYTES), "taking pinned memory");
  memset(pinned, 1, BYTES);
  bandwidth("pinned-in", device, pinned, cudaMemcpyHostToDevice);
  bandwidth("pinned-out", pinned, device, cudaMemcpyDeviceToHost);
  cudaFreeHost(pinned);
  must(cudaMalloc((void **)&other, BYTES), "taking device memory");
  bandwidth("within", other, device, cudaMemcpyDeviceToDevice);
  return 0;
}
