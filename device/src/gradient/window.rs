//! How a filter's taps move along one axis.

use selvedge_kernel::offsets::Divisor;

/// Tap `t` of output `o` lies on position `origin + o * stride + t` of the filter's input.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The length of the input, which is at least 1.
    pub len: i64,
    /// The position under the first tap of the first output.
    pub origin: i64,
    /// The positions from one output to the next.
    pub stride: i64,
    /// The outputs, of which there is at least one.
    pub outputs: i64,
    /// The taps.
    pub taps: u32,
    /// The lesser of the stride and the taps. Taps that far apart pass over the same positions.
    pub phases: Divisor,
}

impl Window {
    /// The position under the last tap of the last output.
    #[inline(always)]
    pub fn last(&self) -> i64 {
        self.origin + (self.outputs - 1) * self.stride + i64::from(self.taps) - 1
    }

    /// How many of the taps `first`, `first + stride` and so on lie before `end`, which is past `first`.
    #[inline(always)]
    pub(super) fn count_taps(&self, first: u32, end: u32) -> u32 {
        self.phases.split(end - first - 1).0 + 1
    }
}
