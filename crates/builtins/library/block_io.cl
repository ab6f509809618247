// One word for each work-item of the block reads and writes of cl_intel_subgroups. `row` counts a vector's lanes.
#include "group.h"
#include "image/image.h"

BUILTIN uint block_read(const uint *block, int row) { return block[row * widest_sub_group() + lane_index()]; }
BUILTIN void block_write(uint *block, uint word, int row) { block[row * widest_sub_group() + lane_index()] = word; }

typedef uint unaligned_word __attribute__((aligned(1)));

HELPER int last_word_in_row(Image image) { return image->width * format_of(image).texel_bytes - 4; }

BUILTIN uint block_read(Image image, int2 start, int row) {
    int x = start.x + 4 * lane_index(), y = start.y + row;
    x = LESSER(x, last_word_in_row(image)), y = LESSER(y, image->height - 1);
    return *(global unaligned_word *)(image->data + GREATER(y, 0) * image->row_pitch + GREATER(x, 0));
}

BUILTIN void block_write(Image image, int2 start, uint word, int row) {
    int x = start.x + 4 * lane_index(), y = start.y + row;
    if (x < 0 || x > last_word_in_row(image) || y < 0 || y >= image->height) return;
    *(global unaligned_word *)(image->data + y * image->row_pitch + x) = word;
}
