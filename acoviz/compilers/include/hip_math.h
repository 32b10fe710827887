// Arithmetic that the hardware has instructions for. ROCm's versions of sinf, powf and the like are longer.
#pragma once

#define ACOVIZ_BOTH_1(name)                                                   \
  ACOVIZ_INLINE float name##f(float a) { return __builtin_##name##f(a); }     \
  ACOVIZ_INLINE float name(float a) { return __builtin_##name##f(a); }        \
  ACOVIZ_INLINE double name(double a) { return __builtin_##name(a); }
#define ACOVIZ_BOTH_2(name)                                                                \
  ACOVIZ_INLINE float name##f(float a, float b) { return __builtin_##name##f(a, b); }      \
  ACOVIZ_INLINE float name(float a, float b) { return __builtin_##name##f(a, b); }         \
  ACOVIZ_INLINE double name(double a, double b) { return __builtin_##name(a, b); }
ACOVIZ_BOTH_1(sqrt) ACOVIZ_BOTH_1(fabs) ACOVIZ_BOTH_1(floor) ACOVIZ_BOTH_1(ceil) ACOVIZ_BOTH_1(trunc)
ACOVIZ_BOTH_1(rint) ACOVIZ_BOTH_1(round) ACOVIZ_BOTH_1(nearbyint)
ACOVIZ_BOTH_2(fmin) ACOVIZ_BOTH_2(fmax) ACOVIZ_BOTH_2(copysign) ACOVIZ_BOTH_2(fmod)

#define ACOVIZ_SINGLE(name, value)                          \
  ACOVIZ_INLINE float name##f(float a) { return value; }    \
  ACOVIZ_INLINE float name(float a) { return value; }
ACOVIZ_SINGLE(exp, __builtin_expf(a)) ACOVIZ_SINGLE(exp2, __builtin_exp2f(a))
ACOVIZ_SINGLE(log, __builtin_logf(a)) ACOVIZ_SINGLE(log2, __builtin_log2f(a)) ACOVIZ_SINGLE(log10, __builtin_log10f(a))
ACOVIZ_SINGLE(sin, __builtin_sinf(a)) ACOVIZ_SINGLE(cos, __builtin_cosf(a))
ACOVIZ_SINGLE(rsqrt, __builtin_amdgcn_rsqf(a)) ACOVIZ_SINGLE(tanh, 1 - 2 / (__builtin_expf(2 * a) + 1))
ACOVIZ_INLINE float powf(float a, float b) { return __builtin_exp2f(b * __builtin_log2f(a)); }
ACOVIZ_INLINE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
ACOVIZ_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
ACOVIZ_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
ACOVIZ_INLINE float __expf(float a) { return __builtin_amdgcn_exp2f(a * 1.442695f); }
ACOVIZ_INLINE float __logf(float a) { return __builtin_amdgcn_logf(a) * 0.6931472f; }
ACOVIZ_INLINE float __sinf(float a) { return __builtin_sinf(a); }
ACOVIZ_INLINE float __cosf(float a) { return __builtin_cosf(a); }
ACOVIZ_INLINE float __fdividef(float a, float b) { return a * __builtin_amdgcn_rcpf(b); }
ACOVIZ_INLINE float __powf(float a, float b) { return powf(a, b); }
ACOVIZ_INLINE float __fsqrt_rn(float a) { return sqrtf(a); }
ACOVIZ_INLINE float __frsqrt_rn(float a) { return rsqrtf(a); }
ACOVIZ_INLINE void sincosf(float a, float *sine, float *cosine) { *sine = sinf(a), *cosine = cosf(a); }
#define ACOVIZ_TEST(name)                                              \
  ACOVIZ_INLINE bool name(float a) { return __builtin_##name(a); }     \
  ACOVIZ_INLINE bool name(double a) { return __builtin_##name(a); }
ACOVIZ_TEST(isnan) ACOVIZ_TEST(isinf) ACOVIZ_TEST(isfinite) ACOVIZ_TEST(signbit)

// These have no short form, so they stay calls.
#define ACOVIZ_CALL_1(name) extern "C" __device__ float name##f(float); extern "C" __device__ double name(double);
#define ACOVIZ_CALL_2(name) \
  extern "C" __device__ float name##f(float, float); extern "C" __device__ double name(double, double);
ACOVIZ_CALL_1(tan) ACOVIZ_CALL_1(asin) ACOVIZ_CALL_1(acos) ACOVIZ_CALL_1(atan) ACOVIZ_CALL_1(sinh) ACOVIZ_CALL_1(cosh)
ACOVIZ_CALL_1(erf) ACOVIZ_CALL_1(erfc) ACOVIZ_CALL_1(expm1) ACOVIZ_CALL_1(log1p) ACOVIZ_CALL_1(cbrt)
ACOVIZ_CALL_2(atan2) ACOVIZ_CALL_2(hypot)
extern "C" __device__ double pow(double, double);

#define ACOVIZ_ORDERED(T)                                       \
  ACOVIZ_ANYWHERE T min(T a, T b) { return b < a ? b : a; }     \
  ACOVIZ_ANYWHERE T max(T a, T b) { return a < b ? b : a; }
ACOVIZ_ORDERED(int) ACOVIZ_ORDERED(unsigned) ACOVIZ_ORDERED(long) ACOVIZ_ORDERED(unsigned long)
ACOVIZ_ORDERED(long long) ACOVIZ_ORDERED(unsigned long long)
ACOVIZ_ANYWHERE unsigned min(unsigned a, int b) { return min(a, unsigned(b)); }
ACOVIZ_ANYWHERE unsigned min(int a, unsigned b) { return min(unsigned(a), b); }
ACOVIZ_ANYWHERE unsigned max(unsigned a, int b) { return max(a, unsigned(b)); }
ACOVIZ_ANYWHERE unsigned max(int a, unsigned b) { return max(unsigned(a), b); }
ACOVIZ_INLINE float min(float a, float b) { return fminf(a, b); }
ACOVIZ_INLINE float max(float a, float b) { return fmaxf(a, b); }
ACOVIZ_INLINE double min(double a, double b) { return fmin(a, b); }
ACOVIZ_INLINE double max(double a, double b) { return fmax(a, b); }
ACOVIZ_INLINE int abs(int a) { return a < 0 ? -a : a; }

ACOVIZ_INLINE int __popc(unsigned a) { return __builtin_popcount(a); }
ACOVIZ_INLINE int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
ACOVIZ_INLINE int __clz(unsigned a) { return a ? __builtin_clz(a) : 32; }
ACOVIZ_INLINE int __ffs(int a) { return __builtin_ffs(a); }
ACOVIZ_INLINE int __ffsll(long long a) { return __builtin_ffsll(a); }
ACOVIZ_INLINE int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
ACOVIZ_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
ACOVIZ_INLINE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
ACOVIZ_INLINE unsigned __brev(unsigned a) { return __builtin_bitreverse32(a); }
ACOVIZ_INLINE unsigned __bitextract_u32(unsigned a, unsigned at, unsigned width) {
  return __builtin_amdgcn_ubfe(a, at, width);
}
ACOVIZ_INLINE int __float_as_int(float a) { return __builtin_bit_cast(int, a); }
ACOVIZ_INLINE unsigned __float_as_uint(float a) { return __builtin_bit_cast(unsigned, a); }
ACOVIZ_INLINE float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
ACOVIZ_INLINE float __uint_as_float(unsigned a) { return __builtin_bit_cast(float, a); }
ACOVIZ_INLINE long long __double_as_longlong(double a) { return __builtin_bit_cast(long long, a); }
ACOVIZ_INLINE double __longlong_as_double(long long a) { return __builtin_bit_cast(double, a); }

// For the headers of the 16-bit types.
#define ACOVIZ_HALF_ARITHMETIC(T, end)                               \
  ACOVIZ_INLINE T __hadd##end(T __a, T __b) { return __a + __b; }    \
  ACOVIZ_INLINE T __hsub##end(T __a, T __b) { return __a - __b; }    \
  ACOVIZ_INLINE T __hmul##end(T __a, T __b) { return __a * __b; }    \
  ACOVIZ_INLINE T __hfma##end(T __a, T __b, T __c) { return __a * __b + __c; }
