//! Loads whose lanes follow no known pattern: from a small table, from around the first lane, or from anywhere.

use super::Widener;
use super::access::{Layout, Request};
use super::mask::Mask;
use super::writer::{Reg, Ty, Writer};
use crate::ir::*;
use crate::shape::upper_bound;

const PAGE_BYTES: i64 = 4096;
/// A table of more vectors than this is quicker to gather from.
const MOST_TABLE_VECTORS: u64 = 16;

impl Widener<'_, '_> {
    pub(super) fn gather(&mut self, request: &Request) -> Reg {
        let (value, target) = (request.value, self.emitter.writer.target);
        let (ty, tag, size) = (self.held_type(value), self.tag(value), self.defs[value].ty.bytes());
        let is_plain = request.mask.is_known() && matches!(request.layout, Layout::Pattern(..));
        let by_hardware = target.gathers && (target.prefers_gathers || !is_plain);
        let is_aligned = size == 1 || self.access(value).aligned;
        let anywhere = |writer: &mut Writer| {
            Some(match &request.layout {
                _ if by_hardware && size >= 4 => {
                    let pointers = request.pointers(writer);
                    writer.masked_load(ty, &pointers, &request.mask, &tag)
                }
                Layout::Scattered(Some(base), places) if by_hardware && is_aligned => {
                    writer.gather_from_words(request, base, places, ty)
                }
                _ => request.safe_pointers(writer).into_iter().fold(ty.undefined(), |vector, (lane, pointer)| {
                    let element = writer.load(ty.with_lanes(1), &pointer, &tag);
                    writer.insert(&vector, &element, lane)
                }),
            })
        };
        let is_thorough = self.emitter.scheduler.is_thorough();
        let step = self.guessed_step(value).filter(|&step| step == 0 || step == size);
        let result = match (&request.layout, step, self.table_vectors(request).filter(|_| is_thorough)) {
            (Layout::Scattered(Some(base), places), _, Some(vectors)) => {
                let end = request.constant + 64 * vectors as i64;
                let holds = |root: RootId| matches!(self.defs[root], Root::Local { bytes } if request.constant >= 0 && end <= bytes as i64);
                let is_whole = self.access(value).root.is_some_and(holds);
                self.remark(value, "a load is from a small table, which is permuted in registers");
                self.writer().load_from_table(request, base, places, ty, (vectors, is_whole), anywhere)
            }
            (Layout::Scattered(base, places), Some(step), _) => {
                let tries_nearby = is_thorough && step != 0 && base.is_some() && target.permutes(size, ty.lanes);
                let writer = self.writer();
                let regular = request.has_step(places, step, writer);
                let whole = |writer: &mut Writer| {
                    let pointer = request.pointer(writer);
                    if step != 0 {
                        return Some(writer.masked_load(ty, &pointer, &request.mask, &tag));
                    }
                    let pointer = request.unless_idle(&pointer, writer);
                    let element = writer.load(ty.with_lanes(1), &pointer, &tag);
                    Some(writer.splat(&element, ty.lanes))
                };
                writer.either(&regular, whole, |writer| match tries_nearby {
                    true => writer.load_nearby(request, places, ty, anywhere),
                    false => anywhere(writer),
                })
            }
            _ => {
                self.emitter.traits.lane_by_lane |= !self.is_out_of_the_way();
                self.remark(value, "a load is a gather: its lanes' addresses are far apart or follow no pattern");
                anywhere(self.writer())
            }
        };
        result.expect("both ways give a vector")
    }

    /// How many registers hold all that a load can reach, if few do. It is even, and a power of two.
    fn table_vectors(&self, request: &Request) -> Option<usize> {
        let (Instruction { ty, operands, .. }, access) = (&self.defs[request.value], self.access(request.value));
        let target = self.emitter.writer.target;
        let bytes = upper_bound(self.defs, operands[1])? + ty.bytes() as u64;
        let vectors = bytes.div_ceil(target.vector_bytes.into()).next_power_of_two().max(2);
        let is_plain = access.aligned && i64::from(access.constant) == request.constant;
        let fits = vectors <= MOST_TABLE_VECTORS.min(4 * ty.bytes() as u64);
        (is_plain && fits && target.looks_up(ty.bytes(), self.gang.width)).then_some(vectors as usize)
    }
}

/// These read elements that no lane wants. That is harmless within a page that some lane does read, and they carry no
/// alias tag.
impl Writer {
    /// The bit that is set if `bytes` from `pointer` cross into another page.
    fn page_crossing(&mut self, pointer: &Reg, bytes: i64) -> Reg {
        let address = self.cast("ptrtoint", pointer, Ty::scalar(Type::I64));
        let last = self.with_constant("add", &address, bytes - 1);
        let changed = self.binary("xor", &address, &last);
        self.with_constant("and", &changed, PAGE_BYTES)
    }

