//! A correlation in the terms of the tile kernels.

use crate::{
    ElementType::{self, F32},
    ops::{
        correlate::{
            lower::{fill, own_strides, plane_strides},
            problem::{Correlation, PerPlane, Taps, window},
        },
        image::Step,
    },
    tensor::{MergedAxes, RawView},
};
use selvedge_device::correlate::{
    Window,
    kernels::{CHANNELS, DOTS, FACTORS, MATRIX, VOLUME},
    policy::{DOT_WORDS, MAX_DEPTH_TAPS, MAX_TILE_STRIDE},
    tile::{IMAGE_AXES, Params, Strided, Widening},
};
use selvedge_kernel::{Global, Kernel, block::tile::Edge, offsets::LAUNCH_POSITIONS};

/// A third factor, which makes volumes of a correlation's planes.
#[derive(Clone, Copy)]
pub(crate) struct Deep<'a> {
    /// The axis of the planes that it runs along. The input and the output may differ in its length.
    pub axis: usize,
    /// One row, which all planes share, as they share the other factors.
    pub taps: RawView<'a>,
    /// With a stride of 1.
    pub step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Factors,
    Volume,
    Matrix,
    Channels,
    /// The words that a quad reads.
    Dots(u32),
}

impl Kind {
    /// Whether a cell is 8 rows of a quad, which goes straight to the output.
    pub fn is_tall(self) -> bool {
        matches!(self, Self::Channels | Self::Dots(_))
    }
}

pub(super) struct Work {
    pub kind: Kind,
    pub widening: Widening,
    pub is_scaled: bool,
    /// The most taps between carries, if its sums are long.
    pub carry_taps: Option<u32>,
    /// What the column's taps and the row's are multiplied by in shared memory.
    pub tap_scales: [f32; 2],
    pub input: Strided,
    pub output: Strided,
    /// The column and the row, or else a matrix twice.
    pub taps: [Strided; 2],
    pub scaling: Strided,
    pub constants: Global<u8>,
    /// The lengths of the images' axes, the fastest first.
    pub images: [u32; IMAGE_AXES],
    pub channels: u32,
    pub windows: [Window; 2],
    /// One slice and one tap, unless it is a volume.
    pub depth: Window,
    pub depth_taps: Strided,
    /// From one slice to the next, in the input and in the output.
    pub depth_strides: [i64; 2],
}

