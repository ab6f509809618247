//! Runs a kernel: on one thread if it has proved short, and otherwise on as many as pay.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};
use std::time::Duration;

use smallvec::SmallVec;
use weft_abi::launch::{ARENA_SLACK, LaunchHeader, WorkBox};
use weft_abi::variant::{MemoryFacts, Unit};
use weft_process::FloatMode;
use weft_program::Selection;

use crate::carve::{Cut, Grid};
use crate::code::KernelCode;
use crate::device::Device;
use crate::fault::Fault;
use crate::pool::{self, Runner, Shape};
use crate::workspace::Workspace;
use crate::{clock, printf};

/// The work that repays one more thread: a spinning worker takes one or two microseconds to join and leave.
const NS_PER_THREAD: u64 = 4_000;
/// Finer pieces would cost more to deal than they win in balance.
const NS_PER_PIECE: u64 = 500;
const PIECES_PER_THREAD: u64 = 256;
/// A launch expected to be short first runs this fraction of itself, in case its data make it long this time.
const PROBE_DIVISOR: u64 = 8;
/// A kernel's first launch runs this fraction of itself to learn its length.
const SAMPLE_DIVISOR: u64 = 32;
/// A launch this long gains more from tuned code than it loses by waiting for it.
const WORTH_TUNING_NS: u64 = 250_000_000;
/// Timing costs as much as a launch this short, so one with the same arguments is repeated a few times without it.
const TINY_NS: u64 = 1_000;
const UNTIMED_REPEATS: u8 = 15;

/// A launch block. Most fit without an allocation of their own.
pub type Block = SmallVec<[u64; 32]>;

pub struct Launch {
    code: Arc<KernelCode>,
    block: Block,
    memory: SmallVec<[MemoryFacts; 16]>,
    footprint: u64,
    items: u64,
    untimed_repeats: AtomicU8,
}

impl Launch {
    pub fn new(
        code: Arc<KernelCode>,
        header: LaunchHeader,
        mut block: Block,
        memory: SmallVec<[MemoryFacts; 16]>,
        footprint: u64,
    ) -> Self {
        assert!(size_of_val(&*block) >= size_of::<LaunchHeader>());
        // SAFETY: the block is aligned, and has room for the header, which has no padding.
        unsafe { block.as_mut_ptr().cast::<LaunchHeader>().write(header) };
        Self { code, block, memory, footprint, items: header.global_size.iter().product(), untimed_repeats: 0.into() }
    }

    pub fn code(&self) -> &KernelCode {
        &self.code
    }

    pub fn with_host_context(&self, context: u64) -> Self {
        let header = LaunchHeader { host_context: context, ..*self.header() };
        Self::new(self.code.clone(), header, self.block.clone(), self.memory.clone(), self.footprint)
    }

    fn header(&self) -> &LaunchHeader {
        // SAFETY: `new` wrote it there.
        unsafe { &*self.block.as_ptr().cast() }
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: any integers are valid bytes.
        unsafe { std::slice::from_raw_parts(self.block.as_ptr().cast(), size_of_val(&*self.block)) }
    }

    pub fn expected_ns(&self) -> u64 {
        self.code.pace.expected_ns(self.items)
    }

    fn select(&self) -> Result<Selection, Fault> {
        let selection = self.code.compiled.select(self.bytes(), &self.memory, self.footprint);
        selection.map_err(|error| format!("kernel {} cannot be compiled: {error}", self.code.info().name))
    }

    pub fn anticipate(&self) {
        let _mode = FloatMode::standard();
        self.code.compiled.anticipate(self.bytes(), &self.memory, self.footprint);
    }

    pub fn compile(&self) -> Result<(), Fault> {
        let _mode = FloatMode::standard();
        self.select().map(drop)
    }

    pub fn run(&self, device: &Device, runner: &mut Runner) -> Result<(), Fault> {
        self.run_by(runner, Runner::workspace, |run, runner, start| {
            let counts = self.header().group_count;
            let is_first = self.code.pace.is_unknown() && !run.in_order;
            match (0..3).rev().find(|&axis| is_first && counts[axis] >= SAMPLE_DIVISOR) {
                Some(axis) => run.sampled(axis, device, runner, start),
                None => run.everything(device, runner, start),
            }
        })
    }

