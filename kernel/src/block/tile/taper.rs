//! Long strips waste little on starting, but the last of them would leave most of the device idle.
//! So the strips taper. Rows are cut into *units*, and dealt out in order:
//!
//! ```text
//!   | 4 units | 4 units | .. | 4 units | 2 | 2 | .. | 2 |1|1|1|..|1|
//! ```

use core::ops::Range;

/// The first strip of two units, and the first of one.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Taper(pub [u32; 2]);

impl Taper {
    /// The units of a long strip.
    pub const UNITS: u32 = 4;

    /// Those of a strip.
    #[inline(always)]
    pub fn units(self, strip: u32) -> Range<u32> {
        let [halves, quarters] = self.0;
        let first = strip + strip.min(quarters) + 2 * strip.min(halves);
        first..first + 1 + u32::from(strip < quarters) + 2 * u32::from(strip < halves)
    }
}
