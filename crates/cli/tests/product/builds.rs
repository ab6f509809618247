//! Builds through the real compiler process, without running kernels.

use std::sync::Arc;
use weft_abi::kernel::{Access, ArgumentKind, ImageKind, KernelInfo};
use weft_abi::launch::LaunchHeader;
use weft_program::{Binary, BinaryType, Error, Header, Input, Program, compile, link};

fn build(source: impl AsRef<[u8]>, options: &str) -> Result<Arc<Program>, Error> {
    weft_program::build(Input::Source(source.as_ref()), options.as_bytes())
}

fn kernel(source: &str, options: &str) -> KernelInfo {
    let program = build(source, options).unwrap();
    assert_eq!(program.log(), "");
    program.kernels()[0].info().clone()
}

#[track_caller]
fn assert_fails(source: &str, options: &str, reason: &str) {
    match build(source, options) {
        Err(Error::Failed(log)) => assert!(log.contains(reason), "{log}"),
        other => panic!("expected a failure, got {:?}", other.err()),
    }
}

#[test]
fn arguments_are_described_and_laid_out() {
    let source = "typedef struct { char c; float f; long l; } S; typedef float real;
        kernel void k(S s, const global real *restrict a, constant int *b, local int *c, short3 v,
                      write_only image2d_array_t i, sampler_t m, read_only pipe int p, real r) {}";
    let info = kernel(source, "-cl-std=CL3.0");
    use ArgumentKind::*;
    let kinds =
        [Value { size: 16 }, Global, Constant, Local, Value { size: 8 }, Image(ImageKind::Image2dArray), Sampler, Pipe];
    assert!(info.arguments.iter().map(|argument| argument.kind).eq(kinds.into_iter().chain([Value { size: 4 }])));
    let start = size_of::<LaunchHeader>() as u32;
    assert_eq!(info.integer_words, [0, 8, 12, 40, 44].map(|offset| start + offset));
    let (buffer, image) = (&info.arguments[1], &info.arguments[5]);
    assert_eq!((&*buffer.name, &*buffer.type_name, buffer.offset), ("a", "real*", start + 16));
    assert!(buffer.is_const && buffer.is_restrict && !buffer.is_volatile && image.access == Access::WriteOnly);
    assert_eq!(info.launch_bytes, info.arguments[8].offset + 8);
}

#[test]
fn attributes_and_memory_are_reported() {
    let source = "__attribute__((reqd_work_group_size(2, 3, 4), vec_type_hint(uint4)))
        kernel void k(global int *o) { local int t[10]; int p[100]; t[1] = p[*o]; }";
    let info = kernel(source, "");
    assert_eq!(info.attributes, "reqd_work_group_size(2,3,4) vec_type_hint(uint4)");
    assert_eq!((info.required_local_size, info.local_bytes), (Some([2, 3, 4]), 40));
    assert!(info.private_bytes >= 400 && info.uniform_groups);
    assert!(!kernel(source, "-cl-std=CL3.0").uniform_groups);
    assert!(kernel(source, "-cl-std=CL3.0 -cl-uniform-work-group-size").uniform_groups);
}

