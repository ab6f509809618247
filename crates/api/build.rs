fn main() {
    // Our threads and fork handler outlive a `dlclose`, and our entry points must not bind to the loader's.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete,-Bsymbolic");
}
