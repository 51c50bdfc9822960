//! Taps as high and low halves, and whether those hold them well enough.

use crate::{ElementType, f16};
use selvedge_device::band::pixel_scale;
use selvedge_kernel::mma::round_to_tf32;

/// The largest tap after scaling is at most this, which leaves the low halves the most room.
const MAX_TAP: f64 = 32768.0;
/// Row taps whose sizes add up to this keep the row sums of integers within `f16`.
const MAX_ROW_WEIGHT: f64 = 16000.0;
/// The most that two `f16` halves lose of a value that is too small for them.
const UNDERFLOW: f64 = 1.0 / (1 << 25) as f64;

/// Taps, times a power of two.
pub(super) struct Scaled {
    pub taps: Vec<f64>,
    pub scale: f64,
}

impl Scaled {
    pub fn new(taps: Vec<f64>) -> Self {
        let largest = taps.iter().fold(0f64, |most, tap| most.max(tap.abs()));
        Self::within(taps, MAX_TAP / largest)
    }

    /// For a matrix. If its halves lose nothing by that, its sums come out at their true size, which
    /// spares the kernel a multiplication.
    pub fn for_matrix(taps: Vec<f64>, input: ElementType) -> Self {
        let (largest, at_true_size) =
            (Self::new(taps.clone()), Self::within(taps, 1.0 / pixel_scale(input)));
        let holds =
            at_true_size.scale <= largest.scale && at_true_size.lost(f32::EPSILON.into()) == 0.0;
        if holds { at_true_size } else { largest }
    }

    /// For row taps whose sums are split into `f16` in their turn.
    pub fn for_row_sums(taps: Vec<f64>) -> Self {
        let weight = weight(&taps);
        Self::within(taps, MAX_ROW_WEIGHT / weight)
    }

    fn within(taps: Vec<f64>, limit: f64) -> Self {
        // Taps that are all zero have no limit.
        let scale = if limit.is_finite() { limit.log2().floor().exp2() } else { 1.0 };
        Self { taps: taps.into_iter().map(|tap| tap * scale).collect(), scale }
    }

    /// The sum of what the `f16` halves lose, beyond a share `allowed` of each tap.
    fn lost(&self, allowed: f64) -> f64 {
        let lost = |&tap: &f64| {
            let [high, low] = halves_f16(tap).map(f64::from);
            ((tap - high - low).abs() - allowed * tap.abs()).max(0.0)
        };
        self.taps.iter().map(lost).sum()
    }
}

fn weight(taps: &[f64]) -> f64 {
    taps.iter().map(|tap| tap.abs()).sum()
}

/// The product of two low halves is left out. That is within the bound, but where plain `f32` sums
/// would be exact, these should be too.
fn loses_exact_sums(brightest: f64, row: &Scaled, column: &Scaled) -> bool {
    let units = |taps: &[f64]| {
        // The value of the lowest bit that is set.
        let unit = |tap: &f64| {
            let bits = tap.to_bits();
            if bits << 12 == 0 {
                tap.abs()
            } else {
                (tap - f64::from_bits(bits & (bits - 1))).abs()
            }
        };
        weight(taps) / taps.iter().filter(|&&tap| tap != 0.0).map(unit).fold(f64::MAX, f64::min)
    };
    brightest * units(&row.taps) * units(&column.taps) <= f64::from(1 << f32::MANTISSA_DIGITS)
        && column.taps.iter().any(|&tap| halves_f16(tap)[1] != f16::ZERO)
}

pub(super) fn halves_f16(tap: f64) -> [f16; 2] {
    let high = f16::from_f64(tap);
    [high, f16::from_f64(tap - f64::from(high))]
}

pub(super) fn halves_tf32(tap: f64) -> [f32; 2] {
    let high = round_to_tf32(tap as f32);
    [high, round_to_tf32((tap - f64::from(high)) as f32)]
}

/// How a kernel's sums relate to the true ones.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accuracy {
    /// They are this many times as large.
    scale: f64,
    /// The share of a term that a split may lose. It grows as the promised bound does.
    allowed: f64,
    /// The most by which underflow adds to that, in a true sum.
    underflow: f64,
}

impl Accuracy {
    /// `rows` is a matrix, or the row taps that go with `column`.
    pub fn new(
        input: ElementType,
        rows: &Scaled,
        column: Option<&Scaled>,
        sums_are_f16: bool,
    ) -> Self {
        let count = rows.taps.len() * column.map_or(1, |column| column.taps.len());
        let allowed = f64::from(f32::EPSILON) * ((2.0 + (count as f64).sqrt()) / 7.0).max(1.0);
        let unit = pixel_scale(input);
        let brightest = input.range().map_or(f16::MAX.into(), |[_, most]| most as f64 * unit);
        let (mut scale, mut underflow) = (unit * rows.scale, brightest * rows.lost(allowed));
        if let Some(column) = column {
            let mut in_column = 0.0;
            if sums_are_f16 {
                let is_faint = |tap: &f64| *tap != 0.0 && tap.abs() * unit * allowed < UNDERFLOW;
                underflow += if rows.taps.iter().any(is_faint) { UNDERFLOW } else { 0.0 };
                in_column = brightest * weight(&rows.taps) * column.lost(allowed);
                if loses_exact_sums(brightest / unit, rows, column) {
                    underflow = f64::INFINITY;
                }
            }
            underflow = underflow * weight(&column.taps) + in_column;
            scale *= column.scale;
        }
        Self { scale, allowed, underflow: underflow / scale }
    }

    /// What the kernel multiplies its sums by, in place of `gain`. `None` if the taps span too wide a
    /// range for this output, or the gain would not keep its bits.
    pub fn gain(&self, gain: f32, output: ElementType) -> Option<f32> {
        // An error cannot show in an integer until the terms reach a half. In a float it always can.
        let least_shown = if output.range().is_some() { 0.5 } else { 0.0 };
        let holds = self.underflow * f64::from(gain.abs()) <= least_shown * self.allowed;
        let scaled = (f64::from(gain) / self.scale) as f32;
        (holds && scaled.is_normal()).then_some(scaled)
    }
}
