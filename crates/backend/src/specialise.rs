//! Folds a variant's facts into a kernel with LLVM, and lifts the result for a given layout.

use crate::facts::{Extent, Facts};
use crate::layout::{Layout, Needs};
use crate::lift::{Lifted, lift};
use crate::wrapper::{WRAPPED, WRAPPER, wrap};
use crate::{Error, Options, geometry, machine, pipeline, rewrite};
use weft_abi::kernel::KernelInfo;
use weft_abi::variant::{Effort, Variant};
use weft_llvm::Module;
use weft_spmd::ir::Root;
use weft_spmd::{Target, passes};

fn link_text(module: &Module, text: &str) -> Result<(), Error> {
    let other = Module::parse_text(module.context(), text)?;
    rewrite::match_target(&other, module);
    Ok(module.link(other)?)
}

/// A kernel inlined into its wrapper, with its ids still undefined.
pub struct Inlined<'a> {
    pub module: Module,
    parameters: Vec<Root>,
    variant: &'a Variant,
    pub target: Target,
}

impl<'a> Inlined<'a> {
    pub fn new(program: &Module, kernel: &KernelInfo, variant: &'a Variant, options: &Options) -> Result<Self, Error> {
        let module = program.clone();
        let function = module.function(&kernel.name).ok_or_else(|| format!("there is no kernel '{}'", kernel.name))?;
        function.set_name(WRAPPED);
        let (wrapper, parameters) = wrap(function, kernel, variant);
        link_text(&module, &(wrapper + &geometry::target_primitives(options.isa, kernel.sub_group_size())))?;
        if options.isa < weft_abi::variant::Isa::Avx2 {
            rewrite::unfuse(&module);
        }
        pipeline::inline(&module, WRAPPER)?;
        rewrite::calm_private_integers(module.function(WRAPPER).expect("the wrapper is kept"));
        pipeline::tidy(&module)?;
        Ok(Self { module, parameters, variant, target: machine::target(options.isa) })
    }

    /// In groups of one, local memory can be private memory, and gangs can span groups.
    pub fn has_private_groups(&self, needs: Needs) -> bool {
        (0..3).all(|dimension| self.variant.extent(Extent::LocalSize, dimension) == Some(1))
            && self.variant.effort != Effort::Quick
            && !needs.sub_groups
            && !needs.address_spaces
            && !self.parameters.iter().any(|root| matches!(root, Root::LocalArgument { .. }))
    }

    /// The lifted function, and the module that owns its constants.
    pub fn lift(&self, layout: Layout, width: u32) -> Result<(Lifted, Module), Error> {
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
                passes::narrow_loop_tests(&mut lifted.function);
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
                    rewrite::request_unrolling(&module, latch, count);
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
