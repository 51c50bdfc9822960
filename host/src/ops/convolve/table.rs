//! Writes taps into a table as the kernels read them: band matrices, terms and column taps.

use super::{
    outline::{Columns, Kind, Outline, cut},
    taps::{Factors, Taps, digit},
};
use selvedge_device::convolve::{
    self, Panel, Term, column_tap,
    policy::{MAX_STEPS, WARP_TILE_ROWS},
};
use selvedge_kernel::{WARP, mma::FragmentB};
use std::{array, ops::Range};

const GROUP: usize = convolve::GROUP as usize;
const PATCH: usize = convolve::PATCH as usize;
/// The band matrices of one step of a direct term: two fragments for each lane.
const STEP_BYTES: usize = 2 * WARP as usize * size_of::<FragmentB<i8>>();
const PANEL_WORDS: usize = size_of::<Panel>() / 4;

/// One digit of each tap of a row that can meet a patch, from 7 bytes before it to its end.
type RowDigits = [i8; GROUP - 1 + PATCH];

/// A term before its shift is known.
struct Draft {
    offset: usize,
    steps: usize,
    place: usize,
    bands: usize,
}

pub(super) struct Table<'a> {
    taps: &'a Taps,
    outline: Outline,
    /// Always a multiple of 16 bytes.
    words: Vec<u32>,
}

impl<'a> Table<'a> {
    /// With room for `panels` at its start.
    pub fn new(taps: &'a Taps, outline: Outline, panels: usize) -> Self {
        Self { taps, outline, words: vec![0; (panels * PANEL_WORDS).next_multiple_of(4)] }
    }

    pub fn finish(mut self, panels: &[Panel]) -> Vec<u8> {
        for (words, panel) in self.words.chunks_mut(PANEL_WORDS).zip(panels) {
            let head = [
                panel.top as u32,
                panel.left as u32,
                panel.halo_rows,
                panel.taps[0],
                panel.taps[1],
            ];
            let tail = [panel.other_terms, panel.other_count, panel.column_taps];
            words.copy_from_slice(&[&head[..], &term_words(panel.first_term), &tail].concat());
        }
        bytemuck::cast_slice(&self.words).to_vec()
    }

    /// Leaves out the rows and patches in which a digit is zero for every tap.
    pub fn add_direct(&mut self, rows: &Range<usize>, columns: &Columns) -> Panel {
        let mut drafts = Vec::new();
        for place in (0..self.taps.digits()).rev() {
            for patch in columns.patches() {
                let digits = self.digits(rows, columns, patch, place);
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
                drafts.extend(cut(steps, steps.div_ceil(steps.div_ceil(MAX_STEPS))).map(|steps| {
                    Draft {
                        offset: (first + 2 * steps.start) * self.outline.pitch as usize + patch,
                        steps: steps.len(),
                        place,
                        bands: bands + steps.start * STEP_BYTES,
                    }
                }));
            }
        }
        self.add_terms(columns, drafts)
    }

    /// Leaves nothing out, since the kernel's counts are fixed.
    pub fn add_unrolled(&mut self, rows: &Range<usize>, columns: &Columns, steps: usize) -> Panel {
        let bands = self.len() as u32;
        for place in (0..self.taps.digits()).rev() {
            for patch in columns.patches() {
                self.add_steps(&self.digits(rows, columns, patch, place), steps);
            }
        }
        let offset = columns.panel.taps[0] & !3;
        Panel { first_term: Term { offset, bands, ..Term::default() }, ..columns.panel }
    }

    /// The row taps of a separable kernel.
    pub fn add_row(&mut self, factors: &Factors, columns: &Columns) -> Panel {
        let mut drafts = Vec::new();
        for place in (0..factors.row_digits()).rev() {
            for patch in columns.patches().step_by(2) {
                let entry = |byte, output| {
                    self.column_at(columns, patch + byte, output)
                        .map_or(0, |column| digit(factors.row[column], place))
                };
                let band: Vec<u32> = (0..WARP).flat_map(|lane| band(lane, entry).words()).collect();
                if band.iter().any(|&word| word != 0) {
                    drafts.push(Draft { offset: patch, steps: 1, place, bands: self.len() });
                    self.words.extend(band);
                }
            }
        }
        self.add_terms(columns, drafts)
    }

