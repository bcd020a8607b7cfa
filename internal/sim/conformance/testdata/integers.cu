// Hashes, modular arithmetic and bits.

typedef unsigned long long u64;

__device__ u64 mulmod(u64 a, u64 b, u64 m) {
  u64 sum = 0;
  for (a %= m; b; b >>= 1) {
    if (b & 1) sum = sum >= m - a ? sum - (m - a) : sum + a;
    a = a >= m - a ? a - (m - a) : a + a;
  }
  return sum;
}

__global__ void modular_power(const u64 *x, u64 *out, u64 modulus) {
  u64 base = x[2 * threadIdx.x], result = 1;
  for (u64 exponent = x[2 * threadIdx.x + 1] >> 48; exponent; exponent >>= 1) {
    if (exponent & 1) result = mulmod(result, base, modulus);
    base = mulmod(base, base, modulus);
  }
  out[threadIdx.x] = result;
}

// A product modulo 2^64 - 2^32 + 1.
__device__ u64 goldilocks(u64 a, u64 b) {
  const u64 p = 0xffffffff00000001, wrap = 0xffffffff;
  u64 low = a * b, high = __umul64hi(a, b), t = low - (high >> 32);
  if (low < high >> 32) t -= wrap;
  u64 r = t + (high & wrap) * wrap;
  if (r < t) r += wrap;
  return r >= p ? r - p : r;
}

__global__ void polynomial_mod(const u64 *coefficients, int n, u64 *out) {
  u64 value = 1;
  for (int i = 0; i < n; i++) value = goldilocks(value ^ coefficients[i], threadIdx.x + 0x123456789abcULL);
  out[threadIdx.x] = value;
}

// A 128-bit product and sum, by carry chains.
__global__ void multiword(const unsigned *x, unsigned *out) {
  const unsigned *a = x + 4 * threadIdx.x;
  unsigned r0, r1, r2, r3;
  asm("mul.lo.u32 %0, %4, %6;\n\t"
      "mul.hi.u32 %1, %4, %6;\n\t"
      "mad.lo.cc.u32 %1, %5, %6, %1;\n\t"
      "madc.hi.u32 %2, %5, %6, 0;\n\t"
      "mad.lo.cc.u32 %1, %4, %7, %1;\n\t"
      "madc.hi.cc.u32 %2, %4, %7, %2;\n\t"
      "addc.u32 %3, 0, 0;\n\t"
      "mad.lo.cc.u32 %2, %5, %7, %2;\n\t"
      "madc.hi.u32 %3, %5, %7, %3;\n\t"
      "sub.cc.u32 %0, %0, %7;\n\t"
      "subc.cc.u32 %1, %1, %6;\n\t"
      "subc.cc.u32 %2, %2, %5;\n\t"
      "subc.u32 %3, %3, %4;"
      : "=&r"(r0), "=&r"(r1), "=&r"(r2), "=&r"(r3)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
  ((uint4 *)out)[threadIdx.x] = make_uint4(r0, r1, r2, r3);
}

__global__ void gcd_and_division(const long long *x, long long *out) {
  long long a = x[2 * threadIdx.x] >> threadIdx.x % 40, b = x[2 * threadIdx.x + 1] >> threadIdx.x % 60 | 1;
  long long *o = out + 6 * threadIdx.x;
  o[0] = a / b, o[1] = a % b, o[2] = a / 1000003, o[3] = (int)a / (short)b, o[4] = (unsigned char)a % (unsigned char)b;
  for (a = llabs(a), b = llabs(b); b;) {
    long long rest = a % b;
    a = b, b = rest;
  }
  o[5] = a;
}

__global__ void collatz(const unsigned *x, unsigned short *steps) {
  unsigned short count = 0;
  for (u64 n = x[threadIdx.x] % 100000 + 1; n != 1; count++) n = n % 2 ? 3 * n + 1 : n / 2;
  steps[threadIdx.x] = count;
}

__global__ void hash_bytes(const unsigned char *data, int length, u64 *fnv, unsigned *crc) {
  __shared__ unsigned table[256];
  for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) {
    unsigned c = i;
    for (int bit = 0; bit < 8; bit++) c = c & 1 ? 0xedb88320 ^ c >> 1 : c >> 1;
    table[i] = c;
  }
  __syncthreads();
  u64 h = 14695981039346656037ULL;
  unsigned c = ~0u;
  for (int i = 0; i < length; i++) {
    unsigned char byte = data[threadIdx.x * length + i];
    h = (h ^ byte) * 1099511628211ULL;
    c = table[(c ^ byte) & 255] ^ c >> 8;
  }
  fnv[threadIdx.x] = h;
  crc[threadIdx.x] = ~c;
}

