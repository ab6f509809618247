//! Makes a kernel check its own accesses and barriers. The result is vectorised like any other kernel.

mod origins;

use crate::builder::Builder;
use crate::call_graph::CallGraph;
use crate::metadata::{self, CONSTANT_SPACE, GENERIC_SPACE, LOCAL_SPACE};
use crate::source;
use origins::{NOT_LOCAL, Origins};
use weft_abi::kernel::{ArgumentKind, KernelInfo};
use weft_abi::launch::Service;
use weft_abi::protocol::{Options, Standard};
use weft_llvm::sys::{LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic, LLVMOpcode::*};
use weft_llvm::{Details, Module, Value, attributes};

const STATE_WORDS: u64 = 13;
/// Races are looked for in this much of a kernel's `local` arguments.
const WATCHED_ARGUMENT_BYTES: u64 = 256 << 10;
const LARGEST_CELL_BYTES: u64 = 16;

/// One of the one or two places in memory that an instruction touches.
struct Access {
    pointer: Value,
    bytes: Value,
    verb: &'static str,
    /// `None` for an atomic, which does not race.
    writes: Option<bool>,
    /// Both the address and the length are multiples of this.
    grain: u64,
}

/// Makes room in the launch block for the extent of each argument.
pub fn describe(kernel: &mut KernelInfo) {
    kernel.extents_offset = Some(kernel.launch_bytes);
    kernel.launch_bytes += 16 * kernel.arguments.len() as u32;
    kernel.calls_host = true;
}

/// A checked copy of a module that has only this kernel.
pub fn instrument(program: &Module, kernel: &KernelInfo) -> Result<Module, String> {
    let module = program.clone();
    module.functions().filter(|function| !function.is_declaration()).for_each(attributes::force_inlining);
    // No pass here may draw conclusions from an access being out of bounds.
    module.run_passes("always-inline,globaldce,function(unreachableblockelim,mem2reg)", None)?;
    let function = || module.function(&kernel.name).expect("the kernel is kept");
    let local_variables = CallGraph::new(module.data_layout()).reach(function())?.local_variables.clone();
    let has_local_arguments = kernel.arguments.iter().any(|argument| argument.kind == ArgumentKind::Local);
    let watched_bytes = kernel.local_bytes
        + LARGEST_CELL_BYTES * local_variables.len() as u64
        + if has_local_arguments { WATCHED_ARGUMENT_BYTES } else { 0 };

    let builder = Builder::new(&module);
    let all = function().instructions().flat_map(|instruction| accesses(&builder, instruction));
    let cell_bytes = all.filter(may_be_local).map(|access| access.grain).fold(LARGEST_CELL_BYTES, u64::min);
    let cells = watched_bytes.div_ceil(cell_bytes);
    // The work-items of a sub-group may order their accesses with its own barrier.
    let by_sub_group = module.function("__weft_sub_group_barrier").is_some();
    let has_barriers = module.function("__weft_barrier").is_some();
    module.link(support(&module, cells, cell_bytes, by_sub_group)?)?;

    let instructions: Vec<_> = function().instructions().collect();
    builder.move_before(instructions[0]);
    let shadow = (has_barriers || cells > 0).then(|| builder.words(1 + 2 * cells, LOCAL_SPACE));
    let (origins, state) = (Origins::new(&builder), builder.allocate(STATE_WORDS));
    let mut checker = Checker { builder: &builder, origins, kernel, state, shadow };
    checker.begin(function(), &local_variables);
    instructions.into_iter().for_each(|instruction| checker.check(instruction));
    metadata::isolate(&module, &kernel.name)?;
    weft_builtins::link(&module).map_err(|error| error.to_string())?;
    drop(builder);
    module.verify().map(|()| module)
}

fn support(module: &Module, cells: u64, cell_bytes: u64, by_sub_group: bool) -> Result<Module, String> {
    let actor = if by_sub_group { "get_sub_group_id()" } else { "get_local_linear_id()" };
    let service = Service::Report as u32;
    let macros = format!(
        "-DSTATE_WORDS={STATE_WORDS} -DCELLS={cells} -DCELL_BYTES={cell_bytes} -DACTOR={actor} -DREPORT_SERVICE={service}"
    );
    let clang = macros.split(' ').map(Vec::from).collect();
    let options = Options { standard: Standard::C30, clang, ..Options::default() };
    Ok(source::compile(module.context(), include_bytes!("support.cl"), &[], &options)?.module)
}

fn may_be_local(access: &Access) -> bool {
    access.writes.is_some() && matches!(access.pointer.ty().address_space(), Some(LOCAL_SPACE | GENERIC_SPACE))
}

