//! Calls to LLVM's intrinsics.

use super::memory::Source;
use super::*;
use weft_llvm::attributes::argument_alignment;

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

impl Lifter {
    pub(super) fn intrinsic(&mut self, call: llvm::Value, name: &str) -> Result<Scalars, Error> {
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
            if source.ty.is_float() && field.bits != field.ty.bits() {
                return Err(unsupported(call));
            }
            return self.element_wise(call, count, |this, _, inputs| {
                let result = match source.bits == source.ty.bits() {
                    true => this.push(Op::Intrinsic(name), field.ty, inputs),
                    false => this.on_odd_width(name, field.ty, inputs, source.bits),
                };
                Ok(this.normalised(result, field.bits))
            });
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
            let alignment = (0..addresses).map(|index| argument_alignment(call, index)).min().unwrap_or(1);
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
                self.with_overflow(operation, a, b, Field::scalar(operand(0).ty())?.bits)
                    .ok_or_else(|| unsupported(call))
            }
            _ => Err(unsupported(call)),
        }
    }

    /// LLVM narrows idioms to just the bits in use, such as the reversal of a 10-bit index. Most operations then work
    /// at the top of a whole integer.
    fn on_odd_width(&mut self, name: &'static str, ty: Type, inputs: &[Value], bits: u32) -> Value {
        let (op, spare) = (Op::Intrinsic(name), i64::from(self.defs[inputs[0]].ty.bits() - bits));
        let raised: Vec<_> = inputs.iter().map(|&input| self.with_constant(IntOp::Shl, input, spare)).collect();
        match name {
            "ctpop" | "scmp" | "ucmp" | "bswap" | "bitreverse" => self.push(op, ty, &raised),
            "ctlz" | "cttz" => {
                let (value, stop) = if name == "ctlz" { (raised[0], spare - 1) } else { (inputs[0], bits.into()) };
                let stopped = self.with_constant(IntOp::Or, value, 1 << stop);
                self.push(op, ty, &[stopped])
            }
            "fshl" | "fshr" => {
                let (by, all) =
                    (self.with_constant(IntOp::URem, inputs[2], bits.into()), self.defs.constant(ty, bits.into()));
                let rest = self.int(IntOp::Sub, all, by);
                let (up, down) = if name == "fshl" { (by, rest) } else { (rest, by) };
                let (high, low) = (self.int(IntOp::Shl, inputs[0], up), self.int(IntOp::LShr, inputs[1], down));
                self.int(IntOp::Or, high, low)
            }
            _ => {
                let result = self.push(op, ty, &raised);
                self.with_constant(IntOp::LShr, result, spare)
            }
        }
    }

    /// The wrapped result of `bits` bits, and whether it wrapped.
    fn with_overflow(&mut self, operation: &str, a: Value, b: Value, bits: u32) -> Option<Scalars> {
        let (ty, spare) = (self.defs[a].ty, i64::from(self.defs[a].ty.bits() - bits));
        let a = self.with_constant(IntOp::Shl, a, spare);
        let mut sum = |op, saturating| {
            let b = self.with_constant(IntOp::Shl, b, spare);
            let (wrapped, saturated) = (self.int(op, a, b), self.push(Op::Intrinsic(saturating), ty, &[a, b]));
            (wrapped, self.compare(Predicate::Ne, wrapped, saturated))
        };
        let (wrapped, overflows) = match operation {
            "uadd" => sum(IntOp::Add, "uadd.sat"),
            "sadd" => sum(IntOp::Add, "sadd.sat"),
            "usub" => sum(IntOp::Sub, "usub.sat"),
            "ssub" => sum(IntOp::Sub, "ssub.sat"),
            "umul" => self.product_with_overflow(a, b, IntOp::UDiv),
            "smul" => {
                let b = self.extended(b, bits, true);
                let (product, overflows) = self.product_with_overflow(a, b, IntOp::SDiv);
                // Dividing by -1 wraps too, and hides that the product of two negative numbers is not positive.
                let signs = [a, b].into_iter().fold(product, |all, factor| self.int(IntOp::And, all, factor));
                let wrong_sign = self.compare_with(Predicate::Slt, signs, 0);
                (product, self.int(IntOp::Or, overflows, wrong_sign))
            }
            _ => return None,
        };
        Some(smallvec![self.with_constant(IntOp::LShr, wrapped, spare), overflows])
    }

    fn product_with_overflow(&mut self, a: Value, b: Value, division: IntOp) -> (Value, Value) {
        let product = self.int(IntOp::Mul, a, b);
        let (quotient, counts) = (self.int(division, product, a), self.compare_with(Predicate::Ne, a, 0));
        let differs = self.compare(Predicate::Ne, quotient, b);
        (product, self.int(IntOp::And, differs, counts))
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
}
