// The format of the floating-point type T, and arithmetic that many functions share.
#pragma once
#include "common.h"

#if BITS == 16
#define FRACTION_BITS 10
#elif BITS == 32
#define FRACTION_BITS 23
#else
#define FRACTION_BITS 52
#endif

#define BIAS ((1 << (BITS - FRACTION_BITS - 2)) - 1)
#define SMALLEST_NORMAL_BITS ((U)((U)1 << FRACTION_BITS))
#define INFINITY_BITS ((U)(SIGN_BIT - SMALLEST_NORMAL_BITS))
#define T_INFINITY ((T)INFINITY)
#define T_NAN ((T)NAN)

// The first value for float, the second for double.
#define BY_TYPE(for_float, for_double) ((T)(BITS == 32 ? (for_float) : (for_double)))

HELPER U bits_of(T x) { return AS(U, x); }
HELPER T from_bits(U bits) { return AS(T, bits); }
HELPER bool is_negative(T x) { return AS(I, x) < 0; }
HELPER bool is_infinite(T x) { return ABS(x) == T_INFINITY; }
HELPER bool is_finite(T x) { return ABS(x) < T_INFINITY; }

// Negates `x` if the top bit of `sign` is set.
HELPER T flip_sign(T x, U sign) { return from_bits(bits_of(x) ^ (sign & SIGN_BIT)); }

// 2^n, which must be normal.
HELPER T power_of_two(I n) { return from_bits((U)(n + BIAS) << FRACTION_BITS); }

// x 2^n with one rounding, for x near 1 and n up to twice the exponent range.
HELPER T scale_far(T x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

#if BITS > 16
// The error of the rounded `product` of a and b (Dekker). Without FMA, its last bit may be wrong for double.
HELPER T product_error(T a, T b, T product) {
    if (__weft_has_fma()) return mul_add(a, b, -product);
    U upper = ~(U)0 << (FRACTION_BITS + 2) / 2;
    T a_high = from_bits(bits_of(a) & upper), a_low = a - a_high;
    T b_high = from_bits(bits_of(b) & upper), b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
}

// a b + c, where the two mostly cancel, as if it were fused.
HELPER T cancelling_mul_add(T a, T b, T c) {
    return __weft_has_fma() ? mul_add(a, b, c) : a * b + c + product_error(a, b, a * b);
}

// Whether a sum of squares has neither overflowed nor lost bits to underflow.
HELPER bool is_safe_sum(T sum) {
    U lowest = bits_of(BY_TYPE(0x1p-100, 0x1p-900));
    return bits_of(sum) - lowest < INFINITY_BITS - lowest;
}

// What to multiply the terms of an unsafe sum by, before squaring them.
HELPER T safe_scale(T sum) { return sum < 1 ? BY_TYPE(0x1p100, 0x1p600) : BY_TYPE(0x1p-100, 0x1p-600); }
#endif
