// Runs a debuggable kernel one work-item at a time. Each has a stack of its own, and a barrier moves on to the next.
//
// The macros give the layout of the launch block and of the arena. A kernel that does not see groups has groups of one.

typedef unsigned int uint;
typedef unsigned long ulong;

// The start of glibc's ucontext_t, and room for the rest.
struct context {
    ulong flags;
    struct context *link;
    char *stack;
    ulong stack_flags, stack_bytes, rest[256];
};
int getcontext(struct context *);
void makecontext(struct context *, void (*)(void), int, ...);
int swapcontext(struct context *, const struct context *);

struct item {
    struct context context;
    uint local_id[3], linear_id;
    _Bool finished;
};

struct group {
    const char *launch;
    char *local_arguments;
    ulong id[3];
    uint size[3];
    struct item *item;
    struct context scheduler;
};
static _Thread_local struct group *group;

#define FIELD(type, offset) ((const type *)(group->launch + offset))

uint __weft_work_dim(void) { return *FIELD(uint, WORK_DIM); }
ulong __weft_global_size(uint axis) { return FIELD(ulong, GLOBAL_SIZE)[axis]; }
ulong __weft_global_offset(uint axis) { return FIELD(ulong, GLOBAL_OFFSET)[axis]; }
ulong __weft_group_id(uint axis) { return group->id[axis]; }
ulong __weft_group_count(uint axis) { return FIELD(ulong, GROUP_COUNT)[axis]; }
uint __weft_local_id(uint axis) { return group->item->local_id[axis]; }
uint __weft_local_linear_id(void) { return group->item->linear_id; }
uint __weft_local_size(uint axis) { return group->size[axis]; }
uint __weft_enqueued_local_size(uint axis) { return SEES_GROUPS ? FIELD(ulong, LOCAL_SIZE)[axis] : 1; }
uint __weft_sub_group_size(void) { return SUB_GROUP_SIZE; }

ulong __weft_global_id(uint axis) {
    return __weft_global_offset(axis) + group->id[axis] * __weft_enqueued_local_size(axis) + __weft_local_id(axis);
}

void __weft_barrier(void) { swapcontext(&group->item->context, &group->scheduler); }

long __weft_host_call(uint service, void *data) {
    typedef long (*Call)(ulong, uint, void *);
    return (*FIELD(Call, HOST_CALL))(*FIELD(ulong, HOST_CONTEXT), service, data);
}

ulong __weft_clock(void) { return __builtin_readcyclecounter(); }
int __weft_has_fma(void) { return HAS_FMA; }
int __weft_estimate_bits(void) { return 14; }
float __weft_rsqrt_estimate(float x) { return 1 / __builtin_elementwise_sqrt(x); }
double __weft_rsqrt_estimate_64(double x) { return 1 / __builtin_elementwise_sqrt(x); }

void __weft_call_kernel(const char *launch, char *local_arguments);

static void work_item(void) {
    __weft_call_kernel(group->launch, group->local_arguments);
    group->item->finished = 1;
}

// Each work-item's record is at the bottom of its stack.
static void run_group(char *arena) {
    uint items = 1;
    for (uint axis = 0; axis < 3; axis++) {
        ulong full = __weft_enqueued_local_size(axis), rest = __weft_global_size(axis) - group->id[axis] * full;
        items *= group->size[axis] = rest < full ? rest : full;
    }
    for (uint i = 0; i < items; i++) {
        struct item *item = (struct item *)(arena + (ulong)i * ITEM_BYTES);
        uint row = i / group->size[0];
        item->local_id[0] = i % group->size[0];
        item->local_id[1] = row % group->size[1];
        item->local_id[2] = row / group->size[1];
        item->linear_id = i, item->finished = 0;
        getcontext(&item->context);
        item->context.link = &group->scheduler;
        item->context.stack = (char *)(item + 1), item->context.stack_bytes = ITEM_BYTES - sizeof *item;
        makecontext(&item->context, work_item, 0);
    }
    for (uint left = items; left > 0;) {
        for (uint i = 0; i < items; i++) {
            group->item = (struct item *)(arena + (ulong)i * ITEM_BYTES);
            if (group->item->finished) continue;
            swapcontext(&group->scheduler, &group->item->context);
            left -= group->item->finished;
        }
    }
}

void ENTRY(const char *launch, const ulong box[2][3], char *arena) {
    struct group own = {launch, arena + SCRATCH_BYTES};
    group = &own;
    for (own.id[2] = box[0][2]; own.id[2] < box[1][2]; own.id[2]++)
        for (own.id[1] = box[0][1]; own.id[1] < box[1][1]; own.id[1]++)
            for (own.id[0] = box[0][0]; own.id[0] < box[1][0]; own.id[0]++) run_group(arena);
}
