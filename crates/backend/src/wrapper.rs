//! The function that calls a kernel with the arguments in the launch block, or with their known values.
//!
//! Its parameters are the kernel's pieces of memory, so that LLVM knows which of them cannot overlap.

use crate::facts::Facts;
use std::fmt::Write;
use std::mem::offset_of;
use weft_abi::image::ImageView;
use weft_abi::kernel::{ArgumentKind, KernelInfo};
use weft_abi::launch::LaunchHeader;
use weft_abi::variant::Variant;
use weft_llvm::Value;
use weft_spmd::ir::Root;

pub const WRAPPER: &str = "__weft_wrapper";
/// The kernel is given this name, which needs no quoting.
pub const WRAPPED: &str = "__weft_kernel";

pub const DECLARATIONS: &str = "
declare i32 @__weft_launch_32(i32) memory(none) nounwind willreturn speculatable
declare i64 @__weft_launch_64(i32) memory(none) nounwind willreturn speculatable
";

/// An instruction that gives 32 or 64 bits of the launch block.
pub fn launch_value(bits: u32, offset: u32, known: Option<u64>) -> String {
    match known {
        Some(value) => format!("add i{bits} {value}, 0"),
        None => format!("call i{bits} @__weft_launch_{bits}(i32 {offset})"),
    }
}

/// The text of the wrapper's module, and what each of its parameters points to.
pub fn wrap(function: Value, kernel: &KernelInfo, variant: &Variant) -> (String, Vec<Root>) {
    let (mut body, mut parameters, mut roots, mut arguments) = (String::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, (argument, parameter)) in kernel.arguments.iter().zip(function.params()).enumerate() {
        let (ty, offset, name) = (parameter.ty(), argument.offset, format!("%a{index}"));
        let facts = variant.memory.get(index).copied().unwrap_or_default();
        let global = |launch_offset| Root::Global { launch_offset, small: facts.small, exclusive: facts.exclusive };
        let mut take_memory = |body: &mut String, ty: &str, name: &str, root: Root| {
            parameters.push(format!("{ty} {}{name}", if root.is_exclusive() { "noalias " } else { "" }));
            // Once LLVM has lost sight of a pointer, it takes a barrier to change what is there.
            let _ =
                writeln!(body, "{name}.out = ptrtoint {ty} {name} to i64\ncall void @__weft_escape(i64 {name}.out)");
            roots.push(root);
        };
        match argument.kind {
            ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Pipe => {
                take_memory(&mut body, &ty.to_string(), &name, global(offset));
            }
            ArgumentKind::Local => {
                take_memory(&mut body, &ty.to_string(), &name, local_argument(kernel, index, variant))
            }
            ArgumentKind::Sampler | ArgumentKind::Queue => {
                let known = variant.word(offset).filter(|_| argument.kind == ArgumentKind::Sampler).map(u64::from);
                let _ = writeln!(
                    body,
                    "{name}.bits = {}\n{name} = inttoptr i64 {name}.bits to {ty}",
                    launch_value(64, offset, known)
                );
            }
            ArgumentKind::Image(_) => {
                const { assert!(offset_of!(ImageView, data) == 0) };
                take_memory(&mut body, "ptr addrspace(1)", &format!("{name}.data"), global(offset));
                copy_words(&mut body, &name, offset, 8..argument.kind.launch_bytes(), variant);
                let _ = writeln!(body, "store ptr addrspace(1) {name}.data, ptr {name}.copy");
                let _ = writeln!(body, "{name} = addrspacecast ptr {name}.copy to {ty}");
            }
            ArgumentKind::Value { size } => {
                copy_words(&mut body, &name, offset, 0..size.next_multiple_of(4), variant);
                let _ = match ty.address_space() {
                    Some(_) => writeln!(body, "{name} = getelementptr i8, ptr {name}.copy, i64 0"),
                    None => writeln!(body, "{name} = load {ty}, ptr {name}.copy"),
                };
            }
        }
        arguments.push((ty, name));
    }
    let types: Vec<_> = arguments.iter().map(|(ty, _)| ty.to_string()).collect();
    let arguments: Vec<_> = arguments.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
    let text = format!(
        "{DECLARATIONS}declare void @__weft_escape(i64) nounwind willreturn\n\
         declare spir_func void @{WRAPPED}({})\n\
         define void @{WRAPPER}({}) convergent nounwind \"no-builtins\" {{\n{body}call spir_func void @{WRAPPED}({}) convergent\nret void\n}}\n",
        types.join(", "),
        parameters.join(", "),
        arguments.join(", "),
    );
    (text, roots)
}

/// A `local` argument of known size is treated as a local array.
fn local_argument(kernel: &KernelInfo, index: usize, variant: &Variant) -> Root {
    let launch_offset = kernel.arguments[index].offset;
    let next = kernel.arguments[index + 1..].iter().find(|argument| argument.kind == ArgumentKind::Local);
    let end = next.map_or(offset_of!(LaunchHeader, local_argument_bytes) as u32, |next| next.offset);
    match (variant.word(launch_offset), variant.word(end)) {
        (Some(start), Some(end)) if start < end => Root::Local { bytes: (end - start).into() },
        _ => Root::LocalArgument { launch_offset },
    }
}

/// Fills `bytes` of a private copy of the argument at `offset`.
fn copy_words(body: &mut String, name: &str, offset: u32, bytes: std::ops::Range<u32>, variant: &Variant) {
    let _ = writeln!(body, "{name}.copy = alloca [{} x i8], align 128", bytes.end);
    for at in bytes.step_by(4) {
        let word = launch_value(32, offset + at, variant.word(offset + at).map(u64::from));
        let _ = writeln!(body, "{name}.w{at} = {word}\n{name}.p{at} = getelementptr i8, ptr {name}.copy, i64 {at}");
        let _ = writeln!(body, "store i32 {name}.w{at}, ptr {name}.p{at}");
    }
}
