//! The CPUs that we generate code for.

use crate::Error;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;
use weft_abi::variant::Isa;
use weft_llvm::{OptLevel, TargetMachine};
use weft_spmd::Target;

/// Asking takes many `cpuid` instructions, each of which traps in a virtual machine.
static HOST_CPU: LazyLock<String> = LazyLock::new(TargetMachine::host_cpu);

pub fn target(isa: Isa) -> Target {
    Target {
        vector_bytes: 4 * isa.lanes(),
        vector_registers: if matches!(isa, Isa::Avx512 | Isa::Neon) { 32 } else { 16 },
        gathers: matches!(isa, Isa::Avx2 | Isa::Avx512),
        scatters: isa == Isa::Avx512,
        // AMD's gathers are microcoded, and slower than the loads that they stand for.
        prefers_gathers: !HOST_CPU.starts_with("znver"),
        permutes_bytes: isa == Isa::Avx512 && std::arch::is_x86_feature_detected!("avx512vbmi"),
    }
}

/// Definitions of the primitives for which the vectoriser has no instruction on this target.
pub fn portable_primitives(isa: Isa) -> &'static str {
    // NEON's estimates have 8 bits, fewer than the built-ins count on.
    const EXACT_ESTIMATES: &str = "
define spir_func float @__weft_rsqrt_estimate(float %x) {
  %root = call float @llvm.sqrt(float %x)
  %y = fdiv float 1.0, %root
  ret float %y
}
";
    if isa == Isa::Neon { EXACT_ESTIMATES } else { "" }
}

/// A machine keeps its subtargets, which take a millisecond to set up.
pub fn machine(isa: Isa, level: OptLevel) -> Result<Rc<TargetMachine>, Error> {
    thread_local!(static MACHINES: RefCell<Vec<(Isa, OptLevel, Rc<TargetMachine>)>> = RefCell::default());
    MACHINES.with_borrow_mut(|machines| {
        if let Some((.., machine)) = machines.iter().find(|known| (known.0, known.1) == (isa, level)) {
            return Ok(machine.clone());
        }
        let machine = Rc::new(match isa {
            Isa::Sse2 => TargetMachine::new("x86-64", "", level),
            Isa::Avx2 => TargetMachine::new("x86-64", "+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt", level),
            Isa::Avx512 => TargetMachine::new(&HOST_CPU, &TargetMachine::host_features(), level),
            Isa::Neon => TargetMachine::aarch64(level),
        }?);
        machines.push((isa, level, machine.clone()));
        Ok(machine)
    })
}

/// Orders stores that bypassed the cache before later ones.
pub fn store_fence(isa: Isa) -> &'static str {
    if isa == Isa::Neon { "fence release\n" } else { "call void @llvm.x86.sse.sfence()\n" }
}

/// The attributes of the entry point. Unless the stack is aligned, spilled vectors straddle cache lines.
pub fn attributes(isa: Isa) -> String {
    let (bits, cpu) = (32 * isa.lanes(), if isa == Isa::Neon { "generic" } else { &HOST_CPU });
    format!(
        r#""prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}" "tune-cpu"="{cpu}" "probe-stack"="inline-asm" alignstack(64)"#
    )
}
