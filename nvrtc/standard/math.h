#include "float.h"
#include "limits.h"

#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#define HUGE_VALF INFINITY
#define HUGE_VAL __builtin_bit_cast(double, 0x7ff0000000000000LL)
#define HUGE_VALL HUGE_VAL

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MIN
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0

#define M_E 2.718281828459045235
#define M_LOG2E 1.442695040888963407
#define M_LOG10E 0.434294481903251828
#define M_LN2 0.693147180559945309
#define M_LN10 2.302585092994045684
#define M_PI 3.141592653589793238
#define M_PI_2 1.570796326794896619
#define M_PI_4 0.785398163397448310
#define M_1_PI 0.318309886183790672
#define M_2_PI 0.636619772367581343
#define M_2_SQRTPI 1.128379167095512574
#define M_SQRT2 1.414213562373095049
#define M_SQRT1_2 0.707106781186547524

typedef float float_t;
typedef double double_t;

// The compiler has the functions for float and for double. C++ also takes integers, and a
// float beside a double, and then computes in double. promoted<A...> exists for just those cases.
namespace cugo_math {
template <class T> struct rank { enum { value = -100 }; };
template <> struct rank<float> { enum { value = 1 }; };
template <> struct rank<double> { enum { value = 2 }; };
#define CUGO_INTEGER(T) template <> struct rank<T> { enum { value = 20 }; };
CUGO_INTEGER(bool) CUGO_INTEGER(char) CUGO_INTEGER(signed char) CUGO_INTEGER(unsigned char)
CUGO_INTEGER(short) CUGO_INTEGER(unsigned short) CUGO_INTEGER(int) CUGO_INTEGER(unsigned)
CUGO_INTEGER(long) CUGO_INTEGER(unsigned long) CUGO_INTEGER(long long) CUGO_INTEGER(unsigned long long)
#undef CUGO_INTEGER
template <bool> struct double_if {};
template <> struct double_if<true> { typedef double type; };
template <class A, class B = A, class C = A, int sum = rank<A>::value + rank<B>::value + rank<C>::value>
using promoted = typename double_if<(sum > 3 && sum != 6)>::type;
template <class T> using floating = typename double_if<(rank<T>::value == 1 || rank<T>::value == 2)>::type;
}

#define CUGO_STD(f) namespace std { using ::f; }
#define CUGO_TEST(f) \
  template <class A, class D = cugo_math::promoted<A>> __device__ inline auto f(A a) -> decltype(f(D())) { return f(D(a)); }
#define CUGO_UNARY(name) CUGO_TEST(name) CUGO_STD(name) CUGO_STD(name##f)
#define CUGO_BINARY(name) \
  template <class A, class B, class D = cugo_math::promoted<A, B>> __device__ inline D name(A a, B b) { return name(D(a), D(b)); } \
  CUGO_STD(name) CUGO_STD(name##f)
#define CUGO_SCALE(name, N) \
  template <class A, class D = cugo_math::promoted<A>> __device__ inline D name(A a, N n) { return name(D(a), n); } \
  CUGO_STD(name) CUGO_STD(name##f)
#define CUGO_ORDER(name, test) \
  template <class A, class B, class = decltype(A() < B())> __device__ inline bool name(A a, B b) { return test; } \
  CUGO_STD(name)

CUGO_UNARY(acos) CUGO_UNARY(acosh) CUGO_UNARY(asin) CUGO_UNARY(asinh) CUGO_UNARY(atan) CUGO_UNARY(atanh)
CUGO_UNARY(cos) CUGO_UNARY(cosh) CUGO_UNARY(sin) CUGO_UNARY(sinh) CUGO_UNARY(tan) CUGO_UNARY(tanh)
CUGO_UNARY(exp) CUGO_UNARY(exp2) CUGO_UNARY(expm1) CUGO_UNARY(log) CUGO_UNARY(log10) CUGO_UNARY(log1p)
CUGO_UNARY(log2) CUGO_UNARY(logb) CUGO_UNARY(ilogb) CUGO_UNARY(sqrt) CUGO_UNARY(cbrt) CUGO_UNARY(fabs)
CUGO_UNARY(erf) CUGO_UNARY(erfc) CUGO_UNARY(lgamma) CUGO_UNARY(tgamma)
CUGO_UNARY(ceil) CUGO_UNARY(floor) CUGO_UNARY(trunc) CUGO_UNARY(nearbyint)
CUGO_UNARY(round) CUGO_UNARY(lround) CUGO_UNARY(llround) CUGO_UNARY(rint) CUGO_UNARY(lrint) CUGO_UNARY(llrint)
CUGO_BINARY(atan2) CUGO_BINARY(pow) CUGO_BINARY(hypot) CUGO_BINARY(fmod) CUGO_BINARY(remainder)
CUGO_BINARY(fdim) CUGO_BINARY(fmax) CUGO_BINARY(fmin) CUGO_BINARY(copysign) CUGO_BINARY(nextafter)
CUGO_SCALE(ldexp, int) CUGO_SCALE(scalbn, int) CUGO_SCALE(scalbln, long) CUGO_SCALE(frexp, int *)
CUGO_TEST(isnan) CUGO_TEST(isinf) CUGO_TEST(isfinite) CUGO_TEST(signbit)
CUGO_ORDER(isgreater, a > b) CUGO_ORDER(isgreaterequal, a >= b) CUGO_ORDER(isless, a < b) CUGO_ORDER(islessequal, a <= b)
CUGO_ORDER(islessgreater, a < b || a > b) CUGO_ORDER(isunordered, a != a || b != b)

template <class A, class B, class C, class D = cugo_math::promoted<A, B, C>>
__device__ inline D fma(A a, B b, C c) { return fma(D(a), D(b), D(c)); }

template <class T, class = cugo_math::floating<T>> __device__ inline int fpclassify(T x) {
  if (isnan(x)) return FP_NAN;
  if (isinf(x)) return FP_INFINITE;
  if (x == 0) return FP_ZERO;
  return fabs(x) < (sizeof(T) == sizeof(float) ? FLT_MIN : T(DBL_MIN)) ? FP_SUBNORMAL : FP_NORMAL;
}

template <class T, class = cugo_math::floating<T>> __device__ inline bool isnormal(T x) { return fpclassify(x) == FP_NORMAL; }

CUGO_STD(abs) CUGO_STD(isnan) CUGO_STD(isinf) CUGO_STD(isfinite) CUGO_STD(signbit) CUGO_STD(fpclassify) CUGO_STD(isnormal)
CUGO_STD(fma) CUGO_STD(fmaf) CUGO_STD(modf) CUGO_STD(modff) CUGO_STD(remquo) CUGO_STD(remquof) CUGO_STD(nan) CUGO_STD(nanf)
CUGO_STD(float_t) CUGO_STD(double_t)

#undef CUGO_ORDER
#undef CUGO_SCALE
#undef CUGO_BINARY
#undef CUGO_UNARY
#undef CUGO_TEST
#undef CUGO_STD
