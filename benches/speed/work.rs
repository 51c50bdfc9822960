//! What a case computes. Our side and the peer both read their sizes from here.

use crate::{
    cast::Cast,
    filter::Filter,
    fused::Fused,
    gemm::Gemm,
    images::{Edge, Images},
    spread::Spread,
};
use selvedge::{ElementType, Reduce};
use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Filter(Filter),
    Fused(Fused),
    Pad(Pad),
    Transpose(Transpose),
    Cast(Cast),
    Scatter(Scatter),
    Gemm(Gemm),
    Closure(Closure),
    /// The host's time for one call of a small convolution.
    Launch,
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

/// Work by `i64` indices. In each of `width` lanes, `count` updates meet `targets` elements.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    pub operation: Operation,
    pub element: ElementType,
    pub count: usize,
    pub width: usize,
    pub targets: usize,
    pub spread: Spread,
    pub reduce: Reduce,
    pub is_in_place: bool,
    pub is_deterministic: bool,
    pub forces_sort: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `Scatter::rows`.
    Rows,
    /// `Scatter::along(0)`, with one index a row as a broadcast view.
    Broadcast,
    /// `Scatter::along(0)`, with an index for each element.
    Columns,
    /// The same along the last axis, so that the lanes are rows.
    Last,
    /// `ScatterNd` of rows, by tuples of two.
    Nd,
    /// `Gather::rows`, which reads the targets.
    Gather,
    /// `GroupReduce` of rows. This and the following have their grouping made beforehand.
    Group,
    /// `GroupReduce` of weighted rows, gathered at random from a table of the output's shape.
    Spmm,
    /// `GroupSoftmax`.
    Softmax,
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
            Self::Filter(work) => work.bytes(),
            Self::Fused(work) => work.bytes(),
            Self::Pad(work @ Pad { images, is_in_place, .. }) => {
                let added = work.padded().len() - images.len();
                images.element.size() * (added + 2 * images.len() * usize::from(!is_in_place))
            }
            Self::Transpose(work) => 8 * work.side.pow(2),
            Self::Cast(work) => len(work.shape()) * (work.from.size() + work.to.size()),
            Self::Scatter(work @ Scatter { count, width, targets, .. }) => {
                let (many, few) = (count * width, targets * width);
                let elements = match work.operation {
                    Operation::Gather | Operation::Group => many + few,
                    Operation::Spmm => count + 2 * few,
                    Operation::Softmax => 2 * many,
                    _ => many + 2 * few,
                };
                let sources = if work.operation == Operation::Spmm { *count } else { 0 };
                work.element.size() * elements + 8 * (len(&work.index_shape()) + sources)
            }
            Self::Gemm(work) => work.elements() * work.element.size(),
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

impl Operation {
    pub fn is_scatter(self) -> bool {
        matches!(self, Self::Rows | Self::Broadcast | Self::Columns | Self::Last | Self::Nd)
    }
}

impl Scatter {
    pub fn axis(&self) -> usize {
        (self.operation == Operation::Last && self.width > 1).into()
    }

    pub fn lanes_share_indices(&self) -> bool {
        !matches!(self.operation, Operation::Columns | Operation::Last)
    }

    /// Of a tensor with `len` elements in each lane. One lane makes it flat.
    pub fn shape(&self, len: usize) -> Vec<usize> {
        let mut shape = if self.width > 1 { vec![self.width] } else { Vec::new() };
        shape.insert(self.axis(), len);
        shape
    }

    pub fn data_shape(&self) -> Vec<usize> {
        let shape = self.shape(self.targets);
        if self.operation == Operation::Nd { [&self.grid(), &shape[1..]].concat() } else { shape }
    }

    /// As they are stored.
    pub fn index_shape(&self) -> Vec<usize> {
        match self.operation {
            Operation::Columns | Operation::Last => self.shape(self.count),
            Operation::Broadcast if self.width > 1 => vec![self.count, 1],
            Operation::Nd => vec![self.count, 2],
            _ => vec![self.count],
        }
    }

    /// The targets as two axes for tuples, as near to a square as divides them.
    pub fn grid(&self) -> [usize; 2] {
        let divides = |&columns: &usize| self.targets.is_multiple_of(columns);
        let columns = (1..=self.targets.isqrt()).rfind(divides).unwrap_or(1);
        [self.targets / columns, columns]
    }

    /// Small enough for the emulator. Odd widths stay odd.
    pub fn shrunk(self) -> Self {
        let width = self.width.min(128 + self.width % 16);
        let count = self.count.min((4096 / width).max(64));
        Self { width, count, targets: self.targets.min(count.div_ceil(4)), ..self }
    }
}

fn by(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×")
}

impl fmt::Display for Scatter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { element, count, targets, reduce, .. } = *self;
        let (many, few) = (by(&self.shape(count)), by(&self.data_shape()));
        let kind = if self.is_deterministic { "Deterministic scatter" } else { "Scatter" };
        let kind = if reduce == Reduce::None { kind.into() } else { format!("{kind}-{reduce}") };
        match self.operation {
            Operation::Rows => write!(f, "{kind} of rows, {many} into {few}"),
            Operation::Nd => write!(f, "{kind} by tuples, {many} into {few}"),
            Operation::Broadcast | Operation::Columns | Operation::Last => {
                write!(f, "{kind} on axis {}, {many} into {few}", self.axis())
            }
            Operation::Gather => write!(f, "Gather of {count} rows from {few}"),
            Operation::Group => write!(f, "Grouped {reduce}, {many} into {few}"),
            Operation::Spmm => write!(f, "Gather, weigh and {reduce}, {count} edges on {few}"),
            Operation::Softmax => write!(f, "Softmax in {targets} groups, {many}"),
        }?;
        write!(f, " {element}")?;
        if self.spread != Spread::Uniform {
            write!(f, ", {}", self.spread)?;
        }
        f.write_str(if self.forces_sort { ", by a forced sort" } else { "" })
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Filter(work) => write!(f, "{work}"),
            Self::Fused(work) => write!(f, "{work}"),
            Self::Pad(Pad { images, widths, is_in_place, .. }) => {
                let kind = if is_in_place { "Fill a border of" } else { "Pad by" };
                write!(f, "{kind} {}, {images}", by(&widths))
            }
            Self::Transpose(Transpose { side }) => write!(f, "Transpose, {side}×{side} f32"),
            Self::Cast(work) => write!(f, "{work}"),
            Self::Scatter(work) => write!(f, "{work}"),
            Self::Gemm(work) => write!(f, "{work}"),
            Self::Closure(work @ Closure { shape, axes, .. }) => {
                write!(f, "{}, {}", work.describe().0, by(shape))?;
                if axes.is_empty() { Ok(()) } else { write!(f, " over axes {axes:?}") }
            }
            Self::Launch => f.write_str("Host time a call, 3×3 convolution, 64×64 u8"),
        }
    }
}
