// The built-ins that clang does not declare by itself.
#define __WEFT_DECLARE __attribute__((overloadable, convergent))

#define __WEFT_SHUFFLES(T)                                     \
    T __WEFT_DECLARE intel_sub_group_shuffle(T, uint);         \
    T __WEFT_DECLARE intel_sub_group_shuffle_xor(T, uint);     \
    T __WEFT_DECLARE intel_sub_group_shuffle_down(T, T, uint); \
    T __WEFT_DECLARE intel_sub_group_shuffle_up(T, T, uint);

#define __WEFT_VECTOR_SHUFFLES(T) \
    __WEFT_SHUFFLES(T)            \
    __WEFT_SHUFFLES(T##2) __WEFT_SHUFFLES(T##3) __WEFT_SHUFFLES(T##4) __WEFT_SHUFFLES(T##8) __WEFT_SHUFFLES(T##16)

#define __WEFT_IMAGE_BLOCKS(n, reader, writer)                                    \
    uint##n __WEFT_DECLARE intel_sub_group_block_read##n(reader image2d_t, int2); \
    void __WEFT_DECLARE intel_sub_group_block_write##n(writer image2d_t, int2, uint##n);

#if defined(__opencl_c_read_write_images)
#define __WEFT_READ_WRITE_BLOCKS(n) __WEFT_IMAGE_BLOCKS(n, __read_write, __read_write)
#else
#define __WEFT_READ_WRITE_BLOCKS(n)
#endif

#define __WEFT_BLOCKS(n)                                                          \
    uint##n __WEFT_DECLARE intel_sub_group_block_read##n(const __global uint *);  \
    void __WEFT_DECLARE intel_sub_group_block_write##n(__global uint *, uint##n); \
    __WEFT_IMAGE_BLOCKS(n, __read_only, __write_only) __WEFT_READ_WRITE_BLOCKS(n)

__WEFT_VECTOR_SHUFFLES(int)
__WEFT_VECTOR_SHUFFLES(uint)
__WEFT_VECTOR_SHUFFLES(float)
__WEFT_SHUFFLES(long)
__WEFT_SHUFFLES(ulong)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__WEFT_SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
__WEFT_SHUFFLES(double)
__WEFT_BLOCKS()
__WEFT_BLOCKS(2)
__WEFT_BLOCKS(4)
__WEFT_BLOCKS(8)

#define __WEFT_BLOCK_COPIES(to, from)                                                                               \
    event_t __WEFT_DECLARE async_work_group_copy_2D2D(to void *, size_t, const from void *, size_t, size_t, size_t, \
                                                      size_t, size_t, size_t, event_t);                             \
    event_t __WEFT_DECLARE async_work_group_copy_3D3D(to void *, size_t, const from void *, size_t, size_t, size_t, \
                                                      size_t, size_t, size_t, size_t, size_t, size_t, event_t);

__WEFT_BLOCK_COPIES(__local, __global)
__WEFT_BLOCK_COPIES(__global, __local)

#define __WEFT_CLOCKS(scope) \
    ulong __WEFT_DECLARE clock_read_##scope(void); uint2 __WEFT_DECLARE clock_read_hilo_##scope(void);

__WEFT_CLOCKS(device)
__WEFT_CLOCKS(work_group)
__WEFT_CLOCKS(sub_group)

// clang's own definitions of these cast a constant to an opaque type, which it cannot generate code for.
#ifdef __opencl_c_pipes
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_RESERVE_ID __null_reserve_id()
reserve_id_t __attribute__((overloadable, const)) __null_reserve_id(void);
#endif

#ifdef __opencl_c_device_enqueue
#undef CLK_NULL_EVENT
#undef CLK_NULL_QUEUE
#define CLK_NULL_EVENT __null_event()
#define CLK_NULL_QUEUE __null_queue()
clk_event_t __attribute__((overloadable, const)) __null_event(void);
queue_t __attribute__((overloadable, const)) __null_queue(void);
#endif
