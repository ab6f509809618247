//! Does arithmetic on bytes in 16 bits where its range allows, though C widens it to 32. Twice the lanes then fit.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The least and the most that an `I32` can be.
#[derive(Clone, Copy)]
struct Range(i64, i64);

impl Range {
    fn is_signed(self) -> bool {
        self.0 >= i16::MIN.into() && self.1 <= i16::MAX.into()
    }

    fn is_unsigned(self) -> bool {
        self.0 >= 0 && self.1 <= u16::MAX.into()
    }

    fn fits(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    /// For an operation that is monotonic in each operand.
    fn corners(self, other: Self, apply: impl Fn(i64, i64) -> i64) -> Self {
        let corners = [(self.0, other.0), (self.0, other.1), (self.1, other.0), (self.1, other.1)];
        corners.map(|(a, b)| Self(apply(a, b), apply(a, b))).into_iter().reduce(Self::join).expect("there are four")
    }
}

/// The 16-bit form of an operation on operands that fit, and the range of its result.
fn halve(op: &Op, ranges: &[Range]) -> Option<(Op, Range)> {
    use IntOp::*;
    let (a, b) = (ranges[0], ranges[ranges.len() - 1]);
    let both = a.join(b);
    let either = |signed, unsigned| match (both.is_unsigned(), both.is_signed()) {
        (true, _) => Some(unsigned),
        (_, true) => Some(signed),
        _ => None,
    };
    let is_shift = b.0 >= 0 && b.1 < 16;
    let (op, range) = match *op {
        Op::Select => return Some((Op::Select, both)),
        Op::Intrinsic("abs") if a.is_signed() => return Some((op.clone(), Range(0, a.1.max(-a.0)))),
        Op::Compare(predicate) => {
            let is_same = if predicate.is_signed() { both.is_signed() } else { both.fits() };
            return is_same.then_some((op.clone(), Range(0, 0)));
        }
        Op::Int(Add) => (Add, a.corners(b, |a, b| a + b)),
        Op::Int(Sub) => (Sub, a.corners(b, |a, b| a - b)),
        Op::Int(Mul) => (Mul, a.corners(b, |a, b| a * b)),
        Op::Int(Shl) if is_shift => (Shl, a.corners(b, |a, b| a << b)),
        Op::Int(op @ (And | Or | Xor)) if both.0 >= 0 => {
            (op, Range(0, (both.1 as u64 + 1).next_power_of_two() as i64 - 1))
        }
        Op::Int(op @ (AShr | LShr)) if is_shift && (op == AShr || a.0 >= 0) => {
            (either(AShr, LShr)?, a.corners(b, |a, b| a >> b))
        }
        Op::Int(op @ (SMin | UMin)) if op == SMin || both.0 >= 0 => (either(SMin, UMin)?, a.corners(b, i64::min)),
        Op::Int(op @ (SMax | UMax)) if op == SMax || both.0 >= 0 => (either(SMax, UMax)?, a.corners(b, i64::max)),
        Op::Int(op @ (SDiv | UDiv)) if b.0 > 0 && (op == SDiv || a.0 >= 0) => {
            (either(SDiv, UDiv)?, a.corners(b, |a, b| a / b))
        }
        _ => return None,
    };
    Some((Op::Int(op), range))
}

pub fn halve_arithmetic(Function { defs, body }: &mut Function) {
    let mut values = body.body.all_values();
    // Lifting makes a value after its operands.
    values.sort_unstable();
    let (mut ranges, mut halved) = (FxHashMap::default(), FxHashMap::default());
    for &value in &values {
        let Instruction { op, ty, operands, .. } = &defs[value];
        let data = &operands[usize::from(*op == Op::Select)..];
        let source = data.first().map_or(Type::Void, |&first| defs[first].ty);
        if let (Op::Cast(cast @ (Cast::ZExt | Cast::SExt)), Type::I32) = (op, ty) {
            let top = (1 << source.bits()) - 1;
            ranges.insert(value, if *cast == Cast::ZExt { Range(0, top) } else { Range(-(top / 2) - 1, top / 2) });
            continue;
        }
        let range = |&operand: &Value| {
            let constant = defs.as_constant(operand).map(|constant| Range(constant, constant));
            constant.or_else(|| ranges.get(&operand).copied()).filter(|range: &Range| range.fits())
        };
        let has_data = source == Type::I32 && data.iter().any(|operand| ranges.contains_key(operand));
        if let (true, Some(inputs)) = (has_data, data.iter().map(range).collect::<Option<Vec<_>>>())
            && let Some((op, range)) = halve(op, &inputs).filter(|(_, range)| range.fits())
        {
            ranges.insert(value, range);
            halved.insert(value, op);
        }
    }
    let chained = worthwhile(defs, &values, halved.keys().copied().collect());
    body.body.walk_mut(&mut |region| {
        for statement in std::mem::take(&mut region.statements) {
            if let Statement::Do(value) = statement
                && chained.contains(&value)
            {
                let narrow = defs[value]
                    .operands
                    .clone()
                    .into_iter()
                    .map(|operand| half_of(defs, &mut region.statements, operand));
                defs[value].operands = narrow.collect();
                if defs[value].ty == Type::I32 {
                    let operands = defs[value].operands.clone();
                    let half = defs.push(&mut region.statements, halved[&value].clone(), Type::I16, &operands);
                    defs[value].op = Op::Cast(if ranges[&value].is_unsigned() { Cast::ZExt } else { Cast::SExt });
                    defs[value].operands = [half][..].into();
                }
            }
            region.statements.push(statement);
        }
    });
}

/// Those of the `candidates` whose connected group has enough operations to repay widening its results.
fn worthwhile(defs: &Definitions, values: &[Value], mut candidates: FxHashSet<Value>) -> FxHashSet<Value> {
    fn leader(links: &FxHashMap<Value, Value>, value: Value) -> Value {
        std::iter::successors(Some(value), |value| links.get(value).copied()).last().unwrap_or(value)
    }
    let (mut links, mut widened) = (FxHashMap::default(), FxHashSet::default());
    for &user in values {
        for &operand in defs[user].operands.iter().filter(|operand| candidates.contains(operand)) {
            if candidates.contains(&user) {
                let [from, to] = [user, operand].map(|value| leader(&links, value));
                links.extend((from != to).then_some((from.max(to), from.min(to))));
            } else if defs[user].op != Op::Cast(Cast::Trunc) && defs[operand].ty == Type::I32 {
                widened.insert(operand);
            }
        }
    }
    let mut gains = FxHashMap::<Value, i32>::default();
    for value in &candidates {
        *gains.entry(leader(&links, *value)).or_default() += if widened.contains(value) { -1 } else { 1 };
    }
    candidates.retain(|&value| gains[&leader(&links, value)] > 0);
    candidates
}

/// The low half of a value that fits. A condition stays as it is.
fn half_of(defs: &mut Definitions, out: &mut Vec<Statement>, value: Value) -> Value {
    match defs[value].clone() {
        Instruction { ty: Type::I1, .. } => value,
        Instruction { op: Op::Const(bits), .. } => defs.constant(Type::I16, bits),
        Instruction { op: Op::Cast(_), operands, .. } if defs[operands[0]].ty == Type::I16 => operands[0],
        Instruction { op: op @ Op::Cast(_), operands, .. } => defs.push(out, op, Type::I16, &operands),
        _ => defs.push(out, Op::Cast(Cast::Trunc), Type::I16, &[value]),
    }
}
