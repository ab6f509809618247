//! Translates SPIR-V into the text of the LLVM IR that clang gives for OpenCL C, with calls of the same built-ins.
//!
//! Nothing here checks that types agree: LLVM's parser and verifier do that for the result.
#![forbid(unsafe_code)]

mod annotations;
mod body;
mod builtin;
mod constants;
mod functions;
mod instruction;
mod kernels;
mod ops;
mod types;
mod variables;

use annotations::Annotations;
use body::{Body, Value};
use instruction::Instruction;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use types::Type;
use weft_abi::spirv::Framed;

const PREAMBLE: &str = "target datalayout = \
    \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1\"\n\
    target triple = \"spir64-unknown-unknown\"\n";

pub struct Options<'a> {
    /// The bits of specialisation constants, by their ids.
    pub constants: &'a BTreeMap<u32, u64>,
    pub uniform_groups: bool,
    /// Given the text of a module, gives that of what its last function returns if this folds to a constant.
    pub fold: &'a dyn Fn(&str) -> Option<String>,
}

type Result<T> = std::result::Result<T, String>;

struct Translator<'a> {
    options: &'a Options<'a>,
    annotations: Annotations<'a>,
    types: FxHashMap<u32, Type>,
    /// How many levels of other types each type has inside it.
    nesting: FxHashMap<u32, u32>,
    values: FxHashMap<u32, Value>,
    /// What is declared outside functions, but computed on entry to each one that uses it.
    deferred: FxHashMap<u32, Instruction<'a>>,
    /// The definitions of named types.
    type_text: String,
    /// The address space of each variable and function of the module.
    symbols: BTreeMap<String, u32>,
    /// The declaration or definition of each function that we call by ourselves, by symbol.
    helpers: BTreeMap<String, String>,
    /// The functions that kernels enqueue.
    blocks: BTreeSet<u32>,
    text: String,
    /// The length of all composite constants.
    constant_bytes: usize,
    body: Body<'a>,
}

pub fn translate(module: &[u8], options: &Options) -> Result<String> {
    let module = Framed::parse(module)?;
    let instructions = module.instructions().map(Instruction::decode).collect::<Result<Vec<_>>>()?;
    let first_function = instructions.iter().position(|instruction| instruction.op == Op::Function);
    let (declarations, code) = instructions.split_at(first_function.unwrap_or(instructions.len()));
    let mut translator = Translator {
        options,
        annotations: Annotations::read(declarations)?,
        types: FxHashMap::default(),
        nesting: FxHashMap::default(),
        values: FxHashMap::default(),
        deferred: FxHashMap::default(),
        type_text: String::new(),
        symbols: BTreeMap::new(),
        helpers: BTreeMap::new(),
        blocks: BTreeSet::new(),
        text: String::new(),
        constant_bytes: 0,
        body: Body::default(),
    };
    for instruction in declarations {
        translator.declare(instruction).map_err(|reason| instruction.blame(&reason))?;
    }
    translator.functions(code)?;
    let Translator { type_text, text, helpers, symbols, .. } = translator;
    let helpers = helpers.into_iter().filter(|(symbol, _)| !symbols.contains_key(symbol)).map(|(_, text)| text);
    Ok([PREAMBLE.to_owned(), type_text, text].into_iter().chain(helpers).collect())
}

impl<'a> Translator<'a> {
    fn declare(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        match instruction.op {
            Op::Variable => self.declare_variable(instruction),
            Op::ExtInst if self.is_commentary(instruction) => Ok(()),
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(instruction),
            _ if instruction.result_type != 0 => self.declare_constant(instruction),
            _ => Ok(()),
        }
    }

    fn ty(&self, id: u32) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| format!("%{id} is not a type"))
    }
}
