// Inverse trigonometric functions. `unit` is 1 for radians, or 1 / pi for half turns.
#include "maths.h"

#define HALF_TURN(unit) ((T)(unit == 1 ? M_PI : 1))

// asin(a) up to 1/2. Above that, asin(sqrt((1 - a) / 2)), which is half of acos(a).
HELPER T reduced_asin(T a, T unit) {
    bool large = a > (T)0.5;
    T rest = mul_add(a, (T)-0.5, (T)0.5), root = SQRT(rest);
    T square = large ? rest : a * a, s = large ? root : a;
    T tail = s * square * POLYNOMIAL(square, ASIN_TERMS);
    return unit == 1 ? mul_add(s * square, POLYNOMIAL(square, ASIN_TERMS), s) : mul_add(s, unit, tail * unit);
}

HELPER T arc_sine(T x, T unit) {
    T angle = reduced_asin(ABS(x), unit);
    return COPYSIGN(ABS(x) > (T)0.5 ? mul_add(angle, (T)-2, HALF_TURN(unit) / 2) : angle, x);
}

HELPER T arc_cosine(T x, T unit) {
    T angle = COPYSIGN(reduced_asin(ABS(x), unit), x);
    return ABS(x) > (T)0.5 ? mul_add(angle, (T)2, x < 0 ? HALF_TURN(unit) : 0) : HALF_TURN(unit) / 2 - angle;
}

// atan(t) for t up to 1, or atan(1 / t) if `inverted`.
HELPER T reduced_atan(T t, bool inverted, T unit) {
    // Programs expect better than the limit here, so the rounding error of pi / 2 is taken back.
    T excess = inverted && unit == 1 ? BY_TYPE(0x1.777a5cp-25, -0x1.1a62633145c07p-54) : 0;
    T angle = mul_add(t * t * t, POLYNOMIAL(t * t, ATAN_TERMS), excess) + t;
    return inverted ? mul_add(angle, -unit, HALF_TURN(unit) / 2) : angle * unit;
}

HELPER T arc_tangent(T x, T unit) {
    T a = ABS(x), inverse = 1 / a;
    return COPYSIGN(reduced_atan(LESSER(inverse, a), a > 1, unit), x);
}

HELPER T angle_of(T y, T x, T unit) {
    T across = ABS(x), up = ABS(y);
    bool steep = up > across;
    T ratio = (steep ? across : up) / (steep ? up : across), angle = reduced_atan(ratio, steep, unit);
    if (RARELY(!(ratio < 1))) angle = across != up ? T_NAN : up == 0 ? 0 : HALF_TURN(unit) / 4;
    return COPYSIGN(is_negative(x) ? HALF_TURN(unit) - angle : angle, y);
}

BUILTIN T asin(T x) { return arc_sine(x, 1); }
BUILTIN T acos(T x) { return arc_cosine(x, 1); }
BUILTIN T atan(T x) { return arc_tangent(x, 1); }
BUILTIN T atan2(T y, T x) { return angle_of(y, x, 1); }
BUILTIN T asinpi(T x) { return arc_sine(x, M_1_PI); }
BUILTIN T acospi(T x) { return arc_cosine(x, M_1_PI); }
BUILTIN T atanpi(T x) { return arc_tangent(x, M_1_PI); }
BUILTIN T atan2pi(T y, T x) { return angle_of(y, x, M_1_PI); }
