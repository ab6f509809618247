// Pipes: a lock-free ring. Writers and readers each count the packets that they were granted, then take their places
// from one word that also counts open reservations. Whoever closes the last one publishes the place to the other side,
// so nobody ever waits.
//
// A plain read or write needs only atomic additions, which the back end turns into one for a whole gang.
#include "group.h"

enum { WRITERS, READERS };

struct side {
    // The next position, above OPEN_BITS that count the open reservations.
    ulong state;
    // A state that had no open reservation.
    ulong published;
    // It passes the limit only for a moment, and only when the pipe is full or empty.
    uint granted;
} __attribute__((aligned(128)));

// The other 40 bits let a delayed publisher tell that it is late.
#define OPEN_BITS 24

// The layout of abi/src/pipe.rs.
typedef global struct {
    uint capacity, slot_mask, packet_bytes;
    struct side sides[2];
    uchar packets[];
} *Pipe;

// The position of the first packet, or NO_RESERVATION, as a pointer.
typedef global void *Reservation;
#define NO_RESERVATION (~0ul)

#define LOAD(address) __atomic_load_n(address, __ATOMIC_ACQUIRE)
#define ADD(address, x) __atomic_fetch_add(address, x, __ATOMIC_ACQ_REL)
#define EXCHANGE(address, expected, desired) \
    __atomic_compare_exchange_n(address, expected, desired, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

HELPER uint position(ulong state) { return state >> OPEN_BITS; }

// The count of granted packets at which the pipe is full or empty.
HELPER uint limit(Pipe ring, int side) {
    return position(LOAD(&ring->sides[!side].published)) + (side == WRITERS ? ring->capacity : 0);
}

// Opens `holders` reservations on granted packets, and gives the position of the first packet.
HELPER uint open(Pipe ring, int side, ulong packets, uint holders) {
    return position(ADD(&ring->sides[side].state, (packets << OPEN_BITS) + holders));
}

HELPER void release(Pipe ring, int side) {
    global struct side *own = &ring->sides[side];
    ulong state = ADD(&own->state, -1ul) - 1;
    if ((uint)state << (32 - OPEN_BITS) != 0) return;
    ulong seen = LOAD(&own->published);
    while ((long)(state - seen) > 0 && !EXCHANGE(&own->published, &seen, state)) {}
}

// Takes `packets` consecutive packets as `holders` reservations, or nothing.
HELPER ulong claim(Pipe ring, int side, ulong packets, uint holders, uint size) {
    global uint *granted = &ring->sides[side].granted;
    // A limit read inside the loop would mark it as waiting for another work-item, which is slower.
    uint seen = LOAD(granted), end = limit(ring, side);
    do {
        if (size > ring->packet_bytes || (int)(end - seen) < (long)packets) return NO_RESERVATION;
    } while (!EXCHANGE(granted, &seen, seen + packets));
    return open(ring, side, packets, holders);
}

HELPER void copy_packet(Pipe ring, int side, uint place, void *packet, uint size) {
    global uchar *slot = ring->packets + (size_t)(place & ring->slot_mask) * size;
    if (side == WRITERS) {
        __builtin_memcpy(slot, packet, size);
    } else {
        __builtin_memcpy(packet, slot, size);
    }
}

HELPER int transfer(Pipe ring, int side, ulong first, uint index, void *packet, uint size) {
    if (first == NO_RESERVATION) return -1;
    copy_packet(ring, side, (uint)first + index, packet, size);
    return 0;
}

HELPER int transfer_one(Pipe ring, int side, void *packet, uint size) {
    if (size > ring->packet_bytes) return -1;
    global uint *granted = &ring->sides[side].granted;
    uint ticket = ADD(granted, 1);
    if (RARELY((int)(limit(ring, side) - ticket) <= 0)) {
        ADD(granted, -1);
        return -1;
    }
    copy_packet(ring, side, open(ring, side, 1, 1), packet, size);
    release(ring, side);
    return 0;
}

// One claim serves all the active lanes, unless their total is too much.
HELPER ulong reserve_for_item(Pipe ring, int side, uint packets, uint size) {
    ulong before = __weft_sub_group_fold_i64(packets, WEFT_ADD, WEFT_SCAN_EXCLUSIVE);
    ulong total = __weft_sub_group_fold_i64(packets, WEFT_ADD, WEFT_WHOLE), first = 0;
    uint active = __weft_sub_group_ballot(1), leader = __builtin_ctz(active);
    if (lane_index() == leader) first = claim(ring, side, total, __builtin_popcount(active), size);
    first = __weft_sub_group_shuffle_64(first, leader);
    if (RARELY(first == NO_RESERVATION)) return claim(ring, side, packets, 1, size);
    return (uint)(first + before);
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
        if (is_valid(id)) release(ring, side);                                                             \
    }                                                                                                      \
    void __sub_group_commit_##verb##_pipe(Pipe ring, Reservation id, uint size, uint align) {              \
        __weft_sub_group_barrier();                                                                        \
        if (lane_index() == 0 && is_valid(id)) release(ring, side);                                        \
    }                                                                                                      \
    void __work_group_commit_##verb##_pipe(Pipe ring, Reservation id, uint size, uint align) {             \
        __weft_barrier();                                                                                  \
        if (__weft_local_linear_id() == 0 && is_valid(id)) release(ring, side);                            \
    }

ENTRY_POINTS(write, WRITERS)
ENTRY_POINTS(read, READERS)

HELPER uint packets_in(Pipe ring) {
    uint taken = position(LOAD(&ring->sides[READERS].state)), packets = limit(ring, READERS) - taken;
    return LESSER(packets, ring->capacity);
}

uint __get_pipe_num_packets_ro(Pipe ring, uint size, uint align) { return packets_in(ring); }
uint __get_pipe_num_packets_wo(Pipe ring, uint size, uint align) { return packets_in(ring); }
uint __get_pipe_max_packets_ro(Pipe ring, uint size, uint align) { return ring->capacity; }
uint __get_pipe_max_packets_wo(Pipe ring, uint size, uint align) { return ring->capacity; }
