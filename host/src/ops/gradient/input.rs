//! The gradient of a filter's input.

use super::{
    gather::{Gather, Pixels},
    line::Line,
    route::{Form, Outline, Route},
    ways::GradientVariant,
};
use crate::{
    ElementType, Result, Stream,
    ops::{
        correlate::{Correlation, PerPlane, Taps, sum_type},
        image::{PlaneScratch, Planes, Step, plane_size},
        variant,
    },
    tensor::{RawSpan, RawView},
};
use selvedge_device::{correlate::policy::LAUNCH_SLOTS, gradient::policy::SHORTENING};
use selvedge_kernel::block::tile::BorderMode;

/// The transpose of a [`Correlation`] that has no dilation. Both views are planes of floats, on one device.
#[derive(Clone, Copy)]
pub(crate) struct InputGradient<'a> {
    /// That of the correlation's output.
    pub gradient: RawView<'a>,
    /// That of its input.
    pub output: RawSpan<'a>,
    pub taps: Taps<'a>,
    pub steps: [Step; 2],
    pub border: BorderMode,
    /// Its deltas are 0.
    pub scaling: PerPlane<'a>,
    pub tuned: Option<Tuned<'a>>,
}

/// The same transpose by other kernels: at a stride of 1, between planes of one size, and with zeros
/// past the edges.
#[derive(Clone, Copy)]
pub(crate) struct Tuned<'a> {
    pub run: &'a dyn Fn(RawView<'_>, RawSpan<'_>) -> Result<()>,
    /// The rows above and the pixels left of an output that the forward taps cover.
    pub reach: [usize; 2],
    /// Roughly what its arithmetic takes for each pixel.
    pub slots: f64,
}

impl<'a> InputGradient<'a> {
    /// For padding whose first row and column are at `origins`.
    pub fn of_padding(
        gradient: RawView<'a>,
        output: RawSpan<'a>,
        origins: [i64; 2],
        border: BorderMode,
    ) -> Self {
        let (taps, scaling) = (Taps::Factors([None; 2]), PerPlane::scaled([1.0, 0.0]));
        Self {
            gradient,
            output,
            taps,
            steps: origins.map(Step::from),
            border,
            scaling,
            tuned: None,
        }
    }

    pub fn launch(&self, stream: &Stream) -> Result<()> {
        let Self { gradient, output, border, .. } = *self;
        if output.layout.is_empty() {
            return stream.leave_unchanged(output.updated());
        }
        if gradient.layout.is_empty() {
            return clear(stream, output);
        }
        if gradient.element.wide() != self.sum_type() {
            let wide = PlaneScratch::cast(stream, gradient, self.sum_type())?;
            return InputGradient { gradient: wide.view()?, ..*self }.launch(stream);
        }
        let outline = self.outline();
        if outline.lines.iter().all(|line| line.edges(border) == [0; 2]) {
            return self.launch_inside(stream);
        }
        match outline.route() {
            Route::Gather => self.gather().launch(stream, Pixels::All),
            Route::Edges => {
                self.launch_inside(stream)?;
                self.gather().launch(stream, Pixels::Edges)
            }
            Route::Frame => self.launch_framed(stream),
            Route::Passes(first) => self.launch_passes(stream, first),
            Route::Shorten(axis) => self.launch_shortened(stream, axis),
        }
    }

    fn sum_type(&self) -> ElementType {
        sum_type([self.gradient.element, self.output.element])
    }

    /// Planes of sums, in the gradient's layout.
    fn scratch(&self, stream: &Stream, size: [usize; 2]) -> Result<PlaneScratch> {
        PlaneScratch::like(stream, &self.gradient, self.sum_type(), size)
    }

    fn lines(&self) -> [Line; 2] {
        Line::both([&self.output, &self.gradient], self.taps.size(), self.steps)
    }

