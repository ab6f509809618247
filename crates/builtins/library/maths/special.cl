// Error and gamma functions.
#include "maths.h"

BUILTIN T erfc(T x) {
    // The result may be denormal, so e^(-a^2) is computed 2^BITS too large.
    T a = LESSER(BY_TYPE(10.1, 27.3), ABS(x)), square = a * a, t = ERFC_PIVOT / (a + ERFC_PIVOT);
    struct exponential e = reduce_exp(-square);
    T gaussian = 1 + small_expm1(e.r - product_error(a, a, square));
    T ratio = LESSER((T)1, POLYNOMIAL(t, ERFC_TERMS));
    T tail = gaussian * scale_of(e, BITS) * (t * power_of_two(-BITS) * ratio);
    return x < 0 ? 2 - tail : tail;
}

BUILTIN T erf(T x) {
    T near = x * POLYNOMIAL(x * x, ERF_TERMS), root = POLYNOMIAL(LESSER((T)ERF_SATURATED, ABS(x)) - 1, ERF_TAIL_TERMS);
    root *= root, root *= root, root *= root;
    T far = COPYSIGN(mul_add(-root, root, (T)1), x);
    return ABS(x) > 1 ? far : near;
}

WEFT_PURE double __weft_libm_tgamma(double x);

BUILTIN T tgamma(T x) { return __weft_libm_tgamma(x); }

// The C library's lgamma writes the host program's `signgam`, so it is not called.
#if BITS == 64
BUILTIN double log(double x);
BUILTIN double sinpi(double x);

HELPER double positive_lgamma(double a) {
    if (a < 0x1p-60) return -log(a);
    if (a < 100) return log(tgamma(a));
    double stirling = POLYNOMIAL(1 / (a * a), 1.0 / 12, -1.0 / 360, 1.0 / 1260) / a;
    return mul_add(a - 0.5, log(a) - 1, 0.41893853320467274 + stirling);
}

BUILTIN double lgamma_r(double x, int *sign) {
    double a = ABS(x), result = positive_lgamma(a), sine = x < 0 ? sinpi(x) : x;
    if (x < -0x1p-60) result = -log(ABS(sine) * a * M_1_PI) - result;
    *sign = x != x || is_infinite(x) ? 1 : sine < 0 ? -1 : sine > 0;
    return is_infinite(x) || sine == 0 ? T_INFINITY : result;
}
#else
BUILTIN double lgamma_r(double x, int *sign);

BUILTIN float lgamma_r(float x, int *sign) { return lgamma_r((double)x, sign); }
#endif

BUILTIN T lgamma(T x) {
    int sign;
    return lgamma_r(x, &sign);
}
