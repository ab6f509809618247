//! Compiles a kernel for a debugger: clang's own functions, unoptimised, with their variables in memory.

use crate::builder::Builder;
use crate::files::Sources;
use crate::metadata::{self, LOCAL_SPACE};
use std::fmt::Write;
use std::mem::offset_of;
use weft_abi::kernel::{ArgumentKind, KernelInfo};
use weft_abi::launch::{ENTRY_SYMBOL, LaunchHeader};
use weft_abi::protocol::Generate;
use weft_abi::variant::{Isa, Unit, VariantInfo};
use weft_llvm::sys::LLVMOpcode::*;
use weft_llvm::{Context, Module, OptLevel, TargetMachine, Value, attributes, clang};

/// Beside the private variables, a stack holds unoptimised temporaries and the runtime's `printf`.
const SPARE_STACK_BYTES: u64 = 256 << 10;
/// clang's name for a kernel's body. The kernel itself only calls that.
const BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// An object file. `None` if the kernel needs something that only vectorised code has, such as sub-group exchanges.
pub fn generate(
    program: &Module,
    kernel: &KernelInfo,
    job: &Generate,
) -> Result<Option<(Vec<u8>, VariantInfo)>, String> {
    let module = without_address_classes(program)?;
    let name = [BODY_PREFIX, &kernel.name].concat();
    let name = if module.function(&name).is_some() { &name } else { &kernel.name };
    metadata::isolate(&module, name)?;
    let function = module.function(name).expect("the kernel is kept");
    function.set_name("__weft_kernel");
    // The caller copies structs.
    attributes::remove_from_parameters(function, "byval");
    let call = Module::parse_text(module.context(), &call_text(function, kernel))?;

    let features = if job.isa >= Isa::Avx2 { "+avx2,+fma,+f16c" } else { "" };
    let machine = TargetMachine::new("x86-64", features, OptLevel::None)?;
    let local_size = offset_of!(LaunchHeader, local_size) as u32;
    let sizes = job.variant.known_words.iter().filter(|(at, _)| [0, 8, 16].contains(&at.wrapping_sub(local_size)));
    let items: u64 = sizes.map(|&(_, size)| u64::from(size)).product();
    let item_bytes = (2 * kernel.private_bytes + SPARE_STACK_BYTES).next_multiple_of(4096);
    let driver = driver(module.context(), kernel, job.isa, item_bytes, items * item_bytes)?;
    [&module, &call, &driver].into_iter().for_each(|part| machine.adopt(part));
    [call, driver].into_iter().try_for_each(|part| module.link(part))?;
    if !make_native(&module) {
        return Ok(None);
    }
    metadata::isolate(&module, ENTRY_SYMBOL)?;
    module.run_passes("function(lower-expect,lower-constant-intrinsics)", None)?;
    module.verify()?;
    let unit = if kernel.sees_groups { Unit::Groups } else { Unit::Items };
    let info = VariantInfo { unit, granule: [1; 3], scratch_bytes: items * item_bytes, ordered: true, schedules: 1 };
    Ok(Some((machine.emit_object(&module)?, info)))
}

/// gdb cannot follow the locations that name an address space. Bodies also get their kernels' names.
fn without_address_classes(program: &Module) -> Result<Module, String> {
    let mut text = String::new();
    for line in program.to_string().split_inclusive('\n') {
        let mut line = line.to_owned();
        if line.starts_with('!') || line.trim_start().starts_with("#dbg_") {
            for space in 0..=metadata::GENERIC_SPACE {
                let step = format!("DW_OP_constu, {space}, DW_OP_swap, DW_OP_xderef");
                line = line.replace(&format!("{step}, "), "").replace(&step, "");
            }
            line = line.replace(&format!("ame: \"{BODY_PREFIX}"), "ame: \"");
        }
        text += &line;
    }
    Module::parse_text(&Context::new(), &text)
}

