//! How each value differs between the work-items of a gang.

mod analysis;
mod bits;
mod fold;
mod rules;
mod speculation;

pub use analysis::{Setting, Shapes};
pub use bits::{known_zeros, upper_bound};
pub use speculation::Guard;

use crate::ir::Type;
use std::rc::Rc;

/// The most vectors in a gang.
pub const MAX_PARTS: usize = 16;

/// The work-items that run together: `columns` × `rows` parts, each a vector of `width` neighbours in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gang {
    pub width: u32,
    pub columns: u32,
    pub rows: u32,
}

impl Gang {
    pub const SCALAR: Self = Self::single(1);

    pub const fn single(width: u32) -> Self {
        Self { width, columns: 1, rows: 1 }
    }

    pub fn parts(self) -> usize {
        (self.columns * self.rows) as usize
    }

    pub fn lanes(self) -> usize {
        self.parts() * self.width as usize
    }

    /// The work-items along one row.
    pub fn span(self) -> u32 {
        self.width * self.columns
    }
}

/// For each part, the first part that shares its register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes([u8; MAX_PARTS]);

impl Classes {
    /// Parts with equal keys share a class.
    pub fn by<K: PartialEq>(parts: usize, key: impl Fn(usize) -> K) -> Self {
        let mut classes = Self::default();
        for part in 1..parts {
            let own = key(part);
            let same = (0..part).find(|&earlier| classes.leader(earlier) == earlier && key(earlier) == own);
            classes.0[part] = same.unwrap_or(part) as u8;
        }
        classes
    }

    pub fn leader(self, part: usize) -> usize {
        self.0[part].into()
    }

    pub fn leaders(self, parts: usize) -> impl Iterator<Item = usize> {
        (0..parts).filter(move |&part| self.leader(part) == part)
    }

    pub fn is_shared(self) -> bool {
        self == Self::default()
    }

    /// Parts stay together only if they are together in both.
    pub fn meet(self, other: Self, parts: usize) -> Self {
        if self == other { self } else { Self::by(parts, |part| (self.0[part], other.0[part])) }
    }
}

/// The `zeros` of a base that is known to be zero.
pub const NO_BASE: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Each lane is the scalar base of its class, plus a constant. That holds for inactive lanes too.
    Offsets(Offsets),
    /// One vector for each class. `guess` is a likely step from lane to lane, worth a test before a gather.
    Vector { classes: Classes, guess: Option<i64> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Offsets {
    pub classes: Classes,
    /// One for each lane of the gang.
    pub lanes: Rc<[i64]>,
    /// How many low bits of every base are zero.
    pub zeros: u32,
}

impl Offsets {
    pub fn new(ty: Type, classes: Classes, lanes: impl Iterator<Item = i64>, zeros: u32) -> Self {
        let lanes = lanes.map(|lane| ty.wrap(lane)).collect();
        if zeros >= ty.bits() {
            Self { classes: Classes::default(), lanes, zeros: NO_BASE }
        } else {
            Self { classes, lanes, zeros }
        }
    }

    pub fn part(&self, gang: Gang, part: usize) -> &[i64] {
        &self.lanes[part * gang.width as usize..][..gang.width as usize]
    }

    pub fn is_constant(&self) -> bool {
        self.zeros == NO_BASE
    }

    /// The lanes of each part are equal.
    pub fn is_flat(&self, gang: Gang) -> bool {
        self.lanes.chunks(gang.width as usize).all(all_equal)
    }

    pub fn is_uniform(&self) -> bool {
        self.classes.is_shared() && all_equal(&self.lanes)
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.is_constant() && self.is_uniform()).then(|| self.lanes[0])
    }

    /// How many low bits are zero in every lane.
    pub fn lane_zeros(&self) -> u32 {
        self.lanes.iter().fold(self.zeros, |zeros, lane| zeros.min(lane.trailing_zeros()))
    }

    /// The same values under `classes`, with the first lane of each class as its base.
    pub fn rebased(&self, ty: Type, gang: Gang, classes: Classes) -> Self {
        let first = |part: usize| self.part(gang, classes.leader(part))[0];
        let zeros =
            (0..gang.parts()).fold(self.zeros.min(ty.bits() - 1), |z, part| z.min(first(part).trailing_zeros()));
        let lanes = self.lanes.iter().enumerate();
        Self::new(ty, classes, lanes.map(|(lane, value)| value.wrapping_sub(first(lane / gang.width as usize))), zeros)
    }
}

