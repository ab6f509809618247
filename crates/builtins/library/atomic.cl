// Atomics. `atomic_fetch_add_explicit(p, x, order, scope)` calls `ordered_fetch_add(p, x, order)`.
#include "common.h"

// Every order but relaxed gives the same instruction, except for a store.
#define WITH_ORDER(order, operation, ...) \
    (order == memory_order_relaxed ? operation(__VA_ARGS__, __ATOMIC_RELAXED) : operation(__VA_ARGS__, __ATOMIC_SEQ_CST))

BUILTIN void atomic_init(T *p, T x) { *p = x; }
BUILTIN T ordered_load(T *p, int order) { return AS(T, WITH_ORDER(order, __atomic_load_n, (U *)p)); }

BUILTIN void ordered_store(T *p, T x, int order) {
    if (order == memory_order_release) {
        __atomic_store_n((U *)p, AS(U, x), __ATOMIC_RELEASE);
    } else {
        WITH_ORDER(order, __atomic_store_n, (U *)p, AS(U, x));
    }
}

BUILTIN T ordered_exchange(T *p, T x, int order) {
    return AS(T, WITH_ORDER(order, __atomic_exchange_n, (U *)p, AS(U, x)));
}

// The weak form comes here too.
BUILTIN bool ordered_compare_exchange_strong(T *p, T *expected, T x, int success, int failure) {
    if (success == memory_order_relaxed && failure == memory_order_relaxed) {
        return __atomic_compare_exchange_n((U *)p, (U *)expected, AS(U, x), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
    return __atomic_compare_exchange_n((U *)p, (U *)expected, AS(U, x), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

#define FETCH(operation)                                                 \
    BUILTIN T ordered_fetch_##operation(T *p, T x, int order) {          \
        return WITH_ORDER(order, __atomic_fetch_##operation, p, x);      \
    }

FETCH(add)
FETCH(sub)
FETCH(min)
FETCH(max)

BUILTIN T atomic_xchg(T *p, T x) { return ordered_exchange(p, x, memory_order_relaxed); }

#if !REAL
FETCH(and)
FETCH(or)
FETCH(xor)

// The atomics of OpenCL C 1.x order nothing.
#define LEGACY(operation) \
    BUILTIN T atomic_##operation(T *p, T x) { return ordered_fetch_##operation(p, x, memory_order_relaxed); }

LEGACY(add)
LEGACY(sub)
LEGACY(min)
LEGACY(max)
LEGACY(and)
LEGACY(or)
LEGACY(xor)

BUILTIN T atomic_inc(T *p) { return atomic_add(p, (T)1); }
BUILTIN T atomic_dec(T *p) { return atomic_sub(p, (T)1); }

BUILTIN T atomic_cmpxchg(T *p, T expected, T x) {
    ordered_compare_exchange_strong(p, &expected, x, memory_order_relaxed, memory_order_relaxed);
    return expected;
}
#endif

#if BITS == 32 && SIGNED && !REAL
BUILTIN bool ordered_flag_test_and_set(int *flag, int order) { return ordered_exchange(flag, 1, order); }
BUILTIN void ordered_flag_clear(int *flag, int order) { ordered_store(flag, 0, order); }
#endif
