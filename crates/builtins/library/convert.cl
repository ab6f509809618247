// Conversions to T. `convert_T_sat_rtz(x)` calls `T_from(x, true, TO_ZERO)`; the linker widens a half to float first.
#include "common.h"
#include "rounding.h"

#define FROM PASTE(T, _from)

#if !REAL
#define FROM_INTEGER(S, S_MIN, S_MAX)                                    \
    BUILTIN T FROM(S x, int saturate, int rounding) {                    \
        if (saturate && (long)S_MIN < (long)T_MIN) x = GREATER(x, (S)T_MIN); \
        if (saturate && (ulong)S_MAX > (ulong)T_MAX) x = LESSER(x, (S)T_MAX); \
        return x;                                                        \
    }

// A narrow result goes through int, as the instruction does, so that values just outside its range wrap.
#if BITS < 32
#define TRUNCATED(x) ((T)(int)(x))
#else
#define TRUNCATED(x) ((T)(x))
#endif

#define FROM_REAL(S, DIGITS)                                                                          \
    BUILTIN T FROM(S x, int saturate, int rounding) {                                                 \
        S r = rounding == TO_NEAREST ? RINT(x) : rounding == UPWARD ? CEIL(x) : rounding == DOWNWARD ? FLOOR(x) : x; \
        if (!saturate) return TRUNCATED(r);                                                           \
        r = GREATER(r, (S)T_MIN);                                                                     \
        T result = BITS < DIGITS ? TRUNCATED(LESSER(r, (S)T_MAX)) : r >= (S)T_MAX ? T_MAX : TRUNCATED(r); \
        return SIGNED && x != x ? 0 : result;                                                         \
    }

FROM_REAL(float, FLT_MANT_DIG)
FROM_REAL(double, DBL_MANT_DIG)

#else
// Corrects a result that was rounded to nearest, given how it compares with the exact value.
HELPER T redirect(T nearest, bool above, bool below, int rounding) {
    bool negative = AS(I, nearest) < 0;
    bool down = above && (rounding == DOWNWARD || (rounding == TO_ZERO && !negative));
    bool up = below && (rounding == UPWARD || (rounding == TO_ZERO && negative));
    I step = (I)up - (I)down;
    return AS(T, (I)(AS(I, nearest) + (negative ? -step : step)));
}

#define FROM_REAL(S)                                                                        \
    BUILTIN T FROM(S x, int saturate, int rounding) {                                       \
        T nearest = x;                                                                      \
        if (rounding <= TO_NEAREST) return nearest;                                         \
        return redirect(nearest, (S)nearest > x, (S)nearest < x, rounding);                 \
    }

FROM_REAL(float)

#if BITS > 16
FROM_REAL(double)

// `nearest` may be S_MAX + 1, which does not convert back.
#define FROM_INTEGER(S, S_MIN, S_MAX)                                                       \
    BUILTIN T FROM(S x, int saturate, int rounding) {                                       \
        T nearest = x;                                                                      \
        if (rounding <= TO_NEAREST || sizeof(S) < sizeof(T)) return nearest;                \
        bool beyond = nearest >= (T)S_MAX;                                                  \
        S back = beyond ? 0 : (S)nearest;                                                   \
        return redirect(nearest, beyond || back > x, !beyond && back < x, rounding);        \
    }
#else
BUILTIN float float_from(double x, int saturate, int rounding);

// Rounding to odd first makes the second rounding exact (Boldo and Melquiond).
BUILTIN half half_from(double x, int saturate, int rounding) {
    float truncated = float_from(x, false, TO_ZERO);
    return half_from(AS(float, AS(uint, truncated) | (truncated != x)), saturate, rounding);
}

// An integer that a float does not hold exactly overflows a half anyway.
#define FROM_INTEGER(S, S_MIN, S_MAX) \
    BUILTIN half half_from(S x, int saturate, int rounding) { return half_from((float)x, saturate, rounding); }
#endif
#endif

FROM_INTEGER(char, CHAR_MIN, CHAR_MAX)
FROM_INTEGER(uchar, 0, UCHAR_MAX)
FROM_INTEGER(short, SHRT_MIN, SHRT_MAX)
FROM_INTEGER(ushort, 0, USHRT_MAX)
FROM_INTEGER(int, INT_MIN, INT_MAX)
FROM_INTEGER(uint, 0, UINT_MAX)
FROM_INTEGER(long, LONG_MIN, LONG_MAX)
FROM_INTEGER(ulong, 0, ULONG_MAX)
