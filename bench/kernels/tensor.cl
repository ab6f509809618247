kernel void convolution_layer(global const float *in, global const float *weights, global float *out,
                              int channels, int side) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2), padded = side + 2;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int v = 0; v < 3; v++)
            for (int u = 0; u < 3; u++)
                sum += in[(c * padded + y + v) * padded + x + u] * weights[((filter * channels + c) * 3 + v) * 3 + u];
    out[(filter * side + y) * side + x] = fmax(sum, 0.0f);
}

kernel void max_pool(global const float *in, global float *out, int side, int total) {
    int id = get_global_id(0), half_side = side / 2;
    if (id >= total) return;
    int x = id % half_side, y = id / half_side % half_side, plane = id / half_side / half_side;
    float best = -MAXFLOAT;
    for (int v = 0; v < 2; v++)
        for (int u = 0; u < 2; u++) best = fmax(best, in[(plane * side + 2 * y + v) * side + 2 * x + u]);
    out[id] = best;
}

kernel void quantised_product(global const char *a, global const char *b, global int *out, int n, int depth) {
    int col = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int k = 0; k < depth; k++) sum += a[row * depth + k] * b[col * depth + k];
    out[row * n + col] = sum;
}

kernel void layer_norm(global const float *in, global float *out, int cols) {
    size_t first = get_global_id(0) * cols;
    float mean = 0, variance = 0;
    for (int i = 0; i < cols; i++) mean += in[first + i];
    mean /= cols;
    for (int i = 0; i < cols; i++) variance += (in[first + i] - mean) * (in[first + i] - mean);
    float scale = rsqrt(variance / cols + 1e-5f);
    for (int i = 0; i < cols; i++) out[first + i] = (in[first + i] - mean) * scale;
}

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void rank_update(global const double *a, global double *c, int n, int depth) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] = 0;
        for (int k = 0; k < depth; k++) c[i * n + j] += a[i * depth + k] * a[j * depth + k];
    }
}

kernel void gelu(global const half *in, global half *out) {
    float x = vload_half(get_global_id(0), in);
    vstore_half(0.5f * x * (1 + tanh(0.7978846f * (x + 0.044715f * x * x * x))), get_global_id(0), out);
}
