//! The ways in which Weft can be told to compile a kernel.

use std::{env, fmt};

const ISAS: [&str; 3] = ["avx512", "avx2", "sse2"];
/// An empty value leaves the choice to Weft.
const WIDTHS: [&str; 7] = ["", "1", "2", "4", "8", "16", "32"];
const SCHEDULES: [&str; 11] = ["quick", "0", "1", "4", "2", "3", "quick", "0", "5", "6", "7"];

/// Environment variables and their values.
#[derive(Clone)]
pub struct Setting(pub Vec<(String, String)>);

impl Setting {
    /// The lengths of the three lists are coprime, so the rotation meets every combination.
    pub fn for_batch(batch: u64, count: u64) -> impl Iterator<Item = Self> {
        let pick = |values: &[&'static str], number: u64| values[number as usize % values.len()];
        let others = (1..count).map(move |index| batch * (count - 1) + index);
        let others = others.map(move |number| [pick(&ISAS, number), pick(&WIDTHS, number), pick(&SCHEDULES, number)]);
        let all = [[ISAS[0], WIDTHS[0], pick(&SCHEDULES, batch)]].into_iter().chain(others);
        all.map(|[isa, width, schedule]| {
            Self::parse(&format!("WEFT_ISA={isa} WEFT_WIDTH={width} WEFT_SCHEDULE={schedule}"))
        })
    }

    pub fn parse(text: &str) -> Self {
        let pairs = text.split_whitespace().filter_map(|word| word.split_once('='));
        Self(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    /// Without the variables that are set already.
    pub fn under_environment(mut self) -> Self {
        self.0.retain(|(name, _)| env::var_os(name).is_none());
        self
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" "))
    }
}
