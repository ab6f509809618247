//! Partitions and placement on machines that hwloc makes up.

use super::Domain::{L1, L2, L3, Numa};
use super::Partition::{ByCounts, ByDomain, ByNames, Equally};
use super::*;

/// The topology of a process that may use `cpus`, and all its units.
fn machine(description: &CStr, cpus: impl IntoIterator<Item = u32>) -> (Topology, Vec<u32>) {
    let units: Vec<_> = cpus.into_iter().map(|cpu| vec![cpu]).collect();
    (Topology::new(&units, Some(description)), (0..units.len() as u32).collect())
}

const TWO_SOCKETS: &CStr = c"pack:2 [numa] l3:2 l2:2 l1d:1 core:1 pu:2";

#[test]
fn two_sockets_divide_level_by_level() {
    let (topology, units) = machine(TWO_SOCKETS, 0..16);
    assert_eq!(topology.domains(&units), [Numa, L3, L2, L1]);
    let sockets = topology.partition(&units, &ByDomain(Numa)).unwrap();
    assert_eq!(sockets, [Vec::from_iter(0..8), Vec::from_iter(8..16)]);
    assert_eq!(topology.domains(&sockets[1]), [L3, L2, L1]);
    let complexes = topology.partition(&sockets[1], &ByDomain(L3)).unwrap();
    let cores = topology.partition(&complexes[1], &ByDomain(L2)).unwrap();
    assert_eq!(cores, [[12, 13], [14, 15]]);
    assert_eq!(topology.domains(&cores[0]), []);
    assert_eq!(topology.partition(&cores[0], &ByDomain(L1)), Err(PartitionError::Undivided(L1)));
}

#[test]
fn memory_is_placed_only_for_a_device_within_one_of_several_nodes() {
    let (topology, units) = machine(TWO_SOCKETS, 0..16);
    assert_eq!(
        [&units[..8], &units[10..11], &units[7..9]].map(|part| topology.node_of(part)),
        [Some(0), Some(1), None]
    );
    let (confined, units) = machine(TWO_SOCKETS, 8..16);
    assert_eq!(confined.node_of(&units[..2]), None);
}

#[test]
fn sibling_threads_stay_together_however_linux_numbers_them() {
    let (topology, units) = machine(c"l3:1 l2:4 l1d:1 core:1 pu:2(indexes=0,4,1,5,2,6,3,7)", 0..8);
    assert_eq!(topology.partition(&units, &Equally(2)).unwrap(), [[0, 4], [1, 5], [2, 6], [3, 7]]);
    assert_eq!(topology.partition(&units, &ByCounts(vec![4, 1])).unwrap(), [vec![0, 4, 1, 5], vec![2]]);
    assert_eq!(topology.partition(&units, &ByNames(vec![0, 1, 7])).unwrap(), [[0, 4, 7]]);
}

#[test]
fn hybrid_cores_give_unequal_parts() {
    // Two large cores of two threads each, and four small cores that share an L2.
    let cpus = [0, 1, 8, 9, 16, 18, 20, 22];
    let (topology, units) = machine(c"l3:1 l2:3 l1d:4 core:1 pu:2", cpus);
    let sizes =
        |domain| topology.partition(&units, &ByDomain(domain)).unwrap().iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!(sizes(L2), [2, 2, 4]);
    assert_eq!(sizes(L1), [2, 2, 1, 1, 1, 1]);
}

#[test]
fn a_machine_of_256_threads_divides_without_overlap() {
    let (topology, units) = machine(c"pack:2 [numa] l3:8 l2:8 l1d:1 core:1 pu:2", 0..256);
    for (partition, count) in [(ByDomain(L3), 16), (ByDomain(L1), 128), (Equally(1), 256), (Equally(64), 4)] {
        let parts = topology.partition(&units, &partition).unwrap();
        assert_eq!((parts.len(), parts.concat()), (count, units.clone()));
    }
}

#[test]
fn units_that_roam_under_a_quota_keep_only_the_wide_domains() {
    let topology = Topology::new(&[Vec::from_iter(0..8), Vec::from_iter(8..16)], Some(TWO_SOCKETS));
    assert_eq!(topology.domains(&[0, 1]), [Numa]);
}

#[test]
fn impossible_partitions_say_why() {
    let (topology, units) = machine(c"core:4 pu:1", 0..4);
    let error = |partition| topology.partition(&units, &partition).unwrap_err();
    assert_eq!(topology.partition(&units, &Equally(1)).unwrap().len(), 4);
    assert_eq!(topology.partition(&units, &Equally(3)).unwrap(), [[0, 1, 2]]);
    assert_eq!(error(Equally(0)), PartitionError::Empty);
    assert_eq!(error(ByCounts(vec![3, 2])), PartitionError::TooManyUnits { wanted: 5, available: 4 });
    assert_eq!(error(ByNames(vec![4])), PartitionError::UnknownName { name: 4, available: 4 });
    assert_eq!(error(ByNames(vec![1, 1])), PartitionError::RepeatedName(1));
}
