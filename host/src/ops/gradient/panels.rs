//! Deals the gradient of taps out to panels and walks, as `device/src/gradient/panels.rs` draws them.

use super::{gather::stride, line::Line, total::add_up, ways::GradientVariant};
use crate::{
    Result, Stream,
    ops::{correlate::PerPlane, variant},
    tensor::{MergedAxes, RawSpan, RawTensor, RawView},
};
use selvedge_device::gradient::{
    kernels,
    panels::{Deal, Params, Walked, shared_sums},
    policy::{LANE_BYTES, PANELS, PREFETCH_ROWS, Panel, SMALL, THREADS, WALK_ROWS, WALKS, slots},
};
use selvedge_kernel::{
    Geometry, Global, WARP,
    block::tile::BorderMode,
    offsets::{Divisor, OffsetCalculator},
};

/// A [`TapsGradient`](super::TapsGradient) whose types suit a kernel, and whose output has the input's rank.
/// Neither the gradient nor the output is empty, or has over 2^30 elements.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub input: RawView<'a>,
    pub gradient: RawView<'a>,
    pub output: RawSpan<'a>,
    pub lines: [Line; 2],
    pub border: BorderMode,
    pub constant: PerPlane<'a>,
}

/// A length, and the strides of the input, the gradient and the constants.
type Axis = (usize, [i64; 3]);

pub(super) struct Plan<'a> {
    /// With the planes' axes in the order of the input's memory.
    problem: Problem<'a>,
    panel: Panel,
    /// The axes of a plane that its walks go down, and across.
    order: [usize; 2],
    /// The planes' axes, the fastest first: the inner ones, the outer ones, and those of the sets.
    planes: [Vec<Axis>; 3],
    /// The axis of the runs.
    images: Axis,
    /// The rows of a strip, and the images of a run.
    walk: [usize; 2],
    /// The sets and the walks of a block.
    block: [usize; 2],
    lanes_are_sets: bool,
}

impl<'a> Plan<'a> {
    pub fn new(mut problem: Problem<'a>) -> Result<Self> {
        let Problem { input, gradient, output, constant, .. } = problem;
        let rank = input.layout.rank();
        let mut order = Vec::from_iter(0..rank);
        order[..rank - 2]
            .sort_by_key(|&axis| std::cmp::Reverse(stride(&input, rank - axis).unsigned_abs()));
        let axes = order[..rank - 2].iter().rev().filter(|&&axis| input.layout.shape()[axis] > 1);
        let axes = Vec::from_iter(axes.map(|&axis| {
            let constants = constant.view().map_or(0, |view| stride(&view, rank - 2 - axis));
            let strides = [input.byte_stride(axis), gradient.byte_stride(axis), constants];
            ((input.layout.shape()[axis], strides), output.layout.shape()[axis] > 1)
        }));
        problem.output =
            output.permute(&Vec::from_iter(order.iter().map(|&axis| axis as isize)))?;

        let choices = PANELS.into_iter().flat_map(|panel| [(panel, [0, 1]), (panel, [1, 0])]);
        let choices = choices.filter(|&(panel, _)| problem.allows(panel, &axes));
        let mut plans =
            Vec::from_iter(choices.map(|(panel, order)| Self::with(problem, &axes, panel, order)));
        if let Some(GradientVariant::Panels(nth)) = variant::forced() {
            return Ok(plans.swap_remove(nth % plans.len()));
        }
        let best = plans.into_iter().min_by(|a, b| a.cost().total_cmp(&b.cost()));
        Ok(best.unwrap_or_else(|| Self::with(problem, &axes, SMALL, [0, 1])))
    }

