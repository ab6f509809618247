//! Copies and fills of boxes of bytes. Large ones use every worker and bypass the caches.

use std::arch::x86_64::{
    __m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128, _mm512_loadu_si512, _mm512_stream_si512,
};
use std::ops::Range;
use std::ptr;

use crate::device::Device;
use crate::machine;
use crate::pool::{self, Runner, Shape};

/// A thread is worth waking for this many bytes.
const BYTES_PER_THREAD: usize = 256 << 10;
const PIECE_BYTES: usize = 64 << 10;
/// Roughly what one core moves.
const BYTES_PER_NS: usize = 16;
/// The longest pattern, which every other divides.
const PATTERN_BYTES: usize = 128;
const LINE_BYTES: usize = 64;

/// Bytes in a row, rows in a slice, and slices.
pub type Extent = [usize; 3];

/// Where a box of bytes lies.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Placement {
    /// With no gaps between rows or slices.
    pub fn packed(address: usize, extent: Extent) -> Self {
        Self { address, row_pitch: extent[0], slice_pitch: extent[0] * extent[1] }
    }

    fn row(&self, row: usize, slice: usize) -> usize {
        self.address + row * self.row_pitch + slice * self.slice_pitch
    }

    /// From the first byte of a non-empty box to its last.
    fn span(&self, extent: Extent) -> Range<usize> {
        self.address..self.row(extent[1] - 1, extent[2] - 1) + extent[0]
    }

    fn is_packed(&self, extent: Extent) -> bool {
        (extent[1] == 1 || self.row_pitch == extent[0]) && (extent[2] == 1 || self.slice_pitch == extent[0] * extent[1])
    }

    /// Whether two boxes of one extent share a byte.
    pub fn overlaps(&self, other: &Self, extent: Extent) -> bool {
        if extent.contains(&0) || !crate::memory::overlap(&self.span(extent), &other.span(extent)) {
            return false;
        }
        // Both sequences of rows ascend, so one merging pass finds any overlap.
        let rows = |of: Self| (0..extent[2]).flat_map(move |z| (0..extent[1]).map(move |y| of.row(y, z))).peekable();
        let (mut ours, mut theirs) = (rows(*self), rows(*other));
        while let (Some(&a), Some(&b)) = (ours.peek(), theirs.peek()) {
            if a.abs_diff(b) < extent[0] {
                return true;
            }
            if a < b { &mut ours } else { &mut theirs }.next();
        }
        false
    }
}

#[derive(Clone)]
enum Source {
    Memory(Placement),
    /// Repeated, so that a whole pattern can be read at any phase.
    Pattern(Box<[u8; 2 * PATTERN_BYTES]>),
}

#[derive(Clone)]
pub struct Transfer {
    source: Source,
    target: Placement,
    extent: Extent,
}

impl Transfer {
    /// # Safety
    /// Whenever the transfer runs, the source box must be readable and the target box writable.
    pub unsafe fn copy(source: Placement, target: Placement, extent: Extent) -> Self {
        let joined = source.is_packed(extent) && target.is_packed(extent);
        Self { source: Source::Memory(source), target, extent: if joined { one_row(extent) } else { extent } }
    }

    /// `pattern` is a power of two of at most 128 bytes, and divides a row.
    ///
    /// # Safety
    /// Whenever the transfer runs, the target box must be writable.
    pub unsafe fn fill(pattern: &[u8], target: Placement, extent: Extent) -> Self {
        let repeated = Box::new(std::array::from_fn(|index| pattern[index & (pattern.len() - 1)]));
        let extent = if target.is_packed(extent) { one_row(extent) } else { extent };
        Self { source: Source::Pattern(repeated), target, extent }
    }

