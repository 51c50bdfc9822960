//! Float taps that are whole multiples of a power of two, such as OpenCV's small Gaussians and its
//! derivatives.
//!
//! On `u8` pixels their `f32` sums are exact. The integer kernels then give the same bits as the
//! float ones, in about half the time.

use super::{
    integer_filter::IntegerFilter,
    request::{Request, divisor},
    taps::Taps,
};
use crate::{ElementType, Method, Result, Rounding, Stream, ops::image::Job};
use selvedge_device::convolve::policy::{MAX_DYADIC_FACTOR, MAX_DYADIC_SIDE};

/// Below this, an odd scale keeps every quotient of `u8` size so far from a tie that the float
/// kernels, which multiply by its reciprocal, round it as an exact division does.
const MAX_ODD_SCALE: u64 = 1 << 12;

#[derive(Debug)]
pub(crate) struct Dyadic {
    whole: IntegerFilter,
    /// The float taps are those of `whole` divided by this.
    denominator: f32,
}

impl Dyadic {
    pub fn of_matrix(taps: &[f32], size: [usize; 2]) -> Option<Self> {
        size.iter().all(|&side| side <= MAX_DYADIC_SIDE).then_some(())?;
        let (whole, denominator) = whole_numbers(taps)?;
        Self::new(Taps::of_matrix(&whole, size[1]), denominator)
    }

    pub fn of_factors(row: &[f32], column: &[f32]) -> Option<Self> {
        (row.len().max(column.len()) <= MAX_DYADIC_FACTOR).then_some(())?;
        let ((row, across), (column, down)) = (whole_numbers(row)?, whole_numbers(column)?);
        Self::new(Taps::of_factors(&row, &column), across * down)
    }

    /// Every partial sum lies between the sums of the negative and of the positive terms.
    fn new(whole: Taps, denominator: f32) -> Option<Self> {
        (whole.largest_sum() <= 1 << f32::MANTISSA_DIGITS)
            .then(|| Self { whole: IntegerFilter::new(whole), denominator })
    }

    pub fn without_tables(&self) -> Self {
        Self { whole: self.whole.without_tables(), ..*self }
    }

    /// Filters a `u8` image, with each sum times `gain` rounded half to even. `None` if the gain or
    /// the output's type does not allow it.
    pub fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        output: ElementType,
        flipped: bool,
        gain: f32,
    ) -> Option<Result<()>> {
        let scale = f64::from(self.denominator) / f64::from(gain);
        // The gain may be the nearest `f32` to a reciprocal, as that of a box's mean is.
        let is_whole = (f64::from(self.denominator) / scale.round()) as f32 == gain;
        let scale = scale.round() as u64;
        let rounds_alike = scale.is_power_of_two() || scale % 2 == 1 && scale < MAX_ODD_SCALE;
        let (divisor, signed) = (divisor(scale, Rounding::HalfEven), output == ElementType::I16);
        let suits = (signed || output == ElementType::U8) && divisor.is_quick(signed);
        let request = Request {
            output,
            flipped,
            divisor,
            method: Method::Auto,
            allows_direct: true,
            // A float filter of this size promises to take no scratch.
            allows_two_passes: false,
        };
        (is_whole && rounds_alike && suits).then(|| self.whole.launch(stream, job, request, None))
    }
}

/// The taps times the least power of two that makes them all whole, and that power.
fn whole_numbers(taps: &[f32]) -> Option<(Vec<i16>, f32)> {
    let times = |denominator: f32| taps.iter().map(move |tap| tap * denominator);
    let mut powers = (0..=16).map(|bits| (1 << bits) as f32);
    let denominator = powers.find(|&power| times(power).all(|tap| tap.fract() == 0.0))?;
    let whole = times(denominator).map(|tap| i16::try_from(tap as i32).ok());
    Some((whole.collect::<Option<_>>()?, denominator))
}
