// Image writes. One outside the image does nothing.
#include "image.h"

// From red, green, blue and alpha to the order of storage.
HELPER uint4 to_stored(uint4 colour, uint order) {
    switch (order) {
    case CLK_A: return colour.wwww;
    case CLK_RA: return colour.xwww;
    case CLK_BGRA: return colour.zyxw;
    case CLK_ARGB: return colour.wxyz;
    case CLK_ABGR: return colour.wzyx;
    default: return colour;
    }
}

HELPER void store(Image image, struct format format, int4 at, uint4 colour, int dimensions, bool is_array) {
    uint4 words = (to_stored(colour, format.order) & (uint4)UINT_MAX >> (32 - format.width)) << format.shift;
    if (format.channel_bits == 16) words.xy = words.xz | words.yw;
    if (format.channel_bits == 8) words.x |= words.y | words.z | words.w;
    int4 place = place_of(at, dimensions, is_array);
    if (!is_inside(image, place, dimensions, is_array)) return;
    global uchar *address = texel_address(image, format, place);
    global uint *word = (global uint *)address;
    if (format.texel_bytes == 1) *address = words.x;
    if (format.texel_bytes == 2) *(global ushort *)address = words.x;
    if (format.texel_bytes >= 4) word[0] = words.x;
    if (format.texel_bytes >= 8) word[1] = words.y;
    if (format.texel_bytes == 16) word[2] = words.z, word[3] = words.w;
}

HELPER uint4 encode(struct format format, float4 colour) {
    if (format.type == CLK_FLOAT) return AS(uint4, colour);
    if (format.type == CLK_HALF_FLOAT) return CONVERT(uint4, AS(ushort4, CONVERT(half4, colour)));
    if (format.is_signed) colour = colour == colour ? colour : 0;
    colour = GREATER(colour, (float4)(format.is_signed ? -1 : 0));
    colour = LESSER(colour, (float4)1);
    // The sum rounds to an integer, which is left in the low bits.
    return AS(uint4, colour * CONVERT(float4, channel_limit(format)) + 0x1.8p23f);
}

BUILTIN void any_write_imagef(Image image, int4 at, float4 colour, int dimensions, int is_array) {
    struct format format = format_of(image);
    store(image, format, at, encode(format, colour), dimensions, is_array);
}

BUILTIN void any_write_imagei(Image image, int4 at, int4 colour, int dimensions, int is_array) {
    struct format format = format_of(image);
    int4 limit = AS(int4, channel_limit(format));
    colour = __builtin_elementwise_min(__builtin_elementwise_max(colour, ~limit), limit);
    store(image, format, at, AS(uint4, colour), dimensions, is_array);
}

BUILTIN void any_write_imageui(Image image, int4 at, uint4 colour, int dimensions, int is_array) {
    struct format format = format_of(image);
    store(image, format, at, __builtin_elementwise_min(colour, channel_limit(format)), dimensions, is_array);
}
