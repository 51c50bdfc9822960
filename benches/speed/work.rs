//! What a case computes. Our side and the peer both read their sizes from here.

use crate::{
    images::{Edge, Images},
    taps::Taps,
};
use selvedge::{ElementType, Method};
use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Filter(Filter),
    Pad(Pad),
    Transpose(Transpose),
    Scatter(Scatter),
    Gemm(Gemm),
    Closure(Closure),
    /// The host's time for one call of a small convolution.
    Launch,
}

/// A `Filter` or a `Convolution`, as its taps say.
#[derive(Clone, Copy, Debug)]
pub struct Filter {
    pub images: Images,
    pub output: ElementType,
    pub taps: Taps,
    /// Rows and columns of taps.
    pub kernel: [usize; 2],
    pub border: Edge,
    pub method: Method,
    pub allows_fourier: bool,
}

/// A `Pad`, or a `FillBorder`.
#[derive(Clone, Copy, Debug)]
pub struct Pad {
    pub images: Images,
    /// The rows added above and below, and the columns added on each side.
    pub widths: [usize; 2],
    pub border: Edge,
    pub is_in_place: bool,
    /// The output's rows start on multiples of 128 pixels.
    pub is_pitched: bool,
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
            Self::Filter(Filter { images, output, .. }) => {
                images.len() * (images.element.size() + output.size())
            }
            Self::Pad(work @ Pad { images, is_in_place, .. }) => {
                let added = work.padded().len() - images.len();
                images.element.size() * (added + 2 * images.len() * usize::from(!is_in_place))
            }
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

impl Pad {
    pub fn padded(&self) -> Images {
        let size = [0, 1].map(|axis| self.images.size[axis] + 2 * self.widths[axis]);
        Images { size, offset: 0, ..self.images }
    }

    /// The pixels from one row of the output to the next.
    pub fn pitch(&self) -> usize {
        self.padded().size[1].next_multiple_of(if self.is_pitched { 128 } else { 1 })
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by = |shape: &[usize]| shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×");
        match *self {
            Self::Filter(Filter { images, output, taps, kernel, allows_fourier, .. }) => {
                write!(f, "{} {}", by(&kernel), taps.in_words())?;
                if output != images.element {
                    write!(f, " to {output}")?;
                }
                write!(f, ", {images}{}", if allows_fourier { ", Fourier allowed" } else { "" })
            }
            Self::Pad(Pad { images, widths, is_in_place, .. }) => {
                let kind = if is_in_place { "Fill a border of" } else { "Pad by" };
                write!(f, "{kind} {}, {images}", by(&widths))
            }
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
