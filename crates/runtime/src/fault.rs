//! Failures of commands that had been accepted, such as a kernel that the compiler could not finish.
//!
//! Many hosts never look at an event. Their next wait must fail, or they would take stale data for a result.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use weft_process::{lock, log};

use crate::event::Status;

/// Why a command failed, in words.
pub type Fault = String;

/// The first fault of a queue that the host has not been told of.
#[derive(Default)]
pub(crate) struct Unreported {
    /// Spares each wait the lock. The end of the failed command publishes it.
    exists: AtomicBool,
    fault: Mutex<Option<Fault>>,
}

impl Unreported {
    /// The status of a command with this result. Keeps the fault, if there is one.
    pub fn status_of(&self, result: Result<(), Fault>) -> Status {
        let Err(fault) = result else { return Status::COMPLETE };
        log::write(&fault);
        let mut first = lock(&self.fault);
        first.get_or_insert(fault);
        self.exists.store(true, Relaxed);
        Status::OUT_OF_RESOURCES
    }

    pub fn take(&self) -> Option<Fault> {
        let mut first = self.exists.load(Relaxed).then(|| lock(&self.fault))?;
        self.exists.store(false, Relaxed);
        first.take()
    }
}
