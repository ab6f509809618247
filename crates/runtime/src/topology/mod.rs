//! Which compute units share caches and memory, and the partitions that follow from that.

mod hwloc;
#[cfg(test)]
mod tests;

use std::ffi::CStr;
use std::fmt;
use std::sync::OnceLock;

use crate::machine::Units;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Numa,
    L4,
    L3,
    L2,
    L1,
}

impl Domain {
    pub const ALL: [Self; 5] = [Self::Numa, Self::L4, Self::L3, Self::L2, Self::L1];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Partition {
    Equally(i64),
    ByCounts(Vec<i64>),
    /// One sub-device. Names count the parent's units in the order of the topology.
    ByNames(Vec<i64>),
    ByDomain(Domain),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartitionError {
    /// A part of no units, or a list of no parts.
    Empty,
    TooManyUnits {
        wanted: i64,
        available: usize,
    },
    UnknownName {
        name: i64,
        available: usize,
    },
    RepeatedName(i64),
    Undivided(Domain),
}

impl fmt::Display for PartitionError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => write!(out, "every sub-device needs at least one compute unit"),
            Self::TooManyUnits { wanted, available } => {
                write!(out, "the partition needs {wanted} compute units, and the device has {available}")
            }
            Self::UnknownName { name, available } => {
                write!(out, "there is no compute unit {name}; the device has {available}, counted from 0")
            }
            Self::RepeatedName(name) => write!(out, "compute unit {name} is named twice"),
            Self::Undivided(domain) => write!(out, "the {domain:?} domain does not divide this device's compute units"),
        }
    }
}

/// Where a compute unit is.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Units that share hardware have neighbouring ranks.
    rank: u32,
    node: Option<u32>,
    /// Which instance of each of [`Domain::ALL`] holds the unit.
    domains: [Option<u32>; 5],
}

pub(crate) struct Topology {
    places: Vec<Place>,
}

impl Topology {
    pub fn of_machine() -> &'static Self {
        static MACHINE: OnceLock<Topology> = OnceLock::new();
        MACHINE.get_or_init(|| Self::new(&Units::get().cpus, None))
    }

    /// Without hwloc, units keep their order and no domain divides them.
    fn new(units: &[Vec<u32>], synthetic: Option<&CStr>) -> Self {
        let flat = || (0..units.len() as u32).map(|rank| Place { rank, ..Place::default() }).collect();
        let Some(places) = hwloc::places(&units.concat(), synthetic) else { return Self { places: flat() } };
        let mut places = places.into_iter();
        // A unit that roams over several CPUs is only in the domains that hold them all.
        let merge = |a: Place, b: Place| Place {
            rank: a.rank.min(b.rank),
            node: a.node.filter(|_| a.node == b.node),
            domains: std::array::from_fn(|index| a.domains[index].filter(|_| a.domains[index] == b.domains[index])),
        };
        Self { places: units.iter().filter_map(|cpus| places.by_ref().take(cpus.len()).reduce(merge)).collect() }
    }

    fn place(&self, unit: u32) -> &Place {
        &self.places[unit as usize]
    }

    /// The NUMA node that holds all of `units`, if the machine has another.
    pub fn node_of(&self, units: &[u32]) -> Option<u32> {
        let node = self.place(*units.first()?).node;
        let is_shared = units.iter().all(|&unit| self.place(unit).node == node);
        node.filter(|_| is_shared && self.places.iter().any(|place| place.node != node))
    }

    pub fn domains(&self, units: &[u32]) -> Vec<Domain> {
        let divides = |domain: &Domain| self.partition(units, &Partition::ByDomain(*domain)).is_ok();
        Domain::ALL.into_iter().filter(divides).collect()
    }

    pub fn partition(&self, units: &[u32], partition: &Partition) -> Result<Vec<Vec<u32>>, PartitionError> {
        let mut units = units.to_vec();
        units.sort_by_key(|&unit| self.place(unit).rank);
        match partition {
            Partition::Equally(size) => {
                check_counts(&[*size], units.len())?;
                Ok(units.chunks_exact(*size as usize).map(Vec::from).collect())
            }
            Partition::ByCounts(counts) => {
                check_counts(counts, units.len())?;
                Ok(counts.iter().map(|&count| units.drain(..count as usize).collect()).collect())
            }
            Partition::ByNames(names) => Ok(vec![named(&units, names)?]),
            Partition::ByDomain(domain) => {
                let instance = |unit: &u32| self.place(*unit).domains[*domain as usize];
                let parts: Vec<_> = units.chunk_by(|a, b| instance(a) == instance(b)).map(Vec::from).collect();
                let divides = parts.len() > 1 && units.iter().all(|unit| instance(unit).is_some());
                if divides { Ok(parts) } else { Err(PartitionError::Undivided(*domain)) }
            }
        }
    }
}

fn check_counts(counts: &[i64], available: usize) -> Result<(), PartitionError> {
    if counts.is_empty() || counts.iter().any(|&count| count < 1) {
        return Err(PartitionError::Empty);
    }
    let wanted = counts.iter().fold(0i64, |sum, &count| sum.saturating_add(count));
    if wanted > available as i64 { Err(PartitionError::TooManyUnits { wanted, available }) } else { Ok(()) }
}

fn named(units: &[u32], names: &[i64]) -> Result<Vec<u32>, PartitionError> {
    let mut chosen = Vec::new();
    for &name in names {
        let unit = usize::try_from(name).ok().and_then(|index| units.get(index));
        let unit = unit.ok_or(PartitionError::UnknownName { name, available: units.len() })?;
        if chosen.contains(unit) {
            return Err(PartitionError::RepeatedName(name));
        }
        chosen.push(*unit);
    }
    if chosen.is_empty() { Err(PartitionError::Empty) } else { Ok(chosen) }
}
