//! Device-side enqueue: a launch together with all the blocks that it enqueues, at any depth.
//!
//! Children run in waves, each after the wave that enqueued it has ended. That satisfies every wait flag.

mod graph;

use std::slice;
use std::sync::{Arc, Mutex};

pub use graph::MAX_DEVICE_EVENTS;
use graph::{Graph, Id, ROOT};
use weft_abi::enqueue::{Command, MARKER, Request};
use weft_abi::launch::Service;
use weft_process::{lock, log};

use crate::clock;
use crate::code::KernelCode;
use crate::device::Device;
use crate::event::Status;
use crate::fault::{Fault, Unreported};
use crate::kernel::{Binding, Kernel};
use crate::launch::Launch;
use crate::memory::Storage;
use crate::pool::{self, Runner, Shape};
use crate::range::NdRange;

/// With this many children for each compute unit, each child gets one thread and they run side by side.
const CHILDREN_PER_UNIT: usize = 4;

struct Child {
    launch: Launch,
    /// What the block captured.
    _literal: Storage,
}

struct Family<'a> {
    blocks: &'a [Arc<KernelCode>],
    device: &'a Device,
    default_queue: u64,
    graph: Mutex<Graph<Child>>,
    fault: Unreported,
}

/// The `host_context` of a running member of a family.
pub struct Member<'a> {
    family: &'a Family<'a>,
    id: Id,
}

pub fn run(root: &Launch, default_queue: u64, device: &Device, runner: &mut Runner) -> Result<(), Fault> {
    let family = Family {
        blocks: &root.code().blocks,
        device,
        default_queue,
        graph: Mutex::new(Graph::new()),
        fault: Unreported::default(),
    };
    family.run_member(ROOT, root, |launch| launch.run(device, runner));
    let threads = device.compute_units();
    while let wave @ [_, ..] = &{ lock(&family.graph).take_ready() }[..] {
        if threads == 1 || wave.len() < CHILDREN_PER_UNIT * threads as usize {
            for (id, child) in wave {
                family.run_member(*id, &child.launch, |launch| launch.run(device, runner));
            }
            continue;
        }
        let shape = Shape { pieces: wave.len() as u32, threads, in_order: false };
        pool::spread(device, runner, shape, &|ranges, workspace| {
            for (id, child) in ranges.flatten().map(|index| &wave[index as usize]) {
                family.run_member(*id, &child.launch, |launch| launch.run_alone(workspace));
            }
        });
    }
    let why = match lock(&family.graph).outcome() {
        Some(Status::COMPLETE) => return Ok(()),
        Some(_) => "failed",
        None => "nothing can end",
    };
    let name = &root.code().info().name;
    Err(family.fault.take().unwrap_or_else(|| format!("kernel {name}: an enqueued block awaits an event that {why}")))
}

