// Logarithms and inverse hyperbolic functions.
#include "maths.h"

BUILTIN T log(T x) { return natural_log(split(x)); }

BUILTIN T log2(T x) {
    struct binade b = split(x);
    return b.n + mul_add(b.f, (T)M_LOG2E, log_tail(b.f) * (T)M_LOG2E);
}

BUILTIN T log10(T x) {
    struct binade b = split(x);
    return mul_add(b.n, (T)0x1.34413509f79ffp-2, mul_add(b.f, (T)M_LOG10E, log_tail(b.f) * (T)M_LOG10E));
}

// Splits 1 + x without rounding it first. It must be positive and below 2^100.
HELPER struct binade split_one_plus(T x) {
    T scale = power_of_two(BIAS - binade_index(1 + x));
    return (struct binade){split_normal(1 + x).n, mul_add(x, scale, scale - 1)};
}

BUILTIN T log1p(T x) {
    struct binade b = split_one_plus(x);
    if (RARELY(!(x > -1 && x < (T)0x1p100))) b = split_any(1 + x);
    T tail = mul_add(b.n, LN2_LOW, log_tail(b.f));
    return COPYSIGN(mul_add(b.n, LN2_HIGH, b.f) + tail, x);
}

// Above this, asinh(a) and acosh(a) are log(2a).
#define HUGE_ARGUMENT ((T)0x1p40)

HELPER struct binade split_twice(T a) {
    struct binade b = split_any(a);
    return (struct binade){b.n + 1, b.f};
}

BUILTIN T asinh(T x) {
    T a = ABS(x);
    struct binade b = split_one_plus(a + a * a / (1 + SQRT(mul_add(a, a, (T)1))));
    if (RARELY(!(a < HUGE_ARGUMENT))) b = split_twice(a);
    return COPYSIGN(natural_log(b), x);
}

BUILTIN T acosh(T x) {
    T t = x - 1;
    struct binade b = split_one_plus(t + SQRT(mul_add(t, t, t + t)));
    if (RARELY(!(x >= 1 && x < HUGE_ARGUMENT))) b = split_twice(x < 1 ? T_NAN : x);
    return natural_log(b);
}

BUILTIN T atanh(T x) {
    T a = ABS(x), result = (T)0.5 * natural_log(split_one_plus((a + a) / (1 - a)));
    return COPYSIGN(a < 1 ? result : a == 1 ? T_INFINITY : T_NAN, x);
}
