//! Variables of the program, of a function, and those that tell a work-item where it is.

use crate::body::{Value, aligned};
use crate::instruction::Instruction;
use crate::types::{CONSTANT, INT, LOCAL, LONG, Type, address_space};
use crate::{Result, Translator};
use rspirv::spirv::{BuiltIn, Decoration, LinkageType};
use std::fmt::Write;

impl<'a> Translator<'a> {
    pub(crate) fn declare_variable(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let id = instruction.result;
        if self.annotations.has(id, Decoration::BuiltIn) {
            self.deferred.insert(id, *instruction);
            return Ok(());
        }
        let (pointer, space) = (self.ty(instruction.result_type)?, address_space(instruction, 0)?);
        let attributes = self.annotations.all(id, Decoration::LinkageAttributes).next();
        let imported = attributes.and_then(<[u32]>::last) == Some(&(LinkageType::Import as u32));
        let (symbol, linkage) = self.annotations.linkage(id, !imported);
        let (linkage, contents) = match instruction.rest(1) {
            _ if space == LOCAL => ("internal", "undef".into()),
            _ if imported => ("external", "".into()),
            [initial, ..] => (linkage, self.value(*initial)?.text),
            [] => (linkage, "zeroinitializer".into()),
        };
        let kind =
            if space == CONSTANT || self.annotations.has(id, Decoration::Constant) { "constant" } else { "global" };
        let alignment = aligned(self.alignment(id)?);
        let ty = pointer.target()?;
        _ = writeln!(self.text, "{symbol} = {linkage} addrspace({space}) {kind} {ty} {contents}{alignment}");
        self.values.insert(id, Value::new(&pointer, &symbol));
        self.symbols.insert(symbol, space);
        Ok(())
    }

    /// A variable in private memory. A built-in one is filled in for each function that reads it.
    pub(crate) fn private_variable(&mut self, instruction: &Instruction, pointer: &Type) -> Result<Value> {
        let ty = pointer.target()?;
        let address = self.allocate(&ty, self.alignment(instruction.result)?);
        let initial = match self.annotations.word(instruction.result, Decoration::BuiltIn) {
            Some(which) => Some(self.built_in_value(which, &ty)?),
            None => instruction.rest(1).first().map(|&id| self.value(id)).transpose()?,
        };
        if let Some(initial) = initial {
            self.store(&address, &initial, Default::default());
        }
        Ok(self.cast("addrspacecast", &address, pointer))
    }

    fn alignment(&self, variable: u32) -> Result<Option<u32>> {
        match self.annotations.word(variable, Decoration::AlignmentId) {
            Some(constant) => Ok(Some(self.integer(constant)? as u32)),
            None => Ok(self.annotations.word(variable, Decoration::Alignment)),
        }
    }

    fn built_in_value(&mut self, which: u32, ty: &Type) -> Result<Value> {
        use BuiltIn::*;
        let (name, lanes, scalar) = match BuiltIn::from_u32(which).ok_or("the built-in variable is unknown")? {
            GlobalInvocationId => ("get_global_id", 3, LONG),
            GlobalSize => ("get_global_size", 3, LONG),
            GlobalOffset => ("get_global_offset", 3, LONG),
            WorkgroupId => ("get_group_id", 3, LONG),
            NumWorkgroups => ("get_num_groups", 3, LONG),
            LocalInvocationId => ("get_local_id", 3, LONG),
            WorkgroupSize => ("get_local_size", 3, LONG),
            EnqueuedWorkgroupSize => ("get_enqueued_local_size", 3, LONG),
            GlobalLinearId => ("get_global_linear_id", 1, LONG),
            LocalInvocationIndex => ("get_local_linear_id", 1, LONG),
            WorkDim => ("get_work_dim", 1, INT),
            SubgroupSize => ("get_sub_group_size", 1, INT),
            SubgroupMaxSize => ("get_max_sub_group_size", 1, INT),
            NumSubgroups => ("get_num_sub_groups", 1, INT),
            NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", 1, INT),
            SubgroupId => ("get_sub_group_id", 1, INT),
            SubgroupLocalInvocationId => ("get_sub_group_local_id", 1, INT),
            SubgroupEqMask => ("get_sub_group_eq_mask", 1, INT.times(4)),
            SubgroupGeMask => ("get_sub_group_ge_mask", 1, INT.times(4)),
            SubgroupGtMask => ("get_sub_group_gt_mask", 1, INT.times(4)),
            SubgroupLeMask => ("get_sub_group_le_mask", 1, INT.times(4)),
            SubgroupLtMask => ("get_sub_group_lt_mask", 1, INT.times(4)),
            other => return Err(format!("the built-in variable {other:?} is not supported")),
        };
        if ty.bits() == 0 {
            return Err(format!("the variable for {name} is not a number"));
        }
        let read = |dimension: u32| {
            let arguments = Vec::from_iter((lanes > 1).then(|| Value::int(dimension)));
            let value = self.builtin(name, "u", &scalar, &arguments);
            self.resize(&value, ty.bits(), false)
        };
        let members: Vec<_> = (0..lanes).map(read).collect();
        Ok(if lanes > 1 { self.join(ty, &members) } else { members[0].clone() })
    }
}
