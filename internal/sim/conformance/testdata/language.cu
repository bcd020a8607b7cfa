// C++ features and address spaces.

struct Affine {
  signed char shift;
  short factors[5];
  double offset;
  bool negate;
};

__device__ __noinline__ Affine adjusted(Affine f, int i) {
  f.factors[i % 5] += f.shift;
  f.offset /= 2;
  return f;
}

__global__ void struct_parameters(Affine f, char small, const int *x, double *out) {
  Affine g = adjusted(f, threadIdx.x);
  double v = (double)(x[threadIdx.x] >> 12) * g.factors[threadIdx.x % 3] + f.factors[threadIdx.x % 5] + g.offset + small;
  out[threadIdx.x] = g.negate ? -v : v;
}

__device__ __noinline__ int pick(const Affine &f, int i) { return f.factors[i]; }

__global__ void grid_constant(const __grid_constant__ Affine f, int *out) { out[threadIdx.x] = pick(f, threadIdx.x % 5); }

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ bool odd(unsigned n);
__device__ __noinline__ bool even(unsigned n) { return n == 0 || odd(n - 1); }
__device__ __noinline__ bool odd(unsigned n) { return n != 0 && even(n - 1); }

__global__ void recursion(int *out) { out[threadIdx.x] = 2 * fibonacci(threadIdx.x % 11) + even(threadIdx.x % 9); }

__device__ int twice(int v) { return 2 * v; }
__device__ int square(int v) { return v * v; }
__device__ int negated(int v) { return -v; }
__device__ int (*operations[])(int) = {twice, square, negated};

__global__ void function_pointers(const short *x, int *out) { out[threadIdx.x] = operations[threadIdx.x % 3](x[threadIdx.x]); }

struct Shape {
  __device__ virtual float area() const = 0;
};
struct Square : Shape {
  float side;
  __device__ Square(float side) : side(side) {}
  __device__ float area() const override { return side * side; }
};
struct Circle : Shape {
  float radius;
  __device__ Circle(float radius) : radius(radius) {}
  __device__ float area() const override { return 3.14159265f * radius * radius; }
};
__device__ __noinline__ float measure(const Shape &s) { return s.area(); }

__global__ void virtual_calls(const float *x, float *out) {
  float v = x[threadIdx.x];
  out[threadIdx.x] = v < 0 ? measure(Square(v)) : measure(Circle(v));
}

__device__ int in_global[4] = {10, 20, 30, 40};
__constant__ int in_constant[4] = {-1, -2, -3, -4};
__device__ const char *words[] = {"zero", "one", "two"};
__device__ int *second = &in_global[1];

__device__ __noinline__ int total(const int *p) { return p[0] + p[3] + 1000 * __isShared(p) + 2000 * __isLocal(p) + 4000 * __isConstant(p); }

__global__ void generic_addresses(const int *x, int *out) {
  __shared__ int in_shared[4];
  int t = threadIdx.x, in_local[4] = {t, t, t, 5};
  if (t < 4) in_shared[t] = 7 * t;
  __syncthreads();
  const int *places[] = {x, in_global, in_constant, in_shared, in_local};
  out[t] = total(places[t % 5]) + words[t % 3][1] + *second;
}

__global__ void bytecode(const unsigned char *program, int length, unsigned *out) {
  unsigned v = threadIdx.x;
  for (int i = 0; i < length; i++) {
    switch ((program[i] + threadIdx.x) % 12) {
    case 0: v += 17; break;
    case 1: v *= 31; break;
    case 2: v ^= v >> 3; break;
    case 3: v = ~v; // falls through
    case 4: v -= i; break;
    case 5: if (v & 1) continue; v <<= 2; break;
    case 6: v = __brev(v); break;
    case 7: i++; break;
    case 8: v /= 3; break;
    case 9: if (v % 16 == 0) goto done; break;
    case 10: v |= 0x1010; break;
    }
    v++;
  }
done:
  out[threadIdx.x] = v;
}

struct Node {
  Node *next;
  int value;
};

__global__ void linked_list(int *out) {
  Node *head = nullptr;
  for (int i = 0; i < threadIdx.x % 5; i++) head = new Node{head, i + (int)threadIdx.x};
  int digest = 0;
  while (head) {
    Node *next = head->next;
    digest = 100 * digest + head->value;
    delete head;
    head = next;
  }
  out[threadIdx.x] = digest;
}

struct Packet {
  unsigned kind : 3, length : 13;
  int offset : 9;
  unsigned char payload[12];
};

__global__ void bit_fields(const Packet *in, Packet *out) {
  Packet p = in[threadIdx.x];
  p.kind++, p.length += p.offset, p.offset = -p.offset;
  memset(p.payload + threadIdx.x % 4, p.kind, threadIdx.x % 8);
  out[threadIdx.x].kind = p.kind, out[threadIdx.x].length = p.length, out[threadIdx.x].offset = p.offset;
  memcpy(out[threadIdx.x].payload, p.payload, sizeof p.payload);
}
