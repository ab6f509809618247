//! The kernels that the generator can express. Nodes are uniform, so that one walk serves the shrinker.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    Signed,
    Unsigned,
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
    pub lanes: usize,
}

pub const INT: Type = Type::scalar(Class::Signed, 32);
pub const UINT: Type = Type::scalar(Class::Unsigned, 32);
pub const LONG: Type = Type::scalar(Class::Signed, 64);
pub const ULONG: Type = Type::scalar(Class::Unsigned, 64);

impl Type {
    pub const fn scalar(class: Class, bits: u32) -> Self {
        Self { class, bits, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub fn is_real(self) -> bool {
        self.class == Class::Real
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// What comparing two of these gives.
    pub fn truth(self) -> Self {
        if self.lanes == 1 { INT } else { Self { class: Class::Signed, ..self } }
    }
}

/// Integers are extended to 64 bits as their type says. Floats are their bits.
pub type Lanes = [u64; 8];

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub op: Op,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// In every lane.
    Constant(u64),
    Variable(usize),
    /// A work-item function without its `get_`, and a dimension.
    Query(&'static str, usize),
    /// The argument is the index. A vector from an array of scalars is a `vload`.
    Load(usize),
    /// An operator or a built-in function, applied lane by lane to arguments of the result's type.
    Apply(&'static str),
    Compare(&'static str),
    /// `&&` or `||` on scalars.
    Logic(&'static str),
    /// The arguments are the condition and the two choices.
    Choose,
    /// Saturating if from a float to an integer.
    Convert,
    Swizzle(Vec<usize>),
    Gather,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub id: usize,
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub bodies: Vec<Vec<Stmt>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// To a variable, or to one lane of it.
    Assign(usize, Option<usize>),
    /// The arguments are the index and the value.
    Store(usize),
    /// Like a store. The old value is kept only where no other work-item shares the element.
    Atomic {
        array: usize,
        operation: &'static str,
        result: Option<usize>,
    },
    /// Assigns the result of a work-group or sub-group function.
    Collective {
        variable: usize,
        scope: &'static str,
        span: &'static str,
        operation: &'static str,
    },
    If,
    /// Case `n` is body `n`, and falls through. The last is the default.
    Switch,
    /// The arguments are the counter's first value, the condition and the counter's next value.
    Loop {
        counter: usize,
        tests_first: bool,
    },
    /// Ends with a label that is this number.
    Block(usize),
    Goto(usize),
    Break,
    Continue,
    Return,
    Barrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Local,
    LocalArgument,
    Private,
}

#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub space: Space,
    pub element: Type,
    /// The array whose memory this is: itself, or an earlier one that it overlaps.
    pub storage: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: Type,
    /// The value of a kernel argument. Other variables start as zero.
    pub argument: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: usize,
    pub global: [usize; 3],
    pub offset: [usize; 3],
    pub local: [usize; 3],
    /// If not, the kernel never looks at its group.
    pub local_given: bool,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub range: Range,
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub body: Vec<Stmt>,
}

impl Expr {
    pub fn new(ty: Type, op: Op, args: impl Into<Vec<Expr>>) -> Self {
        Self { ty, op, args: args.into() }
    }

    pub fn number(ty: Type, value: i64) -> Self {
        Self::new(ty, Op::Constant(crate::arithmetic::convert(LONG, ty, value as u64)), [])
    }

    pub fn to(self, ty: Type) -> Self {
        if self.ty == ty { self } else { Self::new(ty, Op::Convert, [self]) }
    }

    pub fn apply(self, name: &'static str, other: Self) -> Self {
        let ty = self.ty;
        Self::new(ty, Op::Apply(name), [self, other.to(ty)])
    }

    pub fn with(self, name: &'static str, value: i64) -> Self {
        let other = Self::number(self.ty, value);
        self.apply(name, other)
    }

    pub fn compare(self, name: &'static str, other: Self) -> Self {
        let ty = self.ty;
        Self::new(ty.truth(), Op::Compare(name), [self, other.to(ty)])
    }

    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }
}

pub fn walk(body: &[Stmt], visit: &mut impl FnMut(&Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.bodies.iter().for_each(|inner| walk(inner, visit));
    }
}

/// Puts what `change` gives in the place of the statement called `id`.
pub fn replace(body: &mut Vec<Stmt>, id: usize, change: &impl Fn(Stmt) -> Vec<Stmt>) {
    match body.iter().position(|stmt| stmt.id == id) {
        Some(index) => _ = body.splice(index..=index, change(body[index].clone())),
        None => body.iter_mut().flat_map(|stmt| &mut stmt.bodies).for_each(|inner| replace(inner, id, change)),
    }
}
