//! Finds which memory each address points into.

use crate::ir::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provenance {
    Unseen,
    Root(RootId),
    /// One of several roots, all of which have the properties that are set.
    Several {
        small: bool,
        owned: bool,
    },
    Unknown,
}

impl Provenance {
    /// Whether the memory is small, and whether it is owned.
    pub fn properties(self, defs: &Definitions) -> (bool, bool) {
        match self {
            Self::Root(root) => (defs[root].is_small(), defs[root].is_owned()),
            Self::Several { small, owned } => (small, owned),
            Self::Unseen | Self::Unknown => (false, false),
        }
    }

    fn join(self, other: Self, defs: &Definitions) -> Self {
        match (self, other) {
            (Self::Unseen, only) | (only, Self::Unseen) => only,
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ if self == other => self,
            _ => {
                let (a, b) = (self.properties(defs), other.properties(defs));
                Self::Several { small: a.0 && b.0, owned: a.1 && b.1 }
            }
        }
    }
}

pub struct Provenances(Vec<Provenance>);

impl Provenances {
    pub fn analyse(Function { defs, body }: &Function) -> Self {
        let mut flows = body.body.flows();
        for value in body.body.all_values() {
            match (&defs[value].op, &defs[value].operands[..]) {
                (Op::Offset, &[address, _]) => flows.push((value, address)),
                (Op::Select, &[_, a, b]) => flows.extend([(value, a), (value, b)]),
                _ => {}
            }
        }
        flows.retain(|&(to, _)| defs[to].ty == Type::I64);
        flows.sort_unstable();
        let mut table = Self(vec![Provenance::Unseen; defs.value_count()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(to, from) in &flows {
                let joined = table.of(to, defs).join(table.of(from, defs), defs);
                changed |= std::mem::replace(&mut table.0[to.index()], joined) != joined;
            }
        }
        table
    }

    pub fn of(&self, value: Value, defs: &Definitions) -> Provenance {
        match defs[value].op {
            Op::Root(root) => Provenance::Root(root),
            Op::Offset | Op::Select | Op::Param => self.0.get(value.index()).copied().unwrap_or(Provenance::Unknown),
            _ => Provenance::Unknown,
        }
    }
}
