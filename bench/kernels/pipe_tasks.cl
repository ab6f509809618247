#define BATCH 256

kernel void produce(global const int *in, write_only pipe int out, int count) {
    for (int i = 0; i < count; i++) write_pipe(out, in + i);
}

kernel void consume(read_only pipe int in, global int *out, int count) {
    for (int i = 0; i < count; i++) read_pipe(in, out + i);
}

kernel void produce_reserved(global const int *in, write_only pipe int out, int count) {
    for (int first = 0; first < count; first += BATCH) {
        reserve_id_t slots = reserve_write_pipe(out, BATCH);
        if (!is_valid_reserve_id(slots)) return;
        for (int i = 0; i < BATCH; i++) write_pipe(out, slots, i, in + first + i);
        commit_write_pipe(out, slots);
    }
}

kernel void consume_reserved(read_only pipe int in, global int *out, int count) {
    for (int first = 0; first < count; first += BATCH) {
        reserve_id_t slots = reserve_read_pipe(in, BATCH);
        if (!is_valid_reserve_id(slots)) return;
        for (int i = 0; i < BATCH; i++) read_pipe(in, slots, i, out + first + i);
        commit_read_pipe(in, slots);
    }
}
