//! The order between streams.
//!
//! Borrows order the calls on the host, and this carries that order to the device. Each stream
//! numbers its work on a [`Timeline`], and each allocation keeps the numbers of its latest
//! [`Users`]. A read follows other streams' writes; a write, and the final free, follow their reads
//! too.

mod context;
mod postponed;
mod timeline;
mod users;

pub(super) use context::Context;
pub(super) use timeline::{Owner, Timeline, TimelineEvent};
pub(crate) use users::Usage;
pub(super) use users::Users;
