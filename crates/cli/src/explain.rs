//! `weftcl explain`.

use crate::compile::Source;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;
use weft_abi::launch::MAX_WORK_GROUP_SIZE;
use weft_abi::protocol::Listing;
use weft_abi::variant::{Isa, Unit, VariantInfo};
use weft_program::Explainer;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The local size, for kernels that depend on it and do not require one
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "256", value_parser = local_size)]
    local: [u32; 3],
    /// Print the code and not the remarks
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Compile for AArch64 NEON and not for this CPU
    #[arg(long)]
    neon: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// Weft's structured IR, cut at barriers
    Ir,
    /// Vectorised LLVM IR
    Llvm,
    /// Assembly
    Asm,
}

fn local_size(text: &str) -> Result<[u32; 3]> {
    let sizes = text.split(',').map(str::parse).collect::<Result<Vec<u32>, _>>()?;
    let items = sizes.iter().copied().fold(1, u32::saturating_mul);
    ensure!(sizes.len() <= 3, "there are at most three dimensions");
    ensure!((1..=MAX_WORK_GROUP_SIZE).contains(&items), "a group has 1 to {MAX_WORK_GROUP_SIZE} work-items");
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

pub fn main(Arguments { kernel: wanted, local, emit, neon, source }: Arguments) -> Result<ExitCode> {
    let bytes = source.read()?;
    let explainer = Explainer::new(&bytes, &source.options(), if neon { Isa::Neon } else { weft_program::isa() })?;
    eprint!("{}", explainer.log());
    let kernels = explainer.kernels().iter().enumerate();
    let kernels: Vec<_> =
        kernels.filter(|(_, kernel)| wanted.as_ref().is_none_or(|name| *name == kernel.name)).collect();
    ensure!(!kernels.is_empty(), "{} has no kernel {}", source.file.display(), wanted.as_deref().unwrap_or("at all"));
    let listing = emit.map(|form| match form {
        Form::Ir => Listing::Spmd,
        Form::Llvm => Listing::Llvm,
        Form::Asm => Listing::Assembly,
    });
    let text = String::from_utf8_lossy(&bytes);
    let (lines, mut out) = (text.lines().collect::<Vec<_>>(), io::stdout().lock());
    for (index, kernel) in kernels {
        let explanation = explainer.explain(index, local, listing)?;
        if let Some(listing) = explanation.listing {
            let (VariantInfo { unit, scratch_bytes, .. }, name) = (explanation.info, &kernel.name);
            let unit = if unit == Unit::Groups { "groups" } else { "work-items" };
            let comment = if let Some(Form::Asm) = emit { '#' } else { ';' };
            writeln!(
                out,
                "{comment} kernel {name}: in units of {unit}, with {scratch_bytes} bytes of scratch\n{listing}"
            )?;
            continue;
        }
        let mut by_line = BTreeMap::<u32, Vec<String>>::new();
        explanation.remarks.into_iter().for_each(|(line, remark)| by_line.entry(line).or_default().push(remark));
        writeln!(out, "kernel {}", kernel.name)?;
        for (number, remarks) in by_line {
            if let Some(line) = (number as usize).checked_sub(1).and_then(|index| lines.get(index)) {
                writeln!(out, "{number:>5} | {}", line.trim())?;
            }
            remarks.iter().try_for_each(|remark| writeln!(out, "      = {remark}"))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
