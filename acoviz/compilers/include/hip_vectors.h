// float4 and its kin.
#pragma once

template <class T, int N> struct HIP_vector_type;
template <class T> struct HIP_vector_type<T, 1> { T x; };
template <class T> struct HIP_vector_type<T, 3> { T x, y, z; };

// A plain struct is copied as bytes, which keeps arrays of it in scratch memory. These are copied as one vector.
// Code that needs a trivial copy, as in a union, gets the plain ones.
#ifdef ACOVIZ_PLAIN_VECTORS
#define ACOVIZ_COPY(N)
#else
#define ACOVIZ_COPY(N)                                                                        \
  typedef T Native __attribute__((ext_vector_type(N), may_alias));                            \
  ACOVIZ_ANYWHERE HIP_vector_type(const HIP_vector_type &other) { *this = other; } \
  ACOVIZ_ANYWHERE HIP_vector_type &operator=(const HIP_vector_type &other) {        \
    *(Native *)this = *(const Native *)&other;                                                \
    return *this;                                                                             \
  }
#endif
template <class T> struct [[clang::trivial_abi]] alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
  T x, y;
  HIP_vector_type() = default;
  ACOVIZ_ANYWHERE constexpr HIP_vector_type(T x, T y = T()) : x(x), y(y) {}
  ACOVIZ_COPY(2)
};
template <class T> struct [[clang::trivial_abi]] alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
  T x, y, z, w;
  HIP_vector_type() = default;
  ACOVIZ_ANYWHERE constexpr HIP_vector_type(T x, T y = T(), T z = T(), T w = T()) : x(x), y(y), z(z), w(w) {}
  ACOVIZ_COPY(4)
};

#define ACOVIZ_VECTOR HIP_vector_type<T, N>
#define ACOVIZ_OPERATOR(op)                                                                              \
  template <class T, int N> ACOVIZ_ANYWHERE ACOVIZ_VECTOR &operator op##=(ACOVIZ_VECTOR &a, ACOVIZ_VECTOR b) { \
    a.x op##= b.x;                                                                                       \
    if constexpr (N > 1) a.y op##= b.y;                                                                  \
    if constexpr (N > 2) a.z op##= b.z;                                                                  \
    if constexpr (N > 3) a.w op##= b.w;                                                                  \
    return a;                                                                                            \
  }                                                                                                      \
  template <class T, int N> ACOVIZ_ANYWHERE ACOVIZ_VECTOR &operator op##=(ACOVIZ_VECTOR &a, decltype(T()) b) { \
    return a op##= acoviz_splat<T, N>(b);                                                                \
  }                                                                                                      \
  template <class T, int N> ACOVIZ_ANYWHERE ACOVIZ_VECTOR operator op(ACOVIZ_VECTOR a, ACOVIZ_VECTOR b) { return a op##= b; } \
  template <class T, int N> ACOVIZ_ANYWHERE ACOVIZ_VECTOR operator op(ACOVIZ_VECTOR a, decltype(T()) b) { return a op##= b; } \
  template <class T, int N> ACOVIZ_ANYWHERE ACOVIZ_VECTOR operator op(decltype(T()) a, ACOVIZ_VECTOR b) { \
    return acoviz_splat<T, N>(a) op b;                                                                   \
  }

template <class T, int N> ACOVIZ_ANYWHERE ACOVIZ_VECTOR acoviz_splat(T value) {
  ACOVIZ_VECTOR all{value};
  if constexpr (N > 1) all.y = value;
  if constexpr (N > 2) all.z = value;
  if constexpr (N > 3) all.w = value;
  return all;
}
ACOVIZ_OPERATOR(+) ACOVIZ_OPERATOR(-) ACOVIZ_OPERATOR(*) ACOVIZ_OPERATOR(/)

#define ACOVIZ_VECTORS(name, T)                                                       \
  using name##1 = HIP_vector_type<T, 1>;                                              \
  using name##2 = HIP_vector_type<T, 2>;                                              \
  using name##3 = HIP_vector_type<T, 3>;                                              \
  using name##4 = HIP_vector_type<T, 4>;                                              \
  ACOVIZ_ANYWHERE name##1 make_##name##1(T x) { return {x}; }                         \
  ACOVIZ_ANYWHERE name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
  ACOVIZ_ANYWHERE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }         \
  ACOVIZ_ANYWHERE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
ACOVIZ_VECTORS(char, char) ACOVIZ_VECTORS(uchar, unsigned char)
ACOVIZ_VECTORS(short, short) ACOVIZ_VECTORS(ushort, unsigned short)
ACOVIZ_VECTORS(int, int) ACOVIZ_VECTORS(uint, unsigned)
ACOVIZ_VECTORS(long, long) ACOVIZ_VECTORS(ulong, unsigned long)
ACOVIZ_VECTORS(longlong, long long) ACOVIZ_VECTORS(ulonglong, unsigned long long)
ACOVIZ_VECTORS(float, float) ACOVIZ_VECTORS(double, double)

using uint = unsigned;
using ushort = unsigned short;
using uchar = unsigned char;

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
