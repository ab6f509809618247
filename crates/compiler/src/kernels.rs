//! Describes each kernel to the runtime, and lays out its launch block.

use crate::blocks::is_block_kernel;
use crate::call_graph::CallGraph;
use crate::limits::{ARGUMENT_BYTES, INSTRUCTIONS, PRIVATE_BYTES};
use crate::metadata::{self, CONSTANT_SPACE, GLOBAL_SPACE, LOCAL_SPACE, attached};
use weft_abi::kernel::{Access, Argument, ArgumentKind, ImageKind, KernelInfo, SUB_GROUP_SIZES};
use weft_abi::launch::LaunchHeader;
use weft_llvm::sys::LLVMTypeKind;
use weft_llvm::{DataLayout, Module, Type, Value, attributes};

/// Watching more of a large struct would slow every launch.
const MAX_INTEGER_WORDS: usize = 96;

/// Requires: the built-ins are linked.
pub fn describe(module: &Module) -> Result<Vec<KernelInfo>, String> {
    let mut calls = CallGraph::new(module.data_layout());
    let kernels = module.functions().filter(|&function| metadata::is_kernel(function));
    kernels
        .map(|kernel| {
            describe_one(kernel, module.data_layout(), &mut calls)
                .map_err(|why| format!("kernel '{}': {why}", kernel.name()))
        })
        .collect()
}

fn describe_one(kernel: Value, layout: DataLayout, calls: &mut CallGraph) -> Result<KernelInfo, String> {
    let reach = calls.reach(kernel)?;
    if reach.instructions > INSTRUCTIONS {
        return Err(format!("with its calls inlined it is over the limit of {INSTRUCTIONS} instructions"));
    }
    if reach.private_bytes > PRIVATE_BYTES {
        return Err(format!("its private memory is over the limit of {} MiB", PRIVATE_BYTES >> 20));
    }
    let required_sub_group_size = integers(kernel, "intel_reqd_sub_group_size").first().copied();
    if let Some(size) = required_sub_group_size.filter(|size| !SUB_GROUP_SIZES.contains(size)) {
        return Err(format!("the sub-group size {size} is not one of {SUB_GROUP_SIZES:?}"));
    }
    let local_bytes = reach.local_variables.iter().fold(0u64, |bytes, &variable| {
        let size = variable.value_type().map_or(0, |ty| layout.size(ty));
        bytes.checked_next_multiple_of(metadata::variable_alignment(variable)).unwrap_or(u64::MAX).saturating_add(size)
    });
    let mut info = KernelInfo {
        name: kernel.name(),
        attributes: attribute_text(kernel),
        required_local_size: integers(kernel, "reqd_work_group_size").try_into().ok(),
        required_sub_group_size,
        uniform_groups: attributes::text(kernel, "uniform-work-group-size").is_some_and(|value| value != "false"),
        local_bytes,
        private_bytes: reach.private_bytes,
        sees_groups: reach.sees_groups || !reach.local_variables.is_empty(),
        calls_host: reach.calls_host,
        is_block: is_block_kernel(kernel),
        launch_bytes: size_of::<LaunchHeader>() as u32,
        ..KernelInfo::default()
    };
    match info.is_block {
        true => add_block_arguments(kernel, &mut info),
        false => add_arguments(kernel, layout, &mut info)?,
    }
    Ok(info)
}

fn add_block_arguments(kernel: Value, info: &mut KernelInfo) {
    for index in 0..kernel.params().count() {
        let kind = if index == 0 { ArgumentKind::Global } else { ArgumentKind::Local };
        let (name, type_name, access) = (String::new(), String::new(), Access::None);
        let (offset, [is_const, is_restrict, is_volatile]) = (info.launch_bytes, [false; 3]);
        info.arguments.push(Argument { kind, offset, name, type_name, access, is_const, is_restrict, is_volatile });
        info.launch_bytes += kind.launch_bytes();
        info.sees_groups |= kind == ArgumentKind::Local;
    }
}

