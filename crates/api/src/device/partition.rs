//! Making sub-devices, in the words of OpenCL 1.2 and of `cl_ext_device_fission`.

use opencl_sys::*;
use weft_entry::entry;
use weft_runtime::{Domain, Partition, PartitionError};

use super::{Device, Part};
use crate::ffi::{Error, Handle, Object, Properties, Result, Sink, ensure, error};

const NAMES_END: u64 = u64::MAX;

/// One API's tokens and error codes.
pub struct Dialect {
    equally: u64,
    by_counts: u64,
    by_names: u64,
    by_domain: u64,
    /// In the order of [`Domain::ALL`].
    domains: [u64; 5],
    next_domain: u64,
    code: fn(&Partition, PartitionError) -> cl_int,
    failed: cl_int,
}

pub const CORE: Dialect = Dialect {
    equally: CL_DEVICE_PARTITION_EQUALLY as u64,
    by_counts: CL_DEVICE_PARTITION_BY_COUNTS as u64,
    by_names: CL_DEVICE_PARTITION_BY_NAMES_INTEL as u64,
    by_domain: CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN as u64,
    domains: [
        CL_DEVICE_AFFINITY_DOMAIN_NUMA,
        CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE,
        CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
        CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
        CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE,
    ],
    next_domain: CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
    code: |partition, error| match (partition, error) {
        (Partition::ByCounts(_), _) | (_, PartitionError::TooManyUnits { .. }) => CL_INVALID_DEVICE_PARTITION_COUNT,
        _ => CL_INVALID_VALUE,
    },
    failed: CL_DEVICE_PARTITION_FAILED,
};

pub const FISSION: Dialect = Dialect {
    equally: CL_DEVICE_PARTITION_EQUALLY_EXT,
    by_counts: CL_DEVICE_PARTITION_BY_COUNTS_EXT,
    by_names: CL_DEVICE_PARTITION_BY_NAMES_EXT,
    by_domain: CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN_EXT,
    domains: [
        CL_AFFINITY_DOMAIN_NUMA_EXT as u64,
        CL_AFFINITY_DOMAIN_L4_CACHE_EXT as u64,
        CL_AFFINITY_DOMAIN_L3_CACHE_EXT as u64,
        CL_AFFINITY_DOMAIN_L2_CACHE_EXT as u64,
        CL_AFFINITY_DOMAIN_L1_CACHE_EXT as u64,
    ],
    next_domain: CL_AFFINITY_DOMAIN_NEXT_FISSIONABLE_EXT as u64,
    code: |_, error| match error {
        PartitionError::Empty | PartitionError::TooManyUnits { .. } => CL_INVALID_PARTITION_COUNT_EXT,
        PartitionError::UnknownName { .. } | PartitionError::RepeatedName(_) => CL_INVALID_PARTITION_NAME_EXT,
        PartitionError::Undivided(_) => CL_DEVICE_PARTITION_FAILED_EXT,
    },
    failed: CL_DEVICE_PARTITION_FAILED_EXT,
};

impl Dialect {
    fn parse(&self, properties: Properties, device: &Device) -> Result<Partition> {
        // Intel's SYCL runtime, for one, ends a list of counts and leaves out the terminator that should follow.
        let words = properties.read_first(|name| match name {
            _ if name == self.by_counts => Some(|word| word == 0),
            // Some headers spell the terminator as a 32-bit -1.
            _ if name == self.by_names => Some(|word| word as u32 == NAMES_END as u32),
            _ => None,
        });
        let signed = |values: &[u64]| values.iter().map(|&value| value as i64).collect();
        Ok(match words[..] {
            [name, size] if name == self.equally => Partition::Equally(size as i64),
            [name, ref counts @ .., _] if name == self.by_counts => Partition::ByCounts(signed(counts)),
            [name, ref names @ .., _] if name == self.by_names => Partition::ByNames(signed(names)),
            [name, domain] if name == self.by_domain => Partition::ByDomain(self.domain(domain, device)?),
            _ => return Err(error!(CL_INVALID_VALUE, "properties {words:x?} is not a partition scheme")),
        })
    }

    fn domain(&self, token: u64, device: &Device) -> Result<Domain> {
        if token == self.next_domain {
            let widest = device.units().domains().first().copied();
            return widest.ok_or_else(|| error!(self.failed, "no affinity domain divides this device's compute units"));
        }
        let index = self.domains.iter().position(|&known| known == token);
        index.map(|index| Domain::ALL[index]).ok_or_else(|| error!(CL_INVALID_VALUE, "{token:#x} is not a domain"))
    }

    /// The properties that made `device`, or a lone terminator for the root.
    pub fn style(&self, device: &Device) -> Vec<u64> {
        let list = |name, values: &[i64], end| {
            [name].into_iter().chain(values.iter().map(|&value| value as u64)).chain([end, 0]).collect()
        };
        match device.part.as_ref().map(|part| &part.partition) {
            None => vec![0],
            Some(Partition::Equally(size)) => vec![self.equally, *size as u64, 0],
            Some(Partition::ByCounts(counts)) => list(self.by_counts, counts, 0),
            Some(Partition::ByNames(names)) => list(self.by_names, names, NAMES_END),
            Some(Partition::ByDomain(domain)) => vec![self.by_domain, self.domains[*domain as usize], 0],
        }
    }

    pub fn schemes(&self, device: &Device) -> Vec<u64> {
        let by_domain = (!device.units().domains().is_empty()).then_some(self.by_domain);
        [self.equally, self.by_counts, self.by_names].into_iter().chain(by_domain).collect()
    }

    pub fn domains(&self, device: &Device) -> Vec<u64> {
        device.units().domains().into_iter().map(|domain| self.domains[domain as usize]).collect()
    }

    fn split(&self, parent: &Object<Device>, properties: Properties) -> Result<Vec<Part>> {
        let partition = self.parse(properties, parent)?;
        let explain = |reason| -> Error { error!((self.code)(&partition, reason), "{reason}") };
        let parts = parent.units().partition(&partition).map_err(explain)?;
        Ok(parts
            .into_iter()
            .map(|units| Part { parent: parent.share(), partition: partition.clone(), units })
            .collect())
    }
}

fn hand_out(parts: Vec<Part>, devices: Sink<Handle<Device>>) {
    devices.fill(parts.into_iter().map(|part| Object::new(Device { part: Some(part) }).hand_out()));
}

#[entry]
fn clCreateSubDevices(in_device: &Object<Device>, properties: Properties, devices: Sink<Handle<Device>>) -> Result<()> {
    let parts = CORE.split(in_device, properties)?;
    // Khronos's tests require this refusal. One unit is let through, so that programs still run on a single CPU.
    let whole = Partition::Equally(in_device.units().compute_units().max(2).into());
    ensure!(parts[0].partition != whole, CL_DEVICE_PARTITION_FAILED, "one part of all units divides nothing");
    devices.check_has_room_for(parts.len())?;
    hand_out(parts, devices);
    Ok(())
}

#[entry]
fn clCreateSubDevicesEXT(
    in_device: &Object<Device>,
    properties: Properties,
    devices: Sink<Handle<Device>>,
) -> Result<()> {
    devices.check_is_useful()?;
    hand_out(FISSION.split(in_device, properties)?, devices);
    Ok(())
}
