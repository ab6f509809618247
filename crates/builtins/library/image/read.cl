// Image reads. No coordinate, however wrong, reads outside the image.
#include "image.h"

#define ADDRESSING(sampler) ((sampler) & 0xE)
#define NO_SAMPLER CLK_ADDRESS_NONE

// One read: the image, and how to address it.
struct source {
    Image image;
    struct format format;
    uint sampler;
    int dimensions;
    bool is_array;
};

#define SOURCE(sampler) ((struct source){image, format_of(image), sampler, dimensions, is_array})

HELPER bool has_border(uint sampler) {
    return ADDRESSING(sampler) == CLK_ADDRESS_NONE || ADDRESSING(sampler) == CLK_ADDRESS_CLAMP;
}

// The channels in the order of storage, extended to 32 bits. Those of the border are zero.
HELPER int4 load(struct source from, int4 place) {
    struct format format = from.format;
    global uchar *address = texel_address(from.image, format, place);
    global uint *word = (global uint *)address;
    uint4 words = 0;
    if (!has_border(from.sampler) || is_inside(from.image, place, from.dimensions, from.is_array)) {
        words.x = format.texel_bytes == 1 ? *address : format.texel_bytes == 2 ? *(global ushort *)address : word[0];
        if (format.texel_bytes >= 8) words.y = word[1];
        if (format.texel_bytes == 16) words.z = word[2], words.w = word[3];
    }
    words = format.channel_bits == 32 ? words : format.channel_bits == 16 ? words.xxyy : words.xxxx;
    uint4 unused = 32 - format.width;
    words <<= unused - format.shift;
    return format.is_signed ? AS(int4, words) >> AS(int4, unused) : AS(int4, words >> unused);
}

// Red, green, blue and alpha. `one` is the alpha of a format that has none.
HELPER int4 to_colour(int4 stored, uint order, int one) {
    switch (order) {
    case CLK_R: return (int4)(stored.x, 0, 0, one);
    case CLK_A: return (int4)(0, 0, 0, stored.x);
    case CLK_RG: return (int4)(stored.xy, 0, one);
    case CLK_RA: return (int4)(stored.x, 0, 0, stored.y);
    case CLK_RGB: return (int4)(stored.xyz, one);
    case CLK_INTENSITY: return stored.xxxx;
    case CLK_LUMINANCE: return (int4)(stored.xxx, one);
    case CLK_BGRA:
    case CLK_sBGRA: return stored.zyxw;
    case CLK_ARGB: return stored.yzwx;
    case CLK_ABGR: return stored.wzyx;
    default: return stored;
    }
}

// Values that can be filtered. Normalised ones are yet to be divided by their limit.
HELPER float4 decode(struct format format, int4 stored) {
    if (format.type == CLK_FLOAT) return AS(float4, stored);
    if (format.type == CLK_HALF_FLOAT) return CONVERT(float4, AS(half4, CONVERT(short4, stored)));
    if (format.is_signed) stored = __builtin_elementwise_max(stored, -AS(int4, channel_limit(format)));
    float4 value = CONVERT(float4, stored);
    if (!format.is_srgb) return value;
    float4 x = value * (1.0f / 255), curve = POLYNOMIAL4(x, SRGB_DECODE_TERMS) * 255;
    return (float4)((x <= 0.04045f ? value * (1 / 12.92f) : x == 1 ? value : curve).xyz, value.w);
}

HELPER float4 finish(struct format format, float4 value) {
    if (is_normalised(format)) value *= 1 / CONVERT(float4, channel_limit(format));
    return AS(float4, to_colour(AS(int4, value), format.order, AS(int, 1.0f)));
}

HELPER int4 clamp_to(int4 index, int4 size) {
    return __builtin_elementwise_min(__builtin_elementwise_max(index, (int4)0), size - 1);
}

// Applies the addressing mode. With repetition, `index` is at most one period outside.
HELPER int4 address(struct source from, int4 index, int layer) {
    int4 size = extent_of(from.image, from.dimensions);
    if (ADDRESSING(from.sampler) == CLK_ADDRESS_REPEAT) {
        index += (size & (index < 0)) - (size & (index >= size));
    } else if (!has_border(from.sampler)) {
        index = clamp_to(index, size);
    }
    index = place_of(index, from.dimensions, false);
    if (from.is_array) index.z = clamp_to(layer, size).z;
    return index;
}

