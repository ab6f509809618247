//! Unbounded arrays that notice races and reads of what was never written.

use crate::arithmetic::{convert, from_real};
use crate::ast::{Array, LONG, Space};
use rustc_hash::FxHashMap;

/// How far from its start an array may be used, in scalars.
const REACH: [(Space, i64); 4] =
    [(Space::Global, 1 << 17), (Space::Local, 1 << 12), (Space::LocalArgument, 1 << 12), (Space::Private, 1 << 9)];
const SEVERAL: usize = usize::MAX;

/// Who makes an access, and after how many barriers.
#[derive(Clone, Copy, PartialEq)]
pub struct Actor {
    pub group: usize,
    pub item: usize,
    pub epoch: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Commutes with other atomics of the same name.
    Atomic(&'static str),
}

/// All accesses of one kind to one cell. Groups run in turn, so only the latest needs detail.
struct Trace {
    access: Access,
    latest: Actor,
    earlier_groups: bool,
}

#[derive(Default)]
struct Cell {
    value: Option<u64>,
    traces: Vec<Trace>,
}

pub struct Storage {
    array: Array,
    /// By owner and position.
    cells: FxHashMap<(usize, usize, i64), Cell>,
    /// The positions used lie in this range, which includes 0.
    extent: std::ops::Range<i64>,
}

impl Storage {
    pub fn new(array: Array) -> Self {
        Self { array, cells: FxHashMap::default(), extent: 0..1 }
    }

    /// The cell's value, to read or write. `None` if the access is not allowed.
    pub fn touch(&mut self, position: i64, access: Access, actor: Actor) -> Option<&mut u64> {
        let global = self.array.space == Space::Global;
        let (_, reach) = REACH.into_iter().find(|&(space, _)| space == self.array.space)?;
        (if global { -reach } else { 0 }..reach).contains(&position).then_some(())?;
        self.extent = self.extent.start.min(position)..self.extent.end.max(position + 1);
        let initial = global.then(|| self.initial(position));
        let owner = if self.array.space == Space::Private { actor.item } else { 0 };
        let cell = self.cells.entry((if global { 0 } else { actor.group }, owner, position)).or_default();
        for trace in cell.traces.iter().filter(|trace| trace.access != access || access == Access::Write) {
            let Actor { group, item, epoch } = trace.latest;
            if trace.earlier_groups || group != actor.group || epoch == actor.epoch && item != actor.item {
                return None;
            }
        }
        match cell.traces.iter_mut().find(|trace| trace.access == access) {
            None => cell.traces.push(Trace { access, latest: actor, earlier_groups: false }),
            Some(Trace { latest, earlier_groups, .. }) => {
                *earlier_groups |= latest.group != actor.group;
                let shared = (latest.group, latest.epoch) == (actor.group, actor.epoch) && latest.item != actor.item;
                *latest = Actor { item: if shared { SEVERAL } else { actor.item }, ..actor };
            }
        }
        cell.value = cell.value.or(initial).or((access == Access::Write).then_some(0));
        cell.value.as_mut()
    }

    /// What a buffer holds before the launch: numbers of every size, but mostly small.
    pub fn initial(&self, position: i64) -> u64 {
        let ty = self.array.element;
        let mut random = fastrand::Rng::with_seed(position as u64 ^ (self.array.storage as u64) << 40);
        if ty.is_real() {
            from_real(ty, (random.f64() - 0.4) * 16.0)
        } else {
            convert(LONG, ty, (random.i64(..) >> [0, 40, 56, 60][random.usize(..4)]) as u64)
        }
    }

    /// What a buffer holds after the launch.
    pub fn last(&self, position: i64) -> u64 {
        self.cells.get(&(0, 0, position)).and_then(|cell| cell.value).unwrap_or_else(|| self.initial(position))
    }

    /// The elements before position 0, and the elements in all.
    pub fn elements(&self) -> (usize, usize) {
        let [before, after] =
            [-self.extent.start, self.extent.end].map(|n| (n as usize).div_ceil(self.array.element.lanes));
        (before, before + after)
    }
}
