//! Runs a case in every way, and judges all of the output's buffer.

use super::{
    case::{Arrangement, Case, Expected, Factor, Operation, Outline},
    numbers::{load, round, store},
    reference::Window,
    ways,
};
use fastrand::Rng;
use selvedge::{
    DepthwiseFilter, DeviceTaps, DynSpan, DynView, Filter, Result, Stream, VolumeFilter,
    internals::{CorrelationVariant, forcing},
};
use std::{fmt::Debug, ops::Range};

const POISON: u8 = 0xdb;

/// Sets the options that every operation on images has.
macro_rules! with_options {
    ($operation:expr, $window:expr, $arrangement:expr) => {{
        let ([_, anchor @ ..], [_, stride @ ..]) = ($window.anchor, $window.stride);
        let operation = $operation.anchor(anchor).stride(stride).flipped($window.flipped);
        let operation = operation.border($window.border.clone());
        match $arrangement.layouts {
            [Some(input), Some(output)] => operation.layout(input).output_layout(output),
            [Some(input), None] => operation.layout(input),
            _ => operation,
        }
    }};
}
pub(super) use with_options;

/// Names a case that fails, even by a panic in the library.
pub struct Report<'a>(pub &'a dyn Debug);

impl Drop for Report<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the failure is in {:?}", self.0);
        }
    }
}

/// The output's buffer as it should be after a call.
pub struct Verdict<'a> {
    arrangement: &'a Arrangement,
    expected: Vec<Option<Expected>>,
    places: Vec<usize>,
    bytes: Vec<u8>,
}

impl<'a> Verdict<'a> {
    pub fn new(arrangement: &'a Arrangement, expected: Vec<Option<Expected>>) -> Self {
        let placement = &arrangement.placements[1];
        let (places, mut bytes) =
            (placement.places(&arrangement.ranks[1]), placement.filled(POISON));
        assert_eq!(places.len(), expected.len());
        for (&at, expected) in places.iter().zip(&expected) {
            if let Some(Expected { value, .. }) = *expected {
                store(placement.element, &mut bytes, at, round(placement.element, value));
            }
        }
        Self { arrangement, expected, places, bytes }
    }

    pub fn check(&self, stream: &Stream, run: impl FnOnce(DynSpan) -> Result<()>) {
        let placement = &self.arrangement.placements[1];
        let mut buffer = placement.upload(stream, &placement.filled(POISON));
        run(placement.span(&mut buffer)).unwrap();
        let mut bytes = stream.download_dyn(&buffer).unwrap();
        if bytes == self.bytes {
            return;
        }
        let (element, mut wrong) = (placement.element, Vec::new());
        for (nth, (&at, expected)) in self.places.iter().zip(&self.expected).enumerate() {
            let own = at * element.size()..(at + 1) * element.size();
            if let Some(expected) = expected
                && bytes[own.clone()] != self.bytes[own.clone()]
            {
                let got = load(element, &bytes, at);
                wrong.extend((!expected.allows(element, got)).then_some((nth, got, expected)));
                bytes[own.clone()].copy_from_slice(&self.bytes[own]);
            }
        }
        if let Some(&(nth, got, expected)) = wrong.first() {
            let (count, all, index) = (wrong.len(), self.places.len(), self.index(nth));
            panic!("{count} of {all} are wrong, first {got} for {expected:?} at {index:?}");
        }
        if bytes != self.bytes {
            let stray = bytes.iter().zip(&self.bytes).position(|(got, wanted)| got != wanted);
            panic!(
                "byte {stray:?} of the buffer, outside the view or its valid region, is written"
            );
        }
    }

    /// In the output's own axes.
    fn index(&self, nth: usize) -> Vec<usize> {
        let (shape, ranks) = (&self.arrangement.placements[1].shape, &self.arrangement.ranks[1]);
        let inner = |rank| {
            let axes = shape.iter().zip(ranks).filter(|&(_, &other)| other > rank);
            axes.map(|(len, _)| len).product::<usize>()
        };
        shape.iter().zip(ranks).map(|(len, &rank)| nth / inner(rank) % len).collect()
    }
}

/// Checks what an operation says of its valid region, along the last axes of a plane.
pub fn assert_region(window: &Window, lens: [usize; 3], region: &[Range<usize>]) {
    for (axis, range) in (3 - region.len()..).zip(region) {
        let written = window.written(axis, lens[axis]);
        let claimed = Vec::from_iter((0..written.len()).map(|at| range.contains(&at)));
        assert!(claimed == written && range.end <= written.len(), "{range:?} along axis {axis}");
    }
}

/// Draws the rest of a case, and checks it.
pub fn check(stream: &Stream, rng: &mut Rng, outline: Outline) {
    let case = Case::random(rng, outline);
    check_case(stream, rng, &case);
}

/// The kernels that a case launches, in a way.
pub fn kernels(stream: &Stream, case: &Case, way: Option<CorrelationVariant>) -> Vec<String> {
    let [input, output] = &case.arrangement.placements;
    let [mut from, mut to] = [input, output].map(|side| side.upload(stream, &side.filled(0)));
    let (input, output, device) = (input.span(&mut from), output.span(&mut to), stream.device());
    let plan = forcing(way, || match case.outline.operation {
        Operation::Depthwise => case.with_device_taps(stream, |taps, _| {
            device.plan(|stream| case.depthwise()?.run_dyn(stream, input.view(), taps, output))
        }),
        _ => device.plan(|stream| case.run(stream, input.view(), output)),
    });
    let plan = plan.unwrap();
    plan.launches().iter().map(|launch| launch.name().to_owned()).collect()
}

