//! The definition of a filter, a pixel at a time, in `f64`.

use crate::border::reference::source_of;
use fastrand::Rng;
use selvedge::{Border, Element, Filter, ImageLayout, f16};

/// An element type that filters take or give.
pub trait Pixel: Element + Into<f64> {
    /// Rounds half to even, and saturates an integer.
    fn round(value: f64) -> Self;

    /// Over the whole range of an integer. One float in `rarity` is not finite.
    fn random(rng: &mut Rng, rarity: usize) -> Self;
}

macro_rules! pixels {
    ($($type:ident)*) => {$(
        impl Pixel for $type {
            fn round(value: f64) -> Self {
                value.round_ties_even() as Self
            }

            fn random(rng: &mut Rng, _: usize) -> Self {
                rng.$type(..)
            }
        }
    )*};
}
pixels!(u8 u16 i16);

impl Pixel for f32 {
    fn round(value: f64) -> Self {
        value as Self
    }

    fn random(rng: &mut Rng, rarity: usize) -> Self {
        match rng.usize(..rarity) {
            0 => [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][rng.usize(..3)],
            _ => rng.f32() * 200.0 - 60.0,
        }
    }
}

impl Pixel for f16 {
    fn round(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn random(rng: &mut Rng, rarity: usize) -> Self {
        Self::from_f32(f32::random(rng, rarity))
    }
}

#[derive(Clone, Debug)]
pub enum Taps {
    Matrix(Vec<f32>),
    Factors { row: Vec<f32>, column: Vec<f32> },
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub taps: Taps,
    pub size: [usize; 2],
    pub anchor: [usize; 2],
    pub flipped: bool,
    pub gain: f32,
    pub delta: f32,
    pub border: Border,
    /// The channels of `border`, if it is a constant.
    pub constant: Vec<f64>,
}

/// An unrounded result, and how far sums in `f32` may stray from it.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub value: f64,
    error: f64,
}

impl Exact {
    pub fn allows<U: Pixel>(self, got: U) -> bool {
        if !self.value.is_finite() {
            return got.into() == self.value || got.into().is_nan() && self.value.is_nan();
        }
        (U::round(self.value - self.error)..=U::round(self.value + self.error)).contains(&got)
    }
}

impl Spec {
    pub fn filter(&self) -> Filter {
        let filter = match &self.taps {
            Taps::Matrix(taps) => Filter::from_slice(taps, self.size),
            Taps::Factors { row, column } => Filter::separable(column, row),
        };
        let filter = filter.unwrap().anchor(self.anchor).flipped(self.flipped);
        filter
            .gain(self.gain)
            .delta(self.delta)
            .border(self.border.clone())
            .layout(ImageLayout::Interleaved)
    }

    /// The results for a batch of interleaved images; `None` where they are undefined.
    pub fn apply<T: Pixel>(&self, images: &[T], shape: [usize; 4]) -> Vec<Option<Exact>> {
        let [_, height, width, channels] = shape;
        let images: Vec<f64> = images.iter().map(|&pixel| pixel.into()).collect();
        let taps: Vec<f64> = match &self.taps {
            Taps::Matrix(taps) => taps.iter().map(|&tap| tap.into()).collect(),
            Taps::Factors { row, column } => {
                let scaled = |&y: &f32| row.iter().map(move |&x| f64::from(x) * f64::from(y));
                column.iter().flat_map(scaled).collect()
            }
        };
        let (rows, columns) = (self.under_taps(0, height), self.under_taps(1, width));
        let result = |(image, y, x, channel): (usize, usize, usize, usize)| {
            let (ys, xs) = (&rows[y][..], &columns[x][..]);
            if self.border == Border::Undefined && (ys.contains(&None) || xs.contains(&None)) {
                return None;
            }
            let (mut sum, mut magnitude, mut tap) = (0.0, 0.0, &taps[..]);
            for y in ys {
                for x in xs {
                    let term = tap[0]
                        * match (y, x) {
                            (Some(y), Some(x)) => {
                                images[((image * height + y) * width + x) * channels + channel]
                            }
                            _ => self.constant[channel],
                        };
                    (sum, magnitude, tap) = (sum + term, magnitude + term.abs(), &tap[1..]);
                }
            }
            let [gain, delta, epsilon] = [self.gain, self.delta, f32::EPSILON].map(f64::from);
            // Rounding errors add up like a random walk.
            let roundings = 2.0 + (taps.len() as f64).sqrt();
            Some(Exact {
                value: sum * gain + delta,
                error: roundings * epsilon * (magnitude * gain.abs() + delta.abs()),
            })
        };
        ndarray::indices(shape).into_iter().map(result).collect()
    }

    /// For each output position along an axis, the input position under each tap.
    fn under_taps(&self, axis: usize, len: usize) -> Vec<Vec<Option<usize>>> {
        let direction = if self.flipped { -1 } else { 1 };
        let under = |at: usize, tap: usize| {
            source_of(
                &self.border,
                at as i64 + direction * (tap as i64 - self.anchor[axis] as i64),
                len,
            )
        };
        (0..len).map(|at| (0..self.size[axis]).map(|tap| under(at, tap)).collect()).collect()
    }
}
