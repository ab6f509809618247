//! Types and operations.

/// Addresses are `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub fn bytes(self) -> i64 {
        self.bits().div_ceil(8).into()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn integer(bits: u32) -> Option<Self> {
        [Self::I1, Self::I8, Self::I16, Self::I32, Self::I64].into_iter().find(|ty| ty.bits() == bits)
    }

    /// The integer type of the same size.
    pub fn as_integer(self) -> Self {
        Self::integer(self.bits()).unwrap_or(self)
    }

    /// Cuts `value` to this width. Integers are always held sign-extended.
    pub fn wrap(self, value: i64) -> i64 {
        let unused = 64 - self.bits().max(1);
        value << unused >> unused
    }

    pub fn unsigned(self, value: i64) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits()))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// The bits of an integer or a float.
    Const(i64),
    /// The address of a piece of memory.
    Root(super::RootId),
    /// The value at this byte offset in the launch block.
    Launch(u32),
    /// One of the three numbers that place this group or tile in the range.
    Origin(u8),
    /// The work-item's column (0), along which lanes lie, or its row (1).
    Item(u8),
    /// The work-item's place in its gang.
    Lane,
    /// A parameter of a block or loop.
    Param,

    /// Never traps. Division by zero gives the dividend.
    Int(IntOp),
    /// Moves an address (first operand) by a number of bytes, staying in the same memory.
    Offset,
    Compare(Predicate),
    Float(FloatOp),
    /// Holds an LLVM `fcmp` predicate.
    FloatCompare(&'static str),
    Cast(Cast),
    Select,
    /// An element-wise LLVM intrinsic, without prefix or type suffix.
    Intrinsic(&'static str),
    RsqrtEstimate,
    /// The product of two `I32`s' signed low halves, plus that of their high halves.
    PairedProducts,
    /// The OpenCL address space of an address.
    AddressSpace,
    /// A pure function of the C library.
    Call(String),

    /// Operands: base, offset.
    Load(Access),
    /// Operands: base, offset, value.
    Store(Access),
    /// Operands: base, offset, value. Gives the old value.
    Atomic(AtomicOp, Access),
    /// Operands: base, offset, expected, desired. Gives the old value.
    CompareExchange(Access),
    Fence(Ordering),
    /// Operands: function, context, service, data.
    HostCall,
    Clock,
    /// Opens an arm that seldom runs.
    Rare,

    Barrier,
    SubGroupBarrier,
    Ballot,
    /// Operands: value, lane.
    Shuffle,
    Fold(FoldOp, Span),
}

impl Op {
    /// Leaves are in scope everywhere and appear in no statement.
    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Const(_) | Self::Root(_) | Self::Launch(_) | Self::Origin(_) | Self::Item(_) | Self::Lane)
    }

    /// The result depends on the operands alone, so the operation may run anywhere.
    pub fn is_pure(&self) -> bool {
        use Op::*;
        self.is_leaf()
            || matches!(self, Int(_) | Offset | Compare(_) | Float(_) | FloatCompare(_) | Cast(_) | Select)
            || matches!(self, Intrinsic(_) | RsqrtEstimate | PairedProducts | AddressSpace)
    }

    /// The operation must run even when its result is unused.
    pub fn has_effect(&self) -> bool {
        use Op::*;
        match self {
            Load(access) => !access.is_plain(),
            Store(_) | Atomic(..) | CompareExchange(_) | Fence(_) | HostCall | Clock | Barrier | SubGroupBarrier => {
                true
            }
            _ => false,
        }
    }

    /// The operation needs lanes to be the members of a sub-group.
    pub fn is_sub_group(&self) -> bool {
        matches!(self, Self::SubGroupBarrier | Self::Ballot | Self::Shuffle | Self::Fold(..))
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) | Self::CompareExchange(access) => {
                Some(access)
            }
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) | Self::CompareExchange(access) => {
                Some(access)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    /// `AShr` of an offset that is small and loses no bits, so that it distributes over a sum.
    ScaleDown,
    UDiv,
    SDiv,
    URem,
    SRem,
    UMin,
    UMax,
    SMin,
    SMax,
}

impl IntOp {
    pub fn is_signed(self) -> bool {
        matches!(self, Self::AShr | Self::SDiv | Self::SRem | Self::SMin | Self::SMax)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    pub fn evaluate(self, ty: Type, a: i64, b: i64) -> i64 {
        let (unsigned_a, unsigned_b) = (ty.unsigned(a), ty.unsigned(b));
        let shift = (unsigned_b % u64::from(ty.bits())) as u32;
        let divisor = if b == 0 { 1 } else { b };
        ty.wrap(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << shift,
            Self::LShr => (unsigned_a >> shift) as i64,
            Self::AShr | Self::ScaleDown => a >> shift,
            Self::UDiv => (unsigned_a / ty.unsigned(divisor)) as i64,
            Self::SDiv => a.wrapping_div(divisor),
            Self::URem => (unsigned_a % ty.unsigned(divisor)) as i64,
            Self::SRem => a.wrapping_rem(divisor),
            Self::UMin => unsigned_a.min(unsigned_b) as i64,
            Self::UMax => unsigned_a.max(unsigned_b) as i64,
            Self::SMin => a.min(b),
            Self::SMax => a.max(b),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl Predicate {
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }

    pub fn evaluate(self, a: i64, b: i64) -> bool {
        // Sign extension keeps the unsigned order.
        let order = if self.is_signed() { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ult | Self::Slt => order.is_lt(),
            Self::Ule | Self::Sle => order.is_le(),
            Self::Ugt | Self::Sgt => order.is_gt(),
            Self::Uge | Self::Sge => order.is_ge(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    FNeg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    Bitcast,
}

/// An access is at `base + offset + constant`. The offset is a signed `I32`, and wraps together with the constant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Access {
    pub constant: i32,
    /// The only memory that the access can touch, where that is known.
    pub root: Option<super::RootId>,
    /// No other thread sees the memory.
    pub owned: bool,
    /// The address is a multiple of the size.
    pub aligned: bool,
    pub volatile: bool,
    pub ordering: Option<Ordering>,
}

impl Access {
    pub fn is_plain(&self) -> bool {
        !self.volatile && self.ordering.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Exchange,
    /// Stores the combination of the old value and the operand.
    Combine(FoldOp),
}

/// The signed forms also serve floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldOp {
    Add,
    Mul,
    Min,
    Max,
    UMin,
    UMax,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// A reduction within runs of this many lanes.
    Cluster(u32),
    Inclusive,
    Exclusive,
}
