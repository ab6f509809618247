//! Which lanes of one vector are active.

use super::writer::{Reg, Ty, Variable, Writer};
use crate::ir::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Mask {
    Known { bits: u64, width: u32 },
    Dynamic(Reg),
}

impl Mask {
    pub fn known(width: u32, active: impl Fn(usize) -> bool) -> Self {
        Self::Known { bits: (0..width as usize).map(|lane| u64::from(active(lane)) << lane).sum(), width }
    }

    pub fn full(width: u32) -> Self {
        Self::known(width, |_| true)
    }

    pub fn width(&self) -> u32 {
        match self {
            Self::Known { width, .. } => *width,
            Self::Dynamic(lanes) => lanes.ty.lanes,
        }
    }

    pub fn is_known(&self) -> bool {
        matches!(self, Self::Known { .. })
    }

    pub fn is_full(&self) -> bool {
        matches!(self, Self::Known { bits, width } if bits.count_ones() == *width)
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Known { bits: 0, .. })
    }

    /// The lanes that may be active.
    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let bits = if let Self::Known { bits, .. } = self { *bits } else { u64::MAX };
        (0..self.width() as usize).filter(move |lane| bits >> lane & 1 != 0)
    }

    pub fn reg(&self) -> Reg {
        match self {
            Self::Known { bits, width } => {
                Ty::new(Type::I1, *width).constants((0..*width).map(|lane| (bits >> lane & 1) as i64))
            }
            Self::Dynamic(lanes) => lanes.clone(),
        }
    }

    /// `other` may be poison where `self` is inactive.
    pub fn and(&self, other: &Self, writer: &mut Writer) -> Self {
        match (self, other) {
            (Self::Known { bits: a, width }, Self::Known { bits: b, .. }) => Self::Known { bits: a & b, width: *width },
            _ if self.is_empty() || other.is_full() => self.clone(),
            _ if other.is_empty() || self.is_full() => other.clone(),
            _ => Self::Dynamic(writer.select(&self.reg(), &other.reg(), &self.reg().ty.constant(0))),
        }
    }

    pub fn or(&self, other: &Self, writer: &mut Writer) -> Self {
        match (self, other) {
            (Self::Known { bits: a, width }, Self::Known { bits: b, .. }) => Self::Known { bits: a | b, width: *width },
            _ if self.is_full() || self == other => self.clone(),
            _ if other.is_full() => other.clone(),
            _ => Self::Dynamic(writer.binary("or", &self.reg(), &other.reg())),
        }
    }

    pub fn not(&self, writer: &mut Writer) -> Self {
        match self {
            Self::Known { bits, width } => Self::known(*width, |lane| bits >> lane & 1 == 0),
            Self::Dynamic(lanes) => Self::Dynamic(writer.with_constant("xor", lanes, 1)),
        }
    }

    /// The lanes that are active in any of `masks`.
    pub fn union<'a>(masks: impl IntoIterator<Item = &'a Self>, writer: &mut Writer) -> Self {
        masks.into_iter().cloned().reduce(|all, one| all.or(&one, writer)).expect("a gang has a part")
    }

    /// A variable for a mask. Without mask registers it has a word for each lane, or LLVM would pack and unpack it.
    pub fn variable(width: u32, writer: &mut Writer) -> Variable {
        let is_wide = !writer.target.has_mask_registers() && (2..=writer.target.lanes()).contains(&width);
        writer.variable_of(&Ty::new(if is_wide { Type::I32 } else { Type::I1 }, width).constant(0))
    }

    pub fn save(&self, variable: &Variable, writer: &mut Writer) {
        let lanes = writer.cast("sext", &self.reg(), variable.ty);
        writer.set(variable, &lanes);
    }

    pub fn restore(variable: &Variable, writer: &mut Writer) -> Self {
        let lanes = writer.get(variable);
        Self::Dynamic(if lanes.ty.element() == Type::I1 {
            lanes
        } else {
            writer.compare("slt", &lanes, &lanes.ty.constant(0))
        })
    }

    /// One bit for each lane, in an `I64`.
    pub fn bits(&self, writer: &mut Writer) -> Reg {
        let ty = Ty::scalar(Type::I64);
        match self {
            Self::Known { bits, .. } => ty.constant(*bits as i64),
            Self::Dynamic(lanes) => {
                let width = lanes.ty.lanes;
                let packed = writer.pure(ty, format!("bitcast {lanes} to i{width}"));
                if width == 64 { packed } else { writer.pure(ty, format!("zext i{width} {} to i64", packed.name)) }
            }
        }
    }

    pub fn any(&self, writer: &mut Writer) -> Reg {
        let bits = self.bits(writer);
        writer.compare("ne", &bits, &bits.ty.constant(0))
    }

    pub fn all(&self, writer: &mut Writer) -> Reg {
        let (bits, full) = (self.bits(writer), Self::full(self.width()).bits(writer));
        writer.compare("eq", &bits, &full)
    }

    /// `active` in the active lanes, `inactive` in the rest.
    pub fn blend(&self, active: &Reg, inactive: &Reg, writer: &mut Writer) -> Reg {
        if self.is_full() { active.clone() } else { writer.select(&self.reg(), active, inactive) }
    }
}
