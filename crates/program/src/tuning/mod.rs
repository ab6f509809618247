//! Decides which variants of a kernel to compile and which to run. It compiles nothing and reads no clock itself.
//!
//! A *configuration* is everything about a launch that code could be specialised on. Configurations that agree on the
//! facts of a quick variant form a *class*. When a class has run untuned for a while it gets a tuned *case*: for one
//! configuration if that one dominates, and otherwise for the words that have never changed. A configuration that
//! shares a case gets its own once it has run for twice as long as that would take to compile.

mod case;
mod facts;
#[cfg(test)]
mod tests;
mod trial;

use crate::generator::with_schedule;
use crate::settings::Tuning;
use case::Case;
pub(crate) use facts::Launch;
use facts::{Layout, meet};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};
use std::time::Duration;
use weft_abi::kernel::KernelInfo;
use weft_abi::variant::{MemoryFacts, Variant};

/// Untuned running time that earns a class its next case, if it is at least one part in `BUSY_SHARE` of the time that
/// has passed. Any other class needs that many times more, and as long as the case is likely to take to compile.
const HOT: Duration = Duration::from_millis(8);
const BUSY_SHARE: u32 = 8;
/// What a tuned variant takes to compile, for each byte of the quick one.
const COMPILE_TIME_PER_BYTE: Duration = Duration::from_micros(16);
/// A new case waits until the kernel has run for this share of the time spent on compiling the earlier ones.
const RUN_SHARE: u32 = 8;
/// Past this many cases for single configurations, a class gets one that serves the rest.
const MAX_EARLY_CASES: usize = 4;
const MAX_CASES: usize = 32;
const MAX_FIRST_VARIANTS: usize = 64;
const MAX_CLASSES: usize = 64;
const MAX_CONFIGURATIONS: usize = 512;

/// Work for a background thread. Each `variant` names schedule 0.
pub(crate) enum Order {
    Compile { case: u64, variant: Variant, schedule: u8 },
    Remember { variant: Variant, schedule: u8, times: Vec<f32> },
}

/// The outcome of [`Order::Compile`].
pub(crate) enum Arrival<C> {
    Candidate {
        code: C,
        schedules: u8,
    },
    /// An earlier process has held the trial.
    Winner(C),
    Failed,
}

/// One launch's own time, and the time since the kernel's previous launch ended.
#[derive(Clone, Copy)]
pub(crate) struct Lap {
    pub run: Duration,
    pub wall: Duration,
}

/// Ties a report to its launch.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    slot: usize,
    configuration: u64,
    /// The case and schedule, if the launch is a sample of a trial.
    sample: Option<(u64, u8)>,
}

/// `C` is a handle to compiled code.
pub(crate) struct Tuner<C> {
    layout: Layout,
    tuning: Tuning,
    /// The variants that launches have waited for, oldest first.
    first: Vec<(Variant, C)>,
    classes: Vec<Class<C>>,
    configurations: Vec<Configuration>,
    by_hash: FxHashMap<u64, usize>,
    latest: usize,
    next_id: u64,
    run_time: Duration,
    compile_time: Duration,
    expected_compile_time: Duration,
}

struct Class<C> {
    facts: Variant,
    /// The value of each watched word that has only ever had one.
    steady: Vec<Option<u32>>,
    untuned_time: Duration,
    untuned_wall: Duration,
    has_run: bool,
    cases: Vec<Case<C>>,
}

struct Configuration {
    id: u64,
    words: Vec<u32>,
    memory: Vec<MemoryFacts>,
    footprint_log2: u8,
    work_items: f32,
    class: usize,
    route: Option<Route>,
    launches: u32,
    /// Since the class's last new case.
    time: Duration,
    /// The schedules that lost its last trial by far. A case of its own does not time them again.
    losers: u8,
}

/// What serves a configuration, as indices that hold until the routes are cleared.
#[derive(Clone, Copy)]
struct Route {
    first: Option<usize>,
    /// The most specialised case, and the most specialised that has code.
    case: Option<usize>,
    running: Option<usize>,
}

