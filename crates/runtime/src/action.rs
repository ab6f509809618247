//! What a command does when its turn comes.

use std::sync::Arc;

use crate::device::Device;
use crate::family;
use crate::fault::Fault;
use crate::launch::Launch;
use crate::memory::Resources;
use crate::pool::Runner;
use crate::trace::{self, Span, Track};
use crate::transfer::Transfer;

/// A transfer this short costs less than handing it to another thread.
const TRIVIAL_NS: u64 = 4_000;
/// Finding a launch's code takes this long only if it had to be generated.
const COMPILED_NS: u64 = 1_000_000;

#[derive(Clone, Default)]
pub struct Action {
    work: Work,
    resources: Resources,
}

#[derive(Clone, Default)]
enum Work {
    #[default]
    Nothing,
    Transfer(Transfer),
    Launch(Arc<Launch>),
    /// A launch that may enqueue others, and the default queue that it sees.
    Family(Arc<Launch>, u64),
    Sequence(Arc<[Action]>),
    Migrate,
    Call(Arc<dyn Fn() + Send + Sync>),
}

impl Action {
    /// Only keeps `resources` alive. All devices share the host's memory, so this is all that mapping takes.
    pub fn hold(resources: Resources) -> Self {
        Self { work: Work::Nothing, resources }
    }

    pub fn transfer(transfer: Transfer, resources: Resources) -> Self {
        Self { work: Work::Transfer(transfer), resources }
    }

    /// Moves `resources` to the device's NUMA node.
    pub fn migrate(resources: Resources) -> Self {
        Self { work: Work::Migrate, resources }
    }

    pub fn call(function: impl Fn() + Send + Sync + 'static, resources: Resources) -> Self {
        Self { work: Work::Call(Arc::new(function)), resources }
    }

    /// Runs `actions` one after another, until one fails.
    pub fn sequence(actions: Arc<[Self]>) -> Self {
        Self { work: Work::Sequence(actions), resources: Resources::new() }
    }

    pub(crate) fn launch(launch: Arc<Launch>, default_queue: u64, resources: Resources) -> Self {
        let work = if launch.code().may_enqueue() { Work::Family(launch, default_queue) } else { Work::Launch(launch) };
        Self { work, resources }
    }

    /// The time on one thread. The largest value means that there is no telling.
    pub(crate) fn expected_ns(&self) -> u64 {
        match &self.work {
            Work::Nothing | Work::Migrate => 0,
            Work::Transfer(transfer) => transfer.expected_ns(),
            Work::Launch(launch) => launch.expected_ns(),
            Work::Sequence(actions) => actions.iter().map(Self::expected_ns).fold(0, u64::saturating_add),
            Work::Call(_) | Work::Family(..) => u64::MAX,
        }
    }

    /// Runs none of the user's code, and ends at once.
    pub(crate) fn is_trivial(&self) -> bool {
        matches!(self.work, Work::Nothing | Work::Transfer(_)) && self.expected_ns() <= TRIVIAL_NS
    }

    /// Runs outside any queue, on the calling thread and the device's workers.
    pub fn run_now(&self, device: &Device) -> Result<(), Fault> {
        self.run(device, &mut Runner::host(), Track::CallingThread)
    }

    /// Starts on the code that a first launch lacks, without waiting for it.
    pub(crate) fn anticipate(&self) {
        match &self.work {
            Work::Launch(launch) | Work::Family(launch, _) => launch.anticipate(),
            Work::Sequence(actions) => actions.iter().for_each(Self::anticipate),
            _ => {}
        }
    }

    /// Generates the code that a first launch lacks, so that a timing can leave that out.
    pub(crate) fn compile(&self) -> Result<(), Fault> {
        match &self.work {
            Work::Launch(launch) | Work::Family(launch, _) => {
                let span = Span::begin();
                launch.compile()?;
                if let Some(span) = span.filter(|span| span.elapsed_ns() >= COMPILED_NS) {
                    span.end("build", Track::CallingThread, 0, &launch.code().info().name);
                }
                Ok(())
            }
            Work::Sequence(actions) => actions.iter().try_for_each(Self::compile),
            _ => Ok(()),
        }
    }

    pub(crate) fn run(&self, device: &Device, runner: &mut Runner, track: Track) -> Result<(), Fault> {
        if trace::is_on() {
            self.compile()?;
        }
        let span = Span::begin();
        let result = self.perform(device, runner, track);
        if let Some(span) = span {
            self.record(span, track, runner);
        }
        result
    }

    /// On the queue's track, and on that of a worker that ran it.
    fn record(&self, span: Span, track: Track, runner: &Runner) {
        let (kind, bytes, name) = match &self.work {
            Work::Transfer(transfer) => ("transfer", transfer.bytes(), transfer.name()),
            Work::Launch(launch) | Work::Family(launch, _) => ("kernel", 0, &*launch.code().info().name),
            _ => return,
        };
        span.end(kind, track, bytes, name);
        if let Some(unit) = runner.worker_unit() {
            span.end("work", Track::Worker(unit), bytes, name);
        }
    }

    fn perform(&self, device: &Device, runner: &mut Runner, track: Track) -> Result<(), Fault> {
        if let Some(node) = device.node() {
            for storage in self.resources.iter().filter_map(|resource| resource.storage()) {
                match self.work {
                    Work::Migrate => storage.migrate(node),
                    // A queue that transfers for others must not claim their buffers.
                    Work::Nothing | Work::Transfer(_) => {}
                    _ => storage.place(node),
                }
            }
        }
        match &self.work {
            Work::Nothing | Work::Migrate => {}
            Work::Transfer(transfer) => transfer.run(device, runner),
            Work::Launch(launch) => return launch.run(device, runner),
            Work::Family(launch, default_queue) => return family::run(launch, *default_queue, device, runner),
            Work::Sequence(actions) => actions.iter().try_for_each(|action| action.run(device, runner, track))?,
            Work::Call(function) => function(),
        }
        Ok(())
    }
}