    /// `axes` are those of the planes, the fastest first, each with whether its taps differ.
    fn with(problem: Problem<'a>, axes: &[(Axis, bool)], panel: Panel, order: [usize; 2]) -> Self {
        let (mut axes, channels) = (axes.to_vec(), panel.channels as usize);
        if let Some(((len, strides), _)) = axes.first_mut() {
            (*len, *strides) = (*len / channels, strides.map(|stride| stride * channels as i64));
        }
        let [down, across] = order.map(|axis| problem.lines[axis]);
        let column_stride = stride(&problem.input, 2 - order[1]).unsigned_abs();
        let is_inner =
            |(_, strides): Axis| across.outputs == 1 || strides[0].unsigned_abs() < column_stride;
        let lanes = axes
            .first()
            .filter(|&&(axis, is_set)| is_set && is_inner(axis))
            .map(|&((len, _), _)| len);

        // A thread loads its constant once, and lanes are better spent on close planes than runs are.
        let runs = axes.iter().enumerate().filter(|&(nth, &(axis, is_set))| {
            !is_set
                && axis.1[2] == 0
                && !(nth == 0 && is_inner(axis) && axis.0 <= THREADS as usize * 8)
        });
        let longest = runs.max_by_key(|&(_, &((len, _), _))| len).map(|(nth, _)| nth);
        let images = longest.map_or((1, [0; 3]), |nth| axes.remove(nth).0);
        let mut planes = [const { Vec::new() }; 3];
        for (axis, is_set) in axes {
            planes[if is_set { 2 } else { usize::from(!is_inner(axis)) }].push(axis);
        }

        let mut plan = Self {
            problem,
            panel,
            order,
            planes,
            images,
            walk: [1; 2],
            block: [1; 2],
            lanes_are_sets: lanes.is_some(),
        };
        let steps = (problem.gradient.layout.len() / channels)
            .saturating_mul(plan.panels().iter().product());
        let rows = (steps / WALKS).clamp(WALK_ROWS[0], WALK_ROWS[1]);
        let even = |len: usize, most: usize| len.div_ceil(len.div_ceil(most.max(1)));
        plan.walk = [even(down.outputs, rows), even(images.0, rows / down.outputs)];

        let threads = THREADS as usize;
        let line = (LANE_BYTES / (channels * problem.input.element.size())).min(WARP as usize);
        let walks = even(plan.walks(), threads / lanes.map_or(1, |len| len.min(line)));
        plan.block = [(threads / walks).min(plan.sets()), walks];
        plan
    }

    pub fn blocks(&self) -> usize {
        let [groups, chunks] = self.grid();
        self.panels().iter().product::<usize>() * groups * chunks
    }

    pub fn launch(&self, stream: &Stream) -> Result<()> {
        let Problem { input, gradient, output, lines, border, constant } = self.problem;
        let ([groups, chunks], [across, down, _]) = (self.grid(), self.panels());
        let (element, shape) = (input.element.wide(), [chunks, output.layout.len()]);
        let mut partials = RawTensor::uninitialized(stream, "DepthwiseFilter", element, &shape)?;

        let mut launch = stream.launch(kernels::PANELS.get((element, self.panel))?);
        let (down_line, ahead) = (lines[self.order[0]], i64::from(PREFETCH_ROWS));
        let mut walked = |view, nth: usize, step: usize| {
            let [rows, columns] = self.order.map(|axis| stride(&view, 2 - axis));
            let (data, strides) = (launch.reads_raw(view), [self.images.1[nth], rows, columns]);
            Walked { data, strides, ahead: ahead * step as i64 * rows, element: view.element }
        };
        let divisor = |count: usize| Divisor::new(count as u32);
        let [inner, outer, sets] = self.planes.each_ref().map(|axes| count(axes));
        let [strips, runs] = self.cuts();
        let params = Params {
            input: walked(input, 0, down_line.stride),
            gradient: walked(gradient, 1, 1),
            constants: constant.view().map_or(Global::at(0), |view| launch.reads_raw(view)),
            fill: match constant {
                PerPlane::All(bytes) => bytemuck::cast::<[u8; 8], _>(std::array::from_fn(|i| {
                    bytes[i % input.element.size()]
                })),
                PerPlane::Each(_) => [0; 2],
            },
            prefetch_end: down_line.len as i64 - ahead * down_line.stride as i64,
            partials: launch.writes_raw(partials.span()),
            taps_strides: self.order.map(|axis| [lines[1].taps as u32, 1][axis]),
            planes: OffsetCalculator::new(MergedAxes::new(self.planes.concat()).iter().copied()),
            windows: self.order.map(|axis| lines[axis].window()),
            border,
            deal: Deal {
                panels: [across, down].map(divisor),
                groups: divisor(groups),
                sets: sets as u32,
                walks: self.walks() as u32,
                block: self.block.map(|count| count as u32),
                lanes: divisor(self.block[usize::from(!self.lanes_are_sets)]),
                lanes_are_sets: self.lanes_are_sets,
                inner: divisor(inner),
                outer: outer as u32,
                columns: divisor(lines[self.order[1]].outputs),
                strips: divisor(strips),
                strip_rows: self.walk[0] as u32,
                runs: divisor(runs),
                run_images: self.walk[1] as u32,
                images: self.images.0 as u32,
            },
        };
        let shared_bytes = shared_sums(self.panel) * element.size() as u32;
        let geometry = Geometry::new([self.blocks() as u32, 1, 1], THREADS).shared(shared_bytes);
        // SAFETY: the parameters describe these views, whose types and alignment allow the panel. Each partial
        // sum has one writer.
        unsafe { launch.run(geometry, &params) }?;
        add_up(stream, partials.view(), output, 1.0)
    }

