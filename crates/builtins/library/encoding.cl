// Floating-point functions whose results depend on the exact format, and so have a half version.
#include "real.h"

BUILTIN int isnormal(T x) { return (U)(bits_of(ABS(x)) - SMALLEST_NORMAL_BITS) < INFINITY_BITS - SMALLEST_NORMAL_BITS; }

BUILTIN T nan(U code) { return from_bits((code & ~SIGN_BIT) | INFINITY_BITS | SMALLEST_NORMAL_BITS >> 1); }

BUILTIN T nextafter(T x, T y) {
    U stepped = bits_of(x) + ((x < y) == is_negative(x) ? -1 : 1);
    T next = from_bits(x == 0 ? (bits_of(y) & SIGN_BIT) | 1 : stepped);
    return x != x || y != y ? x + y : x == y ? y : next;
}

BUILTIN T modf(T x, T *whole) {
    *whole = TRUNC(x);
    T fraction = is_infinite(x) ? 0 : x - TRUNC(x);
    return COPYSIGN(fraction, x);
}

BUILTIN T fract(T x, T *whole) {
    *whole = FLOOR(x);
    T fraction = LESSER(from_bits(bits_of((T)1) - 1), x - FLOOR(x));
    return x == 0 || is_infinite(x) ? COPYSIGN((T)0, x) : fraction;
}
