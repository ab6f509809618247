//! Where the lanes of one part of an access go.

use super::Widener;
use super::arena::Arena;
use super::mask::Mask;
use super::writer::{Reg, Ty, Writer};
use crate::ir::*;
use crate::shape::{Classes, all_equal, stride};

/// Constant offsets up to this size stay outside the 32-bit part of an address.
const FOLDED_OFFSET_LIMIT: i64 = 1 << 27;

pub const CACHE_LINE_BYTES: i64 = 64;
/// How much of one access is asked for ahead of time.
const PREFETCHED_BYTES: i64 = 2048;

/// The addresses of a part's lanes, apart from a constant that they share.
#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// At constant distances from a pointer. The first is 0.
    Pattern(Reg, Vec<i64>),
    /// At a vector of `I32` offsets from a pointer, or at a vector of `I64` addresses.
    Scattered(Option<Reg>, Reg),
}

/// One part's share of an access.
#[derive(Clone, Debug)]
pub struct Request {
    pub value: Value,
    pub part: usize,
    pub layout: Layout,
    pub constant: i64,
    pub mask: Mask,
    /// No lane may be active.
    pub may_be_idle: bool,
}

impl Request {
    pub fn step(&self) -> Option<i64> {
        match &self.layout {
            Layout::Pattern(_, lanes) => stride(lanes),
            Layout::Scattered(..) => None,
        }
    }

    /// The two may be fields of one record.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.layout == other.layout && self.mask == other.mask
    }

    /// The first lane's address.
    pub fn pointer(&self, writer: &mut Writer) -> Reg {
        self.lane_pointer(0, writer)
    }

    /// One lane's address, whether or not it is active.
    pub fn lane_pointer(&self, lane: usize, writer: &mut Writer) -> Reg {
        let (pointer, distance) = match &self.layout {
            Layout::Pattern(pointer, lanes) => (pointer.clone(), lanes[lane]),
            Layout::Scattered(pointer, places) => {
                let place = writer.lane(places, lane);
                (writer.place(pointer.as_ref(), &place), 0)
            }
        };
        writer.advance_by(&pointer, distance + self.constant)
    }

    /// A vector of every lane's address.
    pub fn pointers(&self, writer: &mut Writer) -> Reg {
        match &self.layout {
            Layout::Pattern(pointer, lanes) => {
                let (first, ty) = (writer.advance_by(pointer, self.constant), Ty::new(Type::I32, lanes.len() as u32));
                writer.advance(&first, &ty.constants(lanes.iter().copied()))
            }
            Layout::Scattered(Some(pointer), places) => {
                let first = writer.advance_by(pointer, self.constant);
                writer.advance(&first, places)
            }
            Layout::Scattered(None, addresses) => {
                let addresses = writer.with_constant("add", addresses, self.constant);
                writer.place(None, &addresses)
            }
        }
    }

    /// An address for each lane that may be active. Lanes that turn out not to be get harmless memory.
    pub fn safe_pointers(&self, writer: &mut Writer) -> Vec<(usize, Reg)> {
        if self.mask.is_known() {
            return self.mask.lanes().map(|lane| (lane, self.lane_pointer(lane, writer))).collect();
        }
        let (pointers, dummy) = (self.pointers(writer), writer.splat(&Arena::start(), self.mask.width()));
        let pointers = self.mask.blend(&pointers, &dummy, writer);
        self.mask.lanes().map(|lane| (lane, writer.lane(&pointers, lane))).collect()
    }

    /// `pointer`, or harmless memory if no lane is active.
    pub fn unless_idle(&self, pointer: &Reg, writer: &mut Writer) -> Reg {
        if !self.may_be_idle {
            return pointer.clone();
        }
        let any = self.mask.any(writer);
        writer.select(&any, pointer, &Arena::start())
    }

    /// Whether the active lanes lie `step` bytes apart, counting from the first lane.
    pub fn has_step(&self, places: &Reg, step: i64, writer: &mut Writer) -> Reg {
        let places = writer.freeze(places);
        let (first, width) = (writer.lane(&places, 0), places.ty.lanes);
        let first = writer.splat(&first, width);
        let expected =
            writer.binary("add", &first, &places.ty.constants((0..width.into()).map(|lane: i64| lane * step)));
        let strays = Mask::Dynamic(writer.compare("ne", &places, &expected));
        let any = self.mask.and(&strays, writer).any(writer);
        let none = writer.with_constant("xor", &any, 1);
        writer.expect(&none, true)
    }
}

impl Writer {
    fn place(&mut self, pointer: Option<&Reg>, place: &Reg) -> Reg {
        match pointer {
            Some(pointer) => self.advance(pointer, place),
            None => self.cast("inttoptr", place, Ty::POINTER.with_lanes(place.ty.lanes)),
        }
    }
}

