//! Integer factors on the band kernels, which give the same bits as the integer kernels where no sum
//! is rounded. `docs/kernels/band.md` says why none is.

use super::{
    band,
    launch::Pass,
    taps::{Taps, Weights},
};
use crate::{DeviceInfo, Method, Result, Rounding, Stream, f16, ops::image::Job};

/// Up to this, a whole tap has no low half.
const MAX_TAP: u32 = 1 << f16::MANTISSA_DIGITS;
/// Up to this, two halves hold a row sum.
const MAX_ROW_SUM: u64 = 1 << (2 * f16::MANTISSA_DIGITS);
/// An `f32` holds whole numbers up to 2²⁴. The margin is for the halves of a row sum, whose sizes
/// may add up to one part in 2¹⁰ more than it.
const MAX_SUM: u64 = (1 << f32::MANTISSA_DIGITS) - (1 << (f32::MANTISSA_DIGITS - 10));

/// Factors whose sums over `u8` pixels are exact in those kernels.
#[derive(Debug)]
pub(crate) struct WholeFactors {
    weights: Weights,
    tables: band::Tables,
}

/// A launch of such factors, from `u8` into `u8`.
pub(crate) struct WholePlan<'a> {
    plan: band::Plan,
    pass: Pass<'a>,
    tables: &'a band::Tables,
}

impl WholeFactors {
    /// `None` if a sum could be rounded.
    pub fn new(row: &[i32], column: &[i32]) -> Option<Self> {
        let weight = |taps: &[i32]| taps.iter().map(|tap| u64::from(tap.unsigned_abs())).sum();
        let [across, down]: [u64; 2] = [row, column].map(weight);
        let row_sum = across * u64::from(u8::MAX);
        let suits = row.iter().chain(column).all(|tap| tap.unsigned_abs() <= MAX_TAP)
            && row_sum <= MAX_ROW_SUM
            && row_sum * down <= MAX_SUM;
        suits.then(|| {
            let [row, column] =
                [row, column].map(|taps| taps.iter().map(|&tap| tap as f32).collect());
            Self {
                weights: Weights::new(Taps::Factors { row, column }),
                tables: Default::default(),
            }
        })
    }

    /// `None` unless the scale is a power of two, whose quotients are exact too, and a kernel fits.
    pub fn plan(
        &self,
        job: &Job<'_>,
        flipped: bool,
        scale: u64,
        rounding: Rounding,
        device: &DeviceInfo,
    ) -> Option<WholePlan<'_>> {
        scale.is_power_of_two().then_some(())?;
        // The kernels round to the nearest. Negative results saturate, however they are rounded.
        let (delta, breaks_ties) = match rounding {
            _ if scale == 1 => (0.0, false),
            Rounding::TowardZero => (-0.5, true),
            Rounding::HalfUp => (0.0, true),
            Rounding::HalfEven => (0.0, false),
        };
        let (weights, gain) = (&self.weights, 1.0 / scale as f32);
        let pass = Pass { weights, flipped, method: Method::Separable, gain, delta, divisor: None };
        let plan = band::Plan::for_exact_sums(&pass, job, breaks_ties, device)?;
        Some(WholePlan { plan, pass, tables: &self.tables })
    }
}

impl WholePlan<'_> {
    /// Roughly what a scheduler spends on 128 outputs.
    pub fn clocks(&self, device: &DeviceInfo) -> f64 {
        self.plan.clocks(device)
    }

    /// `None` if the images are too many.
    pub fn launch(&self, stream: &Stream, job: &Job<'_>) -> Option<Result<()>> {
        self.plan.launch(stream, job, &self.pass, self.tables)
    }
}
