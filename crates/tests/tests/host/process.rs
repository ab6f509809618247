//! The host process stays as it was: its signals, modes, descriptors and threads, through `fork` and `exit`.

use std::ffi::CString;
use std::fs;
use std::time::Duration;

use weft_tests::*;

use crate::support::*;

const SQUARES: &str = "kernel void k(global uint *v) { uint i = get_global_id(0); v[i] = i * i; }";

/// A build that no cache has seen, and a launch long enough to wake the workers.
fn build_and_launch() {
    let mut values = vec![0u32; 1 << 18];
    run(&format!("{SQUARES} // {}", fastrand::u64(..)), "", values.len(), &mut [&mut values]);
    assert!((0u32..).zip(values).all(|(i, square)| square == i.wrapping_mul(i)));
}

fn entries(directory: &str) -> Vec<String> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn children() -> String {
    let of_thread = |thread| fs::read_to_string(format!("/proc/self/task/{thread}/children")).unwrap_or_default();
    entries("/proc/self/task").into_iter().map(of_thread).collect()
}

/// Runs `body` in a forked child, and requires it to end well.
fn in_fork(body: impl FnOnce()) {
    // SAFETY: the child runs `body` alone and leaves by `_exit`.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(120);
            libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err().into());
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

#[test]
fn listing_devices_starts_no_thread_and_no_child() {
    in_child(&[], || {
        let before = [entries("/proc/self/task"), entries("/proc/self/fd")];
        assert!(!Device::root().info_text(sys::CL_DEVICE_EXTENSIONS).is_empty());
        assert_eq!([entries("/proc/self/task"), entries("/proc/self/fd")], before);
        assert_eq!(children(), "");
    });
}

#[test]
fn an_idle_runtime_uses_no_processor_time() {
    in_child(&[], || {
        build_and_launch();
        let spent = || workers().iter().map(|worker| worker.nanoseconds_run).sum::<u64>();
        wait_until(|| {
            let before = spent();
            std::thread::sleep(Duration::from_millis(200));
            before != 0 && spent() == before
        });
    });
}

#[test]
fn signal_handlers_masks_and_standard_streams_are_left_alone() {
    let output = in_child(&[("PATH", "")], || {
        let field = |thread: &str, name: &str| {
            let status = fs::read_to_string(format!("/proc/self/task/{thread}/status")).unwrap();
            u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim(), 16).unwrap()
        };
        // SAFETY: ignoring a signal has no preconditions.
        let own = unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            libc::gettid().to_string()
        };
        let state = || ["SigCgt:", "SigIgn:", "SigBlk:"].map(|name| field(&own, name));
        let (before, host_threads) = (state(), entries("/proc/self/task"));
        build_and_launch();
        assert_eq!(state(), before);
        for thread in entries("/proc/self/task").iter().filter(|thread| !host_threads.contains(thread)) {
            assert_ne!(field(thread, "SigBlk:") & 1 << (libc::SIGINT - 1), 0, "thread {thread} would take SIGINT");
        }
    });
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(String::from_utf8_lossy(&output.stdout).trim_end().lines().count() <= 3);
}

#[test]
fn a_storm_of_signals_interrupts_nothing() {
    in_child(&[], || {
        extern "C" fn ignore(_: i32) {}
        // SAFETY: the handler does nothing, and zeros are a valid action without `SA_RESTART`.
        let target = unsafe {
            let action = libc::sigaction { sa_sigaction: ignore as *const () as usize, ..std::mem::zeroed() };
            libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut());
            libc::pthread_self()
        };
        std::thread::spawn(move || {
            // SAFETY: the target lives until the process exits.
            while unsafe { libc::pthread_kill(target, libc::SIGALRM) } == 0 {
                std::thread::sleep(Duration::from_micros(300));
            }
        });
        build_and_launch();
    });
}

#[test]
fn kernels_neither_see_nor_change_the_hosts_floating_point_mode() {
    in_child(&[], || {
        // Rounds up, flushes denormals, and traps on invalid operations, division by zero and overflow.
        const ODD_MODE: u32 = 0xd940;
        let source = "kernel void k(global float4 *v) {
            float4 x = v[get_global_id(0)];
            v[get_global_id(0)] = (float4)(x.x + 1, x.y * 2, 1 / x.z, x.w * x.w);
        }";
        let mut values = vec![[2f32.powi(-30), f32::from_bits(3), 0.0, 1e30]; 1 << 16];
        let mut mode = ODD_MODE;
        // SAFETY: this thread does no arithmetic of its own until the standard mode is back.
        unsafe {
            std::arch::asm!("ldmxcsr [{}]", in(reg) &mode);
            run(source, "", values.len(), &mut [&mut values]);
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut mode, in(reg) &0x1f80u32);
        }
        assert_eq!(mode & !0x3f, ODD_MODE);
        assert!(values.iter().all(|&value| value == [1.0, f32::from_bits(6), f32::INFINITY, f32::INFINITY]));
    });
}

