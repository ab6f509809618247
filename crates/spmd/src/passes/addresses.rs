//! Rewrites addresses in small memory as a base and a 32-bit offset.
//!
//! A valid access lies within 2 GiB of its base, so the low 32 bits of the offset decide it. Those bits do not
//! depend on how an index was widened, so `int` and `uint` indices stay affine without a proof that they never wrap.
//!
//! Requires: each access has its whole address as its base.
//! Ensures: each access names its root where that is known. The 64-bit arithmetic is left for dead-code removal.

use super::provenance::{Provenance, Provenances};
use crate::ir::*;
use rustc_hash::FxHashMap;

pub fn narrow_addresses(function: &mut Function) {
    let provenances = Provenances::analyse(function);
    let mut narrower =
        Narrower { defs: &mut function.defs, provenances, low: FxHashMap::default(), params: FxHashMap::default() };
    narrower.region(&mut function.body.body);
}

/// The low 32 bits of an integer, or of an address's distance from its base, as `variable + constant`.
#[derive(Clone, Copy, Default)]
struct Low {
    variable: Option<Value>,
    constant: i32,
}

/// What a 64-bit value is a sum of.
#[derive(Clone, Copy)]
struct Split {
    /// `None` for a plain integer.
    base: Option<Value>,
    low: Low,
}

struct Narrower<'a> {
    defs: &'a mut Definitions,
    provenances: Provenances,
    low: FxHashMap<Value, Split>,
    /// For each label, the positions of the parameters that gained a 32-bit twin, and whether each is an address.
    params: FxHashMap<Label, Vec<(usize, bool)>>,
}

type Statements = Vec<Statement>;

