//! Which kernel takes a correlation, and in how many launches.

use super::{
    first_pass::{FirstPass, Halfway},
    fold::Fold,
    plain,
    problem::{Correlation, PerPlane, Taps},
    tiles::{Deep, Plan},
    ways::CorrelationVariant,
    widened::Widened,
};
use crate::{
    DeviceInfo, ElementType, ImageLayout, Result, Stream,
    ops::{
        image::{PlaneScratch, Step, plane_size},
        variant,
    },
    tensor::RawView,
};
use selvedge_device::correlate::policy::{
    INTERLEAVED_PASSES, LAUNCH_SLOTS, MAX_DEPTH_TAPS, PASS_SLOTS, PLAIN_SLOTS, SHORT_VOLUME_MARGIN,
    SLOTS_PER_BYTE, STEPS_MARGIN,
};
use selvedge_kernel::{WARP, offsets::LAUNCH_POSITIONS};

enum Way {
    Tiles(Box<Plan>),
    /// Each factor is a correlation of its own.
    Twice,
    /// Between copies that interleave the planes.
    Interleaved,
    /// After a copy into `f32`, which is all that the kernel for long sums reads.
    Widened,
    Plain,
}

impl<'a> Correlation<'a> {
    pub fn launch(&self, stream: &Stream) -> Result<()> {
        self.launch_unless(stream, |_| false).unwrap_or(Ok(()))
    }

    /// `None` if it `is_too_slow`, which is told roughly the slots that it would take.
    pub fn launch_unless(
        &self,
        stream: &Stream,
        is_too_slow: impl Fn(f64) -> bool,
    ) -> Option<Result<()>> {
        if let Some(fold) = Fold::new(self) {
            let parts = fold.parts(self);
            return Some(
                parts.and_then(|parts| parts.iter().try_for_each(|part| part.launch(stream))),
            );
        }
        let (slots, way) = self.choose(stream.device().info());
        (!is_too_slow(slots)).then(|| match (way, self.taps) {
            (Way::Tiles(plan), _) => plan.launch(stream, self, None),
            (Way::Twice, Taps::Factors([Some(column), Some(row)])) => {
                self.launch_twice(stream, column, row)
            }
            (Way::Interleaved, _) => self.launch_interleaved(stream),
            (Way::Widened, _) => {
                let copy = Widened::new(stream, self.input, self.constant, ElementType::F32)?;
                let (input, constant) = (copy.pixels.view()?, copy.constant());
                Correlation { input, constant, ..*self }.launch(stream)
            }
            _ if self.output.layout.len() > LAUNCH_POSITIONS => self.launch_halves(stream),
            _ => plain::launch(stream, self),
        })
    }

    /// With a third factor, in one launch. `None` if that cannot be done, or would take more slots than
    /// `rival`.
    pub fn launch_deep(&self, stream: &Stream, deep: Deep<'_>, rival: f64) -> Option<Result<()>> {
        let plan = Plan::new(self, Some(deep), stream.device().info())?;
        let is_short = self.taps.size().iter().all(|&len| len <= MAX_DEPTH_TAPS);
        let margin = if is_short { SHORT_VOLUME_MARGIN } else { STEPS_MARGIN };
        let wins = match variant::forced() {
            Some(forced) => CorrelationVariant::Tiles == forced,
            None => plan.slots <= margin * (rival + 3.0 * LAUNCH_SLOTS),
        };
        wins.then(|| plan.launch(stream, self, Some(deep.taps)))
    }

    fn choose(&self, device: &DeviceInfo) -> (f64, Way) {
        let forced = variant::forced::<CorrelationVariant>();
        let tiles =
            (forced != Some(CorrelationVariant::Plain)).then(|| Plan::new(self, None, device));
        let ([height, width], outputs) = (self.taps.size(), self.output.layout.len() as f64);
        let other = match self.taps {
            Taps::Factors([Some(_), Some(_)]) => {
                let Step { stride, dilation, .. } = self.steps[0];
                let rows = stride as f64 / dilation as f64;
                (
                    outputs * (rows * pass_slots(width) + pass_slots(height)) + LAUNCH_SLOTS,
                    Way::Twice,
                )
            }
            _ => {
                let casts =
                    self.taps.views().filter(|taps| taps.element != ElementType::F64).count();
                let plain = outputs * self.plain_slots() + casts as f64 * LAUNCH_SLOTS;
                let wins = |slots: &f64| match forced {
                    Some(forced) => forced == CorrelationVariant::Tiles,
                    None => *slots < plain,
                };
                let widened = self.widened_slots().filter(wins);
                widened.map_or((plain, Way::Plain), |slots| (slots, Way::Widened))
            }
        };
        let other = match self.interleaved_slots().filter(|_| forced.is_none()) {
            Some(slots) if slots < other.0 => (slots, Way::Interleaved),
            _ => other,
        };
        match tiles.flatten() {
            // Small work takes a launch's time in any way.
            Some(plan)
                if plan.slots <= other.0 + 2.0 * LAUNCH_SLOTS
                    || forced == Some(CorrelationVariant::Tiles) =>
            {
                (plan.slots, Way::Tiles(Box::new(plan)))
            }
            _ => other,
        }
    }

