//! Values, and the writing of one function's instructions.

use crate::instruction::Instruction;
use crate::types::{INT, LONG, PRIVATE, Type, list};
use crate::{Result, Translator};
use std::fmt::{self, Write};
use std::{mem, rc::Rc};

const MAX_TEXT_BYTES: usize = 1 << 30;

/// Prints as an operand, with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub text: Rc<str>,
}

impl Value {
    pub fn new(ty: &Type, text: impl ToString) -> Self {
        Self { ty: ty.clone(), text: text.to_string().into() }
    }

    pub fn void() -> Self {
        Self::new(&Type::Void, "")
    }

    pub fn int(number: impl Into<i64>) -> Self {
        Self::new(&INT, number.into())
    }

    /// The same bits in every lane.
    pub fn from_bits(ty: &Type, bits: u64) -> Self {
        let bits = bits & u64::MAX.unbounded_shr(64 - ty.bits());
        match ty {
            Type::Vector(scalar, _) => Self::new(ty, format_args!("splat ({})", Self::from_bits(scalar, bits))),
            Type::Real(width) => Self::new(ty, format_args!("bitcast (i{width} {bits} to {ty})")),
            _ => Self::new(ty, bits),
        }
    }

    pub fn zero(ty: &Type) -> Self {
        Self::new(ty, if let Type::Integer(_) = ty { "0" } else { "zeroinitializer" })
    }

    pub fn size_of(ty: &Type) -> Self {
        Self::new(&LONG, format_args!("ptrtoint (ptr getelementptr ({ty}, ptr null, i32 1) to i64)"))
    }

    pub fn is_constant(&self) -> bool {
        !self.text.starts_with('%')
    }

    pub fn as_integer(&self) -> Option<u64> {
        Some(self.text.parse::<i128>().ok()? as u64 & u64::MAX.unbounded_shr(64 - self.ty.bits()))
    }

    pub fn with_type(&self, ty: &Type) -> Self {
        Self { ty: ty.clone(), text: self.text.clone() }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Type::Void = self.ty { out.write_str("void") } else { write!(out, "{} {}", self.ty, self.text) }
    }
}

#[derive(Default)]
pub struct Body<'a> {
    /// Runs before the function's first block.
    pub entry: String,
    pub code: String,
    /// Each phi's place in `code`, and its block. Its operands may come later.
    pub phis: Vec<(usize, u32, Instruction<'a>)>,
    /// The ids whose values end with the function.
    pub locals: Vec<u32>,
    temporaries: usize,
}

impl<'a> Translator<'a> {
    pub(crate) fn value(&mut self, id: u32) -> Result<Value> {
        if let Some(value) = self.values.get(&id) {
            return Ok(value.clone());
        }
        // Taken out meanwhile, so that a definition in terms of itself fails.
        let instruction = self.deferred.remove(&id).ok_or_else(|| format!("%{id} is not a value here"))?;
        let later = mem::take(&mut self.body.code);
        let value = self.compute(&instruction);
        self.body.entry += &mem::replace(&mut self.body.code, later);
        self.deferred.insert(id, instruction);
        value.inspect(|value| self.define_local(id, value.clone()))
    }

    pub(crate) fn define_local(&mut self, id: u32, value: Value) {
        self.values.insert(id, value);
        self.body.locals.push(id);
    }

