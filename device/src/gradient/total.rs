//! Adds up partial sums, in `f64`, and rounds each total once.
//!
//! ```text
//!              totals of a block
//!   part 0     0  1  2  3          A thread adds up every `parts`th chunk of one total.
//!   part 1     4  5  6  7          Those of part 0 then add up the parts, from shared memory.
//! ```

use super::{floats, policy::TOTAL_THREADS};
use selvedge_kernel::{
    ElementType, Global, Number, math::cast, offsets::OffsetCalculator, shared, thread,
};

/// The shared memory of a block.
pub const SHARED_BYTES: u32 = TOTAL_THREADS * size_of::<f64>() as u32;

/// A launch is sound if the grid has a block of `TOTAL_THREADS` for every `1 << lane_bits` totals, which are
/// no more than its threads, with [`SHARED_BYTES`], and the arrays are views of the launch.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// Dense, `[chunks, count]`, of the kernel's type.
    pub partials: Global<u8>,
    /// The first total.
    pub output: Global<u8>,
    /// From a total's number to its offset.
    pub offsets: OffsetCalculator<1>,
    /// Divides each total.
    pub divisor: f64,
    /// The type of the totals.
    pub element: ElementType,
    /// The partial sums of each.
    pub chunks: u32,
    /// The totals.
    pub count: u32,
    /// A block takes two to this power.
    pub lane_bits: u32,
}

#[inline(always)]
pub(super) unsafe fn add_up<S: Number>(params: &Params) {
    let Params { chunks, count, lane_bits, .. } = *params;
    let (part, parts) = (thread::index() >> lane_bits, TOTAL_THREADS >> lane_bits);
    let nth = (thread::block_x() << lane_bits) + thread::index() - (part << lane_bits);
    let mut sum = 0.0;
    if nth < count {
        let mut from =
            params.partials.cast::<S>().add(u64::from(part) * u64::from(count) + u64::from(nth));
        for _ in 0..(chunks + parts - 1 - part) >> parts.trailing_zeros() {
            sum += cast::<f64, S>(from.load_readonly());
            from = from.add(u64::from(parts) * u64::from(count));
        }
    }
    let own = shared::base::<f64>().add(thread::index());
    own.store(sum);
    thread::sync_threads();
    if (nth < count) & (part == 0) {
        for other in 1..parts {
            sum += own.add(other << lane_bits).load();
        }
        let [offset] = params.offsets.get(nth);
        floats::store(params.output.offset(offset), params.element, sum / params.divisor);
    }
}
