//! Cuts the range of a launch into the boxes that generated code runs.
//!
//! The range is a grid of tiles, each one granule. Tiles are numbered with x fastest, and a piece is a run of them.

use std::ops::Range;

use weft_abi::launch::WorkBox;

/// Pieces are whole rows of tiles when every thread gets at least this many rows.
const ROWS_PER_THREAD: u64 = 8;

#[derive(Clone, Copy)]
pub struct Grid {
    extent: [u64; 3],
    granule: [u64; 3],
    tiles: [u64; 3],
}

/// A division of a grid into pieces of nearly equal size.
#[derive(Clone, Copy)]
pub struct Cut {
    pub pieces: u32,
    /// The tiles in one step. Piece boundaries fall on steps.
    step: u64,
    steps: u64,
}

impl Cut {
    pub fn tiles(&self, pieces: Range<u32>) -> Range<u64> {
        let (each, extra) = (self.steps / u64::from(self.pieces), self.steps % u64::from(self.pieces));
        let bound = |piece: u64| (piece * each + piece * extra / u64::from(self.pieces)) * self.step;
        bound(pieces.start.into())..bound(pieces.end.into())
    }
}

impl Grid {
    /// No extent is zero, and their product fits in 64 bits.
    pub fn new(extent: [u64; 3], granule: [u32; 3]) -> Self {
        let granule = granule.map(|size| u64::from(size.max(1)));
        Self { extent, granule, tiles: std::array::from_fn(|axis| extent[axis].div_ceil(granule[axis])) }
    }

    pub fn tile_count(&self) -> u64 {
        self.tiles.iter().product()
    }

    /// At most `pieces` pieces, for `threads` threads.
    pub fn cut(&self, pieces: u64, threads: u32) -> Cut {
        let rows = self.tiles[1] * self.tiles[2];
        let by_rows = rows >= ROWS_PER_THREAD * u64::from(threads);
        let (step, steps) = if by_rows { (self.tiles[0], rows) } else { (1, self.tile_count()) };
        Cut { pieces: pieces.clamp(1, steps).min(u32::MAX.into()) as u32, step, steps }
    }

    /// One piece for each tile, as far as pieces can be counted.
    pub fn cut_finest(&self) -> Cut {
        Cut { pieces: self.tile_count().min(u32::MAX.into()) as u32, step: 1, steps: self.tile_count() }
    }

    pub fn whole(&self) -> WorkBox {
        WorkBox { begin: [0; 3], end: self.extent }
    }

    /// Visits at most five boxes that cover a run of tiles, in order.
    pub fn boxes(&self, tiles: Range<u64>, mut visit: impl FnMut(&WorkBox)) {
        let [width, height, _] = self.tiles;
        let mut next = tiles.start;
        while next < tiles.end {
            let (left, row) = (tiles.end - next, next / width);
            let first = [next % width, row % height, row / height];
            let size = if first[0] != 0 || left < width {
                [left.min(width - first[0]), 1, 1]
            } else if first[1] != 0 || left < width * height {
                [width, (left / width).min(height - first[1]), 1]
            } else {
                [width, height, left / (width * height)]
            };
            let end =
                |axis: usize| (first[axis] + size[axis]).saturating_mul(self.granule[axis]).min(self.extent[axis]);
            visit(&WorkBox { begin: [0, 1, 2].map(|axis| first[axis] * self.granule[axis]), end: [0, 1, 2].map(end) });
            next += size.iter().product::<u64>();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_every_unit_once_in_aligned_boxes() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..1000 {
            let extent = [random.u64(1..40), random.u64(1..30), random.u64(1..6)];
            let granule = [random.u32(1..17), random.u32(1..5), random.u32(1..3)];
            let grid = Grid::new(extent, granule);
            let cut = if random.bool() { grid.cut(random.u64(..50), random.u32(1..4)) } else { grid.cut_finest() };
            let mut visits = vec![0; extent.iter().product::<u64>() as usize];
            let mut piece = 0;
            while piece < cut.pieces {
                let end = random.u32(piece + 1..=cut.pieces);
                grid.boxes(cut.tiles(piece..end), |WorkBox { begin, end }| {
                    assert!((0..3).all(|axis| begin[axis] < end[axis] && begin[axis] % u64::from(granule[axis]) == 0));
                    for z in begin[2]..end[2] {
                        for y in begin[1]..end[1] {
                            (begin[0]..end[0])
                                .for_each(|x| visits[((z * extent[1] + y) * extent[0] + x) as usize] += 1);
                        }
                    }
                });
                piece = end;
            }
            assert!(visits.iter().all(|&count| count == 1));
        }
    }

    #[test]
    fn huge_ranges_do_not_overflow() {
        let cut = Grid::new([u64::MAX, 1, 1], [1; 3]).cut_finest();
        assert_eq!(cut.tiles(0..cut.pieces), 0..u64::MAX);
    }
}
