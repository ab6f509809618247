//! Calls to the primitives of the built-in library.

use super::*;
use std::mem::offset_of;
use weft_abi::launch::LaunchHeader;

/// In the order of the enumeration in `primitives.h`.
const FOLDS: [FoldOp; 9] = [
    FoldOp::Add,
    FoldOp::Mul,
    FoldOp::Min,
    FoldOp::Max,
    FoldOp::UMin,
    FoldOp::UMax,
    FoldOp::And,
    FoldOp::Or,
    FoldOp::Xor,
];

/// The bytes of `__weft_group_scratch` for each work-item, and beyond those.
const SCRATCH_BYTES: (u64, u64) = (8, 128);

impl Lifter {
    pub(super) fn call(&mut self, call: llvm::Value) -> Result<Scalars, Error> {
        let name = call.callee().ok_or_else(|| unsupported("a call through a pointer"))?.name();
        match (name.strip_prefix("llvm."), name.strip_prefix("__weft_")) {
            (Some(name), _) => self.intrinsic(call, name),
            (_, Some(name)) => Ok(self.primitive(call, name)?.into_iter().collect()),
            _ => Err(unsupported(format_args!("the call to '{name}', which cannot be inlined"))),
        }
    }

    fn primitive(&mut self, call: llvm::Value, name: &str) -> Result<Option<Value>, Error> {
        let inputs = (0..call.operand_count() - 1)
            .map(|index| self.scalar(call.operand(index)))
            .collect::<Result<Vec<_>, _>>()?;
        let ty = if call.ty().kind() == LLVMVoidTypeKind { Type::Void } else { Field::scalar(call.ty())?.ty };
        let constants: Vec<_> = inputs.iter().map(|&input| self.defs.as_constant(input)).collect();
        let constant =
            |index: usize| constants[index].ok_or_else(|| unsupported(format_args!("a variable operand in {call}")));
        let mut launch = |offset: usize, ty| self.defs.define(Op::Launch(offset as u32), ty, &[]);
        let (op, operands) = match name {
            "escape" => return Ok(None),
            "launch_32" | "launch_64" => return Ok(Some(launch(constant(0)? as usize, ty))),
            "item" => return Ok(Some(self.defs.define(Op::Item(constant(0)? as u8), ty, &[]))),
            "origin" => return Ok(Some(self.defs.define(Op::Origin(constant(0)? as u8), ty, &[]))),
            "group_scratch" => {
                let (defs, bytes) = (&mut self.defs, SCRATCH_BYTES.0 * self.group_items + SCRATCH_BYTES.1);
                let address = self.group_scratch.get_or_insert_with(|| {
                    let root = defs.add_root(Root::Local { bytes });
                    defs.root_address(root)
                });
                return Ok(Some(*address));
            }
            "barrier" => (Op::Barrier, vec![]),
            "sub_group_barrier" => (Op::SubGroupBarrier, vec![]),
            "sub_group_ballot" => (Op::Ballot, vec![self.compare_with(Predicate::Ne, inputs[0], 0)]),
            "sub_group_shuffle_32" | "sub_group_shuffle_64" => (Op::Shuffle, inputs),
            _ if name.starts_with("sub_group_fold_") => {
                let span = match constant(2)? {
                    -1 => Span::Inclusive,
                    -2 => Span::Exclusive,
                    lanes => Span::Cluster(lanes as u32),
                };
                let op = FOLDS.get(constant(1)? as usize).ok_or_else(|| unsupported(call))?;
                (Op::Fold(*op, span), vec![inputs[0]])
            }
            "address_space" => {
                (Op::AddressSpace, vec![inputs[0], launch(offset_of!(LaunchHeader, local_argument_bytes), Type::I32)])
            }
            "host_call" => {
                let host = [offset_of!(LaunchHeader, host_call), offset_of!(LaunchHeader, host_context)];
                (Op::HostCall, [&host.map(|offset| launch(offset, Type::I64))[..], &inputs].concat())
            }
            "clock" => (Op::Clock, vec![]),
            "rsqrt_estimate" | "rsqrt_estimate_64" => (Op::RsqrtEstimate, inputs),
            _ => (Op::Call(name.strip_prefix("libm_").ok_or_else(|| unsupported(call))?.into()), inputs),
        };
        Ok(Some(self.push(op, ty, &operands)))
    }
}
