//! Chooses a kernel for a call, and launches it.

use super::{
    images::{Extent, ImageView},
    policy::MAX_SIDE,
    rolling::Rolling,
    sets::TapSets,
    tiles::{self, Problem, Tiles},
};
use crate::{
    Border, ElementType, Error, Geometry, Global, Launch, Result, Stream,
    ops::gradient::add_up,
    tensor::{MergedAxes, RawSpan, RawTensor, RawView},
};
use selvedge_kernel::{
    WARP,
    block::tile::{BorderMode, Edge, Linear},
    fused::{Frame, INPUTS, Kernels, MAX_SUMS, Storage, VIEWS, channels},
    map::Bits,
    offsets::OffsetCalculator,
};

/// A call whose inputs have been checked against its kernels' signature and its extent.
pub(crate) struct Pipeline<'a> {
    pub stream: &'a Stream,
    pub kernels: &'static Kernels,
    pub scalars: Bits,
    pub taps: &'a TapSets,
    pub border: &'a Border,
    pub inputs: Vec<ImageView<RawView<'a>>>,
    pub extent: Extent,
}

/// Where the epilogue's outputs go. These have been checked too.
pub(crate) enum Results<'a> {
    /// A tensor for each.
    Images(Vec<ImageView<RawSpan<'a>>>),
    /// An `f64` for each channel of each, for each image: its sum, over a divisor.
    Totals(RawSpan<'a>, f64),
}

/// A call that can be run, if it has any outputs to make.
pub(crate) struct Planned<'a> {
    call: &'a Pipeline<'a>,
    constants: [[u32; 8]; INPUTS],
    kernel: Option<Choice>,
}

enum Choice {
    Rolling(Rolling),
    Tiles(Tiles),
}

impl Pipeline<'_> {
    /// Makes every check that is left, and writes nothing.
    pub fn plan(&self, is_summed: bool) -> Result<Planned<'_>> {
        let Self { kernels, taps, extent, .. } = self;
        let mut constants = [[0; 8]; INPUTS];
        for (constant, input) in constants.iter_mut().zip(&self.inputs) {
            *constant = bytemuck::cast(self.border.constant_pixel(
                kernels.name,
                input.raw.element,
                input.channels(),
            )?);
        }
        if extent.images == 0 || extent.region.is_empty() {
            return Ok(Planned { call: self, constants, kernel: None });
        }
        let refuse = |needs: &str| {
            let got = format!("of shape {:?}", self.inputs[0].raw.layout.shape());
            Err(Error::shape(kernels.name, "input 0", got, needs))
        };
        if extent.size.iter().any(|&len| len > MAX_SIDE) {
            return refuse("of at most 2^28 rows and 2^28 columns");
        }
        let device = self.stream.device().info();
        let kernel = match Rolling::plan(kernels, taps, extent, is_summed, device) {
            Some(rolling) => Choice::Rolling(rolling),
            None => Choice::Tiles(Problem { kernels, taps, extent, is_summed, device }.plan()?),
        };
        let totals = if is_summed { channels(kernels.signature.outputs) } else { 1 };
        let warps = kernel.chunks().saturating_mul(extent.images).saturating_mul(totals);
        if warps >= 1 << 31 {
            return refuse("few enough images and pixels for one launch of under 2^31 warps");
        }
        Ok(Planned { call: self, constants, kernel: Some(kernel) })
    }
}

impl Choice {
    /// The warps of an image.
    fn chunks(&self) -> usize {
        match self {
            Self::Rolling(rolling) => rolling.chunks,
            Self::Tiles(tiles) => {
                tiles.counts[0] * tiles.counts[1] * (tiles.threads / WARP) as usize
            }
        }
    }
}

