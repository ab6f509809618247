//! What the work-items of a group or sub-group do together.

use super::Translated;
use super::atomic::ALL_MEMORY;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::Type;
use crate::{Result, Translator};
use rspirv::spirv::Op::{self, *};
use rspirv::spirv::{GroupOperation, Scope};

/// The name of a reduction's operation, and the sign of its operand.
fn folding(op: Op) -> Option<(&'static str, &'static str)> {
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", "s"),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", "s"),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => ("min", "s"),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => ("max", "s"),
        GroupUMin | GroupNonUniformUMin => ("min", "u"),
        GroupUMax | GroupNonUniformUMax => ("max", "u"),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", "s"),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", "s"),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", "s"),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", "s"),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", "s"),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", "s"),
        _ => return None,
    })
}

/// The name of a built-in that takes the operands after the scope, without its prefix, and their signs.
fn exchange(op: Op) -> Option<(&'static str, &'static str)> {
    Some(match op {
        GroupAll | GroupNonUniformAll => ("all", "s"),
        GroupAny | GroupNonUniformAny => ("any", "s"),
        GroupBroadcast | GroupNonUniformBroadcast => ("broadcast", "su"),
        GroupNonUniformElect => ("elect", ""),
        GroupNonUniformAllEqual => ("all_equal", "s"),
        GroupNonUniformBroadcastFirst => ("broadcast_first", "s"),
        GroupNonUniformBallot => ("ballot", "s"),
        GroupNonUniformInverseBallot => ("inverse_ballot", "u"),
        GroupNonUniformBallotBitExtract => ("ballot_bit_extract", "u"),
        GroupNonUniformBallotFindLSB => ("ballot_find_lsb", "u"),
        GroupNonUniformBallotFindMSB => ("ballot_find_msb", "u"),
        GroupNonUniformShuffle => ("shuffle", "su"),
        GroupNonUniformShuffleXor => ("shuffle_xor", "su"),
        GroupNonUniformShuffleUp => ("shuffle_up", "su"),
        GroupNonUniformShuffleDown => ("shuffle_down", "su"),
        GroupNonUniformRotateKHR => ("rotate", "ssu"),
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn group(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        if let Some((operation, signs)) = folding(instruction.op) {
            let span = ["reduce", "scan_inclusive", "scan_exclusive"][group_operation(instruction)?];
            let name = format!("{}_{span}_{operation}", self.group_prefix(instruction)?);
            let arguments = self.values_of(instruction.rest(2))?;
            return Ok(Some(self.builtin_on_truths(&name, signs, ty, &arguments)));
        }
        if let Some((name, signs)) = exchange(instruction.op) {
            return self.exchange(name, signs, instruction, ty).map(Some);
        }
        Ok(Some(match instruction.op {
            ControlBarrier => {
                let name = format!("{}_barrier", self.group_prefix(instruction)?);
                self.builtin(&name, "u", ty, &[Value::int(ALL_MEMORY)])
            }
            GroupNonUniformBallotBitCount => {
                let name = ["bit_count", "inclusive_scan", "exclusive_scan"][group_operation(instruction)?];
                let ballot = self.operand(instruction, 2)?;
                self.builtin(&format!("sub_group_ballot_{name}"), "u", ty, &[ballot])
            }
            GroupAsyncCopy => {
                let arguments = self.values_of(instruction.rest(1))?;
                self.builtin("async_work_group_strided_copy", "u", ty, &arguments)
            }
            GroupWaitEvents => {
                let arguments = self.values_of(instruction.rest(1))?;
                self.builtin("wait_group_events", "s", ty, &arguments)
            }
            SubgroupShuffleINTEL => self.with_operands::<2>("intel_sub_group_shuffle", "su", instruction, ty)?,
            SubgroupShuffleXorINTEL => self.with_operands::<2>("intel_sub_group_shuffle_xor", "su", instruction, ty)?,
            SubgroupShuffleUpINTEL => self.with_operands::<3>("intel_sub_group_shuffle_up", "ssu", instruction, ty)?,
            SubgroupShuffleDownINTEL => {
                self.with_operands::<3>("intel_sub_group_shuffle_down", "ssu", instruction, ty)?
            }
            SubgroupBlockReadINTEL | SubgroupImageBlockReadINTEL => {
                let signs = if instruction.op == SubgroupBlockReadINTEL { "u" } else { "s" };
                let arguments = self.values_of(instruction.operands)?;
                self.builtin(&format!("intel_sub_group_block_read{}", ty.lanes()), signs, ty, &arguments)
            }
            SubgroupBlockWriteINTEL => self.with_operands::<2>("intel_sub_group_block_write", "u", instruction, ty)?,
            SubgroupImageBlockWriteINTEL => {
                self.with_operands::<3>("intel_sub_group_block_write", "ssu", instruction, ty)?
            }
            _ => return Ok(None),
        }))
    }

    /// From the execution scope, which is the first operand.
    pub(super) fn group_prefix(&self, instruction: &Instruction) -> Result<&'static str> {
        match Scope::from_u32(self.integer(instruction.word(0)?)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("the execution scope is neither Workgroup nor Subgroup".to_owned()),
        }
    }

    fn exchange(&mut self, name: &str, signs: &str, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let prefix = self.group_prefix(instruction)?;
        let mut arguments = Vec::from_iter(instruction.rest(1).first().map(|&id| self.value(id)).transpose()?);
        // The others say which work-item: in 32 bits for a sub-group, and one `size_t` a dimension for a group.
        for place in self.values_of(instruction.rest(2))? {
            let place = self.resize(&place, if prefix == "sub_group" { 32 } else { 64 }, false);
            arguments.extend(self.split(&place)?);
        }
        let clustered = if name == "rotate" && arguments.len() == 3 { "clustered_" } else { "" };
        Ok(self.builtin_on_truths(&format!("{prefix}_{clustered}{name}"), signs, ty, &arguments))
    }
}

/// 0 to reduce, 1 for an inclusive scan and 2 for an exclusive one.
fn group_operation(instruction: &Instruction) -> Result<usize> {
    match instruction.choice(1, GroupOperation::from_u32)? {
        GroupOperation::Reduce | GroupOperation::ClusteredReduce => Ok(0),
        GroupOperation::InclusiveScan => Ok(1),
        GroupOperation::ExclusiveScan => Ok(2),
        other => Err(format!("{other:?} is not supported")),
    }
}
