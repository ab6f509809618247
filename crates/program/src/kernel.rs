//! Chooses the code for each launch of a kernel, and carries out what its tuner asks for.

use crate::compile_gate::CompileGate;
use crate::generator::{Generator, with_schedule};
use crate::loader::Loaded;
use crate::settings::{SETTINGS, Tuning};
use crate::tuning::{Arrival, Lap, Launch, Order, Ticket, Tuner};
use crate::{Error, background};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::{Duration, Instant};
use weft_abi::kernel::KernelInfo;
use weft_abi::launch::Entry;
use weft_abi::variant::{MemoryFacts, VariantInfo};
use weft_process::{lock, log};

static CPUS: LazyLock<usize> = LazyLock::new(background::cpus);

pub struct Kernel {
    info: KernelInfo,
    generator: Generator,
    tuner: Mutex<Tuner<Arc<Loaded>>>,
    /// A first variant has been asked for.
    is_wanted: AtomicBool,
    last_report: Mutex<Option<Instant>>,
}

/// The code for one launch. It stays loaded while this lives.
#[derive(Clone)]
pub struct Selection {
    code: Arc<Loaded>,
    ticket: Option<Ticket>,
}

impl Selection {
    pub fn entry(&self) -> Entry {
        self.code.entry
    }

    pub fn info(&self) -> &VariantInfo {
        &self.code.info
    }

    /// If not, the launch need not be timed or reported.
    pub fn wants_report(&self) -> bool {
        self.ticket.is_some()
    }
}

impl Kernel {
    pub(crate) fn new(info: KernelInfo, generator: Generator) -> Self {
        let tuner = Mutex::new(Tuner::new(&info, SETTINGS.tuning, *CPUS));
        Self { info, generator, tuner, last_report: Mutex::new(None), is_wanted: AtomicBool::new(false) }
    }

    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Gives code that is right for this launch, waiting for the compiler if there is none yet.
    ///
    /// Call it just before the launch runs, so that launches queued long ago get code tuned since. `block` is the whole
    /// launch block, `memory` has an entry for each argument, and `footprint` is the bytes in all memory arguments.
    pub fn select(&self, block: &[u8], memory: &[MemoryFacts], footprint: u64) -> Result<Selection, Error> {
        let launch = Launch::new(block, memory, footprint);
        self.choose(&launch).map_or_else(|| self.compile_for(&launch), Ok)
    }

    /// Starts on the code for a launch that is queued behind others, so that new kernels compile side by side.
    pub fn anticipate(self: &Arc<Self>, block: &[u8], memory: &[MemoryFacts], footprint: u64) {
        if self.is_wanted.load(Relaxed) || self.is_wanted.swap(true, Relaxed) {
            return;
        }
        let (kernel, block, memory) = (Arc::downgrade(self), block.to_vec(), memory.to_vec());
        // The launch itself reports any failure.
        let compile = move || drop(kernel.upgrade().map(|kernel| kernel.select(&block, &memory, footprint)));
        background::submit(true, Box::new(compile));
    }

    /// Waits for tuned code for a launch that has turned out to be long. Gives the best code that there is then.
    pub fn tune_now(self: &Arc<Self>, block: &[u8], memory: &[MemoryFacts], footprint: u64) -> Option<Selection> {
        let launch = Launch::new(block, memory, footprint);
        let orders = lock(&self.tuner).hurry(&launch);
        orders.into_iter().for_each(|order| Self::run_order(&Arc::downgrade(self), order));
        self.choose(&launch)
    }

    /// Tells how long a launch took from start to end, not counting [`Kernel::select`].
    pub fn report(self: &Arc<Self>, selection: &Selection, duration: Duration) {
        if let Some(ticket) = selection.ticket {
            let now = Instant::now();
            let wall = lock(&self.last_report).replace(now).map_or(duration, |last| now - last);
            let orders = lock(&self.tuner).report(ticket, Lap { run: duration, wall });
            orders.into_iter().for_each(|order| self.carry_out(order));
        }
    }

    fn choose(&self, launch: &Launch) -> Option<Selection> {
        lock(&self.tuner).choose(launch, background::busy).map(|(code, ticket)| Selection { code, ticket })
    }

    #[cold]
    fn compile_for(&self, launch: &Launch) -> Result<Selection, Error> {
        self.is_wanted.store(true, Relaxed);
        let _gate = CompileGate::enter(self);
        loop {
            if let Some(selection) = self.choose(launch) {
                return Ok(selection);
            }
            let (first, exact) = lock(&self.tuner).needs(launch);
            match (SETTINGS.tuning == Tuning::WhenHot).then(|| self.generator.recall_winner(&exact)).flatten() {
                Some(code) => lock(&self.tuner).add_winner(launch, exact, code),
                None => {
                    let code = self.generator.generate(&first)?;
                    lock(&self.tuner).add_first(first, code.clone(), code.bytes);
                }
            }
        }
    }

    fn carry_out(self: &Arc<Self>, order: Order) {
        // A job does not keep a released kernel alive.
        let kernel = Arc::downgrade(self);
        let urgent = matches!(order, Order::Compile { schedule: 0, .. });
        background::submit(urgent, Box::new(move || Self::run_order(&kernel, order)));
    }

    fn run_order(kernel: &Weak<Self>, order: Order) {
        let Some(kernel) = kernel.upgrade() else { return };
        let name = &kernel.info.name;
        match order {
            Order::Remember { variant, schedule, times } => {
                log::write(format_args!("kernel {name}: schedule {schedule} wins, of {times:.1?}"));
                kernel.generator.record_winner(&variant, schedule);
            }
            Order::Compile { case, variant, schedule } => {
                let start = Instant::now();
                let arrival = match (schedule == 0).then(|| kernel.generator.recall_winner(&variant)).flatten() {
                    Some(code) => Arrival::Winner(code),
                    None => match kernel.generator.generate(&with_schedule(&variant, schedule)) {
                        Ok(code) => Arrival::Candidate { schedules: code.info.schedules, code },
                        Err(error) => {
                            log::write(format_args!("kernel {name}: schedule {schedule} failed: {error}"));
                            Arrival::Failed
                        }
                    },
                };
                let (took, known) = (start.elapsed(), variant.known_words.len());
                log::write(format_args!("kernel {name}: schedule {schedule}, knowing {known} words, took {took:.1?}"));
                let orders = lock(&kernel.tuner).receive(case, schedule, arrival, took);
                orders.into_iter().for_each(|order| kernel.carry_out(order));
            }
        }
    }
}
