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

#if BITS == 8
// The sizes after `bytes` are in elements of that many bytes.
BUILTIN void copy_block(void *to, size_t to_start, const void *from, size_t from_start, size_t bytes, size_t width,
                        size_t lines, size_t planes, size_t from_line, size_t from_plane, size_t to_line, size_t to_plane) {
    for (size_t plane = 0; plane < planes; plane++) {
        for (size_t line = 0; line < lines; line++) {
            uchar *target = (uchar *)to + (to_start + plane * to_plane + line * to_line) * bytes;
            const uchar *source = (const uchar *)from + (from_start + plane * from_plane + line * from_line) * bytes;
            copy_vectors(target, source, 1, 1, width * bytes, 1);
        }
    }
}

BUILTIN void copy_block(void *to, size_t to_start, const void *from, size_t from_start, size_t bytes, size_t width,
                        size_t lines, size_t from_line, size_t to_line) {
    copy_block(to, to_start, from, from_start, bytes, width, lines, 1, from_line, 0, to_line, 0);
}
#endif