impl Work {
    /// `None` if no tile kernel takes it.
    pub fn new(problem: &Correlation<'_>, deep: Option<Deep<'_>>) -> Option<Self> {
        let Correlation { input, output, constant, scaling, .. } = *problem;
        let (shape, rank) = (output.layout.shape(), problem.plane_rank());
        let depth_axis = deep.map(|deep| deep.axis);
        let is_small = |len: usize| len <= LAUNCH_POSITIONS;
        let rows = (0..=rank).filter(|&axis| Some(axis) != depth_axis).map(|axis| shape[axis]);
        let takes_steps = (0..2)
            .all(|axis| problem.steps[axis].stride <= MAX_TILE_STRIDE || shape[rank + axis] == 1);
        let fits = is_small(rows.product()) && shape.iter().copied().all(is_small);
        (problem.sum_type() == F32 && fits && takes_steps).then_some(())?;

        let carry_taps = problem.carry_taps();
        (carry_taps.is_none() || input.element == F32).then_some(())?;
        // Each with the axes that are its own.
        let (taps, own_axes) = match problem.taps {
            Taps::Matrix(matrix) => ([Some(matrix); 2], 2),
            Taps::Factors(factors) if carry_taps.is_none() => (factors, 1),
            // Only the kernel for a matrix carries, so a long factor becomes one.
            Taps::Factors([Some(line), None] | [None, Some(line)]) if deep.is_none() => {
                let mut shape = line.layout.shape().to_vec();
                shape.splice(shape.len() - 1.., problem.taps.size());
                ([Some(line.reshape(&shape).ok()?); 2], 2)
            }
            Taps::Factors(_) => return None,
        };
        let views = [
            (Some(input), 2),
            (Some(*output), 2),
            (taps[0], own_axes),
            (taps[1], own_axes),
            (scaling.view(), 0),
        ];
        let strides =
            views.map(|(view, own)| view.map_or([0; _], |view| plane_strides(&view, own, rank)));
        let is_interleaved = |axis: usize| {
            [0, 1].map(|side| strides[side][axis] == [input, *output][side].element.size() as i64)
        };
        let channel_axis = rank.checked_sub(1).filter(|&axis| {
            Some(axis) != depth_axis
                && (is_interleaved(axis) != [false; 2] || constant.view().is_some())
        });
        let axes =
            (0..rank).rev().filter(|&axis| ![channel_axis, depth_axis].contains(&Some(axis)));
        let images =
            MergedAxes::new(axes.map(|axis| (shape[axis], strides.map(|view| view[axis]))));
        (images.len() <= IMAGE_AXES).then_some(())?;
        let image_axis = |axis: usize| images.get(axis).copied().unwrap_or((1, [0; _]));

        let operand = |index: usize, fill: u64| match views[index] {
            (Some(view), own_axes) => Strided {
                images: std::array::from_fn(|axis| image_axis(axis).1[index]),
                channel_stride: channel_axis.map_or(0, |axis| strides[index][axis]),
                fill,
                ..unbatched(&view, own_axes)
            },
            (None, _) => filled(fill),
        };
        let fill_of = |values: PerPlane<'_>, element: ElementType| match values {
            PerPlane::All(bytes) => fill(bytes, element),
            PerPlane::Each(_) => 0,
        };
        let one = u64::from(1f32.to_bits());
        let mut work = Self {
            kind: if own_axes == 2 { Kind::Matrix } else { Kind::Factors },
            widening: widening(input.element, problem.known.are_moderate && own_axes == 1),
            is_scaled: !matches!(scaling, PerPlane::All(bytes) if bytes == bytemuck::cast::<_, [u8; 8]>([1f32, 0.0])),
            carry_taps,
            tap_scales: [1.0; 2],
            input: operand(0, fill_of(constant, input.element)),
            output: operand(1, 0),
            taps: [operand(2, one), operand(3, one)],
            scaling: Strided {
                strides: [0, F32.size() as i64],
                element: F32,
                ..operand(4, fill_of(scaling, ElementType::F64))
            },
            constants: constant.view().map_or(Global::at(0), |view| view.pointer()),
            images: std::array::from_fn(|axis| image_axis(axis).0 as u32),
            channels: channel_axis.map_or(1, |axis| shape[axis] as u32),
            windows: problem.windows(),
            depth: window(Step::from(0), [1, 1], 1),
            depth_taps: filled(one),
            depth_strides: [0; 2],
        };
        if let Some(Deep { axis, taps, step }) = deep {
            let lens = [input.layout.shape()[axis], shape[axis]];
            (taps.layout.len() <= MAX_DEPTH_TAPS).then_some(())?;
            (work.kind, work.depth) = (Kind::Volume, window(step, lens, taps.layout.len()));
            work.depth_taps = unbatched(&taps.flip(-1).ok()?, 1);
            work.depth_strides = [strides[0][axis], strides[1][axis]];
        } else if work.kind == Kind::Matrix && carry_taps.is_none() && work.has_quads() {
            work.kind = Kind::Channels;
        }
        work.windows.iter().chain([&work.depth]).all(is_within_reach).then_some(())?;
        let is_tiny = matches!(
            (work.widening, input.element),
            (Widening::TinyBytes, _) | (Widening::Placed, ElementType::U16)
        );
        if is_tiny {
            // Together they make 2^149.
            work.tap_scales = [100f32.exp2(), 49f32.exp2()];
        }
        if let Some((scale, words)) = problem.known.row_scale.zip(work.dot_words()) {
            (work.kind, work.tap_scales) = (Kind::Dots(words), [1.0 / scale, scale]);
        }
        Some(work)
    }

    /// The words that a quad of outputs reads, if dot products can make it and write it as it lies.
    fn dot_words(&self) -> Option<u32> {
        let (channels, across, output) = (self.channels, &self.windows[1], &self.output);
        let suits = (self.kind, self.widening) == (Kind::Factors, Widening::TinyBytes)
            && channels <= 4
            && [&self.input, output].into_iter().all(|side| self.is_dense(side, channels))
            && (across.outputs * channels).is_multiple_of(4)
            && alignment([self.row_bits(1)]) >= 4 * output.element_bytes;
        suits.then_some(())?;
        // A tile's first tap may lie at any byte of a word, but for the channels' own alignment.
        let first = |element: u32| {
            element / channels * across.stride as u32 * channels + element % channels
        };
        let spans = (0..channels).map(|quad| first(4 * quad + 3) - first(4 * quad));
        let bytes =
            4 - alignment([channels.into()]) + spans.max()? + (across.taps - 1) * channels + 1;
        DOT_WORDS.into_iter().find(|words| 4 * words >= bytes)
    }

    /// Whether a row of a chunk of so many channels is one dense run.
    pub fn is_dense(&self, operand: &Strided, channels: u32) -> bool {
        operand.strides[1] == (channels * operand.element_bytes).into()
            && (channels == 1 || channels == self.channels && is_interleaved(operand))
    }

    /// `None` for a volume of bytes whose taps are not moderate.
    pub fn kernel(&self) -> Option<&'static Kernel<Params>> {
        match self.kind {
            Kind::Factors => FACTORS.find(self.widening),
            Kind::Volume => VOLUME.find(self.widening),
            Kind::Matrix => MATRIX.find(self.widening),
            Kind::Channels => CHANNELS.find(self.widening),
            Kind::Dots(words) => DOTS.find(words),
        }
    }

    /// Whether the channels come in fours, side by side, and aligned in the output.
    fn has_quads(&self) -> bool {
        let (quad, pixel) = (4 * self.output.element_bytes, self.output.strides[1]);
        self.channels.is_multiple_of(4)
            && [&self.input, &self.output].into_iter().all(is_interleaved)
            && alignment([self.row_bits(1), pixel]) >= quad
    }

    /// A bit is set here if it may be in the address of a row's first channel, in the input or the output.
    pub fn row_bits(&self, side: usize) -> i64 {
        let operand = [&self.input, &self.output][side];
        let steps = [operand.data.address() as i64, operand.strides[0], self.depth_strides[side]];
        steps.into_iter().chain(operand.images).fold(0, |all, step| all | step)
    }

    /// In the order of the kernels' tables.
    pub fn weights(&self) -> [&Strided; 4] {
        [&self.taps[0], &self.taps[1], &self.scaling, &self.depth_taps]
    }

    pub fn image_count(&self) -> u32 {
        self.images.iter().product()
    }
}

