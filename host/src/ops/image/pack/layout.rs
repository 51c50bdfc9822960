//! Lays out the shared memory of a pack of a given size.

use super::{
    problem::{Problem, ROW_SUM_BYTES, Work},
    schedule::Schedule,
};
use selvedge_kernel::{
    block::pack::{
        Axis, Cells, Grid, Input, Packing, Phases, Planes, QUAD, Run, Staging, Storage,
        policy::{MIN_RUN_LANES, THREADS, slots},
    },
    offsets::Divisor,
};

/// The bytes that the banks of shared memory hold side by side.
const BANK_ROW: u32 = 128;

/// Packs of one size, which the planner may or may not take.
pub(super) struct Layout {
    pub phases: Phases,
    /// What a full pack takes, if memory keeps up.
    pub(super) slots: f64,
}

impl Layout {
    /// For packs of `size` images, rows and pixels.
    pub(super) fn new(problem: &Problem, work: Work, size: [u32; 3]) -> Self {
        let ([images, rows, pixels], channels) = (size, problem.channels as u32);
        let axes = [0, 1].map(|axis| {
            let (len, halo) = (problem.input_size[axis] as u32, problem.halo[axis] as u32);
            let staged = (size[axis + 1] + halo).max(problem.overhang(axis) as u32 + 1).min(len);
            Axis { len, origin: problem.origin[axis] as i32, halo, staged }
        });
        let quads = (rows + axes[0].halo).div_ceil(QUAD as u32);
        let (window_pixels, cells_across) = (pixels + axes[1].halo, pixels.div_ceil(2) * channels);

        let staged = [images, axes[0].staged, axes[1].staged];
        let (input, input_bytes) = staging(problem, 0, staged);
        let (output, output_bytes) = staging(problem, 1, size);
        let planes_of = |halo: u32, element_bytes| {
            let pairs = (pixels.next_multiple_of(2) + halo).div_ceil(2);
            planes([images, quads, pairs], channels, cells_across, element_bytes)
        };
        let (planes, plane_bytes) = planes_of(axes[1].halo, work.plane_bytes);
        let (row_sums, row_sum_bytes) = planes_of(0, ROW_SUM_BYTES);
        let buffers = match work {
            Work { plane_bytes: 0, .. } => [input_bytes, output_bytes],
            Work { row_slots: None, .. } => [input_bytes.max(output_bytes), plane_bytes],
            _ => [input_bytes.max(row_sum_bytes), plane_bytes.max(output_bytes)],
        };

        let [height, width] = problem.output_size.map(|len| len as u32);
        let lens = [problem.batch[1] as u32, height, width];
        let counts = [0, 1, 2].map(|axis| Divisor::new(lens[axis].div_ceil(size[axis])));
        let is_whole =
            [rows, pixels] == [height, width] && axes.iter().all(|axis| axis.staged == axis.len);
        let schedule = Schedule::new(problem, work, size);
        let packing = Packing {
            grid: Grid { lens, size, counts, is_linear: is_whole && problem.batch[0] == 1 },
            input: Input {
                staging: input,
                axes,
                border: problem.border,
                constant: bytemuck::cast(problem.constant),
                columns: [channels, window_pixels * channels, schedule.gather.images]
                    .map(Divisor::new),
                thread_quads: schedule.gather.part_rows / QUAD as u32,
                parts: schedule.gather.parts,
            },
            output,
            storage: Storage::new(quads * QUAD as u32 + window_pixels, buffers),
        };
        let [cells, row_cells] = [schedule.sums, schedule.row_sums].map(|phase| Cells {
            columns: [channels, cells_across, images].map(Divisor::new),
            strip_rows: phase.part_rows,
            strips: phase.parts,
        });
        let run_slots = |staging: Staging, rows: u32| match staging.run {
            Run::Pack => 0.0,
            run => f64::from(runs(run, images, rows) << staging.lane_bits) * slots::RUN,
        };
        let slots = schedule.slots + run_slots(input, staged[1]) + run_slots(output, rows);
        Self { phases: Phases { packing, planes, row_sums, cells, row_cells }, slots }
    }

