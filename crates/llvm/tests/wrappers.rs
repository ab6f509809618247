use std::path::Path;
use weft_llvm::clang::{self, Entry, Files};
use weft_llvm::{Context, Module, OptLevel, Relocation, TargetMachine, constant_image, lld, opaque_types_to_pointers};

struct OneFile(&'static str);

impl Files for OneFile {
    fn find(&mut self, path: &Path) -> Option<Entry<'_>> {
        match path.to_str()? {
            "." => Some(Entry { identity: 1, contents: None }),
            "a.cl" => Some(Entry { identity: 2, contents: Some(self.0.as_bytes()) }),
            _ => None,
        }
    }
}

fn compile(source: &'static str) -> clang::Output {
    clang::compile(&Context::new(), &["-triple", "spir64", "-cl-std=CL2.0", "a.cl"], &mut OneFile(source))
}

#[test]
fn clang_reports_line_and_column() {
    let output = compile("kernel void k() {\n  oops;\n}");
    assert!(output.module.is_none());
    assert!(output.log.contains("a.cl:2:3: error"), "{}", output.log);
}

#[test]
fn opaque_types_become_pointers() {
    let module = compile("kernel void k(image2d_t image, sampler_t sampler, pipe int p) { event_t e = 0; }").module;
    let module = opaque_types_to_pointers(module.unwrap()).unwrap();
    module.verify().unwrap();
    assert!(module.function("k").unwrap().params().all(|param| param.ty().address_space() == Some(1)));
}

#[test]
fn initialisers_are_serialised() {
    let source = "struct S { char c; float f; global short *p; }; short a[3] = {1, 2, -3}; struct S s = {7, 1, a + 2};";
    let module = compile(source).module.unwrap();
    let globals = ["a", "s"].map(|name| module.global(name).unwrap());
    let image = constant_image(&globals).unwrap();
    assert_eq!(image.offsets, [0, 8]);
    assert_eq!(image.bytes[..16], [1, 0, 2, 0, 0xfd, 0xff, 0, 0, 7, 0, 0, 0, 0, 0, 0x80, 0x3f]);
    assert_eq!(image.relocations, [Relocation { offset: 16, target: globals[0], addend: 4 }]);
}

#[test]
fn bad_input_is_an_error() {
    let context = Context::new();
    assert!(Module::parse_bitcode(&context, b"not bitcode").is_err());
    let define = || Module::parse_text(&context, "define void @f() { ret void }").unwrap();
    assert!(define().link(define()).unwrap_err().contains("multiply defined"));
    assert!(lld::link(&["no-such-file.o"]).unwrap_err().contains("no-such-file.o"));
}

#[test]
fn a_module_becomes_machine_code() {
    let module = Module::parse_text(&Context::new(), "define i32 @f() { %x = add i32 40, 2\n ret i32 %x }").unwrap();
    let machine = TargetMachine::new("x86-64", "", OptLevel::Default).unwrap();
    machine.adopt(&module);
    module.run_passes("instsimplify", Some(&machine)).unwrap();
    assert!(machine.emit_assembly(&module).unwrap().contains("$42"));
    assert!(machine.emit_object(&module).unwrap().starts_with(b"\x7fELF"));
}
