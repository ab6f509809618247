// Sine, cosine and tangent.
#include "maths.h"

WEFT_PURE double __weft_libm_sin(double x);
WEFT_PURE double __weft_libm_cos(double x);

// The magnitude up to which `subtract_turns` is accurate.
HELPER T reduction_limit(void) { return BY_TYPE(0x1p15, __weft_has_fma() ? 0x1p40 : 0x1p20); }

// a - n pi unit, where `unit` is 1 or 1/2, and 2n is an integer (Cody and Waite).
HELPER T subtract_turns(T a, T n, double unit) {
    if (__weft_has_fma()) {
        a = mul_add(n, (T)(-unit * BY_TYPE(0x1.921fb6p+1, 0x1.921fb54442d18p+1)), a);
        a = mul_add(n, (T)(-unit * BY_TYPE(-0x1.777a5cp-24, 0x1.1a62633145c07p-53)), a);
        return mul_add(n, (T)(-unit * BY_TYPE(-0x1.ee59dap-49, -0x1.f1976b7ed8fbcp-109)), a);
    }
    double rest = a - n * (unit * 0x1.921fb544p+1);
    if (BITS == 32) return rest - n * (unit * 0x1.0b4611a626331p-33);
    return rest - n * (unit * 0x1.0b4611a6p-33) - n * (unit * 0x1.3198a2ep-68) - n * (unit * 0x1.b839a252049c1p-103);
}

// On [-pi/2, pi/2]. Rounding alone could take it past 1.
HELPER T wide_sine(T r) {
    T sine = mul_add(r * r * r, POLYNOMIAL(r * r, SIN_WIDE_TERMS), r);
    sine = LESSER((T)1, sine);
    return GREATER((T)-1, sine);
}

// These two take a magnitude up to the limit.
HELPER T near_sin(T a, U sign) {
    T rounded = mul_add(a, (T)M_1_PI, ROUNDER);
    return flip_sign(wide_sine(subtract_turns(a, rounded - ROUNDER, 1)), sign ^ bits_of(rounded) << (BITS - 1));
}

HELPER T near_cos(T a) {
    T rounded = mul_add(a, (T)M_1_PI, (T)0.5) + ROUNDER;
    return flip_sign(wide_sine(subtract_turns(a, rounded - ROUNDER - (T)0.5, 1)), bits_of(rounded) << (BITS - 1));
}

struct point {
    T sine, cosine;
};

// The point at the angle r + quarter pi / 2, where |r| is at most pi / 4.
HELPER struct point point_at(T r, U quarter) {
    T square = r * r;
    T sine = mul_add(square * r, POLYNOMIAL(square, SIN_TERMS), r);
    T cosine = mul_add(square, POLYNOMIAL(square, COS_TERMS), (T)1);
    bool odd = (I)(quarter << (BITS - 1)) < 0;
    return (struct point){flip_sign(odd ? cosine : sine, quarter << (BITS - 2)),
                          flip_sign(odd ? sine : cosine, (quarter + 1) << (BITS - 2))};
}

HELPER struct point near_point(T x) {
    T a = ABS(x), rounded = mul_add(a, (T)M_2_PI, ROUNDER);
    struct point p = point_at(subtract_turns(a, rounded - ROUNDER, 0.5), bits_of(rounded));
    return (struct point){flip_sign(p.sine, bits_of(x)), p.cosine};
}

// Beyond the limit, a float is handled as a double and a double by the C library.
#if BITS == 32
BUILTIN double sin(double x);
BUILTIN double cos(double x);
#define FAR(function, x) function((double)x)
#else
#define FAR(function, x) __weft_libm_##function(x)
#endif

BUILTIN T sin(T x) {
    T result = near_sin(ABS(x), bits_of(x));
    if (RARELY(ABS(x) > reduction_limit())) result = FAR(sin, x);
    return result;
}

BUILTIN T cos(T x) {
    T result = near_cos(ABS(x));
    if (RARELY(ABS(x) > reduction_limit())) result = FAR(cos, x);
    return result;
}

HELPER struct point any_point(T x) {
    struct point p = near_point(x);
    if (RARELY(ABS(x) > reduction_limit())) p = (struct point){FAR(sin, x), FAR(cos, x)};
    return p;
}

BUILTIN T sincos(T x, T *cosine) {
    struct point p = any_point(x);
    *cosine = p.cosine;
    return p.sine;
}

BUILTIN T tan(T x) {
    struct point p = any_point(x);
    return p.sine / p.cosine;
}

#if BITS == 32
BUILTIN float native_sin(float x) { return near_sin(ABS(x), bits_of(x)); }
BUILTIN float native_cos(float x) { return near_cos(ABS(x)); }
BUILTIN float native_tan(float x) { return near_point(x).sine / near_point(x).cosine; }
#endif

// The point at the angle pi x. Its zeros have the signs that the specification asks for.
HELPER struct point point_at_turns(T x) {
    T a = ABS(x);
    a -= 2 * FLOOR(a * (T)0.5);
    T rounded = mul_add(a, (T)2, ROUNDER);
    struct point p = point_at(mul_add(rounded - ROUNDER, (T)-0.5, a) * (T)M_PI, bits_of(rounded));
    return (struct point){flip_sign(p.sine + 0, bits_of(x)), p.cosine + 0};
}

BUILTIN T sinpi(T x) { return point_at_turns(x).sine; }
BUILTIN T cospi(T x) { return point_at_turns(x).cosine; }
BUILTIN T tanpi(T x) { return sinpi(x) / cospi(x); }
