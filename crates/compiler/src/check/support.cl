// What a checked kernel calls. Each work-item keeps its first fault of each kind, and reports them as it ends.

ulong __weft_launch_64(uint offset) __attribute__((const));
long __weft_host_call(uint service, private void *data);
void __weft_barrier(void) __attribute__((convergent));

// As in abi/src/check.rs.
enum { OUT_OF_BOUNDS, RACE, PARTIAL_BARRIER, KINDS };
struct fault {
    ulong site, object, offset, size;
};
struct report {
    ulong kind;
    struct fault fault;
    ulong global_id[3];
};

struct state {
    // One more than the barriers so far.
    ulong epoch;
    struct fault faults[KINDS];
};
_Static_assert(sizeof(struct state) == 8 * STATE_WORDS, "");
typedef private struct state *State;

static void note(State state, int kind, struct fault fault) {
    if (state->faults[kind].site == 0) state->faults[kind] = fault;
}

static uint items_in_group(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

ulong __check_launch_word(uint offset) { return __weft_launch_64(offset); }

void __check_begin(State state) { *state = (struct state){1}; }

// The shadow's first word counts arrivals at a barrier. Then each cell has its last writer and its last reader.
void __check_clear(local ulong *shadow, ulong bytes) {
    uint words = 1 + 2 * min((bytes + CELL_BYTES - 1) / CELL_BYTES, (ulong)CELLS);
    for (uint i = get_local_linear_id(); i < words; i += items_in_group()) shadow[i] = 0;
    __weft_barrier();
}

bool __check_bounds(State state, ulong site, ulong object, ulong offset, ulong size, ulong bytes) {
    bool within = bytes == 0 || (bytes <= size && offset <= size - bytes);
    if (!within) note(state, OUT_OF_BOUNDS, (struct fault){site, object, offset, size});
    return within;
}

// `start` is where the memory begins among all local memory. It is beyond the cells for other memory.
void __check_race(State state, ulong site, ulong object, ulong offset, ulong size, ulong bytes, bool within,
                  local ulong *shadow, ulong start, bool writes) {
    if (!within || start + offset + bytes > (ulong)CELLS * CELL_BYTES) return;
    ulong own = state->epoch << 16 | ACTOR, several = own | 0xffff;
    bool races = false;
    for (uint done = 0; done < (uint)bytes; done += CELL_BYTES) {
        local ulong *writer = shadow + 1 + 2 * (((uint)(start + offset) + done) / CELL_BYTES), *reader = writer + 1;
        ulong earlier = __atomic_exchange_n(writes ? writer : reader, own, __ATOMIC_RELAXED);
        ulong opposite = __atomic_load_n(writes ? reader : writer, __ATOMIC_RELAXED);
        bool follows_another = earlier >> 16 == state->epoch && earlier != own;
        if (follows_another && !writes) __atomic_store_n(reader, several, __ATOMIC_RELAXED);
        races |= (follows_another && writes) || (opposite >> 16 == state->epoch && opposite != own);
    }
    if (races) note(state, RACE, (struct fault){site, object, offset, size});
}

// Goes before each barrier. Work-items that do not reach one are masked off, so the others can count themselves.
void __check_barrier(State state, ulong site, local ulong *shadow) {
    local uint *arrivals = (local uint *)shadow;
    __atomic_fetch_add(arrivals, 1, __ATOMIC_RELAXED);
    __weft_barrier();
    uint arrived = *arrivals;
    __weft_barrier();
    *arrivals = 0;
    if (arrived != items_in_group()) note(state, PARTIAL_BARRIER, (struct fault){site, 0, arrived, items_in_group()});
    state->epoch++;
}

static void report(State state, int kind) {
    if (state->faults[kind].site == 0) return;
    struct report report = {kind, state->faults[kind], {get_global_id(0), get_global_id(1), get_global_id(2)}};
    __weft_host_call(REPORT_SERVICE, &report);
}

void __check_end(State state) {
    report(state, OUT_OF_BOUNDS);
    report(state, RACE);
    report(state, PARTIAL_BARRIER);
}
