//! SPIR-V's types. Each prints as the LLVM type that holds it.

use crate::instruction::Instruction;
use crate::{Result, Translator};
use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};
use std::fmt::{self, Write};
use std::rc::Rc;

pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const GENERIC: u32 = 4;

/// SPIR-V's own limit for structs. It bounds every recursion over a type.
const MAX_NESTING: u32 = 255;

pub const INT: Type = Type::Integer(32);
pub const LONG: Type = Type::Integer(64);
/// Has no target that matters.
pub const ADDRESS: Type = Type::Pointer(GENERIC, None);

#[derive(Clone)]
pub enum Type {
    Void,
    /// One bit for a truth value.
    Integer(u32),
    Real(u32),
    Vector(Rc<Type>, u32),
    Array {
        id: u32,
        element: Rc<Type>,
        length: u64,
    },
    Struct {
        id: u32,
        fields: Rc<[Type]>,
    },
    /// The address space and target.
    Pointer(u32, Option<Rc<Type>>),
    /// The shape is as in the name of the OpenCL C type, such as `2d_array`.
    Image {
        shape: &'static str,
        access: AccessQualifier,
    },
    SampledImage(Rc<Type>),
    Pipe(AccessQualifier),
    /// Any other handle, under its name in OpenCL C and the one that clang mangles.
    Handle(&'static str, &'static str),
    /// Nothing here reads a function's type, since its definition says the same.
    Function,
}

impl Type {
    pub const BOOL: Self = Self::Integer(1);
    pub const SAMPLER: Self = Self::Handle("sampler_t", "ocl_sampler");

    pub fn scalar(&self) -> &Self {
        if let Self::Vector(scalar, _) = self { scalar } else { self }
    }

    pub fn lanes(&self) -> u32 {
        if let Self::Vector(_, lanes) = self { *lanes } else { 1 }
    }

    /// Of each lane. Zero for what is no number.
    pub fn bits(&self) -> u32 {
        if let Self::Integer(bits) | Self::Real(bits) = self.scalar() { *bits } else { 0 }
    }

    pub fn is_real(&self) -> bool {
        matches!(self.scalar(), Self::Real(_))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array { .. } | Self::Struct { .. })
    }

    pub fn times(&self, lanes: u32) -> Self {
        if lanes == 1 { self.clone() } else { Self::Vector(Rc::new(self.clone()), lanes) }
    }

    /// A malformed module may ask for no bits. It gets one, which LLVM then finds to be the wrong type.
    pub fn with_integer_lanes(&self, bits: u32) -> Self {
        Self::Integer(bits.max(1)).times(self.lanes())
    }

    pub fn pointer(&self, space: u32) -> Self {
        Self::Pointer(space, Some(Rc::new(self.clone())))
    }

    pub fn target(&self) -> Result<Self> {
        match self {
            Self::Pointer(_, Some(target)) => Ok(Self::clone(target)),
            _ => Err("an operand is not a pointer".to_owned()),
        }
    }

    pub fn member(&self, index: u64) -> Result<Self> {
        let member = match self {
            Self::Vector(element, _) | Self::Array { element, .. } => Some(&**element),
            Self::SampledImage(image) => Some(if index == 0 { image } else { &Self::SAMPLER }),
            Self::Struct { fields, .. } => fields.get(index as usize),
            _ => None,
        };
        member.cloned().ok_or_else(|| format!("the type has no member {index}"))
    }

    /// The name in OpenCL C, as far as the module tells.
    pub fn c_name(&self, signed: bool) -> String {
        let sign = if signed { "" } else { "u" };
        match self {
            Self::Integer(1) => "bool".to_owned(),
            Self::Integer(bits) => format!("{sign}{}", ["char", "short", "int", "long"][bits.ilog2() as usize - 3]),
            Self::Real(bits) => ["half", "float", "double"][bits.ilog2() as usize - 4].to_owned(),
            Self::Vector(scalar, lanes) => format!("{}{lanes}", scalar.c_name(signed)),
            Self::Pointer(_, Some(target)) | Self::Array { element: target, .. } => target.c_name(signed) + "*",
            Self::Struct { .. } => "struct".to_owned(),
            Self::Image { shape, .. } => format!("image{shape}_t"),
            Self::Handle(name, _) => (*name).to_owned(),
            _ => "void".to_owned(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Function => out.write_str("i8"),
            Self::Integer(bits) => write!(out, "i{bits}"),
            Self::Real(_) => out.write_str(&self.c_name(true)),
            Self::Vector(scalar, lanes) => write!(out, "<{lanes} x {scalar}>"),
            Self::Array { id, .. } | Self::Struct { id, .. } => write!(out, "%t{id}"),
            Self::Pointer(space, _) => write!(out, "ptr addrspace({space})"),
            Self::SampledImage(image) => write!(out, "{{{image}, {}}}", Self::SAMPLER),
            Self::Image { .. } | Self::Pipe(_) | Self::Handle(..) => write!(out, "ptr addrspace({GLOBAL})"),
        }
    }
}

