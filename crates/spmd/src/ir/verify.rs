//! Checks the rules of the IR:
//!
//! - A value is defined once, and used only in scope. Leaves are never placed.
//! - A jump names an enclosing label, and its arguments have the types of the parameters.
//! - At most one jump starts the next trip of a loop.
//! - No jump leaves an `Items` block, and none of them holds a barrier or another.
//! - Conditions are `I1`, integer operands match their result, and an access has an `I64` base and an `I32` offset.

use super::*;
use rustc_hash::FxHashSet;

impl Function {
    pub fn verify(&self) -> Result<(), String> {
        let mut verifier = Verifier {
            defs: &self.defs,
            defined: FxHashSet::default(),
            in_scope: FxHashSet::default(),
            targets: vec![(&self.body, None)],
            in_items: false,
        };
        verifier.region(&self.body.body)
    }
}

struct Verifier<'a> {
    defs: &'a Definitions,
    defined: FxHashSet<Value>,
    in_scope: FxHashSet<Value>,
    /// The enclosing labels, with the number of jumps seen to each loop.
    targets: Vec<(&'a Block, Option<u32>)>,
    in_items: bool,
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

impl<'a> Verifier<'a> {
    fn define(&mut self, values: &[Value], scope: &mut Vec<Value>) -> Result<(), String> {
        for &value in values {
            let fresh = self.defined.insert(value) && !self.defs[value].op.is_leaf();
            require(fresh, || format!("{:?} is placed twice, or is a leaf", self.defs[value]))?;
            self.in_scope.insert(value);
            scope.push(value);
        }
        Ok(())
    }

    fn uses(&self, values: &[Value]) -> Result<(), String> {
        values.iter().try_for_each(|value| {
            let visible = self.defs[*value].op.is_leaf() || self.in_scope.contains(value);
            require(visible, || format!("{:?} is out of scope", self.defs[*value]))
        })
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.defs[value].ty).collect()
    }

    fn instruction(&self, instruction: &Instruction) -> Result<(), String> {
        self.uses(&instruction.operands)?;
        let types = self.types(&instruction.operands);
        let well_formed = match &instruction.op {
            Op::Int(_) | Op::Offset => types == [instruction.ty; 2],
            Op::Compare(_) => types[0] == types[1],
            Op::Select => types == [Type::I1, instruction.ty, instruction.ty],
            Op::Barrier => !self.in_items,
            op => op.access().is_none() || types[..2] == [Type::I64, Type::I32],
        };
        require(well_formed, || format!("{instruction:?} is malformed"))
    }

    fn inside(&mut self, block: &'a Block, trips: Option<u32>) -> Result<(), String> {
        self.targets.push((block, trips));
        self.region(&block.body)?;
        let (_, trips) = self.targets.pop().expect("pushed above");
        require(trips.is_none_or(|trips| trips <= 1), || format!("{:?} has several latches", block.label))
    }

    fn region(&mut self, region: &'a Region) -> Result<(), String> {
        let mut scope = Vec::new();
        for statement in &region.statements {
            match statement {
                Statement::Do(value) => {
                    self.instruction(&self.defs[*value])?;
                    self.define(&[*value], &mut scope)?;
                }
                Statement::Block(block) => {
                    self.inside(block, None)?;
                    self.define(&block.params, &mut scope)?;
                }
                Statement::Items(block) => {
                    require(!self.in_items, || format!("{:?} is nested", block.label))?;
                    let outer = std::mem::take(&mut self.targets);
                    self.in_items = true;
                    self.inside(block, None)?;
                    (self.targets, self.in_items) = (outer, false);
                }
            }
        }
        self.uses(region.exit.operands())?;
        let given = self.types(region.exit.operands());
        let wanted = match &region.exit {
            Exit::Jump(label, _) => {
                let target = self.targets.iter_mut().rfind(|(block, _)| block.label == *label);
                let (block, trips) = target.ok_or_else(|| format!("{label:?} does not enclose its jump"))?;
                *trips = trips.map(|trips| trips + 1);
                let block = *block;
                self.types(&block.params)
            }
            Exit::If(_, then, otherwise) => {
                self.region(then)?;
                self.region(otherwise)?;
                vec![Type::I1]
            }
            Exit::Loop(block, _) => {
                self.define(&block.params, &mut scope)?;
                self.inside(block, Some(0))?;
                self.types(&block.params)
            }
        };
        for value in scope {
            self.in_scope.remove(&value);
        }
        require(given == wanted, || format!("an exit to {:?} passes {given:?}, not {wanted:?}", region.exit.target()))
    }
}
