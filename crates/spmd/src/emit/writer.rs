//! Writes the text of one LLVM function, reusing pure results that are still in scope.

use crate::Target;
use crate::ir::Type;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};
use std::rc::Rc;

/// An LLVM type. `lanes` is 1 for a scalar; `element` is `None` for a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub element: Option<Type>,
    pub lanes: u32,
}

impl Ty {
    pub const POINTER: Self = Self { element: None, lanes: 1 };

    pub fn new(element: Type, lanes: u32) -> Self {
        Self { element: Some(element), lanes }
    }

    pub fn scalar(element: Type) -> Self {
        Self::new(element, 1)
    }

    pub fn with(self, element: Type) -> Self {
        Self::new(element, self.lanes)
    }

    pub fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    pub fn element(self) -> Type {
        self.element.unwrap_or(Type::I64)
    }

    fn literal(self, bits: i64) -> String {
        match self.element() {
            Type::I1 => (bits & 1 != 0).to_string(),
            Type::F16 => format!("0xH{:04X}", bits as u16),
            Type::F32 => format!("bitcast (i32 {} to float)", bits as i32),
            Type::F64 => format!("0x{bits:016X}"),
            integer => integer.wrap(bits).to_string(),
        }
    }

    /// The same bits in every lane.
    pub fn constant(self, bits: i64) -> Reg {
        match (self.lanes, bits) {
            (1, _) => self.named(self.literal(bits)),
            (_, 0) => self.named("zeroinitializer"),
            _ => self.named(format!("splat ({})", self.with_lanes(1).constant(bits))),
        }
    }

    pub fn constants(self, lanes: impl IntoIterator<Item = i64>) -> Reg {
        let lanes: Vec<_> = lanes.into_iter().collect();
        if crate::shape::all_equal(&lanes) {
            return self.constant(lanes[0]);
        }
        self.named(format!("<{}>", join(lanes.into_iter().map(|bits| self.with_lanes(1).constant(bits)))))
    }

    pub fn undefined(self) -> Reg {
        self.named("undef")
    }

    pub fn named(self, name: impl Into<Rc<str>>) -> Reg {
        Reg { name: name.into(), ty: self }
    }
}

impl Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let element = match self.element {
            None => "ptr",
            Some(Type::Void) => "void",
            Some(Type::I1) => "i1",
            Some(Type::I8) => "i8",
            Some(Type::I16) => "i16",
            Some(Type::I32) => "i32",
            Some(Type::I64) => "i64",
            Some(Type::F16) => "half",
            Some(Type::F32) => "float",
            Some(Type::F64) => "double",
        };
        if self.lanes == 1 { out.write_str(element) } else { write!(out, "<{} x {element}>", self.lanes) }
    }
}

/// An LLVM value. It prints with its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reg {
    pub name: Rc<str>,
    pub ty: Ty,
}

impl Reg {
    pub fn is_zero(&self) -> bool {
        matches!(&*self.name, "0" | "zeroinitializer" | "false")
    }
}

impl Display for Reg {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

pub fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn i32_constant(value: impl Into<i64>) -> Reg {
    Ty::scalar(Type::I32).constant(value.into())
}

/// A stack cell that LLVM promotes to registers.
#[derive(Clone)]
pub struct Variable {
    pub address: Reg,
    pub ty: Ty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BasicBlock(u32);

pub struct Writer {
    pub target: Target,
    /// The entry block, whose values are in scope everywhere.
    pub entry: String,
    pub body: String,
    pub declarations: BTreeSet<String>,
    names: u32,
    known: FxHashMap<Rc<str>, Rc<str>>,
    /// The keys of `known`, oldest first.
    history: Vec<Rc<str>>,
    /// LLVM's time to promote each variable grows with the whole function, so finished ones are used again.
    spare: Vec<Variable>,
}

impl Writer {
    pub fn new(target: Target) -> Self {
        let (entry, body, declarations, known, history, spare) = Default::default();
        Self { target, entry, body, declarations, names: 0, known, history, spare }
    }

    fn fresh(&mut self, ty: Ty) -> Reg {
        self.names += 1;
        ty.named(format!("%v{}", self.names))
    }

    pub fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.body, "  {text}");
    }

    /// An instruction whose result is never reused.
    pub fn effect(&mut self, ty: Ty, text: impl Display) -> Reg {
        let result = self.fresh(ty);
        self.line(format_args!("{} = {text}", result.name));
        result
    }

