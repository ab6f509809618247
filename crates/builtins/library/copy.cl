// Asynchronous copies. The group shares out the work at once, and waiting for an event is a barrier.
#include "group.h"

// `lanes` is a power of two. The strides and `count` are in vectors.
BUILTIN void copy_vectors(T *to, const T *from, size_t to_stride, size_t from_stride, size_t count, int lanes) {
    // One side is in local memory, so 32 bits count its elements.
    for (uint i = __weft_local_linear_id(); i < (uint)count * lanes; i += items_in_group()) {
        size_t vector_start = i & -lanes;
        to[i + vector_start * (to_stride - 1)] = from[i + vector_start * (from_stride - 1)];
    }
}
