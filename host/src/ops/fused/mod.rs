//! Filters with a user's closures before and after their taps.

mod erased;
mod operation;
mod shapes;
mod totals;

pub use operation::FusedFilter;
pub use totals::FusedSum;