    /// Forgets the function's values, and gives what was written.
    pub(crate) fn end_body(&mut self) -> Body<'a> {
        self.body.locals.iter().for_each(|id| _ = self.values.remove(id));
        mem::take(&mut self.body)
    }

    pub(crate) fn operand(&mut self, instruction: &Instruction, index: usize) -> Result<Value> {
        self.value(instruction.word(index)?)
    }

    pub(crate) fn operands<const N: usize>(&mut self, instruction: &Instruction) -> Result<[Value; N]> {
        let values = self.values_of(&instruction.operands[..N.min(instruction.operands.len())])?;
        values.try_into().map_err(|_| "an operand is missing".to_owned())
    }

    pub(crate) fn values_of(&mut self, ids: &[u32]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub(crate) fn integer(&self, id: u32) -> Result<u64> {
        self.values.get(&id).and_then(Value::as_integer).ok_or_else(|| format!("%{id} is not an integer constant"))
    }

    /// Constants are spelt out at each use, so a small module can ask for any amount of text.
    pub(crate) fn check_length(&self) -> Result<()> {
        let bytes = self.text.len() + self.body.entry.len() + self.body.code.len() + self.constant_bytes;
        if bytes > MAX_TEXT_BYTES { Err("the translation is over the limit of 1 GiB".to_owned()) } else { Ok(()) }
    }

    /// Appends an instruction that gives a value of type `ty`.
    pub(crate) fn emit(&mut self, ty: &Type, instruction: impl fmt::Display) -> Value {
        if let Type::Void = ty {
            return self.effect(instruction);
        }
        self.body.temporaries += 1;
        let value = Value::new(ty, format_args!("%x{}", self.body.temporaries));
        _ = writeln!(self.body.code, "{} = {instruction}", value.text);
        value
    }

    pub(crate) fn effect(&mut self, instruction: impl fmt::Display) -> Value {
        _ = writeln!(self.body.code, "{instruction}");
        Value::void()
    }

    /// Private memory that lasts as long as the function.
    pub(crate) fn allocate(&mut self, ty: impl fmt::Display, alignment: Option<u32>) -> Value {
        let later = mem::take(&mut self.body.code);
        let address = self.emit(&Type::Pointer(PRIVATE, None), format_args!("alloca {ty}{}", aligned(alignment)));
        self.body.entry += &mem::replace(&mut self.body.code, later);
        address
    }

    pub(crate) fn binary(&mut self, opcode: &str, left: &Value, right: &Value) -> Value {
        self.emit(&left.ty, format_args!("{opcode} {left}, {}", right.text))
    }

    pub(crate) fn compare(&mut self, test: &str, left: &Value, right: &Value) -> Value {
        self.binary(test, left, right).with_type(&Type::BOOL.times(left.ty.lanes()))
    }

    pub(crate) fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.emit(&yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    pub(crate) fn cast(&mut self, opcode: &str, value: &Value, ty: &Type) -> Value {
        match value.ty.to_string() == ty.to_string() {
            true => value.with_type(ty),
            false => self.emit(ty, format_args!("{opcode} {value} to {ty}")),
        }
    }

    /// Changes the width of an integer's lanes.
    pub(crate) fn resize(&mut self, value: &Value, bits: u32, signed: bool) -> Value {
        let opcode = if bits < value.ty.bits() { "trunc" } else { ["zext", "sext"][usize::from(signed)] };
        self.cast(opcode, value, &value.ty.with_integer_lanes(bits))
    }

    pub(crate) fn intrinsic(&mut self, name: &str, ty: &Type, arguments: &[&Value]) -> Value {
        self.emit(ty, format_args!("call {ty} @llvm.{name}({})", list(arguments)))
    }

    pub(crate) fn extract(&mut self, composite: &Value, index: u32) -> Result<Value> {
        let ty = composite.ty.member(index.into())?;
        Ok(match composite.ty {
            Type::Vector(..) => self.emit(&ty, format_args!("extractelement {composite}, i32 {index}")),
            _ => self.emit(&ty, format_args!("extractvalue {composite}, {index}")),
        })
    }

    pub(crate) fn insert(&mut self, composite: &Value, member: &Value, index: u32) -> Value {
        match composite.ty {
            Type::Vector(..) => {
                self.emit(&composite.ty, format_args!("insertelement {composite}, {member}, i32 {index}"))
            }
            _ => self.emit(&composite.ty, format_args!("insertvalue {composite}, {member}, {index}")),
        }
    }

    /// A scalar is its own only lane.
    pub(crate) fn split(&mut self, value: &Value) -> Result<Vec<Value>> {
        match value.ty.lanes() {
            1 => Ok(vec![value.clone()]),
            lanes => (0..lanes).map(|lane| self.extract(value, lane)).collect(),
        }
    }

    /// A scalar is made of its only member.
    pub(crate) fn join(&mut self, ty: &Type, members: &[Value]) -> Value {
        match members {
            [only] if ty.member(0).is_err() => only.clone(),
            _ => (0..).zip(members).fold(Value::new(ty, "undef"), |all, (index, one)| self.insert(&all, one, index)),
        }
    }
}

pub fn aligned(alignment: Option<u32>) -> String {
    alignment.filter(|&bytes| bytes != 0).map(|bytes| format!(", align {bytes}")).unwrap_or_default()
}
