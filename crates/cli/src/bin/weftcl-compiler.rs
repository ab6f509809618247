//! The process that `libweftcl.so` starts to compile. It is in this package so that `cargo install` brings it along.

fn main() -> std::process::ExitCode {
    weft_compiler::main()
}