fn accesses(builder: &Builder, instruction: Value) -> Vec<Access> {
    let operand = |index| instruction.operand(index);
    let single = |pointer, value: Value, verb, writes: bool| {
        let bytes = builder.module.data_layout().stored_size(value.ty());
        let grain = 1 << (bytes | instruction.alignment()).trailing_zeros();
        let writes = (instruction.ordering() == LLVMAtomicOrderingNotAtomic).then_some(writes);
        vec![Access { pointer, bytes: builder.long(bytes), verb, writes, grain }]
    };
    let block = |index, verb, writes| Access {
        pointer: operand(index),
        bytes: operand(2),
        verb,
        writes: Some(writes),
        grain: 1,
    };
    let callee = instruction.callee().map(Value::name).unwrap_or_default();
    match (instruction.opcode(), callee.strip_prefix("llvm.").and_then(|name| name.split('.').next())) {
        (Some(LLVMLoad), _) => single(operand(0), instruction, "reads", false),
        (Some(LLVMStore), _) => single(operand(1), operand(0), "writes", true),
        (Some(LLVMAtomicRMW | LLVMAtomicCmpXchg), _) => single(operand(0), operand(1), "updates", true),
        (_, Some("memcpy" | "memmove")) => vec![block(0, "writes", true), block(1, "reads", false)],
        (_, Some("memset")) => vec![block(0, "writes", true)],
        _ => Vec::new(),
    }
}

struct Checker<'a> {
    builder: &'a Builder<'a>,
    origins: Origins<'a>,
    kernel: &'a KernelInfo,
    state: Value,
    /// `None` if the kernel has neither barriers nor local memory.
    shadow: Option<Value>,
}

impl Checker<'_> {
    fn call(&self, name: &str, arguments: &[Value]) -> Value {
        let function = self.builder.module.function(&format!("__check_{name}")).expect("the support is linked");
        self.builder.call(function, arguments)
    }

    /// Finds the extents of the arguments and local variables, and lays those that are local end to end.
    fn begin(&mut self, function: Value, local_variables: &[Value]) {
        let builder = self.builder;
        let after = |start, size| {
            let end =
                builder.binary(LLVMAdd, builder.binary(LLVMAdd, start, size), builder.long(LARGEST_CELL_BYTES - 1));
            builder.binary(LLVMAnd, end, builder.long(LARGEST_CELL_BYTES.wrapping_neg()))
        };
        let mut local_end = builder.long(0);
        for &variable in local_variables {
            let start = local_end.as_integer().expect("variables have constant sizes");
            local_end = after(local_end, self.origins.add_variable(variable, start as u64).size);
        }
        let extents = self.kernel.extents_offset.expect("the kernel was described as checked");
        for (index, (argument, parameter)) in (0..).zip(self.kernel.arguments.iter().zip(function.params())) {
            let start = match argument.kind {
                ArgumentKind::Local => local_end,
                ArgumentKind::Global | ArgumentKind::Constant => builder.long(NOT_LOCAL),
                _ => continue,
            };
            let word = |at: u32| self.call("launch_word", &[builder.integer(32, (extents + 16 * index + at).into())]);
            let (offset, size) = (word(0), word(8));
            self.origins.add(parameter, &format!("argument {index} '{}'", argument.name), [offset, size, start]);
            if argument.kind == ArgumentKind::Local {
                local_end = after(start, size);
            }
        }
        self.call("begin", &[self.state]);
        self.shadow.into_iter().for_each(|shadow| _ = self.call("clear", &[shadow, local_end]));
    }

    fn site(&self, instruction: Value, deed: &str) -> Value {
        let place = metadata::place(instruction).map(|place| place + ": ").unwrap_or_default();
        self.builder.text(&format!("{place}kernel '{}'\t{deed}", self.kernel.name), CONSTANT_SPACE)
    }

    fn check(&mut self, instruction: Value) {
        let builder = self.builder;
        builder.move_before(instruction);
        if instruction.opcode() == Some(LLVMRet) {
            self.call("end", &[self.state]);
        } else if instruction.callee().is_some_and(|callee| callee.name() == "__weft_barrier") {
            let shadow = self.shadow.expect("a kernel with a barrier has one");
            self.call("barrier", &[self.state, self.site(instruction, "reaches a barrier"), shadow]);
        }
        let verdicts: Vec<_> =
            accesses(builder, instruction).iter().filter_map(|one| self.judge(instruction, one)).collect();
        if let Some(within) = verdicts.into_iter().reduce(|all, one| builder.binary(LLVMAnd, all, one)) {
            builder.make_conditional(instruction, within);
        }
    }

    /// Whether the access is within bounds. `None` if it always is, or nothing can tell.
    fn judge(&mut self, instruction: Value, access: &Access) -> Option<Value> {
        let (builder, origin) = (self.builder, self.origins.of(access.pointer));
        builder.move_before(instruction);
        let shadow = self.shadow.filter(|_| may_be_local(access) && origin.start != builder.long(NOT_LOCAL));
        let is_within = || {
            Some((0..=origin.size.as_integer()? - access.bytes.as_integer()?).contains(&origin.offset.as_integer()?))
        };
        if origin == self.origins.unknown || (shadow.is_none() && is_within() == Some(true)) {
            return None;
        }
        let amount = match access.bytes.as_integer() {
            Some(1) => "1 byte".to_owned(),
            Some(bytes) => format!("{bytes} bytes"),
            None => "a block".to_owned(),
        };
        let site = self.site(instruction, &format!("{} {amount}", access.verb));
        let bytes = builder.resize(access.bytes, origin.size.ty(), false);
        let common = [self.state, site, origin.object, origin.offset, origin.size, bytes];
        let within = self.call("bounds", &common);
        if let Some(shadow) = shadow {
            let writes = builder.integer(1, (access.writes == Some(true)).into());
            self.call("race", &[&common[..], &[within, shadow, origin.start, writes]].concat());
        }
        Some(within)
    }
}
