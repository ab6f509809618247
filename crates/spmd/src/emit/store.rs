//! Stores: a scalar, a vector, shuffles and wide stores, a transposition and records, or a scatter.
//!
//! A strided store waits for those of neighbouring fields, until something might observe it.

use super::access::{CACHE_LINE_BYTES, Layout, Request};
use super::arena::NON_TEMPORAL;
use super::cluster::{Cluster, Windows};
use super::load::{MOST_WINDOWS, RECORD_BYTES};
use super::writer::{Reg, Ty};
use super::{Widener, Writer};
use crate::ir::*;

pub struct PendingStore {
    request: Request,
    data: Reg,
}

/// The buffers that a kernel only ever writes, if it orders no accesses among work-items.
pub fn write_only_roots(Function { defs, body }: &Function) -> Vec<RootId> {
    let ops: Vec<_> = body.body.all_values().into_iter().map(|value| &defs[value].op).collect();
    let orders =
        |op: &&Op| matches!(op, Op::Fence(_)) || op.access().is_some_and(|access| !access.is_plain() && !access.owned);
    if ops.iter().any(orders) {
        return Vec::new();
    }
    let is_write_only = |root: RootId| {
        let own = Access { root: Some(root), ..Access::default() };
        ops.iter().any(|op| matches!(op, Op::Store(access) if access.root == own.root))
            && !ops.iter().any(|op| matches!(op, Op::Load(access) if defs.may_overlap(access, &own)))
    };
    let buffers = defs.roots().filter(|(_, root)| matches!(root, Root::Global { exclusive: true, .. }));
    buffers.map(|(id, _)| id).filter(|&id| is_write_only(id)).collect()
}

impl Widener<'_, '_> {
    pub(super) fn store(&mut self, value: Value) {
        let operands = &self.defs[value].operands;
        let each = operands.iter().map(|&operand| self.shape(operand).identities(self.gang));
        let classes = each.reduce(|all, one| all.meet(one, self.gang.parts())).expect("a store has operands");
        let (requests, data) = (self.requests(value, classes), operands[2]);
        let size = self.defs[data].ty.bytes();
        let is_simple = requests.iter().all(|request| request.step().is_some_and(|step| step == 0 || step == size));
        if is_simple {
            self.flush_stores_before(self.access(value));
            return requests.iter().for_each(|request| self.simple_store(request, data));
        }
        // One work-item's stores may be reordered only if they are sure to touch different bytes.
        let joins = |request: &Request| {
            let earlier = self.pending_stores.iter().filter(|pending| pending.request.part == request.part);
            earlier.clone().count() > 0
                && earlier.into_iter().all(|PendingStore { request: other, data: stored }| {
                    stored.ty.element() == self.defs[data].ty
                        && other.is_beside(request)
                        && (size..RECORD_BYTES).contains(&(other.constant - request.constant).abs())
                })
        };
        if !requests.iter().all(joins) || classes.leaders(self.gang.parts()).count() != self.gang.parts() {
            self.flush_stores();
        }
        for request in requests {
            let data = self.vector(data, request.part);
            self.pending_stores.push(PendingStore { request, data });
        }
    }

    pub(super) fn flush_stores_before(&mut self, access: &Access) {
        let first = self.pending_stores.first();
        if first.is_some_and(|pending| self.defs.may_overlap(self.access(pending.request.value), access)) {
            self.flush_stores();
        }
    }

    pub(super) fn flush_stores(&mut self) {
        let pending = std::mem::take(&mut self.pending_stores);
        let Some(first) = pending.first() else { return };
        let data_of = |request: &Request| {
            let found = pending.iter().find(|pending| std::ptr::eq(&pending.request, request));
            found.expect("clusters hold pending requests").data.clone()
        };
        self.emitter.traits.shuffles = true;
        let size = first.data.ty.element().bytes();
        for cluster in Cluster::all(pending.iter().map(|pending| &pending.request), size, RECORD_BYTES) {
            self.store_cluster(&cluster, data_of);
        }
    }

    fn simple_store(&mut self, request: &Request, data: Value) {
        self.prefetch(request);
        let (tag, is_slot) = (self.tag(request.value), self.is_slot(request.value));
        let pointer = request.pointer(self.writer());
        if request.step() != Some(0) {
            let data = self.vector(data, request.part);
            if !is_slot || request.mask.is_full() {
                return self.store_run(request.value, &data, &pointer, &request.mask);
            }
            let writer = self.writer();
            let old = writer.load(data.ty, &pointer, &tag);
            let data = request.mask.blend(&data, &old, writer);
            return writer.store(&data, &pointer, &tag);
        }
        // Every lane writes one place, so any active lane's value will do.
        let mut data = self.narrowest(data, request.part);
        let writer = self.writer();
        if data.ty.lanes > 1 {
            let bits = request.mask.bits(writer);
            let bits = writer.with_constant("or", &bits, 1 << (data.ty.lanes - 1));
            let lane = writer.intrinsic(bits.ty, "cttz", &[bits.clone(), Ty::scalar(Type::I1).constant(1)]);
            data = writer.extract(&data, &lane);
        }
        if is_slot && request.may_be_idle {
            let (any, old) = (request.mask.any(writer), writer.load(data.ty, &pointer, &tag));
            let data = writer.select(&any, &data, &old);
            return writer.store(&data, &pointer, &tag);
        }
        let pointer = request.unless_idle(&pointer, writer);
        writer.store(&data, &pointer, &tag);
    }