impl<C: Clone> Tuner<C> {
    pub fn new(kernel: &KernelInfo, tuning: Tuning, cpus: usize) -> Self {
        Self {
            layout: Layout::new(kernel, cpus),
            tuning,
            first: Vec::new(),
            classes: Vec::new(),
            configurations: Vec::new(),
            by_hash: FxHashMap::default(),
            latest: 0,
            next_id: 0,
            run_time: Duration::ZERO,
            compile_time: Duration::ZERO,
            expected_compile_time: Duration::ZERO,
        }
    }

    /// The code for a launch, if any fits. Trials pause while timings would be `disturbed`.
    pub fn choose(&mut self, launch: &Launch, disturbed: impl Fn() -> bool) -> Option<(C, Option<Ticket>)> {
        let slot = self.locate(launch);
        let route = self.route(slot);
        let configuration = &self.configurations[slot];
        let cases = &self.classes[configuration.class].cases;
        let finished = self.tuning != Tuning::WhenHot
            || route.case.is_some_and(|case| cases[case].is_settled() && self.layout.is_exact(&cases[case].variant));
        let ticket = |sample| (!finished).then_some(Ticket { slot, configuration: configuration.id, sample });
        let Some(case) = route.running.map(|case| &cases[case]) else {
            return Some((self.first[route.first?].1.clone(), ticket(None)));
        };
        match case.contender(configuration.row(), disturbed) {
            Some((schedule, code)) => Some((code.clone(), ticket(Some((case.id, schedule))))),
            None => Some((case.code()?.clone(), ticket(None))),
        }
    }

    /// For a launch that nothing fits: the variant to wait for, and the tuned one that an earlier process may have left.
    pub fn needs(&mut self, launch: &Launch) -> (Variant, Variant) {
        let slot = self.locate(launch);
        let exact = self.exact_variant(slot);
        if let Tuning::Always(schedule) = self.tuning {
            return (with_schedule(&exact, schedule), exact);
        }
        // Weakening the facts makes it unlikely that a third launch has to wait too.
        let own = self.classes[self.configurations[slot].class].facts.clone();
        (self.first.iter().fold(own, |facts, (earlier, _)| meet(&facts, earlier).unwrap_or(facts)), exact)
    }

    pub fn add_first(&mut self, variant: Variant, code: C, code_bytes: u32) {
        self.expected_compile_time = COMPILE_TIME_PER_BYTE * code_bytes;
        if self.first.len() == MAX_FIRST_VARIANTS {
            self.first.remove(0);
        }
        self.first.push((variant, code));
        self.clear_routes();
    }

    pub fn add_winner(&mut self, launch: &Launch, exact: Variant, code: C) {
        if self.case_count() >= MAX_CASES {
            self.forget_classes();
        }
        let slot = self.locate(launch);
        self.add_case(self.configurations[slot].class, exact, Some(code));
    }

    /// Opens a case for just this launch, unless one serves it already.
    pub fn hurry(&mut self, launch: &Launch) -> Vec<Order> {
        let slot = self.locate(launch);
        let is_untuned = self.tuning == Tuning::WhenHot && self.route(slot).case.is_none();
        if is_untuned { self.open_case(slot, true) } else { Vec::new() }
    }

