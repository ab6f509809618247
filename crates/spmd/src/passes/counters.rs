//! Tests a 64-bit loop counter in 32 bits, where it starts from such a value and steps up to another.
//!
//! `size_t` counters have this form, and so have the `int` ones that LLVM widened before it wrote SPIR-V. Each value
//! of the counter is its first or has passed the test, so it fits. The next may not, so the test moves back a step.

use crate::ir::*;
use rustc_hash::FxHashMap;

pub fn narrow_loop_tests(Function { defs, body }: &mut Function) {
    let (mut conditions, mut jumps) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    body.body.walk(&mut |region| match &region.exit {
        Exit::If(condition, then, _) => conditions.extend(jump_target(then).map(|label| (label, *condition))),
        Exit::Jump(label, arguments) => jumps.entry(*label).or_default().push(arguments),
        Exit::Loop(..) => {}
    });
    let mut tests = FxHashMap::default();
    body.body.walk(&mut |region| {
        if let Exit::Loop(block, first) = &region.exit
            && let Some(&[next]) = jumps.get(&block.label).map(Vec::as_slice)
            && let Some(condition) = conditions.get(&block.label)
        {
            let mut counters = block.params.iter().zip(first).zip(next);
            let test =
                counters.find_map(|((&counter, &first), &next)| Test::of(defs, *condition, counter, first, next));
            tests.extend(test.map(|test| (block.label, (test, defs.param(Type::I32)))));
        }
    });
    // The test gets a counter of its own, because LLVM would turn a truncation back into the wide test.
    body.body.walk_mut(&mut |region| match &mut region.exit {
        Exit::Loop(block, first) => {
            if let Some((test, counter)) = tests.get(&block.label) {
                block.params.push(*counter);
                first.push(test.first);
            }
        }
        Exit::If(condition, then, _) => {
            if let Some((test, counter)) = jump_target(then).and_then(|label| tests.get(&label)) {
                *condition = test.push(defs, &mut region.statements, *counter);
            }
        }
        Exit::Jump(label, next) => {
            if let Some((test, counter)) = tests.get(label) {
                next.push(defs.push_with_constant(&mut region.statements, IntOp::Add, *counter, test.step));
            }
        }
    });
}

fn jump_target(arm: &Region) -> Option<Label> {
    if let Exit::Jump(label, _) = arm.exit { Some(label) } else { None }
}

/// `counter + step < limit`, as `counter < max(limit, floor) - step`.
struct Test {
    first: Value,
    step: i64,
    limit: Value,
    max: IntOp,
    floor: i64,
    less: Predicate,
}

impl Test {
    fn of(defs: &mut Definitions, condition: Value, counter: Value, first: Value, next: Value) -> Option<Self> {
        let (is_signed, tested, limit) = match (&defs[condition].op, &defs[condition].operands[..]) {
            (&Op::Compare(less @ (Predicate::Slt | Predicate::Ult)), &[tested, limit])
            | (&Op::Compare(less @ (Predicate::Sgt | Predicate::Ugt)), &[limit, tested]) => {
                (less.is_signed(), tested, limit)
            }
            _ => return None,
        };
        let (Op::Int(IntOp::Add), &[stepped, step]) = (&defs[next].op, &defs[next].operands[..]) else { return None };
        let step = defs.as_constant(step).filter(|step| stepped == counter && (1..1 << 31).contains(step))?;
        let (first_cast, first) = extension(defs, first)?;
        let (limit_cast, limit) = match defs.as_constant(limit) {
            // Against a constant, LLVM may have moved the test back already.
            Some(limit @ 0..=0x7fff_ffff) if tested == next || tested == counter => {
                let limit = i32::try_from(if tested == next { limit } else { limit + step }).ok()?;
                (first_cast, defs.constant(Type::I32, limit.into()))
            }
            _ => extension(defs, limit).filter(|_| tested == next)?,
        };
        let (max, floor, less) = match (first_cast, limit_cast) {
            (Cast::ZExt, Cast::ZExt) => (IntOp::UMax, step, Predicate::Ult),
            (Cast::ZExt, _) if is_signed => (IntOp::SMax, step, Predicate::Ult),
            (_, Cast::SExt) if is_signed => (IntOp::SMax, i64::from(i32::MIN) + step, Predicate::Slt),
            _ => return None,
        };
        Some(Self { first, step, limit, max, floor, less })
    }

    fn push(&self, defs: &mut Definitions, out: &mut Vec<Statement>, counter: Value) -> Value {
        let floor = defs.constant(Type::I32, self.floor);
        let limit = defs.push(out, Op::Int(self.max), Type::I32, &[self.limit, floor]);
        let last = defs.push_with_constant(out, IntOp::Add, limit, -self.step);
        defs.push(out, Op::Compare(self.less), Type::I1, &[counter, last])
    }
}

/// How a value is extended from 32 bits, and from what.
fn extension(defs: &Definitions, value: Value) -> Option<(Cast, Value)> {
    match (&defs[value].op, &defs[value].operands[..]) {
        (&Op::Cast(cast @ (Cast::ZExt | Cast::SExt)), &[narrow]) if defs[narrow].ty == Type::I32 => {
            Some((cast, narrow))
        }
        _ => None,
    }
}
