//! How a tile of some shape lies in shared memory, and how it is moved.

use super::work::{Kind, Work, alignment, is_interleaved};
use selvedge_device::{
    carry::TOTAL_VECTORS,
    correlate::{
        policy::{MAX_DEPTH_TAPS, SHORT_ROW_BYTES, THREADS},
        tile::Strided,
    },
};

/// A tile, counted in outputs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub bands: u32,
    /// Of a band.
    pub rows: u32,
    pub columns: u32,
    pub channels: u32,
}

/// The fields are named as in the kernels' parameters.
pub(super) struct Layout {
    pub shape: Shape,
    pub input: InputLayout,
    pub staging: StagingLayout,
    /// The cells that read pixels, and those across a tile's row or pixel.
    pub cells: [u32; 2],
    pub row_quads: u32,
    pub sums_pitch: u32,
    /// The column, the row, the scaling and the depth.
    pub weights: [WeightsLayout; 4],
    pub at: Offsets,
    /// Of all its parts.
    pub bytes: u32,
}

/// Where each part starts, after the tables of weights. The first five are lists.
pub(super) struct Offsets {
    pub bands: u32,
    pub input_rows: u32,
    pub output_rows: u32,
    pub input_columns: [u32; 2],
    pub output_columns: [u32; 2],
    pub tile: u32,
    pub notes: u32,
    pub sums: u32,
    pub staging: u32,
}

pub(super) struct InputLayout {
    pub rows: u32,
    /// The pixels of a row that taps reach.
    pub span: u32,
    pub lead: u32,
    pub body_unit: u32,
    pub margin: u32,
    pub unit: u32,
    pub phases: u32,
    pub pitches: [u32; 3],
    /// The most columns of the body, and of the rest.
    pub columns: [u32; 2],
    pub pitch: u32,
}

pub(super) struct StagingLayout {
    pub are_runs: [bool; 2],
    pub is_aligned: bool,
    pub is_direct: bool,
    pub pitches: [u32; 2],
    /// The most columns of vectors, and of the ends.
    pub columns: [u32; 2],
    pub pitch: u32,
}

#[derive(Clone, Copy)]
pub(super) struct WeightsLayout {
    pub at: u32,
    pub band_bytes: u32,
    /// Its channels, phases, rows, places and slots. It has no places if the kernel does not read it.
    pub lens: [u32; 5],
}

impl WeightsLayout {
    pub fn entries(&self) -> u32 {
        self.lens.iter().product()
    }
}