    /// Runs on the calling thread only.
    pub fn run_alone(&self, workspace: &mut Workspace) -> Result<(), Fault> {
        self.run_by(workspace, |workspace| workspace, |run, workspace, _| run.alone(workspace))
    }

    /// `everything` is as [`Run::everything`].
    fn run_by<T>(
        &self,
        thread: &mut T,
        workspace: impl FnOnce(&mut T) -> &mut Workspace,
        everything: impl FnOnce(&Run, &mut T, u64) -> Option<u64>,
    ) -> Result<(), Fault> {
        // Also covers the tuner, whose arithmetic must not meet the host's traps.
        let _mode = FloatMode::standard();
        let (compiled, info) = (&self.code.compiled, self.code.info());
        let selection = self.select()?;
        let run = Run::new(self, &selection);
        if run.in_order {
            self.code.pace.record_waiting();
        }
        let repeats = self.untimed_repeats.load(Relaxed);
        if repeats != 0 && !run.in_order && !selection.wants_report() {
            let tick = clock::coarse();
            run.alone(workspace(thread));
            // A tick may mean that the data have made the launch long.
            self.untimed_repeats.store(if clock::coarse() == tick { repeats - 1 } else { 0 }, Relaxed);
        } else {
            let start = clock::now();
            let busy_ns = everything(&run, thread, start);
            let elapsed = clock::now() - start;
            self.untimed_repeats.store(if elapsed < TINY_NS { UNTIMED_REPEATS } else { 0 }, Relaxed);
            self.code.pace.record(self.items, busy_ns.unwrap_or(elapsed));
            if selection.wants_report() && !run.lacked_memory.load(Relaxed) {
                compiled.report(&selection, Duration::from_nanos(elapsed));
            }
        }
        if info.calls_host {
            printf::flush();
        }
        if run.lacked_memory.load(Relaxed) {
            return Err(format!("kernel {}: no {} bytes for private and local memory", info.name, run.arena_bytes));
        }
        Ok(())
    }
}

/// One execution of a launch, by one variant.
struct Run<'a> {
    launch: &'a Launch,
    selection: &'a Selection,
    grid: Grid,
    /// Where the grid begins in the launch's range.
    origin: [u64; 3],
    arena_bytes: usize,
    in_order: bool,
    lacked_memory: AtomicBool,
}

impl<'a> Run<'a> {
    fn new(launch: &'a Launch, selection: &'a Selection) -> Self {
        let (header, variant) = (launch.header(), selection.info());
        let extent = if variant.unit == Unit::Groups { header.group_count } else { header.global_size };
        Self {
            launch,
            selection,
            grid: Grid::new(extent, variant.granule),
            origin: [0; 3],
            arena_bytes: variant.scratch_bytes as usize + header.local_argument_bytes as usize + ARENA_SLACK,
            in_order: variant.ordered,
            lacked_memory: AtomicBool::new(false),
        }
    }

    /// The part of a launch whose group ids along `axis` are in `groups`.
    fn part(launch: &'a Launch, selection: &'a Selection, axis: usize, groups: Range<u64>) -> Self {
        let (mut run, variant) = (Self::new(launch, selection), selection.info());
        let size = if variant.unit == Unit::Groups { 1 } else { launch.header().local_size[axis] };
        let mut extent = run.grid.whole().end;
        run.origin[axis] = groups.start * size;
        extent[axis] = extent[axis].min(groups.end.saturating_mul(size)) - run.origin[axis];
        Self { grid: Grid::new(extent, variant.granule), ..run }
    }

