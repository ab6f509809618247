// How texels are laid out. The format is a constant by the time a kernel is compiled, so the tests on it cost nothing.
//
// Every function takes any kind of image. `dimensions` is 1, 2 or 3, and an array's layer is the coordinate after those.
#pragma once
#include "common.h"
#include "maths/coefficients.h"
#include "maths/polynomial.h"

// The ImageView of abi/src/image.rs.
typedef const global struct image {
    global uchar *data;
    ulong row_pitch, slice_pitch;
    int width, height, depth, layers;
    uint order, type;
} *Image;

struct format {
    uint order, type;
    uint channel_bits, texel_bytes;
    // Where each channel is in its 32-bit word, in the order of storage.
    uint4 shift, width;
    bool is_signed, is_srgb;
};

HELPER uint channels_in(uint order) {
    if (order == CLK_RG || order == CLK_RA) return 2;
    bool single = order == CLK_R || order == CLK_A || order == CLK_INTENSITY || order == CLK_LUMINANCE;
    return single || order == CLK_DEPTH ? 1 : 4;
}

HELPER void set_packed(private struct format *format, uint bytes, uint4 shift, uint4 width) {
    format->channel_bits = 8, format->texel_bytes = bytes, format->shift = shift, format->width = width;
}

HELPER struct format format_of(Image image) {
    struct format format = {image->order, image->type};
    uint type = format.type;
    bool narrow = type == CLK_SNORM_INT8 || type == CLK_UNORM_INT8 || type == CLK_SIGNED_INT8 || type == CLK_UNSIGNED_INT8;
    bool wide = type == CLK_SIGNED_INT32 || type == CLK_UNSIGNED_INT32 || type == CLK_FLOAT;
    format.width = format.channel_bits = narrow ? 8 : wide ? 32 : 16;
    format.shift = (uint4)(0, 1, 2, 3) * format.channel_bits % 32;
    format.texel_bytes = channels_in(format.order) * format.channel_bits / 8;
    format.is_signed = type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16 || type - CLK_SIGNED_INT8 < 3;
    format.is_srgb = format.order == CLK_sRGBA || format.order == CLK_sBGRA;
    if (type == CLK_UNORM_SHORT_565) set_packed(&format, 2, (uint4)(11, 5, 0, 16), (uint4)(5, 6, 5, 1));
    if (type == CLK_UNORM_SHORT_555) set_packed(&format, 2, (uint4)(10, 5, 0, 15), (uint4)(5, 5, 5, 1));
    if (type == CLK_UNORM_INT_101010) set_packed(&format, 4, (uint4)(20, 10, 0, 30), (uint4)(10, 10, 10, 2));
    return format;
}

HELPER bool is_normalised(struct format format) { return format.type != CLK_FLOAT && format.type != CLK_HALF_FLOAT; }

// The largest value of each channel.
HELPER uint4 channel_limit(struct format format) { return (uint4)UINT_MAX >> (32 - format.width + format.is_signed); }

HELPER int4 extent_of(Image image, int dimensions) {
    return (int4)(image->width, image->height, dimensions == 3 ? image->depth : image->layers, 1);
}

// Column, row, and slice or layer.
HELPER int4 place_of(int4 coordinates, int dimensions, bool is_array) {
    int layer = dimensions == 1 ? coordinates.y : coordinates.z;
    return (int4)(coordinates.x, dimensions > 1 ? coordinates.y : 0, dimensions == 3 || is_array ? layer : 0, 0);
}

HELPER bool is_inside(Image image, int4 place, int dimensions, bool is_array) {
    int4 inside = AS(uint4, place) < AS(uint4, extent_of(image, dimensions));
    return (inside.x != 0) & (dimensions == 1 || inside.y) & (!(dimensions == 3 || is_array) || inside.z);
}

HELPER global uchar *texel_address(Image image, struct format format, int4 place) {
    return image->data + place.z * image->slice_pitch + place.y * image->row_pitch + (long)place.x * format.texel_bytes;
}
