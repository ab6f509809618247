//! Command-buffers, semaphores, unified memory and buffer addresses.

use std::ptr::null_mut;

use weft_tests::sys::*;
use weft_tests::*;

const ADD: &str = "kernel void k(global int *v, int n) { v[get_global_id(0)] += n; }";

/// Calls a function of an extension. Its parameters are all integers or pointers, which x86-64 passes alike.
macro_rules! call {
    ($name:literal($($argument:expr),*) -> $output:ty) => {{
        let words = [$($argument as usize),*];
        // SAFETY: each test passes the arguments that the extension specifies.
        unsafe { call_with::<$output>($name, &words) }
    }};
    ($name:literal($($argument:expr),*)) => { call!($name($($argument),*) -> cl_int) };
}

/// # Safety
/// `words` must be the function's arguments. It ignores those that follow.
unsafe fn call_with<T>(name: &std::ffi::CStr, words: &[usize]) -> T {
    type Word = usize;
    type Function<T> = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, [Word; 6]) -> T;
    let word = |index: usize| words.get(index).copied().unwrap_or(0);
    let on_stack = std::array::from_fn(|index| word(6 + index));
    // SAFETY: the caller's promise.
    unsafe { extension::<Function<T>>(name)(word(0), word(1), word(2), word(3), word(4), word(5), on_stack) }
}

fn command_buffer(queue: &Queue) -> usize {
    let (queues, properties) = ([queue.raw()], [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0]);
    call!(c"clCreateCommandBufferKHR"(1, queues.as_ptr(), properties.as_ptr(), 0) -> usize)
}

/// Returns the mutable command.
fn record(buffer: usize, kernel: &Kernel, items: usize) -> usize {
    let (mut command, items) = (0usize, &raw const items);
    check(call!(c"clCommandNDRangeKernelKHR"(buffer, 0, 0, kernel.raw(), 1, 0, items, 0, 0, 0, 0, &raw mut command)));
    command
}

fn update_argument(buffer: usize, command: usize, index: usize, value: i32) -> cl_int {
    let argument = [index, size_of::<i32>(), &raw const value as usize];
    let config = [command, 1, 0, argument.as_ptr() as usize, 0, 0, 0, 0, 0];
    let (kinds, configs) = ([CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR], [config.as_ptr()]);
    call!(c"clUpdateMutableCommandsKHR"(buffer, 1, kinds.as_ptr(), configs.as_ptr()))
}

fn replay(queue: &Queue, buffer: usize, after: &[&Event]) -> Result<Event, cl_int> {
    queue.try_enqueue(after, |_, count, waits, event| {
        call!(c"clEnqueueCommandBufferKHR"(0, 0, buffer, count, waits, event))
    })
}

#[test]
fn a_replay_runs_what_was_recorded_when_it_was_enqueued() {
    let context = Context::root();
    let (queue, gate, values) = (context.queue(), context.user_event(), context.buffer(&[0; 4]));
    let (buffer, kernel) = (command_buffer(&queue), context.build(ADD, "").kernel("k"));
    let first = record(buffer, kernel.set_args(&[&values, &1]), 4);
    record(buffer, kernel.set_args(&[&values, &10]), 1);
    check(call!(c"clCommandCopyBufferKHR"(buffer, 0, 0, values.raw(), values.raw(), 0, 12, 4)));
    assert_eq!(replay(&queue, buffer, &[]), Err(CL_INVALID_OPERATION));
    check(call!(c"clFinalizeCommandBufferKHR"(buffer)));
    replay(&queue, buffer, &[&gate]).unwrap();
    check(update_argument(buffer, first, 1, 100));
    assert_eq!(update_argument(buffer, first, 7, 1000), CL_INVALID_ARG_INDEX);
    replay(&queue, buffer, &[]).unwrap();
    check(call!(c"clReleaseCommandBufferKHR"(buffer)));
    gate.set_status(CL_COMPLETE);
    assert_eq!(queue.read(&values), [121, 101, 101, 121]);
}

