//! The built-in functions of OpenCL C, run in kernels.

mod accuracy;
mod collectives;
mod conversions;
mod extensions;
mod images;
mod oracle;
mod pipes;
mod reals;

/// Defines a module of tests that run `check` with each instruction set. A CPU that lacks one uses its best.
macro_rules! on_each_isa {
    ($name:ident, $check:expr) => {
        mod $name {
            use super::*;
            crate::on_each_isa!(@tests $check, sse2 avx2 avx512);
        }
    };
    (@tests $check:expr, $($isa:ident)*) => {$(
        #[test]
        fn $isa() {
            weft_tests::in_child(&[("WEFT_ISA", stringify!($isa))], $check);
        }
    )*};
}
use on_each_isa;
