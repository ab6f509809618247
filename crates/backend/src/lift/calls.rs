//! Calls to LLVM's intrinsics and to the primitives of the built-in library.

use super::memory::Source;
use super::*;
use crate::raw::parameter_alignment;
use std::mem::offset_of;
use weft_abi::launch::LaunchHeader;

/// Intrinsics that widen as they are, with the number of operands that matter.
const ELEMENT_WISE: [(&str, u32); 34] = [
    ("fabs", 1),
    ("sqrt", 1),
    ("floor", 1),
    ("ceil", 1),
    ("trunc", 1),
    ("rint", 1),
    ("nearbyint", 1),
    ("round", 1),
    ("roundeven", 1),
    ("canonicalize", 1),
    ("copysign", 2),
    ("minnum", 2),
    ("maxnum", 2),
    ("minimum", 2),
    ("maximum", 2),
    ("minimumnum", 2),
    ("maximumnum", 2),
    ("fma", 3),
    ("abs", 1),
    ("ctpop", 1),
    ("ctlz", 1),
    ("cttz", 1),
    ("bswap", 1),
    ("bitreverse", 1),
    ("fshl", 3),
    ("fshr", 3),
    ("sadd.sat", 2),
    ("uadd.sat", 2),
    ("ssub.sat", 2),
    ("usub.sat", 2),
    ("fptosi.sat", 1),
    ("fptoui.sat", 1),
    ("scmp", 2),
    ("ucmp", 2),
];

const HINTS: [&str; 8] =
    ["lifetime", "assume", "dbg", "experimental.noalias", "invariant", "trap", "prefetch", "donothing"];