#[test]
fn an_argument_may_be_set_after_finalizing() {
    let context = Context::root();
    let (queue, values) = (context.queue(), context.buffer(&[1]));
    let buffer = command_buffer(&queue);
    let command = record(buffer, context.build(ADD, "").kernel("k").set_args(&[&values]), 1);
    check(call!(c"clFinalizeCommandBufferKHR"(buffer)));
    assert_eq!(replay(&queue, buffer, &[]), Err(CL_INVALID_OPERATION));
    check(update_argument(buffer, command, 1, 5));
    replay(&queue, buffer, &[]).unwrap();
    assert_eq!(queue.read(&values), [6]);
    check(call!(c"clReleaseCommandBufferKHR"(buffer)));
}

#[test]
fn a_semaphore_holds_a_wait_until_its_signal_whichever_comes_first() {
    let context = Context::root();
    let properties = [CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0].map(u64::from);
    let semaphore = [call!(c"clCreateSemaphoreWithPropertiesKHR"(context.raw(), properties.as_ptr(), 0) -> usize)];
    let (waiter, signaller, list) = (context.queue(), context.queue(), semaphore.as_ptr());
    let wait =
        || waiter.try_enqueue(&[], |a, b, c, d| call!(c"clEnqueueWaitSemaphoresKHR"(a, 1, list, 0, b, c, d))).unwrap();
    for waits_first in [true, false] {
        let (gate, early) = (context.user_event(), waits_first.then(wait));
        let signal = |a, b, c, d| call!(c"clEnqueueSignalSemaphoresKHR"(a, 1, list, 0, b, c, d));
        let signalled = signaller.try_enqueue(&[&gate], signal).unwrap();
        let waited = early.unwrap_or_else(wait);
        assert!(waited.status() > CL_RUNNING);
        gate.set_status(CL_COMPLETE);
        waited.wait();
        assert_eq!(signalled.status(), CL_COMPLETE);
    }
    let forsaken = wait();
    check(call!(c"clReleaseSemaphoreKHR"(semaphore[0])));
    assert_eq!(forsaken.try_wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

#[test]
fn unified_memory_describes_itself_and_a_blocking_free_waits_for_its_users() {
    let (context, device, mut result) = (Context::root(), Device::root(), [0i32; 64]);
    let (queue, kernel, pattern) = (context.queue(), context.build(ADD, "").kernel("k"), [7i32]);
    let memory = call!(c"clDeviceMemAllocINTEL"(context.raw(), device.raw(), 0, 256, 0, 0) -> usize);
    let describe = |address: usize, name: u32| {
        let mut answer = 0usize;
        check(call!(c"clGetMemAllocInfoINTEL"(context.raw(), address, name, 8, &raw mut answer, 0)));
        answer
    };
    let names =
        [CL_MEM_ALLOC_TYPE_INTEL, CL_MEM_ALLOC_BASE_PTR_INTEL, CL_MEM_ALLOC_SIZE_INTEL, CL_MEM_ALLOC_DEVICE_INTEL];
    assert_eq!(
        names.map(|name| describe(memory + 255, name)),
        [CL_MEM_TYPE_DEVICE_INTEL as usize, memory, 256, device.raw() as usize]
    );
    check(call!(c"clEnqueueMemFillINTEL"(queue.raw(), memory, pattern.as_ptr(), 4, 256)));
    assert_eq!(call!(c"clEnqueueMemFillINTEL"(queue.raw(), memory, pattern.as_ptr(), 4, 260)), CL_INVALID_VALUE);
    check(call!(c"clSetKernelArgMemPointerINTEL"(kernel.raw(), 0, memory)));
    check(kernel.try_set_arg(1, &2));
    queue.launch(&kernel, 64);
    check(call!(c"clEnqueueMemcpyINTEL"(queue.raw(), CL_FALSE, result.as_mut_ptr(), memory, 256)));
    check(call!(c"clMemBlockingFreeINTEL"(context.raw(), memory)));
    assert_eq!(std::hint::black_box(&mut result), &[9; 64]);
    assert_eq!(describe(memory, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL as usize);
    assert_eq!(call!(c"clMemFreeINTEL"(context.raw(), memory)), CL_INVALID_VALUE);
}

#[test]
fn a_buffer_with_an_address_is_reached_through_it_and_as_an_argument() {
    let source = "kernel void k(global int *direct, global int *pointed) { direct[1] = 1; *pointed += 4; direct[0] = direct[1]; }";
    let (context, properties) = (Context::root(), [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0]);
    // SAFETY: the list is terminated.
    let buffer = unsafe {
        Memory::from_raw(
            create!(clCreateBufferWithProperties(context.raw(), properties.as_ptr(), 0, 8, null_mut())).unwrap(),
        )
    };
    let (queue, kernel) = (context.queue(), context.build(source, "").kernel("k"));
    check(call!(c"clSetKernelArgDevicePointerEXT"(kernel.raw(), 1, buffer.info::<u64>(CL_MEM_DEVICE_ADDRESS_EXT) + 4)));
    queue.launch(kernel.set_args(&[&buffer]), 1);
    assert_eq!(queue.try_read::<i32>(&buffer).unwrap(), [5, 5]);
}

fn default_device_queue(context: &Context) -> Queue {
    let flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let (device, properties) = (Device::root(), [CL_QUEUE_PROPERTIES.into(), flags, 0]);
    // SAFETY: the list is terminated.
    unsafe {
        Queue::from_raw(
            create!(clCreateCommandQueueWithProperties(context.raw(), device.raw(), properties.as_ptr())).unwrap(),
        )
    }
}

#[test]
fn an_unmap_that_a_device_queue_refuses_leaves_the_mapping() {
    let context = Context::root();
    let (queue, buffer, none) = (context.queue(), context.buffer(&[0]), null_mut());
    // SAFETY: the range lies in the buffer.
    let mapped = unsafe { create!(clEnqueueMapBuffer(queue.raw(), buffer.raw(), 1, CL_MAP_READ, 0, 4, 0, none, none)) };
    // SAFETY: the pointer is the map's.
    let unmap = |a, b, c, d| unsafe { cl!(clEnqueueUnmapMemObject(a, buffer.raw(), mapped.unwrap(), b, c, d)) };
    assert_eq!(default_device_queue(&context).try_enqueue(&[], unmap), Err(CL_INVALID_COMMAND_QUEUE));
    queue.try_enqueue(&[], unmap).unwrap().wait();
}

#[test]
fn enqueued_blocks_nest_and_follow_their_events() {
    let source = "void descend(global int *count, int depth) {
        atomic_inc(count);
        if (depth > 0) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{ descend(count, depth - 1); });
    }
    kernel void k(global int *counts, global int *results) {
        size_t i = get_global_id(0);
        queue_t queue = get_default_queue();
        clk_event_t counted;
        results[i] = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 0, NULL, &counted, ^{ descend(counts + i, i % 5); });
        if (results[i] != CLK_SUCCESS) return;
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4, 4), 1, &counted, NULL, ^(local void *shared) {
            ((local int *)shared)[get_local_id(0)] = counts[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_add(results + i, ((local int *)shared)[3 - get_local_id(0)]);
        }, 16u);
        release_event(counted);
    }";
    let context = Context::root();
    let program = context.build(source, "-cl-std=CL2.0");
    assert_eq!(program.info_text(CL_PROGRAM_KERNEL_NAMES), "k");
    let results = || {
        let mut results = vec![0; 40];
        program.kernel("k").run(&context, 40, &mut [&mut vec![0; 40], &mut results]);
        results
    };
    assert!(results().iter().all(|&refusal| refusal < 0));
    let queue = default_device_queue(&context);
    assert_eq!(results(), [4, 12, 28, 60, 124].repeat(8));
    assert_eq!(default_device_queue(&context), queue);
    assert_eq!(queue.try_read::<u8>(&context.buffer(&[0u8])), Err(CL_INVALID_COMMAND_QUEUE));
}

#[test]
fn a_block_that_waits_for_ever_fails_its_launch() {
    let source = "kernel void k() {
        clk_event_t never = create_user_event();
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &never, NULL, ^{});
    }";
    let context = Context::root();
    let _queue = default_device_queue(&context);
    let launch = context.queue().launch(&context.build(source, "-cl-std=CL3.0").kernel("k"), 1);
    assert_eq!(launch.try_wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}
