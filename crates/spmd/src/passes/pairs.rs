//! Sums products of 8- and 16-bit numbers two at a time, which CPUs do in one instruction.
//!
//! Packing the operands costs little, because the vectors of a gang share them.

use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The factors of a product, if both were widened from something that fits 16 signed bits.
pub fn narrow_factors(defs: &Definitions, value: Value) -> Option<[Value; 2]> {
    let is_narrow = |&factor: &Value| match defs[factor].op {
        Op::Cast(Cast::SExt) => defs[defs[factor].operands[0]].ty.bits() <= 16,
        Op::Cast(Cast::ZExt) => defs[defs[factor].operands[0]].ty.bits() <= 8,
        _ => false,
    };
    let Instruction { op: Op::Int(IntOp::Mul), ty: Type::I32, operands, .. } = &defs[value] else { return None };
    let mut factors = [operands[0], operands[1]];
    // Factors from one buffer should be packed together.
    let source = |factor: Value| defs[*defs[factor].operands.first()?].op.access()?.root.map(RootId::index);
    factors.sort_by_key(|&factor| source(factor));
    factors.iter().all(is_narrow).then_some(factors)
}

pub fn pair_products(Function { defs, body }: &mut Function) {
    let mut uses = FxHashMap::<Value, u32>::default();
    body.body.walk(&mut |region| {
        let used = region.values().flat_map(|value| &defs[value].operands).chain(region.exit.operands());
        used.for_each(|&operand| *uses.entry(operand).or_default() += 1);
    });
    body.body.walk_mut(&mut |region| {
        let own: FxHashSet<_> = region.values().filter(|value| uses.get(value) == Some(&1)).collect();
        // For each sum so far, the addition in it whose product still lacks a partner, and which operand that is.
        let mut unpaired = FxHashMap::<Value, (Value, usize)>::default();
        for statement in std::mem::take(&mut region.statements) {
            if let Statement::Do(sum) = statement
                && defs[sum].op == Op::Int(IntOp::Add)
            {
                let terms = [0, 1].map(|position| (position, defs[sum].operands[position]));
                let mut open =
                    terms.into_iter().filter(|(_, term)| own.contains(term)).filter_map(|(position, term)| {
                        narrow_factors(defs, term).map(|_| (sum, position)).or_else(|| unpaired.get(&term).copied())
                    });
                match (open.next(), open.next()) {
                    (Some(first), Some(second)) => {
                        // The pair takes the place of a product of this addition, where all four factors exist.
                        let (kept, dropped) = if second.0 == sum { (second, first) } else { (first, second) };
                        if kept.0 == sum {
                            let [a, b] = [dropped, kept].map(|(addition, position)| defs[addition].operands[position]);
                            defs[sum].operands[kept.1] = pair(defs, &mut region.statements, [a, b]);
                            defs[dropped.0].operands[dropped.1] = defs.constant(Type::I32, 0);
                        }
                    }
                    (Some(only), None) => _ = unpaired.insert(sum, only),
                    _ => {}
                }
            }
            region.statements.push(statement);
        }
    });
}

fn pair(defs: &mut Definitions, out: &mut Vec<Statement>, products: [Value; 2]) -> Value {
    let [first, second] = products.map(|product| narrow_factors(defs, product).expect("a narrow product"));
    let packed = [0, 1].map(|side| {
        let low = defs.push_with_constant(out, IntOp::And, first[side], 0xFFFF);
        let high = defs.push_with_constant(out, IntOp::Shl, second[side], 16);
        defs.push(out, Op::Int(IntOp::Or), Type::I32, &[low, high])
    });
    defs.push(out, Op::PairedProducts, Type::I32, &packed)
}
