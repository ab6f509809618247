//! Hashes everything that can change generated code.

use std::{fs, path::Path};

/// Crates that run only in the application's process. Any other counts as part of the compiler.
const HOST_SIDE: [&str; 9] = ["api", "cli", "entry", "fuzz", "process", "program", "random", "runtime", "tests"];

fn children(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).expect("a source directory is readable");
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| !name.starts_with('.') && name != "tests" && name != "snapshots");
    names.sort();
    names
}

fn hash_tree(path: &Path, hasher: &mut blake3::Hasher) {
    hasher.update(path.as_os_str().as_encoded_bytes());
    if path.is_dir() {
        children(path).iter().for_each(|name| hash_tree(&path.join(name), hasher));
    } else {
        hasher.update(&fs::read(path).expect("a source file is readable"));
    }
}

fn main() {
    let crates = Path::new("..");
    let mut hasher = blake3::Hasher::new();
    for name in children(crates).iter().filter(|name| !HOST_SIDE.contains(&name.as_str())) {
        println!("cargo:rerun-if-changed={}", crates.join(name).display());
        hash_tree(&crates.join(name), &mut hasher);
    }
    println!("cargo:rerun-if-changed=src/options.rs");
    hash_tree(Path::new("src/options.rs"), &mut hasher);
    println!("cargo:rustc-env=WEFT_COMPILER_HASH={}", &hasher.finalize().to_hex()[..12]);
}
