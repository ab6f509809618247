//! Reads off a launch the facts that code can be specialised on.

use std::mem::offset_of;
use weft_abi::image::ImageView;
use weft_abi::kernel::{ArgumentKind, KernelInfo};
use weft_abi::launch::LaunchHeader;
use weft_abi::variant::{Effort, MemoryFacts, NARROW_ID_LIMIT, Variant};

/// Up to this many work-items for each CPU are better run singly. Groups of one mark a kernel that was written for that.
const FEW_ITEMS: f32 = 4.0;
const FEW_ITEMS_IN_GROUPS_OF_ONE: f32 = 32.0;

pub(crate) struct Launch<'a> {
    pub block: &'a [u8],
    pub memory: &'a [MemoryFacts],
    pub footprint_log2: u8,
}

impl<'a> Launch<'a> {
    pub fn new(block: &'a [u8], memory: &'a [MemoryFacts], footprint: u64) -> Self {
        Self { block, memory, footprint_log2: footprint.max(1).ilog2() as u8 }
    }

    pub fn word(&self, offset: u32) -> u32 {
        u32::from_ne_bytes(self.bytes(offset as usize))
    }

    pub fn work_items(&self) -> f32 {
        self.triple(offset_of!(LaunchHeader, global_size)).iter().map(|&size| size as f32).product()
    }

    fn bytes<const N: usize>(&self, offset: usize) -> [u8; N] {
        *self.block[offset..].first_chunk().expect("the launch block holds every argument")
    }

    fn triple(&self, offset: usize) -> [u64; 3] {
        [0, 8, 16].map(|step| u64::from_ne_bytes(self.bytes(offset + step)))
    }
}

/// Which words of one kernel's launch block may be known. Both lists ascend.
pub(super) struct Layout {
    /// No variant can do without these.
    pub required: Vec<u32>,
    /// The required words, and every other that is neither an address nor a float.
    pub watched: Vec<u32>,
    /// Whether each argument has memory facts.
    has_memory: Vec<bool>,
    sees_groups: bool,
    cpus: f32,
}

fn words(start: usize, end: usize) -> impl Iterator<Item = u32> {
    (start as u32..end as u32).step_by(4)
}

impl Layout {
    pub fn new(kernel: &KernelInfo, cpus: usize) -> Self {
        let (local_size, group_count) = (offset_of!(LaunchHeader, local_size), offset_of!(LaunchHeader, group_count));
        let work_dim = offset_of!(LaunchHeader, work_dim);
        let mut required = Vec::new();
        let mut watched: Vec<_> = words(0, local_size).chain(words(work_dim, work_dim + 8)).collect();
        if kernel.sees_groups {
            required.extend(words(local_size, group_count));
            watched.extend(words(group_count, work_dim));
        }
        for argument in &kernel.arguments {
            let start = argument.offset as usize;
            match argument.kind {
                ArgumentKind::Sampler => required.extend(words(start, start + 8)),
                ArgumentKind::Local => watched.extend(words(start, start + 8)),
                ArgumentKind::Image(_) => {
                    let format = start + offset_of!(ImageView, channel_order);
                    watched.extend(words(start + offset_of!(ImageView, row_pitch), format));
                    required.extend(words(format, format + 8));
                }
                _ => {}
            }
        }
        watched.extend(kernel.integer_words.iter().chain(&required));
        watched.sort_unstable();
        let has_memory = kernel.arguments.iter().map(|argument| {
            use ArgumentKind::*;
            matches!(argument.kind, Global | Constant | Image(_) | Pipe)
        });
        Self { required, watched, has_memory: has_memory.collect(), sees_groups: kernel.sees_groups, cpus: cpus as f32 }
    }

    /// Whether a variant knows all that can be known.
    pub fn is_exact(&self, variant: &Variant) -> bool {
        variant.known_words.len() == self.watched.len()
    }

    /// The strongest quick variant for a launch.
    pub fn quick_variant(&self, launch: &Launch) -> Variant {
        let global = launch.triple(offset_of!(LaunchHeader, global_size));
        let offset = launch.triple(offset_of!(LaunchHeader, global_offset));
        let local = launch.triple(offset_of!(LaunchHeader, local_size));
        let memory = launch.memory.iter().zip(&self.has_memory);
        let few = if local == [1; 3] { FEW_ITEMS_IN_GROUPS_OF_ONE } else { FEW_ITEMS };
        Variant {
            known_words: self.required.iter().map(|&offset| (offset, launch.word(offset))).collect(),
            ragged: [0, 1, 2].map(|d| self.sees_groups && !global[d].is_multiple_of(local[d])),
            single: global.map(|size| size == 1),
            narrow_ids: (0..3).all(|d| offset[d].saturating_add(global[d]) <= NARROW_ID_LIMIT),
            few_items: launch.work_items() <= few * self.cpus,
            memory: memory.map(|(&facts, &counts)| if counts { facts } else { MemoryFacts::default() }).collect(),
            effort: Effort::Quick,
        }
    }

    /// Schedule 0 for launches like `quick`, knowing the watched words for which `values` has one.
    pub fn tuned_variant(
        &self,
        quick: &Variant,
        values: impl Iterator<Item = Option<u32>>,
        footprint_log2: u8,
    ) -> Variant {
        let known_words = self.watched.iter().zip(values).filter_map(|(&offset, value)| Some((offset, value?)));
        let effort = Effort::Tuned { schedule: 0, footprint_log2 };
        Variant { known_words: known_words.collect(), effort, ..quick.clone() }
    }
}

/// The facts that hold for both, if one variant can serve both.
pub(super) fn meet(a: &Variant, b: &Variant) -> Option<Variant> {
    let both = |(a, b): (&MemoryFacts, &MemoryFacts)| MemoryFacts {
        small: a.small && b.small,
        exclusive: a.exclusive && b.exclusive,
    };
    (a.known_words == b.known_words && a.ragged == b.ragged).then(|| Variant {
        single: [0, 1, 2].map(|d| a.single[d] && b.single[d]),
        narrow_ids: a.narrow_ids && b.narrow_ids,
        few_items: a.few_items && b.few_items,
        memory: a.memory.iter().zip(&b.memory).map(both).collect(),
        ..a.clone()
    })
}
