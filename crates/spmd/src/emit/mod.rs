//! Widens a split function and writes it as LLVM IR, with explicit vectors and masks.
//!
//! The result defines [`GROUP_FUNCTION`], which runs one group, or one tile of independent work-items:
//!
//! ```text
//! void (ptr launch, ptr arena, i64 origin0, i64 origin1, i64 origin2,
//!       i32 first_column, i32 end_column, i32 first_row, i32 end_row)
//! ```

mod access;
mod arena;
mod arithmetic;
mod atomic;
mod cluster;
mod collective;
mod control;
mod division;
mod gather;
mod guards;
mod items;
mod load;
mod mask;
mod memory;
mod permute;
mod store;
mod values;
mod writer;

use crate::ir::*;
use crate::schedule::Scheduler;
use crate::shape::{Gang, Setting, Shapes};
use crate::{Output, Remark, Traits};
use arena::Arena;
use mask::Mask;
use rustc_hash::FxHashMap;
use writer::{BasicBlock, Reg, Writer, i32_constant};

pub const GROUP_FUNCTION: &str = "weft_group";

/// What lasts for the whole function.
struct Emitter<'a> {
    writer: Writer,
    defs: &'a Definitions,
    scheduler: &'a Scheduler<'a>,
    arena: Arena,
    /// The roots that may be written past the cache.
    streamed: Vec<RootId>,
    granule: [u32; 2],
    remarks: Vec<Remark>,
    traits: Traits,
}

/// Writes one block for one gang. The group's own code is a gang of one lane.
struct Widener<'a, 'e> {
    emitter: &'a mut Emitter<'e>,
    defs: &'e Definitions,
    shapes: &'a Shapes,
    gang: Gang,
    /// The first lane's column and row.
    origin: [Reg; 2],
    /// For each part, the base or the vector of its class.
    regs: FxHashMap<Value, Vec<Reg>>,
    group_regs: Option<&'a FxHashMap<Value, Reg>>,
    masks: Vec<Mask>,
    /// The code may run with no lane active.
    may_be_idle: bool,
    /// The lanes whose parameters the next jump may set, if not just the active ones.
    early_masks: Option<Vec<Mask>>,
    /// Where a speculative gang goes when it gives up.
    retreat: Option<BasicBlock>,
    frames: Vec<control::Frame<'e>>,
    pending_stores: Vec<store::PendingStore>,
}

impl<'a, 'e> Widener<'a, 'e> {
    fn new(emitter: &'a mut Emitter<'e>, shapes: &'a Shapes, origin: [Reg; 2], masks: Vec<Mask>) -> Self {
        Self {
            defs: emitter.defs,
            emitter,
            shapes,
            gang: shapes.setting.gang,
            origin,
            regs: FxHashMap::default(),
            group_regs: None,
            masks,
            may_be_idle: false,
            early_masks: None,
            retreat: None,
            frames: Vec::new(),
            pending_stores: Vec::new(),
        }
    }

    fn remark(&mut self, about: Value, text: &str) {
        self.emitter.remark(self.defs[about].line, text);
    }

    fn writer(&mut self) -> &mut Writer {
        &mut self.emitter.writer
    }
}

impl Emitter<'_> {
    fn remark(&mut self, line: u32, text: impl Into<String>) {
        let remark = Remark { line, text: text.into() };
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }
}

pub fn emit<'a>(function: &'a Function, scheduler: &'a Scheduler<'a>) -> Output {
    let Function { defs, body } = function;
    let mut writer = Writer::new(scheduler.options.target);
    let arena = Arena::lay_out(defs, &mut writer);
    let streamed = if scheduler.options.stream { store::write_only_roots(function) } else { Vec::new() };
    let mut emitter = Emitter {
        writer,
        defs,
        scheduler,
        arena,
        streamed,
        granule: [1, 1],
        remarks: Vec::new(),
        traits: Traits::default(),
    };
    let shapes = Shapes::analyse(defs, body, Setting::SCALAR);
    Widener::new(&mut emitter, &shapes, [0, 0].map(i32_constant), vec![Mask::full(1)]).block(body);

    let Writer { entry, body, declarations, .. } = emitter.writer;
    let declarations: String = declarations.into_iter().map(|line| line + "\n").collect();
    let llvm = format!(
        "define internal void @{GROUP_FUNCTION}(ptr %launch, ptr %arena, i64 %origin0, i64 %origin1, i64 %origin2, \
         i32 %first0, i32 %end0, i32 %first1, i32 %end1) alwaysinline nounwind {{\n\
         {entry}{body}  ret void\n}}\n{declarations}{}",
        emitter.arena.metadata(defs)
    );
    Output {
        llvm,
        granule: emitter.granule,
        scratch_bytes: emitter.arena.bytes,
        streams: !emitter.streamed.is_empty(),
        remarks: emitter.remarks,
        traits: emitter.traits,
    }
}
