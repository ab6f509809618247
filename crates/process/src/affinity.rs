//! Which CPUs a thread may use.

/// The most CPUs that Linux can be configured for.
const MAX_CPUS: usize = 8192;

/// A set of CPUs in the layout of the affinity system calls.
#[derive(Clone)]
pub struct CpuMask(pub(crate) [u64; MAX_CPUS / 64]);

impl CpuMask {
    pub fn of(cpus: &[u32]) -> Self {
        let mut mask = Self([0; _]);
        cpus.iter().for_each(|&cpu| mask.0[cpu as usize / 64] |= 1 << (cpu % 64));
        mask
    }

    /// The affinity of a thread, or of the calling thread for 0.
    pub fn of_thread(id: libc::pid_t) -> Self {
        let mut mask = Self::of(&[]);
        // SAFETY: the mask is writable for the size given.
        if unsafe { libc::sched_getaffinity(id, size_of::<Self>(), mask.0.as_mut_ptr().cast()) } != 0 {
            return Self::of(&[current_cpu()]);
        }
        mask
    }

    /// That of the main thread. The caller may be a worker that is pinned to one of them.
    pub fn of_process() -> Self {
        Self::of_thread(std::process::id() as libc::pid_t)
    }

    /// Confines another process, as far as the system allows.
    pub fn confine(&self, process: u32) {
        // SAFETY: the mask is readable for the size given.
        unsafe { libc::sched_setaffinity(process as libc::pid_t, size_of::<Self>(), self.0.as_ptr().cast()) };
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn contains(&self, cpu: u32) -> bool {
        self.0[cpu as usize / 64] >> (cpu % 64) & 1 != 0
    }

    pub fn cpus(&self) -> Vec<u32> {
        (0..MAX_CPUS as u32).filter(|&cpu| self.contains(cpu)).collect()
    }
}

pub fn current_cpu() -> u32 {
    // SAFETY: no preconditions.
    unsafe { libc::sched_getcpu() }.max(0) as u32
}
