//! Events, their callbacks and their profiles.

use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;
use weft_entry::entry;
use weft_runtime::Status;

use crate::context::Context;
use crate::ffi::{Error, Handle, Kind, List, Object, Query, Result, Tag, UserData, ensure, error};
use crate::queue::Queue;

pub struct Event {
    pub progress: Arc<weft_runtime::Event>,
    origin: Origin,
}

enum Origin {
    Command(Arc<Object<Queue>>, cl_command_type),
    User(Arc<Object<Context>>),
}

impl Kind for Event {
    const TAG: Tag = Tag::Event;
    const INVALID: (cl_int, &str) = (CL_INVALID_EVENT, "event");

    fn context_of(object: &Object<Self>) -> Option<&Object<Context>> {
        Some(object.context())
    }
}

impl Event {
    pub fn of_command(
        queue: &Object<Queue>,
        command: cl_command_type,
        progress: Arc<weft_runtime::Event>,
    ) -> Arc<Object<Self>> {
        Object::new(Self { progress, origin: Origin::Command(queue.share(), command) })
    }

    fn is_user(&self) -> bool {
        matches!(self.origin, Origin::User(_))
    }

    pub fn context(&self) -> &Object<Context> {
        match &self.origin {
            Origin::Command(queue, _) => &queue.context,
            Origin::User(context) => context,
        }
    }
}

/// The result of a call that has waited for a command.
pub fn check_outcome(status: Status) -> Result<()> {
    let code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    ensure!(!status.is_failure(), code, "an awaited event ended with status {}", status.0);
    Ok(())
}

#[entry]
fn clCreateUserEvent(context: &Object<Context>) -> Result<Arc<Object<Event>>> {
    Ok(Object::new(Event { progress: weft_runtime::Event::user(), origin: Origin::User(context.share()) }))
}

#[entry(calls_back)]
fn clSetUserEventStatus(event: &Object<Event>, status: cl_int) -> Result<()> {
    ensure!(event.is_user(), CL_INVALID_EVENT, "the event is not a user event");
    ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status {status} is neither complete nor negative");
    let is_first = event.progress.end_by_user(Status(status));
    ensure!(is_first, CL_INVALID_OPERATION, "the event's status has been set already");
    Ok(())
}

#[entry]
fn clRetainEvent(event: &Object<Event>) -> Result<()> {
    event.retain()
}

#[entry]
fn clReleaseEvent(event: Handle<Event>) -> Result<()> {
    let user_event = Some(event.get("event")?).filter(|event| event.is_user()).map(Object::share);
    event.release()?;
    // Nobody can set it any more, so its dependants and callbacks get a failure rather than wait for ever.
    if let Some(abandoned) = user_event.filter(|event| event.is_released() && !event.progress.status().is_final()) {
        abandoned.progress.end_by_user(Status(CL_INVALID_EVENT));
    }
    Ok(())
}

#[entry]
fn clWaitForEvents(events: List<Handle<Event>>) -> Result<()> {
    let handles = events.get("event_list")?;
    let first = handles[0].get("event_list")?;
    // Owned, since a callback may release an event during the wait.
    let mut events = SmallVec::<[_; 2]>::new();
    for handle in handles {
        let event = handle.get("event_list")?;
        first.context().check_same(event.context(), "an event")?;
        events.push(event.share());
    }
    let waits = events.iter().map(|event| &event.progress);
    // The first may need the others to be under way.
    waits.clone().filter(|other| !other.shares_queue_with(&first.progress)).for_each(|other| other.flush());
    let outcome = check_outcome(waits.map(|event| event.wait()).fold(Status::COMPLETE, Status::min));
    for event in &events {
        if let Origin::Command(queue, _) = &event.origin {
            queue.check_faults().map_err(|fault| {
                fault.with_code(outcome.as_ref().map_or_else(Error::code, |()| CL_OUT_OF_RESOURCES))
            })?;
        }
    }
    outcome
}

#[entry]
fn clGetEventInfo(event: &Object<Event>, name: cl_event_info, query: Query) -> Result<()> {
    let (queue, command) = match &event.origin {
        Origin::Command(queue, command) => (queue.handle(), *command),
        Origin::User(_) => (Handle::NULL, CL_COMMAND_USER),
    };
    match name {
        CL_EVENT_COMMAND_QUEUE => query.put(queue),
        CL_EVENT_CONTEXT => query.put(event.context().handle()),
        CL_EVENT_COMMAND_TYPE => query.put(command),
        CL_EVENT_REFERENCE_COUNT => query.put(event.reference_count()),
        CL_EVENT_COMMAND_EXECUTION_STATUS => {
            // Hosts poll without flushing.
            event.progress.flush();
            query.put(event.progress.status().0)
        }
        _ => query.unknown(name),
    }
}

#[entry]
fn clSetEventCallback(
    event: &Object<Event>,
    trigger: cl_int,
    callback: Option<unsafe extern "C" fn(Handle<Event>, cl_int, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))?;
    ensure!((CL_COMPLETE..=CL_SUBMITTED).contains(&trigger), CL_INVALID_VALUE, "{trigger} is not a callback status");
    let (event, progress) = (event.share(), event.progress.clone());
    // SAFETY: the host gave this function for these arguments.
    let call = move |status: Status| unsafe { callback(event.handle(), status.0, user_data) };
    progress.on_status(Status(trigger), Box::new(call));
    Ok(())
}

#[entry]
fn clGetEventProfilingInfo(event: &Object<Event>, name: cl_profiling_info, query: Query) -> Result<()> {
    let unavailable = || error!(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not complete, or was not profiled");
    let profile = event.progress.profile().ok_or_else(unavailable)?;
    match name {
        CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => query.put(profile.queued),
        CL_PROFILING_COMMAND_START => query.put(profile.started),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => query.put(profile.ended),
        _ => query.unknown(name),
    }
}
