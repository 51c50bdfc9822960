//! Turns taps into the table that the kernels follow: stages, passes and band matrices.

use super::taps::Taps;
use selvedge_device::convolve::{
    Divisor, MAX_STEPS, PATCH_ROWS, PATCH_WIDTH, PATCHES_ACROSS, Pass, Stage, WARPS,
};
use std::{array, ops::Range};

/// The most rows of taps in one of several stages.
const STAGE_ROWS: usize = 64;
/// The most bytes of a row under one of several stages. A row's sum over them must fit in an `i32`,
/// which holds up to 256 taps.
const STAGE_BYTES: usize = 216;
/// The largest input tile, at its least height, that still leaves room for several blocks.
const SINGLE_STAGE_BYTES: usize = 40 << 10;
/// Outputs in a window.
const OUTPUTS: isize = 8;
/// The band matrices of one step of a direct pass.
const STEP_BYTES: u32 = 2 * 32 * 8;
/// Signed bytes in the largest tap, which is 2^30.
const DIGITS: u32 = 4;

/// All that a program depends on, besides its taps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    pub channels: usize,
    pub reach: [usize; 2],
    pub flipped: bool,
    pub separable: bool,
    pub force_long: bool,
}

/// What the host must know of a table.
#[derive(Debug)]
pub(super) struct Program {
    pub separable: bool,
    /// Whether it needs a kernel with 64-bit sums.
    pub long: bool,
    pub first_stage: Stage,
    pub stages: u32,
    /// Elements in a row of an output tile.
    pub tile_width: u32,
    pub pitch: u32,
    /// The rows that the kernel reads beyond those of its output tile, loaded or not.
    pub extra_rows: u32,
}

impl Program {
    pub fn build(taps: &Taps, recipe: Recipe) -> (Vec<u8>, Self) {
        let [height, width] = taps.size;
        let long = recipe.force_long || needs_long(taps, recipe.channels);
        let [rows, columns] = if long {
            [STAGE_ROWS.min(height), (STAGE_BYTES / recipe.channels).min(width)]
        } else {
            taps.size
        };
        let tile_width = PATCH_WIDTH * if long { 1 } else { PATCHES_ACROSS };
        let pitch = pitch(tile_width as usize, columns, recipe.channels) as u32;
        let count = height.div_ceil(rows) * width.div_ceil(columns);

        let stage_words = size_of::<Stage>() / 4;
        let mut builder = Builder {
            taps,
            recipe,
            long,
            pitch,
            words: vec![0; (count * stage_words).next_multiple_of(4)],
        };
        let mut stages = Vec::with_capacity(count);
        for columns in pieces(width, columns) {
            let across = builder.place_columns(&columns);
            let row_passes = recipe.separable.then(|| builder.add_row_passes(across, &columns));
            for rows in pieces(height, rows) {
                let stage = match row_passes {
                    Some(stage) => Stage { column_taps: builder.add_column_taps(&rows), ..stage },
                    None => builder.add_direct_passes(across, &rows, &columns),
                };
                stages.push(Stage {
                    top: rows.start as i32 - recipe.reach[0] as i32,
                    extra_rows: rows.len() as u32 - 1,
                    ..stage
                });
            }
        }
        for (words, stage) in builder.words.chunks_mut(stage_words).zip(&stages) {
            let Stage {
                top,
                left,
                extra_rows,
                taps,
                first_pass,
                other_passes,
                other_count,
                column_taps,
            } = *stage;
            let head = [top as u32, left as u32, extra_rows, taps[0], taps[1]];
            words.copy_from_slice(
                &[&head[..], &pass_words(first_pass), &[other_passes, other_count, column_taps]]
                    .concat(),
            );
        }

        // Direct kernels read rows in pairs, separable ones a patch's height at a time.
        let extra_rows =
            (rows - 1).next_multiple_of(if recipe.separable { PATCH_ROWS } else { 2 }) as u32;
        let program = Self {
            separable: recipe.separable,
            long,
            first_stage: stages[0],
            stages: count as u32,
            tile_width,
            pitch,
            extra_rows,
        };
        (bytemuck::cast_slice(&builder.words).to_vec(), program)
    }
}

