//! Finds the library function behind an overload.

use crate::builder::{self, Builder, Opcode, TypeKind, lanes_of, vector_type};
use crate::library::{Entry, Imports};
use crate::signature::{self, Class, Parameter, Scalar};
use weft_llvm::{Module, Type, Value};

/// An argument, with the OpenCL C type that LLVM's type leaves out.
#[derive(Clone)]
pub struct Operand {
    pub value: Value,
    pub ty: Parameter,
}

impl Operand {
    pub fn scalar(value: Value, scalar: Scalar) -> Self {
        Self { value, ty: Parameter::Number(scalar, 1) }
    }

    pub fn number(&self) -> Option<(Scalar, u32)> {
        if let Parameter::Number(scalar, lanes) = self.ty { Some((scalar, lanes)) } else { None }
    }

    /// The type of the numbers that a pointer points to.
    pub fn target(&self) -> Option<(Scalar, u32)> {
        let Parameter::Pointer(target) = &self.ty else { return None };
        if let Parameter::Number(scalar, lanes) = **target { Some((scalar, lanes)) } else { None }
    }

    /// The same address, as a pointer to `scalar`.
    pub fn pointer(value: Value, scalar: Scalar) -> Self {
        Self { value, ty: Parameter::Pointer(Box::new(Parameter::Number(scalar, 1))) }
    }
}

/// Writes the bodies of overloads. Its methods give `None` for a call that is no built-in.
pub struct Resolver<'a> {
    pub builder: Builder,
    imports: Imports<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(program: &'a Module) -> Self {
        Self { builder: Builder::new(program), imports: Imports::new(program) }
    }

    pub fn finish(self) -> Result<(), weft_llvm::Error> {
        self.imports.link()
    }

    pub fn define(&mut self, function: Value) -> Option<()> {
        let symbol = function.name();
        let signature = signature::parse(&symbol);
        let key = signature.as_ref().map_or(symbol.clone(), |(name, parameters)| signature::key(name, parameters));
        if let Some(entry) = Entry::find(&key).filter(|entry| entry.symbol() == symbol) {
            return self.imports.declare(entry).map(drop);
        }
        let (name, parameters) = signature.filter(|(_, parameters)| parameters.len() == function.params().count())?;
        let operands: Vec<_> = function.params().zip(parameters).map(|(value, ty)| Operand { value, ty }).collect();
        let agrees = |operand: &Operand| match operand.number() {
            Some((scalar, lanes)) => operand.value.ty() == vector_type(self.llvm_type(scalar), lanes),
            None => operand.value.ty().address_space().is_some(),
        };
        operands.iter().all(agrees).then_some(())?;

        let result = function.value_type()?.subtypes()[0];
        self.builder.begin_block(function);
        let value = self.call(name, &operands, result)?;
        self.builder.ret((result.kind() != TypeKind::LLVMVoidTypeKind).then_some(value));
        builder::is_valid(function).then_some(())
    }

    pub fn llvm_type(&self, scalar: Scalar) -> Type {
        match scalar.class {
            Class::Real => self.builder.real_type(scalar.bits),
            _ => self.builder.integer_type(scalar.bits),
        }
    }

    pub fn int(&self, value: i32) -> Operand {
        Operand::scalar(self.builder.int(value as u32), Scalar::INT)
    }

    /// Emits the built-in `name`. The value has the type `result`, unless that is `void`.
    pub fn call(&mut self, name: &str, operands: &[Operand], result: Type) -> Option<Value> {
        if Entry::any_overload(name).is_none() {
            return self.call_family(name, operands, result);
        }
        let find =
            |operands: &[Operand]| Entry::find(&signature::key(name, operands.iter().map(|operand| &operand.ty)));
        if let Some(entry) = find(operands) {
            return self.call_entry(entry, operands, result);
        }
        // A `half` overload that the library lacks is computed in `float`.
        let widened: Vec<_> = operands.iter().map(Self::half_as_float).collect();
        match find(&widened) {
            Some(entry) => self.call_entry(entry, &widened, result),
            None => self.call_each_lane(name, operands, result),
        }
    }

    /// Changes only the OpenCL C type. [`Self::call_entry`] converts the value.
    fn half_as_float(operand: &Operand) -> Operand {
        match operand.number() {
            Some((Scalar::HALF, lanes)) => Operand { ty: Parameter::Number(Scalar::FLOAT, lanes), ..*operand },
            _ => operand.clone(),
        }
    }

    fn call_entry(&mut self, entry: &Entry, operands: &[Operand], result: Type) -> Option<Value> {
        let function = self.imports.declare(entry)?;
        let arguments = operands.iter().zip(function.params()).map(|(from, to)| self.fit(from.value, to.ty()));
        self.fit(self.builder.call(function, &arguments.collect::<Option<Vec<_>>>()?)?, result)
    }

    /// Changes a pointer's address space, converts between `half` and `float`, or drops a vector's last lanes.
    pub fn fit(&self, value: Value, ty: Type) -> Option<Value> {
        if value.ty() == ty || ty.kind() == TypeKind::LLVMVoidTypeKind {
            return Some(value);
        }
        let ((from, from_lanes), (to, lanes)) = (lanes_of(value.ty()), lanes_of(ty));
        if lanes != from_lanes {
            return self.fit(self.builder.join(self.builder.split(value).get(..lanes as usize)?), ty);
        }
        let opcode = match (from.kind(), to.kind()) {
            (TypeKind::LLVMPointerTypeKind, TypeKind::LLVMPointerTypeKind) => Opcode::LLVMAddrSpaceCast,
            (TypeKind::LLVMHalfTypeKind, TypeKind::LLVMFloatTypeKind) => Opcode::LLVMFPExt,
            (TypeKind::LLVMFloatTypeKind, TypeKind::LLVMHalfTypeKind) => Opcode::LLVMFPTrunc,
            _ => return None,
        };
        Some(self.builder.cast(opcode, value, ty))
    }
}
