//! What several topics need: patient waits, C programs, shared memory and the CPUs of threads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use weft_tests::sys::*;
use weft_tests::*;

/// Long enough that only a hang fails.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn receive<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).unwrap()
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn out_of_order(context: &Context) -> Queue {
    context.queue_on(&Device::root(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Builds a source file, given from the repository's root, against the system's loader.
pub fn compile(compiler: &str, source: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let program = scratch_directory(&source.replace('/', "-")).join("program");
    let mut command = Command::new(compiler);
    command.current_dir(root).args(["-Wall", "-Werror", "-pthread", "-Iexamples", source]);
    output_of(command.args(["-Wl,--as-needed", "-lOpenCL", "-lm", "-o"]).arg(&program));
    program
}

#[track_caller]
pub fn set_pointer<T: ?Sized>(kernel: &Kernel, index: u32, pointer: *const T) {
    // SAFETY: the kernel is live, and the pointer is only stored.
    check(unsafe { cl!(clSetKernelArgSVMPointer(kernel.raw(), index, pointer.cast())) });
}

/// The CPUs that a thread may run on; 0 is the calling thread.
pub fn cpus_of(thread: i32) -> BTreeSet<usize> {
    // SAFETY: zeros are an empty set, which is writable for its size.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sched_getaffinity(thread, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
    }
}

/// One of the runtime's threads.
pub struct Worker {
    pub cpus: BTreeSet<usize>,
    pub nanoseconds_run: u64,
}

pub fn workers() -> Vec<Worker> {
    let read = |thread: std::fs::DirEntry| {
        let name = std::fs::read_to_string(thread.path().join("comm")).ok()?;
        let id: i32 = thread.file_name().to_str()?.parse().ok()?;
        // Linux's clock for the processor time of one thread.
        let nanoseconds_run = processor_time(!id << 3 | 6);
        name.starts_with("weft-worker").then(|| Worker { cpus: cpus_of(id), nanoseconds_run })
    };
    std::fs::read_dir("/proc/self/task").unwrap().flatten().filter_map(read).collect()
}

pub fn processor_time(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// A size from `/proc/self/status`.
pub fn status_kibibytes(name: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix(name)?.trim().strip_suffix(" kB")?.parse().ok()).unwrap()
}

/// Lets this process map only `more` bytes than it has.
pub fn limit_address_space(more: u64) {
    let room = status_kibibytes("VmSize:") * 1024 + more;
    // SAFETY: the limit is readable.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: room, rlim_max: room }) }, 0);
}
