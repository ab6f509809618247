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

#define TAN_PI_8 ((T)0.41421356237309505)
#define TAN_3PI_8 ((T)2.414213562373095)

// Nested conditionals would come out as branches, and then as more selects than this.
HELPER T choose(bool condition, T yes, T no) { return condition ? yes : no; }

// The angle of a point in the first quadrant, measured from the nearest of the axes and the diagonal.
HELPER T first_quadrant_angle(T up, T across, T unit) {
    bool raised = up > across * TAN_PI_8, steep = up > across * TAN_3PI_8;
    T rise = choose(steep, -across, choose(raised, up - across, up));
    T t = rise / choose(steep, up, choose(raised, up + across, across));
#if BITS == 64
    // The start is added beside the polynomial, not after it, which shortens the chain.
    T start = choose(steep, HALF_TURN(unit) / 2, choose(raised, HALF_TURN(unit) / 4, 0));
    return mul_add(t * t * t * unit, TAIL_POLYNOMIAL(t * t, ATAN_TERMS), unit == 1 ? t + start : mul_add(t, unit, start));
#else
    // Programs expect a float to be better than the limit, so the rounding error of pi / 4 is taken back.
    T eighths = steep ? 2 : raised ? 1 : 0, correction = unit == 1 ? eighths * -0x1.777a5cp-26f : 0;
    T angle = mul_add(t * t * t, POLYNOMIAL(t * t, ATAN_TERMS), correction) + t;
    return mul_add(eighths, HALF_TURN(unit) / 4, angle * unit);
#endif
}

HELPER T arc_tangent(T x, T unit) { return COPYSIGN(first_quadrant_angle(ABS(x), 1, unit), x); }

HELPER T angle_of(T y, T x, T unit) {
    T across = ABS(x), up = ABS(y), sum = across + up;
    if (RARELY(!is_safe_sum(sum))) {
        T scale = is_infinite(x) || is_infinite(y) ? 0 : sum < 1 ? safe_scale(sum) : (T)0.25;
        up = is_infinite(y) ? 1 : up * scale;
        across = is_infinite(x) || sum == 0 ? 1 : across * scale;
    }
    T angle = first_quadrant_angle(up, across, unit);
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
