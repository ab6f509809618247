//! Takes a kernel from the front end's LLVM IR to the text of a vectorised module.

use crate::candidates::{self, Candidate, Candidates};
use crate::facts::{Extent, Facts};
use crate::layout::{Layout, Needs};
use crate::specialise::Inlined;
use crate::{Emit, Error, Options, Remark, constants, driver};
use weft_abi::kernel::KernelInfo;
use weft_abi::variant::{Effort, Unit, Variant, VariantInfo};
use weft_llvm::Module;
use weft_spmd::{PRIVATE_BYTES_LIMIT, Strategy, passes};

/// Write-only buffers bypass the cache when a launch touches at least 2 to the power of this many bytes.
const STREAMING_FOOTPRINT_LOG2: u8 = 26;
const PREFETCHING_FOOTPRINT_LOG2: u8 = 22;

pub struct Vectorised {
    pub llvm: String,
    pub width: u32,
    pub info: VariantInfo,
    pub remarks: Vec<Remark>,
    pub listing: Option<String>,
}

pub fn vectorise(
    program: &Module,
    kernel: &KernelInfo,
    variant: &Variant,
    options: &Options,
) -> Result<Vectorised, Error> {
    let inlined = Inlined::new(program, kernel, variant, options)?;
    let mut needs = Needs::of(&inlined.module, kernel);
    needs.together &= !inlined.has_private_groups(needs);
    let (schedule, footprint_log2) = match variant.effort {
        Effort::Quick => (None, 0),
        Effort::Tuned { schedule, footprint_log2 } => (Some(schedule), footprint_log2),
    };
    let items: Option<u64> = (0..3).map(|dimension| variant.extent(Extent::GlobalSize, dimension)).product();
    let is_tiny = items.is_some_and(|items| items <= u64::from(options.isa.lanes() / 4));
    let starts_scalar = variant.few_items && !needs.together;
    let is_scalar = schedule.map_or(starts_scalar, |number| candidates::is_scalar(number, starts_scalar));
    let own_width = if is_tiny || is_scalar { 1 } else { options.isa.lanes() };
    let mut width = if needs.sub_groups { kernel.sub_group_size() } else { options.width.unwrap_or(own_width) };
    let mut layout = Layout::choose(needs, variant, width)?;
    let (mut lifted, mut _owner) = inlined.lift(layout, width)?;
    if let (Layout::Tiles { axes: [columns, rows, planes] }, 2..) = (layout, width)
        && variant.narrow_ids
        && layout.extent(variant)[1] >= width
        && weft_spmd::prefers_rows(&lifted.function, width)
    {
        layout = Layout::Tiles { axes: [rows, columns, planes] };
        (lifted, _owner) = inlined.lift(layout, width)?;
    }
    let spins = !passes::spinning_loops(&lifted.function).is_empty();
    if spins && matches!(layout, Layout::Tiles { .. }) {
        if kernel.sees_groups {
            needs.together = true;
            layout = Layout::choose(needs, variant, width)?;
            (lifted, _owner) = inlined.lift(layout, width)?;
        } else {
            // No work-item can count on a neighbour, so it is enough that each finishes before the next starts.
            width = 1;
        }
    }

    let (extent, private_bytes) = (layout.extent(variant), weft_spmd::private_bytes(&lifted.function).max(1));
    let may_narrow = !needs.sub_groups;
    if may_narrow {
        width = width.min(extent[0].next_power_of_two());
        while width > 1 && private_bytes * u64::from(width) > PRIVATE_BYTES_LIMIT / 16 {
            width /= 2;
        }
    }
    let candidates = schedule.map(|_| Candidates {
        isa: options.isa,
        width,
        is_width_free: may_narrow && options.width.is_none(),
        may_run_alone: variant.narrow_ids && !spins,
        has_few_items: width < options.isa.lanes() || items.is_some_and(|items| items <= 8 * u64::from(width)),
        was_narrowed: starts_scalar && !is_tiny && extent[0] > 1,
        columns: extent[0],
        private_bytes,
        common_bits: weft_spmd::common_bits(&lifted.function, width),
    });
    let quick = Candidate { width, strategy: Strategy::Plain, avoids_contention: false };
    let Candidate { width, strategy, avoids_contention } =
        candidates.as_ref().zip(schedule).map_or(quick, |(candidates, number)| candidates.get(number));

    let spmd = weft_spmd::Options {
        target: inlined.target,
        width,
        domain: layout.domain(variant, width),
        tile_extent: extent,
        strategy,
        stream: footprint_log2 >= STREAMING_FOOTPRINT_LOG2,
        uncached_bytes: u64::from(footprint_log2 >= PREFETCHING_FOOTPRINT_LOG2) << footprint_log2,
    };
    let may_tally = avoids_contention && spmd.domain.is_none();
    let tallies = if may_tally { passes::tally_privately(&mut lifted.function) } else { Vec::new() };
    weft_spmd::split(&mut lifted.function, &spmd).map_err(Error::PrivateMemory)?;
    passes::publish_tallies(&mut lifted.function, &tallies);
    let listing = (options.emit == Some(Emit::Spmd)).then(|| lifted.function.to_string());
    let output = weft_spmd::widen(&lifted.function, &spmd);

    let granule = match (avoids_contention, tallies.is_empty()) {
        (false, _) => layout.granule(variant, output.granule),
        (true, false) => layout.slab(variant, output.granule),
        (true, true) => [u32::MAX; 3],
    };
    let info = VariantInfo {
        unit: if spmd.domain.is_some() { Unit::Groups } else { Unit::Items },
        granule,
        scratch_bytes: output.scratch_bytes,
        ordered: spins,
        schedules: candidates.map_or(1, |candidates| candidates.worth_timing(output.traits)),
    };
    let entry = driver::entry_point(layout, variant, output.streams, options.isa);
    let llvm = output.llvm + &entry + &constants::define(lifted.constants)?;
    Ok(Vectorised { llvm, width, info, remarks: output.remarks, listing })
}
