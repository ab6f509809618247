// What every unit starts with. A unit that is compiled for several types gets T, BITS, SIGNED and REAL from build.rs.
#pragma once

#include <opencl-c-base.h>

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#include "primitives.h"

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

#define AS(type, x) __builtin_astype(x, type)
#define CONVERT(type, x) __builtin_convertvector(x, type)
#define RARELY(condition) __builtin_expect(condition, 0)

#define ABS __builtin_elementwise_abs
#define CEIL __builtin_elementwise_ceil
#define COPYSIGN __builtin_elementwise_copysign
#define FLOOR __builtin_elementwise_floor
#define FMA __builtin_elementwise_fma
#define FMAX __builtin_elementwise_maxnum
#define FMIN __builtin_elementwise_minnum
#define RINT __builtin_elementwise_rint
#define SQRT __builtin_elementwise_sqrt
#define TRUNC __builtin_elementwise_trunc

// One instruction each. They give `b` if either is NaN.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

// Fused exactly when __weft_has_fma().
#define DEFINE_MUL_ADD(type) \
    HELPER type mul_add(type a, type b, type c) { _Pragma("OPENCL FP_CONTRACT ON") return a * b + c; }
DEFINE_MUL_ADD(float)
DEFINE_MUL_ADD(float4)
DEFINE_MUL_ADD(double)

// I and U are the signed and unsigned integers as wide as T.
#ifdef T
#if BITS == 8
#define I char
#elif BITS == 16
#define I short
#elif BITS == 32
#define I int
#else
#define I long
#endif
#define U PASTE(u, I)
#define SIGN_BIT ((U)((U)1 << (BITS - 1)))
#define T_MIN ((T)(SIGNED ? SIGN_BIT : 0))
#define T_MAX ((T)~T_MIN)
#endif