    /// The column taps of a separable kernel. Returns their offset.
    pub fn add_column(&mut self, column: &[i32]) -> u32 {
        let taps: Vec<u32> =
            (0..column.len()).map(|row| column[self.unflipped(0, row)] as u32).collect();
        let offset = self.len() as u32;
        self.words
            .extend([0; WARP_TILE_ROWS].into_iter().chain(taps).chain([0; 2 * WARP_TILE_ROWS]));
        self.words.resize(self.words.len().next_multiple_of(4), 0);
        offset
    }

    /// The column taps of two passes. Returns their offset.
    pub fn add_column_bands(&mut self, factors: &Factors) -> u32 {
        let offset = self.len() as u32;
        for place in (0..factors.column_digits()).rev() {
            for step in 0..=factors.column_steps() {
                for lane in 0..WARP {
                    let entry = |word, byte| {
                        let row = column_tap(lane, 4 * step + word, byte);
                        row.filter(|&row| row < factors.column.len())
                            .map_or(0, |row| digit(factors.column[self.unflipped(0, row)], place))
                    };
                    let words: [u32; 4] = array::from_fn(|word| {
                        u32::from_le_bytes(array::from_fn(|byte| entry(word, byte) as u8))
                    });
                    self.words.extend(words);
                }
            }
        }
        offset
    }

    fn len(&self) -> usize {
        self.words.len() * 4
    }

    /// The index in the given taps of the one applied at `index` of this axis.
    fn unflipped(&self, axis: usize, index: usize) -> usize {
        if self.outline.recipe.flipped { self.taps.size[axis] - 1 - index } else { index }
    }

    /// The column of the given taps that `output` of the first group puts on this byte of the tile.
    fn column_at(&self, columns: &Columns, byte: usize, output: usize) -> Option<usize> {
        let past_first = byte.checked_sub(columns.panel.taps[0] as usize + output)?;
        let column = columns.range.start + past_first / self.outline.recipe.channels;
        (past_first % self.outline.recipe.channels == 0 && column < columns.range.end)
            .then(|| self.unflipped(1, column))
    }

    fn digits(
        &self,
        rows: &Range<usize>,
        columns: &Columns,
        patch: usize,
        place: usize,
    ) -> Vec<RowDigits> {
        let met: [_; GROUP - 1 + PATCH] =
            array::from_fn(|i| self.column_at(columns, patch + i, GROUP - 1));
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
        for (step, lane) in (0..steps).flat_map(|step| (0..WARP).map(move |lane| (step, lane))) {
            for output_row in 0..2 {
                let fragment = band(lane, |byte, output| {
                    // The odd output row has its taps a row lower.
                    let row = (2 * step + byte / PATCH).checked_sub(output_row);
                    let row = row.and_then(|row| digits.get(row));
                    row.map_or(0, |row| row[byte % PATCH + GROUP - 1 - output])
                });
                self.words.extend(fragment.words());
            }
        }
        offset
    }

    /// `drafts` run from the highest digit down.
    fn add_terms(&mut self, columns: &Columns, mut drafts: Vec<Draft>) -> Panel {
        if drafts.is_empty() {
            drafts.push(Draft { offset: 0, steps: 1, place: 0, bands: self.add_steps(&[], 1) });
        }
        let shifts_in_place = !matches!(self.outline.kind, Kind::Sums64);
        let term = |number: usize| {
            let Draft { offset, steps, place, bands } = drafts[number];
            let next_place =
                drafts.get(number + 1).filter(|_| shifts_in_place).map_or(0, |next| next.place);
            let [offset, steps, shift, bands] =
                [offset, steps, 8 * (place - next_place), bands].map(|word| word as u32);
            Term { offset, steps, shift, bands }
        };
        let other_terms = self.len() as u32;
        self.words.extend((1..drafts.len()).map(term).flat_map(term_words));
        Panel {
            first_term: term(0),
            other_terms,
            other_count: drafts.len() as u32 - 1,
            ..columns.panel
        }
    }
}

fn term_words(Term { offset, steps, shift, bands }: Term) -> [u32; 4] {
    [offset, steps, shift, bands]
}

/// A lane's part of a band matrix, whose `entry` weighs one of 32 input bytes for one of 8 outputs.
fn band(lane: u32, entry: impl Fn(usize, usize) -> i8) -> FragmentB<i8> {
    FragmentB::from_words(array::from_fn(|word| {
        let [first, output] = FragmentB::<i8>::position(lane, word).map(|place| place as usize);
        u32::from_le_bytes(array::from_fn(|i| entry(first + i, output) as u8))
    }))
}
