//! Times schedules against each other on real launches.
//!
//! Only launches with the same arguments can be compared, so each configuration has its own row of minima and the
//! rows are summed. Launches whose arguments never recur share one row, as times per work-item.

use rustc_hash::FxHashMap;
use std::time::Duration;
use weft_abi::variant::FIRST_UNCONTENDED_SCHEDULE;

const MIN_ROUNDS: u32 = 3;
const MAX_ROUNDS: u32 = 24;
/// Short launches are noisy and cheap, so they get more rounds, up to this long in all.
const PATIENCE: Duration = Duration::from_millis(40);
/// A schedule this much slower than the best, after no, one and more samples, is not run again.
const HOPELESS: [f32; 3] = [f32::INFINITY, 5.0, 1.5];
/// The cost model's choice stands unless another wins by this much.
const MARGIN: f32 = 1.02;
/// The cost of contention varies severalfold with where the system puts threads, so avoiding it wins a near tie.
const UNCONTENDED_HANDICAP: f32 = 0.8;

/// A configuration's id, or `None` for the shared row.
pub(super) type RowKey = Option<u64>;

#[derive(Clone, Copy)]
struct Cell {
    least: f32,
    samples: u32,
}

/// One bit for each schedule but the first that lost a trial with these totals by too much to try again.
pub(super) fn losers(totals: &[f32]) -> u8 {
    let best = totals.iter().copied().filter(|&total| total > 0.0).fold(f32::MAX, f32::min);
    (1..totals.len()).map(|schedule| u8::from(totals[schedule] / HOPELESS[2] > best) << schedule).sum()
}

pub(super) struct Trial {
    /// Which schedules have code.
    entrants: Vec<bool>,
    rows: FxHashMap<RowKey, Vec<Cell>>,
    spent: Duration,
}

impl Trial {
    pub fn new(entrants: Vec<bool>) -> Self {
        Self { entrants, rows: FxHashMap::default(), spent: Duration::ZERO }
    }

    /// The schedule that this row most needs a sample of.
    pub fn next(&self, key: RowKey) -> u8 {
        let row = self.rows.get(&key);
        let pick = row.and_then(|row| self.contenders(row).min_by_key(|&schedule| row[schedule].samples));
        pick.unwrap_or_default() as u8
    }

    /// Gives the winner and each schedule's total once the evidence suffices.
    pub fn record(&mut self, key: RowKey, schedule: u8, duration: Duration, work_items: f32) -> Option<(u8, Vec<f32>)> {
        self.spent += duration;
        let blank = Cell { least: f32::MAX, samples: 0 };
        let cell = &mut self.rows.entry(key).or_insert_with(|| vec![blank; self.entrants.len()])[schedule as usize];
        let microseconds = duration.as_nanos() as f32 / 1e3;
        cell.least = cell.least.min(if key.is_some() { microseconds } else { microseconds / work_items.max(1.0) });
        cell.samples += 1;

        let row = &self.rows[&key];
        let rounds = self.contenders(row).map(|schedule| row[schedule].samples).min()?;
        let enough = rounds >= MAX_ROUNDS || rounds >= MIN_ROUNDS && self.spent >= PATIENCE;
        enough.then(|| self.verdict(key.is_some()))
    }

    fn contenders<'a>(&'a self, row: &'a [Cell]) -> impl Iterator<Item = usize> + 'a {
        let best = row.iter().map(|cell| cell.least).fold(f32::MAX, f32::min);
        let has_hope = move |cell: &Cell| cell.least / HOPELESS[cell.samples.min(2) as usize] <= best;
        (0..row.len()).filter(move |&at| self.entrants[at] && has_hope(&row[at]))
    }

    fn verdict(&self, own_rows: bool) -> (u8, Vec<f32>) {
        let entrants = || (0..self.entrants.len()).filter(|&schedule| self.entrants[schedule]);
        let mut totals = vec![0.0; self.entrants.len()];
        for (key, row) in &self.rows {
            if key.is_some() == own_rows && entrants().all(|schedule| row[schedule].samples > 0) {
                entrants().for_each(|schedule| totals[schedule] += row[schedule].least);
            }
        }
        let handicapped = |schedule: usize| match schedule as u8 {
            0 => totals[schedule],
            1..FIRST_UNCONTENDED_SCHEDULE => totals[schedule] * MARGIN,
            _ => totals[schedule] * UNCONTENDED_HANDICAP,
        };
        let winner = entrants().min_by(|&a, &b| handicapped(a).total_cmp(&handicapped(b)));
        (winner.unwrap_or_default() as u8, totals)
    }
}
