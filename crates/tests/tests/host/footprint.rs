//! Memory, mappings and descriptors: a long run does not grow, and large sizes stay right.

use std::ptr::null_mut;

use weft_tests::sys::*;
use weft_tests::*;

use crate::support::*;

const COUNT: &str = "kernel void k(global int *v, int n) { v[get_global_id(0)] += 1 + (n < 0); }";

/// Requires that `rounds` more calls, after a tenth as many, add no mappings or descriptors and hardly any memory.
fn stays_flat(rounds: usize, mut round: impl FnMut(usize)) {
    let measure = || {
        let mappings = std::fs::read_to_string("/proc/self/maps").unwrap().lines().count() as u64;
        [status_kibibytes("RssAnon:"), mappings, std::fs::read_dir("/proc/self/fd").unwrap().count() as u64]
    };
    (0..rounds / 10).for_each(&mut round);
    let before = measure();
    (rounds / 10..rounds / 10 + rounds).for_each(round);
    let after = measure();
    // Threads and tuned variants may still arrive late.
    assert!((0..3).all(|index| after[index] <= before[index] + [3072, 40, 3][index]), "{before:?} grew to {after:?}");
}

#[test]
fn a_million_launches_leave_nothing_behind() {
    in_child(&[], || {
        let context = Context::root();
        let (kernel, counts) = (context.build(COUNT, "").kernel("k"), context.buffer(&[0; 16]));
        let queues = [context.queue_on(&Device::root(), CL_QUEUE_PROFILING_ENABLE), out_of_order(&context)];
        stays_flat(10_000, |round| {
            let queue = &queues[usize::from(round % 10 == 0)];
            kernel.set_args(&[&counts, &(round as i32)]);
            let launch = |before: Event, _| queue.try_launch(&kernel, 16, &[&before]).unwrap();
            (0..100).fold(queue.marker(&[]), launch).wait();
        });
        assert_eq!(queues[0].read(&counts), [1_100_000; 16]);
    });
}

#[test]
fn objects_of_every_kind_come_and_go_without_growth() {
    in_child(&[], || {
        stays_flat(3000, |_| {
            let units = Device::root().units();
            let context = Context::of(&[&units[0], &units[1]]);
            let (queue, kernel) = (context.queue_on(&units[1], 0), context.build(COUNT, "").kernel("k"));
            let (counts, gate) = (context.buffer(&[0; 4096]), context.user_event());
            let _others =
                [context.pipe(4, 1024), context.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [32, 32, 1], &[0f32])];
            queue.try_launch(kernel.set_args(&[&counts, &0]), 1, &[&gate]).unwrap().on_complete(drop);
            gate.set_status(CL_COMPLETE);
            assert_eq!(queue.read(&counts)[0], 1);
        });
    });
}

fn uninitialised(context: &Context, bytes: usize) -> Memory {
    // SAFETY: the context is live.
    unsafe { Memory::from_raw(create!(clCreateBuffer(context.raw(), 0, bytes, null_mut())).unwrap()) }
}

#[test]
fn released_buffers_go_back_to_the_system_even_after_being_reused() {
    in_child(&[], || {
        const BYTES: usize = 32 << 20;
        let context = Context::root();
        let (queue, before) = (context.queue(), status_kibibytes("RssAnon:"));
        let is_returned = || status_kibibytes("RssAnon:") < before + BYTES as u64 / 2048;
        for round in 0..4u8 {
            let (buffer, pattern) = (uninitialised(&context, BYTES), (&raw const round).cast());
            // SAFETY: the pattern is one byte, and the range is the buffer.
            let fill = |a, b, c, d| unsafe { cl!(clEnqueueFillBuffer(a, buffer.raw(), pattern, 1, 0, BYTES, b, c, d)) };
            queue.try_enqueue(&[], fill).unwrap().wait();
            assert!(!is_returned());
            drop(buffer);
            assert!(round != 0 || is_returned());
        }
        wait_until(is_returned);
    });
}

#[test]
fn unflushed_commands_do_not_hoard_released_buffers() {
    in_child(&[], || {
        let (context, contents) = (Context::root(), vec![1u8; 4 << 20]);
        let (queue, before) = (context.queue(), status_kibibytes("RssAnon:"));
        for _ in 0..64 {
            let buffer = context.buffer(&contents);
            // SAFETY: both bytes lie in the buffer.
            let copy =
                |a, b, c, d| unsafe { cl!(clEnqueueCopyBuffer(a, buffer.raw(), buffer.raw(), 0, 1, 1, b, c, d)) };
            queue.try_enqueue(&[], copy).unwrap();
        }
        wait_until(|| status_kibibytes("RssAnon:") < before + (128 << 10));
    });
}

#[test]
fn ids_and_offsets_beyond_32_bits_are_right() {
    let source = "kernel void k(global uchar *sparse, global ulong *last) {
        size_t i = get_global_id(0);
        if (i == get_global_offset(0) + get_global_size(0) - 1) *last = i;
        sparse[i] = 7;
    }
    kernel void peek(global uchar *sparse, global ulong *found) { *found = sparse[*found] + 256 * sparse[(uint)*found]; }";
    let bytes = Device::root().info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).min((1 << 32) + 4096);
    let context = Context::root();
    let (program, queue) = (context.build(source, ""), context.queue());
    let (sparse, answer) = (uninitialised(&context, bytes), context.buffer(&[0u64]));
    queue
        .launch(program.kernel("k").set_args(&[&sparse, &answer]), Range { offset: vec![bytes - 8192], ..8192.into() });
    assert_eq!(queue.read(&answer), [bytes as u64 - 1]);
    queue.launch(program.kernel("peek").set_args(&[&sparse, &answer]), 1);
    assert_eq!(queue.read(&answer), [if bytes > 1 << 32 { 7 } else { 7 + 256 * 7 }]);
}
