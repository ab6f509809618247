//! The memory that carries values from one stretch to another.

use crate::ir::*;
use crate::passes::Domain;

/// One value for the group, or one for each work-item.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    root: RootId,
    ty: Type,
    per_item: Option<Domain>,
}

impl Place {
    pub fn cell(defs: &mut Definitions, ty: Type) -> Self {
        Self { root: defs.add_root(Root::Slot { bytes: ty.bytes() as u64 }), ty, per_item: None }
    }

    pub fn slot(defs: &mut Definitions, ty: Type, domain: Domain) -> Self {
        let bytes = ty.bytes() as u64 * domain.padded_items();
        Self { root: defs.add_root(Root::Slot { bytes }), ty, per_item: Some(domain) }
    }

    pub fn is_cell(&self) -> bool {
        self.per_item.is_none()
    }

    fn address(self, defs: &mut Definitions, out: &mut Vec<Statement>) -> (Access, Value, Value) {
        let offset = match self.per_item {
            Some(domain) => {
                let item = domain.item_index(defs, out);
                defs.push_with_constant(out, IntOp::Mul, item, self.ty.bytes())
            }
            None => defs.constant(Type::I32, 0),
        };
        let access = Access { root: Some(self.root), owned: true, aligned: true, ..Access::default() };
        (access, defs.root_address(self.root), offset)
    }

    pub fn load(self, defs: &mut Definitions, out: &mut Vec<Statement>) -> Value {
        let (access, base, offset) = self.address(defs, out);
        if self.ty != Type::I1 {
            return defs.push(out, Op::Load(access), self.ty, &[base, offset]);
        }
        let (byte, zero) = (defs.push(out, Op::Load(access), Type::I8, &[base, offset]), defs.constant(Type::I8, 0));
        defs.push(out, Op::Compare(Predicate::Ne), Type::I1, &[byte, zero])
    }

    pub fn store(self, defs: &mut Definitions, out: &mut Vec<Statement>, value: Value) {
        let (access, base, offset) = self.address(defs, out);
        let value = if self.ty == Type::I1 { defs.push(out, Op::Cast(Cast::SExt), Type::I8, &[value]) } else { value };
        defs.push(out, Op::Store(access), Type::Void, &[base, offset, value]);
    }

    pub fn set(self, defs: &mut Definitions, out: &mut Vec<Statement>, constant: i64) {
        let value = defs.constant(self.ty, constant);
        self.store(defs, out, value);
    }

    /// Computes whether the place holds `value`.
    pub fn holds(self, defs: &mut Definitions, out: &mut Vec<Statement>, value: Value) -> Value {
        let held = self.load(defs, out);
        defs.push(out, Op::Compare(Predicate::Eq), Type::I1, &[held, value])
    }
}

/// A statement that runs `statements` for every work-item.
pub fn for_each_item(defs: &mut Definitions, statements: Vec<Statement>) -> Statement {
    let label = defs.label();
    Statement::Items(Block { label, params: Vec::new(), body: Region::ending(statements, label) })
}