impl<'e> Widener<'_, 'e> {
    pub(super) fn access(&self, value: Value) -> &'e Access {
        self.defs[value].op.access().expect("an access")
    }

    pub(super) fn tag(&self, value: Value) -> String {
        Arena::alias_tag(self.defs, self.access(value))
    }

    /// Slots are padded to whole vectors, so inactive lanes may touch them.
    pub(super) fn is_slot(&self, value: Value) -> bool {
        self.access(value).root.is_some_and(|root| matches!(self.defs[root], Root::Slot { .. }))
    }

    pub(super) fn is_contiguous(&self, value: Value) -> bool {
        crate::schedule::lane_step(self.defs, self.shapes, value) == Some(self.defs.accessed_type(value).bytes())
    }

    /// Asks for the lines that a contiguous access will touch a few trips from now.
    pub(super) fn prefetch(&mut self, request: &Request) {
        let Some(&leap) = self.emitter.scheduler.leaps.get(&request.value) else { return };
        let is_store = matches!(self.defs[request.value].op, Op::Store(_));
        let is_streamed = self.access(request.value).root.is_some_and(|root| self.emitter.streamed.contains(&root));
        let Layout::Pattern(_, lanes) = &request.layout else { return };
        let bytes = lanes[lanes.len() - 1] + lanes.get(1).unwrap_or(&0);
        if is_streamed || !(1..=4 * CACHE_LINE_BYTES).contains(&bytes) {
            return;
        }
        let trips = (PREFETCHED_BYTES / (bytes * i64::from(self.gang.columns))).clamp(2, 8);
        let (writer, kind) = (self.writer(), i32::from(is_store));
        let pointer = request.pointer(writer);
        for line in (0..bytes).step_by(CACHE_LINE_BYTES as usize) {
            let ahead = writer.advance_by(&pointer, trips * leap + line);
            writer.line(format_args!("call void @llvm.prefetch({ahead}, i32 {kind}, i32 2, i32 1)"));
        }
    }

    /// The likely bytes from one lane's address to the next.
    pub(super) fn guessed_step(&self, value: Value) -> Option<i64> {
        let [base, offset] = [0, 1].map(|operand| self.shape(self.defs[value].operands[operand]).guess(self.gang));
        base?.checked_add(offset?)
    }

    /// The requests of the classes that have an active lane.
    pub(super) fn requests(&mut self, value: Value, classes: Classes) -> Vec<Request> {
        let leaders: Vec<_> =
            classes.leaders(self.gang.parts()).filter(|&leader| self.is_live(classes, leader)).collect();
        let alone = leaders.len() == 1;
        let request = |part| {
            let members = self.members(classes, part).map(|member| &self.masks[member]);
            let mask = Mask::union(members, &mut self.emitter.writer);
            let may_be_idle = !mask.is_known() && (self.may_be_idle || !alone);
            let (layout, constant) = self.layout(value, part);
            Request { value, part, layout, constant, mask, may_be_idle }
        };
        leaders.into_iter().map(request).collect()
    }

    fn base_pointer(&mut self, base: Value, part: usize) -> Reg {
        if let Op::Root(root) = self.defs[base].op {
            return self.emitter.arena.pointer(root);
        }
        // LLVM follows a pointer through its steps, but not through an integer.
        if let (Op::Offset, &[from, step], 1) = (&self.defs[base].op, &self.defs[base].operands[..], self.gang.lanes())
            && self.regs.contains_key(&base)
            && self.shape(from).as_constant().is_none()
        {
            let (pointer, step) = (self.base_pointer(from, part), self.held(step, part));
            return self.writer().advance(&pointer, &step);
        }
        let address = self.held(base, part);
        self.writer().place(None, &address)
    }

    fn layout(&mut self, value: Value, part: usize) -> (Layout, i64) {
        let (base, offset) = (self.defs[value].operands[0], self.defs[value].operands[1]);
        let constant = i64::from(self.access(value).constant);
        let is_near = |distance: i64| distance.unsigned_abs() < FOLDED_OFFSET_LIMIT as u64;
        let bases = self.shape(base).offsets().map(|offsets| offsets.part(self.gang, part));
        if let (Some(bases), Some(offsets)) = (bases, self.shape(offset).offsets()) {
            let offsets = offsets.part(self.gang, part);
            let apart = |lane: usize| {
                bases[lane].wrapping_sub(bases[0]).wrapping_add(Type::I32.wrap(offsets[lane] - offsets[0]))
            };
            let lanes: Vec<_> = (0..offsets.len()).map(apart).collect();
            if lanes.iter().all(|&distance| is_near(distance)) {
                let first = Type::I32.wrap(offsets[0] + constant);
                let outside = if is_near(first) { first } else { 0 };
                let (pointer, inside) = (self.base_pointer(base, part), self.at_offset(offset, part, first - outside));
                return (
                    Layout::Pattern(self.writer().advance(&pointer, &inside), lanes),
                    bases[0].wrapping_add(outside),
                );
            }
        }
        let outside = if is_near(constant) { constant } else { 0 };
        let places = self.vector(offset, part);
        let places = self.writer().with_constant("add", &places, constant - outside);
        if let Some(bases) = bases.filter(|bases| all_equal(bases)) {
            let pointer = self.base_pointer(base, part);
            return (Layout::Scattered(Some(self.writer().advance_by(&pointer, bases[0])), places), outside);
        }
        let addresses = self.vector(base, part);
        let places =
            if places.is_zero() { addresses.ty.constant(0) } else { self.writer().cast("sext", &places, addresses.ty) };
        (Layout::Scattered(None, self.writer().binary("add", &addresses, &places)), outside)
    }
}
