//! Streams, and all that is done with one. `queue` has the type, `submit` the one way from it to a
//! back end, and the other files the kinds of work.

mod adopted;
mod event;
mod gemm;
mod graph;
mod pinned;
mod plan;
mod queue;
mod submit;
#[cfg(test)]
mod tests;
mod work;

pub use event::Event;
pub use graph::Graph;
pub use pinned::{PinnedBuffer, Transfer};
pub use plan::{KernelLaunch, Plan, PlanStep};
pub use queue::Stream;