impl Planned<'_> {
    /// `results` are totals if it was planned for them.
    pub fn run(&self, results: Results<'_>) -> Result<()> {
        let stream = self.call.stream;
        match (&self.kernel, results) {
            (None, Results::Images(outputs)) => {
                outputs.iter().try_for_each(|output| stream.leave_unchanged(output.raw.updated()))
            }
            (None, Results::Totals(totals, _)) => stream.fill_raw(totals, &0f64.to_le_bytes()),
            (Some(kernel), images @ Results::Images(_)) => self.launch(kernel, &images),
            (Some(kernel), Results::Totals(totals, divisor)) => {
                let shape = [kernel.chunks(), totals.layout.len()];
                let mut partials = RawTensor::uninitialized(
                    stream,
                    self.call.kernels.name,
                    ElementType::F64,
                    &shape,
                )?;
                self.launch(kernel, &Results::Totals(partials.span(), 1.0))?;
                add_up(stream, partials.view(), totals, divisor)
            }
        }
    }

    /// Totals here are the partial sums.
    fn launch(&self, kernel: &Choice, results: &Results<'_>) -> Result<()> {
        let Pipeline { stream, kernels, taps, extent, .. } = self.call;
        match kernel {
            Choice::Rolling(rolling) => {
                let storage = rolling.storage;
                let mut launch = stream.launch(rolling.kernel);
                let frame = self.declare(&mut launch, results, rolling.group, storage);
                let geometry =
                    Geometry::new([rolling.blocks as u32, 1, 1], WARP).shared(storage.bytes());
                // SAFETY: the frame describes the declared views, and the plan was made for its extent.
                unsafe { launch.run(geometry, &rolling.params(frame, taps)) }
            }
            Choice::Tiles(tiles) => {
                let table = tiles::table(taps, stream.device())?;
                let mut launch = stream.launch(kernels.tile);
                let table = launch.reads_raw(RawView::of_bytes(&table.memory)).cast();
                let group = selvedge_kernel::fused::policy::TILE_GROUP;
                let frame = self.declare(&mut launch, results, group, tiles.storage);
                let blocks = (extent.images * tiles.counts[0] * tiles.counts[1]) as u32;
                let geometry =
                    Geometry::new([blocks, 1, 1], tiles.threads).shared(tiles.storage.bytes());
                // SAFETY: as above, and the tiles were laid out for the halo of the table's taps.
                unsafe { launch.run(geometry, &tiles.params(frame, taps, table)) }
            }
        }
    }

    /// Declares the tensors to the launch, and describes them for groups of so many pixels.
    fn declare<'a, P>(
        &'a self,
        launch: &mut Launch<'a, P>,
        results: &Results<'a>,
        group: usize,
        storage: Storage,
    ) -> Frame {
        let Pipeline { scalars, taps, border, inputs, extent, .. } = self.call;
        // The first input stands in for the views that the kernel lacks.
        let mut views = [inputs[0]; VIEWS];
        for (view, input) in views.iter_mut().zip(inputs) {
            launch.reads_raw(input.raw);
            *view = *input;
        }
        let (outputs, partials) = match results {
            Results::Images(outputs) => (&outputs[..], Global::at(0)),
            Results::Totals(partials, _) => (&[][..], launch.writes_raw(*partials).cast()),
        };
        for (view, &ImageView { raw, row_axis, channel_axis }) in
            views[INPUTS..].iter_mut().zip(outputs)
        {
            match border {
                Border::Undefined => launch.updates_raw(raw),
                _ => launch.writes_raw(raw),
            };
            *view = ImageView { raw: raw.view(), row_axis, channel_axis };
        }

        let batch = inputs[0].raw.layout.shape()[..inputs[0].batch_rank()].iter().enumerate().rev();
        let batch = batch.filter(|&(_, &len)| len > 1);
        let batch = MergedAxes::new(
            batch.map(|(axis, &len)| (len, views.map(|view| view.raw.byte_stride(axis)))),
        );
        let mut scaling = [Linear::IDENTITY; MAX_SUMS];
        scaling
            .iter_mut()
            .zip(taps.sets.iter().flat_map(|set| &set.scaling))
            .for_each(|(to, from)| *to = *from);
        // Past an undefined border any pixel will do, since no output that it reaches is kept.
        let mode = border.mode().unwrap_or(BorderMode::Replicate);
        Frame {
            views: views.map(|view| view.describe(group)),
            batch: OffsetCalculator::new(batch.iter().copied()),
            images: extent.images as u32,
            size: extent.size.map(|len| len as u32),
            edges: extent.size.map(|len| Edge::new(mode, len as u32, 1)),
            region: [extent.region.rows(), extent.region.columns()]
                .map(|range| [range.start as u32, range.end as u32]),
            constants: self.constants,
            scalars: *scalars,
            is_scaled: (scaling != [Linear::IDENTITY; _]).into(),
            scaling,
            partials,
            storage,
        }
    }
}
