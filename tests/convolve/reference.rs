//! The definition of the convolution, a pixel at a time.

use selvedge::{Border, Convolution, Rounding};

pub fn quotient(sum: i64, scale: u64, rounding: Rounding) -> i64 {
    let (sum, scale) = (i128::from(sum), i128::from(scale));
    let half_up = (2 * sum + scale).div_euclid(2 * scale);
    let is_tie = (2 * sum + scale) % (2 * scale) == 0;
    let rounded = match rounding {
        Rounding::TowardZero => sum / scale,
        Rounding::HalfEven if is_tie && half_up % 2 != 0 => half_up - 1,
        _ => half_up,
    };
    rounded as i64
}

#[derive(Clone, Debug)]
pub enum Taps {
    Matrix(Vec<i16>),
    Factors { row: Vec<i16>, column: Vec<i16> },
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub taps: Taps,
    pub size: [usize; 2],
    pub anchor: [usize; 2],
    pub flipped: bool,
    pub scale: u64,
    pub rounding: Rounding,
    pub border: Border,
    /// The channels of `border`, if it is a constant.
    pub constant: [u8; 4],
}

impl Spec {
    pub fn convolution(&self) -> Convolution {
        let convolution = match &self.taps {
            Taps::Matrix(taps) => Convolution::from_slice(taps, self.size),
            Taps::Factors { row, column } => Convolution::separable(column, row),
        };
        convolution
            .unwrap()
            .anchor(self.anchor)
            .flipped(self.flipped)
            .scale(self.scale)
            .rounding(self.rounding)
            .border(self.border.clone())
    }

    /// The unsaturated results for one interleaved image; `None` where they are undefined.
    pub fn apply(&self, image: &[u8], [height, width, channels]: [usize; 3]) -> Vec<Option<i64>> {
        let taps: Vec<i64> = match &self.taps {
            Taps::Matrix(taps) => taps.iter().map(|&tap| tap.into()).collect(),
            Taps::Factors { row, column } => column
                .iter()
                .flat_map(|&y| row.iter().map(move |&x| i64::from(x) * i64::from(y)))
                .collect(),
        };
        let scale = if self.scale == 0 {
            taps.iter().sum::<i64>().unsigned_abs().max(1)
        } else {
            self.scale
        };
        // For each output position along an axis, the input position under each tap.
        let under = |axis: usize, len: usize| -> Vec<Vec<Option<usize>>> {
            let direction = if self.flipped { -1 } else { 1 };
            let offsets =
                (0..self.size[axis]).map(|tap| direction * (tap as i64 - self.anchor[axis] as i64));
            (0..len as i64)
                .map(|at| {
                    offsets.clone().map(|offset| self.fold(at + offset, len as i64)).collect()
                })
                .collect()
        };
        let (rows, columns) = (under(0, height), under(1, width));
        let mut results = Vec::new();
        for (ys, xs) in rows.iter().flat_map(|ys| columns.iter().map(move |xs| (ys, xs))) {
            let defined =
                self.border != Border::Undefined || ys.iter().chain(xs).all(Option::is_some);
            for channel in 0..channels {
                let (mut sum, mut tap) = (0, 0);
                for y in ys {
                    for x in xs {
                        let pixel = match (y, x) {
                            (Some(y), Some(x)) => image[(y * width + x) * channels + channel],
                            _ => self.constant[channel],
                        };
                        sum += taps[tap] * pixel as i64;
                        tap += 1;
                    }
                }
                results.push(defined.then_some(quotient(sum, scale, self.rounding)));
            }
        }
        results
    }

    /// Steps a position back toward the image until it is inside.
    fn fold(&self, mut at: i64, len: i64) -> Option<usize> {
        while !(0..len).contains(&at) {
            at = match self.border {
                Border::Replicate => at.clamp(0, len - 1),
                Border::Reflect if at < 0 => -at - 1,
                Border::Reflect => 2 * len - 1 - at,
                Border::Reflect101 if len == 1 => 0,
                Border::Reflect101 if at < 0 => -at,
                Border::Reflect101 => 2 * len - 2 - at,
                Border::Wrap => at - len * at.signum(),
                _ => return None,
            };
        }
        Some(at as usize)
    }
}
