//! What a device is made of, as far as its vendor's queries and the operating system tell.

use anyhow::Result;
use opencl3::device::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;

const SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

/// For each compute capability, the single-precision lanes of a multiprocessor and the work-items that it holds.
const NVIDIA: [((u32, u32), u32, u32); 17] = [
    ((3, 0), 192, 2048),
    ((3, 5), 192, 2048),
    ((3, 7), 192, 2048),
    ((5, 0), 128, 2048),
    ((5, 2), 128, 2048),
    ((5, 3), 128, 2048),
    ((6, 0), 64, 2048),
    ((6, 1), 128, 2048),
    ((7, 0), 64, 2048),
    ((7, 5), 64, 1024),
    ((8, 0), 64, 2048),
    ((8, 6), 128, 1536),
    ((8, 7), 128, 1536),
    ((8, 9), 128, 1536),
    ((9, 0), 128, 2048),
    ((10, 0), 128, 2048),
    ((12, 0), 128, 1536),
];

#[derive(Default, Serialize, Deserialize)]
pub struct Hardware {
    /// What one compute unit is.
    pub compute_unit: Option<String>,
    pub physical_cores: Option<u32>,
    /// Instruction streams: a CPU's threads, or a GPU's warps.
    pub hardware_threads: Option<u32>,
    pub simd_lanes: Option<u32>,
    #[serde(rename = "work_items_executing")]
    pub executing: Option<u32>,
    /// Those that have registers, whether they execute or wait.
    #[serde(rename = "work_items_resident")]
    pub resident: Option<u32>,
}

impl Hardware {
    pub fn of(device: &Device, is_weft: bool) -> Result<Self> {
        let (units, extensions) = (device.max_compute_units()?, device.extensions()?);
        let tells = |vendor| extensions.contains(&format!("cl_{vendor}_device_attribute_query"));
        Ok(if device.dev_type()? & CL_DEVICE_TYPE_CPU != 0 {
            // Weft puts work-items in the lanes, so it asks programs for scalars and for groups that fill a vector.
            let lanes = match is_weft {
                true => device.preferred_work_group_size_multiple()? as u32,
                false => device.native_vector_width_float()?,
            };
            Self::cpu(units, lanes)
        } else if tells("nv") {
            let capability = (device.compute_capability_major_nv()?, device.compute_capability_minor_nv()?);
            Self::nvidia(units, capability, device.wrap_size_nv()?)
        } else if tells("amd") {
            let lanes = product(device.simd_per_compute_unit_amd().ok(), device.simd_width_amd().ok());
            Self {
                simd_lanes: device.wavefront_width_amd().ok(),
                executing: product(lanes, Some(units)),
                ..Self::gpu(units, "a cluster of SIMD units")
            }
        } else if tells("intel") {
            let sizes = device.get_data(SUB_GROUP_SIZES_INTEL).unwrap_or_default();
            let simd_lanes = sizes.as_chunks().0.iter().map(|&size| usize::from_ne_bytes(size) as u32).min();
            let hardware_threads = product(device.device_num_threads_per_eu_intel().ok(), Some(units));
            let executing = product(simd_lanes, Some(units));
            Self { hardware_threads, simd_lanes, executing, ..Self::gpu(units, "an execution unit") }
        } else {
            Self::default()
        })
    }

    fn gpu(units: u32, compute_unit: &str) -> Self {
        Self { compute_unit: Some(compute_unit.to_owned()), physical_cores: Some(units), ..Self::default() }
    }

    fn nvidia(units: u32, capability: (u32, u32), warp: u32) -> Self {
        let row = NVIDIA.iter().find(|row| row.0 == capability);
        let resident = row.map(|row| units * row.2);
        Self {
            hardware_threads: resident.and_then(|items| items.checked_div(warp)),
            simd_lanes: Some(warp),
            executing: row.map(|row| units * row.1),
            resident,
            ..Self::gpu(units, "a streaming multiprocessor")
        }
    }

    fn cpu(units: u32, lanes: u32) -> Self {
        let allowed = rustix::thread::sched_getaffinity(None).ok();
        // A device with another count is using CPUs that we cannot name.
        let physical_cores = allowed.filter(|set| set.count() == units).and_then(|set| {
            let siblings = |cpu| fs::read(format!("/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings")).ok();
            let cpus = (0..rustix::thread::CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu));
            Some(cpus.map(siblings).collect::<Option<BTreeSet<_>>>()?.len() as u32)
        });
        Self {
            compute_unit: Some("a hardware thread".to_owned()),
            physical_cores,
            hardware_threads: Some(units),
            simd_lanes: Some(lanes),
            executing: physical_cores.map(|cores| cores * lanes),
            resident: Some(units * lanes),
        }
    }
}

fn product(first: Option<u32>, second: Option<u32>) -> Option<u32> {
    first?.checked_mul(second?)
}
