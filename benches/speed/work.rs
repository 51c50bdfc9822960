//! What a case computes. Our side and the peer both read their sizes from here.

use selvedge::ElementType;
use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Convolve(Convolve),
    Filter(Filter),
    Pad(Pad),
    Transpose(Transpose),
    Scatter(Scatter),
    Gemm(Gemm),
    Closure(Closure),
    /// The host's time for one call of a small convolution.
    Launch,
}

/// An integer convolution of `u8` images, with the automatic scale and a replicated border.
#[derive(Clone, Copy, Debug)]
pub struct Convolve {
    pub batch: usize,
    /// Height and width.
    pub size: [usize; 2],
    /// Pixels at the start of each row, of the input and the output, that are outside the image.
    pub offset: usize,
    /// Interleaved.
    pub channels: usize,
    /// Rows and columns.
    pub kernel: [usize; 2],
    pub taps: Taps,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taps {
    /// Random, from -10 to 49.
    Small,
    /// Random, over all of `i16`.
    Wide,
    /// The 3x3 derivative down the rows. The output is `i16`; with the others it is `u8`.
    Sobel,
    /// The product of two rows of Pascal's triangle.
    Binomial,
    /// A box blur.
    Ones,
}

/// A square float filter of one dense, square, grey image, with a replicated border.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    /// Of the input and the output: `u8` or `f32`.
    pub element: ElementType,
    pub side: usize,
    /// Taps along each axis.
    pub kernel: usize,
    /// A separable Gaussian, rather than random taps.
    pub is_gaussian: bool,
}

/// A replicated border around a dense, square `u8` image.
#[derive(Clone, Copy, Debug)]
pub struct Pad {
    pub side: usize,
    /// The pixels added on each side.
    pub width: usize,
}

/// A dense copy of a transposed square `f32` matrix.
#[derive(Clone, Copy, Debug)]
pub struct Transpose {
    pub side: usize,
}

/// An `f32` scatter with random `i64` indices, out of place.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    pub data: &'static [usize],
    /// As `updates`, or with a last axis of 1 that is broadcast.
    pub indices: &'static [usize],
    pub updates: &'static [usize],
    pub axis: usize,
    pub reduction: Reduction,
    pub is_deterministic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    None,
    Add,
    Max,
}

/// A batch of products of dense square matrices.
#[derive(Clone, Copy, Debug)]
pub struct Gemm {
    pub element: ElementType,
    pub batch: usize,
    pub side: usize,
}

/// A user's closure over dense tensors.
#[derive(Clone, Copy, Debug)]
pub struct Closure {
    pub function: Function,
    pub shape: &'static [usize],
    /// Those that are summed over.
    pub axes: &'static [isize],
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    /// The root of the sum of the squares of two `i16`, as `f32`.
    Magnitude,
    /// A weighted mean of two `u8`.
    Blend,
    /// A `u8`, less the mean of its channel, scaled, as `f16`.
    Normalise,
    /// Of `f32`.
    SumOfSquares,
    /// As `u32`.
    SumOfBytes,
}

impl Closure {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn result_shape(&self) -> Vec<usize> {
        let kept = (0..).zip(self.shape).filter(|(axis, _)| !self.axes.contains(axis));
        kept.map(|(_, &len)| len).collect()
    }

    /// In words, and the bytes of its inputs at one position and of one result.
    fn describe(&self) -> (&'static str, usize, usize) {
        match self.function {
            Function::Magnitude => ("Closure: magnitude of two i16 as f32", 4, 4),
            Function::Blend => ("Closure: blend of two u8", 2, 1),
            Function::Normalise => ("Closure: u8 less its channel's mean as f16", 1, 2),
            Function::SumOfSquares => ("Closure and sum: squares of f32", 4, 4),
            Function::SumOfBytes => ("Closure and sum: u8 as u32", 1, 4),
        }
    }
}

