// The C side of the benchmark, on the driver API and cuBLAS. It reads lines
// "CASE COUNT WARM_UP", does batches of that count for WARM_UP nanoseconds, and answers
// with those that one more took. A count of 0 ends the case, and checks its results.
#include <cublas_v2.h>
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call)                                     \
  do {                                                  \
    int status = (call);                                \
    if (status) {                                       \
      fprintf(stderr, "peer: %s: %d\n", #call, status); \
      exit(1);                                          \
    }                                                   \
  } while (0)

enum { ELEMENTS = 256, GRAPH_NODES = 100, GRAPHS = 64, THREADS = 8, SIDE = 64 };

static CUcontext context;
static CUfunction saxpy;
static CUstream stream;  // that of the first lane

// A lane adds multiples of x to y.
static struct lane {
  _Alignas(128) CUstream stream;
  CUdeviceptr x, y;
  CUgraphExec exec;
  int total, count;
} lanes[THREADS], graphs[GRAPHS];

static float numbers[SIDE * SIDE];

static unsigned hash(unsigned h) {
  for (int round = 0; round < 3; round++) h = (h ^ h >> 16) * 0x45d9f3b;
  return h;
}

static void launch_on(struct lane *l, int count, float a) {
  int n = ELEMENTS;
  void *args[] = {&a, &l->x, &l->y, &n};
  for (int i = 0; i < count; i++) CHECK(cuLaunchKernel(saxpy, 1, 1, 1, ELEMENTS, 1, 1, 0, l->stream, args, NULL));
  l->total += count * (int)a;
}

static void launch(int count) { launch_on(lanes, count, 1); }

static void launch_wait(int count) {
  while (count--) {
    launch(1);
    CHECK(cuStreamSynchronize(stream));
  }
}

static void *run_lane(void *lane) {
  struct lane *l = lane;
  CHECK(cuCtxSetCurrent(context));
  launch_on(l, l->count, 1);
  return NULL;
}

static void launch_parallel(int count) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    lanes[i].count = count / THREADS;
    CHECK(pthread_create(&threads[i], NULL, run_lane, &lanes[i]));
  }
  for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL));
}

static void replay(int count) {
  for (struct lane *l = graphs; l < graphs + GRAPHS; l++) {
    for (int i = 0; i < count / GRAPHS; i++, l->total += GRAPH_NODES) {
      CHECK(cuGraphLaunch(l->exec, stream));
      CHECK(cuStreamSynchronize(stream));
    }
  }
}

static void loop(int count) {
  while (count--) {
    launch(GRAPH_NODES);
    CHECK(cuStreamSynchronize(stream));
  }
}

static void changing_loop(int count) {
  for (int step = 0; step < count; step++) launch_on(lanes, GRAPH_NODES, 1 + step % 3);
  CHECK(cuStreamSynchronize(stream));
}

static void check_each(struct lane *l, int count) {
  for (; count--; l++) {
    float y[ELEMENTS];
    CHECK(cuMemcpyDtoH(y, l->y, sizeof y));
    for (int i = 0; i < ELEMENTS; i++) CHECK(y[i] != l->total * numbers[i]);
    CHECK(cuMemsetD32Async(l->y, 0, ELEMENTS, l->stream));
    l->total = 0;
  }
}

static void check_lanes(void) { check_each(lanes, THREADS); }

static void check_graphs(void) { check_each(graphs, GRAPHS); }

static void alloc_size(size_t size, int count) {
  for (CUdeviceptr p; count--;) {
    CHECK(cuMemAllocAsync(&p, size, stream));
    CHECK(cuMemFreeAsync(p, stream));
  }
}

static void alloc(int count) { alloc_size(1 << 20, count); }

static void alloc_large(int count) { alloc_size(16 << 20, count); }

// The memory of a copy is made by its first batch, which does not count.
static size_t copy_size;
static unsigned *data, *back;
static CUdeviceptr copied;

static void prepare_copy(size_t size) {
  if (copy_size) return;
  copy_size = size, data = malloc(size), back = calloc(size, 1);
  CHECK(!data || !back);
  for (size_t i = 0; i < size / 4; i++) data[i] = hash(i);
  CHECK(cuMemAlloc(&copied, size));
}

static void upload_size(size_t size, int count) {
  prepare_copy(size);
  while (count--) CHECK(cuMemcpyHtoDAsync(copied, data, size, stream));
  CHECK(cuStreamSynchronize(stream));
}

static void upload(int count) { upload_size(1 << 30, count); }

static void upload_small(int count) { upload_size(4 << 10, count); }