    fn gather(&self) -> Gather<'a> {
        let Self { gradient, output, taps, border, scaling, .. } = *self;
        Gather { gradient, output, taps, lines: self.lines(), border, scaling }
    }

    fn outline(&self) -> Outline {
        let lines @ [down, across] = self.lines();
        let is_unscaled = matches!(
            (self.scaling, PerPlane::scaled([1.0, 0.0])),
            (PerPlane::All(own), PerPlane::All(neutral)) if own == neutral
        );
        let form = match self.taps {
            Taps::Matrix(_) => Form::Matrix,
            Taps::Factors([None, None])
                if is_unscaled && (down.stride, across.stride) == (1, 1) =>
            {
                Form::Padding
            }
            Taps::Factors(_) => Form::Factors,
        };
        Outline {
            lines,
            planes: (self.output.layout.len() / (down.len * across.len)) as f64,
            border: self.border,
            form,
            bytes: [self.gradient.element, self.sum_type()].map(ElementType::size),
            tuned: self.tuned.map(|tuned| tuned.slots),
        }
    }

    /// What each pixel receives at its own position, which is all under a constant border.
    fn launch_inside(&self, stream: &Stream) -> Result<()> {
        let Self { gradient, output, scaling, .. } = *self;
        let inside = Self { border: BorderMode::Constant, ..*self };
        let outline @ Outline { lines, .. } = inside.outline();
        if outline.form == Form::Padding {
            let corner = lines.map(|line| line.margins()[0]);
            return stream.cast_raw(crop(gradient, corner, plane_size(&output))?, output);
        }
        // A stride spreads the gradient out, with zeros between its elements.
        let steps = lines.map(|Line { origin, taps, stride, .. }| Step {
            origin: -origin - (taps as i64 - 1),
            stride: 1,
            dilation: stride,
        });
        let planes = Planes { input: gradient, output, steps };
        let tiles = Correlation { scaling, ..Correlation::new(planes, self.taps.flipped()?) };
        let gather_cost = outline.gather_cost(false);
        let cost = |tuned: &Tuned<'_>| outline.surrounded_cost(tuned.slots);
        let rival = self.tuned.filter(|tuned| cost(tuned) < gather_cost);
        let gather = || inside.gather().launch(stream, Pixels::All);
        match (variant::forced(), self.tuned) {
            (Some(GradientVariant::Gather), _) => gather(),
            (_, Some(tuned)) if plane_size(&gradient) == plane_size(&output) => {
                (tuned.run)(gradient, output)
            }
            (Some(GradientVariant::Frame), Some(tuned)) => self.launch_surrounded(stream, tuned),
            (Some(GradientVariant::Edges | GradientVariant::Passes), _) => tiles.launch(stream),
            _ => {
                let is_too_slow =
                    |slots| slots + LAUNCH_SLOTS > rival.as_ref().map_or(gather_cost, cost);
                (tiles.launch_unless(stream, is_too_slow))
                    .or_else(|| Some(self.launch_surrounded(stream, rival?)))
                    .unwrap_or_else(gather)
            }
        }
    }

    /// Puts zeros around a gradient that is smaller than the output, so that a tuned filter takes it.
    fn launch_surrounded(&self, stream: &Stream, tuned: Tuned<'_>) -> Result<()> {
        let Self { gradient, output, steps, .. } = *self;
        let mut whole =
            PlaneScratch::like(stream, &gradient, gradient.element, plane_size(&output))?;
        clear(stream, whole.images())?;
        let corner = [0, 1].map(|axis| (steps[axis].origin + tuned.reach[axis] as i64) as usize);
        let ([top, left], [height, width]) = (corner, plane_size(&gradient));
        let inside = whole.span()?.narrow(-2, top..top + height)?.narrow(-1, left..left + width)?;
        stream.copy_raw(gradient, inside)?;
        (tuned.run)(whole.view()?, output)
    }

    fn launch_framed(&self, stream: &Stream) -> Result<()> {
        let lines = self.lines();
        let mut frame = self.scratch(stream, lines.map(|line| line.framed().len))?;
        let steps =
            [0, 1].map(|axis| Step { origin: lines[axis].framed().origin, ..self.steps[axis] });
        InputGradient { output: frame.span()?, steps, ..*self }.launch_inside(stream)?;
        let origins = lines.map(|line| line.padding().origin);
        InputGradient::of_padding(frame.view()?, self.output, origins, self.border).launch(stream)
    }

    fn launch_passes(&self, stream: &Stream, first: usize) -> Result<()> {
        let along = |axis: usize| {
            let mut pass = Self { tuned: None, ..*self };
            if let Taps::Factors(factors) = &mut pass.taps {
                factors[1 - axis] = None;
            }
            pass.steps[1 - axis] = Step::from(0);
            pass
        };
        let mut size = plane_size(&self.gradient);
        size[first] = plane_size(&self.output)[first];
        let mut sums = self.scratch(stream, size)?;
        let scaling = PerPlane::scaled([1.0, 0.0]);
        InputGradient { output: sums.span()?, scaling, ..along(first) }.launch(stream)?;
        InputGradient { gradient: sums.view()?, ..along(1 - first) }.launch(stream)
    }

    /// Positions of a margin that are whole periods apart copy the same pixel. So wrapping it onto its
    /// innermost periods changes no total, and shares a long sum among many threads.
    fn launch_shortened(&self, stream: &Stream, axis: usize) -> Result<()> {
        let (line, from_end) = (self.lines()[axis], axis as isize - 2);
        let (period, [before, after]) = (line.period(self.border), line.margins());
        let shortened =
            |margin: usize| margin.min(margin.div_ceil(SHORTENING).next_multiple_of(period));
        let origins =
            |origin: usize| [0, 1].map(|own| if own == axis { -(origin as i64) } else { 0 });
        let lens = [shortened(before), line.len, shortened(after)];
        let mut size = plane_size(&self.gradient);
        size[axis] = lens.iter().sum();
        let mut frame = self.scratch(stream, size)?;

        let (mut from, mut to) = (self.gradient, frame.span()?);
        for (len, (old_len, origin)) in
            lens.into_iter().zip([(before, before), (line.len, 0), (after, 0)])
        {
            let (source, target);
            ((source, from), (target, to)) =
                (from.split_at(from_end, old_len)?, to.split_at(from_end, len)?);
            if len == old_len {
                stream.cast_raw(source, target)?;
            } else {
                let fold =
                    InputGradient::of_padding(source, target, origins(origin), BorderMode::Wrap);
                fold.gather().launch(stream, Pixels::All)?;
            }
        }
        InputGradient::of_padding(frame.view()?, self.output, origins(lens[0]), self.border)
            .launch(stream)
    }
}

/// Writes zeros.
pub(super) fn clear(stream: &Stream, output: RawSpan<'_>) -> Result<()> {
    stream.fill_raw(output, &[0; 8][..output.element.size()])
}

fn crop(
    view: RawView<'_>,
    [top, left]: [usize; 2],
    [height, width]: [usize; 2],
) -> Result<RawView<'_>> {
    view.narrow(-2, top..top + height)?.narrow(-1, left..left + width)
}
