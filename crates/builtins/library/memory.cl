// Barriers, fences and address spaces.
#include "common.h"

BUILTIN void barrier(cl_mem_fence_flags flags) { __weft_barrier(); }
BUILTIN void barrier(cl_mem_fence_flags flags, int scope) { __weft_barrier(); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __weft_sub_group_barrier(); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, int scope) { __weft_sub_group_barrier(); }
BUILTIN void wait_for_copies(void) { __weft_barrier(); }

BUILTIN void mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_RELEASE); }

// A group runs on one thread, so only a wider scope needs the processor's costly fence.
BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, int order, int scope) {
    bool across_groups = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
    if (order == memory_order_seq_cst && across_groups && flags != CLK_LOCAL_MEM_FENCE) {
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    } else if (order != memory_order_relaxed) {
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
    }
}

global void *__to_global(void *p) { return __weft_address_space(p) == WEFT_GLOBAL ? (global void *)p : NULL; }
local void *__to_local(void *p) { return __weft_address_space(p) == WEFT_LOCAL ? (local void *)p : NULL; }
private void *__to_private(void *p) { return __weft_address_space(p) == WEFT_PRIVATE ? (private void *)p : NULL; }

BUILTIN cl_mem_fence_flags get_fence(const void *p) {
    return __weft_address_space(p) == WEFT_LOCAL ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

// A sampler is its bits, as a pointer.
global void *__translate_sampler_initializer(uint bits) { return (global void *)(size_t)bits; }
