//! Keeps the kernels of programs that the application builds again and again, so that they get tuned as one.
//!
//! A program that is built only once leaves nothing here but its digest.

use crate::Kernel;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use weft_abi::protocol::Digest;
use weft_process::fork::PerProcess;
use weft_process::lock;

const MOST_PROGRAMS: usize = 64;
/// The bitcode of all programs whose kernels are kept.
const MOST_BYTES: usize = 8 << 20;

/// Oldest first.
static RECENT: PerProcess<Mutex<VecDeque<Entry>>> = PerProcess::new();

struct Entry {
    program: Digest,
    kept_bytes: usize,
    kernels: Option<Vec<Arc<Kernel>>>,
}

/// The kernels of an executable with `bytes` of bitcode: those of an earlier build, or else the `fresh` ones.
pub(crate) fn kernels(program: Digest, bytes: usize, fresh: impl FnOnce() -> Vec<Arc<Kernel>>) -> Vec<Arc<Kernel>> {
    let mut recent = lock(RECENT.get());
    let earlier = recent.iter().position(|entry| entry.program == program).and_then(|index| recent.remove(index));
    let is_kept = earlier.is_some() && bytes <= MOST_BYTES;
    let kernels = earlier.and_then(|entry| entry.kernels).unwrap_or_else(fresh);
    let kept_bytes = if is_kept { bytes } else { 0 };
    recent.push_back(Entry { program, kept_bytes, kernels: is_kept.then(|| kernels.clone()) });
    let mut forgotten = Vec::new();
    while recent.len() > MOST_PROGRAMS || recent.iter().map(|entry| entry.kept_bytes).sum::<usize>() > MOST_BYTES {
        forgotten.extend(recent.pop_front());
    }
    // Unloading code may wait for the dynamic loader, so it comes after the lock.
    drop((recent, forgotten));
    kernels
}
