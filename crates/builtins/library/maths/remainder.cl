// Exact remainders.
#include "maths.h"

WEFT_PURE double __weft_libm_fmod(double x, double y);

// a mod b for magnitudes. Rounding makes the quotient at most 1 too large, and the difference is exact.
HELPER T modulo(T a, T b) {
    T quotient = TRUNC(a / b);
    T rest = __weft_has_fma() ? mul_add(-quotient, b, a) : a - quotient * b - product_error(quotient, b, quotient * b);
    // Without FMA the product must neither overflow nor have a rounded error.
    bool exact = __weft_has_fma() ? quotient < power_of_two(FRACTION_BITS) && b < T_INFINITY
                                  : quotient < power_of_two(FRACTION_BITS / 2) && is_safe_sum(b) && is_safe_sum(2 * (a + b));
    rest = rest < 0 ? rest + b : rest;
    if (RARELY(!exact)) rest = __weft_libm_fmod(a, b);
    return rest;
}

BUILTIN T fmod(T x, T y) { return COPYSIGN(modulo(ABS(x), ABS(y)), x); }

BUILTIN T remquo(T x, T y, int *low_quotient) {
    T b = ABS(y), reduced = modulo(ABS(x), 128 * b), rest = modulo(reduced, b);
    int quotient = rest == rest ? (int)RINT((reduced - rest) / b) : 0;
    bool round_up = rest > b - rest || (rest == b - rest && quotient % 2);
    quotient = (quotient + round_up) % 128;
    *low_quotient = is_negative(x) == is_negative(y) ? quotient : -quotient;
    return flip_sign(round_up ? rest - b : rest, bits_of(x));
}

BUILTIN T remainder(T x, T y) {
    int quotient;
    return remquo(x, y, &quotient);
}
