// Integer dot products.
#include "common.h"

HELPER int sum_of_products(int4 a, int4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

#define DOT_PRODUCTS(signs, Result, A, B)                                                                    \
    BUILTIN Result dot(A a, B b) { return sum_of_products(CONVERT(int4, a), CONVERT(int4, b)); }             \
    BUILTIN Result dot_acc_sat(A a, B b, Result sum) { return __builtin_elementwise_add_sat(dot(a, b), sum); } \
    BUILTIN Result dot_4x8packed_##signs##_##Result(uint a, uint b) { return dot(AS(A, a), AS(B, b)); }      \
    BUILTIN Result dot_acc_sat_4x8packed_##signs##_##Result(uint a, uint b, Result sum) {                    \
        return dot_acc_sat(AS(A, a), AS(B, b), sum);                                                         \
    }

DOT_PRODUCTS(uu, uint, uchar4, uchar4)
DOT_PRODUCTS(ss, int, char4, char4)
DOT_PRODUCTS(us, int, uchar4, char4)
DOT_PRODUCTS(su, int, char4, uchar4)
