//! What a module says about its ids before it defines them.

use crate::Result;
use crate::instruction::{Instruction, quoted, string};
use rspirv::spirv::{AddressingModel, Decoration, ExecutionModel, LinkageType, Op};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Annotations<'a> {
    /// The operands of each decoration of an id.
    decorations: FxHashMap<u32, Vec<(u32, &'a [u32])>>,
    names: FxHashMap<u32, String>,
    pub instruction_sets: FxHashMap<u32, String>,
    /// Each kernel's function and name.
    pub entry_points: Vec<(u32, String)>,
    kernel_names: FxHashSet<String>,
    pub modes: FxHashMap<u32, Vec<Instruction<'a>>>,
}

impl<'a> Annotations<'a> {
    pub fn read(instructions: &[Instruction<'a>]) -> Result<Self> {
        let mut annotations = Self::default();
        for instruction in instructions {
            annotations.add(instruction).map_err(|reason| instruction.blame(&reason))?;
        }
        if instructions.iter().all(|instruction| instruction.op != Op::MemoryModel) {
            return Err("the module has no memory model".to_owned());
        }
        Ok(annotations)
    }

    fn add(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        match instruction.op {
            Op::MemoryModel => match instruction.choice(0, AddressingModel::from_u32)? {
                AddressingModel::Physical64 => {}
                model => return Err(format!("the addressing model is {model:?}, not Physical64")),
            },
            Op::EntryPoint => match instruction.choice(0, ExecutionModel::from_u32)? {
                ExecutionModel::Kernel => {
                    self.entry_points.push((instruction.word(1)?, string(instruction.rest(2))));
                    self.kernel_names.insert(string(instruction.rest(2)));
                }
                model => return Err(format!("the execution model is {model:?}, not Kernel")),
            },
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(instruction.word(0)?).or_default().push(*instruction)
            }
            Op::ExtInstImport => _ = self.instruction_sets.insert(instruction.result, string(instruction.operands)),
            Op::Name => _ = self.names.insert(instruction.word(0)?, string(instruction.rest(1))),
            Op::Decorate | Op::DecorateId => {
                self.decorate(instruction.word(0)?, (instruction.word(1)?, instruction.rest(2)))
            }
            Op::GroupDecorate => {
                for decoration in self.decorations.get(&instruction.word(0)?).cloned().unwrap_or_default() {
                    instruction.rest(1).iter().for_each(|&target| self.decorate(target, decoration));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, id: u32, decoration: (u32, &'a [u32])) {
        let all = self.decorations.entry(id).or_default();
        if !all.contains(&decoration) {
            all.push(decoration);
        }
    }

    pub fn all(&self, id: u32, wanted: Decoration) -> impl Iterator<Item = &'a [u32]> {
        let decorations = self.decorations.get(&id).into_iter().flatten();
        decorations.filter(move |(kind, _)| *kind == wanted as u32).map(|&(_, operands)| operands)
    }

    pub fn has(&self, id: u32, decoration: Decoration) -> bool {
        self.all(id, decoration).next().is_some()
    }

    /// The first operand of a decoration.
    pub fn word(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.all(id, decoration).next()?.first().copied()
    }

    pub fn name(&self, id: u32) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    /// The symbol of a function or variable, and the linkage of its definition.
    pub fn linkage(&self, id: u32, is_defined: bool) -> (String, &'static str) {
        let attributes = self.all(id, Decoration::LinkageAttributes).next();
        let linkage = attributes.map(|words| (string(words), words.last().copied()));
        // A kernel takes its name for itself, and calls the function.
        match linkage.filter(|(name, _)| !(is_defined && self.kernel_names.contains(name))) {
            Some((name, kind)) if kind == Some(LinkageType::LinkOnceODR as u32) => (symbol(&name), "linkonce_odr"),
            Some((name, _)) => (symbol(&name), ""),
            None => (symbol(&format!("{}.{id}", self.name(id))), "internal"),
        }
    }
}

pub fn symbol(name: &str) -> String {
    format!("@{}", quoted(name))
}
