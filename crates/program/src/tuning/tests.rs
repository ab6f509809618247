//! Drives the tuner with a pretend compiler whose code is the variant itself.

use super::*;
use std::rc::Rc;
use weft_abi::kernel::{Access, Argument, ArgumentKind};
use weft_abi::launch::LaunchHeader;
use weft_abi::variant::Effort;

const SCALAR: u32 = size_of::<LaunchHeader>() as u32 + 8;
const COMPILE_TIME: Duration = Duration::from_millis(40);
const FREE: MemoryFacts = MemoryFacts { small: true, exclusive: true };

struct Bench {
    tuner: Tuner<Rc<Variant>>,
    memory: MemoryFacts,
    local_size: u64,
    /// The time that passes, for each unit that the kernel runs.
    idleness: u32,
    code_bytes: u32,
    waits: usize,
    compiled: Vec<Variant>,
    winners: Vec<u8>,
}

impl Bench {
    fn new(tuning: Tuning) -> Self {
        let argument = |kind, offset| Argument {
            kind,
            offset,
            name: String::new(),
            type_name: String::new(),
            access: Access::None,
            is_const: false,
            is_restrict: false,
            is_volatile: false,
        };
        let arguments =
            vec![argument(ArgumentKind::Global, SCALAR - 8), argument(ArgumentKind::Value { size: 4 }, SCALAR)];
        let kernel = KernelInfo { arguments, integer_words: vec![SCALAR], sees_groups: true, ..KernelInfo::default() };
        let tuner = Tuner::new(&kernel, tuning, 2);
        Self {
            tuner,
            memory: FREE,
            local_size: 64,
            idleness: 1,
            code_bytes: 4000,
            waits: 0,
            compiled: Vec::new(),
            winners: Vec::new(),
        }
    }

    /// Schedule 2 of 3 is the fastest. Checks that the facts of the chosen variant hold.
    fn launch(&mut self, size: u64, scalar: u32, microseconds: u64) -> Rc<Variant> {
        let local = self.local_size;
        let words = [size, 1, 1, 0, 0, 0, local, 1, 1, size.div_ceil(local), 1, 1, 1];
        let mut block = words.map(u64::to_ne_bytes).concat();
        block.resize(SCALAR as usize, 0);
        block.extend(u64::from(scalar).to_ne_bytes());
        let launch = Launch { block: &block, memory: &[self.memory, FREE], footprint_log2: 20 };
        let (code, ticket) = self.tuner.choose(&launch, || false).unwrap_or_else(|| {
            let (variant, _) = self.tuner.needs(&launch);
            self.tuner.add_first(variant.clone(), Rc::new(variant), self.code_bytes);
            self.waits += 1;
            self.tuner.choose(&launch, || false).unwrap()
        });
        assert!(code.known_words.iter().all(|&(offset, value)| launch.word(offset) == value));
        assert!(self.memory.small >= code.memory[0].small && self.memory.exclusive >= code.memory[0].exclusive);
        assert!(code.ragged[0] != size.is_multiple_of(local) && (size == 1) >= code.single[0]);
        assert!(!code.narrow_ids || size < 1 << 31);
        let percent = if schedule_of(&code) == Some(2) { 80 } else { 100 };
        let duration = Duration::from_nanos(microseconds * 10 * percent);
        let mut orders = ticket
            .map(|ticket| self.tuner.report(ticket, Lap { run: duration, wall: duration * self.idleness }))
            .unwrap_or_default();
        while let Some(order) = orders.pop() {
            match order {
                Order::Remember { schedule, .. } => self.winners.push(schedule),
                Order::Compile { case, variant, schedule } => {
                    let code = Rc::new(with_schedule(&variant, schedule));
                    self.compiled.push(variant);
                    let arrival = Arrival::Candidate { code, schedules: 0b111 };
                    orders.extend(self.tuner.receive(case, schedule, arrival, COMPILE_TIME));
                }
            }
        }
        code
    }
}

fn schedule_of(variant: &Variant) -> Option<u8> {
    if let Effort::Tuned { schedule, .. } = variant.effort { Some(schedule) } else { None }
}

fn knows(variant: &Variant, offset: u32) -> bool {
    variant.known_words.iter().any(|&(known, _)| known == offset)
}

#[test]
fn a_kernel_that_barely_runs_is_not_tuned() {
    let mut bench = Bench::new(Tuning::WhenHot);
    (0..100).for_each(|_| assert_eq!(bench.launch(1024, 7, 5).effort, Effort::Quick));
    assert_eq!((bench.waits, bench.compiled.len()), (1, 0));
}