/// A module whose function calls the kernel with the arguments in the launch block.
fn call_text(function: Value, kernel: &KernelInfo) -> String {
    let (mut body, mut types, mut arguments) = (String::new(), Vec::new(), Vec::new());
    for (argument, parameter) in kernel.arguments.iter().zip(function.params()) {
        let (ty, name) = (parameter.ty(), format!("%a{}", argument.offset));
        _ = writeln!(body, "{name}.at = getelementptr i8, ptr %launch, i64 {}", argument.offset);
        _ = match argument.kind {
            ArgumentKind::Image(_) => writeln!(body, "{name} = addrspacecast ptr {name}.at to {ty}"),
            ArgumentKind::Local => writeln!(
                body,
                "{name}.offset = load i64, ptr {name}.at\n{name}.start = getelementptr i8, ptr %local, i64 {name}.offset\n\
                 {name} = addrspacecast ptr {name}.start to {ty}"
            ),
            ArgumentKind::Value { size } if ty.address_space().is_some() => writeln!(
                body,
                "{name} = alloca [{size} x i8], align 128\n\
                 call void @llvm.memcpy(ptr {name}, ptr {name}.at, i64 {size}, i1 false)"
            ),
            _ => writeln!(body, "{name} = load {ty}, ptr {name}.at, align 8"),
        };
        types.push(ty.to_string());
        arguments.push(format!("{ty} {name}"));
    }
    let (types, arguments) = (types.join(", "), arguments.join(", "));
    format!(
        "declare void @__weft_kernel({types})\n\
         define void @__weft_call_kernel(ptr %launch, ptr %local) uwtable {{\n\
         {body}call void @__weft_kernel({arguments})\nret void\n}}\n"
    )
}

fn driver(
    context: &Context,
    kernel: &KernelInfo,
    isa: Isa,
    item_bytes: u64,
    scratch_bytes: u64,
) -> Result<Module, String> {
    let macros = [
        ("GLOBAL_SIZE", offset_of!(LaunchHeader, global_size)),
        ("GLOBAL_OFFSET", offset_of!(LaunchHeader, global_offset)),
        ("LOCAL_SIZE", offset_of!(LaunchHeader, local_size)),
        ("GROUP_COUNT", offset_of!(LaunchHeader, group_count)),
        ("WORK_DIM", offset_of!(LaunchHeader, work_dim)),
        ("HOST_CALL", offset_of!(LaunchHeader, host_call)),
        ("HOST_CONTEXT", offset_of!(LaunchHeader, host_context)),
        ("SEES_GROUPS", kernel.sees_groups.into()),
        ("SUB_GROUP_SIZE", kernel.sub_group_size() as usize),
        ("HAS_FMA", (isa >= Isa::Avx2).into()),
        ("ITEM_BYTES", item_bytes as usize),
        ("SCRATCH_BYTES", scratch_bytes as usize),
    ];
    let macros = macros.map(|(name, value)| format!("-D{name}={value}")).join(" ");
    let arguments = format!(
        "-triple x86_64-unknown-linux-gnu -pic-level 2 -funwind-tables=2 -disable-llvm-passes -nostdsysteminc \
         -nobuiltininc -w -DENTRY={ENTRY_SYMBOL} {macros} -x c driver.c"
    );
    let mut sources = Sources::new(b"driver.c", include_bytes!("driver.c"), &[]);
    let output = clang::compile(context, &arguments.split_whitespace().collect::<Vec<_>>(), &mut sources);
    output.module.ok_or(output.log)
}

/// Turns what is particular to OpenCL into plain C. False if something is left.
fn make_native(module: &Module) -> bool {
    let builder = Builder::new(module);
    for function in module.functions() {
        metadata::use_c_convention(function);
        if let Some(name) = function.name().strip_prefix("__weft_libm_") {
            function.set_name(name);
        }
        for instruction in function.instructions() {
            if let Some(opcode @ (LLVMSDiv | LLVMSRem | LLVMUDiv | LLVMURem)) = instruction.opcode() {
                guard_division(&builder, instruction, matches!(opcode, LLVMSDiv | LLVMSRem));
            }
        }
    }
    // One thread runs a whole group.
    module
        .globals()
        .filter(|variable| variable.ty().address_space() == Some(LOCAL_SPACE))
        .for_each(metadata::make_thread_local);
    !module
        .functions()
        .chain(module.globals())
        .any(|value| value.is_declaration() && value.name().starts_with("__weft_"))
}

/// Divides by 1 where the processor would trap.
fn guard_division(builder: &Builder, division: Value, signed: bool) {
    builder.move_before(division);
    let (dividend, divisor) = (division.operand(0), division.operand(1));
    let (zero, minus_one) = (builder.zero(divisor.ty()), builder.ones(divisor.ty()));
    let mut traps = builder.equal(divisor, zero);
    if signed {
        // Only zero and the least number are their own negatives.
        let least = builder.equal(dividend, builder.binary(LLVMSub, zero, dividend));
        traps = builder.binary(LLVMOr, traps, builder.binary(LLVMAnd, least, builder.equal(divisor, minus_one)));
    }
    builder.set_operand(division, 1, builder.select(traps, builder.binary(LLVMSub, zero, minus_one), divisor));
}
