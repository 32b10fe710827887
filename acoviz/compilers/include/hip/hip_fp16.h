// Stands in for ROCm's header: 16-bit floats, as clang's own types.
// The user's macros are in force here, so parameters have reserved names.
#pragma once
#include "hip_runtime.h"

using __half = _Float16;
using __half2 = _Float16 __attribute__((ext_vector_type(2)));
using half = __half;
using half2 = __half2;

ACOVIZ_ANYWHERE float __half2float(half __a) { return __a; }
ACOVIZ_ANYWHERE half __float2half(float __a) { return __a; }
ACOVIZ_ANYWHERE half __float2half_rn(float __a) { return __a; }
ACOVIZ_ANYWHERE half2 make_half2(half __a, half __b) { return {__a, __b}; }
ACOVIZ_ANYWHERE half2 __halves2half2(half __a, half __b) { return {__a, __b}; }
ACOVIZ_ANYWHERE half2 __floats2half2_rn(float __a, float __b) { return {half(__a), half(__b)}; }
ACOVIZ_ANYWHERE half2 __float2half2_rn(float __a) { return {half(__a), half(__a)}; }
ACOVIZ_ANYWHERE half2 __float22half2_rn(float2 __a) { return {half(__a.x), half(__a.y)}; }
ACOVIZ_ANYWHERE float2 __half22float2(half2 __a) { return {__a.x, __a.y}; }
ACOVIZ_ANYWHERE float __low2float(half2 __a) { return __a.x; }
ACOVIZ_ANYWHERE float __high2float(half2 __a) { return __a.y; }
ACOVIZ_HALF_ARITHMETIC(half, ) ACOVIZ_HALF_ARITHMETIC(half2, 2)