__device__ __forceinline__ unsigned rotate(unsigned x, int n) { return x << n | x >> (32 - n); }

__global__ void sha1_block(const unsigned *blocks, unsigned *digests) {
  unsigned w[80], start[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}, h[5];
  for (int i = 0; i < 16; i++) w[i] = __byte_perm(blocks[16 * threadIdx.x + i], 0, 0x0123);
#pragma unroll 1
  for (int i = 16; i < 80; i++) w[i] = rotate(w[i - 3] ^ w[i - 8] ^ w[i - 14] ^ w[i - 16], 1);
  memcpy(h, start, sizeof h);
#pragma unroll 1
  for (int i = 0; i < 80; i++) {
    unsigned f;
    switch (i / 20) {
    case 0: f = ((h[1] & h[2]) | (~h[1] & h[3])) + 0x5a827999; break;
    case 1: f = (h[1] ^ h[2] ^ h[3]) + 0x6ed9eba1; break;
    case 2: f = ((h[1] & h[2]) | (h[1] & h[3]) | (h[2] & h[3])) + 0x8f1bbcdc; break;
    default: f = (h[1] ^ h[2] ^ h[3]) + 0xca62c1d6;
    }
    f += rotate(h[0], 5) + h[4] + w[i];
    h[4] = h[3], h[3] = h[2], h[2] = rotate(h[1], 30), h[1] = h[0], h[0] = f;
  }
  for (int i = 0; i < 5; i++) digests[5 * threadIdx.x + i] = h[i] + start[i];
}

__global__ void xoshiro(u64 seed, double *uniform) {
  u64 s[4], z = seed + threadIdx.x;
  for (u64 &word : s) {
    word = z += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word ^= word >> 31;
  }
  for (int i = 0; i < 8; i++) {
    u64 five = s[1] * 5, t = s[1] << 17;
    uniform[8 * threadIdx.x + i] = ((five << 7 | five >> 57) * 9 >> 11) * 0x1p-53;
    s[2] ^= s[0], s[3] ^= s[1], s[1] ^= s[2], s[0] ^= s[3], s[2] ^= t;
    s[3] = s[3] << (i + 40) | s[3] >> (24 - i);
  }
}

// Whatever the order of insertion, every key is found and no other.
__global__ void hash_table(const unsigned *keys, int *found) {
  __shared__ unsigned slots[512];
  slots[threadIdx.x] = slots[threadIdx.x + 256] = 0;
  __syncthreads();
  unsigned key = keys[threadIdx.x] % 1000 + 1, slot = key * 2654435761u >> 23;
  for (unsigned old; (old = atomicCAS(&slots[slot], 0, key)) && old != key;) slot = (slot + 1) % 512;
  __syncthreads();
  key = threadIdx.x + 1;
  for (slot = key * 2654435761u >> 23; slots[slot] && slots[slot] != key;) slot = (slot + 1) % 512;
  found[threadIdx.x] = slots[slot] == key;
}

__global__ void bit_functions(const u64 *x, u64 *out) {
  u64 v = x[threadIdx.x] >> threadIdx.x % 64;
  unsigned a = x[threadIdx.x], b = x[threadIdx.x] >> 32;
  u64 results[] = {
      (u64)__popcll(v), (u64)__clzll(v), (u64)__ffsll(v), __brevll(v), (u64)__clz(v), __brev(a), (u64)__mul64hi(v, ~v),
      __umulhi(a, b), (u64)__mul24(a, b), __usad(a, b, 3), (u64)__hadd((int)a, (int)b), __urhadd(a, b), __funnelshift_l(a, b, v),
      __funnelshift_rc(a, b, v & 63), __byte_perm(a, b, v), (u64)__dp2a_lo((int)a, (int)b, 1), __vadd4(a, b), __vsubss2(a, b),
      __vabsdiffu4(a, b), __vmaxs4(a, b), __vminu2(a, b), __vcmpgtu4(a, b), __vavgu4(a, b), __vsadu4(a, b), __vaddus4(a, b),
      __vabs2(a), __vsetlts2(a, b), (u64)(signed char)a, (u64)((short)a >> 3), a >> 7 & 0x1ff};
  for (int i = 0; i < 30; i++) out[30 * threadIdx.x + i] = results[i];
}
