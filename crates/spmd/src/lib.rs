//! Compiles one work-item's program into a whole work-group's, with work-items in SIMD lanes.
//!
//! [`structurise`] builds the [`ir`] from a control-flow graph, [`prepare`] simplifies it and tells what it needs,
//! [`split`] cuts it at barriers, and [`widen`] writes LLVM IR.
#![forbid(unsafe_code)]

mod emit;
pub mod ir;
pub mod passes;
mod schedule;
mod shape;
pub mod structurise;
mod target;
mod trips;
mod unrolling;

pub use emit::GROUP_FUNCTION;
pub use passes::Domain;
pub use schedule::{Strategy, common_bits, prefers_rows};
pub use target::Target;
pub use unrolling::{row_walking_loops, stage_loops};

use ir::{Function, Op, Root};

/// All the private arrays that one thread holds must stay within reach of a 32-bit offset.
pub const PRIVATE_BYTES_LIMIT: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    /// The lanes of one vector, a power of two up to 32. In a kernel that uses sub-groups, their size.
    pub width: u32,
    /// `None` if the work-items are independent, and run in tiles of any size.
    pub domain: Option<Domain>,
    /// The columns and rows that a tile is likely to have.
    pub tile_extent: [u32; 2],
    pub strategy: Strategy,
    /// Write-only buffers are too large to be worth caching.
    pub stream: bool,
    /// The bytes in all buffers, roughly, if they outgrow the second-level cache. Otherwise 0.
    pub uncached_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub line: u32,
    pub text: String,
}

pub struct Output {
    /// An LLVM module without a target, which defines [`GROUP_FUNCTION`].
    pub llvm: String,
    pub scratch_bytes: u64,
    /// The columns and rows of the last stretch's main gang.
    pub granule: [u32; 2],
    /// Some stores bypass the cache, and need a fence before anyone relies on them.
    pub streams: bool,
    pub remarks: Vec<Remark>,
    pub traits: Traits,
}

/// What widening came to, as a guide to the other schedules that are worth trying.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// The vectors of the largest gang.
    pub parts: u32,
    /// A larger gang fits, and the cost model did not think it much slower.
    pub could_grow: bool,
    /// Some accesses rearrange lanes.
    pub shuffles: bool,
    /// Some work is done for one lane at a time, or while other lanes wait.
    pub lane_by_lane: bool,
    /// Threads share memory through atomics.
    pub contends: bool,
}

fn check(function: &Function, pass: &str) {
    if let Err(fault) = function.verify() {
        panic!("after {pass}: {fault}\n{function}");
    }
}

/// Simplifies a function that has just been built.
pub fn prepare(function: &mut Function) {
    check(function, "structurising");
    passes::narrow_addresses(function);
    passes::remove_dead_code(function);
    check(function, "narrowing addresses");
}

/// The bytes of one work-item's private arrays.
pub fn private_bytes(function: &Function) -> u64 {
    function.defs.roots().map(|(_, root)| if let Root::Private { bytes, .. } = root { *bytes } else { 0 }).sum()
}

/// Rewrites a prepared function for a whole group. Fails with the bytes of private memory that would take.
pub fn split(function: &mut Function, options: &Options) -> Result<(), u64> {
    let spinning = if options.domain.is_some() { passes::spinning_loops(function) } else { Default::default() };
    let in_stretches = options.domain.filter(|_| !spinning.is_empty() || function.any_op(|op| *op == Op::Barrier));
    let copies =
        in_stretches.map_or_else(|| u64::from(options.width * options.most_parts()), |domain| domain.padded_items());
    let needed = private_bytes(function).saturating_mul(copies);
    if needed > PRIVATE_BYTES_LIMIT {
        return Err(needed);
    }
    if options.width > 1 {
        passes::separate_fields(function, options.width);
        passes::pair_products(function);
    }
    passes::place_private(function, in_stretches.as_ref(), copies, options.width);
    passes::split_at_barriers(function, in_stretches, &spinning);
    passes::remove_dead_code(function);
    check(function, "splitting at barriers");
    Ok(())
}

/// Widens a split function.
pub fn widen(function: &Function, options: &Options) -> Output {
    emit::emit(function, &schedule::Scheduler::new(function, options))
}

impl Options {
    fn most_parts(&self) -> u32 {
        match self.strategy {
            Strategy::Modelled { most_parts, .. } if self.width > 1 => most_parts,
            _ => 1,
        }
    }
}