impl Layout {
    /// `None` if it would take more than `most_bytes`.
    pub fn new(work: &Work, shape: Shape, most_bytes: u32) -> Option<Self> {
        let Shape { bands, rows, columns, channels } = shape;
        let ([down, across], kind) = (&work.windows, work.kind);
        let (input, staging) = (InputLayout::new(work, shape), StagingLayout::new(work, shape));
        // Past this test no product below overflows.
        (u64::from(input.rows) * u64::from(input.pitch) <= most_bytes.into()).then_some(())?;

        let row_quads = bands * rows / 4;
        let (across_cells, cells) = match kind {
            Kind::Matrix => (columns / 8, row_quads * channels * columns / 8),
            Kind::Channels => (channels / 4, row_quads / 2 * columns * channels / 4),
            Kind::Dots(_) => (columns * channels / 4, row_quads / 2 * columns * channels / 4),
            _ => {
                let quads = (input.lead * channels % 4 + input.span * channels).div_ceil(4);
                (quads, row_quads / 2 * quads)
            }
        };
        // The quads of rows that a quarter of a warp reads together start in different banks.
        let (units, skew) = ((9 * across_cells).div_ceil(2), 8 / row_quads.clamp(2, 8));
        let has_sums = matches!(kind, Kind::Factors | Kind::Volume);
        let sums_pitch = if has_sums { 16 * (units.div_ceil(skew) | 1) * skew } else { 0 };

        // A quad's four lie side by side, so its slots are a multiple of 4.
        let slots = |source: &Strided, least: u32| {
            let each = if source.channel_stride == 0 { 1 } else { channels };
            each * least / alignment([each.into()]).min(least)
        };
        let line = |source: &Strided, taps: u32, is_for_quads: bool| match is_for_quads {
            true => [1, 1, 1, taps, slots(source, 4)],
            false => [slots(source, 1), 1, 1, taps, 1],
        };
        let sources @ [column, row, scaling, _] = work.weights();
        let lens = [
            match kind {
                Kind::Matrix => {
                    [slots(column, 1), input.phases, down.taps, matrix_places(work, input.lead), 1]
                }
                Kind::Channels => [1, 1, down.taps, across.taps, slots(column, 4)],
                _ => line(column, down.taps, true),
            },
            line(row, if has_sums { across.taps } else { 0 }, false),
            line(scaling, if work.is_scaled { 2 } else { 0 }, kind.is_tall()),
            [1, 1, 1, if kind == Kind::Volume { work.depth.taps } else { 0 }, 1],
        ];
        let mut end = 0;
        let weights = [0, 1, 2, 3].map(|index| {
            let table = WeightsLayout { at: end, band_bytes: 0, lens: lens[index] };
            let bytes = (4 * table.entries()).next_multiple_of(16);
            let band_bytes = if sources[index].images == [0; _] { 0 } else { bytes };
            end += bytes + (bands - 1) * band_bytes;
            WeightsLayout { band_bytes, ..table }
        });

        // Some reads reach past the last tap, to what must not be memory that is being written.
        let row_taps = if kind == Kind::Channels { across.taps } else { 1 };
        let ahead = (down.stride as u32 * row_taps * lens[0][4])
            .max(across.stride as u32)
            .max(MAX_DEPTH_TAPS as u32);
        let is_staged = !kind.is_tall() && !staging.is_direct;
        end += (4 * ahead).next_multiple_of(16);
        let mut take = |bytes: u32| {
            let start = end;
            end += bytes.next_multiple_of(16);
            start
        };
        let if_staged = |bytes: u32| if is_staged { bytes } else { 0 };
        let at = Offsets {
            bands: take(2 * 32 * bands),
            input_rows: take(8 * input.rows),
            output_rows: take(2 * 8 * bands * rows),
            input_columns: input.columns.map(|most| take(16 * (1 + most))),
            output_columns: staging.columns.map(|most| take(if_staged(16 * (1 + most)))),
            // A quad of dot products may read words past its taps.
            tile: take(input.rows * input.pitch + 32),
            notes: take(match kind {
                Kind::Dots(words) => 16 * words * channels,
                Kind::Volume => 16 * THREADS,
                _ => 0,
            }),
            sums: take(match work.carry_taps {
                Some(_) => 16 * THREADS * TOTAL_VECTORS as u32,
                None => row_quads * sums_pitch,
            }),
            staging: take(if_staged(bands * rows * staging.pitch + 16)),
        };
        (end <= most_bytes).then_some(Self {
            shape,
            input,
            staging,
            cells: [cells, across_cells],
            row_quads,
            sums_pitch,
            weights,
            at,
            bytes: end,
        })
    }
}

/// The whole panels that hold a phase of a matrix's row.
fn matrix_places(work: &Work, lead: u32) -> u32 {
    let across = &work.windows[1];
    (lead % 4 + across.taps.div_ceil(across.stride as u32)).next_multiple_of(8)
}

/// The bits that may be set in the offset of a chunk's first channel.
fn chunk_bits(work: &Work, operand: &Strided, shape: Shape) -> i64 {
    if shape.channels < work.channels {
        operand.channel_stride * i64::from(shape.channels)
    } else {
        0
    }
}

