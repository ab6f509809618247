//! A variant is a kernel compiled for facts about its launches.

use serde::{Deserialize, Serialize};

/// Memory up to this size is addressed with 32-bit offsets. The gap to 2 GiB absorbs folded constants.
pub const SMALL_MEMORY_BYTES: u64 = 3 << 29;
/// Global ids below this are computed in 32 bits.
pub const NARROW_ID_LIMIT: u64 = (1 << 31) - (1 << 16);

pub const SCHEDULE_COUNT: u8 = 8;
/// From this schedule on, threads do not fight over the cache lines of atomics.
pub const FIRST_UNCONTENDED_SCHEDULE: u8 = 6;

/// The facts that generated code may rely on. It runs only launches for which all of them hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// The 32-bit words of the launch block whose values are known, as (byte offset, value), ascending.
    ///
    /// Always known: the local size of a kernel that sees groups, image formats, and samplers. Never: addresses.
    pub known_words: Vec<(u32, u32)>,
    /// The dimensions in which the last group is smaller. All false for a kernel that does not see groups.
    pub ragged: [bool; 3],
    /// The dimensions whose global size is 1.
    pub single: [bool; 3],
    /// Offset plus size is at most [`NARROW_ID_LIMIT`] in every dimension.
    pub narrow_ids: bool,
    /// There are too few work-items to fill the vectors of every CPU. Only a hint.
    pub few_items: bool,
    /// One entry for each argument. Only those of buffers, images and pipes are read.
    pub memory: Vec<MemoryFacts>,
    pub effort: Effort,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemoryFacts {
    /// The address lies in an allocation of at most [`SMALL_MEMORY_BYTES`].
    pub small: bool,
    /// Nothing else reaches these bytes: no other argument, no pointer in memory, and not the host.
    pub exclusive: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effort {
    /// Good code, soon.
    #[default]
    Quick,
    /// One of [`SCHEDULE_COUNT`] candidates for the fastest code. The cost model prefers number 0.
    Tuned {
        schedule: u8,
        /// The base-2 logarithm, rounded down, of the bytes in all memory arguments together.
        footprint_log2: u8,
    },
}

/// How to run a compiled variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VariantInfo {
    pub unit: Unit,
    /// Boxes run fastest when they begin at multiples of this, and are long in x. Any box is right.
    /// One that covers the range asks for a single thread.
    pub granule: [u32; 3],
    /// A multiple of [`crate::launch::ARENA_ALIGNMENT`].
    pub scratch_bytes: u64,
    /// Work-items may wait for others, so groups must be taken singly from one ascending counter.
    pub ordered: bool,
    /// One bit for each tuned schedule that is worth timing, as schedule 0 tells. All give the same results.
    pub schedules: u8,
}

/// What a [`crate::launch::WorkBox`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Groups,
    /// The work-items are independent, so a box may cut through groups.
    Items,
}

/// The instruction set that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Isa {
    Sse2,
    /// With FMA, F16C and BMI2.
    Avx2,
    /// With BW, CD, DQ and VL.
    Avx512,
    /// AArch64, last because it too has FMA. The runtime is not ported, so only `weftcl explain` asks for it.
    Neon,
}

impl Isa {
    /// The 32-bit lanes of one vector register.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Sse2 | Self::Neon => 4,
            Self::Avx2 => 8,
            Self::Avx512 => 16,
        }
    }
}
