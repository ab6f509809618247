fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // Relocating LLVM's tables would be most of the time that the process takes to start.
    println!("cargo:rustc-link-arg-bins=-no-pie");
    println!("cargo:rustc-link-arg-bins=-Wl,--no-pie");
}
