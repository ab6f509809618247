//! What a thread needs to run generated code: an arena and a large stack.

use std::arch::asm;
use std::sync::Mutex;

use weft_abi::launch::{Entry, KERNEL_STACK_BYTES, WorkBox};
use weft_process::fork::PerProcess;
use weft_process::lock;

use crate::mapping::{HUGE_PAGE_BYTES, Mapping};

/// An arena above this size goes back to the system when its thread runs out of work.
const KEPT_ARENA_BYTES: usize = 4 << 20;
const SMALLEST_ARENA_BYTES: usize = 256 << 10;
/// How many workspaces are kept for host threads that wait.
const KEPT_WORKSPACES: usize = 16;

static SPARE: PerProcess<Mutex<Vec<Workspace>>> = PerProcess::new();

#[derive(Default)]
pub(crate) struct Workspace {
    arena: Option<Mapping>,
    /// Workers have large stacks of their own. A host thread's may be tiny.
    stack: Option<Mapping>,
    on_worker: bool,
}

impl Workspace {
    pub fn for_worker() -> Self {
        Self { on_worker: true, ..Self::default() }
    }

    pub fn is_workers(&self) -> bool {
        self.on_worker
    }

    pub fn borrow() -> Self {
        lock(SPARE.get()).pop().unwrap_or_default()
    }

    pub fn give_back(mut self) {
        self.trim();
        let mut spare = lock(SPARE.get());
        if spare.len() < KEPT_WORKSPACES {
            spare.push(self);
        }
    }

    pub fn trim(&mut self) {
        self.arena.take_if(|arena| arena.bytes() > KEPT_ARENA_BYTES);
    }

    /// Returns `None` if memory has run out.
    pub fn prepare(&mut self, arena_bytes: usize) -> Option<Prepared<'_>> {
        if self.arena.as_ref().is_none_or(|arena| arena.bytes() < arena_bytes) {
            self.arena = None;
            let allocate = if arena_bytes >= HUGE_PAGE_BYTES { Mapping::huge } else { Mapping::new };
            self.arena = Some(allocate(arena_bytes.max(SMALLEST_ARENA_BYTES))?);
        }
        if !self.on_worker && self.stack.is_none() {
            self.stack = Some(Mapping::stack(KERNEL_STACK_BYTES)?);
        }
        Some(Prepared { arena: self.arena.as_ref()?, stack: self.stack.as_ref() })
    }
}

/// A thread that is ready to run generated code.
pub(crate) struct Prepared<'a> {
    arena: &'a Mapping,
    stack: Option<&'a Mapping>,
}

impl Prepared<'_> {
    /// # Safety
    /// `launch` and `work` must be what `entry` was compiled for, the arena as large as it needs, and the
    /// floating-point mode standard.
    pub unsafe fn call(&self, entry: Entry, launch: *const u8, work: &WorkBox) {
        let arena = self.arena.address() as *mut u8;
        let Some(stack) = self.stack else {
            // SAFETY: the caller's promise; a worker's own stack is large enough.
            return unsafe { entry(launch, work, arena) };
        };
        // SAFETY: the caller's promise. The new stack is page-aligned and ours alone, `entry` preserves r12, and it
        // never unwinds.
        unsafe {
            asm!(
                "mov r12, rsp",
                "mov rsp, {top}",
                "call {entry}",
                "mov rsp, r12",
                top = in(reg) stack.end(),
                entry = in(reg) entry,
                in("rdi") launch,
                in("rsi") work,
                in("rdx") arena,
                out("r12") _,
                clobber_abi("C"),
            );
        }
    }
}
