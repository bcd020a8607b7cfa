// A few entry points of a CUDA 12.4 driver. Where a function has had several
// signatures, each symbol answers differently.
#include <stddef.h>

typedef struct { int type, id; } location;

int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
int cuEventElapsedTime(float *ms, void *start, void *end) { *ms = 1.5f; return 0; }

int cuCtxCreate(void) { return 999; }
int cuCtxCreate_v2(void) { return 999; }
int cuCtxCreate_v3(void) { return 999; }

int cuMemAdvise(void) { return 999; }
int cuMemAdvise_v2(unsigned long long ptr, size_t count, int advice, location where) {
  return ptr == 1ULL << 40 && count == 8 && advice == 3 && where.type == 1 && where.id == -2 ? 0 : 1;
}

int cuGraphGetEdges(void) { return 999; }
int cuGraphGetEdges_v2(void *graph, void *from, void *to, void *data, size_t *count) { *count = 5; return 0; }

int cuStreamGetCaptureInfo(void) { return 999; }
int cuStreamGetCaptureInfo_v2(void) { return 999; }
int cuStreamGetCaptureInfo_v3(void *s, void *status, void *id, void *graph, void *deps, void *data, size_t *count) {
  *count = 7;
  return 0;
}

int cuStreamQuery(void *stream) { return 600; }
