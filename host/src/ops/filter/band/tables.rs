//! Lays taps out as bands, in the order that the kernels' lanes read them.

use super::{
    super::{
        taps::{Taps, turned},
        ways::BandForm,
    },
    form::Bands,
    split::{Accuracy, Scaled, halves_f16, halves_tf32},
};
use crate::ElementType;
use selvedge_device::band::{GROUP_ROWS, TILE_WIDTH, policy::MAX_ROLLING_HEIGHT, run_length};
use selvedge_kernel::WARP;

/// What the host remembers of a table.
pub(in super::super) struct Contents {
    pub(super) accuracy: Accuracy,
    /// The words before the column bands, and before the whole taps. The row bands come first.
    pub(super) offsets: [u64; 2],
    pub(super) column_taps: [f32; MAX_ROLLING_HEIGHT],
}

pub(super) fn build(taps: &Taps, flipped: bool, bands: &Bands) -> (Vec<u8>, Contents) {
    let turned = |taps| Vec::from_iter(turned(taps, flipped).map(f64::from));
    let splits_sums = matches!(bands.form, BandForm::Separable | BandForm::Parted);
    let sums_are_f16 = splits_sums && bands.input != ElementType::F16;
    let (rows, column) = match taps {
        Taps::Matrix { taps, .. } => (Scaled::for_matrix(turned(taps), bands.input), None),
        Taps::Factors { row, column } if !bands.form.takes_factors() => {
            let row = turned(row);
            let products = turned(column).into_iter().flat_map(|y| row.iter().map(move |x| y * x));
            (Scaled::for_matrix(products.collect(), bands.input), None)
        }
        Taps::Factors { row, column } => {
            let scale = if sums_are_f16 { Scaled::for_row_sums } else { Scaled::new };
            (scale(turned(row)), Some(Scaled::new(turned(column))))
        }
    };
    let column_taps = column.as_ref().map_or(&[][..], |column| &column.taps);

    let mut words = if splits_sums {
        row_bands(bands, &rows.taps)
    } else {
        let mut lines: Vec<_> = rows.taps.chunks(taps.size()[1]).collect();
        if bands.form == BandForm::RollingMatrix {
            lines.resize(bands.lag_rows as usize + 1, &[]);
        }
        matrix_bands(bands, &lines)
    };
    let before_columns = words.len() as u64;
    if splits_sums {
        words.extend(column_bands(bands, column_taps));
    }
    let offsets = [before_columns, words.len() as u64];
    words.extend(rows.taps.iter().chain(column_taps).map(|&tap| (tap as f32).to_bits()));
    let contents = Contents {
        accuracy: Accuracy::new(bands.input, &rows, column.as_ref(), sums_are_f16),
        offsets,
        column_taps: std::array::from_fn(|i| column_taps.get(i).map_or(0.0, |&tap| tap as f32)),
    };
    (bytemuck::cast_slice(&words).to_vec(), contents)
}

/// Each lane's `g` and `t`.
fn lanes() -> impl Iterator<Item = (u32, u32)> {
    (0..WARP).map(|lane| (lane / 4, lane % 4))
}

/// The high and the low word of two neighbours.
fn words_f16(taps: [f64; 2]) -> [u32; 2] {
    let [first, second] = taps.map(halves_f16);
    [0, 1].map(|half| u32::from(second[half].to_bits()) << 16 | u32::from(first[half].to_bits()))
}

/// The high and the low word of what `line` gives `output`, from pair `pair` of lane `t`'s run.
fn along_row(bands: &Bands, line: &[f64], [step, t, pair]: [u32; 3], output: u32) -> [u32; 2] {
    words_f16([0, 1].map(|second| {
        let (run, nth) = (run_length(bands.input == ElementType::F16), 2 * pair + second);
        let element = step * TILE_WIDTH + (nth / run * 4 + t) * run + nth % run;
        let distance = element.checked_sub(bands.lead + output);
        let in_channel = distance.filter(|distance| distance % bands.spacing == 0);
        in_channel
            .and_then(|distance| line.get((distance / bands.spacing) as usize))
            .map_or(0.0, |&tap| tap)
    }))
}

fn matrix_bands(bands: &Bands, lines: &[&[f64]]) -> Vec<u32> {
    let mut words = Vec::new();
    for step in 0..bands.steps {
        for line in lines {
            for (g, t) in lanes() {
                let [first, second] = [0, 1].map(|pair| along_row(bands, line, [step, t, pair], g));
                words.extend([first[0], second[0], first[1], second[1]]);
            }
        }
    }
    words
}

fn row_bands(bands: &Bands, line: &[f64]) -> Vec<u32> {
    let mut words = Vec::new();
    for step in 0..bands.steps {
        for half in 0..2 {
            for (g, t) in lanes() {
                let word = |i: u32| along_row(bands, line, [step, t, i / 2], 2 * g + i % 2)[half];
                words.extend((0..4).map(word));
            }
        }
    }
    words
}

fn column_bands(bands: &Bands, line: &[f64]) -> Vec<u32> {
    let mut words = Vec::new();
    for age in (0..=bands.lag_rows / GROUP_ROWS).rev() {
        for (g, t) in lanes() {
            let taps = [0, 1].map(|second| {
                let tap = (age * GROUP_ROWS + 2 * t + second).checked_sub(g);
                tap.and_then(|tap| line.get(tap as usize)).map_or(0.0, |&tap| tap)
            });
            if bands.input == ElementType::F16 {
                let [first, second] = taps.map(halves_tf32);
                words.extend([first[0], second[0], first[1], second[1]].map(f32::to_bits));
            } else {
                let [high, low] = words_f16(taps);
                words.extend([high, high, low, low]);
            }
        }
    }
    words
}
