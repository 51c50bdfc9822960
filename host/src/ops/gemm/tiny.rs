//! A batch as launches of the kernel for tiny matrices.

use super::{
    batch::{Batch, MAX_BATCH},
    panel::{Operand, Role},
};
use crate::{
    ElementType, Result, Stream,
    blas::Scaling,
    runtime::{Geometry, Kernel},
    tensor::Joint,
};
use selvedge_device::{
    gemm::{Factor, Params, THREADS, kernels::*},
    walk::{Divisor, Walk},
};

pub(super) const MAX_SIDE: usize = 16;

/// The rows and columns of sums that one thread can keep.
pub(super) const TILES: [[usize; 2]; 5] = [[4, 4], [3, 3], [2, 2], [1, 4], [1, 1]];

/// A block's shared memory. Several blocks share a multiprocessor, so that one's loads overlap
/// another's arithmetic.
const SLICE_BYTES: usize = 24 << 10;

fn kernel(element: ElementType, tile: usize) -> &'static Kernel<Params> {
    let kernels = match element {
        ElementType::F16 => {
            [&gemm_f16_4x4, &gemm_f16_3x3, &gemm_f16_2x2, &gemm_f16_1x4, &gemm_f16_1x1]
        }
        ElementType::BF16 => {
            [&gemm_bf16_4x4, &gemm_bf16_3x3, &gemm_bf16_2x2, &gemm_bf16_1x4, &gemm_bf16_1x1]
        }
        ElementType::F32 => {
            [&gemm_f32_4x4, &gemm_f32_3x3, &gemm_f32_2x2, &gemm_f32_1x4, &gemm_f32_1x1]
        }
        _ => [&gemm_f64_4x4, &gemm_f64_3x3, &gemm_f64_2x2, &gemm_f64_1x4, &gemm_f64_1x1],
    };
    kernels[tile]
}

pub(super) fn run(
    stream: &Stream,
    batch: &Batch<'_>,
    scaling: Scaling,
    tile: Option<usize>,
) -> Result<()> {
    let tile =
        tile.filter(|&tile| tile < TILES.len()).unwrap_or_else(|| cheapest_tile(batch.sizes));
    let multiprocessors = stream.device().info().multiprocessors as usize;
    batch.axes.for_each_part(MAX_BATCH, &mut |part| {
        let (geometry, params) = plan(batch, part, scaling, TILES[tile], multiprocessors);
        let accesses = batch.accesses(scaling.beta);
        // SAFETY: the panels describe matrices of the batch's views, and its results come from a span.
        unsafe { stream.launch(kernel(batch.element, tile), geometry, &params, &accesses) }
    })
}

/// By a rough count of instructions: large tiles load less, but waste more at the edges.
fn cheapest_tile([m, n, k]: [usize; 3]) -> usize {
    let cost = |[rows, columns]: [usize; 2]| {
        let (sums, loads) = (rows * columns, rows + columns);
        m.div_ceil(rows) * n.div_ceil(columns) * (k * (sums + 2 * loads) + 3 * sums + 40)
    };
    (0..TILES.len()).min_by_key(|&tile| cost(TILES[tile])).unwrap_or(0)
}

fn plan(
    batch: &Batch<'_>,
    mut axes: Joint<3>,
    scaling: Scaling,
    tile: [usize; 2],
    multiprocessors: usize,
) -> (Geometry, Params) {
    let alignments = [0, 1, 2].map(|view| axes.alignment(view, 0));
    // Blocks take slices of the results' fastest batch axis, unless it is too short to fill one.
    let sliced = (0..axes.axes().len()).rev().max_by_key(|&axis| axes.axes()[axis].0.min(64));
    let (len, strides) = sliced.map_or((1, [0; 3]), |axis| axes.remove(axis));
    let operands = [0, 1, 2].map(|view| Operand {
        address: axes.addresses[view],
        matrix_stride: strides[view],
        alignment: alignments[view],
        lines: batch.lines[view],
        element: batch.element.size(),
        role: [Role::Left, Role::Right, Role::Result][view],
    });
    let mut panels = operands.map(|operand| operand.panel(tile));

    let [m, n, k] = batch.sizes;
    let tiles_across = n.div_ceil(tile[1]);
    let tiles = m.div_ceil(tile[0]) * tiles_across;
    let product_bytes: usize = panels.iter().map(|panel| panel.matrix_pitch as usize).sum();
    let fair_share = (len * axes.len()).div_ceil(2 * multiprocessors);
    let slice = slice_len(SLICE_BYTES / product_bytes.max(1), fair_share, tiles).min(len);

    let mut shared_bytes = 0;
    for (panel, operand) in panels.iter_mut().zip(&operands) {
        panel.base = shared_bytes;
        shared_bytes += operand.shared_bytes(panel, slice) as u32;
    }
    let factor = |double: f64| Factor { double, single: double as f32 };
    let [a, b, out] = panels;
    let params = Params {
        a,
        b,
        out,
        outer: Walk::new(axes.axes().iter().copied()),
        outer_len: Divisor::new(axes.len() as u32),
        batch: len as u32,
        slice: slice as u32,
        tiles: Divisor::new(tiles as u32),
        tiles_across: Divisor::new(tiles_across as u32),
        rows: m as u32,
        columns: n as u32,
        depth: k as u32,
        reads_out: scaling.beta != 0.0,
        alpha: factor(scaling.alpha),
        beta: factor(scaling.beta),
    };
    let blocks = len.div_ceil(slice) * axes.len();
    (Geometry { grid: [blocks as u32, 1, 1], threads: THREADS, shared_bytes }, params)
}

/// As many products as fit and leave work for the other multiprocessors, in whole rounds of the
/// block's threads.
fn slice_len(fit: usize, fair_share: usize, tiles: usize) -> usize {
    let rounds = (fit.min(fair_share) * tiles / THREADS as usize).max(1);
    (rounds * THREADS as usize / tiles).min(fit).max(1)
}
