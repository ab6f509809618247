//! The single memory instructions that accesses are made of.

use super::mask::Mask;
use super::writer::{Reg, Ty, Writer};

impl Writer {
    pub fn load(&mut self, ty: Ty, pointer: &Reg, tag: &str) -> Reg {
        self.effect(ty, format_args!("load {ty}, {pointer}, align 1{tag}"))
    }

    pub fn store(&mut self, value: &Reg, pointer: &Reg, tag: &str) {
        self.line(format_args!("store {value}, {pointer}, align 1{tag}"));
    }

    /// Loads neighbouring elements, or gathers if `pointer` is a vector.
    pub fn masked_load(&mut self, ty: Ty, pointer: &Reg, mask: &Mask, tag: &str) -> Reg {
        let is_run = pointer.ty.lanes == 1;
        let masked = |writer: &mut Self| {
            let (name, zero) = (if is_run { "load" } else { "gather" }, ty.constant(0));
            let operands = format!("{}, {}, {zero}", aligned(pointer, ty), mask.reg());
            let loaded = writer.effect(ty, format_args!("call {ty} @llvm.masked.{name}({operands}){tag}"));
            // LLVM 22 folds a `select` into the masked load that feeds it, and in doing so moves the load past stores.
            writer.freeze(&loaded)
        };
        if is_run && mask.is_full() {
            self.load(ty, pointer, tag)
        } else if !is_run || self.target.masks_loads(ty.element().bytes()) || mask.is_empty() {
            masked(self)
        } else if mask.is_known() {
            self.load_span(ty, pointer, mask, tag)
        } else {
            let is_full = mask.all(self);
            let is_full = self.freeze(&is_full);
            let loaded =
                self.either(&is_full, |writer| Some(writer.load(ty, pointer, tag)), |writer| Some(masked(writer)));
            loaded.expect("both ways give a vector")
        }
    }

    /// Loads from the first active lane to the last, which lie in one object, as two overlapping pieces.
    fn load_span(&mut self, ty: Ty, pointer: &Reg, mask: &Mask, tag: &str) -> Reg {
        let lanes: Vec<_> = mask.lanes().collect();
        let (first, end) = (lanes[0], lanes[lanes.len() - 1] + 1);
        let length = 1 << (end - first).ilog2();
        let [low, high] = [first, end - length].map(|start| {
            let pointer = self.advance_by(pointer, start as i64 * ty.element().bytes());
            self.load(ty.with_lanes(length as u32), &pointer, tag)
        });
        let pick = |lane: usize| if lane < first + length { lane - first } else { lane + 2 * length - end };
        let picks = (0..ty.lanes as usize).map(|lane| (first..end).contains(&lane).then(|| pick(lane)));
        let loaded = self.shuffle(&low, &high, &picks.collect::<Vec<_>>());
        self.freeze(&loaded)
    }

    /// Stores neighbouring elements, or scatters if `pointer` is a vector.
    pub fn masked_store(&mut self, value: &Reg, pointer: &Reg, mask: &Mask, tag: &str) {
        let is_run = pointer.ty.lanes == 1;
        let masked = |writer: &mut Self| {
            let (name, pointer) = (if is_run { "store" } else { "scatter" }, aligned(pointer, value.ty));
            writer.line(format_args!("call void @llvm.masked.{name}({value}, {pointer}, {}){tag}", mask.reg()));
            None
        };
        let whole = |writer: &mut Self| {
            writer.store(value, pointer, tag);
            None
        };
        if is_run && mask.is_full() {
            whole(self);
        } else if !is_run || self.target.has_mask_registers() || mask.is_known() {
            masked(self);
        } else {
            let is_full = mask.all(self);
            let is_full = self.freeze(&is_full);
            self.either(&is_full, whole, masked);
        }
    }
}

fn aligned(pointer: &Reg, ty: Ty) -> String {
    format!("{} align {} {}", pointer.ty, ty.element().bytes(), pointer.name)
}
