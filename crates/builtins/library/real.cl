// Floating-point functions of a few instructions: rounding, comparison, exponents, roots and the common functions.
#include "maths/polynomial.h"
#include "real.h"

BUILTIN T fabs(T x) { return ABS(x); }
BUILTIN T copysign(T x, T y) { return COPYSIGN(x, y); }
BUILTIN T floor(T x) { return FLOOR(x); }
BUILTIN T ceil(T x) { return CEIL(x); }
BUILTIN T trunc(T x) { return TRUNC(x); }
BUILTIN T rint(T x) { return RINT(x); }
BUILTIN T round(T x) { return TRUNC(x + COPYSIGN(from_bits(bits_of((T)0.5) - 1), x)); }

BUILTIN T fma(T a, T b, T c) { return FMA(a, b, c); }
BUILTIN T mad(T a, T b, T c) { return mul_add(a, b, c); }
BUILTIN T fmin(T x, T y) { return FMIN(x, y); }
BUILTIN T fmax(T x, T y) { return FMAX(x, y); }
BUILTIN T fdim(T x, T y) { return x <= y ? 0 : x - y; }
BUILTIN T maxmag(T x, T y) { return ABS(x) > ABS(y) ? x : ABS(y) > ABS(x) ? y : FMAX(x, y); }
BUILTIN T minmag(T x, T y) { return ABS(x) < ABS(y) ? x : ABS(y) < ABS(x) ? y : FMIN(x, y); }

BUILTIN T min(T x, T y) { return LESSER(y, x); }
BUILTIN T max(T x, T y) { return GREATER(y, x); }
BUILTIN T clamp(T x, T low, T high) { return FMIN(FMAX(x, low), high); }
BUILTIN T degrees(T x) { return x * (T)(180 / M_PI); }
BUILTIN T radians(T x) { return x * (T)(M_PI / 180); }
BUILTIN T mix(T x, T y, T a) { return mul_add(y - x, a, x); }
BUILTIN T step(T edge, T x) { return x < edge ? 0 : 1; }
BUILTIN T sign(T x) { return x != x ? 0 : x == 0 ? x : COPYSIGN((T)1, x); }

BUILTIN T smoothstep(T low, T high, T x) {
    T t = clamp((x - low) / (high - low), (T)0, (T)1);
    return t * t * mul_add(t, (T)-2, (T)3);
}

BUILTIN int isequal(T x, T y) { return x == y; }
BUILTIN int isnotequal(T x, T y) { return x != y; }
BUILTIN int isgreater(T x, T y) { return x > y; }
BUILTIN int isgreaterequal(T x, T y) { return x >= y; }
BUILTIN int isless(T x, T y) { return x < y; }
BUILTIN int islessequal(T x, T y) { return x <= y; }
BUILTIN int islessgreater(T x, T y) { return x < y || x > y; }
BUILTIN int isordered(T x, T y) { return x == x && y == y; }
BUILTIN int isunordered(T x, T y) { return x != x || y != y; }
BUILTIN int isfinite(T x) { return is_finite(x); }
BUILTIN int isinf(T x) { return is_infinite(x); }
BUILTIN int isnan(T x) { return x != x; }
BUILTIN int signbit(T x) { return is_negative(x); }

BUILTIN T frexp(T x, int *exponent) {
    int boost = ABS(x) < from_bits(SMALLEST_NORMAL_BITS) ? BITS : 0;
    U bits = bits_of(x * power_of_two(boost));
    bool special = x == 0 || !is_finite(x);
    *exponent = special ? 0 : (int)((bits & INFINITY_BITS) >> FRACTION_BITS) - (BIAS - 1) - boost;
    return special ? x : from_bits((bits & ~INFINITY_BITS) | bits_of((T)0.5));
}

BUILTIN T ldexp(T x, int n) {
    if (RARELY(n <= -BIAS || n > BIAS)) {
        int exponent, reach = 2 * (BIAS - 2);
        T fraction = frexp(x, &exponent);
        exponent = __builtin_elementwise_add_sat(exponent, n);
        return scale_far(fraction, exponent < -reach ? -reach : LESSER(exponent, reach));
    }
    return x * power_of_two(n);
}

BUILTIN int ilogb(T x) {
    int exponent;
    frexp(x, &exponent);
    return x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : is_infinite(x) ? INT_MAX : exponent - 1;
}

BUILTIN T logb(T x) { return x == 0 ? -T_INFINITY : is_finite(x) ? ilogb(x) : ABS(x); }

BUILTIN T sqrt(T x) { return SQRT(x); }

#if BITS == 64
// The series below, further. The square of a float is exact, but beyond its range the estimate is far out.
BUILTIN double rsqrt(double x) {
    bool fine = __weft_estimate_bits() >= 14;
    double y = fine ? __weft_rsqrt_estimate_64(x) : __weft_rsqrt_estimate(x);
    double e = fine ? mul_add(-x * y, y, 1.0) : mul_add(-x, y * y, 1.0);
    double series = fine ? POLYNOMIAL(e, 1.0 / 2, 3.0 / 8, 5.0 / 16)
                         : POLYNOMIAL(e, 1.0 / 2, 3.0 / 8, 5.0 / 16, 35.0 / 128, 63.0 / 256);
    double refined = mul_add(y * e, series, y);
    if (fine) return e == e ? refined : y;
    if (RARELY(!(ABS(e) < 0x1p-10))) refined = 1 / SQRT(x);
    return refined;
}
#else
// With e = 1 - x y^2, the root is y (1 + e/2 + 3e^2/8 + ...). A 14-bit estimate needs only Newton's first term.
BUILTIN float rsqrt(float x) {
    float y = __weft_rsqrt_estimate(x), e = mul_add(-x * y, y, 1.0f);
    if (__weft_estimate_bits() >= 14) return e == e ? mul_add(0.5f * y, e, y) : y;
    float refined = mul_add(y * e, mul_add(e, 0.375f, 0.5f), y);
    if (RARELY(!(ABS(e) < 1))) refined = 1 / SQRT(x);
    return refined;
}

// The native_ and half_ forms of other functions are the exact ones.
BUILTIN float native_recip(float x) { return 1 / x; }
BUILTIN float half_recip(float x) { return 1 / x; }
BUILTIN float native_divide(float x, float y) { return x / y; }
BUILTIN float half_divide(float x, float y) { return x / y; }
#endif

BUILTIN T hypot(T x, T y) {
    T sum = mul_add(x, x, y * y), length = SQRT(sum);
    if (RARELY(!is_safe_sum(sum))) {
        T scale = safe_scale(sum), a = x * scale, b = y * scale;
        length = is_infinite(x) || is_infinite(y) ? T_INFINITY : SQRT(mul_add(a, a, b * b)) / scale;
    }
    return length;
}
