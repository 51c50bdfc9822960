//! A batch as launches of the kernels that give each block a slice of it.

use super::{
    arithmetic::Arithmetic,
    batch::{BIAS, Batch, LEFT, RESULTS},
    epilogue::{declare, epilogue},
    panel::{self, Operand, PANELS},
};
use crate::{
    DeviceInfo, Geometry, Kernel, Result, Stream,
    runtime::Scaling,
    tensor::{Joint, JointAxis},
};
use selvedge_device::gemm::{
    Bias, Params, Storage,
    policy::{self, MAX_SIDE, THREADS},
};
use selvedge_kernel::{
    Global, WARP,
    offsets::{Divisor, OffsetCalculator},
};

/// The batch as products that fit in shared memory: whole chunks of its longer side, then any rest.
pub(super) fn cut<'a>(batch: &Batch<'a>) -> impl Iterator<Item = Batch<'a>> + use<'a> {
    let (side, chunk) = chunk(batch);
    batch.cut(side, chunk)
}

/// The longer side of the results, and how much of it makes one product for a kernel.
fn chunk(batch: &Batch<'_>) -> (usize, usize) {
    let [m, n, _] = batch.sizes();
    let (side, len) = if m >= n { (0, m) } else { (1, n) };
    let bytes = |chunk: usize| {
        let mut part = *batch;
        part.sides[side].0 = chunk;
        PANELS.iter().map(|&view| panel::most_bytes(&part, view)).sum::<usize>()
    };
    let whole = if len > MAX_SIDE { policy::MIN_SLICE_BYTES } else { policy::MAX_PRODUCT_BYTES };
    if bytes(len) <= whole as usize {
        return (side, len);
    }
    // Where the cut falls between lines, or there is one line, chunks that follow each other still
    // move as one run. Short ones then leave the least rest. Otherwise long ones keep the runs long.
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

/// The batch has no more of a bias than a row or a column.
pub(super) fn run(
    stream: &Stream,
    batch: &Batch<'_>,
    scaling: Scaling,
    arithmetic: Arithmetic,
) -> Result<()> {
    let kernel = arithmetic.kernel(batch.element(LEFT), batch.sizes());
    let kernel = kernel.expect("only a variant that takes the batch is chosen");
    cut(batch).try_for_each(|batch| {
        batch.axes.for_each_part(policy::MAX_PART, &mut |part| {
            let (geometry, params) =
                plan(&batch, part, scaling, arithmetic, kernel, stream.device().info());
            let mut launch = stream.launch(kernel);
            declare(&mut launch, batch.inputs(scaling), batch.results);
            // SAFETY: the panels and the bias describe matrices of the declared views, and those of a
            // span do not overlap. `Operand::panel` keeps a panel's conditions for this arithmetic,
            // and `shared_bytes` covers what the kernel touches beyond a slice.
            unsafe { launch.run(geometry, &params) }
        })
    })
}

fn plan(
    batch: &Batch<'_>,
    mut axes: Joint<4>,
    scaling: Scaling,
    arithmetic: Arithmetic,
    kernel: &Kernel<Params>,
    device: &DeviceInfo,
) -> (Geometry, Params) {
    // 1. Lay out a slice.
    let (sizes @ [m, n, k], budget) = (batch.sizes(), slice_bytes(kernel, device));
    let alignments = [0, 1, 2, 3].map(|view| axes.alignment(view, 0));
    let (len, strides) = take_sliced_axis(batch, &mut axes, budget);
    let operands = PANELS.map(|view| Operand {
        address: axes.addresses[view],
        matrix_stride: strides[view],
        alignment: alignments[view],
        lines: batch.lines(view),
        element: batch.element(view).size(),
        view,
    });
    let panels = operands.map(|operand| operand.panel(arithmetic));
    let bytes =
        |products| [0, 1, 2].map(|i| operands[i].shared_bytes(&panels[i], arithmetic, products));

    // 2. Size it.
    let [down, across] = arithmetic.tiles(sizes);
    let product_bytes: usize = panels.iter().map(|panel| panel.matrix_pitch as usize).sum();
    let in_flight = arithmetic.products_in_flight();
    let spare = budget.saturating_sub(bytes(1).iter().sum());
    let fit = (1 + spare / product_bytes.max(1)) / in_flight * in_flight;
    let fair_share = (len * axes.len())
        .div_ceil(policy::MIN_BLOCKS_PER_MULTIPROCESSOR * device.multiprocessors() as usize);
    let slice = slice_len(fit.min(fair_share).max(1), down * across, arithmetic.tiles_in_flight());
    let slice = len.div_ceil(len.div_ceil(slice));
    let [a_bytes, b_bytes, out_bytes] = bytes(slice.next_multiple_of(in_flight));
    let storage = Storage::new(a_bytes as u32, b_bytes as u32, out_bytes as u32);

    let [a, b, out] = panels;
    let is_column = batch.bias_varies(0);
    let warps = (THREADS / WARP) as usize;
    let params = Params {
        a,
        b,
        out,
        bias: Bias {
            first: Global::at(axes.addresses[BIAS]),
            matrix_stride: strides[BIAS],
            step: batch.sides[usize::from(!is_column)].1[BIAS],
            is_row: batch.bias.is_some() && !is_column,
            is_column,
        },
        epilogue: epilogue(scaling, batch.element(LEFT), batch.element(RESULTS)),
        storage,
        outer: OffsetCalculator::new(axes.axes().iter().copied()),
        outer_len: Divisor::new(axes.len() as u32),
        batch: len as u32,
        slice: slice as u32,
        tiles: Divisor::new((down * across) as u32),
        tiles_across: Divisor::new(across as u32),
        // The fewest with which every warp has as many tiles.
        turns: (warps >> (down * across).trailing_zeros().min(warps.ilog2())) as u32,
        rows: m as u32,
        columns: n as u32,
        depth: k as u32,
        reads_out: scaling.beta != 0.0 && batch.bias.is_none(),
        is_plain: scaling.is_plain(),
    };
    let blocks = len.div_ceil(slice) * axes.len();
    (Geometry::new([blocks as u32, 1, 1], THREADS).shared(storage.bytes()), params)
}

/// Blocks take slices of the results' fastest batch axis, unless it is too short to fill one.
fn take_sliced_axis(batch: &Batch<'_>, axes: &mut Joint<4>, budget: usize) -> JointAxis<4> {
    let bytes: usize = PANELS.iter().map(|&view| panel::most_bytes(batch, view)).sum();
    let enough = (budget / bytes).clamp(1, policy::LONG_AXIS);
    let axis = (0..axes.axes().len()).rev().max_by_key(|&axis| axes.axes()[axis].0.min(enough));
    // Even a lone result has a stride: tensor cores write a spare one after it in shared memory.
    let lines = batch.lines(RESULTS);
    let result_bytes = lines.count * lines.stride * batch.element(RESULTS).size();
    axis.map_or((1, [0, 0, 0, result_bytes as i64]), |axis| axes.remove(axis))
}

/// A block's share of a multiprocessor's shared memory. As many blocks as the registers allow run
/// there together, so that one's loads overlap another's arithmetic.
fn slice_bytes(kernel: &Kernel<Params>, device: &DeviceInfo) -> usize {
    let multiprocessor = &device.multiprocessor;
    let share =
        multiprocessor.shared_bytes / multiprocessor.resident_blocks(&kernel.entry, THREADS, 0);
    (share - multiprocessor.reserved_bytes).max(policy::MIN_SLICE_BYTES) as usize
}

/// Up to `most` products, of so many tiles each: all, or as many as fill whole rounds of the block's
/// threads, whichever does more for each round. A block's loads and stores count as one more.
fn slice_len(most: usize, tiles: usize, tiles_in_flight: usize) -> usize {
    let rounds = |products: usize| 1 + (products * tiles).div_ceil(tiles_in_flight);
    let whole = (most * tiles / tiles_in_flight * tiles_in_flight / tiles).max(1);
    if whole * rounds(most) >= most * rounds(whole) { whole } else { most }
}
