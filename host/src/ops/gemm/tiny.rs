//! A batch as launches of the kernel for tiny matrices.

use super::{
    arithmetic::Arithmetic,
    batch::Batch,
    panel::{Operand, Role},
};
use crate::{DeviceInfo, Geometry, Kernel, Result, Stream, runtime::Scaling, tensor::Joint};
use selvedge_device::gemm::{
    Factor, Params, Storage,
    policy::{self, PRODUCTS_PER_WARP, THREADS},
};
use selvedge_kernel::offsets::{Divisor, OffsetCalculator};

/// Our kernels run with `arithmetic` if it can take the type, else with the cheapest.
pub(super) fn run(
    stream: &Stream,
    batch: &Batch<'_>,
    scaling: Scaling,
    arithmetic: Option<Arithmetic>,
) -> Result<()> {
    let arithmetic = arithmetic.filter(|arithmetic| arithmetic.takes(batch.element));
    let arithmetic = arithmetic.unwrap_or_else(|| Arithmetic::cheapest(batch.element, batch.sizes));
    let kernel = arithmetic.kernel(batch.element, batch.sizes)?;
    batch.axes.for_each_part(policy::MAX_PART, &mut |part| {
        let (geometry, params) =
            plan(batch, part, scaling, arithmetic, kernel, stream.device().info());
        let mut launch = stream.launch(kernel);
        for operand in batch.operands {
            launch.reads_raw(operand);
        }
        if scaling.beta == 0.0 {
            launch.writes_raw(batch.results)
        } else {
            launch.updates_raw(batch.results)
        };
        // SAFETY: the panels describe matrices of the declared views, and those of a span do not
        // overlap. `Operand::panel` keeps a panel's conditions for this arithmetic, and `shared_bytes`
        // covers what the kernel touches beyond a slice.
        unsafe { launch.run(geometry, &params) }
    })
}

fn plan(
    batch: &Batch<'_>,
    mut axes: Joint<3>,
    scaling: Scaling,
    arithmetic: Arithmetic,
    kernel: &Kernel<Params>,
    device: &DeviceInfo,
) -> (Geometry, Params) {
    let alignments = [0, 1, 2].map(|view| axes.alignment(view, 0));
    // Blocks take slices of the results' fastest batch axis, unless it is too short to fill one.
    let sliced =
        (0..axes.axes().len()).rev().max_by_key(|&axis| axes.axes()[axis].0.min(policy::LONG_AXIS));
    // Even a lone result has a stride: tensor cores write a spare one after it in shared memory.
    let result_bytes = batch.lines[2].count * batch.lines[2].stride * batch.element.size();
    let (len, strides) = sliced.map_or((1, [0, 0, result_bytes as i64]), |axis| axes.remove(axis));
    let operands = [0, 1, 2].map(|view| Operand {
        address: axes.addresses[view],
        matrix_stride: strides[view],
        alignment: alignments[view],
        lines: batch.lines[view],
        element: batch.element.size(),
        role: [Role::Left, Role::Right, Role::Result][view],
    });
    let panels = operands.map(|operand| operand.panel(arithmetic));

    let [m, n, k] = batch.sizes;
    let (tiles_across, tiles) = arithmetic.threads_per_product(batch.sizes);
    let product_bytes: usize = panels.iter().map(|panel| panel.matrix_pitch as usize).sum();
    let fit = slice_bytes(kernel, device) / product_bytes.max(1);
    let fair_share = (len * axes.len())
        .div_ceil(policy::MIN_BLOCKS_PER_MULTIPROCESSOR * device.multiprocessors() as usize);
    let slice = slice_len(fit, fair_share, tiles).min(len);
    let held = if arithmetic == Arithmetic::TensorCores {
        slice.next_multiple_of(PRODUCTS_PER_WARP)
    } else {
        slice
    };

    let [a_bytes, b_bytes, out_bytes] =
        [0, 1, 2].map(|view| operands[view].shared_bytes(&panels[view], held) as u32);
    let storage = Storage::new(a_bytes, b_bytes, out_bytes);
    let factor = |double: f64| Factor { double, single: double as f32 };
    let [a, b, out] = panels;
    let params = Params {
        a,
        b,
        out,
        storage,
        outer: OffsetCalculator::new(axes.axes().iter().copied()),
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
    (Geometry::new([blocks as u32, 1, 1], THREADS).shared(storage.bytes()), params)
}

/// A block's share of a multiprocessor's shared memory. As many blocks as the registers allow run
/// there together, so that one's loads overlap another's arithmetic.
fn slice_bytes(kernel: &Kernel<Params>, device: &DeviceInfo) -> usize {
    let multiprocessor = &device.multiprocessor;
    let share =
        multiprocessor.shared_bytes / multiprocessor.resident_blocks(&kernel.entry, THREADS, 0);
    (share - multiprocessor.reserved_bytes - policy::SLACK_BYTES).max(policy::MIN_SLICE_BYTES)
        as usize
}

/// As many products as fit and leave work for the other multiprocessors, in whole rounds of the
/// block's threads.
fn slice_len(fit: usize, fair_share: usize, tiles: usize) -> usize {
    let rounds = (fit.min(fair_share) * tiles / THREADS as usize).max(1);
    (rounds * THREADS as usize / tiles).min(fit).max(1)
}