impl InputLayout {
    fn new(work: &Work, shape: Shape) -> Self {
        let (input, [down, across]) = (&work.input, &work.windows);
        let (stride, pixel_bytes) = (across.stride as u32, shape.channels * input.element_bytes);
        let row_bits = work.row_bits(0) | chunk_bits(work, input, shape);
        // The kernel for a matrix parts the channels and the phases.
        let is_parted = work.kind == Kind::Matrix && shape.channels * stride > 1;
        let has_body = work.is_dense(input, shape.channels) && across.dilation == 1 && !is_parted;
        let is_short = across.len * i64::from(pixel_bytes) < SHORT_ROW_BYTES;
        let (body_unit, margin) = match alignment([row_bits]) {
            _ if !has_body => (0, 0),
            unit @ (8 | 16) => (unit, 0),
            _ if !is_short => (16, 16),
            unit => (unit & 4, 0),
        };
        let aligned_pixels =
            if margin > 0 { 1 } else { body_unit / alignment([pixel_bytes.into()]) };
        let lead = across.origin.rem_euclid(aligned_pixels.max(1).into()) as u32;
        let all_channels = i64::from(work.channels) * input.channel_stride;
        let unit = match is_interleaved(input) && !is_parted {
            true => alignment([row_bits, input.strides[1], pixel_bytes.into(), all_channels]),
            false => input.element_bytes,
        };

        let span = (shape.columns - 1) * stride + across.taps;
        let (phases, pitches, pitch) = if work.kind == Kind::Matrix {
            let elements = (lead & !3) + shape.columns + matrix_places(work, lead);
            let line = (elements * input.element_bytes).next_multiple_of(16);
            (stride, [line, unit, line * stride], line * stride * shape.channels)
        } else {
            let bytes = ((lead + span) * pixel_bytes).next_multiple_of(16);
            // A warp reads 32 bytes or more from each of four slices.
            let pitch =
                if work.kind == Kind::Volume { bytes.next_multiple_of(32) | 32 } else { bytes };
            (1, [0, pixel_bytes, unit], pitch)
        };
        let rows = shape.bands * ((shape.rows - 1) * down.stride as u32 + down.taps);
        let (rows, units) = (rows.next_multiple_of(2), span * pixel_bytes / unit);
        let columns = match body_unit {
            0 => [0, units],
            _ => {
                let end = across.origin
                    + i64::from(across.outputs - 1) * across.stride
                    + i64::from(across.taps);
                let outside = (-across.origin).max(0) + (end - across.len).max(0);
                let sides =
                    outside.min(span.into()) as u32 * pixel_bytes + 2 * (body_unit + margin);
                [(span * pixel_bytes).div_ceil(body_unit) + 1, units.min(sides / unit)]
            }
        };
        Self { rows, columns, span, lead, body_unit, margin, unit, phases, pitches, pitch }
    }
}

impl StagingLayout {
    fn new(work: &Work, shape: Shape) -> Self {
        let (output, Shape { columns, channels, .. }) = (&work.output, shape);
        let (element, [_, pixel_stride]) = (output.element_bytes, output.strides);
        let (are_runs, pitches, run_bits) = if work.is_dense(output, channels) {
            ([false; 2], [channels * element, element], 0)
        } else if channels == 1 || is_interleaved(output) {
            (
                [true, false],
                [channels * element, element],
                pixel_stride | i64::from(channels * element),
            )
        } else {
            (
                [false, true],
                [element, (columns * element).next_multiple_of(16)],
                output.channel_stride,
            )
        };
        let is_cut = columns < work.windows[1].outputs;
        let tile_bits = if is_cut { i64::from(columns) * pixel_stride } else { 0 };
        let bits = [work.row_bits(1), chunk_bits(work, output, shape), tile_bits, run_bits];
        // An odd number of vectors puts neighbouring rows in different banks.
        let pitch = (columns * pitches[0]).max(channels * pitches[1]).next_multiple_of(16) | 16;
        let cell_bits = [work.row_bits(1), output.channel_stride];
        let is_direct = pixel_stride == element.into()
            && work.windows[1].outputs.is_multiple_of(8)
            && alignment(cell_bits) >= (8 * element).min(16);
        let runs =
            [columns, channels].into_iter().zip(are_runs).find(|run| run.1).map_or(1, |run| run.0);
        let run_bytes = columns * channels * element / runs;
        let columns = [runs * (run_bytes / 16), runs * run_bytes.min(32) / element];
        Self { are_runs, is_direct, is_aligned: alignment(bits) == 16, pitches, columns, pitch }
    }
}