/// The margin is for the rest of the last tile.
fn is_within_reach(window: &Window) -> bool {
    let span = i64::from(window.outputs) * window.stride + i64::from(window.taps);
    let farthest =
        window.origin.abs().saturating_add(span).max(window.len.saturating_mul(window.dilation));
    farthest < Edge::REACH - (1 << 20)
}

/// For a type that a correlation reads with sums in `f32`.
fn widening(element: ElementType, may_be_tiny: bool) -> Widening {
    match (element, may_be_tiny) {
        (ElementType::U8, true) => Widening::TinyBytes,
        (ElementType::U8, false) => Widening::Bytes,
        (ElementType::U16, true) | (ElementType::BF16, _) => Widening::Placed,
        (ElementType::U16 | ElementType::I16, _) => Widening::Shorts,
        (ElementType::F16, _) => Widening::Halves,
        _ => Widening::Singles,
    }
}

pub(super) fn is_interleaved(operand: &Strided) -> bool {
    operand.channel_stride == operand.element_bytes.into()
}

/// The largest power of two, up to 16, that divides them all.
pub(super) fn alignment<const N: usize>(bytes: [i64; N]) -> u32 {
    1 << bytes.into_iter().fold(16, |all, bytes| all | bytes).trailing_zeros()
}

fn unbatched(view: &RawView<'_>, own_axes: usize) -> Strided {
    let strides = own_strides(view, own_axes);
    Strided {
        data: view.pointer(),
        strides,
        element: view.element,
        element_bytes: view.element.size() as u32,
        ..filled(0)
    }
}

fn filled(fill: u64) -> Strided {
    Strided {
        data: Global::at(0),
        fill,
        images: [0; _],
        channel_stride: 0,
        strides: [0; 2],
        element_bytes: 4,
        element: F32,
    }
}