static void download(int count) {
  if (!copy_size) upload(1);
  while (count--) CHECK(cuMemcpyDtoHAsync(back, copied, copy_size, stream));
  CHECK(cuStreamSynchronize(stream));
}

static void check_download(void) {
  CHECK(memcmp(data, back, copy_size));
  CHECK(cuMemFree(copied));
  free(data), free(back), copy_size = 0;
}

static void check_upload(void) {
  download(1);
  check_download();
}

static CUdeviceptr factor, product;

static void gemm_small(int count) {
  static cublasHandle_t handle;
  const float one = 1, zero = 0;
  if (!handle) {
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, stream));
  }
  while (count--) {
    CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, (float *)factor, SIDE, (float *)factor, SIDE, &zero,
                      (float *)product, SIDE));
  }
}

static void check_gemm(void) {
  static float got[SIDE * SIDE];
  CHECK(cuMemcpyDtoH(got, product, sizeof got));
  for (int i = 0; i < SIDE * SIDE; i++) {
    for (int k = 0; k < SIDE; k++) got[i] -= numbers[i / SIDE * SIDE + k] * numbers[k * SIDE + i % SIDE];
    CHECK(got[i] != 0);
  }
}

static long long now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static void allocate_lane(struct lane *l) {
  CHECK(cuMemAllocAsync(&l->x, ELEMENTS * sizeof(float), l->stream));
  CHECK(cuMemAllocAsync(&l->y, ELEMENTS * sizeof(float), l->stream));
  CHECK(cuMemcpyHtoDAsync(l->x, numbers, ELEMENTS * sizeof(float), l->stream));
  CHECK(cuMemsetD32Async(l->y, 0, ELEMENTS, l->stream));
}

static void capture_lane(struct lane *l) {
  CUgraph graph;
  CHECK(cuStreamBeginCapture(l->stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  launch_on(l, GRAPH_NODES, 1);
  CHECK(cuStreamEndCapture(l->stream, &graph));
  CHECK(cuGraphInstantiate(&l->exec, graph, 0));
  CHECK(cuGraphDestroy(graph));
  l->total = 0;
}

static void set_up(const char *ptx_path) {
  CUmodule module;
  CUmemoryPool pool;
  cuuint64_t keep = -1;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep));
  CHECK(cuModuleLoad(&module, ptx_path));
  CHECK(cuModuleGetFunction(&saxpy, module, "saxpy"));
  for (int i = 0; i < SIDE * SIDE; i++) numbers[i] = (float)(hash(i) % 7) - 3;
  CHECK(cuMemAlloc(&factor, sizeof numbers));
  CHECK(cuMemAlloc(&product, sizeof numbers));
  CHECK(cuMemcpyHtoD(factor, numbers, sizeof numbers));
  for (struct lane *l = lanes; l < lanes + THREADS; l++) {
    CHECK(cuStreamCreate(&l->stream, CU_STREAM_NON_BLOCKING));
    allocate_lane(l);
  }
  stream = lanes->stream;
  for (struct lane *l = graphs; l < graphs + GRAPHS; l++) {
    l->stream = stream;
    allocate_lane(l);
    capture_lane(l);
  }
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(int count);
    void (*check)(void);
  } cases[] = {
      {"launch", launch, check_lanes},
      {"launch-wait", launch_wait, check_lanes},
      {"launch-parallel", launch_parallel, check_lanes},
      {"replay", replay, check_graphs},
      {"loop", loop, check_lanes},
      {"changing-loop", changing_loop, check_lanes},
      {"alloc", alloc, check_lanes},
      {"alloc-large", alloc_large, check_lanes},
      {"upload", upload, check_upload},
      {"upload-small", upload_small, check_upload},
      {"download", download, check_download},
      {"gemm-small", gemm_small, check_gemm},
  };
  char name[32];
  int count;
  long long warm_up;
  if (argc != 2) return 2;
  set_up(argv[1]);
  while (scanf("%31s %d %lld", name, &count, &warm_up) == 3) {
    size_t c = 0;
    while (strcmp(name, cases[c].name) != 0) CHECK(++c == sizeof cases / sizeof *cases);
    for (long long end = now() + warm_up; now() < end;) {
      cases[c].run(count);
      CHECK(cuCtxSynchronize());
    }
    long long start = now();
    count ? cases[c].run(count) : cases[c].check();
    long long took = now() - start;
    CHECK(cuCtxSynchronize());
    printf("%lld\n", took);
    fflush(stdout);
  }
  return 0;
}
