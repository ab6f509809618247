// Cheapest paths down a band of rows. Each group owns a strip of columns.
kernel void pathfinder(global const int *wall, global int *out, local int *previous, int cols, int rows) {
    int lid = get_local_id(0), last = get_local_size(0) - 1, x = get_global_id(0);
    previous[lid] = wall[x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = 1; row < rows; row++) {
        int best = min(previous[lid], min(previous[max(lid - 1, 0)], previous[min(lid + 1, last)]));
        barrier(CLK_LOCAL_MEM_FENCE);
        previous[lid] = best + wall[row * cols + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[x] = previous[lid];
}

kernel void floyd_warshall(global uint *cost, int n, int k) {
    int x = get_global_id(0), y = get_global_id(1);
    uint through = cost[y * n + k] + cost[k * n + x];
    if (through < cost[y * n + x]) cost[y * n + x] = through;
}

#define LENGTH 40
kernel void edit_distance(global const uchar *words, constant uchar *query, global short *out, int length) {
    global const uchar *word = words + get_global_id(0) * length;
    short row[LENGTH + 1];
    for (int j = 0; j <= LENGTH; j++) row[j] = j;
    for (int i = 1; i <= length; i++) {
        short diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= LENGTH; j++) {
            short change = diagonal + (word[i - 1] != query[j - 1]);
            diagonal = row[j];
            row[j] = min(change, (short)(min(row[j], row[j - 1]) + 1));
        }
    }
    out[get_global_id(0)] = row[LENGTH];
}

// One option for each group, priced backwards through a binomial tree.
kernel void binomial(global const float *spot, global float *out, local float *value, local float *next) {
    int lid = get_local_id(0), steps = get_local_size(0) - 1;
    value[lid] = fmax(spot[get_group_id(0)] * exp(0.01f * (2 * lid - steps)) - 1, 0.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = steps; j > 0; j -= 2) {
        if (lid < j) next[lid] = 0.49f * value[lid] + 0.51f * value[lid + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < j - 1) value[lid] = 0.49f * next[lid] + 0.51f * next[lid + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0) out[get_group_id(0)] = value[0];
}
