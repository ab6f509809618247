// Geometric functions.
#include "real.h"

typedef PASTE(T, 2) T2;
typedef PASTE(T, 3) T3;
typedef PASTE(T, 4) T4;

BUILTIN T rsqrt(T x);

BUILTIN T dot(T a, T b) { return a * b; }
BUILTIN T dot(T2 a, T2 b) { return mul_add(a.y, b.y, a.x * b.x); }
BUILTIN T dot(T3 a, T3 b) { return mul_add(a.z, b.z, dot(a.xy, b.xy)); }
BUILTIN T dot(T4 a, T4 b) { return mul_add(a.w, b.w, dot(a.xyz, b.xyz)); }

// Unfused, so that the product of a vector with itself is exactly zero.
BUILTIN T3 cross(T3 a, T3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
BUILTIN T4 cross(T4 a, T4 b) { return (T4)(cross(a.xyz, b.xyz), 0); }

BUILTIN T length(T v) { return ABS(v); }
BUILTIN T normalize(T v) { return v == 0 || v != v ? v : COPYSIGN((T)1, v); }

#define LENGTH_AND_DIRECTION(V)                                                              \
    BUILTIN T length(V v) {                                                                  \
        T sum = dot(v, v), root = SQRT(sum);                                                 \
        if (RARELY(!is_safe_sum(sum))) {                                                     \
            v *= safe_scale(sum);                                                            \
            root = SQRT(dot(v, v)) / safe_scale(sum);                                        \
        }                                                                                    \
        return root;                                                                         \
    }                                                                                        \
    BUILTIN V normalize(V v) {                                                               \
        T sum = dot(v, v);                                                                   \
        V unit = v * rsqrt(sum);                                                             \
        if (RARELY(!is_safe_sum(sum))) {                                                     \
            T scale = safe_scale(sum);                                                       \
            if (dot(v * scale, v * scale) == T_INFINITY) {                                   \
                v = COPYSIGN(ABS(v) == T_INFINITY ? (V)1 : (V)0, v), scale = 1;              \
            }                                                                                \
            sum = dot(v * scale, v * scale);                                                 \
            /* Scaling down comes last, or small components would underflow. */              \
            unit = v * FMAX(scale, (T)1) * rsqrt(sum == 0 ? 1 : sum) * FMIN(scale, (T)1);    \
        }                                                                                    \
        return unit;                                                                         \
    }

LENGTH_AND_DIRECTION(T2)
LENGTH_AND_DIRECTION(T3)
LENGTH_AND_DIRECTION(T4)

#define FOR_EACH_WIDTH(DEFINE) DEFINE(T) DEFINE(T2) DEFINE(T3) DEFINE(T4)

#define DISTANCE(V) \
    BUILTIN T distance(V a, V b) { return length(a - b); }
FOR_EACH_WIDTH(DISTANCE)

#if BITS == 32
#define FAST_FORMS(V)                                                  \
    BUILTIN T fast_length(V v) { return SQRT(dot(v, v)); }             \
    BUILTIN T fast_distance(V a, V b) { return fast_length(a - b); }   \
    BUILTIN V fast_normalize(V v) { return v * rsqrt(dot(v, v) == 0 ? 1 : dot(v, v)); }
FOR_EACH_WIDTH(FAST_FORMS)
#endif
