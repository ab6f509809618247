//! The rewrites that take a work-item's program to a work-group's.

mod addresses;
mod counters;
mod dead_code;
mod fields;
mod halves;
mod induction;
mod pairs;
mod private;
mod provenance;
mod spin;
mod split;
mod tally;

pub use addresses::narrow_addresses;
pub use counters::narrow_loop_tests;
pub use dead_code::remove_dead_code;
pub use fields::separate_fields;
pub use halves::halve_arithmetic;
pub(crate) use pairs::narrow_factors;
pub use pairs::pair_products;
pub use private::{dissolve_group, place_private};
pub use spin::spinning_loops;
pub use split::split_at_barriers;
pub use tally::{publish_tallies, tally_privately};

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The accesses of each root whose address goes nowhere but to aligned accesses, so that its layout is ours to choose.
fn direct_accesses(body: &Region, defs: &Definitions) -> FxHashMap<RootId, Vec<Value>> {
    let (mut accesses, mut escaped) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
    let root = |value: &Value| if let Op::Root(root) = defs[*value].op { Some(root) } else { None };
    body.walk(&mut |region| {
        escaped.extend(region.exit.operands().iter().filter_map(root));
        for value in region.values() {
            let aligned_access = defs[value].op.access().is_some_and(|access| access.aligned);
            let (base, rest) = defs[value].operands.split_at(aligned_access.into());
            escaped.extend(rest.iter().filter_map(root));
            if let Some(root) = base.first().and_then(root) {
                accesses.entry(root).or_default().push(value);
            }
        }
    });
    accesses.retain(|root, _| !escaped.contains(root));
    accesses
}

/// The work-items of a group, as columns and rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    /// The most columns and rows.
    pub extent: [u32; 2],
    /// Every group has just that many.
    pub exact: bool,
    /// The lanes of one vector.
    pub width: u32,
}

impl Domain {
    /// The length of a table with an entry for each work-item, and whole vectors in each row.
    pub fn padded_items(&self) -> u64 {
        u64::from(self.pitch()) * u64::from(self.extent[1])
    }

    fn pitch(&self) -> u32 {
        self.extent[0].next_multiple_of(self.width)
    }

    /// Computes the work-item's place in such a table.
    fn item_index(&self, defs: &mut Definitions, out: &mut Vec<Statement>) -> Value {
        let [column, row] = [0, 1].map(|axis| defs.define(Op::Item(axis), Type::I32, &[]));
        if self.extent[1] == 1 {
            return column;
        }
        let row_start = defs.push_with_constant(out, IntOp::Mul, row, self.pitch().into());
        defs.push(out, Op::Int(IntOp::Add), Type::I32, &[row_start, column])
    }
}
