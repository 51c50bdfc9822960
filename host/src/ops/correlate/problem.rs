//! What is to be computed.

use super::elements::sum_type;
use crate::{
    ElementType, Result,
    ops::image::{Planes, Step},
    runtime::Table,
    tensor::{RawSpan, RawView},
};
use selvedge_device::{
    carry::CARRY_TAPS,
    correlate::{Window, policy::COARSE_RUNS},
};
use selvedge_kernel::block::tile::BorderMode;
use std::ops::Range;

/// `output[p][y][x] = gain[p] * Σ taps[p][j][i] * input[p][y' + j][x' + i] + delta[p]`, for each
/// *plane* `p`, where the steps give `y'` and `x'`.
///
/// The planes are all axes but the last two, and are the same in the input and the output. Those of the
/// other operands broadcast to them. Neither the input nor the output is empty, and all is on one device.
#[derive(Clone, Copy)]
pub(crate) struct Correlation<'a> {
    pub input: RawView<'a>,
    pub output: RawSpan<'a>,
    /// Of any float type.
    pub taps: Taps<'a>,
    pub known: Known,
    /// Down the rows, and along them.
    pub steps: [Step; 2],
    pub border: BorderMode,
    /// Of the input's type.
    pub constant: PerPlane<'a>,
    /// Pairs of `f32`: the gain and the delta.
    pub scaling: PerPlane<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Taps<'a> {
    /// `[planes.., height, width]`
    Matrix(RawView<'a>),
    /// `[planes.., height]` and `[planes.., width]`. `None` is a single tap of 1.
    Factors([Option<RawView<'a>>; 2]),
}

/// What the host knows of factors that all planes share.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Known {
    /// Whether each tap is 0, or from 2^-76 to 2^20 in size.
    pub are_moderate: bool,
    /// A power of two that makes each of the row's an `i8`.
    pub row_scale: Option<f32>,
}

/// An element for each plane.
#[derive(Clone, Copy)]
pub(crate) enum PerPlane<'a> {
    /// The bytes of the one that they share.
    All([u8; 8]),
    Each(RawView<'a>),
}

impl<'a> PerPlane<'a> {
    pub const ZERO: Self = Self::All([0; 8]);

    /// A gain and a delta.
    pub fn scaled(scaling: [f32; 2]) -> Self {
        Self::All(bytemuck::cast(scaling))
    }

    /// From a table with an `element` for each position of the planes' last axis.
    pub fn of_table<V>(table: &'a Table<V>, element: ElementType) -> Result<Self> {
        RawView::of_bytes(&table.memory).reinterpret(element).map(Self::Each)
    }

    pub fn view(self) -> Option<RawView<'a>> {
        match self {
            Self::All(_) => None,
            Self::Each(view) => Some(view),
        }
    }
}

impl<'a> Taps<'a> {
    /// Height and width.
    pub fn size(&self) -> [usize; 2] {
        let from_end =
            |view: &RawView<'_>, nth: usize| view.layout.shape()[view.layout.rank() - nth];
        match self {
            Self::Matrix(view) => [from_end(view, 2), from_end(view, 1)],
            Self::Factors(factors) => factors.map(|view| view.map_or(1, |view| from_end(&view, 1))),
        }
    }

    /// Turned by 180°.
    pub fn flipped(self) -> Result<Self> {
        self.try_map(|view, own_axes| {
            (1..=own_axes).try_fold(view, |view, nth| view.flip(-(nth as isize)))
        })
    }

    /// `change` is given each view, and how many of its axes are not those of the planes.
    pub fn try_map(
        self,
        change: impl Fn(RawView<'a>, usize) -> Result<RawView<'a>>,
    ) -> Result<Self> {
        let factor = |view: Option<RawView<'a>>| view.map(|view| change(view, 1)).transpose();
        Ok(match self {
            Self::Matrix(view) => Self::Matrix(change(view, 2)?),
            Self::Factors([column, row]) => Self::Factors([factor(column)?, factor(row)?]),
        })
    }

    pub fn views(self) -> impl Iterator<Item = RawView<'a>> {
        let views = match self {
            Self::Matrix(view) => [Some(view), None],
            Self::Factors(factors) => factors,
        };
        views.into_iter().flatten()
    }
}

impl<'a> Correlation<'a> {
    /// With zeros past the edges, and sums that are not scaled.
    pub fn new(Planes { input, output, steps }: Planes<'a>, taps: Taps<'a>) -> Self {
        Self {
            input,
            output,
            taps,
            known: Known::default(),
            steps,
            border: BorderMode::Constant,
            constant: PerPlane::ZERO,
            scaling: PerPlane::scaled([1.0, 0.0]),
        }
    }

    pub fn sum_type(&self) -> ElementType {
        sum_type([self.input.element, self.output.element])
    }

    /// The most taps that may go straight into a sum in `f32`, if it has more.
    pub(super) fn carry_taps(&self) -> Option<u32> {
        let [height, width] = self.taps.size();
        let (count, most) = match self.taps {
            Taps::Matrix(_) => (height * width, CARRY_TAPS),
            // A factor may be one of two passes.
            Taps::Factors(_) => (height.max(width), CARRY_TAPS / 2),
        };
        let most = match self.output.element {
            ElementType::U8 | ElementType::F16 | ElementType::BF16 => most * COARSE_RUNS,
            _ => most,
        };
        (count > most as usize).then_some(most)
    }

    pub(super) fn plane_rank(&self) -> usize {
        self.input.layout.rank() - 2
    }

    /// Its steps, in the kernels' terms. It has fewer than 2^32 outputs.
    pub(super) fn windows(&self) -> [Window; 2] {
        let (size, first) = (self.taps.size(), self.plane_rank());
        [0, 1].map(|axis| {
            let lens = [self.input, *self.output].map(|view| view.layout.shape()[first + axis]);
            window(self.steps[axis], lens, size[axis])
        })
    }

    /// The outputs in a range of one axis.
    pub(super) fn part(&self, axis: usize, range: Range<usize>) -> Result<Self> {
        let mut part = Self { output: self.output.narrow(axis as isize, range.clone())?, ..*self };
        if let Some(own) = axis.checked_sub(self.plane_rank()) {
            part.steps[own].origin += (range.start * self.steps[own].stride) as i64;
            return Ok(part);
        }
        let narrow = |view: RawView<'a>, own_axes: usize| {
            let own = (axis + view.layout.rank() - own_axes).checked_sub(self.plane_rank());
            match own.filter(|&own| view.layout.shape()[own] > 1) {
                Some(own) => view.narrow(own as isize, range.clone()),
                None => Ok(view),
            }
        };
        for values in [&mut part.constant, &mut part.scaling] {
            if let PerPlane::Each(view) = values {
                *view = narrow(*view, 0)?;
            }
        }
        Ok(Self { input: narrow(self.input, 2)?, taps: self.taps.try_map(narrow)?, ..part })
    }

    /// All that it reads.
    pub(super) fn inputs(&self) -> impl Iterator<Item = RawView<'a>> {
        let options = [self.constant, self.scaling].into_iter().filter_map(PerPlane::view);
        self.taps.views().chain(options).chain([self.input])
    }
}

/// `lens` are those of the input and of the output.
pub(super) fn window(step: Step, [len, outputs]: [usize; 2], taps: usize) -> Window {
    Window {
        len: len as i64,
        origin: step.origin,
        stride: if outputs > 1 { step.stride as i64 } else { 1 },
        dilation: step.dilation as i64,
        taps: taps as u32,
        outputs: outputs as u32,
    }
}
