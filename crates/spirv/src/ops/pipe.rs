//! Pipes. The instructions' operands are the parameters of the functions that clang calls.

use super::Translated;
use crate::Translator;
use crate::instruction::Instruction;
use crate::types::Type;
use rspirv::spirv::Op::*;
use std::string::String;

impl Translator<'_> {
    pub(super) fn pipe(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        let (name, has_scope) = match instruction.op {
            ReadPipe => ("read_pipe_2", false),
            WritePipe => ("write_pipe_2", false),
            ReservedReadPipe => ("read_pipe_4", false),
            ReservedWritePipe => ("write_pipe_4", false),
            ReserveReadPipePackets => ("reserve_read_pipe", false),
            ReserveWritePipePackets => ("reserve_write_pipe", false),
            CommitReadPipe => ("commit_read_pipe", false),
            CommitWritePipe => ("commit_write_pipe", false),
            GetNumPipePackets => ("get_pipe_num_packets_ro", false),
            GetMaxPipePackets => ("get_pipe_max_packets_ro", false),
            GroupReserveReadPipePackets => ("reserve_read_pipe", true),
            GroupReserveWritePipePackets => ("reserve_write_pipe", true),
            GroupCommitReadPipe => ("commit_read_pipe", true),
            GroupCommitWritePipe => ("commit_write_pipe", true),
            IsValidReserveId => return self.with_operands::<1>("is_valid_reserve_id", "", instruction, ty).map(Some),
            _ => return Ok(None),
        };
        let prefix = if has_scope { format!("{}_", self.group_prefix(instruction)?) } else { String::new() };
        let arguments = self.values_of(instruction.rest(has_scope.into()))?;
        Ok(Some(self.call_library(&format!("__{prefix}{name}"), ty, &arguments)))
    }
}