    pub(crate) fn name(&self) -> &'static str {
        if matches!(self.source, Source::Memory(_)) { "copy" } else { "fill" }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.extent.iter().product()
    }

    pub(crate) fn expected_ns(&self) -> u64 {
        (self.bytes() / BYTES_PER_NS) as u64
    }

    pub(crate) fn run(&self, device: &Device, runner: &mut Runner) {
        let bytes = self.bytes();
        let threads = (bytes / BYTES_PER_THREAD).min(device.compute_units() as usize) as u32;
        // Beyond this the target would only push the source, and itself, out of the cache.
        let streams = bytes >= BYTES_PER_THREAD && bytes as u64 > machine::cache_bytes() / 2;
        if threads < 2 || self.moves_onto_itself() {
            return self.run_part(0..bytes, streams && !self.moves_onto_itself());
        }
        let shape = Shape { pieces: bytes.div_ceil(PIECE_BYTES) as u32, threads, in_order: false };
        let offset = |piece: u32| (piece as usize * PIECE_BYTES).min(bytes);
        pool::spread(device, runner, shape, &|ranges, _| {
            ranges.for_each(|pieces| self.run_part(offset(pieces.start)..offset(pieces.end), streams));
        });
    }

    /// A host may read a buffer into the very memory that backs it.
    fn moves_onto_itself(&self) -> bool {
        let Source::Memory(source) = &self.source else { return false };
        self.bytes() != 0 && crate::memory::overlap(&source.span(self.extent), &self.target.span(self.extent))
    }

    /// `part` counts the bytes of the box, row after row.
    fn run_part(&self, part: Range<usize>, streams: bool) {
        let [width, height, _] = self.extent;
        if part.is_empty() {
            return;
        }
        let (mut x, row) = if part.start == 0 { (0, 0) } else { (part.start % width, part.start / width) };
        let (mut y, mut z) = if row == 0 { (0, 0) } else { (row % height, row / height) };
        let mut left = part.len();
        while left != 0 {
            let (target, length) = ((self.target.row(y, z) + x) as *mut u8, left.min(width - x));
            // SAFETY: the bytes lie in one row of the boxes that the constructor's caller vouched for.
            unsafe {
                match &self.source {
                    Source::Memory(source) => copy_row((source.row(y, z) + x) as *const u8, target, length, streams),
                    Source::Pattern(pattern) => fill_row(pattern, x, target, length, streams),
                }
            }
            (left, x, y) = (left - length, 0, y + 1);
            if y == height {
                (y, z) = (0, z + 1);
            }
        }
        if streams {
            // SAFETY: SSE is part of x86-64.
            unsafe { _mm_sfence() };
        }
    }
}

fn one_row(extent: Extent) -> Extent {
    [extent.iter().product(), 1, 1]
}

/// Writes the whole cache lines in a row from `line(offset)`, past the caches. Returns the offsets that it covered.
///
/// # Safety
/// The row must be writable, and `line` must return readable lines.
unsafe fn stream_lines(target: *mut u8, length: usize, line: impl Fn(usize) -> *const u8) -> Range<usize> {
    let start = target.align_offset(LINE_BYTES).min(length);
    let end = start + (length - start) / LINE_BYTES * LINE_BYTES;
    let lines = (start..end).step_by(LINE_BYTES).map(|offset| (line(offset), target.wrapping_add(offset)));
    // SAFETY: the caller's promise; the targets are aligned, and the processor has the instructions.
    unsafe { if is_x86_feature_detected!("avx512f") { stream_whole(lines) } else { stream_quarters(lines) } };
    start..end
}

/// A store of a whole line is up to twice as fast as four parts.
///
/// # Safety
/// Each pair must be a readable line and an aligned, writable one.
#[target_feature(enable = "avx512f")]
unsafe fn stream_whole(lines: impl Iterator<Item = (*const u8, *mut u8)>) {
    for (from, to) in lines {
        // SAFETY: the caller's promise.
        unsafe { _mm512_stream_si512(to.cast(), _mm512_loadu_si512(from.cast())) };
    }
}

/// # Safety
/// As for [`stream_whole`].
unsafe fn stream_quarters(lines: impl Iterator<Item = (*const u8, *mut u8)>) {
    for (from, to) in lines.map(|(from, to)| (from.cast::<__m128i>(), to.cast::<__m128i>())) {
        // SAFETY: the caller's promise.
        unsafe {
            let vectors = [0, 1, 2, 3].map(|index| _mm_loadu_si128(from.add(index)));
            (0..4).for_each(|index| _mm_stream_si128(to.add(index), vectors[index]));
        }
    }
}