/// Whether the sums can pass 32 bits, or the input under the taps is too large for one stage.
pub(super) fn needs_long(taps: &Taps, channels: usize) -> bool {
    let [height, width] = taps.size;
    let tile_bytes = (WARPS as usize * PATCH_ROWS + height)
        * pitch((PATCH_WIDTH * PATCHES_ACROSS) as usize, width, channels);
    taps.largest_sum() >= Divisor::SHORT_LIMIT || tile_bytes > SINGLE_STAGE_BYTES
}

/// The first tap lies up to 15 bytes in, and the last window of 32 may start under the last tap.
fn pitch(tile_width: usize, columns: usize, channels: usize) -> usize {
    (tile_width + (columns - 1) * channels + 15 + 32).next_multiple_of(16)
}

fn pieces(len: usize, piece: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(piece).map(move |start| start..len.min(start + piece))
}

/// Byte `place` of `tap`, written in base 256 with digits from -128 to 127.
fn digit(tap: i32, place: u32) -> i8 {
    ((0..place).fold(tap, |rest, _| (rest + 128) >> 8)) as i8
}

/// A lane's words of a band matrix of 32 input bytes by 8 outputs, in the order that `mma` takes.
fn band_words(lane: usize, entry: impl Fn(isize, isize) -> i8) -> [u32; 2] {
    let (output, first) = (lane as isize / 4, lane as isize % 4 * 4);
    [first, first + 16].map(|first| {
        u32::from_le_bytes(array::from_fn(|i| entry(first + i as isize, output) as u8))
    })
}

struct Builder<'a> {
    taps: &'a Taps,
    recipe: Recipe,
    long: bool,
    pitch: u32,
    /// The table so far, always a multiple of 16 bytes.
    words: Vec<u32>,
}

/// A pass before its shift is known.
struct Draft {
    offset: u32,
    steps: u32,
    place: u32,
    bands: u32,
}

