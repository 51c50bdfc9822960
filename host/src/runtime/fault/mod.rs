//! Bad indices, which are found on the device after their operation's call has returned.
//!
//! - A **check** is the few words into which one call's kernels report a bad index.
//! - A **fault** is the error that a finished check holds, if any.
//! - A **taint** is on results that rest on a check, until they are overwritten. Work passes it from
//!   what it reads to what it writes, and to its stream. Once that work is known to have finished,
//!   the taint resolves: as clean, or to a fault.
//! - A **standing** check belongs to another library's graph, whose launches we never see. It taints
//!   nothing, and its stream looks at it whenever it reports.

mod check;
mod pending;
mod pool;
mod taint;
mod taint_map;

pub(super) use check::{Check, Describe};
pub(super) use pending::PendingTaints;
pub(super) use pool::CheckPool;
pub(super) use taint::{FaultSource, Taint, TaintSources};
pub(super) use taint_map::TaintMap;