pub fn check_case(stream: &Stream, rng: &mut Rng, case: &Case) {
    let _report = Report(case);
    let (placement, ranks) = (&case.arrangement.placements[0], &case.arrangement.ranks[0]);
    let pixels = case.pixels.draw(rng, placement.shape.iter().product());
    let verdict = Verdict::new(&case.arrangement, case.expected(&pixels));
    let mut buffer = placement.upload_values(stream, ranks, &pixels);
    let input = placement.span(&mut buffer);
    for way in ways() {
        let _report = Report(&way);
        verdict.check(stream, |output| forcing(way, || case.run(stream, input.view(), output)));
    }
}

impl Case {
    pub fn run(&self, stream: &Stream, input: DynView, output: DynSpan) -> Result<()> {
        match self.outline.operation {
            Operation::Filter | Operation::Signal => self.run_filter(stream, input, output),
            Operation::Depthwise => self.run_depthwise(stream, input, output),
            Operation::Convolution => unreachable!("integer taps have cases of their own"),
            Operation::Volume => self.run_volume(stream, input, output),
        }
    }

    fn host_taps(&self, nth: usize) -> Vec<f32> {
        self.factors[nth].values.iter().map(|&tap| tap as f32).collect()
    }

    pub fn filter(&self) -> Result<Filter> {
        let [_, size @ ..] = self.window.size;
        let filter = match self.factors.len() {
            1 => Filter::from_slice(&self.host_taps(0), size)?,
            _ => Filter::separable(self.host_taps(0), self.host_taps(1))?,
        };
        let filter = with_options!(filter, self.window, self.arrangement).method(self.method);
        let filter = match self.gains[..] {
            [gain] => filter.gain(gain),
            _ => filter.channel_gains(&self.gains),
        };
        let mut filter = match self.deltas[..] {
            [delta] => filter.delta(delta),
            _ => filter.channel_deltas(&self.deltas),
        };
        if self.outline.operation == Operation::Signal {
            filter = filter.along(self.arrangement.axis);
        }
        Ok(filter)
    }

    fn run_filter(&self, stream: &Stream, input: DynView, output: DynSpan) -> Result<()> {
        let filter = self.filter()?;
        assert_eq!(filter.output_shape(input.shape())?, output.shape());
        let region = filter.valid_region(input.shape())?;
        assert_region(&self.window, self.outline.lens, &[region.rows(), region.columns()]);
        filter.run_dyn(stream, input, output)
    }

    pub fn depthwise(&self) -> Result<DepthwiseFilter> {
        let [_, size @ ..] = self.window.size;
        Ok(with_options!(DepthwiseFilter::new(size)?, self.window, self.arrangement))
    }

    /// `call` is given the taps on the device, and the view of each factor.
    pub fn with_device_taps<R>(
        &self,
        stream: &Stream,
        call: impl FnOnce(DeviceTaps, &[DynSpan]) -> R,
    ) -> R {
        let upload = |Factor { placement, values, .. }: &Factor| {
            let placement = placement.clone().unwrap();
            let ranks = Vec::from_iter(0..placement.shape.len());
            (placement.upload_values(stream, &ranks, values), placement)
        };
        let mut buffers = Vec::from_iter(self.factors.iter().map(upload));
        let spans = Vec::from_iter(buffers.iter_mut().map(|(buffer, at)| at.span(buffer)));
        let taps = match &spans[..] {
            [vertical, horizontal] => DeviceTaps::separable(vertical.view(), horizontal.view()),
            _ => DeviceTaps::matrix(spans[0].view()),
        };
        call(taps, &spans)
    }

    fn run_depthwise(&self, stream: &Stream, input: DynView, output: DynSpan) -> Result<()> {
        let filter = self.depthwise()?;
        assert_eq!(filter.output_shape(input.shape())?, output.shape());
        self.with_device_taps(stream, |taps, _| filter.run_dyn(stream, input, taps, output))
    }

    pub fn volume(&self) -> Result<VolumeFilter> {
        let Window { anchor, flipped, ref border, .. } = self.window;
        let [depth, vertical, horizontal] = [0, 1, 2].map(|nth| self.host_taps(nth));
        let filter = VolumeFilter::separable(depth, vertical, horizontal)?;
        let filter = filter.anchor(anchor).flipped(flipped).border(border.clone());
        let mut filter = filter.gain(self.gains[0]).delta(self.deltas[0]);
        if let Some(layout) = self.arrangement.layouts[0] {
            filter = filter.layout(layout);
        }
        Ok(filter)
    }

    fn run_volume(&self, stream: &Stream, input: DynView, output: DynSpan) -> Result<()> {
        let filter = self.volume()?;
        assert_region(&self.window, self.outline.lens, &filter.valid_region(input.shape())?);
        filter.run_dyn(stream, input, output)
    }
}
