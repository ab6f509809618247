// Selection by a condition or by bits.
#include "common.h"

BUILTIN T select(T a, T b, I condition) { return condition ? b : a; }
BUILTIN T select(T a, T b, U condition) { return condition ? b : a; }

// One lane of a vector's `select`.
BUILTIN T select_by_sign(T a, T b, I condition) { return condition < 0 ? b : a; }
BUILTIN T select_by_sign(T a, T b, U condition) { return select_by_sign(a, b, (I)condition); }

BUILTIN T bitselect(T a, T b, T mask) { return AS(T, (U)(AS(U, a) ^ ((AS(U, a) ^ AS(U, b)) & AS(U, mask)))); }
