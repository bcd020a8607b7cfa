// The C side of the benchmark, on the driver API. It reads lines "CASE COUNT CPU",
// does the case that many times, and answers with the nanoseconds that it took.
// The case "check" answers with the number of kernels that have run.
#define _GNU_SOURCE
#include <cuda.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call)                                       \
  do {                                                    \
    CUresult status = (call);                             \
    if (status) {                                         \
      fprintf(stderr, "peer: %s: %d\n", #call, status);   \
      exit(1);                                            \
    }                                                     \
  } while (0)

enum { ELEMENTS = 256, GRAPH_NODES = 100 };

static CUstream stream;
static CUfunction saxpy;
static CUdeviceptr x, y;
static CUgraphExec exec;

static void launch(void) {
  float a = 1;
  int n = ELEMENTS;
  void *args[] = {&a, &x, &y, &n};
  CHECK(cuLaunchKernel(saxpy, 1, 1, 1, ELEMENTS, 1, 1, 0, stream, args, NULL));
}

static void launch_wait(void) {
  launch();
  CHECK(cuStreamSynchronize(stream));
}

static void replay(void) {
  CHECK(cuGraphLaunch(exec, stream));
  CHECK(cuStreamSynchronize(stream));
}

static void alloc(void) {
  CUdeviceptr p;
  CHECK(cuMemAllocAsync(&p, 1 << 20, stream));
  CHECK(cuMemFreeAsync(p, stream));
}

static long long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

// The time of a launch differs between processors by a fifth, so each batch runs
// where the other side's just did.
static void move_to(int cpu) {
  cpu_set_t set;
  if (cpu < 0) return;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof set, &set);
}

static void set_up(const char *ptx_path) {
  CUcontext context;
  CUmodule module;
  CUmemoryPool pool;
  CUgraph graph;
  cuuint64_t keep = -1;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuModuleLoad(&module, ptx_path));
  CHECK(cuModuleGetFunction(&saxpy, module, "saxpy"));
  CHECK(cuMemAllocAsync(&x, ELEMENTS * sizeof(float), stream));
  CHECK(cuMemAllocAsync(&y, ELEMENTS * sizeof(float), stream));
  CHECK(cuMemsetD32Async(x, 0x3f800000 /* 1.0f */, ELEMENTS, stream));
  CHECK(cuMemsetD32Async(y, 0, ELEMENTS, stream));
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  for (int i = 0; i < GRAPH_NODES; i++) launch();
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiate(&exec, graph, 0));
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {{"launch", launch}, {"launch-wait", launch_wait}, {"replay", replay}, {"alloc", alloc}};
  char name[32];
  int count, cpu;
  if (argc != 2) return 2;
  set_up(argv[1]);
  while (scanf("%31s %d %d", name, &count, &cpu) == 3) {
    move_to(cpu);
    long long answer = -1;
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
      if (strcmp(name, cases[c].name) != 0) continue;
      long long start = now();
      for (int i = 0; i < count; i++) cases[c].run();
      answer = now() - start;
      CHECK(cuStreamSynchronize(stream));
    }
    if (strcmp(name, "check") == 0) {
      float sum;
      CHECK(cuMemcpyDtoH(&sum, y, sizeof sum));
      answer = (long long)sum;
    }
    printf("%lld\n", answer);
    fflush(stdout);
  }
  return 0;
}
