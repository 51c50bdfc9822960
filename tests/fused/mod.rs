//! Filters with a user's closures before and after their taps.

mod case;
mod errors;
mod plans;
mod properties;
mod recipes;
mod reference;
mod steps;
mod sums;