impl Narrower<'_> {
    fn region(&mut self, region: &mut Region) {
        let mut out = Vec::new();
        for statement in std::mem::take(&mut region.statements) {
            match statement {
                Statement::Do(value) => {
                    self.defs.line = self.defs[value].line;
                    if self.defs[value].op.access().is_some() {
                        self.access(value, &mut out);
                    }
                    out.push(Statement::Do(value));
                    if self.defs[value].ty == Type::I64
                        && let Some(split) = self.split(value, &mut out)
                    {
                        self.low.insert(value, split);
                    }
                }
                Statement::Block(mut block) | Statement::Items(mut block) => {
                    self.add_twins(&mut block);
                    self.region(&mut block.body);
                    out.push(Statement::Block(block));
                }
            }
        }
        match &mut region.exit {
            Exit::Jump(label, arguments) => self.pass_twins(*label, arguments, &mut out),
            Exit::If(_, then, otherwise) => {
                self.region(then);
                self.region(otherwise);
            }
            Exit::Loop(block, arguments) => {
                self.add_twins(block);
                self.pass_twins(block.label, arguments, &mut out);
                self.region(&mut block.body);
            }
        }
        region.statements = out;
    }

    /// The base of a parameter or selection: `None` if it is its own, `Some(None)` if it is a plain integer.
    fn merged_base(&mut self, value: Value) -> Option<Option<Value>> {
        match self.provenances.of(value, self.defs) {
            Provenance::Root(root) => Some(Some(self.defs.root_address(root))),
            Provenance::Several { .. } => None,
            Provenance::Unknown | Provenance::Unseen => Some(None),
        }
    }

    fn add_twins(&mut self, block: &mut Block) {
        let mut twinned = Vec::new();
        for (position, param) in block.params.clone().into_iter().enumerate() {
            if self.defs[param].ty == Type::I64
                && let Some(base) = self.merged_base(param)
            {
                let twin = self.defs.param(Type::I32);
                block.params.push(twin);
                self.low.insert(param, Split { base, low: Low { variable: Some(twin), constant: 0 } });
                twinned.push((position, base.is_some()));
            }
        }
        self.params.insert(block.label, twinned);
    }

    fn pass_twins(&mut self, label: Label, arguments: &mut Vec<Value>, out: &mut Statements) {
        for (position, is_address) in self.params.get(&label).cloned().unwrap_or_default() {
            let twin = self.twin(arguments[position], is_address, out);
            arguments.push(twin);
        }
    }

    fn twin(&mut self, value: Value, is_address: bool, out: &mut Statements) -> Value {
        let low = if is_address { self.address(value).1 } else { self.integer(value, out) };
        self.whole(low, out)
    }

    fn whole(&mut self, low: Low, out: &mut Statements) -> Value {
        match low.variable {
            Some(variable) => self.defs.push_with_constant(out, IntOp::Add, variable, low.constant.into()),
            None => self.defs.constant(Type::I32, low.constant.into()),
        }
    }

    fn address(&self, value: Value) -> (Value, Low) {
        match self.low.get(&value) {
            Some(&Split { base: Some(base), low }) => (base, low),
            _ => (value, Low::default()),
        }
    }

    fn integer(&mut self, value: Value, out: &mut Statements) -> Low {
        match (self.defs.as_constant(value), self.low.get(&value)) {
            (Some(constant), _) => Low { variable: None, constant: constant as i32 },
            (_, Some(&Split { base: None, low })) => low,
            _ => Low { variable: Some(self.defs.push(out, Op::Cast(Cast::Trunc), Type::I32, &[value])), constant: 0 },
        }
    }

    /// Splits a constant term off a 32-bit value, so that neighbouring accesses share the rest.
    fn peel(&self, value: Value) -> Low {
        if let (Op::Int(IntOp::Add), &[a, b]) = (&self.defs[value].op, &self.defs[value].operands[..])
            && let Some(constant) = self.defs.as_constant(b)
        {
            let inner = self.peel(a);
            return Low { constant: inner.constant.wrapping_add(constant as i32), ..inner };
        }
        Low { variable: Some(value), constant: 0 }
    }

    fn sum(&mut self, a: Low, b: Low, out: &mut Statements) -> Low {
        let variable = match (a.variable, b.variable) {
            (Some(a), Some(b)) => Some(self.defs.push(out, Op::Int(IntOp::Add), Type::I32, &[a, b])),
            (a, b) => a.or(b),
        };
        Low { variable, constant: a.constant.wrapping_add(b.constant) }
    }

    fn scaled(&mut self, value: Value, factor: i64, out: &mut Statements) -> Low {
        let Low { variable, constant } = self.integer(value, out);
        let variable = variable.map(|variable| self.defs.push_with_constant(out, IntOp::Mul, variable, factor));
        Low { variable, constant: constant.wrapping_mul(factor as i32) }
    }

    fn split(&mut self, value: Value, out: &mut Statements) -> Option<Split> {
        let Instruction { op, operands, .. } = self.defs[value].clone();
        let variable = |value| Low { variable: Some(value), constant: 0 };
        let constant = operands.get(1).and_then(|&second| self.defs.as_constant(second));
        let low = match (op, constant) {
            (Op::Offset, _) => {
                let ((base, low), step) = (self.address(operands[0]), self.integer(operands[1], out));
                return Some(Split { base: Some(base), low: self.sum(low, step, out) });
            }
            (Op::Select, _) => {
                let base = self.merged_base(value)?;
                let [a, b] = [operands[1], operands[2]].map(|choice| self.twin(choice, base.is_some(), out));
                let low = variable(self.defs.push(out, Op::Select, Type::I32, &[operands[0], a, b]));
                return Some(Split { base, low });
            }
            (Op::Cast(Cast::SExt | Cast::ZExt), _) if self.defs[operands[0]].ty == Type::I32 => self.peel(operands[0]),
            (op @ Op::Cast(Cast::SExt | Cast::ZExt), _) => variable(self.defs.push(out, op, Type::I32, &operands)),
            (Op::Int(IntOp::Add), _) => {
                let (a, b) = (self.integer(operands[0], out), self.integer(operands[1], out));
                self.sum(a, b, out)
            }
            (Op::Int(IntOp::Mul), Some(factor)) => self.scaled(operands[0], factor, out),
            (Op::Int(IntOp::Shl), Some(shift @ 0..64)) => self.scaled(operands[0], 1 << shift, out),
            (Op::Int(IntOp::And), Some(mask)) if mask as i32 == -1 => self.integer(operands[0], out),
            (Op::Int(IntOp::AShr | IntOp::LShr), Some(right @ 0..=32)) => self.shifted_back(operands[0], right, out)?,
            (op @ Op::Int(IntOp::Sub | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor), _) => {
                let twins = [operands[0], operands[1]].map(|operand| self.twin(operand, false, out));
                variable(self.defs.push(out, op, Type::I32, &twins))
            }
            _ => return None,
        };
        Some(Split { base: None, low })
    }

    /// The low bits of `value >> right`, where `value` is a sum of multiples of `1 << right`. LLVM writes the
    /// extension of a truncated value this way.
    fn shifted_back(&mut self, value: Value, right: i64, out: &mut Statements) -> Option<Low> {
        let Instruction { op, operands, .. } = self.defs[value].clone();
        let constant = self.defs.as_constant(*operands.get(1)?)?;
        let is_multiple = i64::from(constant.trailing_zeros()) >= right;
        match op {
            Op::Int(IntOp::Shl) if (right..64).contains(&constant) => {
                Some(self.scaled(operands[0], 1 << (constant - right), out))
            }
            Op::Int(IntOp::Mul) if is_multiple => Some(self.scaled(operands[0], constant >> right, out)),
            Op::Int(IntOp::Add) if is_multiple => {
                let rest = self.shifted_back(operands[0], right, out)?;
                Some(Low { constant: rest.constant.wrapping_add((constant >> right) as i32), ..rest })
            }
            _ => None,
        }
    }

    fn access(&mut self, value: Value, out: &mut Statements) {
        let address = self.defs[value].operands[0];
        let provenance = self.provenances.of(address, self.defs);
        let (small, owned) = provenance.properties(self.defs);
        let (base, low) = if small { self.address(address) } else { self.without_last_constant(address) };
        let offset = self.whole(Low { constant: 0, ..low }, out);
        let instruction = &mut self.defs[value];
        instruction.operands[..2].copy_from_slice(&[base, offset]);
        let access = instruction.op.access_mut().expect("only accesses come here");
        access.root = if let Provenance::Root(root) = provenance { Some(root) } else { None };
        (access.owned, access.constant) = (owned, low.constant);
    }

    /// Lets the fields of one record share a base in memory of any size.
    fn without_last_constant(&self, address: Value) -> (Value, Low) {
        if let (Op::Offset, &[base, step]) = (&self.defs[address].op, &self.defs[address].operands[..])
            && let Some(constant @ -4096..4096) = self.defs.as_constant(step)
        {
            return (base, Low { variable: None, constant: constant as i32 });
        }
        (address, Low::default())
    }
}
