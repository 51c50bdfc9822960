//! Devices, streams, memory, graphs and the emulator.

mod allocators;
mod captures;
mod devices;
mod faults;
mod footprints;
mod foreign;
#[cfg(unix)]
mod forks;
mod graphs;
mod loans;
pub mod ordering;
mod owners;
mod pinned;
mod plans;
mod polls;
mod pools;
mod reuse;

use selvedge::{Border, Convolution, Result};
use std::fmt::Debug;

/// Doubles each pixel, so that a test needs no reference. Its taps still live in a table.
fn doubler() -> Convolution {
    Convolution::new([[0, 0, 0], [0, 2, 0], [0, 0, 0]]).unwrap().scale(1).border(Border::Replicate)
}

#[track_caller]
pub fn assert_fails_with<T: Debug>(outcome: Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "`{words}` is not in: {message}");
}
