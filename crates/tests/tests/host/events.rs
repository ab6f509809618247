//! Ordering, failure and callbacks.

use std::ptr::{null, null_mut};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use weft_tests::sys::*;
use weft_tests::*;

use crate::support::*;

#[test]
fn flushed_work_runs_without_a_waiter() {
    let context = Context::root();
    let (queue, gate, (sender, receiver)) = (context.queue(), context.user_event(), channel());
    queue.call(&[&gate], move || sender.send(()).unwrap());
    queue.flush();
    assert!(receiver.try_recv().is_err());
    gate.set_status(CL_COMPLETE);
    receive(&receiver);
}

#[test]
fn waiting_flushes_the_queues_that_it_depends_on() {
    let context = Context::root();
    let queues = [context.queue(), context.queue(), context.queue()];
    let mut last = queues[0].marker(&[]);
    for step in 1..30_000 {
        last = queues[step % 3].marker(&[&last]);
    }
    last.wait();
}

#[test]
fn polling_makes_progress_without_a_flush() {
    let marker = Context::root().queue().marker(&[]);
    while marker.status() != CL_COMPLETE {
        std::thread::yield_now();
    }
    assert_eq!(marker.info::<u32>(CL_EVENT_COMMAND_TYPE), CL_COMMAND_MARKER);
}

#[test]
fn an_out_of_order_queue_passes_a_blocked_command_until_a_barrier() {
    let context = Context::root();
    let (queue, gate) = (out_of_order(&context), context.user_event());
    let blocked = queue.marker(&[&gate]);
    queue.call(&[], || ()).wait();
    let everything = queue.marker(&[]);
    queue.call(&[], || ()).wait();
    queue.barrier(&[]);
    let behind = queue.call(&[], || ());
    assert!([&blocked, &everything, &behind].iter().all(|event| event.status() > CL_RUNNING));
    gate.set_status(CL_COMPLETE);
    behind.wait();
    assert_eq!([blocked.status(), everything.status()], [CL_COMPLETE; 2]);
}

#[test]
fn a_failure_takes_its_dependants_and_spares_later_commands() {
    let context = Context::root();
    let (queue, other, gate) = (context.queue(), out_of_order(&context), context.user_event());
    let direct = queue.call(&[&gate], || std::process::abort());
    let behind = queue.call(&[], || std::process::abort());
    let across = other.call(&[&behind], || std::process::abort());
    let (sender, receiver) = channel();
    across.on_complete(move |status| sender.send(status).unwrap());
    gate.set_status(-1234);
    assert_eq!(queue.read(&context.buffer(&[7])), [7]);
    for event in [&gate, &direct, &behind, &across] {
        assert_eq!(event.try_wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    }
    assert!(gate.status() == -1234 && receive(&receiver) < 0);
}

#[test]
fn an_abandoned_user_event_fails_its_dependants() {
    let context = Context::root();
    let marker = context.queue().marker(&[&context.user_event()]);
    assert_eq!(marker.try_wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

#[test]
fn an_abandoned_user_event_with_a_callback_fails_too() {
    let context = Context::root();
    let (gate, (sender, receiver)) = (context.user_event(), channel());
    let marker = context.queue().marker(&[&gate]);
    gate.on_complete(move |status| sender.send(status).unwrap());
    drop(gate);
    assert!(receiver.try_recv().unwrap() < 0);
    assert_eq!(marker.try_wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

#[test]
fn a_callback_may_block_on_its_own_queue_and_want_the_waiters_lock() {
    let context = Context::root();
    let (queue, gate, buffer) = (Arc::new(context.queue()), context.user_event(), context.buffer(&[5]));
    let (lock, (sender, receiver)) = (Arc::new(Mutex::new(())), channel());
    let (own_queue, own_lock) = (queue.clone(), lock.clone());
    queue.marker(&[&gate]).on_complete(move |_| {
        drop(own_lock.lock());
        sender.send(own_queue.read(&buffer)).unwrap();
    });
    let held = lock.lock();
    gate.set_status(CL_COMPLETE);
    queue.finish();
    drop(held);
    assert_eq!(receive(&receiver), [5]);
}

#[test]
fn the_callback_of_a_link_may_release_its_program() {
    unsafe extern "C" fn release(program: cl_program, status: *mut std::ffi::c_void) {
        // SAFETY: the link's reference is ours, and `status` is the test's.
        unsafe { status.cast::<cl_int>().write(cl!(clReleaseProgram(program))) };
    }
    let (context, mut status) = (Context::root(), cl_int::MAX);
    let (part, answer) = (context.source("kernel void k(void) {}"), (&raw mut status).cast());
    // SAFETY: the list holds one live program, and a link ends before its call returns.
    unsafe {
        check(cl!(clCompileProgram(part.raw(), 0, null(), null(), 0, null(), null_mut(), None, null_mut())));
        create!(clLinkProgram(context.raw(), 0, null(), null(), 1, &part.raw(), Some(release), answer)).unwrap();
    }
    assert_eq!(status, CL_SUCCESS);
}

#[test]
fn profiles_are_ordered_and_only_on_queues_that_ask() {
    let context = Context::root();
    let time = |event: &Event, name| {
        let mut value = 0u64;
        // SAFETY: the value has eight bytes.
        let status = unsafe { cl!(clGetEventProfilingInfo(event.raw(), name, 8, (&raw mut value).cast(), &mut 0)) };
        (status == CL_SUCCESS).then_some(value)
    };
    let queues = [context.queue_on(&Device::root(), CL_QUEUE_PROFILING_ENABLE), context.queue()];
    let [profiled, plain] = queues.map(|queue| queue.call(&[], || std::thread::sleep(Duration::from_millis(1))));
    profiled.wait();
    plain.wait();
    let times =
        (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).map(|name| time(&profiled, name).unwrap());
    let times: Vec<_> = times.collect();
    assert!(times.is_sorted() && times[3] - times[2] >= 1_000_000);
    assert_eq!(time(&plain, CL_PROFILING_COMMAND_END), None);
}

#[test]
fn a_launch_that_fails_unwatched_fails_the_next_wait_once() {
    in_child(&[], || {
        let source = "kernel void k(global int *v, int i) { volatile int huge[1 << 27]; huge[i] = 1; *v = huge[*v]; }";
        let context = Context::root();
        let (queue, kernel, value) = (context.queue(), context.build(source, "").kernel("k"), context.buffer(&[0]));
        limit_address_space(256 << 20);
        let launch = queue.launch(kernel.set_args(&[&value, &0]), 1);
        wait_until(|| launch.status() <= CL_COMPLETE);
        assert_eq!(launch.status(), CL_OUT_OF_RESOURCES);
        assert_eq!(queue.try_read::<i32>(&value), Err(CL_OUT_OF_RESOURCES));
        assert_eq!(queue.read(&value), [0]);
    });
}