    pub fn pure(&mut self, ty: Ty, text: String) -> Reg {
        if let Some(name) = self.known.get(text.as_str()) {
            return ty.named(name.clone());
        }
        let (result, text) = (self.effect(ty, &text), Rc::<str>::from(text));
        self.known.insert(text.clone(), result.name.clone());
        self.history.push(text);
        result
    }

    /// A pure instruction that depends only on the function's arguments.
    pub fn invariant(&mut self, ty: Ty, text: String) -> Reg {
        let key = format!("entry {text}");
        if let Some(name) = self.known.get(key.as_str()) {
            return ty.named(name.clone());
        }
        let result = self.fresh(ty);
        let _ = writeln!(self.entry, "  {} = {text}", result.name);
        self.known.insert(key.into(), result.name.clone());
        result
    }

    /// Opens a scope for code that may not run.
    pub fn mark(&self) -> usize {
        self.history.len()
    }

    pub fn forget(&mut self, mark: usize) {
        for text in self.history.drain(mark..) {
            self.known.remove(&text);
        }
    }

    pub fn stack(&mut self, ty: impl Display) -> Reg {
        let address = self.fresh(Ty::POINTER);
        let _ = writeln!(self.entry, "  {} = alloca {ty}, align 64", address.name);
        address
    }

    pub fn variable_of(&mut self, value: &Reg) -> Variable {
        let Some(index) = self.spare.iter().rposition(|spare| spare.ty == value.ty) else { return self.spill(value) };
        let variable = self.spare.swap_remove(index);
        self.set(&variable, value);
        variable
    }

    /// A variable of its own, whose address may be used. It is not to be released.
    pub fn spill(&mut self, value: &Reg) -> Variable {
        let variable = Variable { address: self.stack(value.ty), ty: value.ty };
        self.set(&variable, value);
        variable
    }

    /// No code written from here on reads these. They may repeat.
    pub fn release(&mut self, variables: impl IntoIterator<Item = Variable>) {
        let mut variables = Vec::from_iter(variables);
        variables.sort_by(|a, b| a.address.name.cmp(&b.address.name));
        variables.dedup_by(|a, b| a.address == b.address);
        self.spare.append(&mut variables);
    }

    pub fn get(&mut self, variable: &Variable) -> Reg {
        self.effect(variable.ty, format_args!("load {}, {}, align 64", variable.ty, variable.address))
    }

    pub fn set(&mut self, variable: &Variable, value: &Reg) {
        self.line(format_args!("store {value}, {}, align 64", variable.address));
    }

    pub fn block(&mut self) -> BasicBlock {
        self.names += 1;
        BasicBlock(self.names)
    }

    pub fn start(&mut self, block: BasicBlock) {
        let _ = writeln!(self.body, "b{}:", block.0);
    }

    pub fn goto(&mut self, block: BasicBlock) {
        self.line(format_args!("br label %b{}", block.0));
    }

    pub fn branch(&mut self, condition: &Reg, then: BasicBlock, otherwise: BasicBlock) {
        self.line(format_args!("br {condition}, label %b{}, label %b{}", then.0, otherwise.0));
    }

    /// Goes on in a new block if `condition` holds.
    pub fn unless_goto(&mut self, condition: &Reg, otherwise: BasicBlock) {
        let then = self.block();
        self.branch(condition, then, otherwise);
        self.start(then);
    }

    /// Starts a new block that the current one falls into.
    pub fn enter(&mut self) -> BasicBlock {
        let block = self.block();
        self.goto(block);
        self.start(block);
        block
    }

    /// Marks a condition that is nearly always `usual`.
    pub fn expect(&mut self, condition: &Reg, usual: bool) -> Reg {
        self.intrinsic(condition.ty, "expect", &[condition.clone(), condition.ty.constant(usual.into())])
    }

    pub fn binary(&mut self, name: &str, a: &Reg, b: &Reg) -> Reg {
        match name {
            "add" | "sub" | "or" if b.is_zero() => a.clone(),
            "add" | "or" if a.is_zero() => b.clone(),
            _ => self.pure(a.ty, format!("{name} {a}, {}", b.name)),
        }
    }

    pub fn with_constant(&mut self, name: &str, a: &Reg, b: i64) -> Reg {
        self.binary(name, a, &a.ty.constant(b))
    }

    pub fn compare(&mut self, predicate: &str, a: &Reg, b: &Reg) -> Reg {
        let kind = if a.ty.element().is_float() { "fcmp" } else { "icmp" };
        self.pure(a.ty.with(Type::I1), format!("{kind} {predicate} {a}, {}", b.name))
    }

