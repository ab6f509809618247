// The functions that the back end provides. Everything else in the library is built on these and on LLVM's own
// element-wise intrinsics, atomics and fences.
#pragma once

#define WEFT_PURE __attribute__((const))
#define WEFT_TOGETHER __attribute__((convergent))

// Work-item geometry. `dimension` is 0, 1 or 2.
WEFT_PURE uint __weft_work_dim(void);
WEFT_PURE ulong __weft_global_id(uint dimension);
WEFT_PURE ulong __weft_global_size(uint dimension);
WEFT_PURE ulong __weft_global_offset(uint dimension);

// A kernel that reaches anything in this section, or has local memory, sees groups.
WEFT_PURE ulong __weft_group_id(uint dimension);
WEFT_PURE ulong __weft_group_count(uint dimension);
WEFT_PURE uint __weft_local_id(uint dimension);
WEFT_PURE uint __weft_local_linear_id(void);
WEFT_PURE uint __weft_local_size(uint dimension);
WEFT_PURE uint __weft_enqueued_local_size(uint dimension);
// Sub-groups are runs of this many linear ids. The last of a group may be shorter.
WEFT_PURE uint __weft_sub_group_size(void);
// 8 bytes for each work-item and 128 more, for collectives. Every call gives the same memory.
WEFT_PURE local void *__weft_group_scratch(void);
WEFT_TOGETHER void __weft_barrier(void);
// A sub-group runs in lock-step, so this only stops memory accesses from moving across it.
WEFT_TOGETHER void __weft_sub_group_barrier(void);
// One bit for each active lane whose `predicate` is not zero.
WEFT_TOGETHER uint __weft_sub_group_ballot(int predicate);
// The `x` of another lane. Any value results if that lane is inactive.
WEFT_TOGETHER uint __weft_sub_group_shuffle_32(uint x, uint lane);
WEFT_TOGETHER ulong __weft_sub_group_shuffle_64(ulong x, uint lane);
// Folds `x` over the active lanes in one fixed tree. `operation` and `span` are constants once calls are inlined.
// `span` is a power of two to reduce within clusters of that size (larger than a sub-group: all of it), or a scan.
enum { WEFT_ADD, WEFT_MUL, WEFT_MIN, WEFT_MAX, WEFT_UMIN, WEFT_UMAX, WEFT_AND, WEFT_OR, WEFT_XOR };
enum { WEFT_WHOLE = 64, WEFT_SCAN_INCLUSIVE = -1, WEFT_SCAN_EXCLUSIVE = -2 };
WEFT_TOGETHER int __weft_sub_group_fold_i32(int x, int operation, int span);
WEFT_TOGETHER long __weft_sub_group_fold_i64(long x, int operation, int span);
WEFT_TOGETHER float __weft_sub_group_fold_f32(float x, int operation, int span);
WEFT_TOGETHER double __weft_sub_group_fold_f64(double x, int operation, int span);

// Which memory an address is in.
enum { WEFT_PRIVATE = 0, WEFT_GLOBAL = 1, WEFT_LOCAL = 3 };
WEFT_PURE int __weft_address_space(const generic void *address);

// Calls the launch's host function, one work-item at a time.
long __weft_host_call(uint service, private void *data);
ulong __weft_clock(void);

// The target. The first two are constants.
WEFT_PURE int __weft_has_fma(void);
// The correct bits of the estimates: 14 (denormals included), or 11 (denormals count as zero).
WEFT_PURE int __weft_estimate_bits(void);
WEFT_PURE float __weft_rsqrt_estimate(float x);
// Only where the estimates have 14 bits.
WEFT_PURE double __weft_rsqrt_estimate_64(double x);

// A function declared WEFT_PURE as `__weft_libm_NAME`, with scalar parameters, calls the C library's NAME for one
// work-item at a time.
