//! Sub-devices: how they are made, and which CPUs run their work. These tests need two CPUs.

use std::collections::BTreeSet;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::channel;

use weft_tests::sys::*;
use weft_tests::*;

use crate::support::*;

/// Ends only if two launches run at the same time.
const MEET: &str = "kernel void k(global atomic_uint *arrived) {
    atomic_fetch_add(arrived, 1);
    while (atomic_load(arrived) < 2) {}
}";

/// The CPUs that a native kernel on `queue` may run on, after a check that it is on one of them.
fn cpus_serving(queue: &Queue) -> BTreeSet<usize> {
    let (sender, receiver) = channel();
    // SAFETY: no preconditions.
    queue.call(&[], move || sender.send((cpus_of(0), unsafe { libc::sched_getcpu() })).unwrap()).wait();
    let (allowed, current) = receive(&receiver);
    assert!(allowed.contains(&(current as usize)));
    allowed
}

fn split_by_extension(device: &Device, properties: &[u64]) -> Result<Vec<Device>, cl_int> {
    type Split = unsafe extern "C" fn(cl_device_id, *const u64, u32, *mut cl_device_id, *mut u32) -> cl_int;
    let (mut parts, mut count) = (vec![null_mut(); device.compute_units()], 0);
    // SAFETY: this is the function's type, the list is terminated, and `parts` has this much room.
    unsafe {
        let split = extension::<Split>(c"clCreateSubDevicesEXT");
        match split(device.raw(), properties.as_ptr(), parts.len() as u32, parts.as_mut_ptr(), &mut count) {
            CL_SUCCESS => Ok(parts[..count as usize].iter().map(|&part| Device::from_raw(part)).collect()),
            error => Err(error),
        }
    }
}

#[test]
fn siblings_own_disjoint_cpus_that_make_up_the_mask() {
    let context = Context::root();
    let cpus: Vec<_> =
        Device::root().units().iter().flat_map(|unit| cpus_serving(&context.queue_on(unit, 0))).collect();
    assert_eq!(cpus.len(), cpus_of(0).len());
    assert_eq!(BTreeSet::from_iter(cpus), cpus_of(0));
}

#[test]
fn a_kernel_runs_on_its_sub_device_and_nowhere_else() {
    in_child(&[], || {
        let source = "kernel void k(global uint *v) {
            uint x = get_global_id(0);
            for (int i = 0; i < 200000; i++) x = x * x + (x >> 3) + i;
            v[get_global_id(0)] = x;
        }";
        let (context, units) = (Context::root(), Device::root().units());
        let queues: Vec<_> = units.iter().map(|unit| context.queue_on(unit, 0)).collect();
        let cpus: Vec<_> = queues.iter().map(cpus_serving).collect();
        let (kernel, values) = (context.build(source, "").kernel("k"), context.buffer(&[0u32; 4096]));
        kernel.set_args(&[&values]);
        for (queue, own) in queues.iter().zip(&cpus).take(2) {
            let times = || {
                let on = |ours| workers().iter().filter(|w| (w.cpus == *own) == ours).map(|w| w.nanoseconds_run).sum();
                [on(true), on(false), processor_time(libc::CLOCK_THREAD_CPUTIME_ID)]
            };
            let before = times();
            queue.launch(&kernel, (4096, 64)).wait();
            let after = times();
            let [inside, outside, host] = [0, 1, 2].map(|place| after[place] - before[place]);
            assert!(outside + host < inside / 4, "{inside} ns inside, {outside} ns outside, {host} ns on the host");
        }
    });
}

#[test]
fn tasks_overlap_on_siblings_on_two_queues_and_on_one_out_of_order_queue() {
    in_child(&[], || {
        let (context, units) = (Context::root(), Device::root().units());
        let kernel = context.build(MEET, "-cl-std=CL3.0").kernel("k");
        let siblings = [context.queue_on(&units[0], 0), context.queue_on(&units[1], 0)];
        let (roots, unordered) = ([context.queue(), context.queue()], out_of_order(&context));
        for queues in [siblings.each_ref(), roots.each_ref(), [&unordered; 2]] {
            let arrived = AtomicU32::new(0);
            set_pointer(&kernel, 0, &arrived);
            for queue in queues {
                // SAFETY: both objects are live.
                check(unsafe { cl!(clEnqueueTask(queue.raw(), kernel.raw(), 0, null_mut(), null_mut())) });
                queue.flush();
            }
            wait_until(|| arrived.load(SeqCst) == 2);
            queues.into_iter().for_each(Queue::finish);
        }
    });
}

#[test]
fn a_busy_sub_device_does_not_hold_up_its_sibling_or_the_root() {
    in_child(&[], || {
        let (context, units) = (Context::root(), Device::root().units());
        let (queue, state) = (context.queue_on(&units[0], 0), Arc::new(AtomicU32::new(0)));
        let shared = state.clone();
        let busy = queue.call(&[], move || {
            shared.store(1, SeqCst);
            wait_until(|| shared.load(SeqCst) == 2);
        });
        wait_until(|| state.load(SeqCst) == 1);
        let kernel = context.build("kernel void k(global int *v) { v[get_global_id(0)]++; }", "").kernel("k");
        let values = context.buffer(&vec![0; 1 << 20]);
        context.queue_on(&units[1], 0).launch(kernel.set_args(&[&values]), 1 << 20).wait();
        context.queue().launch(&kernel, 1 << 20).wait();
        assert!(context.queue().read(&values).iter().all(|&value| value == 2) && busy.status() == CL_RUNNING);
        state.store(2, SeqCst);
        busy.wait();
    });
}

