//! The rewrites that take a work-item's program to a work-group's.

mod addresses;
mod dead_code;
mod induction;
mod private;
mod provenance;
mod spin;
mod split;

pub use addresses::narrow_addresses;
pub use dead_code::remove_dead_code;
pub use private::place_private;
pub use spin::spinning_loops;
pub use split::split_at_barriers;

use crate::ir::*;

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
