//! Loads: a scalar, a vector, wide loads and shuffles, or records and a transposition.

use super::Widener;
use super::access::{Layout, Request};
use super::cluster::{Cluster, Windows};
use super::writer::{Reg, Ty};
use crate::ir::*;

/// How far ahead to look for loads of neighbouring fields.
const LOOK_AHEAD: usize = 400;
/// The bytes of one lane that are loaded together.
pub const RECORD_BYTES: i64 = 64;
/// Shuffling more windows than this together costs more than loading lane by lane.
pub const MOST_WINDOWS: usize = 8;
/// The same, where the alternative is a transposition.
const MOST_WINDOWS_FOR_RECORDS: usize = 4;

type Loaded = Vec<(Value, usize, Reg)>;

impl Widener<'_, '_> {
    pub(super) fn load(&mut self, value: Value, upcoming: &[Statement]) {
        self.flush_stores_before(self.access(value));
        let size = self.defs[value].ty.bytes();
        let mut requests = self.requests(value, self.shape(value).classes());
        let mut values = vec![value];
        let mut loaded = Loaded::new();
        if self.shape(value).offsets().is_some() || requests.iter().all(|request| request.step() == Some(size)) {
            loaded.extend(requests.iter().map(|request| (value, request.part, self.simple_load(request))));
        } else {
            self.emitter.traits.shuffles = true;
            self.add_neighbours(&mut values, &mut requests, upcoming);
            for cluster in Cluster::all(&requests, size, RECORD_BYTES) {
                self.load_cluster(&cluster, &mut loaded);
            }
        }
        for value in values {
            self.define(value, |_, part| {
                let found = loaded.iter().find(|&&(owner, leader, _)| (owner, leader) == (value, part));
                found.expect("each live class was loaded").2.clone()
            });
        }
    }

    fn simple_load(&mut self, request: &Request) -> Reg {
        self.prefetch(request);
        let (ty, tag, is_slot) = (self.held_type(request.value), self.tag(request.value), self.is_slot(request.value));
        let writer = self.writer();
        let pointer = request.pointer(writer);
        if is_slot {
            writer.load(ty, &pointer, &tag)
        } else if ty.lanes == 1 {
            let pointer = request.unless_idle(&pointer, writer);
            writer.load(ty, &pointer, &tag)
        } else {
            writer.masked_load(ty, &pointer, &request.mask, &tag)
        }
    }

    /// Brings forward the later loads that read beside the first one.
    fn add_neighbours(&mut self, values: &mut Vec<Value>, requests: &mut Vec<Request>, upcoming: &[Statement]) {
        let (first, own) = (values[0], requests.len());
        let (access, base) = (self.access(first), self.defs[first].operands[0]);
        for statement in upcoming.iter().take(LOOK_AHEAD) {
            let &Statement::Do(next) = statement else { return };
            let Instruction { op, ty, operands, .. } = &self.defs[next];
            match op {
                Op::Store(other) if other.is_plain() && !self.defs.may_overlap(access, other) => {}
                _ if op.has_effect() => return,
                Op::Load(other) if other.root == access.root && (other.root.is_some() || operands[0] == base) => {
                    let is_alike = *ty == self.defs[first].ty && self.shape(next).offsets().is_none();
                    if !is_alike
                        || self.regs.contains_key(&next)
                        || !operands.iter().all(|&operand| self.make_ready(operand))
                    {
                        continue;
                    }
                    let more = self.requests(next, self.shape(next).classes());
                    let is_near =
                        |a: &Request, b: &Request| a.is_beside(b) && (a.constant - b.constant).abs() < RECORD_BYTES;
                    if more.iter().any(|request| requests[..own].iter().any(|known| is_near(known, request))) {
                        values.push(next);
                        requests.extend(more);
                    }
                }
                _ => {}
            }
        }
    }

    /// The most elements of a window.
    pub(super) fn window_length(&self, size: i64) -> usize {
        (self.emitter.writer.target.vector_bytes / size as u32).max(self.gang.width) as usize
    }

    /// The most fields of a record.
    pub(super) fn record_length(&self, size: i64) -> usize {
        (self.emitter.writer.target.vector_bytes / size as u32).min(self.gang.width) as usize
    }

    fn load_cluster(&mut self, cluster: &Cluster, loaded: &mut Loaded) {
        self.prefetch(cluster.requests[0]);
        let records = cluster.records(self.record_length(cluster.size));
        if let Layout::Pattern(pointer, lanes) = &cluster.requests[0].layout {
            let most = if records.len() < cluster.requests.len() { MOST_WINDOWS_FOR_RECORDS } else { MOST_WINDOWS };
            let most = most.min(cluster.mask().lanes().count() * records.len() / 2);
            if let Some(windows) = cluster.windows(lanes, self.window_length(cluster.size), most) {
                self.remark(cluster.requests[0].value, "a strided load is made of wide loads and shuffles");
                return self.load_windows(cluster, pointer, lanes, &windows, loaded);
            }
        }
        for record in records {
            let field = |request: &Request| ((request.constant - record[0].constant) / cluster.size) as usize;
            let fields = match field(record[record.len() - 1]) + 1 {
                1 => vec![self.gather(record[0])],
                count => self.load_records(record[0], count),
            };
            loaded.extend(record.iter().map(|request| (request.value, request.part, fields[field(request)].clone())));
        }
    }

    fn load_windows(
        &mut self,
        cluster: &Cluster,
        pointer: &Reg,
        lanes: &[i64],
        windows: &Windows,
        loaded: &mut Loaded,
    ) {
        let first = cluster.requests[0].value;
        let (ty, tag) = (Ty::new(self.defs[first].ty, windows.length as u32), self.tag(first));
        let elements = cluster.elements(lanes);
        let mut owners = vec![vec![None; windows.length]; windows.starts.len()];
        let mut picks = vec![vec![None; lanes.len()]; cluster.requests.len()];
        for &(distance, request, lane) in &elements {
            let (window, element) = windows.find(distance, cluster.size);
            (owners[window][element], picks[request][lane]) = (Some(lane), Some((window, element)));
        }
        let writer = self.writer();
        let mut vectors = Vec::new();
        for (owners, &start) in owners.iter_mut().zip(&windows.starts) {
            // The gaps between two elements that are read lie in the same object, so they may be read too.
            if cluster.mask().is_known()
                && start + (windows.length as i64 - 1) * cluster.size <= elements[elements.len() - 1].0
            {
                owners.fill(Some(0));
            }
            let (mask, pointer) = (cluster.window_mask(owners, writer), writer.advance_by(pointer, start));
            vectors.push(writer.masked_load(ty, &pointer, &mask, &tag));
        }
        for (request, picks) in cluster.requests.iter().zip(picks) {
            loaded.push((request.value, request.part, writer.permute(&vectors, &picks)));
        }
    }

    /// Loads `count` neighbouring fields for each lane, and gives a vector for each field.
    fn load_records(&mut self, first: &Request, count: usize) -> Vec<Reg> {
        let (ty, tag) = (Ty::new(self.defs[first.value].ty, count as u32), self.tag(first.value));
        self.remark(first.value, "each work-item loads a record, and the records are transposed");
        let (writer, padded) = (self.writer(), count.next_power_of_two() as u32);
        let mut records = vec![ty.with_lanes(padded).undefined(); first.mask.width() as usize];
        for (lane, pointer) in first.safe_pointers(writer) {
            let record = writer.load(ty, &pointer, &tag);
            records[lane] = writer.rearrange(&record, padded, |field| (field < count).then_some(field));
        }
        writer.transpose_records(&records)
    }
}
