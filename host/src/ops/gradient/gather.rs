//! Launches the kernel that has a thread for each pixel of an input's gradient.

use super::{line::Line, ways::launch_limit};
use crate::{
    Result, Stream,
    ops::correlate::{PerPlane, Taps},
    tensor::{MergedAxes, RawSpan, RawTensor, RawView},
};
use selvedge_device::gradient::{
    gather::{Axis, PLACES, Params},
    kernels::GATHER,
    policy::THREADS,
};
use selvedge_kernel::{Geometry, block::tile::BorderMode, offsets::OffsetCalculator};

/// The place of the output among the kernel's.
const OUTPUT: usize = 4;

/// An [`InputGradient`](super::InputGradient) whose views are not empty, and whose sums are as wide as the
/// gradient's.
#[derive(Clone, Copy)]
pub(super) struct Gather<'a> {
    pub gradient: RawView<'a>,
    pub output: RawSpan<'a>,
    pub taps: Taps<'a>,
    pub lines: [Line; 2],
    pub border: BorderMode,
    pub scaling: PerPlane<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pixels {
    /// Writes them.
    All,
    /// Adds what their copies receive.
    Edges,
}

/// Rows or columns: the first, how many, and a gap's start and length.
type Range = (usize, usize, [usize; 2]);

impl Gather<'_> {
    pub fn launch(&self, stream: &Stream, pixels: Pixels) -> Result<()> {
        let element = self.gradient.element.wide();
        if let Some(other) = self.taps.views().find(|taps| taps.element != element) {
            let mut cast =
                RawTensor::uninitialized(stream, "Filter", element, other.layout.shape())?;
            stream.cast_raw(other, cast.span())?;
            let swap = |view, _| Ok(if other.is_same_as(&view) { cast.view() } else { view });
            return Gather { taps: self.taps.try_map(swap)?, ..*self }.launch(stream, pixels);
        }
        let all = self.lines.map(|line| (0, line.len, [0; 2]));
        if pixels == Pixels::All {
            return self.launch_rectangle(stream, all, pixels);
        }
        let [down, across] = self.lines.map(|line| {
            let [first, last] = line.edges(self.border);
            let others = line.len - first - last;
            [(0, first + last, [first, others]), (first, others, [0; 2])]
        });
        self.launch_rectangle(stream, [down[0], all[1]], pixels)?;
        self.launch_rectangle(stream, [down[1], across[0]], pixels)
    }

    fn transposed(&self) -> Result<Self> {
        Ok(Self {
            gradient: self.gradient.transpose(-2, -1)?,
            output: self.output.transpose(-2, -1)?,
            taps: match self.taps {
                Taps::Matrix(matrix) => Taps::Matrix(matrix.transpose(-2, -1)?),
                Taps::Factors([column, row]) => Taps::Factors([row, column]),
            },
            lines: [self.lines[1], self.lines[0]],
            ..*self
        })
    }

    fn launch_rectangle(&self, stream: &Stream, ranges: [Range; 2], pixels: Pixels) -> Result<()> {
        if ranges.iter().any(|&(_, count, _)| count == 0) {
            return Ok(());
        }
        // The kernel's inner loop goes along the rows, and should be the longer. Copies in a margin have about
        // half the terms of other positions.
        let terms = |axis: usize| {
            let is_edge = ranges[axis].2 != [0; 2];
            self.lines[axis].overlap().div_ceil(1 + usize::from(is_edge))
        };
        if terms(0) > terms(1) {
            return self.transposed()?.launch_rectangle(stream, [ranges[1], ranges[0]], pixels);
        }
        // Each view, with how many of its axes are not those of the planes.
        let [taps, column] = match self.taps {
            Taps::Matrix(matrix) => [Some((matrix, 2)), None],
            Taps::Factors([column, row]) => [row, column].map(|factor| Some((factor?, 1))),
        };
        let gains = self.scaling.view().map(|gains| (gains, 0));
        let views = [Some((self.gradient, 2)), taps, column, gains, Some((*self.output, 2))];
        // Along the `nth` axis from the end of a view's own, and from the end of the planes'.
        let own = |view: usize, nth: usize| {
            views[view].filter(|&(_, own)| nth <= own).map_or(0, |(view, _)| stride(&view, nth))
        };
        let of_planes = |view: usize, nth: usize| match views.get(view) {
            Some(Some((view, own))) => stride(view, own + nth),
            _ => 0,
        };

        let planes = self.output.layout.shape().iter().rev().skip(2).zip(1..);
        let planes =
            planes.map(|(&len, nth)| (len, std::array::from_fn(|view| of_planes(view, nth))));
        let mut axes =
            Vec::from_iter(planes.map(|axis: (_, [i64; PLACES])| (axis.1[OUTPUT], axis)));
        let mut first = [0; PLACES];
        for (first, view) in first.iter_mut().zip(views) {
            *first = view.map_or(0, |(view, _)| view.address as i64);
        }
        for (axis, (start, count, _)) in ranges.into_iter().enumerate() {
            let place = OUTPUT + 1 + axis;
            first[place] = start as i64;
            let steps = std::array::from_fn(|other| i64::from(other == place));
            axes.push((own(OUTPUT, 2 - axis), (count, steps)));
        }
        // Neighbouring threads write neighbouring elements.
        axes.sort_by_key(|&(stride, _)| stride.unsigned_abs());

        let params = Params {
            first,
            places: OffsetCalculator::new([]),
            axes: [0, 1].map(|axis| {
                let (line, gap) = (self.lines[axis], ranges[axis].2.map(|len| len as i64));
                let period = line.period(self.border) as i64;
                let mirror = match self.border {
                    BorderMode::Reflect => period - 1,
                    BorderMode::Reflect101 if line.len > 1 => period,
                    _ => -1,
                };
                let (window, base) = (line.window(), line.origin.div_euclid(period) * period);
                let strides = [0, 1, OUTPUT].map(|view| own(view, 2 - axis));
                Axis { window, gap, period, base, mirror, strides }
            }),
            column_stride: own(2, 1),
            border: self.border,
            elements: [self.gradient.element, self.output.element],
            gain: match self.scaling {
                PerPlane::All(pair) => bytemuck::cast::<_, [f32; 2]>(pair)[0],
                PerPlane::Each(_) => 1.0,
            },
            count: 0,
            adds_copies: pixels == Pixels::Edges,
        };
        self.launch_axes(stream, params, MergedAxes::new(axes.into_iter().map(|(_, axis)| axis)))
    }

    /// `params` lacks the places and their count, which `axes` give.
    fn launch_axes(
        &self,
        stream: &Stream,
        mut params: Params,
        mut axes: MergedAxes<PLACES>,
    ) -> Result<()> {
        let count: usize = axes.iter().map(|&(len, _)| len).product();
        if count > launch_limit() {
            let last = axes.iter().rposition(|&(len, _)| len > 1).unwrap_or(0);
            let (len, steps) = axes[last];
            axes[last].0 = len / 2;
            self.launch_axes(stream, params, axes)?;
            axes[last].0 = len - len / 2;
            params
                .first
                .iter_mut()
                .zip(steps)
                .for_each(|(first, step)| *first += step * (len / 2) as i64);
            return self.launch_axes(stream, params, axes);
        }
        (params.places, params.count) = (OffsetCalculator::new(axes.iter().copied()), count as u32);
        let mut launch = stream.launch(GATHER.get(self.gradient.element.wide())?);
        for view in self.taps.views().chain(self.scaling.view()).chain([self.gradient]) {
            launch.reads_raw(view);
        }
        if params.adds_copies {
            launch.updates_raw(self.output)
        } else {
            launch.writes_raw(self.output)
        };
        let geometry = Geometry::new([params.count.div_ceil(THREADS), 1, 1], THREADS);
        // SAFETY: the places and the axes describe these views, whose types are as the kernel needs. Each
        // pixel has one thread.
        unsafe { launch.run(geometry, &params) }
    }
}

/// The bytes along the `nth` axis from a view's end, or 0 where it broadcasts.
pub(super) fn stride(view: &RawView<'_>, nth: usize) -> i64 {
    let axis = view.layout.rank().checked_sub(nth).filter(|&axis| view.layout.shape()[axis] > 1);
    axis.map_or(0, |axis| view.byte_stride(axis))
}
