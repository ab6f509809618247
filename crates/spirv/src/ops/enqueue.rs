//! Device-side enqueue and its events.

use super::Translated;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::{ADDRESS, INT, LONG, Type};
use crate::{Result, Translator};
use rspirv::spirv::Op::*;
use std::string::String;

/// The runtime copies a literal that starts with its size and alignment, so a function's parameter is put after such
/// a header. No type needs more alignment than this.
pub const LITERAL_HEADER_BYTES: u64 = 128;

/// The symbol of the kernel that runs an enqueued function.
pub fn block_kernel(function: u32) -> String {
    format!("@.block.{function}")
}

impl Translator<'_> {
    pub(super) fn enqueue(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        let symbol = match instruction.op {
            EnqueueKernel => return self.enqueue_kernel(instruction, ty).map(Some),
            BuildNDRange => return self.build_range(instruction, ty).map(Some),
            GetKernelWorkGroupSize => "__get_kernel_work_group_size_impl",
            GetKernelPreferredWorkGroupSizeMultiple => "__get_kernel_preferred_work_group_size_multiple_impl",
            GetKernelMaxNumSubgroups => "__get_kernel_max_num_sub_groups_impl",
            GetKernelLocalSizeForSubgroupCount => "__get_kernel_local_size_for_sub_group_count_impl",
            GetKernelNDrangeMaxSubGroupSize => "__get_kernel_max_sub_group_size_for_ndrange_impl",
            GetKernelNDrangeSubGroupCount => "__get_kernel_sub_group_count_for_ndrange_impl",
            EnqueueMarker => "_Z14enqueue_marker9ocl_queuejPU3AS4K12ocl_clkeventPU3AS4S0_",
            RetainEvent => "_Z12retain_event12ocl_clkevent",
            ReleaseEvent => "_Z13release_event12ocl_clkevent",
            IsValidEvent => "_Z14is_valid_event12ocl_clkevent",
            SetUserEventStatus => "_Z21set_user_event_status12ocl_clkeventi",
            CaptureEventProfilingInfo => "_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v",
            CreateUserEvent => "_Z17create_user_eventv",
            GetDefaultQueue => "_Z17get_default_queuev",
            _ => return Ok(None),
        };
        let arguments = match instruction.op {
            GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple | GetKernelMaxNumSubgroups => {
                vec![self.block(instruction.word(0)?), Value::zero(&ADDRESS)]
            }
            GetKernelNDrangeMaxSubGroupSize | GetKernelNDrangeSubGroupCount => {
                vec![self.range_address(instruction.word(0)?)?, self.block(instruction.word(1)?), Value::zero(&ADDRESS)]
            }
            GetKernelLocalSizeForSubgroupCount => {
                vec![self.operand(instruction, 0)?, self.block(instruction.word(1)?), Value::zero(&ADDRESS)]
            }
            EnqueueMarker => {
                let [queue, count, waits, event] = self.operands(instruction)?;
                vec![
                    queue,
                    count,
                    self.cast("addrspacecast", &waits, &ADDRESS),
                    self.cast("addrspacecast", &event, &ADDRESS),
                ]
            }
            _ => self.values_of(instruction.operands)?,
        };
        Ok(Some(self.call_library(symbol, ty, &arguments)))
    }

    fn block(&mut self, function: u32) -> Value {
        self.blocks.insert(function);
        Value::new(&ADDRESS, format_args!("addrspacecast (ptr {} to {ADDRESS})", block_kernel(function)))
    }

    /// Some producers pass a pointer where the specification has the struct.
    fn range_address(&mut self, id: u32) -> Result<Value> {
        let range = self.value(id)?;
        if !range.ty.is_aggregate() {
            return Ok(self.cast("addrspacecast", &range, &Type::Pointer(0, None)));
        }
        let address = self.allocate(&range.ty, None);
        self.store(&address, &range, Default::default());
        Ok(address)
    }

    fn enqueue_kernel(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let [queue, flags, _, wait_count, waits, event, _, parameter] = self.operands(instruction)?;
        let size = self.integer(instruction.word(8)?)? as u32;
        let bytes = LITERAL_HEADER_BYTES + u64::from(size);
        let literal = self.allocate_words(bytes.div_ceil(8));
        let header = Value::from_bits(&LONG, LITERAL_HEADER_BYTES << 32 | bytes);
        self.store(&literal, &header, Default::default());
        let payload = self.word_at(&literal, LITERAL_HEADER_BYTES / 8);
        self.copy(&payload, &parameter, &Value::from_bits(&LONG, size.into()), Default::default());

        let local_sizes = self.allocate_words(instruction.rest(10).len() as u64);
        for (index, mut size) in (0..).zip(self.values_of(instruction.rest(10))?) {
            // Some producers pass each size's address.
            if let Ok(ty) = size.ty.target() {
                size = self.emit(&ty, format_args!("load {ty}, {size}"));
            }
            let (size, place) = (self.resize(&size, 64, false), self.word_at(&local_sizes, index));
            self.store(&place, &size, Default::default());
        }
        let [waits, event, literal] = [waits, event, literal].map(|any| self.cast("addrspacecast", &any, &ADDRESS));
        let (range, block) = (self.range_address(instruction.word(2)?)?, self.block(instruction.word(6)?));
        let local_count = Value::new(&INT, instruction.rest(10).len());
        let arguments = [queue, flags, range, wait_count, waits, event, block, literal, local_count, local_sizes];
        Ok(self.call_library("__enqueue_kernel_events_varargs", ty, &arguments))
    }

    fn allocate_words(&mut self, count: u64) -> Value {
        self.allocate(format_args!("[{count} x i64]"), None)
    }

    fn word_at(&mut self, words: &Value, index: u64) -> Value {
        self.emit(&words.ty, format_args!("getelementptr i64, {words}, i64 {index}"))
    }

    /// The struct holds the number of dimensions, then three offsets, global sizes and local sizes.
    fn build_range(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let [global, local, offset] = self.operands(instruction)?;
        let dimensions = if let Type::Array { length, .. } = global.ty { length.min(3) as u32 } else { 1 };
        let mut fields = vec![Value::int(dimensions)];
        for (field, (given, beyond)) in (1..).zip([(offset, 0), (global, 1), (local, 1)]) {
            let size = |axis| match axis < dimensions {
                true if given.ty.is_aggregate() => self.extract(&given, axis),
                true => Ok(given.clone()),
                false => Ok(Value::from_bits(&LONG, beyond)),
            };
            let sizes = (0..3).map(size).collect::<Result<Vec<_>>>()?;
            fields.push(self.join(&ty.member(field)?, &sizes));
        }
        Ok(self.join(ty, &fields))
    }
}
