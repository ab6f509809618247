// Polynomials whose coefficients are macro arguments, lowest degree first.
#pragma once
#include "common.h"

// Longer polynomials run as two chains, of the even and the odd terms, to halve their latency.
#define LONGEST_CHAIN 6

#define DEFINE_POLYNOMIAL(V, Coefficient)                                                \
    HELPER V horner(V x, const private Coefficient *terms, int count, int step) {        \
        int last = (count - 1) / step * step;                                            \
        V sum = terms[last];                                                             \
        _Pragma("unroll") for (int i = last - step; i >= 0; i -= step) sum = mul_add(sum, x, (V)terms[i]); \
        return sum;                                                                      \
    }                                                                                    \
    HELPER V polynomial(V x, const private Coefficient *terms, int count) {              \
        if (count <= LONGEST_CHAIN) return horner(x, terms, count, 1);                   \
        V even = horner(x * x, terms + 2, count - 2, 2), odd = horner(x * x, terms + 1, count - 1, 2); \
        return mul_add(mul_add(even, x, odd), x, (V)terms[0]);                           \
    }

DEFINE_POLYNOMIAL(float, float)
DEFINE_POLYNOMIAL(float4, float)
DEFINE_POLYNOMIAL(double, double)

#define WITH_TERMS(scheme, Coefficient, x, ...)           \
    ({                                                    \
        Coefficient terms[] = {__VA_ARGS__};              \
        scheme(x, terms, sizeof terms / sizeof terms[0]); \
    })
#define POLYNOMIAL(x, ...) WITH_TERMS(polynomial, T, x, __VA_ARGS__)
#define POLYNOMIAL4(x, ...) WITH_TERMS(polynomial, float, x, __VA_ARGS__)

#ifdef T
// A polynomial in x^2 of pairs of terms (Estrin). It has less latency, and one more rounding at the size of the result.
HELPER T in_pairs(T x, private T *terms, int count) {
    _Pragma("unroll") for (int i = 0; i + 1 < count; i += 2) terms[i] = mul_add(terms[i + 1], x, terms[i]);
    return horner(x * x, terms, count, 2);
}

// For the small terms of a series, where that rounding does not show.
#define TAIL_POLYNOMIAL(x, ...) WITH_TERMS(in_pairs, T, x, __VA_ARGS__)
#endif