#[test]
fn a_thread_with_a_small_stack_builds_and_runs_a_kernel_with_megabytes_of_private_memory() {
    let source = "kernel void k(global uint *v, uint step) {
        uint table[1 << 20];
        for (uint i = 0; i < 1 << 20; i++) table[i * step % (1 << 20)] = i;
        v[get_global_id(0)] = table[step * get_global_id(0)];
    }";
    platform();
    let body = || {
        let mut values = vec![9u32; 3];
        run(&format!("{source} // {}", fastrand::u64(..)), "", 3, &mut [&mut values, &mut 7u32]);
        values
    };
    std::thread::scope(|scope| {
        assert_eq!(
            std::thread::Builder::new().stack_size(48 << 10).spawn_scoped(scope, body).unwrap().join().unwrap(),
            [0, 1, 2]
        );
    });
}

#[test]
fn a_forked_child_uses_new_objects_and_inherited_ones() {
    in_child(&[], || {
        let context = Context::root();
        let (kernel, values) = (context.build(SQUARES, "").kernel("k"), context.buffer(&vec![0u32; 1 << 18]));
        let queues = [context.queue(), out_of_order(&context), context.queue_on(&Device::root().units()[1], 0)];
        let square_everywhere = || {
            for queue in &queues {
                queue.write(&values, &[0; 10]);
                let (sender, receiver) = std::sync::mpsc::channel();
                queue
                    .launch(kernel.set_args(&[&values]), 1 << 18)
                    .on_complete(move |status| sender.send(status).unwrap());
                assert_eq!((receive(&receiver), queue.read(&values)[9]), (0, 81));
            }
        };
        for _ in 0..3 {
            square_everywhere();
            in_fork(|| {
                square_everywhere();
                build_and_launch();
                in_fork(square_everywhere);
            });
        }
    });
}

#[test]
fn a_child_forked_while_other_threads_work_can_start_afresh() {
    in_child(&[], || {
        let squares = || {
            let mut values = vec![0u32; 1 << 18];
            run(SQUARES, "", values.len(), &mut [&mut values]);
            assert_eq!(values[9], 81);
        };
        squares();
        std::thread::spawn(move || std::iter::repeat_with(squares).count());
        (0..40).for_each(|_| in_fork(squares));
    });
}

#[test]
fn a_child_forked_while_a_worker_compiles_a_kernel_can_launch_it() {
    in_child(&[("WEFT_CACHE_MIB", "0")], || {
        let context = Context::root();
        // Some of these pauses end while the worker waits for the compiler.
        for pause in [500, 2_000, 8_000].map(Duration::from_micros) {
            let program = context.build(format!("{SQUARES} constant int unique = {};", pause.as_micros()), "");
            let (kernel, values) = (program.kernel("k"), context.buffer(&[0u32; 16]));
            let first = context.queue().launch(kernel.set_args(&[&values]), 16);
            wait_until(|| first.status() <= sys::CL_RUNNING);
            std::thread::sleep(pause);
            in_fork(|| {
                let queue = context.queue();
                queue.launch(&kernel, 16).wait();
                assert_eq!(queue.read(&values)[9], 81);
            });
            first.wait();
        }
    });
}

#[test]
fn exit_handlers_may_launch_and_exit_does_not_wait_for_a_kernel() {
    let output = in_child(&[], || {
        extern "C" fn at_exit() {
            let mut values = vec![0u32; 1 << 18];
            run(SQUARES, "", values.len(), &mut [&mut values]);
            // SAFETY: the format matches its argument.
            unsafe { libc::printf(c"at exit: %u\n".as_ptr(), values[9]) };
        }
        // SAFETY: the handler may run at any time.
        unsafe { libc::atexit(at_exit) };
        let (context, started) = (Context::root(), Box::leak(Box::new(std::sync::atomic::AtomicU32::new(0))));
        let endless =
            context.build("kernel void k(volatile global int *v) { for (v[0] = 1; v[0];) {} }", "").kernel("k");
        set_pointer(&endless, 0, started);
        context.queue().launch(&endless, 1);
        wait_until(|| started.load(std::sync::atomic::Ordering::SeqCst) == 1);
    });
    assert!(String::from_utf8_lossy(&output.stdout).contains("at exit: 81"));
}

#[test]
fn the_library_survives_dlclose() {
    in_child(&[], || {
        build_and_launch();
        let path = CString::new(built("libweftcl.so").into_os_string().into_encoded_bytes()).unwrap();
        // SAFETY: the second close takes the loader's reference, as a loader that unloads its drivers would.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
            libc::dlclose(library);
            libc::dlclose(library);
        }
        build_and_launch();
    });
}

#[test]
fn work_goes_on_when_the_system_refuses_memory_and_threads() {
    in_child(&[], || {
        let (context, mut values) = (Context::root(), vec![0u32; 1 << 16]);
        let (kernel, queue) = (context.build(SQUARES, "").kernel("k"), out_of_order(&context));
        kernel.run(&context, 1, &mut [&mut values]);
        limit_address_space(12 << 20);
        // SAFETY: the context is live.
        let refusal = unsafe { create!(clCreateBuffer(context.raw(), 0, 64 << 20, std::ptr::null_mut())) };
        assert_eq!(refusal, Err(sys::CL_MEM_OBJECT_ALLOCATION_FAILURE));
        let buffer = context.buffer(&values);
        // The one stack that the launch needs may have been refused too, which is a failure and not a hang.
        let has_run = queue.launch(kernel.set_args(&[&buffer]), 1 << 16).try_wait() == sys::CL_SUCCESS;
        assert_eq!(queue.read(&buffer)[9], if has_run { 81 } else { 0 });
    });
}