/// # Safety
/// Both rows must be valid, and apart if `streams`.
unsafe fn copy_row(source: *const u8, target: *mut u8, length: usize, streams: bool) {
    // SAFETY: the caller's promise.
    unsafe {
        if streams {
            let done = stream_lines(target, length, |offset| source.add(offset));
            ptr::copy(source, target, done.start);
            ptr::copy(source.add(done.end), target.add(done.end), length - done.end);
        } else if source != target {
            ptr::copy(source, target, length);
        }
    }
}

/// # Safety
/// The row must be writable.
unsafe fn fill_row(pattern: &[u8; 2 * PATTERN_BYTES], phase: usize, target: *mut u8, length: usize, streams: bool) {
    let at = |offset: usize| pattern[(phase + offset) % PATTERN_BYTES..].as_ptr();
    // SAFETY: the caller's promise; a whole pattern is readable at every phase.
    unsafe {
        let done = if streams {
            stream_lines(target, length, at)
        } else {
            let block = at(0).cast::<[u8; PATTERN_BYTES]>().read();
            let blocks = length / PATTERN_BYTES;
            (0..blocks).for_each(|index| target.cast::<[u8; PATTERN_BYTES]>().add(index).write(block));
            0..blocks * PATTERN_BYTES
        };
        ptr::copy_nonoverlapping(at(0), target, done.start);
        ptr::copy_nonoverlapping(at(done.end), target.add(done.end), length - done.end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(placement: Placement, [width, height, depth]: Extent) -> Vec<usize> {
        let rows = (0..depth).flat_map(|z| (0..height).map(move |y| placement.row(y, z)));
        rows.flat_map(|row| row..row + width).collect()
    }

    fn random_box(random: &mut fastrand::Rng, extent: Extent) -> Placement {
        let row_pitch = extent[0] + random.usize(..3) * 40;
        Placement { address: random.usize(..700), row_pitch, slice_pitch: row_pitch * (extent[1] + random.usize(..2)) }
    }

    #[test]
    fn any_cut_of_a_copy_or_fill_writes_exactly_its_box() {
        let mut random = fastrand::Rng::with_seed(1);
        let source: Vec<u8> = (0..20_000).map(|_| random.u8(..)).collect();
        for round in 0..2000 {
            let pattern = &source[..1 << random.u32(..8)];
            let extent =
                [random.usize(1..=512 / pattern.len()) * pattern.len(), random.usize(1..5), random.usize(1..4)];
            let (from, to) = (random_box(&mut random, extent), random_box(&mut random, extent));
            let (mut target, mut expected, copies) = (vec![0u8; 20_000], vec![0u8; 20_000], round % 2 == 0);
            for (index, (from, to)) in offsets(from, extent).into_iter().zip(offsets(to, extent)).enumerate() {
                expected[to] = if copies { source[from] } else { pattern[index % pattern.len()] };
            }
            let from = Placement { address: from.address + source.as_ptr() as usize, ..from };
            let to = Placement { address: to.address + target.as_mut_ptr() as usize, ..to };
            // SAFETY: both boxes lie within their vectors.
            let transfer =
                unsafe { if copies { Transfer::copy(from, to, extent) } else { Transfer::fill(pattern, to, extent) } };
            let cut = random.usize(..=transfer.bytes());
            transfer.run_part(0..cut, random.bool());
            transfer.run_part(cut..transfer.bytes(), random.bool());
            assert!(target == expected, "round {round}");
        }
    }

    #[test]
    fn overlap_is_exact() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let extent = [random.usize(1..20), random.usize(1..5), random.usize(1..4)];
            let (a, b) = (random_box(&mut random, extent), random_box(&mut random, extent));
            let bytes_of_b = offsets(b, extent);
            assert_eq!(a.overlaps(&b, extent), offsets(a, extent).iter().any(|byte| bytes_of_b.contains(byte)));
        }
    }
}
