//! Launches the kernel that adds up partial sums.

use crate::{
    Result, Stream,
    tensor::{MergedAxes, RawSpan, RawView},
};
use selvedge_device::gradient::{
    kernels::TOTAL,
    policy::{TOTAL_CHUNKS, TOTAL_THREADS},
    total::{Params, SHARED_BYTES},
};
use selvedge_kernel::{Geometry, offsets::OffsetCalculator};

/// `partials` is dense, and holds one or more arrays of the output's shape. Both counts are below 2^31.
/// Each total is divided by `divisor`.
pub(crate) fn add_up(
    stream: &Stream,
    partials: RawView<'_>,
    output: RawSpan<'_>,
    divisor: f64,
) -> Result<()> {
    let count = output.layout.len() as u32;
    let chunks = (partials.layout.len() / output.layout.len()) as u32;
    let parts = chunks.div_ceil(TOTAL_CHUNKS).next_power_of_two();
    // Fewer lanes than fill a sector would waste the rest of it.
    let lanes = (TOTAL_THREADS / parts).max(count.min(8).next_power_of_two());
    let axes = (0..output.layout.rank()).rev();
    let axes =
        MergedAxes::new(axes.map(|axis| (output.layout.shape()[axis], [output.byte_stride(axis)])));
    let mut launch = stream.launch(TOTAL.get(partials.element)?);
    let params = Params {
        partials: launch.reads_raw(partials),
        output: launch.writes_raw(output),
        offsets: OffsetCalculator::new(axes.iter().copied()),
        divisor,
        element: output.element,
        chunks,
        count,
        lane_bits: lanes.ilog2(),
    };
    let geometry = Geometry::new([count.div_ceil(lanes), 1, 1], TOTAL_THREADS).shared(SHARED_BYTES);
    // SAFETY: the parameters describe these views, and each total has one writer.
    unsafe { launch.run(geometry, &params) }
}
