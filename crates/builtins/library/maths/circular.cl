// Sine, cosine and tangent.
#include "maths.h"

WEFT_PURE double __weft_libm_sin(double x);
WEFT_PURE double __weft_libm_cos(double x);
WEFT_PURE double __weft_libm_tan(double x);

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

// An angle as r + (count - offset) pi unit. Only the low bits of the count are right.
struct angle {
    T r;
    U count;
};

// `a` is a magnitude up to the limit. `offset` is 0 or 1/2.
HELPER struct angle near_angle(T a, double unit, T offset) {
    T scale = M_1_PI / unit, rounded = offset == 0 ? mul_add(a, scale, ROUNDER) : mul_add(a, scale, offset) + ROUNDER;
    return (struct angle){subtract_turns(a, rounded - ROUNDER - offset, unit), bits_of(rounded)};
}

#if BITS == 32
static constant double inverse_pi_bits[][2] = {INVERSE_PI_BITS};

// `a` is beyond the limit (Payne and Hanek). Its product with the first word is exact.
HELPER struct angle far_angle(float a, double unit, float offset) {
    constant double *words = inverse_pi_bits[(bits_of(a) - bits_of(reduction_limit())) >> FRACTION_BITS];
    double high = a / unit * words[0], low = a / unit * words[1], rounded = high + low + offset + 0x1.8p52;
    return (struct angle){(high - (rounded - 0x1.8p52 - offset) + low) * (M_PI * unit), AS(ulong, rounded)};
}
#endif

// Beyond the limit, only a float's is right. The C library has the functions of such a double.
HELPER struct angle reduce(T a, double unit, T offset) {
    struct angle angle = near_angle(a, unit, offset);
#if BITS == 32
    if (RARELY(a > reduction_limit())) angle = far_angle(a, unit, offset);
#endif
    return angle;
}

#define NEEDS_LIBRARY(x) RARELY(BITS == 64 && ABS(x) > reduction_limit())

// The sine of r + count pi, negated if the top bit of `sign` is set. Rounding alone could take it past 1.
HELPER T wide_sine(struct angle angle, U sign) {
    T r = angle.r, sine = mul_add(r * r * r, POLYNOMIAL(r * r, SIN_WIDE_TERMS), r);
    sine = LESSER((T)1, sine);
    return flip_sign(GREATER((T)-1, sine), sign ^ angle.count << (BITS - 1));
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

// `quarters` is the reduced magnitude of x.
HELPER struct point signed_point(struct angle quarters, T x) {
    struct point p = point_at(quarters.r, quarters.count);
    return (struct point){flip_sign(p.sine, bits_of(x)), p.cosine};
}

HELPER T slope(struct point p) { return p.sine / p.cosine; }

BUILTIN T sin(T x) {
    T result = wide_sine(reduce(ABS(x), 1, 0), bits_of(x));
    if (NEEDS_LIBRARY(x)) result = __weft_libm_sin(x);
    return result;
}

BUILTIN T cos(T x) {
    T result = wide_sine(reduce(ABS(x), 1, 0.5), 0);
    if (NEEDS_LIBRARY(x)) result = __weft_libm_cos(x);
    return result;
}

BUILTIN T sincos(T x, T *cosine) {
    struct point p = signed_point(reduce(ABS(x), 0.5, 0), x);
    if (NEEDS_LIBRARY(x)) p = (struct point){__weft_libm_sin(x), __weft_libm_cos(x)};
    *cosine = p.cosine;
    return p.sine;
}

BUILTIN T tan(T x) {
    T result = slope(signed_point(reduce(ABS(x), 0.5, 0), x));
    if (NEEDS_LIBRARY(x)) result = __weft_libm_tan(x);
    return result;
}

#if BITS == 32
BUILTIN float native_sin(float x) { return wide_sine(near_angle(ABS(x), 1, 0), bits_of(x)); }
BUILTIN float native_cos(float x) { return wide_sine(near_angle(ABS(x), 1, 0.5), 0); }
BUILTIN float native_tan(float x) { return slope(signed_point(near_angle(ABS(x), 0.5, 0), x)); }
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
BUILTIN T tanpi(T x) { return slope(point_at_turns(x)); }
