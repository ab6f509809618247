//! Compiles the C++ shim and links the parts of LLVM, clang and lld that it needs, for our targets only.

use std::{env, path::Path, process::Command};

const TARGETS: [&str; 2] = ["X86", "AArch64"];
const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Options Serialization Parse Sema APINotes Analysis \
    AnalysisLifetimeSafety ASTMatchers Edit AST Lex Support Basic";
const LLVM_COMPONENTS: &str =
    "lto dtlto passes option coverage frontenddriver frontendhlsl frontendopenmp windowsdriver plugins irreader";

fn llvm_config(arguments: &str) -> String {
    let program = match env::var("LLVM_SYS_221_PREFIX") {
        Ok(prefix) => format!("{prefix}/bin/llvm-config"),
        Err(_) => "llvm-config-22".to_owned(),
    };
    let output = Command::new(&program)
        .args(arguments.split_whitespace())
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program} ({error}); `make packages` installs LLVM 22"));
    assert!(output.status.success(), "{program} {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let library_dir = llvm_config("--libdir");
    let unused_targets: String = llvm_config("--targets-built")
        .split_whitespace()
        .filter(|name| !TARGETS.contains(name))
        .map(|name| format!("OMIT({name})"))
        .collect();

    let mut build = cc::Build::new();
    build
        .cpp(true)
        .cpp_link_stdlib(None)
        .std("c++17")
        .opt_level(0)
        .debug(false)
        .flag("-fno-exceptions")
        .flag(format!("-isystem{}", llvm_config("--includedir")))
        .define("NDEBUG", None)
        .define("WEFT_UNUSED_TARGETS", unused_targets.as_str())
        .files(["shim/clang.cpp", "shim/clone.cpp", "shim/lld.cpp", "shim/omitted.cpp"])
        .compile("weft_shim");

    println!("cargo:rustc-link-search=native={library_dir}");
    let llvm = llvm_config(&format!("--link-static --libs {} {LLVM_COMPONENTS}", TARGETS.join(" ").to_lowercase()));
    let clang = CLANG_LIBRARIES.split_whitespace().map(|name| format!("clang{name}"));
    let lld = ["lldELF", "lldCommon"].map(str::to_owned);
    let llvm = llvm.split_whitespace().map(|flag| flag.trim_start_matches("-l").to_owned());
    for library in clang.chain(lld).chain(llvm).filter(|name| !name.starts_with("Polly")) {
        println!("cargo:rustc-link-lib=static:-bundle={library}");
    }
    // Each shared library would add its loading time to the first build of every process.
    for library in ["z", "zstd", "stdc++"] {
        println!("cargo:rustc-link-lib=static:-bundle={library}");
    }
    let standard_library = build.get_compiler().to_command().arg("-print-file-name=libstdc++.a").output();
    let standard_library = String::from_utf8(standard_library.expect("the C++ compiler runs").stdout).unwrap();
    println!("cargo:rustc-link-search=native={}", standard_library.trim().trim_end_matches("libstdc++.a"));
    let header = Path::new(&library_dir).join("clang/22/include/opencl-c-base.h");
    println!("cargo:rustc-env=WEFT_OPENCL_BASE_HEADER={}", header.display());
}
