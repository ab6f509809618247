use std::{env, path::PathBuf};

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // Relocating LLVM's tables would be most of the time that the compiler takes to start.
    println!("cargo:rustc-link-arg-bin=weftcl-compiler=-no-pie");
    println!("cargo:rustc-link-arg-bin=weftcl-compiler=-Wl,--no-pie");
    // Cargo builds the library, as a dependency, before the command that carries it.
    let library = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("../../../deps/libweftcl.so");
    println!("cargo:rustc-env=WEFT_LIBRARY={}", library.display());
}
