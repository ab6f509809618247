//! Turns OpenCL C or C++ for OpenCL into front-end IR.

use crate::files::{PRELUDE_NAME, Sources};
use crate::limits::BRACKET_DEPTH;
use crate::metadata;
use weft_abi::dependency::Dependency;
use weft_abi::extensions::{FEATURES, language_extensions};
use weft_abi::protocol::{Header, Options, Standard};
use weft_llvm::sys::LLVMLinkage;
use weft_llvm::{Context, Module, clang, opaque_types_to_pointers};

/// `-O2` only chooses what clang emits, such as the bodies of `inline` functions. No pass runs.
const ARGUMENTS: &str = "-triple spir64-unknown-unknown -O2 -disable-llvm-passes -disable-llvm-verifier -fwrapv \
    -relaxed-aliasing -no-enable-noundef-analysis -fdeclare-opencl-builtins -cl-kernel-arg-info \
    -fno-finite-loops -fno-threadsafe-statics -nostdsysteminc -nobuiltininc -ferror-limit 50 -I. \
    -U__SPIR -U__SPIR__ -U__SPIR64 -U__SPIR64__ -D__WEFT__=1 -D__OPENCL_VERSION__=310 -DCL_VERSION_3_1=310";
const SOURCE_NAME: &[u8] = b"<source>";
/// Errors in recent clang that GPU drivers let pass.
const LENIENCE: [&str; 3] = ["incompatible-pointer-types", "int-conversion", "implicit-int"];

pub struct Unit {
    pub module: Module,
    pub log: String,
    pub dependencies: Option<Vec<Dependency>>,
}

/// Fails with the build log.
pub fn compile(context: &Context, text: &[u8], headers: &[Header], options: &Options) -> Result<Unit, String> {
    let text = without_joining_marks(text);
    let name = options.source_name.as_deref().unwrap_or(SOURCE_NAME);
    let mut sources = Sources::new(name, &text, headers);
    let clang::Output { module, log } = clang::compile(context, &arguments(options, name), &mut sources);
    let module = opaque_types_to_pointers(module.ok_or_else(|| log.clone())?);
    let module = module.map_err(|reason| format!("{log}error: unsupported use of an opaque type: {reason}\n"))?;
    // C99 lets an `inline` function go undefined, but every OpenCL compiler inlines it.
    for function in module.functions().filter(|&f| metadata::linkage(f) == LLVMLinkage::LLVMAvailableExternallyLinkage)
    {
        metadata::set_linkage(function, LLVMLinkage::LLVMLinkOnceODRLinkage);
    }
    if options.debug {
        metadata::mark_for_debugger(&module);
    }
    Ok(Unit { module, log, dependencies: sources.into_dependencies() })
}

fn arguments(options: &Options, name: &[u8]) -> Vec<Vec<u8>> {
    let language = match options.standard {
        Standard::C10 => "-cl-std=CL1.0 -x cl",
        Standard::C11 => "-cl-std=CL1.1 -x cl",
        Standard::C12 => "-cl-std=CL1.2 -x cl",
        Standard::C20 => "-cl-std=CL2.0 -x cl",
        Standard::C30 => "-cl-std=CL3.0 -x cl",
        // All that 3.1 adds are extensions that are always on.
        Standard::C31 => "-cl-std=CL3.0 -x cl -U__OPENCL_C_VERSION__ -D__OPENCL_C_VERSION__=310",
        Standard::Cxx10 => "-cl-std=CLC++1.0 -x clcpp",
        Standard::Cxx2021 => "-cl-std=CLC++2021 -x clcpp",
    };
    let mut text =
        format!("{ARGUMENTS} {language} -fbracket-depth {BRACKET_DEPTH} -include {PRELUDE_NAME} -cl-ext=-all");
    text.extend(language_extensions().chain(FEATURES.iter().copied()).map(|name| format!(",+{name}")));
    // clang defines only the macros that it knows, and only from the version that brought them.
    text.extend(language_extensions().map(|name| format!(" -D{name}=1")));
    if !options.clang.iter().any(|argument| argument == b"-Werror") {
        text.extend(LENIENCE.map(|warning| format!(" -Wno-error={warning}")));
    }
    text += match (options.debug, options.lines) {
        (true, _) => " -debug-info-kind=limited -dwarf-version=4",
        (_, true) => " -debug-info-kind=line-tables-only -dwarf-version=4",
        _ => " -discard-value-names",
    };
    let own = text.split_whitespace().map(Vec::from);
    own.chain(options.clang.iter().cloned()).chain([name.into()]).collect()
}

/// A program pasted together from files may hold their byte order marks and terminating NULs.
fn without_joining_marks(text: &[u8]) -> Vec<u8> {
    let mut clean = Vec::with_capacity(text.len());
    for piece in text.split(|&byte| byte == 0).flat_map(|piece| piece.split_inclusive(|&byte| byte == b'\n')) {
        clean.extend_from_slice(piece.strip_prefix(b"\xef\xbb\xbf").unwrap_or(piece));
    }
    clean
}
