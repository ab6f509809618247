//! One set of launch facts that is being tuned for, from its first compilation to its winning schedule.

use super::trial::{RowKey, Trial};
use super::{Arrival, Lap, Order};
use std::time::Duration;
use weft_abi::variant::{Effort, SCHEDULE_COUNT, Variant};

/// A case that runs for at least this share of the time that passes gets its further schedules early.
const DOMINANT_SHARE: u32 = 4;
/// The footprint is only a hint, but one that is wrong by more than this many doublings costs speed.
const FOOTPRINT_TOLERANCE: u8 = 2;

pub(super) struct Case<C> {
    pub id: u64,
    /// With schedule 0.
    pub variant: Variant,
    pub compile_time: Duration,
    /// One bit for each schedule that is not to be tried.
    pub excluded: u8,
    run_time: Duration,
    /// The time that has passed over the same launches.
    wall_time: Duration,
    stage: Stage<C>,
}

enum Stage<C> {
    Compiling,
    /// Schedule 0 is in use, and the others have not earned their compilation yet.
    Waiting {
        code: C,
        schedules: u8,
    },
    Gathering {
        codes: Vec<Option<C>>,
        awaited: u8,
    },
    Racing {
        codes: Vec<Option<C>>,
        trial: Trial,
    },
    /// Without code if the compiler failed.
    Settled(Option<C>),
}

impl<C: Clone> Case<C> {
    pub fn new(id: u64, variant: Variant, winner: Option<C>) -> Self {
        let stage = if winner.is_some() { Stage::Settled(winner) } else { Stage::Compiling };
        let zero = Duration::ZERO;
        Self { id, variant, compile_time: zero, excluded: 0, run_time: zero, wall_time: zero, stage }
    }

    pub fn order(&self, schedule: u8) -> Order {
        Order::Compile { case: self.id, variant: self.variant.clone(), schedule }
    }

    /// `values` are those of the words at `offsets`, a superset of the known ones.
    pub fn serves(&self, offsets: &[u32], values: &[u32], footprint: u8) -> bool {
        let value_at = |offset| offsets.binary_search(offset).map(|index| values[index]);
        let near = |tuned_for: u8| tuned_for.abs_diff(footprint) <= FOOTPRINT_TOLERANCE;
        matches!(self.variant.effort, Effort::Tuned { footprint_log2, .. } if near(footprint_log2))
            && self.variant.known_words.iter().all(|(offset, value)| value_at(offset) == Ok(*value))
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.stage, Stage::Settled(_))
    }

    /// The best code so far.
    pub fn code(&self) -> Option<&C> {
        match &self.stage {
            Stage::Compiling => None,
            Stage::Waiting { code, .. } => Some(code),
            Stage::Gathering { codes, .. } | Stage::Racing { codes, .. } => codes[0].as_ref(),
            Stage::Settled(code) => code.as_ref(),
        }
    }

    /// The schedule to time next, if a trial is on and nothing would disturb it.
    pub fn contender(&self, row: RowKey, disturbed: impl Fn() -> bool) -> Option<(u8, &C)> {
        let Stage::Racing { codes, trial } = &self.stage else { return None };
        let schedule = (!disturbed()).then(|| trial.next(row))?;
        Some((schedule, codes[schedule as usize].as_ref()?))
    }

    pub fn ran(&mut self, Lap { run, wall }: Lap) -> Vec<Order> {
        self.run_time += run;
        self.wall_time += wall;
        self.gather_if_earned()
    }

    pub fn sample(&mut self, row: RowKey, schedule: u8, duration: Duration, work_items: f32) -> Option<Order> {
        let Stage::Racing { codes, trial } = &mut self.stage else { return None };
        let (schedule, times) = trial.record(row, schedule, duration, work_items)?;
        self.stage = Stage::Settled(codes[schedule as usize].take());
        Some(Order::Remember { variant: self.variant.clone(), schedule, times })
    }

    pub fn receive(&mut self, schedule: u8, arrival: Arrival<C>, took: Duration) -> Vec<Order> {
        self.compile_time += took;
        match (&mut self.stage, arrival) {
            (Stage::Gathering { codes, awaited }, arrival) => {
                if let Arrival::Candidate { code, .. } = arrival {
                    codes[schedule as usize] = Some(code);
                }
                *awaited -= 1;
                if *awaited == 0 {
                    let trial = Trial::new(codes.iter().map(Option::is_some).collect());
                    self.stage = Stage::Racing { codes: std::mem::take(codes), trial };
                }
            }
            (_, Arrival::Candidate { code, schedules }) if schedules & !self.excluded <= 1 => {
                self.stage = Stage::Settled(Some(code));
                return vec![Order::Remember { variant: self.variant.clone(), schedule: 0, times: Vec::new() }];
            }
            (_, Arrival::Candidate { code, schedules }) => {
                self.stage = Stage::Waiting { code, schedules: schedules & !self.excluded };
            }
            (_, Arrival::Winner(code)) => self.stage = Stage::Settled(Some(code)),
            (_, Arrival::Failed) => self.stage = Stage::Settled(None),
        }
        self.gather_if_earned()
    }

    /// A case that does not dominate waits until it has run for as long as its schedules will take to compile.
    fn has_earned(&self, schedules: u32) -> bool {
        let dominates = self.run_time * DOMINANT_SHARE >= self.wall_time;
        self.run_time >= if dominates { self.compile_time / 2 } else { self.compile_time * schedules }
    }

    fn gather_if_earned(&mut self) -> Vec<Order> {
        match &self.stage {
            &Stage::Waiting { ref code, schedules } if self.has_earned(schedules.count_ones()) => {
                let mut codes = vec![None; SCHEDULE_COUNT.into()];
                codes[0] = Some(code.clone());
                self.stage = Stage::Gathering { codes, awaited: schedules.count_ones() as u8 - 1 };
                (1..SCHEDULE_COUNT)
                    .filter(|schedule| schedules >> schedule & 1 == 1)
                    .map(|schedule| self.order(schedule))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
