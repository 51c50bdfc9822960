//! A batch as launches of the kernels that give each block a slice of it.

use super::{
    arithmetic::Arithmetic,
    batch::{BIAS, Batch, LEFT, RESULTS},
    chunks::Chunks,
    epilogue::{declare, epilogue},
    panel::{Operand, PANELS},
};
use crate::{DeviceInfo, Geometry, Kernel, Result, Stream, runtime::Scaling, tensor::Joint};
use selvedge_device::gemm::{
    Bias, Params, Storage,
    policy::{self, THREADS},
};
use selvedge_kernel::{
    Global, WARP,
    offsets::{Divisor, OffsetCalculator},
};

/// The batch has no more of a bias than a row or a column.
pub(super) fn run(
    stream: &Stream,
    batch: &Batch<'_>,
    scaling: Scaling,
    arithmetic: Arithmetic,
) -> Result<()> {
    let kernel = arithmetic.kernel(batch.element(LEFT), batch.sizes());
    let kernel = kernel.expect("only a variant that takes the batch is chosen");
    // Kernels count products in 32 bits, and chunks add to their number.
    batch.axes.for_each_part(policy::MAX_PART, &mut |axes| {
        let chunks = Chunks::new(&Batch { axes, ..*batch });
        chunks.batch.axes.for_each_part((policy::MAX_PART / chunks.sliced.0).max(1), &mut |part| {
            let (geometry, params) =
                plan(&chunks, part, scaling, arithmetic, kernel, stream.device().info());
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
    chunks: &Chunks<'_>,
    axes: Joint<4>,
    scaling: Scaling,
    arithmetic: Arithmetic,
    kernel: &Kernel<Params>,
    device: &DeviceInfo,
) -> (Geometry, Params) {
    // 1. Lay out a slice.
    let (batch, (len, strides)) = (&chunks.batch, chunks.sliced);
    let (sizes @ [m, n, k], budget) = (batch.sizes(), slice_bytes(kernel, device));
    let operands = PANELS.map(|view| Operand {
        address: axes.addresses[view],
        matrix_stride: strides[view],
        alignment: chunks.alignment(view, 0),
        lines: batch.lines(view),
        last_lines: chunks.last_lines(view),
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
    let (bias_len, bias_steps) = batch.sides[usize::from(!is_column)];
    let is_bias_cut = chunks.last.0 == usize::from(!is_column);
    let warps = (THREADS / WARP) as usize;
    let params = Params {
        a,
        b,
        out,
        bias: Bias {
            first: Global::at(axes.addresses[BIAS]),
            matrix_stride: strides[BIAS],
            step: bias_steps[BIAS],
            len: bias_len as u32,
            last_len: if is_bias_cut { chunks.last.1 } else { bias_len } as u32,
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