impl Family<'_> {
    fn run_member(&self, id: Id, launch: &Launch, run: impl FnOnce(&Launch) -> Result<(), Fault>) {
        let (member, started) = (Member { family: self, id }, clock::now());
        let status = self.fault.status_of(run(&launch.with_host_context(&raw const member as u64)));
        self.change(|graph| graph.end_command(id, status, started));
    }

    fn change<R>(&self, change: impl FnOnce(&mut Graph<Child>) -> R) -> R {
        let mut graph = lock(&self.graph);
        let result = change(&mut graph);
        for (address, durations) in graph.take_captured().into_iter().filter(|capture| capture.0 != 0) {
            // SAFETY: a kernel gave this global address for two `ulong`s, and the launch holds its memory.
            unsafe { (address as *mut [u64; 2]).write_unaligned(durations) };
        }
        result
    }

    /// # Safety
    /// The addresses in `command` must be as [`Command`] describes.
    unsafe fn child(&self, command: &Command) -> Option<Child> {
        let code = self.blocks.get(command.kernel_index as usize)?;
        // SAFETY: the caller's promise; the copy has the literal's size.
        let (literal, local_sizes) = unsafe {
            let [size, alignment] = (command.literal as *const [u32; 2]).read_unaligned().map(|word| word as usize);
            let literal = Storage::new(size, alignment)?;
            (literal.address() as *mut u8).copy_from_nonoverlapping(command.literal as *const u8, size);
            (literal, words(command.local_sizes, command.local_count)?)
        };
        if local_sizes.len() + 1 != code.info().arguments.len() || !(1..=3).contains(&command.dimensions) {
            return None;
        }
        let mut kernel = Kernel::new(code.clone());
        kernel.set_address(0, literal.address(), Some(Binding::SYSTEM));
        (1..).zip(local_sizes).for_each(|(index, &bytes)| kernel.set_local(index, bytes));
        let Command { offset, global_size: global, local_size, .. } = *command;
        let local = Some(local_size).filter(|size| size[0] != 0);
        let range = NdRange { dimensions: command.dimensions as u32, offset, global, local };
        let refuse = |reason: &_| log::write(format_args!("a block cannot be enqueued: {reason}"));
        let launch = kernel.prepare(&range, self.device.compute_units()).inspect_err(refuse).ok()?;
        Some(Child { launch, _literal: literal })
    }
}

/// `None` if the address is null although words are expected.
///
/// # Safety
/// Unless it is null, `address` must hold `count` words.
unsafe fn words<'a>(address: u64, count: u64) -> Option<&'a [u64]> {
    match (address, count) {
        (_, 0) => Some(&[]),
        (0, _) => None,
        // SAFETY: the caller's promise.
        _ => Some(unsafe { slice::from_raw_parts(address as *const u64, count as usize) }),
    }
}

impl Member<'_> {
    /// `None` is a failure.
    ///
    /// # Safety
    /// `record` must be the record of `service`.
    pub unsafe fn serve(&self, service: Service, record: *mut u8) -> Option<u64> {
        let family = self.family;
        // SAFETY: the caller's promise; every record is at least as long as this one.
        let Request { subject, detail } = unsafe { record.cast::<Request>().read() };
        let on_graph = |change: &dyn Fn(&mut Graph<Child>) -> Option<()>| family.change(change).map(|()| 0);
        match service {
            Service::Printf | Service::Report => None,
            // SAFETY: the caller's promise.
            Service::Enqueue => unsafe { self.enqueue(&mut *record.cast()) },
            Service::DefaultQueue => Some(family.default_queue),
            Service::KernelLimits => {
                let block = family.blocks.get(subject as usize)?;
                Some(block.max_group_size() | u64::from(block.info().sub_group_size()) << 32)
            }
            Service::CreateEvent => family.change(Graph::add_user_event),
            Service::RetainEvent => on_graph(&|graph| graph.retain(subject)),
            Service::ReleaseEvent => on_graph(&|graph| graph.release(subject)),
            Service::CheckEvent => on_graph(&|graph| graph.is_held(subject).then_some(())),
            Service::EndEvent => on_graph(&|graph| graph.end_user_event(subject, Status(detail as i32))),
            Service::ProfileEvent => on_graph(&|graph| graph.capture_times(subject, detail)),
        }
    }

    /// # Safety
    /// The addresses in `command` must be as [`Command`] describes.
    unsafe fn enqueue(&self, command: &mut Command) -> Option<u64> {
        if command.queue == 0 {
            log::write("a kernel enqueues to no queue; create one with CL_QUEUE_ON_DEVICE_DEFAULT");
            return None;
        }
        let is_marker = command.kernel_index == MARKER || command.global_size.contains(&0);
        // SAFETY: the caller's promise.
        let (child, waits) = unsafe {
            (
                if is_marker { None } else { Some(self.family.child(command)?) },
                words(command.waits, command.wait_count)?,
            )
        };
        command.event =
            self.family.change(|graph| graph.add_command(self.id, child, waits, command.wants_event != 0))?;
        Some(0)
    }
}