    pub fn cast(&mut self, name: &str, value: &Reg, to: Ty) -> Reg {
        if value.ty == to { value.clone() } else { self.pure(to, format!("{name} {value} to {to}")) }
    }

    pub fn select(&mut self, condition: &Reg, a: &Reg, b: &Reg) -> Reg {
        self.pure(a.ty, format!("select {condition}, {a}, {b}"))
    }

    pub fn freeze(&mut self, value: &Reg) -> Reg {
        self.pure(value.ty, format!("freeze {value}"))
    }

    /// LLVM's parser declares intrinsics and adds their type suffixes.
    pub fn intrinsic(&mut self, ty: Ty, name: &str, operands: &[Reg]) -> Reg {
        self.pure(ty, format!("call {ty} @llvm.{name}({})", join(operands)))
    }

    pub fn advance(&mut self, pointer: &Reg, bytes: &Reg) -> Reg {
        if bytes.is_zero() && bytes.ty.lanes == 1 {
            return pointer.clone();
        }
        self.pure(Ty::POINTER.with_lanes(bytes.ty.lanes), format!("getelementptr i8, {pointer}, {bytes}"))
    }

    pub fn advance_by(&mut self, pointer: &Reg, bytes: i64) -> Reg {
        self.advance(pointer, &Ty::scalar(Type::I64).constant(bytes))
    }

    pub fn extract(&mut self, vector: &Reg, lane: &Reg) -> Reg {
        if vector.ty.lanes == 1 {
            return vector.clone();
        }
        self.pure(vector.ty.with_lanes(1), format!("extractelement {vector}, {lane}"))
    }

    pub fn lane(&mut self, vector: &Reg, lane: usize) -> Reg {
        self.extract(vector, &i32_constant(lane as i64))
    }

    pub fn insert(&mut self, vector: &Reg, element: &Reg, lane: usize) -> Reg {
        if vector.ty.lanes == 1 {
            return element.clone();
        }
        self.pure(vector.ty, format!("insertelement {vector}, {element}, i32 {lane}"))
    }

    pub fn splat(&mut self, scalar: &Reg, lanes: u32) -> Reg {
        if scalar.ty.lanes == lanes {
            return scalar.clone();
        }
        let first = self.insert(&scalar.ty.with_lanes(lanes).named("poison"), scalar, 0);
        self.pure(first.ty, format!("shufflevector {first}, {0} poison, <{lanes} x i32> zeroinitializer", first.ty))
    }

    /// Picks from the lanes of `a` and then `b`. A lane with no pick is undefined.
    pub fn shuffle(&mut self, a: &Reg, b: &Reg, picks: &[Option<usize>]) -> Reg {
        let ty = a.ty.with_lanes(picks.len() as u32);
        if ty == a.ty && picks.iter().enumerate().all(|(lane, pick)| pick.is_none_or(|pick| pick == lane)) {
            return a.clone();
        }
        if ty.lanes == 1 || a.ty.lanes == 1 {
            return picks.iter().enumerate().fold(ty.undefined(), |vector, (lane, pick)| {
                let Some(pick) = *pick else { return vector };
                let element = self.lane([a, b][pick / a.ty.lanes as usize], pick % a.ty.lanes as usize);
                self.insert(&vector, &element, lane)
            });
        }
        let picks = join(picks.iter().map(|pick| pick.map_or("i32 poison".into(), |pick| format!("i32 {pick}"))));
        self.pure(ty, format!("shufflevector {a}, {b}, <{} x i32> <{picks}>", ty.lanes))
    }

    pub fn rearrange(&mut self, vector: &Reg, lanes: u32, pick: impl Fn(usize) -> Option<usize>) -> Reg {
        self.shuffle(vector, &vector.ty.named("poison"), &(0..lanes as usize).map(pick).collect::<Vec<_>>())
    }

    /// The value of one of two pieces of code.
    pub fn either(
        &mut self,
        condition: &Reg,
        then: impl FnOnce(&mut Self) -> Option<Reg>,
        otherwise: impl FnOnce(&mut Self) -> Option<Reg>,
    ) -> Option<Reg> {
        let (second, end, mark) = (self.block(), self.block(), self.mark());
        self.unless_goto(condition, second);
        let result = then(self).map(|value| self.variable_of(&value));
        self.goto(end);
        self.forget(mark);
        self.start(second);
        if let (Some(value), Some(result)) = (otherwise(self), &result) {
            self.set(result, &value);
        }
        self.goto(end);
        self.forget(mark);
        self.start(end);
        let value = result.as_ref().map(|result| self.get(result));
        self.release(result);
        value
    }
}
