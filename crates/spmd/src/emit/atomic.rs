//! Operations that work-items do one at a time: atomics, volatile accesses and calls.
//!
//! Integer atomics on one address are combined across the gang, and each lane gets its prefix.

use super::Widener;
use super::arithmetic::mnemonic;
use super::mask::Mask;
use super::writer::{Reg, Ty, Writer, join};
use crate::ir::*;
use crate::shape::Classes;

impl Ordering {
    fn name(self) -> &'static str {
        match self {
            Self::Relaxed => "monotonic",
            Self::Acquire => "acquire",
            Self::Release => "release",
            Self::AcquireRelease => "acq_rel",
            Self::Sequential => "seq_cst",
        }
    }
}

impl Widener<'_, '_> {
    pub(super) fn serial(&mut self, value: Value) {
        let instruction @ Instruction { op, ty, operands, line } = &self.defs[value];
        let at_one_address =
            op.access().is_some() && operands[..2].iter().all(|&operand| self.shape(operand).is_uniform());
        self.emitter.traits.contends |= !self.is_out_of_the_way()
            && matches!(op, Op::Atomic(_, access) | Op::CompareExchange(access) if !access.owned);
        let is_shared = *ty != Type::Void && self.shape(value).offsets().is_some();
        match *op {
            Op::Fence(ordering) => return self.writer().line(format_args!("fence {}", ordering.name())),
            Op::Atomic(AtomicOp::Combine(op), _) if at_one_address && !ty.is_float() && !is_shared => {
                return self.combined_atomic(value, op);
            }
            _ => {}
        }
        if !is_shared && self.gang.width > 1 {
            self.emitter.traits.lane_by_lane |= op.access().is_some() && !self.is_out_of_the_way();
            self.emitter.remark(*line, "work-items run one at a time here: an atomic, a volatile access or a call");
        }
        let classes =
            if *ty == Type::Void { Classes::by(self.gang.parts(), |part| part) } else { self.shape(value).classes() };
        let requests = op.access().map(|_| self.requests(value, classes));
        let unrolls = !is_shared
            && op.access().is_some_and(|access| access.owned)
            && self.emitter.scheduler.unrolls_owned_atomics();
        let run = |this: &mut Self, part: usize| {
            let request = requests.iter().flatten().find(|request| request.part == part);
            let data = &operands[if request.is_some() { 2 } else { 0 }..];
            let mut inputs: Vec<_> = data.iter().map(|&operand| this.narrowest(operand, part)).collect();
            let members = this.members(classes, part).map(|member| &this.masks[member]);
            let (tag, writer) = (request.map(|_| this.tag(value)).unwrap_or_default(), &mut this.emitter.writer);
            let mask = Mask::union(members, writer);
            if let Some(request) = request.filter(|_| unrolls) {
                let results = request.safe_pointers(writer).into_iter().fold(
                    Ty::new(*ty, mask.width()).undefined(),
                    |results, (lane, pointer)| {
                        let own = inputs.iter().map(|input| writer.lane(input, lane));
                        let own: Vec<_> = std::iter::once(pointer).chain(own).collect();
                        let old = writer.serial_operation(instruction, &own, &tag).expect("an old value");
                        writer.insert(&results, &old, lane)
                    },
                );
                return Some(results);
            }
            if let Some(request) = request {
                let pointer =
                    if request.step() == Some(0) { request.pointer(writer) } else { request.pointers(writer) };
                inputs.insert(0, if is_shared { request.unless_idle(&pointer, writer) } else { pointer });
            }
            let one = |writer: &mut Writer, inputs: &[Reg]| writer.serial_operation(instruction, inputs, &tag);
            if is_shared || mask.width() == 1 {
                one(writer, &inputs)
            } else {
                writer.each_lane(&mask, &inputs, *ty, one)
            }
        };
        if *ty == Type::Void {
            (0..self.gang.parts()).for_each(|part| drop(self.is_live(classes, part).then(|| run(self, part))));
        } else {
            self.define(value, |this, part| run(this, part).expect("the operation has a result"));
        }
    }

    fn combined_atomic(&mut self, value: Value, op: FoldOp) {
        let (instruction, tag) = (&self.defs[value], self.tag(value));
        let (ty, parts) = (self.held_type(value), self.gang.parts());
        let data: Vec<_> = (0..parts).map(|part| self.vector(instruction.operands[2], part)).collect();
        let pointer = self.requests(value, Classes::default())[0].pointer(self.writer());
        let (writer, masks) = (&mut self.emitter.writer, &self.masks);
        let constant = self.shapes.of(instruction.operands[2]).as_constant().filter(|_| op == FoldOp::Add);
        // What the parts before each one add up to, and last what all do.
        let mut sums = vec![op.identity(ty.with_lanes(1))];
        for (data, mask) in data.iter().zip(masks) {
            let own = if let Some(constant) = constant {
                let bits = mask.bits(writer);
                let count = writer.intrinsic(bits.ty, "ctpop", &[bits]);
                let count = writer.cast("trunc", &count, ty.with_lanes(1));
                writer.with_constant("mul", &count, constant)
            } else {
                let folded = writer.fold(op, Span::Cluster(ty.lanes), data, mask);
                writer.lane(&folded, 0)
            };
            sums.push(writer.combine(op, &sums[sums.len() - 1], &own));
        }
        let old = writer.serial_operation(instruction, &[pointer, sums[parts].clone()], &tag).expect("an old value");
        self.define(value, |this, part| {
            let writer = &mut this.emitter.writer;
            let start = writer.combine(op, &old, &sums[part]);
            let (start, mask) = (writer.splat(&start, ty.lanes), &this.masks[part]);
            let scan = |writer: &mut Writer| Some(writer.fold(op, Span::Exclusive, &data[part], mask));
            let prefix = match constant.filter(|_| !mask.is_known()) {
                Some(constant) => {
                    let steps = ty.constants((0..ty.lanes.into()).map(|lane: i64| lane.wrapping_mul(constant)));
                    let is_full = mask.all(writer);
                    writer.either(&is_full, |_| Some(steps), scan)
                }
                None => scan(writer),
            };
            let prefix = prefix.expect("both ways give a vector");
            writer.combine(op, &start, &prefix)
        });
    }
}

