//! What a function reaches once all its calls are inlined. Refuses what cannot be inlined.

use crate::metadata::LOCAL_SPACE;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use weft_llvm::sys::{LLVMOpcode, core::LLVMIsAConstant, core::LLVMIsAGlobalValue};
use weft_llvm::{DataLayout, Module, Value};

#[derive(Default)]
pub struct Reach {
    pub local_variables: Vec<Value>,
    /// Along the deepest chain of calls.
    pub private_bytes: u64,
    pub instructions: u64,
    pub sees_groups: bool,
    pub calls_host: bool,
}

pub struct CallGraph {
    layout: DataLayout,
    /// `None` while a function is being visited.
    known: FxHashMap<Value, Option<Rc<Reach>>>,
}

impl CallGraph {
    pub fn new(layout: DataLayout) -> Self {
        Self { layout, known: FxHashMap::default() }
    }

    pub fn reach(&mut self, function: Value) -> Result<Rc<Reach>, String> {
        if let Some(known) = self.known.get(&function) {
            return known
                .clone()
                .ok_or_else(|| format!("'{}' calls itself, and OpenCL has no recursion", name(function)));
        }
        self.known.insert(function, None);
        let reach =
            Rc::new(if function.is_declaration() { primitive(&function.name()) } else { self.visit(function)? });
        self.known.insert(function, Some(reach.clone()));
        Ok(reach)
    }

    fn visit(&mut self, function: Value) -> Result<Reach, String> {
        let unsupported = |what| format!("'{}' uses {what}, which OpenCL does not have", name(function));
        let mut reach = Reach::default();
        let (mut deepest_call, mut variables) = (0, Vec::new());
        for instruction in function.instructions() {
            reach.instructions = reach.instructions.saturating_add(1);
            instruction.operands().for_each(|operand| globals_in(operand, &mut variables));
            match instruction.opcode() {
                Some(LLVMOpcode::LLVMAlloca) => {
                    let count =
                        instruction.operand(0).as_integer().ok_or_else(|| unsupported("a variable-length array"))?;
                    let size = instruction.value_type().map_or(0, |ty| self.layout.size(ty));
                    reach.private_bytes = reach.private_bytes.saturating_add(size.saturating_mul(count as u64));
                }
                Some(LLVMOpcode::LLVMCall) => {
                    let callee = instruction.callee().ok_or_else(|| unsupported("an indirect call or assembly"))?;
                    if instruction.called_type() != callee.value_type() {
                        return Err(format!("'{}' is called with types that it is not defined with", name(callee)));
                    }
                    let inner = self.reach(callee)?;
                    deepest_call = inner.private_bytes.max(deepest_call);
                    reach.instructions = reach.instructions.saturating_add(inner.instructions);
                    reach.sees_groups |= inner.sees_groups;
                    reach.calls_host |= inner.calls_host;
                    variables.extend(&inner.local_variables);
                }
                Some(LLVMOpcode::LLVMIndirectBr | LLVMOpcode::LLVMCallBr) => {
                    return Err(unsupported("a computed goto"));
                }
                _ => {}
            }
            for variable in variables.drain(..).filter(|variable| variable.ty().address_space() == Some(LOCAL_SPACE)) {
                if !reach.local_variables.contains(&variable) {
                    reach.local_variables.push(variable);
                }
            }
        }
        reach.private_bytes = reach.private_bytes.saturating_add(deepest_call);
        Ok(reach)
    }
}

/// A module with one kernel and what it reaches, so that the program's other kernels cost its variants nothing.
pub fn extract(program: &Module, kernel: &str) -> Result<Module, String> {
    let (mut pending, mut reached) = (Vec::from_iter(program.function(kernel)), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if reached.insert(value) {
            let parts = value.instructions().flat_map(Value::operands).chain(value.initializer());
            parts.for_each(|part| globals_in(part, &mut pending));
        }
    }
    let module = program.clone_part(reached);
    module.run_passes("strip-dead-prototypes", None).map(|()| module)
}

fn primitive(symbol: &str) -> Reach {
    let name = symbol.strip_prefix("__weft_").unwrap_or_default();
    let sees_groups =
        ["group_", "local_", "enqueued_", "sub_group_", "barrier"].iter().any(|start| name.starts_with(start));
    Reach { sees_groups, calls_host: name == "host_call", ..Reach::default() }
}

fn name(function: Value) -> String {
    function.name().trim_start_matches("__clang_ocl_kern_imp_").to_owned()
}

/// Adds the variables and functions whose addresses are part of `value`, if it is a constant.
pub fn globals_in(value: Value, found: &mut Vec<Value>) {
    if value.is(LLVMIsAGlobalValue) {
        found.push(value);
    } else if value.is(LLVMIsAConstant) {
        value.operands().for_each(|operand| globals_in(operand, found));
    }
}
