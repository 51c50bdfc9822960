//! What a fused filter computes, in plain loops over `f64`.

use crate::border::reference::source_of;
use fastrand::Rng;
use ndarray::{Array2, Array4, Axis};
use selvedge::{Border, Filter};
use std::ops::Range;

/// `[images, channels, height, width]`
pub type Images = Array4<f64>;

/// Small whole taps, whose sums are exact in any order.
#[derive(Debug)]
pub struct Taps {
    matrix: Array2<f64>,
    factors: Option<[Vec<f32>; 2]>,
    anchor: [usize; 2],
    is_flipped: bool,
    /// For each plane.
    gains: Vec<f32>,
    delta: f32,
}

impl Taps {
    /// None is zero, so each pixel of the window shows, and so does a NaN.
    pub fn random(rng: &mut Rng, size: [usize; 2], is_matrix: bool, planes: usize) -> Self {
        let mut tap = || [-2.0f32, -1.0, 1.0, 2.0][rng.usize(..4)];
        let factors = (!is_matrix).then(|| size.map(|len| Vec::from_iter((0..len).map(|_| tap()))));
        let matrix = Array2::from_shape_fn(size, |(y, x)| match &factors {
            Some([column, row]) => f64::from(column[y] * row[x]),
            None => tap().into(),
        });
        let is_scaled = rng.u8(..3) == 0;
        let gains = (0..planes)
            .map(|_| if is_scaled { [0.25, -0.5, 1.0][rng.usize(..3)] } else { 1.0 })
            .collect();
        let delta = if is_scaled { rng.i8(..).into() } else { 0.0 };
        Self {
            matrix,
            factors,
            anchor: size.map(|len| len / 2),
            is_flipped: rng.u8(..4) == 0,
            gains,
            delta,
        }
    }

    pub fn anchored_anywhere(self, rng: &mut Rng) -> Self {
        Self { anchor: self.size().map(|len| rng.usize(..len)), ..self }
    }

    fn size(&self) -> [usize; 2] {
        self.matrix.dim().into()
    }

    pub fn filter(&self) -> Filter {
        let filter = match &self.factors {
            Some([column, row]) => Filter::separable(column, row),
            None => Filter::from_slice(
                &Vec::from_iter(self.matrix.iter().map(|&tap| tap as f32)),
                self.size(),
            ),
        };
        filter
            .unwrap()
            .anchor(self.anchor)
            .flipped(self.is_flipped)
            .channel_gains(&self.gains)
            .delta(self.delta)
    }

    /// How far from the output a tap lies, along an axis.
    fn offset(&self, axis: usize, tap: usize) -> i64 {
        (tap as i64 - self.anchor[axis] as i64) * if self.is_flipped { -1 } else { 1 }
    }
}

/// The closures, on the channels of all images together.
pub struct Closures {
    pub prologue: fn(&[f64]) -> Vec<f64>,
    /// From a pixel and each set's sums.
    pub epilogue: fn(&[f64], &[Vec<f64>]) -> Vec<f64>,
}

/// The rows and the columns of the outputs that are defined.
pub fn valid_region(sets: &[Taps], border: &Border, size: [usize; 2]) -> [Range<usize>; 2] {
    [0, 1].map(|axis| {
        let is_valid = |at: &usize| {
            let mut offsets =
                sets.iter().flat_map(|set| (0..set.size()[axis]).map(|tap| set.offset(axis, tap)));
            *border != Border::Undefined
                || offsets.all(|offset| (0..size[axis] as i64).contains(&(*at as i64 + offset)))
        };
        let first = (0..size[axis]).find(is_valid).unwrap_or(0);
        first..first + (0..size[axis]).filter(is_valid).count()
    })
}

/// The channels of all outputs, before they are rounded. `constant` is a pixel of the border.
pub fn filter(
    closures: &Closures,
    sets: &[Taps],
    (border, constant): (&Border, &[f64]),
    inputs: &Images,
    channels: usize,
) -> Images {
    let (images, _, height, width) = inputs.dim();
    let planes = inputs.map_axis(Axis(1), |pixel| (closures.prologue)(&pixel.to_vec()));
    let outside = (closures.prologue)(constant);
    let mut outputs = Images::zeros([images, channels, height, width]);
    for (image, y, x) in ndarray::indices([images, height, width]) {
        let sums = sets.iter().map(|set| {
            let mut sums = vec![0.0; outside.len()];
            for ((j, i), tap) in set.matrix.indexed_iter() {
                let row = source_of(border, y as i64 + set.offset(0, j), height);
                let column = source_of(border, x as i64 + set.offset(1, i), width);
                let own =
                    row.zip(column).map_or(&outside, |(row, column)| &planes[[image, row, column]]);
                sums.iter_mut().zip(own).for_each(|(sum, plane)| *sum += tap * plane);
            }
            sums.iter()
                .zip(&set.gains)
                .map(|(sum, &gain)| sum * f64::from(gain) + f64::from(set.delta))
                .collect()
        });
        let pixel = inputs.slice(ndarray::s![image, .., y, x]).to_vec();
        for (channel, value) in
            (closures.epilogue)(&pixel, &Vec::from_iter(sums)).into_iter().enumerate()
        {
            outputs[[image, channel, y, x]] = value;
        }
    }
    outputs
}
