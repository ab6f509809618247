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

#define POLYNOMIAL_IN(Coefficient, x, ...)                           \
    ({                                                               \
        Coefficient terms[] = {__VA_ARGS__};                         \
        polynomial(x, terms, sizeof terms / sizeof terms[0]);        \
    })
#define POLYNOMIAL(x, ...) POLYNOMIAL_IN(T, x, __VA_ARGS__)
#define POLYNOMIAL4(x, ...) POLYNOMIAL_IN(float, x, __VA_ARGS__)
