kernel void sobel(global const uchar *in, global uchar *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    global const uchar *p = in + y * width + x;
    int gx = p[1 - width] + 2 * p[1] + p[1 + width] - p[-1 - width] - 2 * p[-1] - p[width - 1];
    int gy = p[width - 1] + 2 * p[width] + p[width + 1] - p[-1 - width] - 2 * p[-width] - p[1 - width];
    out[y * width + x] = convert_uchar_sat(abs(gx) + abs(gy));
}

kernel void median(global const uchar *in, global uchar *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), n = 0;
    uchar v[9];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) v[n++] = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++)
            if (v[j] < v[i]) {
                uchar smaller = v[j];
                v[j] = v[i], v[i] = smaller;
            }
    out[y * width + x] = v[4];
}

kernel void bilateral(global const float *in, global float *out, int width, int height, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float centre = in[y * width + x], sum = 0, total = 0;
    for (int v = y - radius; v <= y + radius; v++)
        for (int u = x - radius; u <= x + radius; u++) {
            if (u < 0 || v < 0 || u >= width || v >= height) continue;
            float value = in[v * width + u], d = value - centre;
            float weight = exp(-0.1f * ((u - x) * (u - x) + (v - y) * (v - y)) - 8 * d * d);
            sum += weight * value, total += weight;
        }
    out[y * width + x] = sum / total;
}

#define SIDE 16
kernel void box_blur(global const uchar4 *in, global uchar4 *out, int width, int height) {
    local float4 tile[SIDE + 4][SIDE + 4];
    int lx = get_local_id(0), ly = get_local_id(1), left = get_group_id(0) * SIDE - 2, top = get_group_id(1) * SIDE - 2;
    for (int v = ly; v < SIDE + 4; v += SIDE)
        for (int u = lx; u < SIDE + 4; u += SIDE)
            tile[v][u] = convert_float4(in[clamp(top + v, 0, height - 1) * width + clamp(left + u, 0, width - 1)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 sum = 0;
    for (int v = 0; v < 5; v++)
        for (int u = 0; u < 5; u++) sum += tile[ly + v][lx + u];
    out[get_global_id(1) * width + get_global_id(0)] = convert_uchar4_sat_rte(sum / 25);
}

kernel void nv12_to_rgb(global const uchar *luma, global const uchar *chroma, global uchar *rgb, int width) {
    int x = get_global_id(0), y = get_global_id(1), pair = y / 2 * width + (x & ~1);
    int c = 298 * (luma[y * width + x] - 16) + 128, u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
    int3 colour = (int3)(c + 409 * v, c - 100 * u - 208 * v, c + 516 * u) >> 8;
    vstore3(convert_uchar3_sat(colour), y * width + x, rgb);
}

kernel void fir(global const short *in, constant short *taps, global short *out, int count) {
    size_t i = get_global_id(0);
    int sum = 0;
    for (int t = 0; t < count; t++) sum += taps[t] * in[i + t];
    out[i] = convert_short_sat(sum >> 8);
}

kernel void dct(global const float *in, constant float *basis, global float *out, int width) {
    local float rows[64];
    int x = get_local_id(0), y = get_local_id(1), corner = get_group_id(1) * 8 * width + get_group_id(0) * 8;
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[y * 8 + k] * in[corner + k * width + x];
    rows[y * 8 + x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++) sum += rows[y * 8 + k] * basis[x * 8 + k];
    out[corner + y * width + x] = sum;
}

kernel void life(global const uchar *in, global uchar *out, int width, int height) {
    int x = get_global_id(0) % width, y = get_global_id(0) / width, around = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx || dy) around += in[(y + dy + height) % height * width + (x + dx + width) % width];
    out[y * width + x] = around == 3 || (around == 2 && in[y * width + x]);
}