#[test]
fn a_kernel_sees_groups_only_through_what_it_reaches() {
    let source = "int l(void) { return get_local_id(0); }
        kernel void a(global int *o) { o[get_global_id(0)] = get_global_size(1); }
        kernel void b(global int *o) { *o = l(); }
        kernel void c(local int *t) {}
        kernel void d(void) { printf(\"hello\"); }";
    let program = build(source, "").unwrap();
    let facts: Vec<_> =
        program.kernels().iter().map(|kernel| (kernel.info().sees_groups, kernel.info().calls_host)).collect();
    assert_eq!(facts, [(false, false), (true, false), (true, false), (false, true)]);
}

#[test]
fn every_standard_builds_cleanly_with_its_macros() {
    for (standard, version) in [("1.1", 110), ("1.2", 120), ("2.0", 200), ("3.0", 300), ("3.1", 310)] {
        let source = format!(
            "#if __OPENCL_C_VERSION__ != {version} || !cl_khr_fp64 || defined(cl_khr_mipmap_image) || defined(__SPIR__)
             #error
             #endif
             inline double twice(double x) {{ return 2 * x; }}
             kernel void k(global double *o) {{ *o = twice(*o); }}"
        );
        let pragma = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
        assert_eq!(kernel(&(pragma.to_owned() + &source), &format!("-cl-std=CL{standard} -Wall -Werror")).name, "k");
    }
}

#[test]
fn source_is_taken_as_people_save_it() {
    let source = b"\xef\xbb\xbf// gr\xf6\xdfe\r\n#define A 1 + \\\r\n 2\r\n\0\xef\xbb\xbfkernel void k(global int *o) { *o = A; }\x1a\0";
    assert_eq!(build(source, "").unwrap().log(), "");
    let loose = "kernel void k(global int *o) { global float *f = o; *f = 1; }";
    assert!(build(loose, "").unwrap().log().contains("warning: incompatible pointer types"));
    assert_eq!(build(loose, "-w").unwrap().log(), "");
    assert_fails(loose, "-Werror", "incompatible pointer types");
}

#[test]
fn errors_are_found_by_the_build_and_named() {
    assert_fails("kernel void k(void) {\n  oops;\n}", "", "<source>:2:3: error");
    assert_fails("int lost(int); kernel void k(global int *o) { *o = lost(1); }", "", "lost");
    assert_fails(
        "extern constant int lost; kernel void k(global int *o) { *o = lost; }",
        "",
        "undefined variable: lost",
    );
    assert_fails(
        "int f(int n) { return n ? f(n - 1) : 0; } kernel void k(global int *o) { *o = f(*o); }",
        "",
        "recursion",
    );
    assert_fails("kernel void k(void) { __asm__(\"nop\"); }", "", "assembly");
    assert_fails("#include \"/dev/zero\"", "", "not found");
    assert!(build("int lost(int); int unused(void) { return lost(1); } kernel void k(void) {}", "").is_ok());
}

#[test]
fn limits_are_named() {
    let calls = (1..40).map(|n| format!("int f{n}(int x) {{ return f{0}(f{0}(x)); }}", n - 1)).collect::<String>();
    let source = format!("int f0(int x) {{ return x * x; }} {calls} kernel void k(global int *o) {{ *o = f39(*o); }}");
    assert_fails(&source, "", "instructions");
    assert_fails("kernel void k(global int *o) { int a[1 << 30]; *o = a[*o]; }", "", "private memory");
    assert_fails("int a[1 << 30]; kernel void k(global int *o) { *o = a[*o]; }", "-cl-std=CL2.0", "variables are over");
    assert_fails(&format!("constant int x = {}1{};", "(".repeat(9000), ")".repeat(9000)), "", "nesting");
}

#[test]
fn a_compiler_that_dies_fails_one_build() {
    assert_fails("#pragma clang __debug crash", "", "the compiler crashed");
    assert_fails("#pragma clang __debug llvm_fatal_error", "", "internal compiler error");
    assert!(build("kernel void k(void) { (void)__TIME__; }", "").is_ok());
}

#[test]
fn a_compiler_that_is_killed_fails_one_build() {
    weft_tests::in_child(&[], || {
        // SAFETY: it has no precondition.
        let children = format!("/proc/self/task/{}/children", unsafe { libc::gettid() });
        let killer = std::thread::spawn(move || {
            loop {
                if let Ok(compiler) = std::fs::read_to_string(&children).unwrap().trim().parse() {
                    // SAFETY: the process is this one's only child.
                    return unsafe { libc::kill(compiler, libc::SIGKILL) };
                }
            }
        });
        let endless = (0..60).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect::<String>();
        assert_fails(&format!("#define M0\n{endless}M60"), "", "the compiler process died (signal: 9");
        assert_eq!(killer.join().unwrap(), 0);
        assert!(build("kernel void k(void) { (void)__TIME__; }", "").is_ok());
    });
}

#[test]
fn objects_and_libraries_link() {
    let header = |name: &str, text: &str| Header { name: name.into(), text: text.into() };
    let headers = [header("lib/a.h", "#include \"../b.h\"\n"), header("b.h", "int f(void);"), header("b.h", "#error")];
    let object = |source: &str| compile(Input::Source(source.as_bytes()), &headers, b"").unwrap();
    let user = object("#include <lib/a.h>\nkernel void k(global int *o) { *o = f(); }");
    let library = link(&[object("int f(void) { return 1; }").binary()], b"-create-library").unwrap();
    assert_eq!((user.binary().kind(), library.binary().kind()), (BinaryType::Object, BinaryType::Library));
    assert!(link(&[user.binary()], b"").is_err());
    assert!(link(&[user.binary(), library.binary(), library.binary()], b"").is_err());

    let saved = link(&[user.binary(), library.binary()], b"").unwrap().binary().to_bytes();
    let loaded = weft_program::build(Input::Binary(&Binary::parse(&saved).unwrap()), b"").unwrap();
    assert_eq!((loaded.kernels()[0].info().name.as_str(), loaded.binary().to_bytes()), ("k", saved));
}

#[test]
fn program_scope_variables_become_one_block() {
    let source = "constant int table[2] = {5, 6}; constant int apart = 1; constant int *p = table + 1; int zeros[100];
        kernel void k(global int *o) { *o = *p + zeros[*o] + *(&apart + *o); }";
    let program = build(source, "-cl-std=CL2.0").unwrap();
    let mut block = vec![0; program.globals().size as usize];
    program.globals().initialise(&mut block);
    assert_eq!((block.len(), &block[..8]), (416, &[5, 0, 0, 0, 6, 0, 0, 0][..]));
    assert_eq!(block[8..16], (block.as_ptr() as u64 + 4).to_ne_bytes());
}

#[test]
fn cxx_constructors_run_at_build_time() {
    let source = "struct C { int v; C(int n) : v(n * 2) {} }; C c(21);
        template <class T> T get(T &x) { return x; } kernel void k(global int *o) { *o = get<int>(c.v); }";
    let program = build(source, "-cl-std=CLC++2021").unwrap();
    assert_eq!((program.kernels().len(), &program.globals().bytes[..]), (1, &[42][..]));
}

#[test]
fn null_reservations_compile() {
    let source =
        "kernel void k(read_only pipe int p, global int *o) { *o = is_valid_reserve_id(CLK_NULL_RESERVE_ID); }";
    assert_eq!(kernel(source, "-cl-std=CL2.0").name, "k");
}

#[test]
fn edited_and_shadowing_headers_are_noticed() {
    let root = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("headers {}", std::process::id()));
    let options = format!("-I \"{0}/first\" -I \"{0}/second\"", root.display());
    for (directory, name) in [("second", "a"), ("second", "b"), ("first", "c")] {
        std::fs::create_dir_all(root.join(directory)).unwrap();
        std::fs::write(root.join(directory).join("name.h"), format!("#define NAME {name}")).unwrap();
        assert_eq!(kernel("#include \"name.h\"\nkernel void NAME(void) {}", &options).name, name);
    }
    std::fs::remove_dir_all(root).unwrap();
}