pub fn all_equal(lanes: &[i64]) -> bool {
    lanes.iter().all(|&lane| lane == lanes[0])
}

/// The step between neighbours, if it is constant.
pub fn stride(lanes: &[i64]) -> Option<i64> {
    let step = lanes.get(1).map_or(0, |second| second.wrapping_sub(lanes[0]));
    lanes.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step).then_some(step)
}

impl Shape {
    /// One scalar for each class.
    pub fn scalars(gang: Gang, classes: Classes, zeros: u32) -> Self {
        Self::Offsets(Offsets { classes, lanes: std::iter::repeat_n(0, gang.lanes()).collect(), zeros })
    }

    pub fn vectors(gang: Gang, classes: Classes, guess: Option<i64>) -> Self {
        if gang.width == 1 { Self::scalars(gang, classes, 0) } else { Self::Vector { classes, guess } }
    }

    /// Nothing is known, and no parts are alike.
    pub fn varying(gang: Gang) -> Self {
        Self::vectors(gang, Classes::by(gang.parts(), |part| part), None)
    }

    pub fn offsets(&self) -> Option<&Offsets> {
        match self {
            Self::Offsets(offsets) => Some(offsets),
            Self::Vector { .. } => None,
        }
    }

    /// Which parts share a register.
    pub fn classes(&self) -> Classes {
        match self {
            Self::Offsets(Offsets { classes, .. }) | Self::Vector { classes, .. } => *classes,
        }
    }

    /// Which parts hold the same values.
    pub fn identities(&self, gang: Gang) -> Classes {
        match self {
            Self::Offsets(offsets) => {
                Classes::by(gang.parts(), |part| (offsets.classes.leader(part), offsets.part(gang, part)))
            }
            Self::Vector { classes, .. } => *classes,
        }
    }

    pub fn is_flat(&self, gang: Gang) -> bool {
        self.offsets().is_some_and(|offsets| offsets.is_flat(gang))
    }

    pub fn is_uniform(&self) -> bool {
        self.offsets().is_some_and(Offsets::is_uniform)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.offsets()?.as_constant()
    }

    pub fn guess(&self, gang: Gang) -> Option<i64> {
        match self {
            Self::Offsets(offsets) => stride(offsets.part(gang, 0)),
            Self::Vector { guess, .. } => *guess,
        }
    }

    /// The shape of a value that is, for the whole gang, one or the other. Its bases are first lanes.
    pub fn join(&self, other: &Self, ty: Type, gang: Gang) -> Self {
        let parts = gang.parts();
        let identities = || self.identities(gang).meet(other.identities(gang), parts);
        if let (Self::Offsets(a), Self::Offsets(b)) = (self, other) {
            let adds = !ty.is_float() && ty != Type::I1;
            let shared = adds.then(|| a.classes.meet(b.classes, parts));
            let separate = (adds || a.is_flat(gang) && b.is_flat(gang)).then(identities);
            for classes in shared.into_iter().chain(separate) {
                let (a, b) = (a.rebased(ty, gang, classes), b.rebased(ty, gang, classes));
                if a.lanes == b.lanes {
                    return Self::Offsets(Offsets { zeros: a.zeros.min(b.zeros), ..a });
                }
            }
        }
        Self::vectors(gang, identities(), join_guesses(self.guess(gang), other.guess(gang)))
    }
}

/// A choice between a stepping value and a uniform one is usually a clamp, which seldom bites.
fn join_guesses(a: Option<i64>, b: Option<i64>) -> Option<i64> {
    match (a?, b?) {
        (0, step) | (step, 0) => Some(step),
        (a, b) => (a == b).then_some(a),
    }
}

/// How the base of an `Offsets` result comes from the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The operation, applied to the bases.
    Bases,
    /// The operation, applied to the first lane of each class.
    FirstLane,
    /// The base of this operand.
    Keep(usize),
}
