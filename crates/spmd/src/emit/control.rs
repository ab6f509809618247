//! Turns blocks, loops and choices into branches and masks.
//!
//! A uniform choice stays a branch. A divergent one runs both arms in turn, and a jump from either parks its lanes
//! at the label and goes on to the end of the nearest construct where other lanes wait. Code runs only when some
//! lane is active, unless it is too short to be worth the test.

use super::Widener;
use super::mask::Mask;
use super::writer::{BasicBlock, Reg, Variable};
use crate::ir::*;
use crate::shape::Shape;
use rustc_hash::FxHashSet;

/// An arm that costs at most this many vector instructions runs without a test for active lanes.
const UNTESTED_ARM_COST: usize = 10;

pub struct Frame<'e> {
    /// `None` for the arm of a divergent choice.
    block: Option<&'e Block>,
    masked: bool,
    end: BasicBlock,
    /// The lanes that have arrived, where that is not simply all that entered.
    arrived: Option<Vec<Variable>>,
    /// One for each part of each parameter.
    params: Vec<Vec<Variable>>,
}

impl<'e> Widener<'_, 'e> {
    fn region(&mut self, region: &'e Region) {
        let (mark, masks, may_be_idle) = (self.writer().mark(), self.masks.clone(), self.may_be_idle);
        for (position, statement) in region.statements.iter().enumerate() {
            match statement {
                Statement::Do(value) => self.instruction(*value, &region.statements[position + 1..]),
                Statement::Block(block) => self.block(block),
                Statement::Items(block) => {
                    self.flush_stores();
                    let shared = self.shared_with(block);
                    self.emitter.items(block, &shared);
                }
            }
        }
        self.flush_stores();
        match &region.exit {
            Exit::Jump(label, arguments) => self.jump(*label, arguments),
            Exit::If(condition, then, otherwise) if self.shapes.is_abandoned(then) => {
                self.expect(*condition, false, otherwise)
            }
            Exit::If(condition, then, otherwise) if self.shapes.is_abandoned(otherwise) => {
                self.expect(*condition, true, then)
            }
            Exit::If(condition, then, otherwise) if self.shape(*condition).is_uniform() => {
                self.uniform_choice(*condition, then, otherwise);
            }
            Exit::If(condition, then, otherwise) => self.divergent_choice(*condition, then, otherwise),
            Exit::Loop(block, arguments) => self.looping(block, arguments),
        }
        self.writer().forget(mark);
        (self.masks, self.may_be_idle) = (masks, may_be_idle);
    }

    /// Code behind two divergent choices is unlikely to be where the time goes.
    pub(super) fn is_out_of_the_way(&self) -> bool {
        self.frames.iter().filter(|frame| frame.block.is_none()).count() >= 2
    }

    /// Where to go when the current lanes are all parked.
    fn continuation(&self) -> BasicBlock {
        self.frames.iter().rfind(|frame| frame.masked).expect("parked lanes have a masked label").end
    }

    fn any_active(&mut self) -> Reg {
        Mask::union(&self.masks, &mut self.emitter.writer).any(&mut self.emitter.writer)
    }

    /// Runs `arm` if `condition` is as `expected` in every active lane, and otherwise gives the gang up.
    fn expect(&mut self, condition: Value, expected: bool, arm: &'e Region) {
        let strays = (0..self.masks.len()).map(|part| {
            let (taken, writer) = (self.condition(condition, part), &mut self.emitter.writer);
            let stray = if expected { taken.not(writer) } else { taken };
            self.masks[part].and(&stray, writer)
        });
        let (strays, writer) = (strays.collect::<Vec<_>>(), &mut self.emitter.writer);
        let any = Mask::union(&strays, writer).any(writer);
        let none = writer.with_constant("xor", &any, 1);
        let none = writer.expect(&none, true);
        writer.unless_goto(&none, self.retreat.expect("a speculative gang has a general path"));
        self.region(arm);
    }

    /// Marks the condition for entering a rare arm.
    fn weigh(&mut self, condition: Reg, arm: &Region) -> Reg {
        if self.defs.is_rare(arm) { self.writer().expect(&condition, false) } else { condition }
    }

    fn uniform_choice(&mut self, condition: Value, then: &'e Region, otherwise: &'e Region) {
        if let Some(constant) = self.shape(condition).as_constant() {
            return self.region(if constant != 0 { then } else { otherwise });
        }
        let (condition, second) = (self.scalar(condition, 0), self.writer().block());
        let condition = if self.may_be_idle { self.writer().freeze(&condition) } else { condition };
        let condition = self.weigh(condition, then);
        self.writer().unless_goto(&condition, second);
        self.region(then);
        self.writer().start(second);
        self.region(otherwise);
    }

    fn divergent_choice(&mut self, condition: Value, then: &'e Region, otherwise: &'e Region) {
        let (entry, may_be_idle) = (self.masks.clone(), self.may_be_idle);
        let taken: Vec<_> = (0..entry.len()).map(|part| self.condition(condition, part)).collect();
        let mut arms = [(then, false), (otherwise, true)];
        // Lanes that have yet to reach a label will overwrite its parameters, so the first jump may set theirs too.
        let is_bare = |arm: &Region| {
            arm.statements.is_empty() && matches!(&arm.exit, Exit::Jump(label, _) if self.shapes.is_blended(*label))
        };
        arms.sort_by_key(|&(arm, _)| !is_bare(arm));
        self.early_masks = is_bare(arms[0].0).then(|| entry.clone());
        for (arm, inverted) in arms {
            let writer = &mut self.emitter.writer;
            let narrowed = entry.iter().zip(&taken).map(|(active, taken)| {
                let taken = if inverted && !active.is_empty() { taken.not(writer) } else { taken.clone() };
                active.and(&taken, writer)
            });
            self.masks = narrowed.collect();
            if self.masks.iter().all(Mask::is_empty) {
                self.early_masks = None;
                continue;
            }
            let end = self.writer().block();
            let is_sure = self.masks.iter().any(|mask| mask.is_known() && !mask.is_empty());
            self.may_be_idle = if is_sure { may_be_idle } else { self.is_short(arm) };
            if !is_sure && !self.may_be_idle {
                let any = self.any_active();
                let any = self.weigh(any, arm);
                self.writer().unless_goto(&any, end);
            }
            self.frames.push(Frame { block: None, masked: true, end, arrived: None, params: Vec::new() });
            self.region(arm);
            self.frames.pop();
            self.writer().start(end);
        }
        let next = self.continuation();
        self.writer().goto(next);
    }

    fn is_short(&self, arm: &Region) -> bool {
        // An abandoned arm has no shapes to ask about.
        if arm.all_values().into_iter().any(|value| self.defs[value].op == Op::Rare) {
            return false;
        }
        let mut cost = 0;
        arm.walk(&mut |region| {
            let each = region.values().map(|value| match &self.defs[value].op {
                Op::Int(op) if op.is_division() => UNTESTED_ARM_COST,
                Op::Float(FloatOp::FDiv) | Op::Intrinsic("sqrt") => UNTESTED_ARM_COST / 2,
                Op::Float(FloatOp::FRem) => UNTESTED_ARM_COST + 1,
                op if op.is_pure() => usize::from(self.shape(value).offsets().is_none()),
                Op::Load(access) | Op::Store(access) if access.is_plain() && self.is_contiguous(value) => 3,
                _ => UNTESTED_ARM_COST + 1,
            });
            cost += each.sum::<usize>() + if matches!(region.exit, Exit::Loop(..)) { UNTESTED_ARM_COST + 1 } else { 0 };
        });
        cost <= UNTESTED_ARM_COST
    }

    fn open(&mut self, block: &'e Block, counts_arrivals: bool) -> Frame<'e> {
        let mut params = Vec::new();
        for &param in &block.params {
            let mut variables: Vec<Variable> = Vec::new();
            // No jump reaches a block whose parameters have no shape.
            if let Some(classes) = self.shapes.get(param).map(Shape::classes) {
                let undefined = self.held_type(param).undefined();
                for part in 0..self.gang.parts() {
                    let shared = variables.get(classes.leader(part)).cloned();
                    variables.push(shared.unwrap_or_else(|| self.emitter.writer.variable_of(&undefined)));
                }
            }
            params.push(variables);
        }
        let arrived = counts_arrivals
            .then(|| self.masks.iter().map(|mask| Mask::variable(mask.width(), &mut self.emitter.writer)).collect());
        Frame {
            block: Some(block),
            masked: self.shapes.is_masked(block.label),
            end: self.writer().block(),
            arrived,
            params,
        }
    }

    fn close(&mut self, frame: Frame) {
        self.writer().release(frame.params.into_iter().chain(frame.arrived).flatten());
    }

    fn read_params(&mut self, block: &Block, variables: &[Vec<Variable>]) {
        for (&param, variables) in block.params.iter().zip(variables).filter(|(_, variables)| !variables.is_empty()) {
            self.define(param, |this, part| this.writer().get(&variables[part]));
        }
    }

    /// Makes the lanes that have arrived the active ones.
    fn read_masks(&mut self, arrived: &[Variable]) {
        for (mask, variable) in self.masks.iter_mut().zip(arrived).filter(|(mask, _)| !mask.is_empty()) {
            *mask = Mask::restore(variable, &mut self.emitter.writer);
        }
    }

    pub(super) fn block(&mut self, block: &'e Block) {
        self.flush_stores();
        // With nowhere to park, the outward jumps are all in abandoned arms.
        let can_park = self.frames.iter().any(|frame| frame.masked);
        let loses_lanes = can_park && self.shapes.is_masked(block.label) && has_outward_jump(block);
        let frame = self.open(block, loses_lanes);
        self.frames.push(frame);
        self.region(&block.body);
        let frame = self.frames.pop().expect("pushed above");
        self.writer().start(frame.end);
        if let Some(arrived) = &frame.arrived {
            self.read_masks(arrived);
            let (any, next) = (self.any_active(), self.continuation());
            self.writer().unless_goto(&any, next);
            self.may_be_idle = false;
        }
        self.read_params(block, &frame.params);
        self.close(frame);
    }

    fn looping(&mut self, block: &'e Block, arguments: &[Value]) {
        let masked = self.shapes.is_masked(block.label);
        self.emitter.traits.lane_by_lane |= masked && !self.is_out_of_the_way();
        let mut frame = self.open(block, masked);
        if let Some(&first) = block.body.all_values().first().filter(|_| masked) {
            self.remark(first, "a loop's trips may differ between work-items, so each vector waits for its slowest");
        }
        let (arrived, params) = (frame.arrived.clone(), frame.params.clone());
        self.arrive(&frame, arguments);
        let header = self.writer().enter();
        if let Some(arrived) = &arrived {
            self.read_masks(arrived);
            arrived.iter().for_each(|variable| self.emitter.writer.set(variable, &variable.ty.constant(0)));
        } else {
            frame.end = header;
        }
        self.read_params(block, &params);
        self.frames.push(frame);
        self.region(&block.body);
        let frame = self.frames.pop().expect("pushed above");
        if let Some(arrived) = &arrived {
            self.writer().start(frame.end);
            self.read_masks(arrived);
            let any = self.any_active();
            match self.frames.iter().rfind(|frame| frame.masked) {
                Some(outer) => self.emitter.writer.branch(&any, header, outer.end),
                // No lane ever leaves this loop.
                None => self.emitter.writer.goto(header),
            }
        }
        self.close(frame);
    }

    /// Hands the active lanes and their arguments to a label.
    fn arrive(&mut self, frame: &Frame, arguments: &[Value]) {
        let block = frame.block.expect("only labels are jumped to");
        let masks = self.early_masks.take().unwrap_or_else(|| self.masks.clone());
        for ((&param, variables), &argument) in block.params.iter().zip(&frame.params).zip(arguments) {
            let shape = self.shape(param);
            let blends = self.shapes.is_blended(block.label);
            for part in shape.classes().leaders(self.gang.parts()) {
                if !self.is_live(shape.classes(), part) {
                    continue;
                }
                let mut value =
                    if shape.offsets().is_some() { self.scalar(argument, part) } else { self.vector(argument, part) };
                let writer = &mut self.emitter.writer;
                if blends {
                    let old = writer.get(&variables[part]);
                    value = masks[part].blend(&value, &old, writer);
                }
                writer.set(&variables[part], &value);
            }
        }
        for (variable, mask) in frame.arrived.iter().flatten().zip(&self.masks) {
            let writer = &mut self.emitter.writer;
            Mask::restore(variable, writer).or(mask, writer).save(variable, writer);
        }
    }

    fn jump(&mut self, label: Label, arguments: &[Value]) {
        let frames = std::mem::take(&mut self.frames);
        let target = frames.iter().rfind(|frame| frame.block.is_some_and(|block| block.label == label));
        let target = target.expect("a jump's label encloses it");
        self.arrive(target, arguments);
        let (masked, end) = (target.masked, target.end);
        self.frames = frames;
        let next = if masked { self.continuation() } else { end };
        self.writer().goto(next);
    }
}

fn has_outward_jump(block: &Block) -> bool {
    let (mut inner, mut outward) = (FxHashSet::from_iter([block.label]), false);
    block.body.walk(&mut |region| {
        inner.extend(region.blocks().map(|block| block.label));
        outward |= region.exit.target().is_some_and(|label| !inner.contains(&label));
    });
    outward
}