    /// Gathers bytes or halves from the aligned words that hold them.
    fn gather_from_words(&mut self, request: &Request, base: &Reg, places: &Reg, ty: Ty) -> Reg {
        let first = self.advance_by(base, request.constant);
        let address = self.cast("ptrtoint", &first, Ty::scalar(Type::I32));
        let excess = self.with_constant("and", &address, 3);
        let back = self.binary("sub", &excess.ty.constant(0), &excess);
        let (aligned, excess) = (self.advance(&first, &back), self.splat(&excess, ty.lanes));
        let places = self.binary("add", places, &excess);
        let (words, within) = (self.with_constant("and", &places, -4), self.with_constant("and", &places, 3));
        let pointers = self.advance(&aligned, &words);
        let words = self.masked_load(places.ty, &pointers, &request.mask, "");
        let shifts = self.with_constant("shl", &within, 3);
        let shifted = self.binary("lshr", &words, &shifts);
        let narrow = self.cast("trunc", &shifted, ty.with(ty.element().as_integer()));
        self.cast("bitcast", &narrow, ty)
    }

    /// Picks from a table held in registers: so many, and whether all of them are sure to be readable.
    fn load_from_table(
        &mut self,
        request: &Request,
        base: &Reg,
        places: &Reg,
        ty: Ty,
        (vectors, is_whole): (usize, bool),
        otherwise: impl FnOnce(&mut Self) -> Option<Reg>,
    ) -> Option<Reg> {
        let (size, table) = (ty.element().bytes(), self.advance_by(base, request.constant));
        let pick = |writer: &mut Self| {
            let whole = Ty::new(ty.element().as_integer(), (64 / size) as u32);
            let picks = writer.with_constant("lshr", places, size.ilog2().into());
            let picks = writer.cast(if size < 4 { "trunc" } else { "zext" }, &picks, whole.with_lanes(ty.lanes));
            let picks = writer.rearrange(&picks, whole.lanes, |lane| (lane < ty.lanes as usize).then_some(lane));
            let rows = (0..vectors as i64).map(|vector| {
                let pointer = writer.advance_by(&table, 64 * vector);
                writer.load(whole, &pointer, "")
            });
            let rows: Vec<_> = rows.collect();
            let picked = writer.permute_among(&rows, &picks);
            let picked = writer.rearrange(&picked, ty.lanes, Some);
            Some(writer.cast("bitcast", &picked, ty))
        };
        if is_whole {
            return pick(self);
        }
        let crosses = self.page_crossing(&table, 64 * vectors as i64);
        let mut fits = self.compare("eq", &crosses, &crosses.ty.constant(0));
        if request.may_be_idle {
            let any = request.mask.any(self);
            fits = self.binary("and", &fits, &any);
        }
        let fits = self.freeze(&fits);
        let fits = self.expect(&fits, true);
        self.either(&fits, pick, otherwise)
    }

    /// Where the lanes lie within one vector of the first, as at a clamped border, loads that vector and permutes it.
    fn load_nearby(
        &mut self,
        request: &Request,
        places: &Reg,
        ty: Ty,
        otherwise: impl FnOnce(&mut Self) -> Option<Reg>,
    ) -> Option<Reg> {
        let (size, places) = (ty.element().bytes(), self.freeze(places));
        let bytes = size * i64::from(ty.lanes);
        let first = self.lane(&places, 0);
        let first = self.splat(&first, ty.lanes);
        let distances = self.binary("sub", &places, &first);
        let excess = self.with_constant("and", &distances, !(bytes - size));
        let strays = Mask::Dynamic(self.compare("ne", &excess, &excess.ty.constant(0)));
        let strays = request.mask.and(&strays, self).bits(self);
        let active = request.mask.bits(self);
        let idle = self.with_constant("xor", &active, -1);
        let first_idle = self.with_constant("and", &idle, 1);
        let pointer = request.pointer(self);
        let crosses = self.page_crossing(&pointer, bytes);
        let faults = [first_idle, crosses].iter().fold(strays, |all, one| self.binary("or", &all, one));
        let faults = self.freeze(&faults);
        let fits = self.compare("eq", &faults, &faults.ty.constant(0));
        let window = |writer: &mut Self| {
            let vector = writer.load(ty, &pointer, "");
            let picks = writer.with_constant("lshr", &distances, size.ilog2().into());
            Some(writer.permute_by(&vector, &picks))
        };
        self.either(&fits, window, otherwise)
    }
}