    /// For each output. A warp with any window past an edge resolves the border at every tap.
    fn plain_slots(&self) -> f64 {
        let ([height, width], [fixed, inside, outside]) = (self.taps.size(), PLAIN_SLOTS);
        let len = |axis: usize| plane_size(&self.input)[axis] as f64;
        let columns = if width > 1 {
            width as f64 + f64::from(WARP) * self.steps[1].stride as f64
        } else {
            0.0
        };
        let is_dilated = self.steps.iter().any(|step| step.dilation > 1);
        let edges = (height - 1) as f64 / len(0) + columns / len(1) + f64::from(is_dilated);
        fixed + (height * width) as f64 * (inside + outside * edges.min(1.0))
    }

    /// `None` unless its sums are long, and its pixels narrower than they are.
    fn widened_slots(&self) -> Option<f64> {
        let ([height, width], size) = (self.taps.size(), self.input.element.size());
        let each = pass_slots(height * width);
        let bytes = self.input.layout.len() as f64 * (size + 2 * size_of::<f32>()) as f64;
        let slots = self.output.layout.len() as f64 * each + SLOTS_PER_BYTE * bytes + LAUNCH_SLOTS;
        let is_narrow = self.sum_type() == ElementType::F32 && size < size_of::<f32>();
        (is_narrow && self.carry_taps().is_some()).then_some(slots)
    }

    /// `None` unless it has a matrix for planes that could be quads of channels. Small ones are faster so,
    /// since their rows are too short for vectors.
    fn interleaved_slots(&self) -> Option<f64> {
        let (axis, [height, width]) = (self.plane_rank().checked_sub(1)?, self.taps.size());
        let sides = [self.input, *self.output];
        let suits = matches!(self.taps, Taps::Matrix(_))
            && self.widened_slots().is_none()
            && self.sum_type() == ElementType::F32
            && self.output.layout.shape()[axis].is_multiple_of(4)
            && sides.iter().all(|view| view.layout.strides()[axis] != 1);
        let bytes: f64 =
            sides.iter().map(|view| (view.layout.len() * view.element.size()) as f64).sum();
        let arithmetic =
            self.output.layout.len() as f64 * (PASS_SLOTS[1] * (height * width) as f64);
        suits.then_some(
            INTERLEAVED_PASSES * SLOTS_PER_BYTE * bytes + arithmetic + 2.0 * LAUNCH_SLOTS,
        )
    }

    fn launch_interleaved(&self, stream: &Stream) -> Result<()> {
        let [input, output] = [self.input, *self.output].map(|view| {
            let size = plane_size(&view);
            PlaneScratch::new(stream, &view, view.element, size, ImageLayout::Interleaved)
        });
        let (mut input, mut output) = (input?, output?);
        stream.copy_raw(self.input, input.span()?)?;
        Correlation { input: input.view()?, output: output.span()?, ..*self }.launch(stream)?;
        stream.copy_raw(output.view()?, self.output)
    }

    /// The rows, and then the columns of their sums.
    fn launch_twice(&self, stream: &Stream, column: RawView<'_>, row: RawView<'_>) -> Result<()> {
        let Self { input, steps, border, constant, .. } = *self;
        let width = self.output.layout.shape()[self.plane_rank() + 1];
        let first = FirstPass { input, steps, border, constant };
        let Halfway { sums, steps, border } =
            first.launch(stream, (1, row), width, self.sum_type())?;
        let (input, taps) = (sums.view()?, Taps::Factors([Some(column), None]));
        Correlation { input, taps, steps, border, constant: PerPlane::ZERO, ..*self }.launch(stream)
    }

    /// The kernels number their outputs in 32 bits.
    fn launch_halves(&self, stream: &Stream) -> Result<()> {
        let axes = self.output.layout.axes().enumerate().filter(|&(_, (len, _))| len > 1);
        let outermost = axes.max_by_key(|&(_, (_, stride))| stride.unsigned_abs());
        let (axis, (len, _)) = outermost.unwrap_or_default();
        self.part(axis, 0..len / 2)?.launch(stream)?;
        self.part(axis, len / 2..len)?.launch(stream)
    }
}

/// For each output of a pass with so many taps.
fn pass_slots(taps: usize) -> f64 {
    PASS_SLOTS[0] + PASS_SLOTS[1] * taps as f64
}
