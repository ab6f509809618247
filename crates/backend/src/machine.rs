//! The x86 CPUs that we generate code for.

use crate::Error;
use weft_abi::variant::Isa;
use weft_llvm::{OptLevel, TargetMachine};
use weft_spmd::Target;

pub fn target(isa: Isa) -> Target {
    Target {
        vector_bytes: 4 * isa.lanes(),
        vector_registers: if isa == Isa::Avx512 { 32 } else { 16 },
        gathers: isa >= Isa::Avx2,
        scatters: isa == Isa::Avx512,
        // AMD's gathers are microcoded, and slower than the loads that they stand for.
        prefers_gathers: !TargetMachine::host_cpu().starts_with("znver"),
    }
}

pub fn machine(isa: Isa, level: OptLevel) -> Result<TargetMachine, Error> {
    let (cpu, features) = match isa {
        Isa::Sse2 => ("x86-64".into(), String::new()),
        Isa::Avx2 => ("x86-64".into(), "+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt".into()),
        Isa::Avx512 => (TargetMachine::host_cpu(), TargetMachine::host_features()),
    };
    Ok(TargetMachine::new(&cpu, &features, level)?)
}

/// The attributes of the entry point.
pub fn attributes(isa: Isa) -> String {
    let (bits, cpu) = (32 * isa.lanes(), TargetMachine::host_cpu());
    format!(
        r#""prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}" "tune-cpu"="{cpu}" "probe-stack"="inline-asm""#
    )
}
