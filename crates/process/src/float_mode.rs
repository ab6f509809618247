//! The floating-point mode that kernels expect, whatever the host has set.

use std::arch::asm;

/// Rounds to nearest, keeps denormals and masks traps until dropped. The host's modes and flags then return.
pub struct FloatMode {
    sse: u32,
    x87: u16,
}

impl FloatMode {
    const SSE: u32 = 0x1f80;
    const X87: u16 = 0x037f;
    const SSE_FLAGS: u32 = 0x3f;

    pub fn standard() -> Self {
        let host = Self { sse: Self::read_sse(), x87: Self::read_x87() };
        if host.sse & !Self::SSE_FLAGS != Self::SSE {
            Self::write_sse(Self::SSE);
        }
        if host.x87 != Self::X87 {
            Self::write_x87(Self::X87);
        }
        host
    }

    fn read_sse() -> u32 {
        let mut word = 0;
        // SAFETY: stores four bytes into `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut word, options(nostack, preserves_flags)) };
        word
    }

    fn read_x87() -> u16 {
        let mut word = 0;
        // SAFETY: stores two bytes into `word`.
        unsafe { asm!("fnstcw [{}]", in(reg) &mut word, options(nostack, preserves_flags)) };
        word
    }

    fn write_sse(word: u32) {
        // SAFETY: the word is the standard one, or the one that this thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &word, options(nostack)) };
    }

    fn write_x87(word: u16) {
        // SAFETY: as for `write_sse`. Flags are cleared first, as a pending one traps once it is unmasked.
        unsafe { asm!("fnclex", "fldcw [{}]", in(reg) &word, options(nostack)) };
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        if Self::read_sse() != self.sse {
            Self::write_sse(self.sse);
        }
        if self.x87 != Self::X87 {
            Self::write_x87(self.x87);
        }
    }
}