    /// As [`Run::everything`], for a kernel's first launch. If a sample shows it to be long, the rest gets tuned code.
    fn sampled(&self, axis: usize, device: &Device, runner: &mut Runner, start: u64) -> Option<u64> {
        let (launch, count) = (self.launch, self.launch.header().group_count[axis]);
        let mut run = |selection: &Selection, groups| {
            let (part, start) = (Run::part(launch, selection, axis, groups), clock::now());
            let busy_ns = part.everything(device, runner, start);
            self.lacked_memory.fetch_or(part.lacked_memory.into_inner(), Relaxed);
            busy_ns.unwrap_or_else(|| clock::now() - start)
        };
        let sample_ns = run(self.selection, 0..count / SAMPLE_DIVISOR);
        let is_long = (clock::now() - start) * SAMPLE_DIVISOR >= WORTH_TUNING_NS;
        let tuned = is_long.then(|| launch.code.compiled.tune_now(launch.bytes(), &launch.memory, launch.footprint));
        Some(sample_ns + run(tuned.flatten().as_ref().unwrap_or(self.selection), count / SAMPLE_DIVISOR..count))
    }

    /// Returns the threads' summed time, if there were several.
    fn everything(&self, device: &Device, runner: &mut Runner, start: u64) -> Option<u64> {
        let tiles = self.grid.tile_count();
        if tiles == 1 || device.compute_units() == 1 {
            return self.alone(runner.workspace());
        }
        let (mut expected_ns, mut done, mut probe_ns) = (self.launch.expected_ns(), 0, 0);
        if expected_ns < 2 * NS_PER_THREAD {
            done = tiles.div_ceil(PROBE_DIVISOR);
            let mut is_short = true;
            self.visit(runner.workspace(), |call| {
                self.grid.boxes(0..done, &mut *call);
                probe_ns = clock::now() - start;
                is_short = probe_ns < 2 * NS_PER_THREAD;
                if is_short {
                    self.grid.boxes(done..tiles, call);
                }
            });
            if is_short {
                return None;
            }
            expected_ns = probe_ns.saturating_mul(PROBE_DIVISOR);
        }
        let threads = (expected_ns / NS_PER_THREAD).min(device.compute_units().into()) as u32;
        let cut = match self.in_order {
            true => self.grid.cut_finest(),
            false => self.grid.cut((expected_ns / NS_PER_PIECE).min(PIECES_PER_THREAD * u64::from(threads)), threads),
        };
        Some(probe_ns + self.spread(device, runner, cut, threads, done))
    }

    /// As [`Run::everything`], on one thread.
    fn alone(&self, workspace: &mut Workspace) -> Option<u64> {
        self.visit(workspace, |call| call(&self.grid.whole()));
        None
    }

    /// Runs all tiles but the first `done`.
    fn spread(&self, device: &Device, runner: &mut Runner, cut: Cut, threads: u32, done: u64) -> u64 {
        let shape = Shape { pieces: cut.pieces, threads, in_order: self.in_order };
        pool::spread(device, runner, shape, &|ranges: &mut dyn Iterator<Item = Range<u32>>, workspace| {
            let _mode = FloatMode::standard();
            self.visit(workspace, |call| {
                for tiles in (&mut *ranges).map(|pieces| cut.tiles(pieces)) {
                    self.grid.boxes(tiles.start.max(done)..tiles.end, &mut *call);
                }
            });
            // Pieces are left only if this thread has no memory to run them in.
            ranges.for_each(drop);
        })
    }

    /// Lends `boxes` a function that runs one box on this thread.
    fn visit(&self, workspace: &mut Workspace, boxes: impl FnOnce(&mut dyn FnMut(&WorkBox))) {
        match workspace.prepare(self.arena_bytes) {
            // SAFETY: the code was selected for this block, the boxes come from its grid, and the arena has the size
            // that the variant asks for. The command holds the memory that the block points to.
            Some(thread) => boxes(&mut |work| unsafe {
                let [begin, end] =
                    [work.begin, work.end].map(|corner| [0, 1, 2].map(|axis| corner[axis] + self.origin[axis]));
                thread.call(self.selection.entry(), self.launch.bytes().as_ptr(), &WorkBox { begin, end })
            }),
            None => self.lacked_memory.store(true, Relaxed),
        }
    }
}