    pub fn report(&mut self, ticket: Ticket, lap: Lap) -> Vec<Order> {
        let duration = lap.run;
        self.run_time += duration;
        if self.configurations.get(ticket.slot).is_none_or(|configuration| configuration.id != ticket.configuration) {
            return Vec::new();
        }
        let route = self.route(ticket.slot);
        let configuration = &mut self.configurations[ticket.slot];
        let class = &mut self.classes[configuration.class];
        let row = configuration.row();
        configuration.launches = configuration.launches.saturating_add(1);
        configuration.time += duration;
        if let Some((id, schedule)) = ticket.sample {
            let case = class.cases.iter_mut().find(|case| case.id == id);
            let verdict = case.and_then(|case| case.sample(row, schedule, duration, configuration.work_items));
            if let Some(Order::Remember { times, .. }) = &verdict {
                (configuration.losers, configuration.time) = (trial::losers(times), Duration::ZERO);
            }
            return Vec::from_iter(verdict);
        }
        match route.case.map(|case| &mut class.cases[case]) {
            // Many kernels run only once, and a first launch is slowed by its page faults.
            None if !std::mem::replace(&mut class.has_run, true) => Vec::new(),
            None => {
                class.untuned_time += duration;
                class.untuned_wall += lap.wall;
                let is_busy = class.untuned_time >= HOT && class.untuned_time * BUSY_SHARE >= class.untuned_wall;
                if is_busy || class.untuned_time >= self.expected_compile_time.max(HOT * BUSY_SHARE) {
                    self.tune_class(ticket.slot)
                } else {
                    Vec::new()
                }
            }
            Some(case) if !case.is_settled() => case.ran(lap),
            Some(case) => {
                let exact = self.layout.is_exact(&case.variant);
                let earned =
                    configuration.launches > 2 && configuration.time >= (2 * case.compile_time).max(BUSY_SHARE * HOT);
                if earned && !exact { self.open_case(ticket.slot, true) } else { Vec::new() }
            }
        }
    }

    pub fn receive(&mut self, case: u64, schedule: u8, arrival: Arrival<C>, took: Duration) -> Vec<Order> {
        self.compile_time += took;
        self.clear_routes();
        let mut cases = self.classes.iter_mut().flat_map(|class| &mut class.cases);
        cases.find(|found| found.id == case).map(|case| case.receive(schedule, arrival, took)).unwrap_or_default()
    }

    /// Opens a case for a hot class, of which `slot` has just run untuned.
    fn tune_class(&mut self, slot: usize) -> Vec<Order> {
        let configuration = &self.configurations[slot];
        let class = &self.classes[configuration.class];
        let dominates = configuration.launches > 1 && configuration.time * 4 >= class.untuned_time;
        self.open_case(slot, dominates && class.cases.len() < MAX_EARLY_CASES)
    }

    fn open_case(&mut self, slot: usize, exact: bool) -> Vec<Order> {
        // The last places are kept for cases that serve many configurations.
        let room = if exact { MAX_CASES - MAX_EARLY_CASES } else { MAX_CASES };
        if self.run_time * RUN_SHARE < self.compile_time || self.case_count() >= room {
            return Vec::new();
        }
        let &Configuration { class: index, footprint_log2, time, losers, .. } = &self.configurations[slot];
        let class = &self.classes[index];
        let variant = match exact {
            true => self.exact_variant(slot),
            false => self.layout.tuned_variant(&class.facts, class.steady.iter().copied(), footprint_log2),
        };
        self.classes[index].untuned_time = Duration::ZERO;
        let wall = std::mem::take(&mut self.classes[index].untuned_wall);
        let case = self.add_case(index, variant, None);
        case.excluded = if exact { losers } else { 0 };
        let mut orders = case.ran(Lap { run: time, wall });
        orders.push(case.order(0));
        for configuration in self.configurations.iter_mut().filter(|configuration| configuration.class == index) {
            configuration.time = Duration::ZERO;
        }
        orders
    }

    fn add_case(&mut self, class: usize, variant: Variant, winner: Option<C>) -> &mut Case<C> {
        self.clear_routes();
        self.next_id += 1;
        self.classes[class].cases.push_mut(Case::new(self.next_id, variant, winner))
    }

    fn case_count(&self) -> usize {
        self.classes.iter().map(|class| class.cases.len()).sum()
    }

    fn exact_variant(&self, slot: usize) -> Variant {
        let Configuration { class, words, footprint_log2, .. } = &self.configurations[slot];
        self.layout.tuned_variant(&self.classes[*class].facts, words.iter().copied().map(Some), *footprint_log2)
    }

