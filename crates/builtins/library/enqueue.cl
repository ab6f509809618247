// Device-side enqueue. The runtime does the work; the services and records are those of abi/src/{launch,enqueue}.rs.
#include "common.h"

enum { ENQUEUE = 1, DEFAULT_QUEUE, KERNEL_LIMITS, CREATE_EVENT, RETAIN_EVENT, RELEASE_EVENT, CHECK_EVENT, END_EVENT, PROFILE_EVENT };

// The runtime's numbers for a queue and an event, as pointers.
typedef global void *Queue;
typedef global void *Event;
// The index of a block's kernel in the program, as a pointer.
typedef void *Block;
#define NO_EVENT (~0ul)
#define MARKER (~0ul)

struct command {
    ulong queue, kernel_index, literal, dimensions, offset[3], global_size[3], local_size[3];
    ulong waits, wait_count, local_sizes, local_count, wants_event, event;
};

HELPER int submit(struct command command, Queue queue, uint wait_count, const Event *waits, Event *event) {
    command.queue = (ulong)queue, command.waits = (ulong)waits, command.wait_count = wait_count;
    command.wants_event = event != NULL;
    if (__weft_host_call(ENQUEUE, &command) != 0) return CLK_ENQUEUE_FAILURE;
    if (event != NULL) *event = (Event)command.event;
    return CLK_SUCCESS;
}

// A child never starts before its parent has ended, which satisfies every flag.
int __enqueue_kernel_events_varargs(Queue queue, int flags, const private ndrange_t *range, uint wait_count,
                                    const Event *waits, Event *event, Block block, void *literal, uint local_count,
                                    const private size_t *local_sizes) {
    struct command command = {.kernel_index = (ulong)block, .literal = (ulong)literal, .dimensions = range->workDimension};
    _Pragma("unroll") for (int axis = 0; axis < 3; axis++) {
        command.offset[axis] = range->globalWorkOffset[axis];
        command.global_size[axis] = range->globalWorkSize[axis];
        command.local_size[axis] = range->localWorkSize[axis];
    }
    command.local_sizes = (ulong)local_sizes, command.local_count = local_count;
    return submit(command, queue, wait_count, waits, event);
}

int __enqueue_kernel_varargs(Queue queue, int flags, const private ndrange_t *range, Block block, void *literal,
                             uint local_count, const private size_t *local_sizes) {
    return __enqueue_kernel_events_varargs(queue, flags, range, 0, NULL, NULL, block, literal, local_count, local_sizes);
}

int __enqueue_kernel_basic_events(Queue queue, int flags, const private ndrange_t *range, uint wait_count,
                                  const Event *waits, Event *event, Block block, void *literal) {
    return __enqueue_kernel_events_varargs(queue, flags, range, wait_count, waits, event, block, literal, 0, NULL);
}

int __enqueue_kernel_basic(Queue queue, int flags, const private ndrange_t *range, Block block, void *literal) {
    return __enqueue_kernel_varargs(queue, flags, range, block, literal, 0, NULL);
}

HELPER long ask(uint service, ulong subject, ulong detail) {
    ulong record[] = {subject, detail};
    return __weft_host_call(service, record);
}

// The overloads that take opaque types, under the names that those give them.
int marker(Queue, uint, const Event *, Event *) __asm__("_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_");
void retain(Event) __asm__("_Z12retain_event12ocl_clkevent");
void release(Event) __asm__("_Z13release_event12ocl_clkevent");
bool is_valid(Event) __asm__("_Z14is_valid_event12ocl_clkevent");
void end(Event, int) __asm__("_Z21set_user_event_status12ocl_clkeventi");
void profile(Event, int, global void *) __asm__("_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v");

int marker(Queue queue, uint wait_count, const Event *waits, Event *event) {
    return submit((struct command){.kernel_index = MARKER}, queue, wait_count, waits, event);
}

void retain(Event event) { ask(RETAIN_EVENT, (ulong)event, 0); }
void release(Event event) { ask(RELEASE_EVENT, (ulong)event, 0); }
bool is_valid(Event event) { return ask(CHECK_EVENT, (ulong)event, 0) == 0; }
void end(Event event, int status) { ask(END_EVENT, (ulong)event, status); }
void profile(Event event, int name, global void *times) { ask(PROFILE_EVENT, (ulong)event, (ulong)times); }

BUILTIN Event create_user_event(void) { return (Event)ask(CREATE_EVENT, 0, 0); }
BUILTIN Event __null_event(void) { return (Event)NO_EVENT; }
BUILTIN Queue get_default_queue(void) { return (Queue)ask(DEFAULT_QUEUE, 0, 0); }
BUILTIN Queue __null_queue(void) { return NULL; }

// The largest group, then the sub-group size.
HELPER uint2 limits_of(Block block) { return AS(uint2, ask(KERNEL_LIMITS, (ulong)block, 0)); }

HELPER uint items_in(const private ndrange_t *range) {
    return range->localWorkSize[0] * range->localWorkSize[1] * range->localWorkSize[2];
}

uint __get_kernel_work_group_size_impl(Block block, void *literal) { return limits_of(block).x; }
uint __get_kernel_preferred_work_group_size_multiple_impl(Block block, void *literal) { return limits_of(block).y; }

uint __get_kernel_max_sub_group_size_for_ndrange_impl(const private ndrange_t *range, Block block, void *literal) {
    return __builtin_elementwise_min(limits_of(block).y, items_in(range));
}

uint __get_kernel_sub_group_count_for_ndrange_impl(const private ndrange_t *range, Block block, void *literal) {
    uint size = limits_of(block).y;
    return (items_in(range) + size - 1) / size;
}

// Only SPIR-V can ask these two.
uint __get_kernel_max_num_sub_groups_impl(Block block, void *literal) {
    uint2 limits = limits_of(block);
    return (limits.x + limits.y - 1) / limits.y;
}

uint __get_kernel_local_size_for_sub_group_count_impl(uint count, Block block, void *literal) {
    uint2 limits = limits_of(block);
    return count <= limits.x / limits.y ? count * limits.y : 0;
}

// A null `group` leaves the local size to the runtime, as zeros.
typedef const private size_t *Sizes;

HELPER ndrange_t range_of(uint dimensions, Sizes offset, Sizes size, Sizes group) {
    ndrange_t range = {dimensions};
    _Pragma("unroll") for (uint axis = 0; axis < 3; axis++) {
        range.globalWorkOffset[axis] = axis < dimensions && offset ? offset[axis] : 0;
        range.globalWorkSize[axis] = axis < dimensions ? size[axis] : 1;
        range.localWorkSize[axis] = !group ? 0 : axis < dimensions ? group[axis] : 1;
    }
    return range;
}

BUILTIN ndrange_t ndrange_1D(size_t size) { return range_of(1, NULL, &size, NULL); }
BUILTIN ndrange_t ndrange_1D(size_t size, size_t group) { return range_of(1, NULL, &size, &group); }
BUILTIN ndrange_t ndrange_1D(size_t offset, size_t size, size_t group) { return range_of(1, &offset, &size, &group); }

#define RANGES(n)                                                                                        \
    BUILTIN ndrange_t ndrange_##n##D(Sizes size) { return range_of(n, NULL, size, NULL); }               \
    BUILTIN ndrange_t ndrange_##n##D(Sizes size, Sizes group) { return range_of(n, NULL, size, group); } \
    BUILTIN ndrange_t ndrange_##n##D(Sizes offset, Sizes size, Sizes group) { return range_of(n, offset, size, group); }

RANGES(2)
RANGES(3)
