//! The registers that hold each value, and the instructions that compute them.

use super::Widener;
use super::arena::Arena;
use super::mask::Mask;
use super::writer::{Reg, Ty};
use crate::ir::*;
use crate::shape::{Classes, Offsets, Rule, Shape};
use rustc_hash::FxHashMap;

impl<'a> Widener<'a, '_> {
    pub(super) fn shape(&self, value: Value) -> &'a Shape {
        self.shapes.of(value)
    }

    pub(super) fn vector_type(&self, element: Type) -> Ty {
        Ty::new(element, self.gang.width)
    }

    fn offsets(&self, value: Value) -> &'a Offsets {
        self.shape(value).offsets().expect("only a value with offsets has a base")
    }

    /// The register of a part's class: a base or a vector.
    pub(super) fn held(&mut self, value: Value, part: usize) -> Reg {
        let ty = Ty::scalar(self.defs[value].ty);
        if self.shape(value).offsets().is_some_and(Offsets::is_constant) {
            return ty.constant(0);
        }
        match self.defs[value].op {
            Op::Item(axis) => self.origin[usize::from(axis)].clone(),
            Op::Origin(axis) => ty.named(format!("%origin{axis}")),
            Op::Launch(offset) => Arena::launch_value(self.writer(), ty, offset),
            Op::Root(root) => {
                let pointer = self.emitter.arena.pointer(root);
                self.writer().cast("ptrtoint", &pointer, ty)
            }
            _ => match (self.regs.get(&value), self.group_regs) {
                (Some(regs), _) => regs[part].clone(),
                (None, Some(group)) => group[&value].clone(),
                (None, None) => unreachable!("{:?} is used before it is written", self.defs[value]),
            },
        }
    }

    /// The base of a part, plus `offset`.
    pub(super) fn at_offset(&mut self, value: Value, part: usize, offset: i64) -> Reg {
        if self.offsets(value).is_constant() {
            return Ty::scalar(self.defs[value].ty).constant(offset);
        }
        let base = self.held(value, part);
        if offset == 0 { base } else { self.writer().with_constant("add", &base, offset) }
    }

    /// The first lane of a part, for a value with offsets.
    pub(super) fn scalar(&mut self, value: Value, part: usize) -> Reg {
        self.at_offset(value, part, self.offsets(value).part(self.gang, part)[0])
    }

    pub(super) fn vector(&mut self, value: Value, part: usize) -> Reg {
        let Some(offsets) = self.shape(value).offsets() else { return self.held(value, part) };
        let (lanes, ty) = (offsets.part(self.gang, part), self.vector_type(self.defs[value].ty));
        if offsets.is_constant() {
            return ty.constants(lanes.iter().copied());
        }
        let base = self.held(value, part);
        let base = self.writer().splat(&base, ty.lanes);
        if lanes.iter().all(|&lane| lane == 0) {
            base
        } else {
            self.writer().binary("add", &base, &ty.constants(lanes.iter().copied()))
        }
    }

    /// A scalar if the part's lanes are equal, else a vector.
    pub(super) fn narrowest(&mut self, value: Value, part: usize) -> Reg {
        if self.shape(value).is_flat(self.gang) { self.scalar(value, part) } else { self.vector(value, part) }
    }

    pub(super) fn condition(&mut self, value: Value, part: usize) -> Mask {
        match self.shape(value).offsets().filter(|offsets| offsets.is_constant()) {
            Some(offsets) => Mask::known(self.gang.width, |lane| offsets.part(self.gang, part)[lane] != 0),
            None => Mask::Dynamic(self.vector(value, part)),
        }
    }

    pub(super) fn members(&self, classes: Classes, leader: usize) -> impl Iterator<Item = usize> + use<> {
        (0..self.gang.parts()).filter(move |&part| classes.leader(part) == leader)
    }

    pub(super) fn is_live(&self, classes: Classes, leader: usize) -> bool {
        self.members(classes, leader).any(|part| !self.masks[part].is_empty())
    }

    /// The type of the registers that hold `value`.
    pub(super) fn held_type(&self, value: Value) -> Ty {
        let lanes = if self.shape(value).offsets().is_some() { 1 } else { self.gang.width };
        Ty::new(self.defs[value].ty, lanes)
    }

    /// Computes `value` once for each class that has an active lane.
    pub(super) fn define(&mut self, value: Value, mut compute: impl FnMut(&mut Self, usize) -> Reg) {
        let classes = self.shape(value).classes();
        let mut regs: Vec<Reg> = Vec::new();
        for part in 0..self.gang.parts() {
            let reg = match regs.get(classes.leader(part)) {
                Some(shared) => shared.clone(),
                None if self.is_live(classes, part) => compute(self, part),
                None => self.held_type(value).constant(0),
            };
            regs.push(reg);
        }
        self.regs.insert(value, regs);
    }

    /// The group's values that a stretch uses, whole: it knows nothing of their bases and offsets.
    pub(super) fn shared_with(&mut self, stretch: &Block) -> FxHashMap<Value, Reg> {
        let mut used = Vec::new();
        stretch.body.walk(&mut |region| {
            used.extend(region.values().flat_map(|value| &self.defs[value].operands).chain(region.exit.operands()));
        });
        used.retain(|value| self.regs.contains_key(value));
        used.into_iter().map(|value| (value, self.scalar(value, 0))).collect()
    }

    /// Computes a pure value ahead of its place, if all that it needs is at hand.
    pub(super) fn make_ready(&mut self, value: Value) -> bool {
        let Instruction { op, operands, .. } = &self.defs[value];
        if op.is_leaf()
            || self.regs.contains_key(&value)
            || self.group_regs.is_some_and(|regs| regs.contains_key(&value))
        {
            return true;
        }
        let ready = op.is_pure() && operands.iter().all(|&operand| self.make_ready(operand));
        if ready {
            self.pure(value);
        }
        ready
    }

    fn pure(&mut self, value: Value) {
        let operands = &self.defs[value].operands;
        let (shape, rule) = (self.shape(value), self.shapes.rule(value));
        self.define(value, |this, part| {
            let inputs: Vec<_> = match (shape.offsets(), rule) {
                (Some(offsets), _) if offsets.is_constant() => return this.held(value, part),
                (Some(_), Rule::Keep(operand)) => return this.held(operands[operand], part),
                (Some(_), Rule::Bases) => {
                    operands.iter().map(|&operand| this.base_operand(value, operand, part)).collect()
                }
                (Some(_), Rule::FirstLane) => operands.iter().map(|&operand| this.scalar(operand, part)).collect(),
                (None, _) => return this.vector_operation(value, part),
            };
            this.emitter.operation(&this.defs[value], &inputs)
        });
    }

    /// A constant term belongs to the offsets, but a constant factor scales the base too.
    fn base_operand(&mut self, user: Value, operand: Value, part: usize) -> Reg {
        let scales = matches!(self.defs[user].op, Op::Int(IntOp::Mul | IntOp::Shl | IntOp::ScaleDown));
        if scales && self.shape(operand).as_constant().is_some() {
            self.scalar(operand, part)
        } else {
            self.held(operand, part)
        }
    }

    fn vector_operation(&mut self, value: Value, part: usize) -> Reg {
        let instruction = &self.defs[value];
        if let (Op::Int(op), &[a, b]) = (&instruction.op, &instruction.operands[..])
            && op.is_division()
        {
            let (dividend, divisor) = (self.vector(a, part), self.narrowest(b, part));
            let members = self.members(self.shape(value).classes(), part).map(|member| &self.masks[member]);
            let mask = Mask::union(members, &mut self.emitter.writer);
            let constant = self.shape(b).as_constant();
            return self.emitter.writer.divide_lanes(*op, &dividend, &divisor, constant, &mask);
        }
        let inputs: Vec<_> = instruction.operands.iter().map(|&operand| self.vector(operand, part)).collect();
        self.emitter.operation(instruction, &inputs)
    }

    /// Writes one instruction. `upcoming` is the rest of its region, where related accesses may be.
    pub(super) fn instruction(&mut self, value: Value, upcoming: &[Statement]) {
        let op = &self.defs[value].op;
        if self.regs.contains_key(&value) {
            return;
        }
        match op {
            Op::Rare => {}
            _ if op.is_pure() => self.pure(value),
            Op::Load(access) if access.is_plain() || access.owned => self.load(value, upcoming),
            Op::Store(access) if access.is_plain() || access.owned => self.store(value),
            _ => {
                self.flush_stores();
                if op.is_sub_group() { self.collective(value) } else { self.serial(value) }
            }
        }
    }
}
