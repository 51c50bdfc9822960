//! How the taps move along one axis.

use selvedge_kernel::block::tile::BorderMode;

/// Tap `t` of output `o` lies on position `origin + o * stride + t`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The length of the input, which is at least 1.
    pub len: i64,
    /// The position under the first tap of the first output.
    pub origin: i64,
    /// The positions from one output to the next.
    pub stride: i64,
    /// The positions from one element of the input to the next. Those between hold the constant. It
    /// is 1 unless the border is constant.
    pub dilation: i64,
    /// The taps.
    pub taps: u32,
    /// The outputs.
    pub outputs: u32,
}

impl Window {
    /// The position under an output's first tap.
    #[inline(always)]
    pub(super) fn start(&self, output: u32) -> i64 {
        self.origin + i64::from(output) * self.stride
    }

    /// The element of the input at a position, or `None` for the constant.
    #[inline(always)]
    pub(super) fn resolve(&self, border: BorderMode, mut position: i64) -> Option<i64> {
        if self.dilation > 1 {
            let element = (position as u64 / self.dilation as u64) as i64;
            if position < 0 || element * self.dilation != position {
                return None;
            }
            position = element;
        }
        border.resolve(position, self.len)
    }
}