#[test]
fn sub_devices_divide_again_and_remember_how_they_were_made() {
    let root = Device::root();
    let pair = root.try_partition(&[CL_DEVICE_PARTITION_BY_COUNTS, 2, 0]).unwrap().remove(0);
    let by_name = [CL_DEVICE_PARTITION_BY_NAMES_INTEL as isize, 1, -1, 0];
    let second = pair.try_partition(&by_name).unwrap().remove(0);
    assert_eq!(second.info::<usize>(CL_DEVICE_PARENT_DEVICE), pair.raw() as usize);
    assert_eq!(second.info_list::<isize>(CL_DEVICE_PARTITION_TYPE), by_name);
    assert_eq!([pair.compute_units(), second.compute_units()], [2, 1]);
    let context = Context::root();
    assert_eq!(cpus_serving(&context.queue_on(&second, 0)), cpus_serving(&context.queue_on(&root.units()[1], 0)));
}

#[test]
fn nothing_is_read_beyond_the_end_of_a_list_of_counts() {
    let unterminated = [CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0x7777, 0x7777];
    assert_eq!(Device::root().try_partition(&unterminated).unwrap().len(), 2);
}

#[test]
fn impossible_partitions_have_the_codes_of_their_api() {
    let (root, too_many) = (Device::root(), Device::root().compute_units() as u64 + 1);
    let unit = &root.units()[0];
    let core = |device: &Device, properties: &[isize]| device.try_partition(properties).unwrap_err();
    assert_eq!(core(&root, &[CL_DEVICE_PARTITION_BY_COUNTS, too_many as isize]), CL_INVALID_DEVICE_PARTITION_COUNT);
    assert_eq!(core(&root, &[CL_DEVICE_PARTITION_EQUALLY, too_many as isize]), CL_INVALID_DEVICE_PARTITION_COUNT);
    assert_eq!(core(&root, &[CL_DEVICE_PARTITION_EQUALLY, too_many as isize - 1]), CL_DEVICE_PARTITION_FAILED);
    assert_eq!(core(&root, &[0x7777, 1]), CL_INVALID_VALUE);
    let (next, names) = (CL_AFFINITY_DOMAIN_NEXT_FISSIONABLE_EXT as u64, CL_DEVICE_PARTITION_BY_NAMES_EXT);
    assert_eq!(split_by_extension(unit, &[CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN_EXT, next, 0]), Err(-1057));
    assert_eq!(split_by_extension(&root, &[CL_DEVICE_PARTITION_EQUALLY_EXT, too_many, 0]), Err(-1058));
    assert_eq!(split_by_extension(&root, &[names, too_many, u64::MAX, 0]), Err(-1059));
    let parts = split_by_extension(&root, &[CL_DEVICE_PARTITION_EQUALLY_EXT, 1, 0]).unwrap();
    assert_eq!(parts[1].info_list::<u64>(CL_DEVICE_PARTITION_STYLE_EXT), [CL_DEVICE_PARTITION_EQUALLY_EXT, 1, 0]);
}

#[test]
fn a_refused_partition_is_explained_in_the_log() {
    let output = in_child(&[("WEFT_LOG", "1")], || {
        Device::root().try_partition(&[CL_DEVICE_PARTITION_EQUALLY, 100_000]).unwrap_err();
    });
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs 100000 compute units"));
}

#[test]
fn affinity_domains_follow_the_topology() {
    let machine = format!("pack:1 [numa] l3:1 l2:{} core:1 pu:1", cpus_of(0).last().unwrap() + 1);
    in_child(&[("HWLOC_SYNTHETIC", &machine)], || {
        let (root, next) = (Device::root(), CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE);
        assert_eq!(root.info::<u64>(CL_DEVICE_PARTITION_AFFINITY_DOMAIN), CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE | next);
        let parts = root.try_partition(&[CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, next as isize]).unwrap();
        assert_eq!(parts.len(), root.compute_units());
        assert_eq!(parts[0].info_list::<u64>(CL_DEVICE_PARTITION_TYPE)[1], CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE);
    });
}

#[test]
fn a_process_confined_to_one_cpu_has_one_unit_there() {
    in_child(&[], || {
        let last = *cpus_of(0).last().unwrap();
        // SAFETY: zeros are an empty set, which is readable for its size.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::CPU_SET(last, &mut set);
            libc::sched_setaffinity(std::process::id() as i32, size_of_val(&set), &set);
        }
        assert_eq!(Device::root().compute_units(), 1);
        let marker = Context::root().queue().call(&[], || ());
        wait_until(|| marker.status() == CL_COMPLETE);
        assert_eq!(workers().into_iter().map(|worker| worker.cpus).collect::<Vec<_>>(), [[last].into()]);
    });
}
