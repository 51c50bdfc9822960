//! The ways to apply taps as bands: which kernel each takes, and what it costs.

use super::super::ways::BandForm;
use crate::ElementType::{self, F16, U8, U16};
use selvedge_device::band::{
    BAND_OUTPUTS, GROUP_ROWS, Params, TILE_WIDTH,
    kernels::{MATRIX, ROLLING_FACTORS, ROLLING_MATRIX, SEPARABLE},
    matrix::STRIP_BYTES,
    policy::{MATRIX_ROWS, MAX_ROLLING_HEIGHT, WARPS},
    rolling::STRIP_WIDTH,
    run_length,
    separable::{has_whole_loop, pending_groups, strip_width},
};
use selvedge_kernel::Kernel;

/// The taps and the pixels, as far as a form cares.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub size: [u32; 2],
    pub types: [ElementType; 2],
    pub channels: u32,
    pub row_elements: u64,
    /// The address under a first tap, in the first row of the first image, modulo 16.
    pub misalignment: u32,
    /// Whether every tap is 1.
    pub are_ones: bool,
    /// Whether the taps are factors that are known to have no low halves.
    pub is_whole: bool,
}

/// All that a table depends on, besides the taps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) struct Bands {
    pub(super) form: BandForm,
    pub(super) input: ElementType,
    /// The places of a band from one tap to the next: the channels, unless those are parted.
    pub(super) spacing: u32,
    /// The places before its first output's first tap, since runs are aligned.
    pub(super) lead: u32,
    pub(super) steps: u32,
    /// As in [`Params`].
    pub(super) lag_rows: u32,
}

/// A form, fitted to some work.
pub(super) struct Fitted {
    pub kernel: &'static Kernel<Params>,
    pub bands: Bands,
    /// The bytes in one place of a band, and the outputs of one.
    pub place_bytes: u32,
    pub band_outputs: u32,
    /// The bytes that one load of a lane reads.
    pub alignment: u32,
    /// The elements across a strip.
    pub strip_width: u32,
    /// And across a warp's part of it.
    pub warp_width: u32,
    /// For each 128 outputs: a warp's matrix products, and roughly its other instructions.
    pub products: f64,
    pub instructions: u32,
    /// The products that a sum goes through, each of which rounds it toward zero.
    pub roundings: u32,
}

impl BandForm {
    /// `None` if no kernel of this form takes the work.
    pub(super) fn fit(self, work: Work) -> Option<Fitted> {
        let Work { size: [height, width], types: [input, output], channels, misalignment, .. } =
            work;
        let (size, planes) = (input.size() as u32, if input == U16 { 2 } else { 1 });
        let (parted, spacing) = if self == Self::Parted { (channels, 1) } else { (1, channels) };
        let is_separable = matches!(self, Self::Separable | Self::Parted);
        let band_outputs = if is_separable { TILE_WIDTH } else { BAND_OUTPUTS };
        // A run of 12 bytes is read by the word, and any other at once.
        let place_bytes = parted * size;
        let run = run_length(input == F16);
        let alignment = 1 << (run * place_bytes).trailing_zeros();
        let lead =
            (0..run).find(|lead| misalignment.wrapping_sub(lead * place_bytes) % alignment == 0)?;
        let steps = (lead + (width - 1) * spacing + band_outputs).div_ceil(TILE_WIDTH);
        let steps = if is_separable { steps.max(2) } else { steps };
        // The products of one row of taps, and the instructions that make a run into operands.
        let (line, per_run) = (2 * planes * steps, if input == F16 { 2 } else { 1 + 4 * planes });

        let (kernel, lag_rows, strip, products, instructions, roundings);
        match self {
            Self::Matrix => {
                (kernel, lag_rows, strip) = (MATRIX.find((input, output))?, 0, STRIP_BYTES / size);
                products = f64::from(line * height);
                let rows = MATRIX_ROWS as u32;
                instructions =
                    25 + steps * (2 * per_run * (height + rows - 1) + 12 * height) / rows;
                roundings = planes * height.min(rows);
            }
            Self::RollingMatrix | Self::RollingFactors => {
                let is_matrix = self == Self::RollingMatrix;
                let kernels = if is_matrix { &ROLLING_MATRIX } else { &ROLLING_FACTORS };
                let find = |rows: u32| Some((kernels.find((input, output, rows))?, rows));
                let rows;
                (kernel, rows) = (height..=MAX_ROLLING_HEIGHT as u32)
                    .find_map(find)
                    .filter(|_| !is_matrix || steps == 1)?;
                (lag_rows, strip) = (rows - 1, STRIP_WIDTH);
                products = f64::from(line * if is_matrix { rows } else { 1 });
                instructions = steps * (2 * per_run + 2) + if is_matrix { 0 } else { 4 * rows };
                roundings = line * if is_matrix { height } else { 1 };
            }
            Self::Separable | Self::Parted => {
                let least = pending_groups(height);
                let find = |(tiles, room)| {
                    Some((
                        SEPARABLE.find((input, output, parted, tiles, room, work.is_whole))?,
                        tiles,
                        room,
                    ))
                };
                let mut keys =
                    (least..=16).flat_map(|room| (2..=6).map(move |tiles| (tiles, room)));
                let (tiles, room);
                (kernel, tiles, room) =
                    keys.find_map(find).filter(|_| self == Self::Separable || parted > 1)?;
                let groups = 1 + least.max(room / 2 + 1);
                (lag_rows, strip) = ((groups - 1) * GROUP_ROWS, strip_width(tiles));
                products = if work.is_whole && work.types == [U8; 2] && has_whole_loop(parted, room)
                {
                    f64::from(steps + groups)
                } else {
                    f64::from(line) + f64::from(groups) * if input == F16 { 3.0 } else { 1.67 }
                };
                let runs = if parted > 1 { steps * tiles } else { steps + tiles - 1 };
                instructions = 12 + (runs * per_run + 8 * steps + 2 * groups) / tiles;
                roundings = 2 * steps + (1 + least) * if input == F16 { 3 } else { 2 };
            }
        }
        let bands = Bands { form: self, input, spacing, lead, steps, lag_rows };
        Some(Fitted {
            kernel,
            bands,
            place_bytes,
            band_outputs,
            alignment,
            strip_width: strip,
            warp_width: if is_separable { strip / WARPS } else { 16 * BAND_OUTPUTS },
            products,
            instructions,
            roundings,
        })
    }
}
