kernel void darts(global uint *hits, int throws) {
    ulong state = (get_global_id(0) + 1) * 0x9E3779B97F4A7C15ul;
    uint inside = 0;
    for (int i = 0; i < throws; i++) {
        state ^= state >> 12, state ^= state << 25, state ^= state >> 27;
        ulong bits = state * 0x2545F4914F6CDD1Dul, x = bits >> 40, y = bits >> 16 & 0xFFFFFF;
        if (x * x + y * y < 1ul << 48) inside++;
    }
    atomic_add(hits, inside);
}

kernel void crc32(global const uchar *data, constant uint *table, global uint *out, uint length) {
    uint id = get_global_id(0), crc = ~0u;
    for (uint i = 0; i < length; i++) crc = table[(crc ^ data[id * length + i]) & 255] ^ crc >> 8;
    out[id] = ~crc;
}

kernel void lower_bound(global const int *sorted, global const int *keys, global int *out, int n) {
    int key = keys[get_global_id(0)], low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    out[get_global_id(0)] = low;
}

kernel void collatz(global ushort *out) {
    ushort steps = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    out[get_global_id(0)] = steps;
}

// Explicit vectors in groups of one, as password crackers write them.
kernel void xtea(global uint16 *out, uint key, int blocks) {
    uint16 all = 0;
    for (int block = 0; block < blocks; block++) {
        uint16 a = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + 16 * block, b = get_global_id(0);
        for (uint round = 0, sum = 0; round < 32; round++) {
            a += ((b << 4 ^ b >> 5) + b) ^ (sum + key);
            sum += 0x9E3779B9;
            b += ((a << 4 ^ a >> 5) + a) ^ (sum + key);
        }
        all ^= a;
    }
    out[get_global_id(0)] = all;
}

kernel void inclusive_scan(global const long *in, global long *out, local long *scratch) {
    int lid = get_local_id(0);
    scratch[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < get_local_size(0); step <<= 1) {
        long before = lid >= step ? scratch[lid - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[lid] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = scratch[lid];
}

kernel void merge_step(global uint *keys, uint run, uint gap) {
    uint i = get_global_id(0), partner = i ^ gap;
    if (partner > i) {
        uint a = keys[i], b = keys[partner];
        if ((a > b) == ((i & run) == 0)) keys[i] = b, keys[partner] = a;
    }
}

kernel void tally(global const ushort *in, global uint *bins) { atomic_inc(&bins[in[get_global_id(0)] >> 4]); }