    /// Stores neighbouring elements, past the cache if they are whole lines of a large write-only buffer.
    fn store_run(&mut self, store: Value, data: &Reg, pointer: &Reg, mask: &super::Mask) {
        let (tag, bytes) = (self.tag(store), i64::from(data.ty.lanes) * data.ty.element().bytes());
        let is_streamed = self.access(store).root.is_some_and(|root| self.emitter.streamed.contains(&root));
        let fills_lines = bytes * i64::from(self.gang.columns) >= CACHE_LINE_BYTES && bytes >= 16;
        let writer = self.writer();
        if !is_streamed || !fills_lines || mask.is_known() && !mask.is_full() {
            return writer.masked_store(data, pointer, mask, &tag);
        }
        let (address, alignment) =
            (writer.cast("ptrtoint", pointer, Ty::scalar(Type::I64)), bytes.min(CACHE_LINE_BYTES));
        let excess = writer.with_constant("and", &address, alignment - 1);
        let (aligned, full) = (writer.compare("eq", &excess, &excess.ty.constant(0)), mask.all(writer));
        let whole = writer.binary("and", &aligned, &full);
        let whole = writer.freeze(&whole);
        let whole = writer.expect(&whole, true);
        // Inline assembly would hide the store from LLVM; `volatile` only stops it from merging the two ways.
        let stream = |writer: &mut Writer| {
            writer.line(format_args!("store volatile {data}, {pointer}, align {alignment}, {NON_TEMPORAL}{tag}"));
            None
        };
        writer.either(&whole, stream, |writer| {
            writer.masked_store(data, pointer, mask, &tag);
            None
        });
    }

    fn store_cluster(&mut self, cluster: &Cluster, data_of: impl Fn(&Request) -> Reg) {
        self.prefetch(cluster.requests[0]);
        let records = cluster.records(self.record_length(cluster.size));
        if let Layout::Pattern(pointer, lanes) = &cluster.requests[0].layout {
            let most = MOST_WINDOWS.min(cluster.mask().lanes().count() * records.len() / 2);
            if let Some(windows) = cluster.windows(lanes, self.window_length(cluster.size), most) {
                let data: Vec<_> = cluster.requests.iter().map(|request| data_of(request)).collect();
                self.remark(cluster.requests[0].value, "a strided store is made of shuffles and wide stores");
                return self.store_windows(cluster, pointer, lanes, &windows, &data);
            }
        }
        for record in records {
            let fields: Vec<_> = record.iter().map(|request| data_of(request)).collect();
            let is_dense = record.windows(2).all(|pair| pair[1].constant - pair[0].constant == cluster.size);
            if record.len() > 1 && is_dense {
                self.store_records(record[0], fields);
            } else {
                record.iter().zip(&fields).for_each(|(request, data)| self.scatter(request, data));
            }
        }
    }

    fn store_windows(&mut self, cluster: &Cluster, pointer: &Reg, lanes: &[i64], windows: &Windows, data: &[Reg]) {
        let mut picks = vec![vec![None; windows.length]; windows.starts.len()];
        for (distance, request, lane) in cluster.elements(lanes) {
            let (window, element) = windows.find(distance, cluster.size);
            picks[window][element] = Some((request, lane));
        }
        for (picks, &start) in picks.iter().zip(&windows.starts) {
            let (writer, owners) = (self.writer(), picks.iter().map(|pick| pick.map(|(_, lane)| lane)));
            let mask = cluster.window_mask(&owners.collect::<Vec<_>>(), writer);
            let (vector, pointer) = (writer.permute(data, picks), writer.advance_by(pointer, start));
            self.store_run(cluster.requests[0].value, &vector, &pointer, &mask);
        }
    }

    fn store_records(&mut self, first: &Request, mut fields: Vec<Reg>) {
        self.remark(first.value, "vectors are transposed, and each work-item stores a record");
        let (tag, count) = (self.tag(first.value), fields.len());
        fields.resize(count.next_power_of_two(), fields[0].ty.undefined());
        let writer = self.writer();
        let records = writer.transpose_fields(fields);
        for (lane, pointer) in first.safe_pointers(writer) {
            let record = writer.rearrange(&records[lane], count as u32, Some);
            writer.store(&record, &pointer, &tag);
        }
    }

    fn scatter(&mut self, request: &Request, data: &Reg) {
        let (value, target) = (request.value, self.emitter.writer.target);
        let (tag, size) = (self.tag(value), data.ty.element().bytes());
        let is_thorough = self.emitter.scheduler.is_thorough();
        let scatter = |writer: &mut Writer| {
            if target.scatters && size >= 4 && (target.prefers_gathers || !request.mask.is_known() && !is_thorough) {
                let pointers = request.pointers(writer);
                writer.masked_store(data, &pointers, &request.mask, &tag);
                return None;
            }
            for (lane, pointer) in request.safe_pointers(writer) {
                let element = writer.lane(data, lane);
                writer.store(&element, &pointer, &tag);
            }
            None
        };
        match (&request.layout, self.guessed_step(value)) {
            (Layout::Scattered(_, places), Some(step)) if step == size => {
                let writer = self.writer();
                let regular = request.has_step(places, step, writer);
                let whole = |writer: &mut Writer| {
                    let pointer = request.pointer(writer);
                    writer.masked_store(data, &pointer, &request.mask, &tag);
                    None
                };
                writer.either(&regular, whole, scatter);
            }
            _ => {
                self.emitter.traits.lane_by_lane |= !self.is_out_of_the_way();
                self.remark(value, "a store is a scatter: its lanes' addresses are far apart or follow no pattern");
                scatter(self.writer());
            }
        }
    }
}
