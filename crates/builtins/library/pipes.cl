// Pipes: a lock-free ring. Writers and readers each have one word that holds their next position and the number of
// open reservations. Whoever closes the last one publishes the position to the other side, so nobody ever waits.
#include "group.h"

enum { WRITERS, READERS };

struct side {
    ulong state;
    uint published;
} __attribute__((aligned(128)));

// The layout of abi/src/pipe.rs.
typedef global struct {
    uint capacity, slot_mask, packet_bytes;
    struct side sides[2];
    uchar packets[];
} *Pipe;

// The position of the first packet, or NO_RESERVATION, as a pointer.
typedef global void *Reservation;
#define NO_RESERVATION (~0ul)

HELPER uint position(ulong state) { return state >> 32; }
HELPER uint open_reservations(ulong state) { return state; }

// These exchanges are weak, which tells the back end that their loops wait for no other work-item.
#define EXCHANGE(address, expected, desired) \
    __atomic_compare_exchange_n(address, expected, desired, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

// Takes `packets` consecutive packets as `holders` reservations, or nothing.
HELPER ulong claim(Pipe ring, int side, ulong packets, uint holders, uint size) {
    global struct side *own = &ring->sides[side], *other = &ring->sides[!side];
    uint lead = side == WRITERS ? ring->capacity : 0;
    ulong state = __atomic_load_n(&own->state, __ATOMIC_ACQUIRE);
    uint published = __atomic_load_n(&other->published, __ATOMIC_ACQUIRE);
    // Only a limit read after the position proves that the pipe is full or empty.
    bool fresh = true;
    while (size <= ring->packet_bytes) {
        if ((int)(published + lead - position(state)) >= (long)packets) {
            if (EXCHANGE(&own->state, &state, state + (packets << 32) + holders)) return position(state);
            fresh = false;
        } else if (fresh) {
            break;
        } else {
            EXCHANGE(&other->published, &published, published);
            fresh = true;
        }
    }
    return NO_RESERVATION;
}

// Publishing while still holding the last reservations keeps the stores to `published` in order.
HELPER void release(Pipe ring, int side, uint holders) {
    global struct side *own = &ring->sides[side];
    ulong state = __atomic_load_n(&own->state, __ATOMIC_ACQUIRE);
    do {
        if (open_reservations(state) == holders) __atomic_store_n(&own->published, position(state), __ATOMIC_RELEASE);
    } while (!EXCHANGE(&own->state, &state, state - holders));
}

// One claim for the active lanes, which want `total` packets, `before` of them ahead of this lane's `packets`.
HELPER ulong claim_together(Pipe ring, int side, uint packets, ulong before, ulong total, uint size) {
    uint active = __weft_sub_group_ballot(1), leader = __builtin_ctz(active);
    ulong first = 0;
    if (lane_index() == leader) first = claim(ring, side, total, __builtin_popcount(active), size);
    first = __weft_sub_group_shuffle_64(first, leader);
    if (RARELY(first == NO_RESERVATION)) return claim(ring, side, packets, 1, size);
    return (uint)(first + before);
}

HELPER void release_together(Pipe ring, int side, bool holding) {
    __weft_sub_group_barrier();
    uint holders = __weft_sub_group_ballot(holding);
    if (lane_index() == __builtin_ctzg(holders, 32)) release(ring, side, __builtin_popcount(holders));
}

HELPER int transfer(Pipe ring, int side, ulong first, uint index, void *packet, uint size) {
    if (first == NO_RESERVATION) return -1;
    global uchar *slot = ring->packets + (size_t)(((uint)first + index) & ring->slot_mask) * size;
    if (side == WRITERS) {
        __builtin_memcpy(slot, packet, size);
    } else {
        __builtin_memcpy(packet, slot, size);
    }
    return 0;
}

HELPER int transfer_one(Pipe ring, int side, void *packet, uint size) {
    uint active = __weft_sub_group_ballot(1);
    ulong first = claim_together(ring, side, 1, __builtin_popcount(active & lanes_below()), __builtin_popcount(active), size);
    int status = transfer(ring, side, first, 0, packet, size);
    release_together(ring, side, status == 0);
    return status;
}

HELPER ulong reserve_for_item(Pipe ring, int side, uint packets, uint size) {
    ulong before = __weft_sub_group_fold_i64(packets, WEFT_ADD, WEFT_SCAN_EXCLUSIVE);
    return claim_together(ring, side, packets, before, __weft_sub_group_fold_i64(packets, WEFT_ADD, WEFT_WHOLE), size);
}

HELPER ulong reserve_for_sub_group(Pipe ring, int side, uint packets, uint size) {
    return __weft_sub_group_shuffle_64(lane_index() == 0 ? claim(ring, side, packets, 1, size) : 0, 0);
}

HELPER ulong reserve_for_group(Pipe ring, int side, uint packets, uint size) {
    local ulong *first = group_result();
    __weft_barrier();
    if (__weft_local_linear_id() == 0) *first = claim(ring, side, packets, 1, size);
    __weft_barrier();
    return *first;
}

BUILTIN bool is_valid(Reservation id) __asm__("_Z19is_valid_reserve_id13ocl_reserveid");
BUILTIN bool is_valid(Reservation id) { return (ulong)id != NO_RESERVATION; }
BUILTIN Reservation __null_reserve_id(void) { return (Reservation)NO_RESERVATION; }

// The functions that clang calls, each with the size and alignment of a packet.
#define ENTRY_POINTS(verb, side)                                                                           \
    int __##verb##_pipe_2(Pipe ring, void *packet, uint size, uint align) {                                \
        return transfer_one(ring, side, packet, size);                                                     \
    }                                                                                                      \
    int __##verb##_pipe_4(Pipe ring, Reservation id, uint index, void *packet, uint size, uint align) {    \
        return transfer(ring, side, (ulong)id, index, packet, size);                                       \
    }                                                                                                      \
    Reservation __reserve_##verb##_pipe(Pipe ring, uint packets, uint size, uint align) {                  \
        return (Reservation)reserve_for_item(ring, side, packets, size);                                   \
    }                                                                                                      \
    Reservation __sub_group_reserve_##verb##_pipe(Pipe ring, uint packets, uint size, uint align) {        \
        return (Reservation)reserve_for_sub_group(ring, side, packets, size);                              \
    }                                                                                                      \
    Reservation __work_group_reserve_##verb##_pipe(Pipe ring, uint packets, uint size, uint align) {       \
        return (Reservation)reserve_for_group(ring, side, packets, size);                                  \
    }                                                                                                      \
    void __commit_##verb##_pipe(Pipe ring, Reservation id, uint size, uint align) {                        \
        release_together(ring, side, is_valid(id));                                                        \
    }                                                                                                      \
    void __sub_group_commit_##verb##_pipe(Pipe ring, Reservation id, uint size, uint align) {              \
        __weft_sub_group_barrier();                                                                        \
        if (lane_index() == 0 && is_valid(id)) release(ring, side, 1);                                     \
    }                                                                                                      \
    void __work_group_commit_##verb##_pipe(Pipe ring, Reservation id, uint size, uint align) {             \
        __weft_barrier();                                                                                  \
        if (__weft_local_linear_id() == 0 && is_valid(id)) release(ring, side, 1);                         \
    }

ENTRY_POINTS(write, WRITERS)
ENTRY_POINTS(read, READERS)

HELPER uint packets_in(Pipe ring) {
    uint taken = position(__atomic_load_n(&ring->sides[READERS].state, __ATOMIC_ACQUIRE));
    uint packets = __atomic_load_n(&ring->sides[WRITERS].published, __ATOMIC_ACQUIRE) - taken;
    return LESSER(packets, ring->capacity);
}

uint __get_pipe_num_packets_ro(Pipe ring, uint size, uint align) { return packets_in(ring); }
uint __get_pipe_num_packets_wo(Pipe ring, uint size, uint align) { return packets_in(ring); }
uint __get_pipe_max_packets_ro(Pipe ring, uint size, uint align) { return ring->capacity; }
uint __get_pipe_max_packets_wo(Pipe ring, uint size, uint align) { return ring->capacity; }
