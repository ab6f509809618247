// Exchanges, reductions and scans over a sub-group or a group.
#include "group.h"

#if BITS == 64
#define SHUFFLE __weft_sub_group_shuffle_64
#else
#define SHUFFLE __weft_sub_group_shuffle_32
#endif

BUILTIN T sub_group_shuffle(T x, uint lane) { return AS(T, (U)SHUFFLE(AS(U, x), lane % __weft_sub_group_size())); }
BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, lane_index() ^ mask); }
BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, lane_index() - delta); }
BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, lane_index() + delta); }
BUILTIN T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, first_active_lane()); }
BUILTIN int sub_group_all_equal(T x) { return !__weft_sub_group_ballot(x != sub_group_broadcast_first(x)); }

BUILTIN T sub_group_rotate(T x, int delta) {
    int size = widest_sub_group();
    return sub_group_shuffle(x, (lane_index() + delta % size + size) % size);
}

BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) {
    return sub_group_shuffle(x, (lane_index() & -cluster) | ((lane_index() + delta) & (cluster - 1)));
}

// Reads lane `index` of two sub-groups' worth of values, laid end to end.
HELPER T shuffle_pair(T first, T second, uint index) {
    bool beyond = index >= widest_sub_group();
    uint lane = beyond ? index - widest_sub_group() : index;
    first = sub_group_shuffle(first, lane), second = sub_group_shuffle(second, lane);
    return beyond ? second : first;
}

BUILTIN T intel_sub_group_shuffle_down(T x, T next, uint delta) { return shuffle_pair(x, next, lane_index() + delta); }

BUILTIN T intel_sub_group_shuffle_up(T previous, T x, uint delta) {
    return shuffle_pair(previous, x, widest_sub_group() + lane_index() - delta);
}

HELPER T broadcast_from(T x, bool is_source) {
    local T *result = group_result();
    __weft_barrier();
    if (is_source) *result = x;
    __weft_barrier();
    return *result;
}

BUILTIN T work_group_broadcast(T x, size_t i) { return broadcast_from(x, __weft_local_linear_id() == (uint)i); }

BUILTIN T work_group_broadcast(T x, size_t i, size_t j) { return work_group_broadcast(x, j * __weft_local_size(0) + i); }

BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) {
    return work_group_broadcast(x, i, k * __weft_local_size(1) + j);
}

// A half is folded as a float.
#if !(REAL && BITS == 16)
enum { LOGICAL_AND = WEFT_XOR + 1 };

#if REAL
#define FOLD PASTE(__weft_sub_group_fold_f, BITS)
#elif BITS == 64
#define FOLD __weft_sub_group_fold_i64
#else
#define FOLD __weft_sub_group_fold_i32
#endif

HELPER int bitwise(int operation) { return operation >= LOGICAL_AND ? operation - LOGICAL_AND + WEFT_AND : operation; }

BUILTIN T fold_sub_group(T x, int operation, int span) {
#if REAL
    return FOLD(x, operation, span);
#else
    bool logical = operation >= LOGICAL_AND, ordering = operation == WEFT_MIN || operation == WEFT_MAX;
    int primitive = ordering && !SIGNED ? operation - WEFT_MIN + WEFT_UMIN : bitwise(operation);
    // In the top bits, a narrow value gets its own type's limit as the identity of an exclusive scan.
    int shift = ordering && BITS < 32 ? 32 - BITS : 0;
    T folded = FOLD(logical ? x != 0 : x << shift, primitive, span) >> shift;
    return logical ? folded & 1 : folded;
#endif
}

HELPER T combine(T a, T b, int operation) {
    switch (bitwise(operation)) {
#if REAL
    case WEFT_MIN: return FMIN(a, b);
    case WEFT_MAX: return FMAX(a, b);
#else
    case WEFT_MIN: return LESSER(a, b);
    case WEFT_MAX: return GREATER(a, b);
    case WEFT_AND: return a & b;
    case WEFT_OR: return a | b;
    case WEFT_XOR: return a ^ b;
#endif
    case WEFT_MUL: return a * b;
    default: return a + b;
    }
}

HELPER local T *partial(uint sub_group) { return sub_group_word(sub_group); }

// Each sub-group stores its total. One work-item folds those in order, leaving what precedes each for a scan.
BUILTIN T fold_work_group(T x, int operation, int span) {
    bool scanning = span != WEFT_WHOLE;
    local T *result = group_result();
    T total = fold_sub_group(x, operation, WEFT_WHOLE);
    if (lane_index() == 0) *partial(sub_group_index()) = total;
    __weft_barrier();
    if (__weft_local_linear_id() == 0) {
        T running = *partial(0);
        for (uint i = 1; i < sub_groups_in(items_in_group()); i++) {
            T next = combine(running, *partial(i), operation);
            if (scanning) *partial(i) = running;
            running = next;
        }
        *result = running;
    }
    __weft_barrier();
    if (!scanning) return *result;
    T within = fold_sub_group(x, operation, span), before = *partial(sub_group_index());
    __weft_sub_group_barrier();
    return sub_group_index() == 0 ? within : combine(before, within, operation);
}
#endif