impl Work {
    /// The fewest bytes that it must read and write.
    pub fn bytes(&self) -> usize {
        let len = |shape: &[usize]| shape.iter().product::<usize>();
        match self {
            Self::Convolve(work) => work.len() * if work.taps == Taps::Sobel { 3 } else { 2 },
            Self::Filter(work) => 2 * work.side.pow(2) * work.element.size(),
            Self::Pad(work) => work.side.pow(2) + work.padded_side().pow(2),
            Self::Transpose(work) => 8 * work.side.pow(2),
            Self::Scatter(work) => 8 * (len(work.data) + len(work.indices)) + 4 * len(work.updates),
            Self::Gemm(work) => 3 * work.batch * work.side.pow(2) * work.element.size(),
            Self::Closure(work) => {
                let (_, input, result) = work.describe();
                input * work.len() + result * len(&work.result_shape())
            }
            Self::Launch => 0,
        }
    }
}

impl Convolve {
    /// A square matrix over one dense, square, grey image.
    pub fn square(side: usize, kernel: usize, taps: Taps) -> Self {
        Self { batch: 1, size: [side; 2], offset: 0, channels: 1, kernel: [kernel; 2], taps }
    }

    /// The elements of the input, and of the output.
    pub fn len(&self) -> usize {
        self.batch * self.size[0] * self.size[1] * self.channels
    }

    /// The matrix, row-major. It is the same on every call.
    pub fn coefficients(&self) -> Vec<i16> {
        let [rows, columns] = self.kernel;
        let mut rng = fastrand::Rng::with_seed(1);
        let tap = |index: usize| match self.taps {
            Taps::Small => rng.i16(-10..50),
            Taps::Ones => 1,
            Taps::Wide => rng.i16(..),
            Taps::Sobel => [-1, -2, -1, 0, 0, 0, 1, 2, 1][index],
            Taps::Binomial => binomial(rows)[index / columns] * binomial(columns)[index % columns],
        };
        (0..rows * columns).map(tap).collect()
    }
}

/// The row of Pascal's triangle that has `len` entries.
pub fn binomial(len: usize) -> Vec<i16> {
    let mut row = vec![1; len];
    for k in 1..len {
        row[k] = row[k - 1] * (len - k) as i16 / k as i16;
    }
    row
}

impl Pad {
    pub fn padded_side(&self) -> usize {
        self.side + 2 * self.width
    }

    /// The distance between rows of the output.
    pub fn pitch(&self) -> usize {
        self.padded_side().next_multiple_of(128)
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by = |shape: &[usize]| shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×");
        match *self {
            Self::Convolve(Convolve { batch, size, channels, kernel, taps, .. }) => {
                let taps = match taps {
                    Taps::Small => "convolution",
                    Taps::Wide => "convolution with 16-bit taps",
                    Taps::Sobel => "Sobel to i16",
                    Taps::Binomial => "binomial blur",
                    Taps::Ones => "box blur",
                };
                let mut shape = vec![batch, size[0], size[1], channels];
                shape.retain(|&len| len > 1);
                write!(f, "{} {taps}, {} u8", by(&kernel), by(&shape))
            }
            Self::Filter(Filter { element, side, kernel, is_gaussian }) => {
                let kind = if is_gaussian { "Gaussian" } else { "float filter" };
                write!(f, "{kernel}×{kernel} {kind}, {side}×{side} {element}")
            }
            Self::Pad(Pad { side, width }) => write!(f, "Pad by {width}, {side}×{side} u8"),
            Self::Transpose(Transpose { side }) => write!(f, "Transpose, {side}×{side} f32"),
            Self::Scatter(Scatter { data, updates, axis, reduction, is_deterministic, .. }) => {
                let kind = if is_deterministic { "Deterministic scatter" } else { "Scatter" };
                let reduction = match reduction {
                    Reduction::None => "",
                    Reduction::Add => "-add",
                    Reduction::Max => "-max",
                };
                write!(f, "{kind}{reduction} on axis {axis}, {} into {} f32", by(updates), by(data))
            }
            Self::Gemm(Gemm { element, batch, side }) => {
                write!(f, "{batch} products of {side}×{side} {element} matrices")
            }
            Self::Closure(work @ Closure { shape, axes, .. }) => {
                write!(f, "{}, {}", work.describe().0, by(shape))?;
                if axes.is_empty() { Ok(()) } else { write!(f, " over axes {axes:?}") }
            }
            Self::Launch => f.write_str("Host time a call, 3×3 convolution, 64×64 u8"),
        }
    }
}
