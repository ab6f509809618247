// Exponentials and hyperbolic functions.
#include "maths.h"

BUILTIN T exp(T x) { return evaluate(reduce_exp(x), x, 1); }

BUILTIN T exp2(T x) {
    T rounded = x + ROUNDER;
    return evaluate((struct exponential){rounded, (x - (rounded - ROUNDER)) * (T)M_LN2}, x, M_LOG2E);
}

BUILTIN T exp10(T x) {
    T rounded = mul_add(x, (T)(M_LN10 / M_LN2), ROUNDER), n = rounded - ROUNDER;
    T log10_2_high = BY_TYPE(0x1.344p-2, 0x1.34413509fp-2);
    T log10_2_low = BY_TYPE(0x1.3509f79fef312p-18, 0x1.e7fbcc47c4acdp-40);
    T r = mul_add(n, -log10_2_low, mul_add(n, -log10_2_high, x));
    return evaluate((struct exponential){rounded, r * (T)M_LN10}, x, M_LOG10E);
}

// (e^x - 1) / 2, which stays finite a little further than e^x. `x` is at least -2 FRACTION_BITS.
HELPER T half_expm1(T x) {
    struct exponential e = reduce_exp(x);
    T scale = scale_of(e, -1);
    return mul_add(scale, small_expm1(e.r), scale - (T)0.5);
}

// Below this magnitude, an odd function with slope 1 rounds to its argument.
#define NEGLIGIBLE BY_TYPE(0x1p-26, 0x1p-55)

BUILTIN T expm1(T x) {
    T limited = GREATER((T)(-2 * FRACTION_BITS), x);
    T result = 2 * half_expm1(LESSER(BY_TYPE(89, 710), limited));
    return ABS(x) < NEGLIGIBLE ? x : result;
}

// e^a / 2, where e^a may overflow.
HELPER T large_half_exp(T a) {
    struct exponential e = reduce_exp(LESSER(EXP_SATURATED, a));
    return scale_far(1 + small_expm1(e.r), bits_of(e.rounded) - bits_of(ROUNDER) - 1);
}

BUILTIN T sinh(T x) {
    T a = ABS(x), t = half_expm1(a);
    T result = a < NEGLIGIBLE ? a : t + t / mul_add(t, (T)2, (T)1);
    if (RARELY(a > EXP_NORMAL)) result = large_half_exp(a);
    return COPYSIGN(result, x);
}

BUILTIN T cosh(T x) {
    T a = ABS(x), t = half_expm1(a) + (T)0.5;
    T result = t + (T)0.25 / t;
    if (RARELY(a > EXP_NORMAL)) result = large_half_exp(a);
    return result;
}

BUILTIN T tanh(T x) {
    T t = half_expm1(2 * LESSER((T)FRACTION_BITS, ABS(x)));
    return COPYSIGN(t / (t + 1), x);
}
