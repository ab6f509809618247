//! What this process may use of the machine, found without hwloc so that listing devices stays cheap.

use std::arch::x86_64::__cpuid;
use std::path::Path;
use std::sync::OnceLock;
use std::{fs, thread};

use weft_process::{CpuMask, current_cpu};

/// The compute units of the root device.
pub(crate) struct Units {
    /// One CPU each, unless a cgroup quota allows fewer units than the affinity mask has CPUs.
    pub cpus: Vec<Vec<u32>>,
    unit_of_cpu: Vec<u32>,
}

impl Units {
    pub fn get() -> &'static Self {
        static UNITS: OnceLock<Units> = OnceLock::new();
        UNITS.get_or_init(|| {
            // The standard library reports the lesser of the quota and the calling thread's mask.
            let own = CpuMask::of_thread(0).count();
            let quota = thread::available_parallelism().ok().map(usize::from).filter(|&count| count < own);
            Self::share(&CpuMask::of_process().cpus(), quota)
        })
    }

    /// Under a quota each unit roams over several CPUs, so that containers do not all crowd on the first few.
    fn share(allowed: &[u32], quota: Option<usize>) -> Self {
        let count = quota.unwrap_or(usize::MAX).min(allowed.len());
        let bound = |unit: usize| unit * allowed.len() / count;
        let cpus: Vec<_> = (0..count).map(|unit| allowed[bound(unit)..bound(unit + 1)].to_vec()).collect();
        let mut unit_of_cpu = vec![0; allowed.last().map_or(0, |&last| last as usize + 1)];
        for (unit, cpus) in cpus.iter().enumerate() {
            cpus.iter().for_each(|&cpu| unit_of_cpu[cpu as usize] = unit as u32);
        }
        Self { cpus, unit_of_cpu }
    }

    /// The unit whose CPU the calling thread is on.
    pub fn current(&self) -> u32 {
        self.unit_of_cpu.get(current_cpu() as usize).copied().unwrap_or(0)
    }
}

/// The processor's own name for itself.
pub fn processor_name() -> &'static str {
    static NAME: OnceLock<String> = OnceLock::new();
    NAME.get_or_init(|| {
        let leaves = (0x8000_0002..=0x8000_0004).map(__cpuid);
        let words = leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]);
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&bytes).trim().to_owned()
    })
}

/// The highest clock rate in MHz, or 0 where Linux does not say.
pub fn clock_megahertz() -> u32 {
    static RATE: OnceLock<u32> = OnceLock::new();
    let from_cpuinfo = || {
        let text = fs::read_to_string("/proc/cpuinfo").ok()?;
        let line = text.lines().find(|line| line.starts_with("cpu MHz"))?;
        line.split([':', '.']).nth(1)?.trim().parse().ok()
    };
    *RATE.get_or_init(|| {
        let kilohertz = read_number(Path::new("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"));
        kilohertz.map(|rate| (rate / 1000) as u32).or_else(from_cpuinfo).unwrap_or(0)
    })
}

/// The size of the last-level cache.
pub fn cache_bytes() -> u64 {
    static BYTES: OnceLock<u64> = OnceLock::new();
    *BYTES.get_or_init(|| {
        let kibibytes = |index| {
            let text = fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size")).ok()?;
            text.trim().strip_suffix('K')?.parse::<u64>().ok()
        };
        (0..5).filter_map(kibibytes).max().unwrap_or(8192) << 10
    })
}

/// The physical memory, or the limit of this process's cgroup if that is lower.
pub fn memory_bytes() -> u64 {
    static BYTES: OnceLock<u64> = OnceLock::new();
    *BYTES.get_or_init(|| {
        // SAFETY: no preconditions.
        let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        cgroup_memory_limit(Path::new("/sys/fs/cgroup"), &groups).map_or(physical, |limit| limit.min(physical))
    })
}

fn cgroup_memory_limit(mount: &Path, groups: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let levels = Path::new(group.trim_start_matches('/')).ancestors();
        levels.filter_map(|level| read_number(&mount.join(level).join(file))).min()
    };
    groups.lines().filter_map(limit_of).min()
}

fn read_number(path: &Path) -> Option<u64> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quota_spreads_units_over_the_mask() {
        let units = Units::share(&[0, 1, 2, 3, 8, 9, 10], Some(3));
        assert_eq!(units.cpus, [vec![0, 1], vec![2, 3], vec![8, 9, 10]]);
        assert_eq!(units.unit_of_cpu[9], 2);
        assert_eq!(Units::share(&[4, 6], Some(16)).cpus, [[4], [6]]);
    }

    #[test]
    fn the_tightest_cgroup_level_limits_memory() {
        let mount = std::env::temp_dir().join(format!("weft-cgroup-{}", std::process::id()));
        fs::create_dir_all(mount.join("job/step")).unwrap();
        fs::write(mount.join("job/memory.max"), "4096\n").unwrap();
        fs::write(mount.join("job/step/memory.max"), "max\n").unwrap();
        assert_eq!(cgroup_memory_limit(&mount, "3:cpu:/other\n0::/job/step\n"), Some(4096));
        assert_eq!(cgroup_memory_limit(&mount, "0::/\n"), None);
        fs::remove_dir_all(mount).unwrap();
    }
}
