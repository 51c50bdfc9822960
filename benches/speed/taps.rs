//! The kinds of taps that cases filter with. Each gives the same values on every call.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taps {
    /// Sigma is usually the size over 6.3, so the taps are not multiples of a power of two.
    Gaussian,
    Box,
    /// Random, a quarter of them negative, with a sum near 1.
    Matrix,
    /// Two factors, each as random as a `Matrix`.
    Factors,
    /// The first derivative down the rows.
    Sobel,
    /// A matrix of random integers, from -10 to 49.
    Conv,
    /// The same, over all of `i16`.
    ConvWide,
    /// Two factors of random integers, from -10 to 49.
    ConvFactors,
    /// The product of two rows of Pascal's triangle, as a matrix.
    ConvBinomial,
    /// A matrix of ones.
    ConvBox,
    /// As `Sobel`, as a matrix.
    ConvSobel,
    /// A `Gaussian` in whole 256ths, as OpenCV has it for `u8`.
    OpencvGaussian,
    /// A binomial of 5x5, with a stride of 2.
    PyrDown,
}

pub enum Values {
    /// Row-major.
    Matrix(Vec<f64>),
    /// Vertical and horizontal.
    Factors([Vec<f64>; 2]),
}

impl Taps {
    /// Each kind, its name on the command line, and its name in reports.
    pub const ALL: [(Self, &str, &str); 13] = [
        (Self::Gaussian, "gaussian", "Gaussian"),
        (Self::Box, "box", "box blur"),
        (Self::Matrix, "matrix", "float filter"),
        (Self::Factors, "factors", "separable float filter"),
        (Self::Sobel, "sobel", "float Sobel"),
        (Self::Conv, "conv", "convolution"),
        (Self::ConvWide, "conv_wide", "convolution with 16-bit taps"),
        (Self::ConvFactors, "conv_factors", "separable convolution"),
        (Self::ConvBinomial, "conv_binomial", "binomial blur"),
        (Self::ConvBox, "conv_box", "integer box blur"),
        (Self::ConvSobel, "conv_sobel", "Sobel"),
        (Self::OpencvGaussian, "opencv_gaussian", "Gaussian with OpenCV's bits"),
        (Self::PyrDown, "pyr_down", "pyrDown with OpenCV's bits"),
    ];

    pub fn in_words(self) -> &'static str {
        Self::ALL.iter().find(|(taps, ..)| *taps == self).map_or("", |(.., words)| words)
    }

    /// Whether they are for a `Convolution`, with its automatic scale, and not for a `Filter`.
    pub fn are_integers(self) -> bool {
        !matches!(self, Self::Gaussian | Self::Box | Self::Matrix | Self::Factors | Self::Sobel)
    }

    /// Whether they have no factors.
    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix | Self::Conv | Self::ConvWide)
    }

    /// `sigmas` are for Gaussians, and `seed` is for random taps.
    pub fn values(self, size: [usize; 2], sigmas: [f64; 2], seed: u64) -> Values {
        let gaussians = || [0, 1].map(|axis| gaussian(size[axis], sigmas[axis]));
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut random = |len: usize| {
            let tap = |_| match self {
                Self::Conv | Self::ConvFactors => f64::from(rng.i16(-10..50)),
                Self::ConvWide => rng.i16(..).into(),
                _ => ((4.0 * rng.f32() - 1.0) / len as f32).into(),
            };
            (0..len).map(tap).collect()
        };
        Values::Factors(match self {
            Self::Matrix | Self::Conv | Self::ConvWide => {
                return Values::Matrix(random(size[0] * size[1]));
            }
            Self::Factors | Self::ConvFactors => size.map(random),
            Self::Gaussian => gaussians(),
            Self::OpencvGaussian => gaussians().map(in_256ths),
            Self::Box => size.map(|len| vec![1.0 / len as f64; len]),
            Self::ConvBox => size.map(|len| vec![1.0; len]),
            Self::ConvBinomial | Self::PyrDown => size.map(binomial),
            Self::Sobel | Self::ConvSobel => [derivative(size[0]), binomial(size[1])],
        })
    }
}

impl Values {
    /// The factors, or the matrix and nothing.
    pub fn parts(&self) -> [&[f64]; 2] {
        match self {
            Self::Matrix(taps) => [taps, &[]],
            Self::Factors([column, row]) => [column, row],
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        let parts = match self {
            Self::Matrix(taps) => std::slice::from_mut(taps),
            Self::Factors(factors) => factors,
        };
        parts.iter_mut().flatten()
    }

    /// Row-major.
    pub fn matrix(&self) -> Vec<f64> {
        match self {
            Self::Matrix(taps) => taps.clone(),
            Self::Factors([column, row]) => {
                column.iter().flat_map(|y| row.iter().map(move |x| x * y)).collect()
            }
        }
    }

    /// The sum of `term` over the matrix, for a `term` that keeps products.
    pub fn sum(&self, term: fn(f64) -> f64) -> f64 {
        let sum = |taps: &Vec<f64>| taps.iter().copied().map(term).sum::<f64>();
        match self {
            Self::Matrix(taps) => sum(taps),
            Self::Factors(factors) => factors.iter().map(sum).product(),
        }
    }
}

pub fn sigma(len: usize) -> f64 {
    len as f64 / 6.3
}

pub fn floats(taps: &[f64]) -> Vec<f32> {
    taps.iter().map(|&tap| tap as f32).collect()
}

pub fn integers(taps: &[f64]) -> Result<Vec<i16>, &'static str> {
    taps.iter().map(|&tap| i16::try_from(tap as i64).map_err(|_| "a tap is past i16")).collect()
}

fn gaussian(len: usize, sigma: f64) -> Vec<f64> {
    let bell = |at: usize| (-0.5 * ((at as f64 - (len / 2) as f64) / sigma).powi(2)).exp();
    let sum: f64 = (0..len).map(bell).sum();
    (0..len).map(|at| bell(at) / sum).collect()
}

/// From the ends inward, each tap hands its rounding error to the next. The centre makes up 256.
fn in_256ths(mut taps: Vec<f64>) -> Vec<f64> {
    let (len, mut error, mut rest) = (taps.len(), 0.0, 256.0);
    for at in 0..len / 2 {
        let exact = 256.0 * taps[at] + error;
        let whole = exact.round_ties_even();
        (taps[at], taps[len - 1 - at]) = (whole, whole);
        (error, rest) = (exact - whole, rest - 2.0 * whole);
    }
    taps[len / 2] = rest;
    taps
}

/// The row of Pascal's triangle that has `len` entries.
fn binomial(len: usize) -> Vec<f64> {
    let mut row = vec![1.0; len];
    for k in 1..len {
        row[k] = row[k - 1] * (len - k) as f64 / k as f64;
    }
    row
}

fn derivative(len: usize) -> Vec<f64> {
    let padded = [&[0.0], &binomial(len - 1)[..], &[0.0]].concat();
    padded.windows(2).map(|pair| pair[0] - pair[1]).collect()
}
