//! A structured SSA form of one work-item's program.
//!
//! Control flow is a tree of blocks, loops and two-way choices. A value is in scope for the rest of its region and
//! in the regions nested there; it leaves only as the argument of a jump.

mod op;
mod print;
mod verify;

pub use op::*;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RootId(u32);

impl RootId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub ty: Type,
    pub operands: SmallVec<[Value; 4]>,
    /// The source line, or 0.
    pub line: u32,
}

/// A piece of memory that addresses derive from.
#[derive(Clone, Debug, PartialEq)]
pub enum Root {
    /// Its address is at this offset in the launch block.
    Global {
        launch_offset: u32,
        small: bool,
        exclusive: bool,
    },
    /// Its distance from the first such argument is at this offset in the launch block.
    LocalArgument {
        launch_offset: u32,
    },
    Local {
        bytes: u64,
    },
    /// `bytes` for each work-item. [`crate::passes::place_private`] turns these into `Scratch`.
    Private {
        bytes: u64,
        align: u64,
    },
    /// Private to the thread: the private arrays of many work-items.
    Scratch {
        bytes: u64,
    },
    /// Private to the thread, and never indexed by the user's code: values that cross a barrier.
    Slot {
        bytes: u64,
    },
    /// A symbol that the caller defines.
    Constant {
        symbol: String,
    },
}

impl Root {
    pub fn is_owned(&self) -> bool {
        !matches!(self, Self::Global { .. } | Self::Constant { .. })
    }

    pub fn is_small(&self) -> bool {
        !matches!(self, Self::Global { small: false, .. })
    }

    /// No other root overlaps this one.
    pub fn is_exclusive(&self) -> bool {
        !matches!(self, Self::Global { exclusive: false, .. })
    }
}

#[derive(Clone, Debug)]
pub struct Region {
    pub statements: Vec<Statement>,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Do(Value),
    /// A jump to the label ends the block and defines its parameters for what follows.
    Block(Block),
    /// Runs the block for every work-item. Outside these, a split function runs once for the group.
    Items(Block),
}

#[derive(Clone, Debug)]
pub enum Exit {
    Jump(Label, Vec<Value>),
    If(Value, Box<Region>, Box<Region>),
    /// Holds the first arguments. The one jump to the label starts the next trip.
    Loop(Box<Block>, Vec<Value>),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Label,
    pub params: Vec<Value>,
    pub body: Region,
}

/// The definitions that a function's regions refer to.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    instructions: Vec<Instruction>,
    roots: Vec<Root>,
    labels: u32,
    /// The line given to new instructions.
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub defs: Definitions,
    /// A jump to its label returns.
    pub body: Block,
}

impl Index<Value> for Definitions {
    type Output = Instruction;
    fn index(&self, value: Value) -> &Instruction {
        &self.instructions[value.index()]
    }
}

impl IndexMut<Value> for Definitions {
    fn index_mut(&mut self, value: Value) -> &mut Instruction {
        &mut self.instructions[value.index()]
    }
}

impl Index<RootId> for Definitions {
    type Output = Root;
    fn index(&self, root: RootId) -> &Root {
        &self.roots[root.index()]
    }
}

impl IndexMut<RootId> for Definitions {
    fn index_mut(&mut self, root: RootId) -> &mut Root {
        &mut self.roots[root.index()]
    }
}

impl Definitions {
    pub fn value_count(&self) -> usize {
        self.instructions.len()
    }

    pub fn roots(&self) -> impl Iterator<Item = (RootId, &Root)> {
        self.roots.iter().enumerate().map(|(index, root)| (RootId(index as u32), root))
    }