    /// The slot of the launch's configuration.
    fn locate(&mut self, launch: &Launch) -> usize {
        let words = || self.layout.watched.iter().map(|&offset| launch.word(offset));
        let fits = |slot: &usize| {
            self.configurations.get(*slot).is_some_and(|known| {
                known.footprint_log2 == launch.footprint_log2
                    && known.memory == launch.memory
                    && words().zip(&known.words).fold(0, |differences, (a, b)| differences | a ^ b) == 0
            })
        };
        if !fits(&self.latest) {
            let mut hasher = FxHasher::default();
            words().for_each(|word| hasher.write_u32(word));
            (launch.memory, launch.footprint_log2).hash(&mut hasher);
            let hash = hasher.finish();
            self.latest = self.by_hash.get(&hash).copied().filter(fits).unwrap_or_else(|| self.admit(launch, hash));
        }
        self.latest
    }

    fn admit(&mut self, launch: &Launch, hash: u64) -> usize {
        let facts = self.layout.quick_variant(launch);
        let words: Vec<_> = self.layout.watched.iter().map(|&offset| launch.word(offset)).collect();
        let class = self.classes.iter().position(|class| class.facts == facts).unwrap_or_else(|| {
            if self.classes.len() == MAX_CLASSES {
                self.forget_classes();
            }
            let steady = words.iter().copied().map(Some).collect();
            self.classes.push(Class {
                facts,
                steady,
                untuned_time: Duration::ZERO,
                untuned_wall: Duration::ZERO,
                has_run: false,
                cases: Vec::new(),
            });
            self.classes.len() - 1
        });
        for (steady, &word) in self.classes[class].steady.iter_mut().zip(&words) {
            *steady = steady.filter(|&value| value == word);
        }
        if self.configurations.len() == MAX_CONFIGURATIONS {
            self.forget_configurations();
        }
        self.next_id += 1;
        self.by_hash.insert(hash, self.configurations.len());
        self.configurations.push(Configuration {
            id: self.next_id,
            words,
            memory: launch.memory.to_vec(),
            footprint_log2: launch.footprint_log2,
            work_items: launch.work_items(),
            class,
            route: None,
            launches: 0,
            time: Duration::ZERO,
            losers: 0,
        });
        self.configurations.len() - 1
    }

    fn route(&mut self, slot: usize) -> Route {
        if let Some(route) = self.configurations[slot].route {
            return route;
        }
        let configuration = &self.configurations[slot];
        let class = &self.classes[configuration.class];
        let serving = || {
            let serves =
                |case: &Case<C>| case.serves(&self.layout.watched, &configuration.words, configuration.footprint_log2);
            (0..class.cases.len()).filter(move |&case| serves(&class.cases[case]))
        };
        let knowledge = |&case: &usize| class.cases[case].variant.known_words.len();
        let first = match self.tuning {
            Tuning::Always(schedule) => {
                let wanted = with_schedule(&self.exact_variant(slot), schedule);
                self.first.iter().position(|(variant, _)| *variant == wanted)
            }
            _ => self.first.iter().position(|(variant, _)| meet(variant, &class.facts).as_ref() == Some(variant)),
        };
        let running = serving().filter(|&case| class.cases[case].code().is_some()).max_by_key(knowledge);
        let route = Route { first, case: serving().max_by_key(knowledge), running };
        *self.configurations[slot].route.insert(route)
    }

    fn clear_routes(&mut self) {
        self.configurations.iter_mut().for_each(|configuration| configuration.route = None);
    }

    fn forget_configurations(&mut self) {
        self.configurations.clear();
        self.by_hash.clear();
    }

    fn forget_classes(&mut self) {
        self.forget_configurations();
        self.classes.clear();
    }
}

impl Configuration {
    fn row(&self) -> trial::RowKey {
        (self.launches > 0).then_some(self.id)
    }
}
