//! The limits on a build. All are far above what real programs need.

use std::fs;
use std::time::Duration;
use weft_abi::protocol::Request;

/// The stack to compile on, and what to settle for where address space is rationed.
pub const STACK_BYTES: [usize; 2] = [1 << 30, 64 << 20];
pub const BRACKET_DEPTH: u32 = 4096;
pub const GLOBAL_VARIABLE_BYTES: u64 = 1 << 30;
pub const PRIVATE_BYTES: u64 = 1 << 30;
pub const ARGUMENT_BYTES: u64 = 1 << 20;
/// In one kernel, before optimisation but with every call inlined.
pub const INSTRUCTIONS: u64 = 50_000_000;

/// What one request may use. Time is CPU time, so that a busy machine fails no build.
pub struct Budget {
    start: Duration,
    seconds: u64,
    gibibytes: u64,
}

impl Budget {
    pub fn for_request(request: &Request) -> Self {
        let (seconds, gibibytes) = match request {
            Request::Build { .. } => (40, 4),
            _ => (900, 12),
        };
        Self { start: cpu_time(), seconds, gibibytes }
    }

    pub fn check(&self) -> Result<(), String> {
        if (cpu_time() - self.start).as_secs() >= self.seconds {
            Err(format!("the build is over the time limit of {} seconds", self.seconds))
        } else if resident_bytes().is_some_and(|bytes| bytes > self.gibibytes << 30) {
            Err(format!("the build is over the memory limit of {} GiB", self.gibibytes))
        } else {
            Ok(())
        }
    }
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * 4096)
}