    pub fn add_root(&mut self, root: Root) -> RootId {
        self.roots.push(root);
        RootId(self.roots.len() as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Defines a value without placing it.
    pub fn define(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.instructions.push(Instruction { op, ty, operands: operands.into(), line: self.line });
        Value(self.instructions.len() as u32 - 1)
    }

    /// Defines a value at the end of `statements`.
    pub fn push(&mut self, statements: &mut Vec<Statement>, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.define(op, ty, operands);
        statements.push(Statement::Do(value));
        value
    }

    /// Appends an integer operation with a constant, unless that changes nothing.
    pub fn push_with_constant(&mut self, statements: &mut Vec<Statement>, op: IntOp, a: Value, b: i64) -> Value {
        let ty = self[a].ty;
        match (op, ty.wrap(b), self.as_constant(a)) {
            (_, b, Some(a)) => self.constant(ty, op.evaluate(ty, a, b)),
            (IntOp::Add | IntOp::Shl | IntOp::LShr, 0, _) | (IntOp::Mul, 1, _) | (IntOp::And, -1, _) => a,
            _ => {
                let b = self.constant(ty, b);
                self.push(statements, Op::Int(op), ty, &[a, b])
            }
        }
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.define(Op::Const(ty.wrap(bits)), ty, &[])
    }

    pub fn param(&mut self, ty: Type) -> Value {
        self.define(Op::Param, ty, &[])
    }

    pub fn root_address(&mut self, root: RootId) -> Value {
        self.define(Op::Root(root), Type::I64, &[])
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The type that an access moves.
    pub fn accessed_type(&self, access: Value) -> Type {
        match self[access].op {
            Op::Store(_) => self[self[access].operands[2]].ty,
            _ => self[access].ty,
        }
    }

    /// A statement that runs `then` only where `condition` holds.
    pub fn only_if(&mut self, condition: Value, then: Vec<Statement>) -> Statement {
        let label = self.label();
        let exit = Exit::choose(condition, Region::ending(then, label), Region::jump(label));
        Statement::Block(Block { label, params: Vec::new(), body: Region { statements: Vec::new(), exit } })
    }

    pub fn swap_axes(&mut self) {
        for instruction in &mut self.instructions {
            if let Op::Item(axis) = &mut instruction.op {
                *axis = 1 - *axis;
            }
        }
    }

    pub fn is_rare(&self, arm: &Region) -> bool {
        matches!(arm.statements.first(), Some(&Statement::Do(first)) if self[first].op == Op::Rare)
    }

    pub fn may_overlap(&self, a: &Access, b: &Access) -> bool {
        match (a.root, b.root) {
            (Some(a), Some(b)) => a == b || !(self[a].is_exclusive() || self[b].is_exclusive()),
            _ => true,
        }
    }
}

impl Statement {
    pub fn block(&self) -> Option<&Block> {
        match self {
            Self::Do(_) => None,
            Self::Block(block) | Self::Items(block) => Some(block),
        }
    }
}

impl Exit {
    /// The values that the exit itself reads.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Jump(_, arguments) | Self::Loop(_, arguments) => arguments,
            Self::If(condition, ..) => std::slice::from_ref(condition),
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, arguments) | Self::Loop(_, arguments) => arguments,
            Self::If(condition, ..) => std::slice::from_mut(condition),
        }
    }

    /// The label that the exit passes its operands to.
    pub fn target(&self) -> Option<Label> {
        match self {
            Self::Jump(label, _) => Some(*label),
            Self::Loop(block, _) => Some(block.label),
            Self::If(..) => None,
        }
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        let pair = match self {
            Self::Jump(..) => [None, None],
            Self::If(_, then, otherwise) => [Some(&**then), Some(&**otherwise)],
            Self::Loop(block, _) => [Some(&block.body), None],
        };
        pair.into_iter().flatten()
    }

    pub fn choose(condition: Value, then: Region, otherwise: Region) -> Self {
        Self::If(condition, Box::new(then), Box::new(otherwise))
    }
}

impl Region {
    pub fn jump(label: Label) -> Self {
        Self::ending(Vec::new(), label)
    }

    /// The statements, then a jump with no arguments.
    pub fn ending(statements: Vec<Statement>, label: Label) -> Self {
        Self { statements, exit: Exit::Jump(label, Vec::new()) }
    }

    /// The values that this region's own statements define, nested regions aside.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Do(value) => Some(*value),
            _ => None,
        })
    }

    /// The blocks and the loop directly in this region.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let looping = if let Exit::Loop(block, _) = &self.exit { Some(&**block) } else { None };
        self.statements.iter().filter_map(Statement::block).chain(looping)
    }

    /// Visits this region, then every region inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Region)) {
        visit(self);
        self.statements.iter().filter_map(Statement::block).for_each(|block| block.body.walk(visit));
        self.exit.regions().for_each(|region| region.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Region)) {
        visit(self);
        for statement in &mut self.statements {
            if let Statement::Block(block) | Statement::Items(block) = statement {
                block.body.walk_mut(visit);
            }
        }
        match &mut self.exit {
            Exit::Jump(..) => {}
            Exit::If(_, then, otherwise) => {
                then.walk_mut(visit);
                otherwise.walk_mut(visit);
            }
            Exit::Loop(block, _) => block.body.walk_mut(visit),
        }
    }

    /// Every placed instruction in or under this region.
    pub fn all_values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        self.walk(&mut |region| values.extend(region.values()));
        values
    }

    /// Each parameter in or under this region, with each argument that is passed to it.
    pub fn flows(&self) -> Vec<(Value, Value)> {
        let mut params = rustc_hash::FxHashMap::default();
        let mut flows = Vec::new();
        self.walk(&mut |region| {
            params.extend(region.blocks().map(|block| (block.label, &block.params)));
            if let Some(params) = region.exit.target().and_then(|label| params.get(&label)) {
                flows.extend(params.iter().copied().zip(region.exit.operands().iter().copied()));
            }
        });
        flows
    }
}

impl Function {
    pub fn any_op(&self, test: impl Fn(&Op) -> bool) -> bool {
        self.body.body.all_values().into_iter().any(|value| test(&self.defs[value].op))
    }
}