fn add_arguments(kernel: Value, layout: DataLayout, info: &mut KernelInfo) -> Result<(), String> {
    let columns = ["name", "type", "base_type", "type_qual", "access_qual"];
    let columns = columns.map(|column| attached(kernel, &format!("kernel_arg_{column}")));
    if columns.iter().any(|column| column.len() != kernel.params().count()) {
        return Err("an argument has a type that cannot be passed, such as an empty struct".to_owned());
    }
    for (index, parameter) in kernel.params().enumerate() {
        let [name, type_name, base_type, qualifiers, access] = columns.each_ref().map(|all| metadata::text(all[index]));
        let has = |qualifier| qualifiers.split(' ').any(|word| word == qualifier);
        let value_type = attributes::by_value_type(kernel, index).unwrap_or(parameter.ty());
        if layout.size(value_type).saturating_add(info.launch_bytes.into()) > ARGUMENT_BYTES {
            return Err(format!("its arguments are over the limit of {} KiB", ARGUMENT_BYTES >> 10));
        }
        let kind = match value_type.address_space() {
            None => ArgumentKind::Value { size: layout.size(value_type) as u32 },
            Some(_) if has("pipe") => ArgumentKind::Pipe,
            Some(GLOBAL_SPACE) => opaque_kind(&base_type).unwrap_or(ArgumentKind::Global),
            Some(CONSTANT_SPACE) => ArgumentKind::Constant,
            Some(LOCAL_SPACE) => ArgumentKind::Local,
            Some(_) => return Err(format!("argument '{name}' points to private or generic memory")),
        };
        let access = match access.as_str() {
            "read_only" => Access::ReadOnly,
            "write_only" => Access::WriteOnly,
            "read_write" => Access::ReadWrite,
            _ => Access::None,
        };
        let offset = info.launch_bytes;
        add_integer_words(layout, value_type, offset, &mut info.integer_words);
        info.launch_bytes += kind.launch_bytes();
        info.sees_groups |= kind == ArgumentKind::Local;
        let [is_const, is_restrict, is_volatile] = ["const", "restrict", "volatile"].map(has);
        info.arguments.push(Argument { kind, offset, name, type_name, access, is_const, is_restrict, is_volatile });
    }
    Ok(())
}

fn opaque_kind(type_name: &str) -> Option<ArgumentKind> {
    Some(ArgumentKind::Image(match type_name {
        "sampler_t" => return Some(ArgumentKind::Sampler),
        "queue_t" => return Some(ArgumentKind::Queue),
        "image1d_t" => ImageKind::Image1d,
        "image1d_array_t" => ImageKind::Image1dArray,
        "image1d_buffer_t" => ImageKind::Image1dBuffer,
        "image2d_t" | "image2d_depth_t" => ImageKind::Image2d,
        "image2d_array_t" | "image2d_array_depth_t" => ImageKind::Image2dArray,
        "image3d_t" => ImageKind::Image3d,
        _ => return None,
    }))
}

fn add_integer_words(layout: DataLayout, ty: Type, offset: u32, words: &mut Vec<u32>) {
    let members = match ty.kind() {
        LLVMTypeKind::LLVMIntegerTypeKind => {
            for word in (offset & !3..offset + layout.size(ty) as u32).step_by(4) {
                if words.last() < Some(&word) && words.len() < MAX_INTEGER_WORDS {
                    words.push(word);
                }
            }
            0
        }
        LLVMTypeKind::LLVMStructTypeKind => ty.subtypes().len() as u64,
        _ => ty.elements().map_or(0, |(_, length)| length.min(4 * MAX_INTEGER_WORDS as u64)),
    };
    for (member, start) in (0..members as i64).map(|index| layout.member(ty, index)) {
        add_integer_words(layout, member, offset + start as u32, words);
    }
}

fn integers(kernel: Value, name: &str) -> Vec<u32> {
    attached(kernel, name).into_iter().filter_map(|operand| Some(operand.as_integer()? as u32)).collect()
}

/// The text of `CL_KERNEL_ATTRIBUTES`.
fn attribute_text(kernel: Value) -> String {
    let sizes = ["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"].map(|name| {
        let values: Vec<_> = integers(kernel, name).iter().map(u32::to_string).collect();
        (!values.is_empty()).then(|| format!("{name}({})", values.join(",")))
    });
    sizes.into_iter().chain([vector_hint(kernel)]).flatten().collect::<Vec<_>>().join(" ")
}

fn vector_hint(kernel: Value) -> Option<String> {
    let [example, signed] = attached(kernel, "vec_type_hint").try_into().ok()?;
    let (scalar, lanes) = example.ty().elements().unwrap_or((example.ty(), 1));
    let sign = if scalar.integer_bits().is_some() && signed.as_integer()? == 0 { "u" } else { "" };
    let name = match scalar.integer_bits() {
        Some(8) => "char".to_owned(),
        Some(16) => "short".to_owned(),
        Some(32) => "int".to_owned(),
        Some(_) => "long".to_owned(),
        None => scalar.to_string(),
    };
    let lanes = if lanes > 1 { lanes.to_string() } else { String::new() };
    Some(format!("vec_type_hint({sign}{name}{lanes})"))
}
