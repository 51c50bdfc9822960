//! Launches the kernel that has a thread for each output.

use super::{
    lower::Batch,
    problem::{Correlation, Taps},
};
use crate::{ElementType, Result, Stream, tensor::RawTensor};
use selvedge_device::correlate::{kernels::PLAIN, plain::Params, policy::THREADS};
use selvedge_kernel::{Geometry, offsets::OffsetCalculator};

/// The taps are a matrix, or at most one factor.
pub(super) fn launch(stream: &Stream, problem: &Correlation<'_>) -> Result<()> {
    let Correlation { input, output, taps, .. } = *problem;
    if let Some(narrow) = taps.views().find(|taps| taps.element != ElementType::F64) {
        let shape = narrow.layout.shape();
        let mut wide = RawTensor::uninitialized(stream, "Filter", ElementType::F64, shape)?;
        stream.cast_raw(narrow, wide.span())?;
        return launch(
            stream,
            &Correlation { taps: taps.try_map(|_, _| Ok(wide.view()))?, ..*problem },
        );
    }

    // The kernel's inner loop goes along a row.
    if let Taps::Factors([column @ Some(_), None]) = taps {
        let (input, output) = (input.transpose(-2, -1)?, output.transpose(-2, -1)?);
        let ([down, across], taps) = (problem.steps, Taps::Factors([None, column]));
        return launch(
            stream,
            &Correlation { input, output, taps, steps: [across, down], ..*problem },
        );
    }

    let (shape, rows) = (output.layout.shape(), problem.plane_rank());
    let batch = Batch { lens: &shape[..rows] };
    // Neighbouring threads write neighbouring elements.
    let mut axes = Vec::from_iter((0..shape.len()).map(|axis| {
        let planes = if axis < rows { shape[axis + 1..rows].iter().product::<usize>() } else { 0 };
        let [row, column] = [rows, rows + 1].map(|own| i64::from(axis == own));
        (shape[axis], [output.byte_stride(axis), planes as i64, row, column])
    }));
    axes.sort_by_key(|(_, strides)| strides[0].unsigned_abs());
    let params = Params {
        input: batch.operand(&input, 2),
        taps: match taps {
            Taps::Matrix(matrix) => batch.operand(&matrix, 2),
            Taps::Factors([_, row]) => batch.row(row),
        },
        constant: batch.per_plane(problem.constant, input.element),
        scaling: batch.per_plane(problem.scaling, ElementType::F64),
        output: batch.operand(&output, 2),
        places: OffsetCalculator::new(axes),
        windows: problem.windows(),
        border: problem.border,
        count: output.layout.len() as u32,
    };
    let mut launch = stream.launch(PLAIN.get(input.element.size())?);
    problem.inputs().for_each(|view| _ = launch.reads_raw(view));
    launch.writes_raw(output);
    let geometry = Geometry::new([params.count.div_ceil(THREADS), 1, 1], THREADS);
    // SAFETY: the operands and the windows describe these views, whose types are as the kernel needs.
    // Each output has one thread.
    unsafe { launch.run(geometry, &params) }
}
