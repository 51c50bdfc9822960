//! Writes taps into a table as the kernels read them: band matrices, passes and column taps.

use super::{
    program::{Form, Recipe, Resident, pieces},
    taps::{Taps, digit},
};
use selvedge_device::convolve::{MAX_STEPS, PATCH_ROWS, Pass, Stage};
use std::{array, ops::Range};

/// Outputs in a window.
const OUTPUTS: usize = 8;
/// Input bytes in a window of a direct kernel. A separable one takes twice as many.
const WINDOW: usize = 16;
/// The band matrices of one step of a direct pass.
const STEP_BYTES: usize = 2 * 32 * 8;
const STAGE_WORDS: usize = size_of::<Stage>() / 4;

/// Some columns of the taps, and where they lie in an input tile.
pub(super) struct Columns {
    range: Range<usize>,
    /// With only its horizontal position filled in.
    stage: Stage,
}

impl Columns {
    pub fn new(range: Range<usize>, recipe: &Recipe) -> Self {
        let byte =
            |column: usize| (column as i32 - recipe.reach[1] as i32) * recipe.channels as i32;
        let left = byte(range.start) & !15;
        let taps = [range.start, range.end - 1].map(|column| (byte(column) - left) as u32);
        Self { range, stage: Stage { left, taps, ..Stage::default() } }
    }

    /// Where each window of a direct kernel starts, so that together they cover the columns.
    pub fn windows(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        let [first, last] = self.stage.taps.map(|byte| byte as usize);
        (first & !3..last + OUTPUTS).step_by(WINDOW)
    }
}

/// One byte of each tap of a row that a window can meet, from 7 bytes before it to its end.
type RowDigits = [i8; OUTPUTS - 1 + WINDOW];

/// A pass before its shift is known.
struct Draft {
    offset: usize,
    steps: usize,
    place: usize,
    bands: usize,
}

pub(super) struct Table<'a> {
    taps: &'a Taps,
    recipe: Recipe,
    form: Form,
    pitch: usize,
    /// Always a multiple of 16 bytes.
    words: Vec<u32>,
}

impl<'a> Table<'a> {
    /// With room for `stages` at its start.
    pub fn new(taps: &'a Taps, recipe: Recipe, form: Form, pitch: usize, stages: usize) -> Self {
        Self {
            taps,
            recipe,
            form,
            pitch,
            words: vec![0; (stages * STAGE_WORDS).next_multiple_of(4)],
        }
    }

    pub fn finish(mut self, stages: &[Stage]) -> Vec<u8> {
        for (words, stage) in self.words.chunks_mut(STAGE_WORDS).zip(stages) {
            let head = [
                stage.top as u32,
                stage.left as u32,
                stage.extra_rows,
                stage.taps[0],
                stage.taps[1],
            ];
            let tail = [stage.other_passes, stage.other_count, stage.column_taps];
            words.copy_from_slice(&[&head[..], &pass_words(stage.first_pass), &tail].concat());
        }
        bytemuck::cast_slice(&self.words).to_vec()
    }

    /// Leaves out the rows and windows in which a byte is zero for every tap.
    pub fn add_direct(&mut self, rows: &Range<usize>, columns: &Columns) -> Stage {
        let mut drafts = Vec::new();
        for place in (0..self.taps.bytes()).rev() {
            for window in columns.windows() {
                let digits = self.digits(rows, columns, window, place);
                let used = |row: &RowDigits| row.iter().any(|&digit| digit != 0);
                let (Some(first), Some(last)) =
                    (digits.iter().position(used), digits.iter().rposition(used))
                else {
                    continue;
                };
                // An even count of rows reads one more: above them where it can, to stay in the tile.
                let first = first.saturating_sub((last - first) % 2);
                let steps = (last + 1 - first) / 2 + 1;
                let bands = self.add_steps(&digits[first..=last], steps);
                drafts.extend(pieces(steps, steps.div_ceil(steps.div_ceil(MAX_STEPS))).map(
                    |steps| Draft {
                        offset: (first + 2 * steps.start) * self.pitch + window,
                        steps: steps.len(),
                        place,
                        bands: bands + steps.start * STEP_BYTES,
                    },
                ));
            }
        }
        self.add_passes(columns, drafts)
    }

    /// Leaves nothing out, since the kernel's counts are fixed.
    pub fn add_resident(
        &mut self,
        rows: &Range<usize>,
        columns: &Columns,
        resident: Resident,
    ) -> Stage {
        let bands = self.len() as u32;
        for place in (0..resident.bytes).rev() {
            for window in columns.windows() {
                self.add_steps(&self.digits(rows, columns, window, place), resident.steps);
            }
        }
        let offset = columns.stage.taps[0] & !3;
        Stage { first_pass: Pass { offset, bands, ..Pass::default() }, ..columns.stage }
    }

