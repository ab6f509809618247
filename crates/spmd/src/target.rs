//! What the vectoriser needs to know of a CPU.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub vector_bytes: u32,
    pub vector_registers: u32,
    /// It has gather instructions, and scatter instructions.
    pub gathers: bool,
    pub scatters: bool,
    /// They beat scalar accesses even when every lane is known to be active, at a known distance.
    pub prefers_gathers: bool,
}

impl Target {
    /// The 32-bit lanes of a register.
    pub fn lanes(self) -> u32 {
        self.vector_bytes / 4
    }

    /// The intrinsic for `rsqrt` or `rcp` of a whole register, and the operands after the first.
    pub(crate) fn estimate_intrinsic(self, name: &str) -> (String, &'static str) {
        match self.vector_bytes {
            64 => (format!("x86.avx512.{name}14.ps.512"), ", <16 x float> zeroinitializer, i16 -1"),
            32 => (format!("x86.avx.{name}.ps.256"), ""),
            _ => (format!("x86.sse.{name}.ps"), ""),
        }
    }
}
