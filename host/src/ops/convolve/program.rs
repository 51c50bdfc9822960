//! Chooses the kind of kernel for some taps, and cuts them into its stages.

use super::{
    table::{Columns, Table},
    taps::Taps,
};
use crate::ops::variant::Variant;
use selvedge_device::convolve::{
    Divisor, MAX_STEPS, PATCH_ROWS, PATCH_WIDTH, PATCHES_ACROSS, Stage, WARPS,
};
use std::ops::Range;

/// The most rows of taps in one of several stages.
const STAGE_ROWS: usize = 64;
/// The most bytes of a row under one of several stages. A row's sum over them must fit in an `i32`,
/// which holds up to 256 taps.
const STAGE_BYTES: usize = 216;
/// The largest input tile, at its least height, that still leaves room for several blocks.
const SINGLE_STAGE_BYTES: usize = 40 << 10;

/// All that a program depends on, besides its taps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    pub channels: usize,
    pub reach: [usize; 2],
    pub flipped: bool,
    pub separable: bool,
    pub signed_output: bool,
    /// The first kind of kernel to consider.
    pub from: Generality,
}

impl Variant for Generality {}

/// The kinds of kernel, from the fastest to the one that takes any taps. Forcing one passes over
/// those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generality {
    /// Band matrices in registers.
    Resident,
    /// 32-bit sums.
    Short,
    /// 64-bit sums.
    Long,
}

/// The kind of kernel that a program is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// It keeps its band matrices in registers.
    Resident(Resident),
    /// It has 32-bit sums and one stage.
    Short,
    /// It has 64-bit sums and any number of stages.
    Long,
}

/// The fixed counts of a resident kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Resident {
    pub steps: usize,
    pub windows: usize,
    pub bytes: usize,
}

/// What the host must know of a table.
#[derive(Debug)]
pub(super) struct Program {
    pub outline: Outline,
    pub first_stage: Stage,
    pub stages: u32,
}

/// The sizes of a program, which are all that its launch depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outline {
    pub recipe: Recipe,
    pub form: Form,
    /// The most rows and columns of taps in a stage.
    stage_size: [usize; 2],
    /// Elements in a row of an output tile.
    pub tile_width: u32,
    pub pitch: u32,
    /// The rows that the kernel reads beyond those of its output tile, loaded or not.
    pub extra_rows: u32,
}

impl Form {
    fn choose(taps: &Taps, recipe: &Recipe) -> Self {
        if recipe.from == Generality::Long || needs_long(taps, recipe.channels) {
            return Self::Long;
        }
        let resident = Resident {
            steps: (taps.size[0] / 2 + 1).max(2),
            windows: Columns::new(0..taps.size[1], recipe).windows().len(),
            bytes: taps.bytes(),
        };
        let most_planes = if recipe.signed_output { 1 } else { 2 };
        let fits = resident.steps <= MAX_STEPS && resident.windows * resident.bytes <= most_planes;
        if fits && !recipe.separable && recipe.from == Generality::Resident {
            Self::Resident(resident)
        } else {
            Self::Short
        }
    }
}

impl Outline {
    pub fn new(taps: &Taps, recipe: Recipe) -> Self {
        let [height, width] = taps.size;
        let form = Form::choose(taps, &recipe);
        let (tile_width, [rows, columns]) = match form {
            Form::Long => {
                (PATCH_WIDTH, [STAGE_ROWS.min(height), (STAGE_BYTES / recipe.channels).min(width)])
            }
            _ => (PATCH_WIDTH * PATCHES_ACROSS, taps.size),
        };
        let pitch = pitch(tile_width, columns, recipe.channels, recipe.separable);
        // Direct kernels read rows in pairs, separable ones a patch's height at a time.
        let extra_rows = match form {
            Form::Resident(resident) => 2 * (resident.steps - 1),
            _ => (rows - 1).next_multiple_of(if recipe.separable { PATCH_ROWS } else { 2 }),
        };
        let [pitch, extra_rows] = [pitch, extra_rows].map(|size| size as u32);
        Self { recipe, form, stage_size: [rows, columns], tile_width, pitch, extra_rows }
    }
}

impl Program {
    pub fn build(taps: &Taps, recipe: Recipe) -> (Vec<u8>, Self) {
        let outline @ Outline { form, stage_size: [rows, columns], pitch, .. } =
            Outline::new(taps, recipe);
        let [height, width] = taps.size;
        let count = height.div_ceil(rows) * width.div_ceil(columns);
        let mut table = Table::new(taps, recipe, form, pitch as usize, count);
        let mut stages = Vec::new();
        for columns in pieces(width, columns).map(|range| Columns::new(range, &recipe)) {
            let factors = taps.factors().filter(|_| recipe.separable);
            let separated =
                factors.map(|factors| (table.add_row(&factors.row, &columns), &factors.column));
            for rows in pieces(height, rows) {
                let stage = match (separated, form) {
                    (Some((stage, column)), _) => {
                        Stage { column_taps: table.add_column(column, &rows), ..stage }
                    }
                    (None, Form::Resident(resident)) => {
                        table.add_resident(&rows, &columns, resident)
                    }
                    (None, _) => table.add_direct(&rows, &columns),
                };
                let top = rows.start as i32 - recipe.reach[0] as i32;
                stages.push(Stage { top, extra_rows: rows.len() as u32 - 1, ..stage });
            }
        }
        let program = Self { outline, first_stage: stages[0], stages: count as u32 };
        (table.finish(&stages), program)
    }
}

/// Whether the sums can pass 32 bits, or the input under the taps is too large for one stage.
pub(super) fn needs_long(taps: &Taps, channels: usize) -> bool {
    let [height, width] = taps.size;
    let pitch = pitch(PATCH_WIDTH * PATCHES_ACROSS, width, channels, true);
    taps.largest_sum() >= Divisor::SHORT_LIMIT
        || (WARPS as usize * PATCH_ROWS + height) * pitch > SINGLE_STAGE_BYTES
}

/// The first tap lies up to 15 bytes in, and the last window may start under the last output's
/// last tap.
fn pitch(tile_width: u32, columns: usize, channels: usize, separable: bool) -> usize {
    let window = if separable { 32 } else { 16 };
    (15 + tile_width as usize - 1 + (columns - 1) * channels + window).next_multiple_of(16)
}

pub(super) fn pieces(len: usize, piece: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(piece).map(move |start| start..len.min(start + piece))
}
