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
    /// It permutes bytes across a whole register.
    pub permutes_bytes: bool,
}

impl Target {
    /// The 32-bit lanes of a register.
    pub fn lanes(self) -> u32 {
        self.vector_bytes / 4
    }

    pub(crate) fn has_mask_registers(self) -> bool {
        self.scatters
    }

    pub(crate) fn masks_loads(self, size: i64) -> bool {
        self.has_mask_registers() || self.gathers && size >= 4
    }

    /// Whether a vector of `lanes` elements of `size` bytes can be rearranged by a vector of indices, in one step.
    pub(crate) fn permutes(self, size: i64, lanes: u32) -> bool {
        Self::permute_intrinsic(size, lanes).is_some()
            && self.gathers
            && size as u32 * lanes <= self.vector_bytes
            && (size != 2 || self.scatters)
    }

    /// Whether `lanes` elements of `size` bytes can be picked from a pair of registers in one step.
    pub(crate) fn looks_up(self, size: i64, lanes: u32) -> bool {
        self.vector_bytes == 64 && lanes >= 8 && size as u32 * lanes <= 64 && (size > 1 || self.permutes_bytes)
    }

    pub(crate) fn pair_permute_intrinsic(size: i64) -> String {
        format!("x86.avx512.vpermi2var.{}.512", ["qi", "hi", "d", "q"][size.ilog2() as usize])
    }

    pub(crate) fn permute_intrinsic(size: i64, lanes: u32) -> Option<&'static str> {
        Some(match (size, lanes) {
            (1, 16) => "x86.ssse3.pshuf.b.128",
            (2, 16) => "x86.avx512.permvar.hi.256",
            (2, 32) => "x86.avx512.permvar.hi.512",
            (4, 8) => "x86.avx2.permd",
            (4, 16) => "x86.avx512.permvar.si.512",
            (8, 8) => "x86.avx512.permvar.di.512",
            _ => return None,
        })
    }

    /// The intrinsic for a whole register of elements of `size` bytes, and the operands after the first.
    pub(crate) fn rsqrt_intrinsic(self, size: i64) -> (&'static str, &'static str) {
        match (self.vector_bytes, size) {
            (64, 8) => ("x86.avx512.rsqrt14.pd.512", ", <8 x double> zeroinitializer, i8 -1"),
            (64, _) => ("x86.avx512.rsqrt14.ps.512", ", <16 x float> zeroinitializer, i16 -1"),
            (32, _) => ("x86.avx.rsqrt.ps.256", ""),
            _ => ("x86.sse.rsqrt.ps", ""),
        }
    }
}
