//! Takes a kernel from the front end's LLVM IR to the text of a vectorised module.

use crate::candidates::{self, Candidate, Candidates};
use crate::facts::{Extent, Facts};
use crate::layout::{Layout, Needs};
use crate::lift::{Lifted, lift};
use crate::wrapper::{WRAPPED, WRAPPER, wrap};
use crate::{Emit, Error, Options, Remark, constants, driver, geometry, machine, pipeline, raw};
use weft_abi::kernel::KernelInfo;
use weft_abi::variant::{Effort, Unit, Variant, VariantInfo};
use weft_llvm::Module;
use weft_spmd::ir::Root;
use weft_spmd::{PRIVATE_BYTES_LIMIT, Strategy, Target, passes};

/// Write-only buffers bypass the cache when a launch touches at least 2 to the power of this many bytes.
const STREAMING_FOOTPRINT_LOG2: u8 = 26;
const PREFETCHING_FOOTPRINT_LOG2: u8 = 22;
/// When lanes lie along y or z, each thread takes at least this many, so that it walks memory in long runs.
const LONG_RUN_ITEMS: u32 = 1024;
const TALLY_SLABS: u32 = 8;

pub struct Vectorised {
    pub llvm: String,
    pub width: u32,
    pub info: VariantInfo,
    pub remarks: Vec<Remark>,
    pub listing: Option<String>,
}

fn link_text(module: &Module, text: &str) -> Result<(), Error> {
    let other = Module::parse_text(module.context(), text)?;
    raw::match_target(&other, module);
    Ok(module.link(other)?)
}

/// A kernel inlined into its wrapper, with its ids still undefined.
struct Inlined<'a> {
    module: Module,
    parameters: Vec<Root>,
    variant: &'a Variant,
    target: Target,
}

impl<'a> Inlined<'a> {
    fn new(program: &Module, kernel: &KernelInfo, variant: &'a Variant, options: &Options) -> Result<Self, Error> {
        let module = program.clone();
        let function = module.function(&kernel.name).ok_or_else(|| format!("there is no kernel '{}'", kernel.name))?;
        function.set_name(WRAPPED);
        let (wrapper, parameters) = wrap(function, kernel, variant);
        link_text(&module, &(wrapper + &geometry::target_primitives(options.isa, kernel.sub_group_size())))?;
        if options.isa < weft_abi::variant::Isa::Avx2 {
            raw::unfuse(&module);
        }
        pipeline::inline(&module, WRAPPER)?;
        raw::calm_private_integers(module.function(WRAPPER).expect("the wrapper is kept"));
        pipeline::tidy(&module)?;
        Ok(Self { module, parameters, variant, target: machine::target(options.isa) })
    }

    /// In groups of one, local memory can be private memory, and gangs can span groups.
    fn has_private_groups(&self, needs: Needs) -> bool {
        (0..3).all(|dimension| self.variant.extent(Extent::LocalSize, dimension) == Some(1))
            && self.variant.effort != Effort::Quick
            && !needs.sub_groups
            && !needs.address_spaces
            && !self.parameters.iter().any(|root| matches!(root, Root::LocalArgument { .. }))
    }

    /// The lifted function, and the module that owns its constants.
    fn lift(&self, layout: Layout, width: u32) -> Result<(Lifted, Module), Error> {
        let module = self.module.clone();
        link_text(&module, &geometry::range_primitives(layout, self.variant))?;
        pipeline::inline(&module, WRAPPER)?;
        pipeline::simplify(&module)?;
        let module = if self.variant.effort == Effort::Quick { module } else { pipeline::optimise(module, WRAPPER)? };
        let function = module.function(WRAPPER).expect("the wrapper is kept");
        let items =
            if let Layout::Groups { local, .. } = layout { local.into_iter().map(u64::from).product() } else { 1 };
        let mut parameters = self.parameters.clone();
        for parameter in &mut parameters {
            // Short offsets serve gathers and shapes. A single lane is better off with the machine's own addressing.
            if let Root::Global { small, .. } = parameter {
                *small &= width > 1 && layout.extent(self.variant)[0] > 1;
            }
        }
        let lift = || {
            pipeline::canonicalise(&module)?;
            let mut lifted = lift(function, module.data_layout(), &parameters, items)?;
            if matches!(layout, Layout::Tiles { .. }) {
                passes::dissolve_group(&mut lifted.function);
            }
            if width > 1 {
                passes::halve_arithmetic(&mut lifted.function);
            }
            weft_spmd::prepare(&mut lifted.function);
            Ok::<_, Error>(lifted)
        };
        let mut lifted = lift()?;
        if self.variant.effort != Effort::Quick && width > 1 {
            let walks = weft_spmd::row_walking_loops(&lifted.function, width, self.target.vector_bytes);
            let mut wanted: Vec<_> = walks.into_iter().map(|(label, count)| (label, Some(count))).collect();
            wanted.extend(weft_spmd::stage_loops(&lifted.function).into_iter().map(|label| (label, None)));
            for &(label, latch) in &lifted.loops {
                if let Some(&(_, count)) = wanted.iter().find(|&&(other, _)| other == label) {
                    raw::request_unrolling(&module, latch, count);
                }
            }
            if !wanted.is_empty() {
                pipeline::unroll_marked(&module)?;
                lifted = lift()?;
            }
        }
        Ok((lifted, module))
    }
}

/// Each box publishes its tallies, so a range is cut into a few slabs.
fn coarse_granule(mut granule: [u32; 3], variant: &Variant) -> [u32; 3] {
    let sizes = [0, 1, 2].map(|dimension| variant.extent(Extent::GlobalSize, dimension).unwrap_or(1 << 20) as u32);
    let slowest = (0..3).rev().find(|&dimension| sizes[dimension] >= TALLY_SLABS).unwrap_or(0);
    let slab = sizes[slowest].div_ceil(TALLY_SLABS).next_multiple_of(granule[slowest]);
    granule = [u32::MAX; 3];
    granule[slowest] = slab;
    granule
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
    let own_width = if is_tiny || schedule.is_some_and(candidates::is_scalar) { 1 } else { options.isa.lanes() };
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

    let (unit, mut granule) = (if spmd.domain.is_some() { Unit::Groups } else { Unit::Items }, [1; 3]);
    if let Layout::Tiles { axes } = layout {
        (granule[axes[0]], granule[axes[1]]) = (output.granule[0], output.granule[1]);
        if axes[0] > axes[1] && extent[1] >= LONG_RUN_ITEMS / 8 {
            granule[axes[0]] = LONG_RUN_ITEMS.next_multiple_of(output.granule[0]);
        }
    }
    if !tallies.is_empty() {
        granule = coarse_granule(granule, variant);
    } else if avoids_contention {
        granule = [u32::MAX; 3];
    }
    let info = VariantInfo {
        unit,
        granule,
        scratch_bytes: output.scratch_bytes,
        ordered: spins,
        schedules: candidates.map_or(1, |candidates| candidates.worth_timing(output.traits)),
    };
    let entry = driver::entry_point(layout, variant, output.streams, &machine::attributes(options.isa));
    let llvm = output.llvm + &entry + &constants::define(lifted.constants)?;
    Ok(Vectorised { llvm, width, info, remarks: output.remarks, listing })
}