pub fn address_space(instruction: &Instruction, operand: usize) -> Result<u32> {
    use StorageClass::*;
    match instruction.choice(operand, StorageClass::from_u32)? {
        Function | Private | Input => Ok(PRIVATE),
        CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA => Ok(GLOBAL),
        UniformConstant => Ok(CONSTANT),
        Workgroup => Ok(LOCAL),
        Generic => Ok(GENERIC),
        class => Err(format!("the storage class {class:?} is not supported")),
    }
}

impl Translator<'_> {
    pub(crate) fn declare_type(&mut self, instruction: &Instruction) -> Result<()> {
        let id = if instruction.op == Op::TypeForwardPointer { instruction.word(0)? } else { instruction.result };
        self.check_nesting(id, instruction)?;
        let ty = match (instruction.op, instruction.operands) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::BOOL,
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => Type::Integer(bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Type::Real(bits),
            (Op::TypeVector, &[scalar, lanes @ (2..=4 | 8 | 16)]) => match self.ty(scalar)? {
                scalar @ (Type::Integer(_) | Type::Real(_)) => scalar.times(lanes),
                _ => return Err("a vector's lanes must be numbers".to_owned()),
            },
            (Op::TypeArray, &[element, length]) => {
                let (element, length) = (self.ty(element)?, self.integer(length)?);
                _ = writeln!(self.type_text, "%t{id} = type [{length} x {element}]");
                Type::Array { id, element: element.into(), length }
            }
            (Op::TypeStruct, fields) => self.define_struct(id, fields)?,
            (Op::TypeOpaque, _) => self.define_struct(id, &[])?,
            (Op::TypePointer, &[_, target]) => self.ty(target)?.pointer(address_space(instruction, 0)?),
            (Op::TypeForwardPointer, _) => Type::Pointer(address_space(instruction, 1)?, None),
            (Op::TypeFunction, _) => Type::Function,
            (Op::TypeImage, &[_, _, _, arrayed, 0, ..]) => {
                let shape = match (instruction.choice(1, Dim::from_u32)?, arrayed) {
                    (Dim::Dim1D, 0) => "1d",
                    (Dim::Dim1D, 1) => "1d_array",
                    (Dim::DimBuffer, 0) => "1d_buffer",
                    (Dim::Dim2D, 0) => "2d",
                    (Dim::Dim2D, 1) => "2d_array",
                    (Dim::Dim3D, 0) => "3d",
                    _ => return Err("this kind of image is not supported".to_owned()),
                };
                let access = instruction.choice(7, AccessQualifier::from_u32).unwrap_or(AccessQualifier::ReadOnly);
                Type::Image { shape, access }
            }
            (Op::TypeSampledImage, &[image]) => Type::SampledImage(self.ty(image)?.into()),
            (Op::TypeSampler, _) => Type::SAMPLER,
            (Op::TypePipe, _) => Type::Pipe(instruction.choice(0, AccessQualifier::from_u32)?),
            (Op::TypeEvent, _) => Type::Handle("event_t", "ocl_event"),
            (Op::TypeDeviceEvent, _) => Type::Handle("clk_event_t", "ocl_clkevent"),
            (Op::TypeReserveId, _) => Type::Handle("reserve_id_t", "ocl_reserveid"),
            (Op::TypeQueue, _) => Type::Handle("queue_t", "ocl_queue"),
            (_, operands) => return Err(format!("this type is not supported (operands {operands:?})")),
        };
        self.types.insert(id, ty);
        Ok(())
    }

    fn check_nesting(&mut self, id: u32, instruction: &Instruction) -> Result<()> {
        let parts = match instruction.op {
            Op::TypeArray | Op::TypeStruct | Op::TypeSampledImage => instruction.operands,
            Op::TypePointer => instruction.rest(1),
            _ => &[],
        };
        let depth = parts.iter().filter_map(|part| self.nesting.get(part)).max().map_or(0, |inner| inner + 1);
        self.nesting.insert(id, depth);
        if depth > MAX_NESTING { Err(format!("types are nested over the limit of {MAX_NESTING}")) } else { Ok(()) }
    }

    fn define_struct(&mut self, id: u32, fields: &[u32]) -> Result<Type> {
        let fields = fields.iter().map(|&field| self.ty(field)).collect::<Result<Rc<_>>>()?;
        let (open, close) = self.struct_brackets(id);
        _ = writeln!(self.type_text, "%t{id} = type {open}{}{close}", list(&*fields));
        Ok(Type::Struct { id, fields })
    }

    pub(crate) fn struct_brackets(&self, id: u32) -> (&'static str, &'static str) {
        if self.annotations.has(id, Decoration::CPacked) { ("<{", "}>") } else { ("{", "}") }
    }
}

pub fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
