//! The numbered schedules of a tuned variant, and which of them are worth timing against the first.

use weft_abi::variant::{FIRST_UNCONTENDED_SCHEDULE, Isa, SCHEDULE_COUNT};
use weft_spmd::{Strategy, Traits};

const MOST_PARTS: u32 = 16;
const FEWER_PARTS: u32 = 4;
/// A gang's private arrays should not outgrow the second-level cache.
const GANG_PRIVATE_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Schedule {
    Modelled,
    FewerVectors,
    OneVector,
    Scalar,
    /// A vector fills one register with the kernel's commonest type, not with 32-bit values.
    OwnWidth,
    MoreVectors,
    /// Atomics do not fight over cache lines: each thread counts privately, or else one runs the whole launch.
    Alone,
    ScalarAlone,
}

const SCHEDULES: [Schedule; SCHEDULE_COUNT as usize] = {
    use Schedule::*;
    [Modelled, FewerVectors, OneVector, Scalar, OwnWidth, MoreVectors, Alone, ScalarAlone]
};

fn numbered(number: u8) -> Schedule {
    SCHEDULES[usize::from(number % SCHEDULE_COUNT)]
}

/// A launch of few work-items `starts_scalar`, and then has only one schedule with vectors.
pub fn is_scalar(number: u8, starts_scalar: bool) -> bool {
    match numbered(number) {
        Schedule::Scalar | Schedule::ScalarAlone => true,
        Schedule::OwnWidth => false,
        _ => starts_scalar,
    }
}

pub struct Candidate {
    pub width: u32,
    pub strategy: Strategy,
    pub avoids_contention: bool,
}

/// What the schedules of one kernel start from.
pub struct Candidates {
    pub isa: Isa,
    pub width: u32,
    /// Neither sub-groups nor the user have fixed the width.
    pub is_width_free: bool,
    pub may_run_alone: bool,
    /// Full vectors would leave lanes or cores idle.
    pub has_few_items: bool,
    /// The work-items run singly only because they are few.
    pub was_narrowed: bool,
    pub columns: u32,
    pub private_bytes: u64,
    /// The size of the type that most vector instructions work on.
    pub common_bits: u32,
}

impl Candidates {
    fn own_width(&self) -> u32 {
        let width = (self.isa.lanes() * 32 / self.common_bits).min(self.columns.next_power_of_two());
        let fits = self.private_bytes * u64::from(width) <= GANG_PRIVATE_BYTES;
        if self.is_width_free && self.width > 1 && fits { width } else { self.width }
    }

    fn most_parts(&self, width: u32) -> u32 {
        (GANG_PRIVATE_BYTES / (self.private_bytes.max(1) * u64::from(width))).clamp(1, MOST_PARTS.into()) as u32
    }

    pub fn get(&self, number: u8) -> Candidate {
        let schedule = numbered(number);
        let width = if schedule == Schedule::OwnWidth { self.own_width() } else { self.width };
        let most_parts = self.most_parts(width).min(match schedule {
            Schedule::FewerVectors => FEWER_PARTS,
            Schedule::OneVector => 1,
            _ => MOST_PARTS,
        });
        Candidate {
            width,
            strategy: Strategy::Modelled { most_parts, bold: schedule == Schedule::MoreVectors },
            avoids_contention: self.may_run_alone && number % SCHEDULE_COUNT >= FIRST_UNCONTENDED_SCHEDULE,
        }
    }

    /// One bit for each schedule that may beat the modelled one, which came out with `traits`, and one for that.
    pub fn worth_timing(&self, traits: Traits) -> u8 {
        let may_be_scalar = self.is_width_free && self.width > 1;
        let is_worthwhile = |schedule| match schedule {
            Schedule::Modelled => true,
            Schedule::FewerVectors => traits.parts > FEWER_PARTS,
            Schedule::OneVector => traits.parts > 1 && (traits.parts <= FEWER_PARTS || traits.shuffles),
            Schedule::Scalar => may_be_scalar && (traits.lane_by_lane || self.has_few_items),
            Schedule::OwnWidth => self.own_width() != self.width || self.is_width_free && self.was_narrowed,
            Schedule::MoreVectors => traits.could_grow,
            Schedule::Alone => self.may_run_alone && traits.contends,
            Schedule::ScalarAlone => self.may_run_alone && traits.contends && may_be_scalar && traits.lane_by_lane,
        };
        SCHEDULES.into_iter().enumerate().map(|(number, schedule)| u8::from(is_worthwhile(schedule)) << number).sum()
    }
}