// In texels, less `offset`, and limited to a little beyond the image, which also removes NaN.
HELPER float4 unnormalise(struct source from, float4 at, float offset) {
    float4 size = CONVERT(float4, extent_of(from.image, from.dimensions));
    if (ADDRESSING(from.sampler) == CLK_ADDRESS_REPEAT) at -= FLOOR(at);
    if (ADDRESSING(from.sampler) == CLK_ADDRESS_MIRRORED_REPEAT) at = ABS(at - 2 * RINT(0.5f * at));
    if (from.sampler & CLK_NORMALIZED_COORDS_TRUE) at *= size;
    at = GREATER(at - offset, (float4)-1);
    return LESSER(at, size);
}

HELPER int layer_at(struct source from, float4 at) {
    float layer = GREATER(from.dimensions == 1 ? at.y : at.z, 0.0f);
    return RINT(LESSER(layer, 0x1p30f));
}

HELPER int4 nearest(struct source from, float4 at) {
    return load(from, address(from, CONVERT(int4, FLOOR(unnormalise(from, at, 0))), layer_at(from, at)));
}

// Integer coordinates allow neither repetition nor filtering.
HELPER int4 nearest(struct source from, int4 at) {
    if (!has_border(from.sampler)) from.sampler = CLK_ADDRESS_CLAMP_TO_EDGE;
    return load(from, address(from, at, place_of(at, from.dimensions, true).z));
}

// Adds two neighbours in a row to `sum`.
HELPER float4 add_pair(float4 sum, struct source from, int4 place, int right, float fraction, float weight) {
    sum = mul_add(decode(from.format, load(from, place)), (float4)((1 - fraction) * weight), sum);
    place.x = right;
    return mul_add(decode(from.format, load(from, place)), (float4)(fraction * weight), sum);
}

HELPER float4 linear(struct source from, float4 at) {
    float4 position = unnormalise(from, at, 0.5f), far = position - FLOOR(position), near = 1 - far;
    int4 index = CONVERT(int4, FLOOR(position));
    int4 low = address(from, index, layer_at(from, at)), high = address(from, index + 1, layer_at(from, at));
    if (from.dimensions < 3) near.z = 1;
    if (from.dimensions < 2) near.y = 1;
    float4 sum = add_pair((float4)-0.0f, from, low, high.x, far.x, near.y * near.z);
    if (from.dimensions < 2) return sum;
    sum = add_pair(sum, from, (int4)(low.x, high.y, low.zw), high.x, far.x, far.y * near.z);
    if (from.dimensions < 3) return sum;
    sum = add_pair(sum, from, (int4)(low.xy, high.zw), high.x, far.x, near.y * far.z);
    return add_pair(sum, from, (int4)(low.x, high.yzw), high.x, far.x, far.y * far.z);
}

BUILTIN float4 any_read_imagef(Image image, uint sampler, float4 at, int dimensions, int is_array) {
    struct source from = SOURCE(sampler);
    return finish(from.format, sampler & CLK_FILTER_LINEAR ? linear(from, at) : decode(from.format, nearest(from, at)));
}

BUILTIN float4 any_read_imagef(Image image, uint sampler, int4 at, int dimensions, int is_array) {
    struct source from = SOURCE(sampler);
    return finish(from.format, decode(from.format, nearest(from, at)));
}

#define READ_INTEGERS(name, Colour, Coordinates)                                                  \
    BUILTIN Colour name(Image image, uint sampler, Coordinates at, int dimensions, int is_array) { \
        return AS(Colour, to_colour(nearest(SOURCE(sampler), at), image->order, 1));              \
    }

READ_INTEGERS(any_read_imagei, int4, int4)
READ_INTEGERS(any_read_imagei, int4, float4)
READ_INTEGERS(any_read_imageui, uint4, int4)
READ_INTEGERS(any_read_imageui, uint4, float4)

#define READ_WITHOUT_SAMPLER(name, Colour)                                    \
    BUILTIN Colour name(Image image, int4 at, int dimensions, int is_array) { \
        return name(image, NO_SAMPLER, at, dimensions, is_array);             \
    }

READ_WITHOUT_SAMPLER(any_read_imagef, float4)
READ_WITHOUT_SAMPLER(any_read_imagei, int4)
READ_WITHOUT_SAMPLER(any_read_imageui, uint4)
