// Powers and roots, as e^(y log x) with the exponent held in two numbers.
#include "maths.h"

struct pair {
    T high, low;
};

// `a` is zero, or not smaller than `b`.
HELPER struct pair ordered_sum(T a, T b) { return (struct pair){a + b, a - (a + b) + b}; }

// log(1 + f) = 2 atanh(s), where s = f / (2 + f). What rounding took from s adds this, over 1 + s, to the logarithm.
HELPER T residual(T f, T s) { return cancelling_mul_add(-s, f, f - (s + s)); }

// The terms of 2 atanh(s) after 2s.
HELPER struct pair atanh_tail(T s) {
    T square = s * s, cube = square * s;
#if BITS == 64
    T cube_low = mul_add(product_error(s, s, square), s, product_error(square, s, cube));
    T third_low = 0x1.5555555555555p-55;
    struct pair factor = ordered_sum(2.0 / 3, mul_add(square, POLYNOMIAL(square, ATANH_FINE_TERMS), third_low));
    T high = cube * factor.high, low = mul_add(cube_low, factor.high, product_error(cube, factor.high, high));
    return (struct pair){high, mul_add(cube, factor.low, low)};
#else
    return (struct pair){cube * POLYNOMIAL(square, ATANH_TERMS), -0.0f};
#endif
}

// y log(x), finely enough for any result. `y_low` is what rounding took from y.
HELPER struct pair scaled_log(struct binade x, T y, T y_low) {
    T s = x.f / (2 + x.f), correction = residual(x.f, s) * mul_add(1 - s, s * s, 1 - s);
    struct pair tail = atanh_tail(s), first = ordered_sum(x.n * LN2_HIGH, s + s);
    struct pair log_x = ordered_sum(first.high, tail.high);
    log_x.low += mul_add(x.n, LN2_LOW, correction + tail.low) + first.low;
    T high = y * log_x.high, low = mul_add(y, log_x.low, product_error(y, log_x.high, high));
    return (struct pair){high, mul_add(y_low, log_x.high, low)};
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
    struct pair exponent = scaled_log(b, y, y_low);
    struct exponential e = reduce_exp(exponent.high);
    return evaluate((struct exponential){e.rounded, e.r + exponent.low}, exponent.high, 1);
}

// Up to this power of two the result is normal, and the coarse logarithm costs a few ULP at most.
#define USUAL_BINADES 92
// ln(2) / (T)M_LN2 - 1.
#define LN2_ERROR BY_TYPE(-0x1.79a8dcp-29, 0x1.34959296ef3a3p-55)

// Gives false, and no useful result, unless x is positive and normal and the result is of a usual size.
HELPER bool usual_power(T x, T y, T y_low, private T *result) {
    // Counting from the lowest binade that is wholly normal lets one subtraction serve both the split and the test.
    U lowest = bits_of((T)M_SQRT1_2) - ((U)(BIAS - 2) << FRACTION_BITS), above = bits_of(x) - lowest;
    T n = unbiased(above >> FRACTION_BITS, BIAS - 2);
    T f = from_bits((above & (SMALLEST_NORMAL_BITS - 1)) + bits_of((T)M_SQRT1_2)) - 1;

    // log(1 + f) is 2s + tail, in units that make (T)M_LN2 exactly the logarithm of 2.
    T s = f / (2 + f), lost = residual(f, s);
    T tail = mul_add(s, mul_add(s * s, TAIL_POLYNOMIAL(s * s, ATANH_TERMS), -2 * LN2_ERROR - lost), lost);

    // Two terms of the series place r within the exponential's slack, so k need not wait for the rest.
    T log2_x = mul_add(s, mul_add(s * s, (T)(0.6764 * M_LOG2E), (T)(2 * M_LOG2E)), n);
    T rounded = mul_add(y, log2_x, ROUNDER), k = rounded - ROUNDER;

    // x^y = 2^k e^r, where r = (y n - k) ln(2) + y log(1 + f). The difference is exact if |y| is 1 or more.
    T high = y * (s + s), low = mul_add(y, tail, product_error(y, s + s, high));
    if (!__builtin_constant_p(y_low) || y_low != 0) low = mul_add(y_low * (T)M_LN2, log2_x, low);
    T r = cancelling_mul_add(cancelling_mul_add(y, n, -k), (T)M_LN2, high) + low;
    *result = evaluate_normal((struct exponential){rounded, r});
    return (above < INFINITY_BITS - lowest) & (ABS(k) < USUAL_BINADES);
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
