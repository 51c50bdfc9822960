//! A batch as products that fit in shared memory, and the axis along which blocks take slices of them.

use super::{
    batch::{Batch, Lines, RESULTS},
    panel::{self, PANELS},
};
use crate::tensor::JointAxis;
use selvedge_device::gemm::policy::{self, MAX_SIDE};

/// A product that is too large is cut into chunks of its rows or columns, which make the sliced axis.
pub(super) struct Chunks<'a> {
    /// With the sides of a chunk, and without the sliced axis.
    pub batch: Batch<'a>,
    pub sliced: JointAxis<4>,
    /// The rows (0) or the columns (1), and how many of them the last product on that axis has.
    pub last: (usize, usize),
}

impl<'a> Chunks<'a> {
    pub fn new(whole: &Batch<'a>) -> Self {
        let (mut batch, (side, chunk)) = (*whole, chunk(whole));
        let (len, steps) = batch.sides[side];
        batch.sides[side].0 = chunk;
        let sliced = match chunk < len {
            true => (len.div_ceil(chunk), steps.map(|step| step * chunk as i64)),
            false => take_sliced_axis(&mut batch),
        };
        Self { batch, sliced, last: (side, (len - 1) % chunk + 1) }
    }

    /// Of every matrix of a view, and of `bytes`: up to a vector.
    pub fn alignment(&self, view: usize, bytes: usize) -> usize {
        let (len, strides) = self.sliced;
        self.batch.axes.alignment(view, bytes | if len > 1 { strides[view] as usize } else { 0 })
    }

    /// The same of every line.
    pub fn line_alignment(&self, view: usize) -> usize {
        let lines = self.batch.lines(view);
        let stride = if lines.count > 1 { lines.stride } else { 0 };
        self.alignment(view, stride * self.batch.element(view).size())
    }

    /// The lines of the last matrix of a view.
    pub fn last_lines(&self, view: usize) -> Lines {
        let ((side, len), lines) = (self.last, self.batch.lines(view));
        match view == side || view == RESULTS {
            true if lines.are_rows == (side == 0) => Lines { count: len, ..lines },
            true => Lines { len, ..lines },
            false => lines,
        }
    }
}

fn product_bytes(batch: &Batch<'_>) -> usize {
    PANELS.iter().map(|&view| panel::most_bytes(batch, view)).sum()
}

/// The longer side of the results, and how much of it makes one product for a kernel.
fn chunk(batch: &Batch<'_>) -> (usize, usize) {
    let [m, n, _] = batch.sizes();
    let (side, len) = if m >= n { (0, m) } else { (1, n) };
    let bytes = |chunk: usize| {
        let mut part = *batch;
        part.sides[side].0 = chunk;
        product_bytes(&part)
    };
    let whole = if len > MAX_SIDE { policy::MIN_SLICE_BYTES } else { policy::MAX_PRODUCT_BYTES };
    if bytes(len) <= whole as usize {
        return (side, len);
    }
    // Where the cut falls between lines, or there is one line, chunks that follow each other still
    // move as one run. Short ones then waste the least on the last. Otherwise long ones keep the runs long.
    let keeps_runs = [side, RESULTS].iter().all(|&view| {
        let lines = batch.lines(view);
        lines.count == 1 || lines.are_rows == (side == 0)
    });
    let mut chunk = policy::CHUNK;
    while !keeps_runs && 2 * chunk <= len && bytes(2 * chunk) <= policy::MIN_SLICE_BYTES as usize {
        chunk *= 2;
    }
    while chunk > policy::CHUNK / 2 && bytes(chunk) > policy::MAX_PRODUCT_BYTES as usize {
        chunk /= 2;
    }
    (side, chunk.min(len))
}

/// The results' fastest batch axis, unless it is too short to fill a slice.
fn take_sliced_axis(batch: &mut Batch<'_>) -> JointAxis<4> {
    let enough =
        (policy::MAX_PRODUCT_BYTES as usize / product_bytes(batch)).clamp(1, policy::LONG_AXIS);
    let axes = batch.axes.axes();
    let axis = (0..axes.len()).rev().max_by_key(|&axis| axes[axis].0.min(enough));
    // Even a lone result has a stride: tensor cores write a spare one after it in shared memory.
    let lines = batch.lines(RESULTS);
    let result_bytes = lines.count * lines.stride * batch.element(RESULTS).size();
    axis.map_or((1, [0, 0, 0, result_bytes as i64]), |axis| batch.axes.remove(axis))
}
