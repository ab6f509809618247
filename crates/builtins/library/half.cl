// The half functions that the linker cannot compute by calling the float ones.
#include "common.h"
#include "rounding.h"

BUILTIN half half_from(double x, int saturate, int rounding);
BUILTIN float sincos(float x, float *cosine);

// Whenever the sum is inexact in double, it overflows or is far from a tie.
BUILTIN half fma(half a, half b, half c) { return half_from((double)((float)a * b) + c, false, TO_NEAREST); }

BUILTIN half sincos(half x, half *cosine) {
    float wide_cosine, sine = sincos((float)x, &wide_cosine);
    *cosine = wide_cosine;
    return sine;
}
