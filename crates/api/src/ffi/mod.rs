//! The C boundary: handles, callers' pointers, and errors.
//!
//! The pointer types here can be made only by a call from C, or unsafely. A value of one is therefore the caller's
//! promise that the pointer is null or as the specification describes, and using it is safe.

mod destructors;
mod error;
mod object;
mod pointers;
mod properties;
mod query;

pub use destructors::{Destructor, Destructors};
pub use error::{Error, Result, create, status};
pub(crate) use error::{ensure, error};
pub use object::{Handle, Kind, Object, Reference, Tag, set_dispatch_data};
pub use pointers::{Bytes, In, List, Out, Sink, Text, UserData};
pub use properties::{Properties, pairs, property};
pub use query::Query;
