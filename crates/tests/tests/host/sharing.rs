//! Memory that devices and the host share: buffers across sub-devices, shared virtual memory and NUMA placement.

use std::ptr::null_mut;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use weft_tests::sys::*;
use weft_tests::*;

use crate::support::*;

const ADDRESS: &str = "kernel void k(global ulong *v) { v[get_global_id(0)] = (ulong)v; }";

#[test]
fn every_device_of_a_context_sees_a_buffer_at_one_address() {
    let (context, units) = (Context::root(), Device::root().units());
    let (kernel, buffer) = (context.build(ADDRESS, "").kernel("k"), context.buffer(&[0u64; 2]));
    for (index, unit) in units.iter().take(2).enumerate() {
        let range = Range { offset: vec![index], ..1.into() };
        context.queue_on(unit, 0).launch(kernel.set_args(&[&buffer]), range).wait();
    }
    let (queue, none) = (context.queue(), null_mut());
    // SAFETY: the range lies in the buffer.
    let mapped =
        unsafe { create!(clEnqueueMapBuffer(queue.raw(), buffer.raw(), 1, CL_MAP_READ, 0, 16, 0, none, none)) };
    assert_eq!(queue.read(&buffer), [mapped.unwrap() as u64; 2]);
}

#[test]
fn the_host_and_a_running_kernel_take_turns_on_an_atomic() {
    let source = "kernel void k(global atomic_uint *turn) {
        for (uint round = 0; round < 20; round += 2) {
            while (atomic_load_explicit(turn, memory_order_acquire, memory_scope_all_devices) != round) {}
            atomic_store_explicit(turn, round + 1, memory_order_release, memory_scope_all_devices);
        }
    }";
    let (context, turn) = (Context::root(), AtomicU32::new(0));
    let (queue, kernel) = (context.queue(), context.build(source, "-cl-std=CL3.0").kernel("k"));
    set_pointer(&kernel, 0, &turn);
    let running = queue.launch(&kernel, 1);
    queue.flush();
    for round in (1..20).step_by(2) {
        wait_until(|| turn.load(SeqCst) == round);
        turn.store(round + 1, SeqCst);
    }
    running.wait();
}

#[test]
fn shared_memory_outlives_its_free_until_its_commands_end() {
    let context = Context::root();
    let (queue, gate, mut copy) = (context.queue(), context.user_event(), vec![0u8; 4 << 20]);
    // SAFETY: both ranges have this size, and the copy ends before `copy` is used.
    let copied = unsafe {
        let shared = cl!(clSVMAlloc(context.raw(), CL_MEM_SVM_FINE_GRAIN_BUFFER, copy.len(), 0));
        shared.cast::<u8>().write_bytes(9, copy.len());
        let (target, size) = (copy.as_mut_ptr().cast(), copy.len());
        let copied =
            queue.try_enqueue(&[&gate], |a, b, c, d| cl!(clEnqueueSVMMemcpy(a, 0, target, shared, size, b, c, d)));
        cl!(clSVMFree(context.raw(), shared));
        copied
    };
    gate.set_status(CL_COMPLETE);
    copied.unwrap().wait();
    assert!(copy.iter().all(|&byte| byte == 9));
}

/// The NUMA policy of the page at `address`. `None` where Linux will not say.
fn policy_at(address: u64) -> Option<i32> {
    const OF_ADDRESS: usize = 2;
    let mut policy = 0;
    // SAFETY: the policy is writable, and no mask is asked for.
    let status = unsafe { libc::syscall(libc::SYS_get_mempolicy, &mut policy, 0usize, 0usize, address, OF_ADDRESS) };
    (status == 0).then_some(policy)
}

#[test]
fn a_buffer_goes_to_the_node_that_computes_on_it_or_is_told_to_take_it() {
    let machine = format!("pack:{} [numa] core:1 pu:1", cpus_of(0).last().unwrap() + 1);
    in_child(&[("HWLOC_SYNTHETIC", &machine)], || {
        let by_node = [CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA as isize];
        let (context, nodes) = (Context::root(), Device::root().try_partition(&by_node).unwrap());
        let (root, first) = (context.queue(), context.queue_on(&nodes[0], 0));
        let kernel = context.build(ADDRESS, "").kernel("k");
        let [computed, migrated, only_read] = [(); 3].map(|()| context.buffer(&vec![0u64; 1 << 18]));
        for (queue, buffer) in [(&first, &computed), (&root, &migrated), (&root, &only_read)] {
            queue.launch(kernel.set_args(&[buffer]), 1).wait();
        }
        // SAFETY: the list holds one live buffer.
        let migrate = |a, b, c, d| unsafe { cl!(clEnqueueMigrateMemObjects(a, 1, &migrated.raw(), 0, b, c, d)) };
        first.try_enqueue(&[], migrate).unwrap().wait();
        let policies = [computed, migrated, only_read].map(|buffer| policy_at(first.read(&buffer)[0]));
        // Only node 0 is sure to exist outside the made-up topology.
        let placed = if cpus_of(0).contains(&0) { Some(libc::MPOL_PREFERRED) } else { policies[0] };
        assert!(policies == [placed, placed, Some(libc::MPOL_DEFAULT)] || policies == [None; 3], "{policies:?}");
    });
}

#[test]
fn host_memory_of_any_alignment_serves_vector_kernels_in_place() {
    let source = "kernel void k(global int16 *v) { v[get_global_id(0)] += 1; }";
    let (context, mut host) = (Context::root(), vec![0i32; 16 * 1000 + 1]);
    let (queue, start) = (context.queue(), host[1..].as_mut_ptr().cast());
    // SAFETY: the range lies in `host`, which outlives the buffer.
    let buffer = unsafe {
        Memory::from_raw(create!(clCreateBuffer(context.raw(), CL_MEM_USE_HOST_PTR, 64_000, start)).unwrap())
    };
    queue.launch(context.build(source, "").kernel("k").set_args(&[&buffer]), 1000).wait();
    assert!(host[0] == 0 && host[1..].iter().all(|&value| value == 1));
}

#[test]
fn a_native_kernel_gets_addresses_for_its_buffers_and_null_for_a_null_one() {
    unsafe extern "C" fn store(block: *mut std::ffi::c_void) {
        // SAFETY: the block holds two pointers, the first to a buffer of one word.
        unsafe {
            let [buffer, absent] = block.cast::<[*mut usize; 2]>().read();
            buffer.write(absent.addr());
        }
    }
    let context = Context::root();
    let (queue, buffer, mut block) = (context.queue(), context.buffer(&[7usize]), [1usize; 2]);
    let (buffers, block) = ([buffer.raw(), null_mut()], block.as_mut_ptr());
    let mut places = [block, block.wrapping_add(1)].map(|place| place.cast_const().cast());
    // SAFETY: the block has 16 bytes, and a place for each buffer.
    let native = |a, b, c, d| unsafe {
        cl!(clEnqueueNativeKernel(a, Some(store), block.cast(), 16, 2, buffers.as_ptr(), places.as_mut_ptr(), b, c, d))
    };
    queue.try_enqueue(&[], native).unwrap();
    assert_eq!(queue.read(&buffer), [0]);
}
