//! A fused filter whatever its types, and the checks of a call.

use super::shapes::{Arrangement, Batch};
use crate::{
    Border, DynTensor, Error, Filter, ImageLayout, Region, Result, Stream,
    ops::{
        image::valid_range,
        map::{INPUT_NAMES, OUTPUT_NAMES, check_types},
        pipeline::{Extent, Pipeline, Results, TapSets},
    },
    profiler,
    tensor::{RawSpan, RawTensor, RawView},
};
use selvedge_kernel::{
    fused::{Format, Kernels},
    map::Bits,
};
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Erased {
    pub kernels: &'static Kernels,
    pub scalars: Bits,
    pub taps: Arc<TapSets>,
    pub border: Border,
    pub layout: Option<ImageLayout>,
    pub output_layout: Option<ImageLayout>,
}

impl Erased {
    pub fn new(kernels: &'static Kernels, filters: &[&Filter]) -> Result<Self> {
        let (name, signature) = (kernels.name, &kernels.signature);
        if filters.len() != signature.sets {
            let needs = format!(
                "of length {}, with one for each set of sums that the epilogue takes",
                signature.sets
            );
            return Err(Error::argument(
                name,
                "filters",
                format!("of length {}", filters.len()),
                needs,
            ));
        }
        // As text, in which a constant of NaN equals itself.
        let described = |filter: &Filter| {
            let (border, layout, output_layout) = filter.image_options();
            [
                ("border", format!("{border:?}")),
                ("layout", format!("{layout:?}")),
                ("output_layout", format!("{output_layout:?}")),
            ]
        };
        let mut pairs = filters[1..]
            .iter()
            .flat_map(|other| described(filters[0]).into_iter().zip(described(other)));
        if let Some(((option, first), (_, other))) = pairs.find(|(first, other)| first != other) {
            let got = format!("{first} in one filter and {other} in another");
            return Err(Error::argument(
                name,
                option,
                got,
                "the same in all, or set on the fused filter alone",
            ));
        }
        let sets = filters.iter().map(|filter| filter.tap_set(name, signature.planes.channels));
        let (border, layout, output_layout) = filters[0].image_options();
        let taps = Arc::new(TapSets::new(sets.collect::<Result<_>>()?));
        Ok(Self { kernels, scalars: [0; _], taps, border: border.clone(), layout, output_layout })
    }

    fn input(&self, format: Format) -> Arrangement {
        Arrangement { format, layout: self.layout }
    }

    pub fn outputs(&self) -> Result<impl Iterator<Item = Arrangement> + Clone> {
        let layout = self.output_layout.or(self.layout);
        let outputs = self
            .kernels
            .signature
            .outputs
            .iter()
            .map(move |&format| Arrangement { format, layout });
        outputs
            .clone()
            .try_for_each(|output| output.check_layout(self.kernels.name, "output_layout"))?;
        Ok(outputs)
    }

    pub fn batch(&self, shape: &[usize]) -> Result<Batch> {
        self.input(self.kernels.signature.inputs[0]).batch(self.kernels.name, shape)
    }

    pub fn region(&self, lens: [usize; 2]) -> Region {
        let size = self.taps.size();
        Region::from(
            [0, 1].map(|axis| {
                valid_range(&self.border, lens[axis], size[axis], self.taps.halo(axis)[0])
            }),
        )
    }

    /// Checks the inputs.
    pub fn pipeline<'a>(
        &'a self,
        stream: &'a Stream,
        inputs: &[RawView<'a>],
    ) -> Result<(Pipeline<'a>, Batch)> {
        let Self { kernels, scalars, taps, border, .. } = self;
        let (name, formats) = (kernels.name, kernels.signature.inputs);
        let elements = formats.iter().map(|format| format.element);
        check_types(
            name,
            ("inputs", &INPUT_NAMES),
            inputs.iter().map(|input| input.element),
            elements,
        )?;
        let batch = self.batch(inputs[0].layout.shape())?;
        let inputs =
            inputs.iter().zip(formats).zip(INPUT_NAMES).map(|((input, &format), argument)| {
                stream.check_device(name, argument, input.device())?;
                self.input(format).check_layout(name, "layout")?;
                self.input(format).check(name, argument, input.layout.shape(), &batch)?;
                Ok(self.input(format).view(*input, &batch))
            });
        let inputs = inputs.collect::<Result<_>>()?;
        let images = batch.shape.iter().fold(1, |count: usize, &len| count.saturating_mul(len));
        let extent = Extent { images, size: batch.size, region: self.region(batch.size) };
        Ok((Pipeline { stream, kernels, scalars: *scalars, taps, border, inputs, extent }, batch))
    }

    fn results<'a>(
        &self,
        stream: &Stream,
        outputs: &[RawSpan<'a>],
        batch: &Batch,
    ) -> Result<Results<'a>> {
        let (name, expected) = (self.kernels.name, self.outputs()?);
        let elements = expected.clone().map(|output| output.format.element);
        check_types(
            name,
            ("outputs", &OUTPUT_NAMES),
            outputs.iter().map(|output| output.element),
            elements,
        )?;
        let outputs =
            outputs.iter().zip(expected).zip(OUTPUT_NAMES).map(|((output, expected), argument)| {
                stream.check_device(name, argument, output.device())?;
                expected.check(name, argument, output.layout.shape(), batch)?;
                Ok(expected.view(*output, batch))
            });
        outputs.collect::<Result<_>>().map(Results::Images)
    }

    pub fn run<'a>(
        &'a self,
        stream: &'a Stream,
        inputs: &[RawView<'a>],
        outputs: &[RawSpan<'_>],
    ) -> Result<()> {
        let _range = profiler::range(self.kernels.name);
        let (pipeline, batch) = self.pipeline(stream, inputs)?;
        let results = self.results(stream, outputs, &batch)?;
        pipeline.plan(false)?.run(results)
    }

    pub fn apply<'a>(
        &'a self,
        stream: &'a Stream,
        inputs: &[RawView<'a>],
    ) -> Result<Vec<DynTensor>> {
        let _range = profiler::range(self.kernels.name);
        let (pipeline, batch) = self.pipeline(stream, inputs)?;
        // Every refusal comes before a failure to allocate.
        let (expected, planned) = (self.outputs()?, pipeline.plan(false)?);
        let new = |output: Arrangement| {
            self.border.new_output(
                stream,
                self.kernels.name,
                output.format.element,
                &output.shape(&batch),
            )
        };
        let mut outputs = expected.map(new).collect::<Result<Vec<_>>>()?;
        planned.run(self.results(
            stream,
            &Vec::from_iter(outputs.iter_mut().map(RawTensor::span)),
            &batch,
        )?)?;
        Ok(outputs.into_iter().map(DynTensor::from_raw).collect())
    }
}
