//! A device is a set of compute units, and so of workers.

use std::sync::{Arc, OnceLock};

use weft_process::fork::PerProcess;

use crate::machine::Units;
use crate::pool::Crew;
use crate::topology::{Domain, Partition, PartitionError, Topology};

pub struct Device {
    /// Ascending.
    units: Arc<[u32]>,
    is_whole_machine: bool,
    /// The NUMA node of all units, if the machine has others.
    node: Option<u32>,
    crew: PerProcess<Crew>,
}

impl Device {
    fn new(node: Option<u32>, mut units: Vec<u32>) -> Arc<Self> {
        units.sort_unstable();
        let is_whole_machine = units.len() == Units::get().cpus.len();
        Arc::new(Self { units: units.into(), is_whole_machine, node, crew: PerProcess::new() })
    }

    pub fn root() -> &'static Arc<Self> {
        static ROOT: OnceLock<Arc<Device>> = OnceLock::new();
        ROOT.get_or_init(|| Self::new(None, (0..Units::get().cpus.len() as u32).collect()))
    }

    pub fn compute_units(&self) -> u32 {
        self.units.len() as u32
    }

    /// The affinity domains that divide this device, widest first.
    pub fn domains(&self) -> Vec<Domain> {
        Topology::of_machine().domains(&self.units)
    }

    pub fn partition(&self, partition: &Partition) -> Result<Vec<Arc<Self>>, PartitionError> {
        let topology = Topology::of_machine();
        let parts = topology.partition(&self.units, partition)?;
        Ok(parts.into_iter().map(|units| Self::new(topology.node_of(&units), units)).collect())
    }

    pub(crate) fn node(&self) -> Option<u32> {
        self.node
    }

    pub(crate) fn is_whole_machine(&self) -> bool {
        self.is_whole_machine
    }

    pub(crate) fn shared_units(&self) -> Arc<[u32]> {
        self.units.clone()
    }

    pub(crate) fn crew(&self) -> &Crew {
        self.crew.get_or(|| Crew::new(self.units.clone()))
    }
}
