//! Lifts an LLVM function into the structured IR.
//!
//! Requires: every call is to an intrinsic or a primitive; there are no switches; loops are reducible, simplified
//! and in LCSSA form. Vectors and aggregates become their scalars here, and an integer of an odd width becomes the
//! next larger one, zero-extended.

mod calls;
mod intrinsics;
mod memory;
mod scalars;
mod vectors;

use crate::Error;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use weft_llvm::sys::{LLVMOpcode::*, LLVMTypeKind::*, LLVMValueKind::*};
use weft_llvm::{self as llvm, DataLayout, Details, float_bits};
use weft_spmd::ir::*;
use weft_spmd::structurise::{Branch, Edge, Node, reverse_postorder, structurise};

/// The scalars of one LLVM value.
type Scalars = SmallVec<[Value; 2]>;

/// The most scalars in one LLVM value.
const SCALAR_LIMIT: u64 = 1 << 16;

pub struct Lifted {
    pub function: Function,
    /// The constants that roots refer to. The symbol of each is [`constant_symbol`] of its position.
    pub constants: Vec<llvm::Value>,
    /// The LLVM latch of each loop.
    pub loops: Vec<(Label, llvm::Block)>,
}

pub fn constant_symbol(position: usize) -> String {
    format!("constant{position}")
}

/// `parameters` says what each of the function's pointer parameters points to.
pub fn lift(function: llvm::Value, layout: DataLayout, parameters: &[Root], group_items: u64) -> Result<Lifted, Error> {
    let mut lifter = Lifter {
        defs: Definitions::default(),
        layout,
        out: Vec::new(),
        values: FxHashMap::default(),
        constants: Vec::new(),
        rare: FxHashSet::default(),
        group_scratch: None,
        group_items,
    };
    for (parameter, root) in function.params().zip(parameters) {
        lifter.bind_root(parameter, root.clone());
    }
    let blocks: Vec<_> = function.blocks().collect();
    let numbers: FxHashMap<_, _> = blocks.iter().enumerate().map(|(number, &block)| (block, number)).collect();
    let order = reverse_postorder(blocks.len(), |node| blocks[node].successors().map(|next| numbers[&next]).collect());
    let mut nodes: Vec<_> = blocks.iter().map(|_| Node::default()).collect();
    for node in order {
        nodes[node] = lifter.block(blocks[node], &numbers)?;
    }
    let (function, loops) = structurise(lifter.defs, nodes);
    let loops = loops.into_iter().map(|(label, latch)| (label, blocks[latch])).collect();
    Ok(Lifted { function, constants: lifter.constants, loops })
}

struct Lifter {
    defs: Definitions,
    layout: DataLayout,
    /// The statements of the current block.
    out: Vec<Statement>,
    values: FxHashMap<llvm::Value, Scalars>,
    constants: Vec<llvm::Value>,
    rare: FxHashSet<llvm::Block>,
    group_scratch: Option<Value>,
    group_items: u64,
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::Unsupported(what.to_string().trim().into())
}

fn phis(block: llvm::Block) -> impl Iterator<Item = llvm::Value> {
    block.instructions().take_while(|instruction| instruction.opcode() == Some(LLVMPHI))
}

/// One scalar of an LLVM type.
#[derive(Clone, Copy)]
struct Field {
    ty: Type,
    /// Fewer than those of `ty` for an odd integer.
    bits: u32,
    offset: i64,
}

impl Field {
    fn scalar(ty: llvm::Type) -> Result<Self, Error> {
        let (ty, bits) = match (ty.kind(), ty.integer_bits()) {
            (LLVMHalfTypeKind, _) => (Type::F16, 16),
            (LLVMFloatTypeKind, _) => (Type::F32, 32),
            (LLVMDoubleTypeKind, _) => (Type::F64, 64),
            (LLVMPointerTypeKind, _) => (Type::I64, 64),
            (_, Some(bits @ ..=64)) => (container(bits), bits),
            _ => return Err(unsupported(format_args!("the type {ty}"))),
        };
        Ok(Self { ty, bits, offset: 0 })
    }

    /// The element of a vector type, or a scalar type itself.
    fn element(ty: llvm::Type) -> Result<Self, Error> {
        Self::scalar(ty.elements().map_or(ty, |(element, _)| element))
    }
}

/// The smallest integer type of at least `bits`, which is at most 64.
fn container(bits: u32) -> Type {
    Type::integer(if bits == 1 { 1 } else { bits.next_power_of_two().max(8) }).expect("at most 64 bits")
}

impl Lifter {
    fn push(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.defs.push(&mut self.out, op, ty, operands)
    }

    fn int(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.push(Op::Int(op), self.defs[a].ty, &[a, b])
    }

    fn with_constant(&mut self, op: IntOp, a: Value, b: i64) -> Value {
        self.defs.push_with_constant(&mut self.out, op, a, b)
    }

    fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.push(Op::Compare(predicate), Type::I1, &[a, b])
    }

    fn compare_with(&mut self, predicate: Predicate, a: Value, b: i64) -> Value {
        let b = self.defs.constant(self.defs[a].ty, b);
        self.compare(predicate, a, b)
    }

    fn bind_root(&mut self, value: llvm::Value, root: Root) -> Value {
        let root = self.defs.add_root(root);
        let address = self.defs.root_address(root);
        self.values.insert(value, smallvec![address]);
        address
    }

    fn member_count(&self, ty: llvm::Type) -> Option<u64> {
        let fields = || (ty.kind() == LLVMStructTypeKind).then(|| ty.subtypes().len() as u64);
        ty.elements().map(|(_, count)| count).or_else(fields)
    }

    fn fields(&self, ty: llvm::Type) -> Result<SmallVec<[Field; 2]>, Error> {
        let Some(count) = self.member_count(ty) else { return Ok(smallvec![Field::scalar(ty)?]) };
        if self.layout.size(ty) > SCALAR_LIMIT {
            return Err(unsupported(format_args!("a value as large as {ty}")));
        }
        let mut fields = SmallVec::new();
        for index in 0..count {
            let (member, start) = self.layout.member(ty, index as i64);
            fields
                .extend(self.fields(member)?.into_iter().map(|field| Field { offset: start + field.offset, ..field }));
        }
        Ok(fields)
    }

    fn scalars(&mut self, value: llvm::Value) -> Result<Scalars, Error> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        let ty = value.ty();
        Ok(match (value.kind(), self.member_count(ty)) {
            (LLVMGlobalVariableValueKind, _) => smallvec![self.global(value)?],
            // Not remembered: its instructions are in scope in this block only.
            (LLVMConstantExprValueKind, _) => self.instruction(value)?,
            (LLVMUndefValueValueKind | LLVMPoisonValueKind | LLVMConstantPointerNullValueKind, _) => {
                self.fields(ty)?.into_iter().map(|field| self.defs.constant(field.ty, 0)).collect()
            }
            (LLVMInstructionValueKind | LLVMFunctionValueKind, _) => {
                return Err(unsupported(format_args!("the address of '{}'", value.name())));
            }
            (_, Some(count)) => {
                let mut all = Scalars::new();
                for index in 0..count {
                    all.extend(self.scalars(value.constant_element(index as u32))?);
                }
                all
            }
            (LLVMConstantFPValueKind, _) => {
                let Field { ty, bits, .. } = Field::scalar(ty)?;
                smallvec![self.defs.constant(ty, float_bits(value, bits))]
            }
            _ => {
                let Field { ty, bits, .. } = Field::scalar(ty)?;
                let number = value.as_integer().ok_or_else(|| unsupported(value))?;
                smallvec![self.defs.constant(ty, number & (u64::MAX >> (64 - bits)) as i64)]
            }
        })
    }

    fn scalar(&mut self, value: llvm::Value) -> Result<Value, Error> {
        match self.scalars(value)?[..] {
            [only] => Ok(only),
            _ => Err(unsupported(format_args!("a vector of type {} here", value.ty()))),
        }
    }

    fn block(&mut self, block: llvm::Block, numbers: &FxHashMap<llvm::Block, usize>) -> Result<Node, Error> {
        let mut node = Node::default();
        if self.rare.contains(&block) {
            self.push(Op::Rare, Type::Void, &[]);
        }
        for instruction in block.instructions() {
            self.defs.line = instruction.line();
            let scalars = match instruction.opcode() {
                Some(LLVMPHI) => {
                    let params: Scalars =
                        self.fields(instruction.ty())?.iter().map(|field| self.defs.param(field.ty)).collect();
                    node.params.extend(&params);
                    params
                }
                Some(LLVMRet | LLVMUnreachable) => break,
                Some(LLVMBr) => {
                    self.rare.extend(instruction.rare_successor());
                    let mut edges = Vec::new();
                    for next in block.successors() {
                        let mut arguments = Vec::new();
                        for phi in phis(next) {
                            arguments.extend(self.scalars(phi.incoming_from(block))?);
                        }
                        edges.push(Edge { to: numbers[&next], arguments });
                    }
                    node.branch = match (edges.pop(), edges.pop()) {
                        (Some(otherwise), Some(then)) => {
                            Branch::If(self.scalar(instruction.operand(0))?, then, otherwise)
                        }
                        (only, _) => Branch::Always(only.expect("a branch has a successor")),
                    };
                    break;
                }
                _ => self.instruction(instruction)?,
            };
            self.values.insert(instruction, scalars);
        }
        node.statements = std::mem::take(&mut self.out);
        Ok(node)
    }

    fn instruction(&mut self, instruction: llvm::Value) -> Result<Scalars, Error> {
        match instruction.opcode().ok_or_else(|| unsupported(instruction))? {
            LLVMCall => self.call(instruction),
            LLVMFreeze | LLVMAddrSpaceCast => self.scalars(instruction.operand(0)),
            LLVMAlloca | LLVMGetElementPtr | LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence => {
                self.memory(instruction)
            }
            LLVMBitCast | LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMExtractValue
            | LLVMInsertValue => self.rearrangement(instruction),
            _ => self.element_wise(instruction, instruction.operand_count(), Self::arithmetic),
        }
    }

    /// Applies `each` to every scalar of the first `count` operands. A scalar operand serves all.
    fn element_wise(
        &mut self,
        instruction: llvm::Value,
        count: u32,
        each: impl Fn(&mut Self, llvm::Value, &[Value]) -> Result<Value, Error>,
    ) -> Result<Scalars, Error> {
        let operands =
            (0..count).map(|index| self.scalars(instruction.operand(index))).collect::<Result<Vec<_>, _>>()?;
        let lanes = operands.iter().map(|operand| operand.len()).max().unwrap_or(1);
        let lane = |lane: usize| {
            let inputs: SmallVec<[Value; 4]> = operands.iter().map(|operand| operand[lane % operand.len()]).collect();
            each(self, instruction, &inputs)
        };
        (0..lanes).map(lane).collect()
    }
}
