// Integer functions and extended bit operations.
#include "common.h"

BUILTIN T min(T x, T y) { return LESSER(x, y); }
BUILTIN T max(T x, T y) { return GREATER(x, y); }
BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }
BUILTIN U abs(T x) { return x < 0 ? -x : x; }
BUILTIN U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }
BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }
BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }
BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
BUILTIN T clz(T x) { return __builtin_clzg((U)x, BITS); }
BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, BITS); }
BUILTIN T popcount(T x) { return __builtin_popcountg((U)x); }
BUILTIN T rotate(T x, T count) { return PASTE(__builtin_rotateleft, BITS)(x, count); }
BUILTIN T bit_reverse(T x) { return PASTE(__builtin_bitreverse, BITS)(x); }

#if BITS == 8
#define SIGNED_WIDE short
#elif BITS == 16
#define SIGNED_WIDE int
#elif BITS == 32
#define SIGNED_WIDE long
#endif

#if BITS < 64
#if SIGNED
#define WIDE SIGNED_WIDE
#else
#define WIDE PASTE(u, SIGNED_WIDE)
#endif

BUILTIN WIDE upsample(T high, U low) { return (WIDE)high << BITS | low; }
BUILTIN T mul_hi(T x, T y) { return (WIDE)x * y >> BITS; }

BUILTIN T mad_sat(T x, T y, T z) {
    WIDE exact = (WIDE)x * y + z;
    return exact < T_MIN ? T_MIN : exact > T_MAX ? T_MAX : exact;
}
#else
BUILTIN T mul_hi(T x, T y) {
    T x_high = x >> 32, y_high = y >> 32;
    U x_low = (uint)x, y_low = (uint)y;
    T first = x_high * y_low + (x_low * y_low >> 32);
    T second = x_low * y_high + (uint)first;
    return x_high * y_high + (first >> 32) + (second >> 32);
}

BUILTIN T mad_sat(T x, T y, T z) {
    U low = (U)x * y + z;
    T high = mul_hi(x, y) + (low < (U)z) - (z < 0);
    return high == -(T)((T)low < 0) ? low : high < 0 ? T_MIN : T_MAX;
}
#endif

BUILTIN T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }

#if BITS == 32
BUILTIN T mul24(T x, T y) { return x * y; }
BUILTIN T mad24(T x, T y, T z) { return x * y + z; }
#endif

HELPER U low_bits(uint count) { return count >= BITS ? ~(U)0 : ((U)1 << count) - 1; }

BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) {
    U field = low_bits(count) << offset;
    return (base & ~field) | ((U)insert << offset & field);
}

BUILTIN U bitfield_extract_unsigned(T base, uint offset, uint count) { return (U)base >> offset & low_bits(count); }

BUILTIN I bitfield_extract_signed(T base, uint offset, uint count) {
    return count == 0 ? 0 : (I)((U)base << (BITS - offset - count)) >> (BITS - count);
}