#[test]
fn a_kernel_that_runs_once_is_not_tuned() {
    let mut bench = Bench::new(Tuning::WhenHot);
    bench.launch(1024, 7, 50_000);
    assert!(bench.compiled.is_empty());
}

#[test]
fn a_steady_kernel_settles_on_its_fastest_schedule() {
    let mut bench = Bench::new(Tuning::WhenHot);
    let last = (0..30).map(|_| bench.launch(1024, 7, 5000)).last().unwrap();
    assert!(schedule_of(&last) == Some(2) && knows(&last, SCALAR) && knows(&last, 0));
    assert_eq!((bench.compiled.len(), bench.winners), (3, vec![2]));
}

#[test]
fn a_minor_kernel_is_tuned_later_than_a_dominant_one() {
    let launches_to_tune = |idleness| {
        let mut bench = Bench { idleness, ..Bench::new(Tuning::WhenHot) };
        (0..).find(|_| schedule_of(&bench.launch(1024, 7, 1000)) == Some(2)).unwrap()
    };
    assert!(launches_to_tune(100) > 2 * launches_to_tune(1));
}

#[test]
fn a_counter_is_dropped_and_the_sizes_kept() {
    let mut bench = Bench::new(Tuning::WhenHot);
    let last = (0..2000).map(|step| bench.launch(1024, step, 3000)).last().unwrap();
    assert!(schedule_of(&last) == Some(2) && !knows(&last, SCALAR) && knows(&last, 0));
    assert!(bench.compiled.len() <= 4);
}

#[test]
fn alternating_sizes_each_get_a_variant() {
    let mut bench = Bench::new(Tuning::WhenHot);
    for round in 0..300 {
        for (size, microseconds) in [(1 << 20, 900), (1 << 18, 300)] {
            let code = bench.launch(size, 7, microseconds);
            assert!(round < 299 || schedule_of(&code) == Some(2) && knows(&code, 0));
        }
    }
}

#[test]
fn uneven_steps_of_one_pass_are_compared_like_with_like() {
    let mut bench = Bench::new(Tuning::WhenHot);
    for _ in 0..30 {
        (1..=30).for_each(|step| drop(bench.launch(1024, step, 10 * u64::from(step))));
    }
    assert_eq!(bench.winners, [2]);
}

#[test]
fn a_forced_schedule_knows_every_word() {
    let mut bench = Bench::new(Tuning::Always(1));
    for scalar in [1, 2, 1, 2] {
        let code = bench.launch(1024, scalar, 5000);
        assert!(schedule_of(&code) == Some(1) && knows(&code, SCALAR));
    }
    assert_eq!((bench.waits, bench.compiled.len()), (2, 0));
}

#[test]
fn random_launches_get_valid_code_within_the_caps_and_the_budget() {
    let mut bench = Bench::new(Tuning::WhenHot);
    let mut state = 1u64;
    let mut random = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % bound
    };
    for step in 0..30_000 {
        bench.memory = MemoryFacts { small: random(9) > 0, exclusive: random(9) > 0 };
        bench.local_size = if step < 20_000 { 64 } else { 1 + random(100) };
        bench.launch([1, 1000, 1024, 1 << 32][random(4) as usize], random(50) as u32, 1 + random(300));
        assert!(bench.tuner.case_count() <= MAX_CASES && bench.tuner.first.len() <= MAX_FIRST_VARIANTS);
    }
    assert!(bench.tuner.compile_time <= 2 * RUN_SHARE * bench.tuner.run_time);
}

#[test]
fn code_for_a_few_work_items_is_not_used_for_many() {
    let mut bench = Bench::new(Tuning::Never);
    bench.local_size = 1;
    assert_eq!([8, 64, 4096, 8].map(|size| bench.launch(size, 0, 1).few_items), [true, true, false, true]);
    assert_eq!(bench.waits, 2);
}

#[test]
fn a_large_kernel_that_seldom_runs_first_earns_its_compilation() {
    let mut bench = Bench::new(Tuning::WhenHot);
    (bench.idleness, bench.code_bytes) = (20, 50_000);
    (0..700).for_each(|_| drop(bench.launch(1024, 0, 1000)));
    assert!(bench.compiled.is_empty());
    (0..200).for_each(|_| drop(bench.launch(1024, 0, 1000)));
    assert!(!bench.compiled.is_empty());
}
