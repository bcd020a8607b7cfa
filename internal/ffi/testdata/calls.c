// Functions that report where each argument arrived.
#include <stdint.h>
#include <string.h>

typedef struct { int32_t type, id; } pair;
typedef struct { char bytes[64]; } blob;

int64_t answer = 42;

int wide(int64_t *out, int a1, int64_t a2, int a3, int a4, int64_t a5, int a6, int a7, int64_t a8,
         int a9, int a10, int64_t a11, int a12, int a13, int64_t a14, int a15, int a16, int64_t a17,
         int a18, int a19, int64_t a20, int a21, int a22, int a23) {
  int64_t all[] = {a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12,
                   a13, a14, a15, a16, a17, a18, a19, a20, a21, a22, a23};
  memcpy(out, all, sizeof all);
  return -7;
}

int mixed(double *out, int a, float b, pair c, double d, blob e, int f, float g) {
  double all[] = {a, b, c.type, c.id, d, e.bytes[0], e.bytes[63], f, g};
  memcpy(out, all, sizeof all);
  return 0;
}

// The callback gives Go the chance to move its stack before the stores.
int fill(int64_t *a, int32_t *b, int64_t value, void (*between)(void)) {
  if (between) between();
  *a = value;
  *b = (int32_t)-value;
  return 0;
}

int echo(int status) { return status; }