impl Writer {
    /// One work-item's operation. An access takes a pointer in place of its base and offset.
    fn serial_operation(&mut self, Instruction { op, ty, .. }: &Instruction, inputs: &[Reg], tag: &str) -> Option<Reg> {
        let ty = Ty::scalar(*ty);
        let Some(access) = op.access() else { return Some(self.call(op, ty, inputs)) };
        let pointer = &inputs[0];
        if access.owned {
            let old = self.load(ty, pointer, tag);
            let new = match *op {
                Op::Atomic(AtomicOp::Combine(op), _) => self.combine(op, &old, &inputs[1]),
                Op::Atomic(AtomicOp::Exchange, _) => inputs[1].clone(),
                _ => {
                    let matches = self.compare("eq", &old, &inputs[1]);
                    self.select(&matches, &inputs[2], &old)
                }
            };
            self.store(&new, pointer, tag);
            return Some(old);
        }
        let size = inputs.get(1).map_or(ty, |data| data.ty).element().bytes();
        let (kind, order) = match access.ordering {
            Some(ordering) => ("atomic volatile", format!(" {}, align {size}", ordering.name())),
            None => ("volatile", ", align 1".into()),
        };
        Some(match *op {
            Op::Load(_) => self.effect(ty, format_args!("load {kind} {ty}, {pointer}{order}")),
            Op::Store(_) => {
                self.line(format_args!("store {kind} {}, {pointer}{order}", inputs[1]));
                return None;
            }
            Op::Atomic(op, _) => {
                let name = match op {
                    AtomicOp::Exchange => "xchg".into(),
                    AtomicOp::Combine(op) => {
                        format!("{}{}", if ty.element().is_float() { "f" } else { "" }, mnemonic(op))
                    }
                };
                self.effect(ty, format_args!("atomicrmw {name} {pointer}, {}{order}", inputs[1]))
            }
            _ => {
                let pair = self.effect(ty, format_args!("cmpxchg {} seq_cst seq_cst, align {size}", join(inputs)));
                self.effect(ty, format_args!("extractvalue {{{ty}, i1}} {}, 0", pair.name))
            }
        })
    }

    fn call(&mut self, op: &Op, ty: Ty, inputs: &[Reg]) -> Reg {
        match op {
            Op::Clock => self.effect(ty, "call i64 @llvm.readcyclecounter()"),
            Op::Call(name) => {
                let types = join(inputs.iter().map(|input| input.ty));
                self.declarations
                    .insert(format!("declare {ty} @{name}({types}) nobuiltin nounwind willreturn memory(none)"));
                self.effect(ty, format_args!("call {ty} @{name}({})", join(inputs)))
            }
            _ => {
                let function = self.cast("inttoptr", &inputs[0], Ty::POINTER);
                self.effect(ty, format_args!("call {ty} {}({})", function.name, join(&inputs[1..])))
            }
        }
    }

    /// Runs `one` for each active lane in order. Scalar `inputs` serve every lane.
    fn each_lane(
        &mut self,
        mask: &Mask,
        inputs: &[Reg],
        result: Type,
        one: impl FnOnce(&mut Self, &[Reg]) -> Option<Reg>,
    ) -> Option<Reg> {
        let results = (result != Type::Void).then(|| self.spill(&Ty::new(result, mask.width()).constant(0)));
        let spilled: Vec<_> = inputs.iter().map(|input| (input.ty.lanes > 1).then(|| self.spill(input))).collect();
        let (bits, any, done, mark) = (mask.bits(self), mask.any(self), self.block(), self.mark());
        let remaining = self.variable_of(&bits);
        self.unless_goto(&any, done);
        let header = self.enter();
        let bits = self.get(&remaining);
        let lane = self.intrinsic(bits.ty, "cttz", &[bits.clone(), Ty::scalar(Type::I1).constant(1)]);
        let element = |this: &mut Self, vector: &Reg, ty: Ty| {
            this.pure(Ty::POINTER, format!("getelementptr {ty}, {vector}, {lane}"))
        };
        let scalars = inputs.iter().zip(&spilled).map(|(input, spilled)| {
            let (Some(spilled), ty) = (spilled, input.ty.with_lanes(1)) else { return input.clone() };
            let pointer = element(self, &spilled.address, ty);
            self.load(ty, &pointer, "")
        });
        let scalars: Vec<_> = scalars.collect();
        if let (Some(value), Some(results)) = (one(self, &scalars), &results) {
            let pointer = element(self, &results.address, value.ty);
            self.store(&value, &pointer, "");
        }
        let lower = self.with_constant("add", &bits, -1);
        let rest = self.binary("and", &bits, &lower);
        self.set(&remaining, &rest);
        let more = self.compare("ne", &rest, &rest.ty.constant(0));
        self.branch(&more, header, done);
        self.forget(mark);
        self.start(done);
        self.release([remaining]);
        results.map(|results| self.get(&results))
    }
}
