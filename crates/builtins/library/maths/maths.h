// The reductions and kernels that several elementary functions share.
#pragma once
#include "coefficients.h"
#include "polynomial.h"
#include "real.h"

// Adding this rounds to an integer, and leaves that integer in the low bits of the sum.
#define ROUNDER BY_TYPE(0x1.8p23, 0x1.8p52)

// The high part has so few bits that its product with an exponent is exact.
#define LN2_HIGH BY_TYPE(0x1.62e4p-1, 0x1.62e42fefap-1)
#define LN2_LOW BY_TYPE(0x1.7f7d1cf79abcap-20, 0x1.cf79abc9e3b3ap-40)

// 2^n e^r, where `rounded` is n + ROUNDER and |r| is at most ln(2) / 2.
struct exponential {
    T rounded, r;
};

HELPER struct exponential reduce_exp(T x) {
    T rounded = mul_add(x, (T)M_LOG2E, ROUNDER), n = rounded - ROUNDER;
    return (struct exponential){rounded, mul_add(n, -LN2_LOW, mul_add(n, -LN2_HIGH, x))};
}

HELPER T small_expm1(T r) { return mul_add(r * r, TAIL_POLYNOMIAL(r, EXP_TERMS), r); }

// 2^(n + offset), which must be normal.
HELPER T scale_of(struct exponential e, int offset) { return power_of_two(bits_of(e.rounded) + offset); }

// Below this magnitude e^x and e^-x are normal.
#define EXP_NORMAL BY_TYPE(87, 708)
// Above this magnitude they are infinity and zero.
#define EXP_SATURATED BY_TYPE(104.5, 746)

// The value of `e`, which must be normal.
HELPER T evaluate_normal(struct exponential e) {
    return from_bits(bits_of(1 + small_expm1(e.r)) + (bits_of(e.rounded) << FRACTION_BITS));
}

// The value of `e`. Its logarithm is about `x / unit`.
HELPER T evaluate(struct exponential e, T x, T unit) {
    T result = evaluate_normal(e);
    if (RARELY(!(ABS(x) < EXP_NORMAL * unit))) {
        result = scale_far(1 + small_expm1(e.r), bits_of(e.rounded) - bits_of(ROUNDER));
        result = x > EXP_SATURATED * unit ? T_INFINITY : x < -EXP_SATURATED * unit ? 0 : result;
    }
    return result;
}

// 2^n (1 + f), where 1 + f is between sqrt(1/2) and sqrt(2).
struct binade {
    T n, f;
};

// The biased n of a positive, normal x.
HELPER U binade_index(T x) { return (bits_of(x) + (bits_of((T)1) - bits_of((T)M_SQRT1_2))) >> FRACTION_BITS; }

// Few processors convert 64-bit integers in vectors.
HELPER T unbiased(U index, int bias) {
    return BITS == 32 ? (int)index - bias : from_bits(index | bits_of(ROUNDER)) - (ROUNDER + bias);
}

HELPER struct binade split_normal(T x) {
    U index = binade_index(x);
    return (struct binade){unbiased(index, BIAS), from_bits(bits_of(x) - ((index - BIAS) << FRACTION_BITS)) - 1};
}

HELPER bool is_positive_normal(T x) { return bits_of(x) - SMALLEST_NORMAL_BITS < INFINITY_BITS - SMALLEST_NORMAL_BITS; }

// Where x has no finite logarithm, n is that logarithm.
HELPER struct binade split_any(T x) {
    bool tiny = x < from_bits(SMALLEST_NORMAL_BITS);
    struct binade b = split_normal(tiny ? x * power_of_two(BITS) : x);
    b.n = x == 0 ? -T_INFINITY : x < 0 ? T_NAN : x < T_INFINITY ? b.n - (tiny ? BITS : 0) : x;
    return b;
}

HELPER struct binade split(T x) {
    struct binade b = split_normal(x);
    if (RARELY(!is_positive_normal(x))) b = split_any(x);
    return b;
}

// log(1 + f) - f.
HELPER T log_tail(T f) {
#if BITS == 32
    return f * f * POLYNOMIAL(f, LOG_TERMS);
#else
    T s = f / (2 + f);
    return s * mul_add(s * s, POLYNOMIAL(s * s, ATANH_TERMS), -f);
#endif
}

HELPER T natural_log(struct binade b) { return mul_add(b.n, (T)M_LN2, b.f + log_tail(b.f)); }
