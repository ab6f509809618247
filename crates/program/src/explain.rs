//! Says how the kernels of a program would be compiled once they are hot.

use crate::options::{self, Step};
use crate::settings::SETTINGS;
use crate::{Error, pool};
use std::mem::offset_of;
use weft_abi::image::ImageView;
use weft_abi::kernel::{ArgumentKind, KernelInfo};
use weft_abi::launch::LaunchHeader;
use weft_abi::protocol::{BinaryType, Build, Built, Digest, Explanation, Generate, Input, Listing};
use weft_abi::variant::{Effort, Isa, MemoryFacts, Variant};

/// `CL_RGBA` and `CL_FLOAT`.
const IMAGE_FORMAT: [u32; 2] = [0x10b5, 0x10de];
/// `CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST`
const SAMPLER: u32 = 0x12;
const FOOTPRINT_LOG2: u8 = 20;

pub struct Explainer {
    built: Built,
    program: Digest,
    isa: Isa,
}

impl Explainer {
    pub fn new(source: &[u8], options: &[u8], isa: Isa) -> Result<Self, Error> {
        let mut options = options::parse(options, Step::Compile)?;
        options.lines = true;
        let input = Input::Source { text: source.to_vec().into(), headers: Vec::new() };
        let (built, program) = pool::build(Build { input, options, goal: BinaryType::Executable, check: false })?;
        Ok(Self { built, program, isa })
    }

    pub fn log(&self) -> &str {
        &self.built.log
    }

    pub fn kernels(&self) -> &[KernelInfo] {
        &self.built.kernels
    }

    /// Assumes whole groups, and buffers of ordinary sizes that do not overlap.
    pub fn explain(&self, index: usize, local_size: [u32; 3], listing: Option<Listing>) -> Result<Explanation, Error> {
        let kernel = &self.built.kernels[index];
        let mut known_words = Vec::new();
        let mut know =
            |start: usize, words: &[u32]| known_words.extend((start as u32..).step_by(4).zip(words.to_vec()));
        let local_size = kernel.required_local_size.unwrap_or(local_size);
        if kernel.sees_groups {
            know(offset_of!(LaunchHeader, local_size), local_size.map(|size| [size, 0]).as_flattened());
        }
        for argument in &kernel.arguments {
            match argument.kind {
                ArgumentKind::Sampler => know(argument.offset as usize, &[SAMPLER, 0]),
                ArgumentKind::Image(_) => {
                    know(argument.offset as usize + offset_of!(ImageView, channel_order), &IMAGE_FORMAT)
                }
                _ => {}
            }
        }
        let memory = vec![MemoryFacts { small: true, exclusive: true }; kernel.arguments.len()];
        let effort = Effort::Tuned { schedule: 0, footprint_log2: FOOTPRINT_LOG2 };
        // The compiler clears this for the dimensions that the source uses.
        let single = local_size.map(|size| size == 1);
        let variant = Variant { known_words, single, narrow_ids: true, memory, effort, ..Variant::default() };
        let (isa, width) = (self.isa, SETTINGS.width);
        let job = Generate { program: self.program, kernel: index as u32, variant, isa, width, check: false };
        pool::explain(job, &self.built.bitcode, listing)
    }
}