    pub(super) fn bytes(&self) -> u32 {
        self.phases.packing.storage.bytes()
    }
}

fn runs(run: Run, images: u32, rows: u32) -> u32 {
    match run {
        Run::Row => images * rows,
        Run::Image => images,
        Run::Pack => 1,
    }
}

/// For boxes of the input (`side` 0) or the output (1). With their bytes.
///
/// Spacing images out, to keep their rows in different banks, was timed. It gained less than one run
/// for the whole pack does.
fn staging(problem: &Problem, side: usize, [count, rows, pixels]: [u32; 3]) -> (Staging, u32) {
    let images = problem.images[side];
    let pixel_bytes = (problem.channels * problem.element_bytes[side]) as u32;
    let (row_bytes, image_stride) = (pixels * pixel_bytes, images.batch_strides[1]);
    let has_whole_rows = pixels as usize == [problem.input_size, problem.output_size][side][1];
    let has_dense_rows = rows == 1 || has_whole_rows && images.row_stride == row_bytes.into();
    let dense = rows * row_bytes;
    let (run, pitches) = if !has_dense_rows {
        let row_pitch = congruent(row_bytes + 15, images.row_stride, 16);
        (Run::Row, [congruent(rows * row_pitch, image_stride, 16), row_pitch])
    } else if count > 1 && image_stride != dense.into() {
        (Run::Image, [congruent(dense + 15, image_stride, 16), row_bytes])
    } else {
        (Run::Pack, [dense, row_bytes])
    };

    let width = problem.output_size[1] as i64;
    let [outer, inner] = images.batch_strides;
    let offsets = [images.data.address() as i64, images.row_stride, outer, inner];
    let is_paired = problem.channels == 1
        && width % 2 == 0
        && offsets.iter().all(|offset| offset % i64::from(2 * pixel_bytes) == 0);
    // A load has no ends to go by the element, so a short row needs only a lane for each vector.
    let is_short = side == 0 && run == Run::Row;
    let fewest_lanes =
        if is_short { row_bytes.div_ceil(16).min(MIN_RUN_LANES) } else { MIN_RUN_LANES };
    let staging = Staging {
        images,
        element_bytes: problem.element_bytes[side] as u32,
        pixel_bytes,
        pitches,
        run,
        image_runs: Divisor::new(runs(run, 1, rows)),
        lane_bits: (THREADS / runs(run, count, rows)).max(fewest_lanes).ilog2(),
        is_paired,
    };
    (staging, count * pitches[0] + 32)
}

/// For so many images, quads in a column, and pairs of pixels. With their bytes.
///
/// Columns are an odd number of quads apart, and an image starts in the banks where the cells of the
/// one before it end. So neighbouring cells never meet in a bank, and neither do neighbouring columns.
fn planes(
    [images, quads, pairs]: [u32; 3],
    channels: u32,
    cells_across: u32,
    element_bytes: u32,
) -> (Planes, u32) {
    let quad_bytes = QUAD as u32 * element_bytes;
    let channel_pitch = (quads | 1) * quad_bytes;
    let pair_pitch = channels * channel_pitch;
    let image_pitch =
        congruent(pairs * pair_pitch, (cells_across * channel_pitch).into(), BANK_ROW);
    let odd_offset = congruent(images * image_pitch, (BANK_ROW / 2).into(), BANK_ROW);
    // The last cell reads up to two quads past its column.
    let bytes = odd_offset + images * image_pitch + 2 * quad_bytes;
    (Planes { channel_pitch, pair_pitch, image_pitch, odd_offset }, bytes)
}

/// The least number from `least` that equals `like` modulo `period`.
fn congruent(least: u32, like: i64, period: u32) -> u32 {
    least + (like - i64::from(least)).rem_euclid(period.into()) as u32
}