const ON_INTEGERS: [(&str, IntOp); 9] = [
    ("smin", IntOp::SMin),
    ("smax", IntOp::SMax),
    ("umin", IntOp::UMin),
    ("umax", IntOp::UMax),
    ("add", IntOp::Add),
    ("mul", IntOp::Mul),
    ("and", IntOp::And),
    ("or", IntOp::Or),
    ("xor", IntOp::Xor),
];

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

    fn intrinsic(&mut self, call: llvm::Value, name: &str) -> Result<Scalars, Error> {
        let is = |stem: &str| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let operand = |index| call.operand(index);
        if HINTS.into_iter().any(is) {
            return Ok(Scalars::new());
        }
        if is("usub.sat") && matches!(Field::element(call.ty())?.bits, 32 | 64) {
            // LLVM writes a clamped index this way, and shapes know what a maximum does.
            return self.element_wise(call, 2, |this, _, inputs| {
                let clamped = this.int(IntOp::UMax, inputs[0], inputs[1]);
                Ok(this.int(IntOp::Sub, clamped, inputs[1]))
            });
        }
        // Targets without FMA have no `fmuladd` left.
        if let Some((name, count)) =
            ELEMENT_WISE.into_iter().find(|&(stem, _)| is(stem)).or(is("fmuladd").then_some(("fma", 3)))
        {
            let (field, source) = (Field::element(call.ty())?, Field::element(operand(0).ty())?);
            if name != "ctpop" && (field.bits != field.ty.bits() || source.bits != source.ty.bits()) {
                return Err(unsupported(call));
            }
            return self
                .element_wise(call, count, |this, _, inputs| Ok(this.push(Op::Intrinsic(name), field.ty, inputs)));
        }
        if let Some((_, op)) = ON_INTEGERS.into_iter().find(|&(stem, _)| is(stem)) {
            let bits = Field::element(call.ty())?.bits;
            return self.element_wise(call, 2, |this, _, inputs| Ok(this.integer_operation(op, inputs, bits)));
        }
        if let Some((_, op)) = ON_INTEGERS.into_iter().find(|&(stem, _)| is(&format!("vector.reduce.{stem}"))) {
            let (bits, lanes) = (Field::element(call.ty())?.bits, self.scalars(operand(0))?);
            return Ok(lanes
                .into_iter()
                .reduce(|all, one| self.integer_operation(op, &[all, one], bits))
                .into_iter()
                .collect());
        }
        if is("memcpy") || is("memmove") || is("memset") {
            let (target, second, length) =
                (self.scalar(operand(0))?, self.scalar(operand(1))?, self.scalar(operand(2))?);
            let (source, addresses) =
                if is("memset") { (Source::Byte(second), 1) } else { (Source::Memory(second), 2) };
            let alignment = (0..addresses).map(|index| parameter_alignment(call, index)).min().unwrap_or(1);
            self.fill(target, source, length, alignment, is("memmove"));
            return Ok(Scalars::new());
        }
        match name.split('.').collect::<Vec<_>>()[..] {
            ["expect", ..] => self.scalars(operand(0)),
            ["is", "fpclass", ..] => {
                self.element_wise(call, 2, |this, _, inputs| Ok(this.is_in_class(inputs[0], inputs[1])))
            }
            [operation, "with", "overflow", ..] => {
                let (a, b) = (self.scalar(operand(0))?, self.scalar(operand(1))?);
                self.with_overflow(operation, a, b).ok_or_else(|| unsupported(call))
            }
            _ => Err(unsupported(call)),
        }
    }

    fn with_overflow(&mut self, operation: &str, a: Value, b: Value) -> Option<Scalars> {
        let (op, saturating) = match operation {
            "uadd" => (IntOp::Add, "uadd.sat"),
            "sadd" => (IntOp::Add, "sadd.sat"),
            "usub" => (IntOp::Sub, "usub.sat"),
            "ssub" => (IntOp::Sub, "ssub.sat"),
            "umul" => {
                let product = self.int(IntOp::Mul, a, b);
                let (quotient, counts) = (self.int(IntOp::UDiv, product, a), self.compare_with(Predicate::Ne, a, 0));
                let differs = self.compare(Predicate::Ne, quotient, b);
                return Some(smallvec![product, self.int(IntOp::And, differs, counts)]);
            }
            _ => return None,
        };
        let (wrapped, saturated) = (self.int(op, a, b), self.push(Op::Intrinsic(saturating), self.defs[a].ty, &[a, b]));
        Some(smallvec![wrapped, self.compare(Predicate::Ne, wrapped, saturated)])
    }

    /// Each class of `llvm.is.fpclass` is a range of magnitudes, with one sign or either.
    fn is_in_class(&mut self, x: Value, classes: Value) -> Value {
        let (ty, classes) = (self.defs[x].ty, self.defs.as_constant(classes).expect("the operand is immediate"));
        let fraction = match ty {
            Type::F16 => 10,
            Type::F32 => 23,
            _ => 52,
        };
        let (most, normal) = (i64::MAX >> (64 - ty.bits()), 1i64 << fraction);
        let infinity = most - (normal - 1);
        // The first and last magnitude, and the class bits for the negative and the positive.
        let ranges = [
            (0, 0, 5, 6),
            (1, normal - 1, 4, 7),
            (normal, infinity - 1, 3, 8),
            (infinity, infinity, 2, 9),
            (infinity + 1, infinity + normal / 2 - 1, 0, 0),
            (infinity + normal / 2, most, 1, 1),
        ];
        let bits = self.reinterpreted(x, container(ty.bits()));
        let magnitude = self.with_constant(IntOp::And, bits, most);
        let mut runs: Vec<(i64, i64, [bool; 2])> = Vec::new();
        for (first, last, negative, positive) in ranges {
            let signs = [negative, positive].map(|bit| classes >> bit & 1 != 0);
            match runs.last_mut() {
                Some(run) if run.2 == signs => run.1 = last,
                _ => runs.push((first, last, signs)),
            }
        }
        runs.into_iter().fold(self.defs.constant(Type::I1, 0), |found, (first, last, signs)| {
            let (value, start) = match signs {
                [false, false] => return found,
                [true, true] => (magnitude, first),
                [true, false] => (bits, first | !most),
                [false, true] => (bits, first),
            };
            let distance = self.with_constant(IntOp::Add, value, start.wrapping_neg());
            let inside = self.compare_with(Predicate::Ule, distance, last - first);
            self.int(IntOp::Or, found, inside)
        })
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
            "rsqrt_estimate" => (Op::Estimate(Estimate::Rsqrt), inputs),
            "recip_estimate" => (Op::Estimate(Estimate::Rcp), inputs),
            _ => (Op::Call(name.strip_prefix("libm_").ok_or_else(|| unsupported(call))?.into()), inputs),
        };
        Ok(Some(self.push(op, ty, &operands)))
    }
}
