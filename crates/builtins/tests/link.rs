//! The linker against clang's own list of built-ins.

use std::io::Write;
use std::process::{Command, Stdio};
use weft_abi::extensions;
use weft_builtins::{Error, link};
use weft_llvm::{Context, Module, opaque_types_to_pointers};

fn clang(arguments: &str, source: &str) -> Vec<u8> {
    let offered = extensions::language_extensions().chain(extensions::FEATURES.iter().copied());
    let offered: String = offered.map(|name| format!(",+{name}")).collect();
    let mut child = Command::new("clang-22")
        .args("--target=spir64 -cl-std=CL3.0 -cl-no-stdinc -w -xcl - -o - -Xclang".split(' '))
        .arg(format!("-cl-ext=-all{offered}"))
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

fn compile(context: &Context, arguments: &str, source: &str) -> Module {
    let bitcode = clang(&format!("-c -emit-llvm -O0 {arguments}"), source);
    opaque_types_to_pointers(Module::parse_bitcode(context, &bitcode).unwrap()).unwrap()
}

fn kernel(context: &Context, source: &str) -> Module {
    compile(context, "-include opencl-c-base.h -Xclang -fdeclare-opencl-builtins", source)
}

#[test]
fn every_overload_in_the_header_links() {
    let header = String::from_utf8(clang("-E -P", "#include <opencl-c.h>")).unwrap();
    // Some overloads for `uintptr_t` repeat those for `ulong`.
    let is_overload = |text: &str| text.contains("overloadable") && !text.contains("*, uintptr_t");
    let define = |text: &str| format!("{text}{}", if is_overload(text) { "{}" } else { ";" });
    let context = Context::new();
    let definitions = compile(&context, "-fno-builtin", &header.split(';').map(define).collect::<String>());

    let mut text = format!("{}\n", Module::to_string(&kernel(&context, "")));
    for function in definitions.functions().filter(|function| function.name().starts_with("_Z")) {
        let (name, types) = (function.name(), function.value_type().unwrap().subtypes());
        let parameters: Vec<_> = types[1..].iter().map(ToString::to_string).collect();
        text += &format!("declare spir_func {} @{name}({})\n", types[0], parameters.join(", "));
        text += &format!("@use{name} = global ptr @{name}\n");
    }
    let program = Module::parse_text(&context, &text).unwrap();
    assert!(program.functions().count() > 10_000);
    assert_eq!(link(&program), Ok(()));
    program.verify().unwrap();
}

#[test]
fn only_what_is_used_is_linked() {
    let program = kernel(&Context::new(), "kernel void k(global float4 *p) { *p = exp(*p); printf(\"%v4hlf\", *p); }");
    link(&program).unwrap();
    program.verify().unwrap();
    let mut names: Vec<_> = program.functions().map(|function| function.name()).collect();
    names.retain(|name| !name.starts_with("llvm.") && !name.ends_with('k'));
    names.sort();
    assert_eq!(names, ["_Z3expDv4_f", "_Z3expf", "__weft_host_call"]);
}

#[test]
fn undefined_functions_are_named() {
    let source = "#define OVERLOAD __attribute__((overloadable))
        int missing(int); int OVERLOAD sin(int4); int OVERLOAD cos(float); int OVERLOAD vload4(float, float);
        kernel void k(global int *p) { *p = missing(1) + sin((int4)2) + cos(3.0f) + vload4(4.0f, 5.0f); }";
    let program = compile(&Context::new(), "-include opencl-c-base.h", source);
    let Err(Error::Undefined(names)) = link(&program) else { panic!("the program linked") };
    assert_eq!(names, ["missing", "sin(int4)", "cos(float)", "vload4(float, float)"]);
}
