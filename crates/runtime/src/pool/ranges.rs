//! Deals the pieces of a job to its seats in contiguous ranges, and lets an idle seat steal.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// A seat takes this fraction of what it has left, so that calls are few and the end stays finely divided.
const BITE_DIVISOR: u32 = 4;

/// A range of pieces in one word. Orderings are relaxed: the word guards nothing but itself.
#[repr(align(128))]
struct Share(AtomicU64);

fn pack(range: Range<u32>) -> u64 {
    u64::from(range.start) << 32 | u64::from(range.end)
}

impl Share {
    /// Removes a part of a non-empty share. `split` gives the part taken and the part kept.
    fn take(&self, split: impl Fn(u32, u32) -> (Range<u32>, Range<u32>)) -> Option<Range<u32>> {
        let parts = |word: u64| {
            let (start, end) = ((word >> 32) as u32, word as u32);
            (start < end).then(|| split(start, end))
        };
        let before = self.0.fetch_update(Relaxed, Relaxed, |word| parts(word).map(|(_, kept)| pack(kept))).ok()?;
        parts(before).map(|(taken, _)| taken)
    }
}

pub struct Ranges {
    shares: Box<[Share]>,
    in_order: bool,
    drained: AtomicBool,
}

impl Ranges {
    /// With `in_order`, all seats take single pieces from one ascending counter.
    pub fn new(pieces: u32, seats: u32, in_order: bool) -> Self {
        let seats = if in_order { 1 } else { seats };
        let bound = |seat: u32| (u64::from(pieces) * u64::from(seat) / u64::from(seats)) as u32;
        let shares = (0..seats).map(|seat| Share(AtomicU64::new(pack(bound(seat)..bound(seat + 1))))).collect();
        Self { shares, in_order, drained: AtomicBool::new(false) }
    }

    /// Nothing is left that is worth a search.
    pub fn is_drained(&self) -> bool {
        self.drained.load(Relaxed)
    }

    /// The next pieces for a seat, which only one thread may occupy.
    pub fn next(&self, seat: u32) -> Option<Range<u32>> {
        let found = if self.in_order {
            self.shares[0].take(|start, end| (start..start + 1, start + 1..end))
        } else {
            self.own_or_stolen(seat as usize)
        };
        if found.is_none() && !self.is_drained() {
            self.drained.store(true, Relaxed);
        }
        found
    }

    fn own_or_stolen(&self, seat: usize) -> Option<Range<u32>> {
        loop {
            let bite = self.shares[seat].take(|start, end| {
                let cut = start + (end - start).div_ceil(BITE_DIVISOR);
                (start..cut, cut..end)
            });
            if bite.is_some() || self.is_drained() {
                return bite;
            }
            // An absent seat's share only shrinks, so one fruitless round proves that all the rest have owners.
            let mut victims = self.shares[seat + 1..].iter().chain(&self.shares[..seat]);
            let loot = victims.find_map(|victim| {
                victim.take(|start, end| {
                    let cut = start + (end - start) / 2;
                    (cut..end, start..cut)
                })
            })?;
            self.shares[seat].0.store(pack(loot), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_is_dealt_once_whoever_turns_up() {
        for (pieces, seats, present) in [(1, 4, 1), (1000, 8, 3), (4096, 256, 7), (5, 7, 7)] {
            let ranges = &Ranges::new(pieces, seats, false);
            let drain = |seat| std::iter::from_fn(|| ranges.next(seat)).flatten().collect::<Vec<_>>();
            let mut dealt: Vec<u32> = std::thread::scope(|scope| {
                let threads: Vec<_> = (0..present).map(|seat| scope.spawn(move || drain(seat))).collect();
                threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
            });
            dealt.sort_unstable();
            assert!(dealt.into_iter().eq(0..pieces));
        }
    }

    #[test]
    fn a_seat_starts_on_its_own_range() {
        assert_eq!(Ranges::new(64, 4, false).next(2), Some(32..36));
    }

    #[test]
    fn ordered_pieces_come_singly_and_ascending() {
        let ranges = Ranges::new(3, 4, true);
        assert_eq!([3, 0, 2, 1].map(|seat| ranges.next(seat)), [Some(0..1), Some(1..2), Some(2..3), None]);
    }
}
