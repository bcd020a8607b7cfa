#include "limits.h"
#include "stddef.h"

// The types are those that the toolkit's headers declare, so that a source can include both.
#define CUGO_TYPE(name, type) typedef type name; namespace std { using ::name; }
#define CUGO_WIDTH(bits, type) \
  CUGO_TYPE(int##bits##_t, signed type) CUGO_TYPE(uint##bits##_t, unsigned type) \
  CUGO_TYPE(int_least##bits##_t, signed type) CUGO_TYPE(uint_least##bits##_t, unsigned type) \
  CUGO_TYPE(int_fast##bits##_t, signed type) CUGO_TYPE(uint_fast##bits##_t, unsigned type)
CUGO_WIDTH(8, char)
CUGO_WIDTH(16, short)
CUGO_WIDTH(32, int)
CUGO_WIDTH(64, long long)
CUGO_TYPE(intptr_t, int64_t)
CUGO_TYPE(uintptr_t, uint64_t)
CUGO_TYPE(intmax_t, int64_t)
CUGO_TYPE(uintmax_t, uint64_t)
#undef CUGO_WIDTH
#undef CUGO_TYPE

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT_LEAST8_MIN SCHAR_MIN
#define INT_LEAST8_MAX SCHAR_MAX
#define UINT_LEAST8_MAX UCHAR_MAX
#define INT_FAST8_MIN SCHAR_MIN
#define INT_FAST8_MAX SCHAR_MAX
#define UINT_FAST8_MAX UCHAR_MAX

#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT_LEAST16_MIN SHRT_MIN
#define INT_LEAST16_MAX SHRT_MAX
#define UINT_LEAST16_MAX USHRT_MAX
#define INT_FAST16_MIN SHRT_MIN
#define INT_FAST16_MAX SHRT_MAX
#define UINT_FAST16_MAX USHRT_MAX

#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT_LEAST32_MIN INT_MIN
#define INT_LEAST32_MAX INT_MAX
#define UINT_LEAST32_MAX UINT_MAX
#define INT_FAST32_MIN INT_MIN
#define INT_FAST32_MAX INT_MAX
#define UINT_FAST32_MAX UINT_MAX

#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define INT_LEAST64_MIN LLONG_MIN
#define INT_LEAST64_MAX LLONG_MAX
#define UINT_LEAST64_MAX ULLONG_MAX
#define INT_FAST64_MIN LLONG_MIN
#define INT_FAST64_MAX LLONG_MAX
#define UINT_FAST64_MAX ULLONG_MAX

#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
#define SIG_ATOMIC_MIN INT_MIN
#define SIG_ATOMIC_MAX INT_MAX
#if L'\0' - 1 > 0
#define WCHAR_MIN 0
#else
#define WCHAR_MIN INT_MIN
#endif
#ifndef __LP64__
#define WCHAR_MAX USHRT_MAX
#elif WCHAR_MIN == 0
#define WCHAR_MAX UINT_MAX
#else
#define WCHAR_MAX INT_MAX
#endif
#define WINT_MIN 0u
#define WINT_MAX UINT_MAX

#define INT8_C(n) n
#define INT16_C(n) n
#define INT32_C(n) n
#define INT64_C(n) n##LL
#define INTMAX_C(n) n##LL
#define UINT8_C(n) n
#define UINT16_C(n) n
#define UINT32_C(n) n##U
#define UINT64_C(n) n##ULL
#define UINTMAX_C(n) n##ULL