    /// The row taps of a separable kernel.
    pub fn add_row(&mut self, row: &[i32], columns: &Columns) -> Stage {
        let mut drafts = Vec::new();
        for place in (0..self.taps.row_bytes()).rev() {
            for window in columns.windows().step_by(2) {
                let entry = |byte, output| {
                    self.column_at(columns, window + byte, output)
                        .map_or(0, |column| digit(row[column], place))
                };
                let band: [[u32; 2]; 32] = array::from_fn(|lane| band_words(lane, entry));
                if band != [[0; 2]; 32] {
                    drafts.push(Draft { offset: window, steps: 1, place, bands: self.len() });
                    self.words.extend(band.as_flattened());
                }
            }
        }
        self.add_passes(columns, drafts)
    }

    /// The column taps of a separable kernel. Returns their offset.
    pub fn add_column(&mut self, column: &[i32], rows: &Range<usize>) -> u32 {
        let taps: Vec<u32> =
            rows.clone().map(|row| column[self.unflipped(0, row)] as u32).collect();
        let offset = self.len() as u32;
        self.words.extend([0; PATCH_ROWS].into_iter().chain(taps).chain([0; 2 * PATCH_ROWS]));
        self.words.resize(self.words.len().next_multiple_of(4), 0);
        offset
    }

    fn len(&self) -> usize {
        self.words.len() * 4
    }

    /// The index in the given taps of the one applied at `index` of this axis.
    fn unflipped(&self, axis: usize, index: usize) -> usize {
        if self.recipe.flipped { self.taps.size[axis] - 1 - index } else { index }
    }

    /// The column of the given taps that `output` of a window puts on this byte of the tile.
    fn column_at(&self, columns: &Columns, byte: usize, output: usize) -> Option<usize> {
        let past_first = byte.checked_sub(columns.stage.taps[0] as usize + output)?;
        let column = columns.range.start + past_first / self.recipe.channels;
        (past_first % self.recipe.channels == 0 && column < columns.range.end)
            .then(|| self.unflipped(1, column))
    }

    fn digits(
        &self,
        rows: &Range<usize>,
        columns: &Columns,
        window: usize,
        place: usize,
    ) -> Vec<RowDigits> {
        let met: [_; OUTPUTS - 1 + WINDOW] =
            array::from_fn(|i| self.column_at(columns, window + i, OUTPUTS - 1));
        let row = |row| {
            met.map(|column| {
                column
                    .map_or(0, |column| digit(self.taps.at(self.unflipped(0, row), column), place))
            })
        };
        rows.clone().map(row).collect()
    }

    /// Each step's band matrices, for the even and the odd output rows. Returns their offset.
    fn add_steps(&mut self, digits: &[RowDigits], steps: usize) -> usize {
        let offset = self.len();
        for (step, lane) in (0..steps).flat_map(|step| (0..32).map(move |lane| (step, lane))) {
            for output_row in 0..2 {
                self.words.extend(band_words(lane, |byte, output| {
                    let row = (2 * step + byte / WINDOW)
                        .checked_sub(output_row)
                        .and_then(|row| digits.get(row));
                    row.map_or(0, |row| row[byte % WINDOW + OUTPUTS - 1 - output])
                }));
            }
        }
        offset
    }

    /// `drafts` run from the highest byte down.
    fn add_passes(&mut self, columns: &Columns, mut drafts: Vec<Draft>) -> Stage {
        if drafts.is_empty() {
            drafts.push(Draft { offset: 0, steps: 1, place: 0, bands: self.add_steps(&[], 1) });
        }
        let shifts_in_place = self.recipe.separable || self.form != Form::Long;
        let pass = |number: usize| {
            let Draft { offset, steps, place, bands } = drafts[number];
            let next_place =
                drafts.get(number + 1).filter(|_| shifts_in_place).map_or(0, |next| next.place);
            let [offset, steps, shift, bands] =
                [offset, steps, 8 * (place - next_place), bands].map(|word| word as u32);
            Pass { offset, steps, shift, bands }
        };
        let other_passes = self.len() as u32;
        self.words.extend((1..drafts.len()).map(pass).flat_map(pass_words));
        Stage {
            first_pass: pass(0),
            other_passes,
            other_count: drafts.len() as u32 - 1,
            ..columns.stage
        }
    }
}

fn pass_words(Pass { offset, steps, shift, bands }: Pass) -> [u32; 4] {
    [offset, steps, shift, bands]
}

/// A lane's words of a band matrix of 32 input bytes by 8 outputs, in the order that `mma` takes.
fn band_words(lane: usize, entry: impl Fn(usize, usize) -> i8) -> [u32; 2] {
    let (output, first) = (lane / 4, lane % 4 * 4);
    [first, first + 16]
        .map(|first| u32::from_le_bytes(array::from_fn(|i| entry(first + i, output) as u8)))
}
