// Powers and roots, as e^(y log x) with the exponent held in two numbers.
#include "maths.h"

struct pair {
    T high, low;
};

// `a` is zero, or not smaller than `b`.
HELPER struct pair ordered_sum(T a, T b) { return (struct pair){a + b, a - (a + b) + b}; }

// The terms of 2 atanh(s) after 2s. Only a large exponent needs those of a double to be `fine`.
HELPER struct pair atanh_tail(T s, bool fine) {
    T square = s * s, cube = square * s;
#if BITS == 64
    if (fine) {
        T cube_low = mul_add(product_error(s, s, square), s, product_error(square, s, cube));
        T third_low = 0x1.5555555555555p-55;
        struct pair factor = ordered_sum(2.0 / 3, mul_add(square, POLYNOMIAL(square, ATANH_FINE_TERMS), third_low));
        T high = cube * factor.high, low = mul_add(cube_low, factor.high, product_error(cube, factor.high, high));
        return (struct pair){high, mul_add(cube, factor.low, low)};
    }
#endif
    return (struct pair){cube * POLYNOMIAL(square, ATANH_TERMS), -0.0f};
}

// y log(x), by log(1 + f) = 2 atanh(s), where s = f / (2 + f). `y.low` is what rounding took from the exponent.
HELPER struct pair scaled_log(struct binade x, struct pair y, bool fine) {
    T f = x.f, inverse = 1 / (2 + f), s = f * inverse;
    T residual = __weft_has_fma() ? mul_add(-s, f, f - (s + s)) : f - (s + s) - s * f - product_error(s, f, s * f);
    T correction = residual * inverse * mul_add(s + s, s, (T)2);
    struct pair tail = atanh_tail(s, fine), first = ordered_sum(x.n * LN2_HIGH, s + s);
    struct pair log_x = ordered_sum(first.high, tail.high);
    log_x.low += mul_add(x.n, LN2_LOW, correction + tail.low) + first.low;
    T high = y.high * log_x.high, low = mul_add(y.high, log_x.low, product_error(y.high, log_x.high, high));
    return (struct pair){high, __builtin_constant_p(y.low) && y.low == 0 ? low : mul_add(y.low, log_x.high, low)};
}

HELPER struct exponential reduce_pair(struct pair exponent) {
    struct exponential e = reduce_exp(exponent.high);
    return (struct exponential){e.rounded, e.r + exponent.low};
}

// |x|^y for any x and y. 0^0, infinity^0 and 1^infinity are NaN.
HELPER T magnitude_power(T x, T y, T y_low) {
    struct binade b = split_any(ABS(x));
    // Such a logarithm, times any exponent, saturates or is NaN, as the result must.
    if (!is_finite(b.n) | !is_finite(y)) {
        T exponent = y * (is_finite(b.n) ? ABS(x) - 1 : b.n);
        b = (struct binade){exponent != exponent ? T_NAN : COPYSIGN((T)BIAS, exponent), 0};
        y = 2, y_low = 0;
    }
    struct pair exponent = scaled_log(b, (struct pair){y, y_low}, true);
    return evaluate(reduce_pair(exponent), exponent.high, 1);
}

// Up to this exponent the result is normal, and the coarse logarithm costs a double about 2 ULP.
#define USUAL_EXPONENT 64

// Gives false, and no useful result, unless x is positive and normal and the result is of a usual size.
HELPER bool usual_power(T x, T y, T y_low, private T *result) {
    struct pair exponent = scaled_log(split_normal(x), (struct pair){y, y_low}, false);
    *result = evaluate_normal(reduce_pair(exponent));
    return is_positive_normal(x) & (ABS(exponent.high) < USUAL_EXPONENT);
}

HELPER T power(T x, T y, T y_low) {
    T result;
    if (RARELY(!usual_power(ABS(x), y, y_low, &result))) result = magnitude_power(x, y, y_low);
    return result;
}

BUILTIN T pow(T x, T y) {
    T result;
    if (RARELY(!usual_power(x, y, 0, &result))) {
        result = magnitude_power(x, y, 0);
        bool whole = TRUNC(y) == y, odd = whole & (TRUNC(y / 2) != y / 2);
        result = (x < 0) & is_finite(x) & !whole ? T_NAN : odd ? COPYSIGN(result, x) : result;
        result = (y == 0) | (x == 1) | ((x == -1) & is_infinite(y)) ? 1 : result;
    }
    // Programs often square this way, and a constant exponent then leaves only the product.
    return y == 2 ? x * x : result;
}

BUILTIN T powr(T x, T y) { return power(x < 0 ? T_NAN : x, y, 0); }

HELPER T with_odd_sign(T magnitude, T x, int n) { return flip_sign(magnitude, bits_of(x) & (U)n << (BITS - 1)); }

BUILTIN T pown(T x, int n) {
    // A float holds each part exactly.
    struct pair y = BITS == 32 ? ordered_sum(n & -256, n & 255) : (struct pair){n, 0};
    T result = with_odd_sign(power(x, y.high, y.low), x, n);
    return n == 0 ? 1 : n == 2 ? x * x : result;
}

BUILTIN T rootn(T x, int n) {
    T degree = n, y = 1 / degree, y_low = (1 - y * degree - product_error(y, degree, y * degree)) * y;
    T result = with_odd_sign(power(x, y, y_low), x, n);
    return n == 0 || (x < 0 && n % 2 == 0) ? T_NAN : result;
}

BUILTIN T cbrt(T x) {
    return COPYSIGN(power(x, (T)1 / 3, BY_TYPE(-0x1.555556p-27, 0x1.5555555555555p-56)), x);
}

#if BITS == 32
BUILTIN float exp2(float x);
BUILTIN float log2(float x);

BUILTIN float native_powr(float x, float y) { return exp2(y * log2(x)); }
#endif