impl Builder<'_> {
    fn offset(&self) -> u32 {
        self.words.len() as u32 * 4
    }

    /// The index in the given taps of the one applied at `index` of this axis.
    fn source(&self, axis: usize, index: usize) -> usize {
        if self.recipe.flipped { self.taps.size[axis] - 1 - index } else { index }
    }

    /// A stage with only its horizontal position filled in.
    fn place_columns(&self, columns: &Range<usize>) -> Stage {
        let byte = |column: usize| {
            (column as i32 - self.recipe.reach[1] as i32) * self.recipe.channels as i32
        };
        let left = byte(columns.start) & !15;
        Stage {
            left,
            taps: [columns.start, columns.end - 1].map(|column| (byte(column) - left) as u32),
            ..Stage::default()
        }
    }

    /// Where each window of `bytes` bytes starts, so that together they cover the stage.
    fn windows(stage: &Stage, bytes: usize) -> impl Iterator<Item = isize> + use<> {
        (stage.taps[0] as isize & !3..stage.taps[1] as isize + OUTPUTS).step_by(bytes)
    }

    /// The column of the given taps that lies on this byte of the tile, for the first output.
    fn column_at(&self, stage: &Stage, columns: &Range<usize>, byte: isize) -> Option<usize> {
        let past_first = usize::try_from(byte - stage.taps[0] as isize).ok()?;
        let column = columns.start + past_first / self.recipe.channels;
        (past_first % self.recipe.channels == 0 && column < columns.end)
            .then(|| self.source(1, column))
    }

    fn add_direct_passes(
        &mut self,
        stage: Stage,
        rows: &Range<usize>,
        columns: &Range<usize>,
    ) -> Stage {
        let mut drafts = Vec::new();
        for place in (0..DIGITS).rev() {
            for window in Self::windows(&stage, 16) {
                // For each row, the digits from 7 bytes before the window to its end.
                let digits: Vec<[i8; 23]> = (rows.clone())
                    .map(|row| {
                        array::from_fn(|i| {
                            let column = self.column_at(
                                &stage,
                                columns,
                                window + i as isize - (OUTPUTS - 1),
                            );
                            column.map_or(0, |column| {
                                digit(self.taps.at(self.source(0, row), column), place)
                            })
                        })
                    })
                    .collect();
                let used = |row: &[i8; 23]| row.iter().any(|&digit| digit != 0);
                let (Some(first), Some(last)) =
                    (digits.iter().position(used), digits.iter().rposition(used))
                else {
                    continue;
                };
                // An even count of rows reads one more: above them where it can, to stay in the tile.
                let first = if (last - first) % 2 == 1 { first.saturating_sub(1) } else { first };
                let digits = &digits[first..=last];
                let steps = digits.len() / 2 + 1;
                let length = steps.div_ceil(steps.div_ceil(MAX_STEPS));
                drafts.extend(pieces(steps, length).map(|steps| Draft {
                    offset: (first + 2 * steps.start) as u32 * self.pitch + window as u32,
                    steps: steps.len() as u32,
                    place,
                    bands: self.offset() + steps.start as u32 * STEP_BYTES,
                }));
                for (step, lane) in
                    (0..steps).flat_map(|step| (0..32).map(move |lane| (step, lane)))
                {
                    for output_row in 0..2 {
                        self.words.extend(band_words(lane, |byte, output| {
                            let row = (2 * step + byte as usize / 16)
                                .checked_sub(output_row)
                                .and_then(|row| digits.get(row));
                            row.map_or(0, |row| row[(byte % 16 - output + OUTPUTS - 1) as usize])
                        }));
                    }
                }
            }
        }
        self.add_passes(stage, drafts)
    }

    fn add_row_passes(&mut self, stage: Stage, columns: &Range<usize>) -> Stage {
        let row = self.taps.factors().map_or(&[][..], |factors| &factors.row);
        let mut drafts = Vec::new();
        for place in (0..DIGITS).rev() {
            for window in Self::windows(&stage, 32) {
                let entry = |byte: isize, output: isize| {
                    self.column_at(&stage, columns, window + byte - output)
                        .map_or(0, |column| digit(row[column], place))
                };
                let band: [[u32; 2]; 32] = array::from_fn(|lane| band_words(lane, entry));
                if band != [[0; 2]; 32] {
                    drafts.push(Draft {
                        offset: window as u32,
                        steps: 1,
                        place,
                        bands: self.offset(),
                    });
                    self.words.extend(band.as_flattened());
                }
            }
        }
        self.add_passes(stage, drafts)
    }

    fn add_column_taps(&mut self, rows: &Range<usize>) -> u32 {
        let column = self.taps.factors().map_or(&[][..], |factors| &factors.column);
        let taps: Vec<u32> = rows.clone().map(|row| column[self.source(0, row)] as u32).collect();
        let offset = self.offset();
        self.words.extend([0; PATCH_ROWS].into_iter().chain(taps).chain([0; 2 * PATCH_ROWS]));
        self.words.resize(self.words.len().next_multiple_of(4), 0);
        offset
    }

    /// `drafts` run from the highest byte down.
    fn add_passes(&mut self, stage: Stage, mut drafts: Vec<Draft>) -> Stage {
        if drafts.is_empty() {
            drafts.push(Draft { offset: 0, steps: 1, place: 0, bands: self.offset() });
            self.words.extend([0; STEP_BYTES as usize / 4]);
        }
        let in_place = self.recipe.separable || !self.long;
        let pass = |number: usize| {
            let Draft { offset, steps, place, bands } = drafts[number];
            let next_place =
                drafts.get(number + 1).filter(|_| in_place).map_or(0, |next| next.place);
            Pass { offset, steps, shift: 8 * (place - next_place), bands }
        };
        let other_passes = self.offset();
        self.words.extend((1..drafts.len()).map(pass).flat_map(pass_words));
        Stage { first_pass: pass(0), other_passes, other_count: drafts.len() as u32 - 1, ..stage }
    }
}

fn pass_words(Pass { offset, steps, shift, bands }: Pass) -> [u32; 4] {
    [offset, steps, shift, bands]
}
