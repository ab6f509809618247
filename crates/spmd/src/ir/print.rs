//! The text form of a function, for listings and snapshot tests.

use super::*;
use rustc_hash::FxHashMap;
use std::fmt;

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (id, root) in self.defs.roots() {
            writeln!(out, "m{} = {root:?}", id.0)?;
        }
        let mut printer = Printer { defs: &self.defs, out, numbers: FxHashMap::default() };
        printer.block("kernel", &self.body, "", 0)
    }
}

struct Printer<'a, 'b> {
    defs: &'a Definitions,
    out: &'a mut fmt::Formatter<'b>,
    /// Values are numbered as they appear, so that a listing does not show how many were made and dropped.
    numbers: FxHashMap<Value, usize>,
}

impl Printer<'_, '_> {
    fn name(&mut self, value: Value) -> String {
        match (&self.defs[value].op, self.defs[value].ty) {
            (Op::Const(bits), Type::F32) => format!("{:?}", f32::from_bits(*bits as u32)),
            (Op::Const(bits), Type::F64) => format!("{:?}", f64::from_bits(*bits as u64)),
            (Op::Const(bits), _) => bits.to_string(),
            (Op::Root(root), _) => format!("m{}", root.0),
            (leaf, _) if leaf.is_leaf() => format!("{leaf:?}").to_lowercase(),
            _ => {
                let next = self.numbers.len();
                format!("v{}", self.numbers.entry(value).or_insert(next))
            }
        }
    }

    fn list(&mut self, values: &[Value]) -> String {
        values.iter().map(|&value| self.name(value)).collect::<Vec<_>>().join(", ")
    }

    fn line(&mut self, depth: usize, text: &str) -> fmt::Result {
        writeln!(self.out, "{:1$}{text}", "", 2 * depth)
    }

    fn block(&mut self, kind: &str, block: &Block, first: &str, depth: usize) -> fmt::Result {
        let params = self.list(&block.params);
        self.line(depth, &format!("{kind} L{}({params}){first} {{", block.label.0))?;
        self.region(&block.body, depth + 1)?;
        self.line(depth, "}")
    }

    fn instruction(&mut self, value: Value) -> String {
        let Instruction { op, ty, operands, .. } = &self.defs[value];
        let name = match op {
            Op::Int(op) => format!("{op:?}"),
            Op::Float(op) => format!("{op:?}"),
            Op::Cast(op) => format!("{op:?}"),
            Op::Compare(predicate) => format!("{predicate:?}"),
            Op::FloatCompare(name) | Op::Intrinsic(name) => name.to_string(),
            Op::Load(_) => "load".into(),
            Op::Store(_) => "store".into(),
            Op::Atomic(op, _) => format!("atomic {op:?}"),
            Op::CompareExchange(_) => "compare_exchange".into(),
            other => format!("{other:?}"),
        };
        let result = if *ty == Type::Void { String::new() } else { format!("{}: {ty:?} = ", self.name(value)) };
        let operands = match op.access() {
            Some(access) => {
                let (base, offset, rest) = (self.name(operands[0]), self.name(operands[1]), self.list(&operands[2..]));
                format!("[{base} + {offset} + {}] {rest}", access.constant)
            }
            None => self.list(operands),
        };
        format!("{result}{name} {operands}").to_lowercase().trim_end().into()
    }

    fn region(&mut self, region: &Region, depth: usize) -> fmt::Result {
        for statement in &region.statements {
            match statement {
                Statement::Do(value) => {
                    let text = self.instruction(*value);
                    self.line(depth, &text)?;
                }
                Statement::Block(block) => self.block("block", block, "", depth)?,
                Statement::Items(block) => self.block("items", block, "", depth)?,
            }
        }
        let operands = self.list(region.exit.operands());
        match &region.exit {
            Exit::Jump(label, _) => self.line(depth, &format!("jump L{}({operands})", label.0)),
            Exit::Loop(block, _) => self.block("loop", block, &format!(" from ({operands})"), depth),
            Exit::If(_, then, otherwise) => {
                self.line(depth, &format!("if {operands} {{"))?;
                self.region(then, depth + 1)?;
                self.line(depth, "} else {")?;
                self.region(otherwise, depth + 1)?;
                self.line(depth, "}")
            }
        }
    }
}