    /// The panels across the taps, those down each phase, and the phases.
    fn panels(&self) -> [usize; 3] {
        let [down, across] = self.order.map(|axis| self.problem.lines[axis]);
        let rows = down.taps.div_ceil(down.stride);
        [
            across.taps.div_ceil(self.panel.width as usize),
            rows.div_ceil(self.panel.height as usize),
            down.stride.min(down.taps),
        ]
    }

    /// The strips and the runs.
    fn cuts(&self) -> [usize; 2] {
        [
            self.problem.lines[self.order[0]].outputs.div_ceil(self.walk[0]),
            self.images.0.div_ceil(self.walk[1]),
        ]
    }

    fn sets(&self) -> usize {
        count(&self.planes[2])
    }

    /// Those of one set.
    fn walks(&self) -> usize {
        let ([strips, runs], columns) = (self.cuts(), self.problem.lines[self.order[1]].outputs);
        count(&self.planes[0]) * columns * strips * runs * count(&self.planes[1])
    }

    /// The groups and the chunks.
    fn grid(&self) -> [usize; 2] {
        [self.sets().div_ceil(self.block[0]), self.walks().div_ceil(self.block[1])]
    }

    /// Roughly the slots that it takes.
    fn cost(&self) -> f64 {
        let Panel { height, width, channels } = self.panel;
        let [down, across] = self.order.map(|axis| self.problem.lines[axis]);
        // The lanes of a warp share lines as far as the closest axes that they take lie within them.
        let columns =
            (across.outputs, stride(&self.problem.input, 2 - self.order[1]) * across.stride as i64);
        let lanes =
            self.planes.iter().flatten().map(|&(len, strides)| (len, strides[0])).chain([columns]);
        let shares =
            lanes.map(|(len, stride)| len.min(LANE_BYTES / stride.unsigned_abs().max(1) as usize));
        let load =
            slots::LOADS[0].max(slots::LOADS[1] / shares.max().unwrap_or(1).max(1) as f64 / 2.0);
        let step = slots::STEP
            + f64::from(width + 1) * load
            + f64::from(channels * (height * width + height + width));
        let rows = self.walk[0] + down.taps.div_ceil(down.stride).min(height as usize) - 1;
        self.blocks() as f64
            * f64::from(THREADS)
            * (slots::WALK + (rows * self.walk[1] + 1) as f64 * step)
    }
}

impl Problem<'_> {
    /// Whether there is such a kernel, and its threads can load their channels as one.
    fn allows(&self, panel: Panel, axes: &[(Axis, bool)]) -> bool {
        let (views, channels) = ([self.input, self.gradient], panel.channels as usize);
        let are_aligned = || {
            let [((len, [2, 2, constants]), true), ref others @ ..] = *axes else { return false };
            let table = self
                .constant
                .view()
                .map(|view| if constants == 2 { view.address as i64 } else { 1 });
            let own = views.map(|view| [view.address as i64, stride(&view, 1), stride(&view, 2)]);
            let planes = others.iter().flat_map(|&((_, strides), _)| strides);
            let mut steps = planes.chain(own.into_iter().flatten()).chain(table);
            views.iter().all(|view| view.element.size() == 2)
                && len % channels == 0
                && steps.all(|step| step % (2 * channels as i64) == 0)
        };
        kernels::PANELS.find((self.input.element.wide(), panel)).is_some()
            && (channels == 1 || are_aligned())
    }
}

fn count(axes: &[Axis]) -> usize {
    axes.iter().map(|&(len, _)| len).product()
}
