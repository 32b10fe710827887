// Stands in for ROCm's header: bfloat16, as clang's own type.
// The user's macros are in force here, so parameters have reserved names.
#pragma once
#include "hip_runtime.h"

using __hip_bfloat16 = __bf16;
using __hip_bfloat162 = __bf16 __attribute__((ext_vector_type(2)));

ACOVIZ_ANYWHERE float __bfloat162float(__hip_bfloat16 __a) { return __a; }
ACOVIZ_ANYWHERE __hip_bfloat16 __float2bfloat16(float __a) { return __hip_bfloat16(__a); }
ACOVIZ_ANYWHERE __hip_bfloat162 __halves2bfloat162(__hip_bfloat16 __a, __hip_bfloat16 __b) { return {__a, __b}; }
ACOVIZ_ANYWHERE __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 __a) { return {__a, __a}; }
ACOVIZ_ANYWHERE __hip_bfloat162 __float22bfloat162_rn(float2 __a) { return {__bf16(__a.x), __bf16(__a.y)}; }
ACOVIZ_ANYWHERE float2 __bfloat1622float2(__hip_bfloat162 __a) { return {float(__a.x), float(__a.y)}; }
ACOVIZ_ANYWHERE float __low2float(__hip_bfloat162 __a) { return __a.x; }
ACOVIZ_ANYWHERE float __high2float(__hip_bfloat162 __a) { return __a.y; }
ACOVIZ_HALF_ARITHMETIC(__hip_bfloat16, ) ACOVIZ_HALF_ARITHMETIC(__hip_bfloat162, 2)
