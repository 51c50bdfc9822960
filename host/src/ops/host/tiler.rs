//! Filters a host image in tiles, within a limit on the device's memory.
//!
//! Each *lane* is a thread with a stream, which uploads, filters and downloads one tile after another.
//! The lanes overlap each other's transfers, and share the host's copies, which are the slowest step.

use super::{
    staging::Staging,
    tileable::Tileable,
    tiles::{Part, Tiles},
    view::{HostSpan, HostView, RawHost},
};
use crate::{
    Device, DynTensor, Error, Result, Stream,
    tensor::{RawSpan, RawTensor},
};
use std::{
    convert::Infallible,
    num::NonZero,
    ops::ControlFlow,
    sync::{
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, SyncSender},
    },
    thread,
};

const NAME: &str = "Tiler";
/// On a host of 16 cores, twice as many were no faster.
const MOST_LANES: usize = 8;
/// A tile's input and output. Larger ones gain nothing, and start and finish less evenly.
const TILE_BYTES: usize = 32 << 20;
/// A tile stays larger than that, if halving it would read each input more often than this.
const TIMES_READ: f64 = 1.25;
/// Fewer lanes get larger tiles, if the limit would have each input read more often than this.
const MOST_TIMES_READ: f64 = 2.0;
/// The scratch for each element of a tile that few filters pass. Measuring scratch takes real memory,
/// so a tile is measured only if the limit leaves it this much.
const SCRATCH_BYTES: usize = 8;

/// Filters an image that stays on the host, such as a mapped file, and may be far larger than the
/// device's memory. It goes in tiles with halos, whose transfers overlap.
///
/// An integer [`Convolution`](crate::Convolution) gives the same result as on the whole image. A float
/// filter may add in another order, within its error bound.
///
/// ```
/// use selvedge::{Device, Filter, HostSpan, HostView, Tiler};
///
/// let (image, mut blurred) = (vec![90u8; 200 * 300], vec![0u8; 200 * 300]);
/// let tiler = Tiler::new(&Device::emulated()).memory_limit(200_000);
/// let (input, output) = (HostView::new(&image, [200, 300])?, HostSpan::new(&mut blurred, [200, 300])?);
/// tiler.run(&Filter::box_blur([5, 5])?, input, output)?;
/// assert_eq!(blurred, image);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tiler {
    device: Device,
    memory_limit: u64,
}

/// One call, with its arguments checked.
struct Job<'a> {
    device: &'a Device,
    filter: &'a dyn Tileable,
    input: RawHost,
    output: RawHost,
}

impl Tiler {
    /// For this device.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), memory_limit: device.info().memory_bytes() / 4 }
    }

    /// The most bytes of the device's memory that tiles and their scratch take at once. The default is
    /// a quarter of the card. Unless the halo is long, it takes under 1 GiB in any case.
    #[must_use]
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Writes the filter's result to `output`, and waits for that. It uses up to eight threads.
    ///
    /// # Errors
    /// As the filter's `run`, and [`Argument`](Error::Argument) if the limit is too low for the smallest
    /// tile. These come before anything is written. After any other, part of the output may be.
    pub fn run(
        &self,
        filter: &dyn Tileable,
        input: HostView<'_>,
        output: HostSpan<'_>,
    ) -> Result<()> {
        let go_on = |_, _| ControlFlow::<Infallible>::Continue(());
        self.run_with_progress(filter, input, output, go_on).map(drop)
    }

    /// As [`run`](Self::run). After each tile, it calls `progress` on this thread, with how many tiles
    /// are written and how many there are. If that breaks, the tiles under way are finished, and the
    /// break is returned.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_with_progress<B>(
        &self,
        filter: &dyn Tileable,
        input: HostView<'_>,
        output: HostSpan<'_>,
        mut progress: impl FnMut(usize, usize) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        let job = Job { device: &self.device, filter, input: input.raw, output: output.raw };
        let Some((tiles, lanes)) =
            job.plan(self.memory_limit.min(self.device.info().memory_bytes()))?
        else {
            return Ok(ControlFlow::Continue(()));
        };
        let next = AtomicUsize::new(0);
        thread::scope(|scope| {
            // However this closure ends, it drops the receiver, and that stops the lanes.
            let (sender, written) = mpsc::sync_channel(lanes);
            for sender in vec![sender; lanes] {
                let (job, tiles, next) = (&job, &tiles, &next);
                let lane = move || {
                    // SAFETY: the views are borrowed, and `next` gives each tile to one lane.
                    let outcome = unsafe { job.lane(tiles, next, &sender) };
                    outcome.or_else(|error| sender.send(Err(error)))
                };
                let spawned = thread::Builder::new().spawn_scoped(scope, lane);
                spawned.map_err(|_| Error::out_of_memory_in("the host, for a thread", 2 << 20))?;
            }
            for (number, outcome) in written.into_iter().enumerate() {
                outcome?;
                if let stop @ ControlFlow::Break(_) = progress(number + 1, tiles.count()) {
                    return Ok(stop);
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

impl Job<'_> {
    /// Checks the call, and gives the tiles and the number of lanes. `None` if the image is empty.
    fn plan(&self, limit: u64) -> Result<Option<(Tiles, usize)>> {
        let whole = Tiles::whole(&self.filter.reaches(self.input.layout.shape())?);
        self.output.layout.expect_shape(NAME, "output", &whole.shapes()[1])?;
        if self.input.layout.is_empty() {
            return self.measure(&whole).map(|_| None);
        }
        let halved = |tiles: &Tiles| tiles.halved(self.input.element.size());
        let mut preferred = whole;
        while self.bytes(&preferred).iter().sum::<u128>() > TILE_BYTES as u128
            && let Some(smaller) = halved(&preferred).filter(|it| it.times_read() <= TIMES_READ)
        {
            preferred = smaller;
        }

        // Even on one core, two lanes let the device work while the host copies.
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let (mut lanes, mut tiles) = (cores.clamp(2, MOST_LANES), preferred);
        loop {
            let share = u128::from(limit) / lanes.min(tiles.count()) as u128;
            let needed = self.lane_bytes(&tiles, share, limit)?;
            if needed <= share {
                let lanes = lanes.min(tiles.count());
                return Ok(Some((tiles, lanes)));
            }
            match halved(&tiles).filter(|it| lanes == 1 || it.times_read() <= MOST_TIMES_READ) {
                Some(smaller) => tiles = smaller,
                None if lanes > 1 => lanes /= 2,
                None => {
                    let needs = format!("{needed} or more, for one tile with its halo");
                    return Err(Error::argument(NAME, "memory_limit", limit, needs));
                }
            }
        }
    }

    /// Those of a tile's input and output.
    fn bytes(&self, tiles: &Tiles) -> [u128; 2] {
        let lens = tiles.shapes().map(|shape| shape.iter().product::<usize>() as u128);
        [lens[0] * self.input.element.size() as u128, lens[1] * self.output.element.size() as u128]
    }

    /// The memory that a lane needs, or an estimate if that is already too much.
    fn lane_bytes(&self, tiles: &Tiles, share: u128, limit: u64) -> Result<u128> {
        let [input, output] = self.bytes(tiles);
        // A transfer may take a dense copy of either.
        let copy = input.max(output);
        let scratch = input / self.input.element.size() as u128 * SCRATCH_BYTES as u128;
        match [copy, copy.max(scratch)].map(|more| input + output + more) {
            [least, likely] if least > share || likely > limit.into() => Ok(likely),
            [least, _] => Ok(least.max(self.measure(tiles)? as u128)),
        }
    }

    /// The memory of a tile while it is filtered. This makes all of the filter's own checks.
    fn measure(&self, tiles: &Tiles) -> Result<usize> {
        self.device.peak_bytes(|stream| {
            let [input, mut output] = self.tensors(stream, tiles)?;
            self.filter.run_tile(stream, input.view(), output.span())
        })
    }

    fn tensors(&self, stream: &Stream, tiles: &Tiles) -> Result<[DynTensor; 2]> {
        let new = |host: &RawHost, shape: &[usize]| {
            RawTensor::uninitialized(stream, NAME, host.element, shape).map(DynTensor::from_raw)
        };
        let [input, output] = tiles.shapes();
        Ok([new(&self.input, &input)?, new(&self.output, &output)?])
    }

    /// Takes tiles until there are none left, or no one listens.
    ///
    /// # Safety
    /// The input is readable, and only lanes that share `next` touch the output.
    unsafe fn lane(
        &self,
        tiles: &Tiles,
        next: &AtomicUsize,
        written: &SyncSender<Result<()>>,
    ) -> Result<()> {
        let (stream, mut staging) = (self.device.stream()?, Staging::new(self.device));
        let [mut input, mut output] = self.tensors(&stream, tiles)?;
        while let number = next.fetch_add(1, Relaxed)
            && number < tiles.count()
        {
            let parts = tiles.tile(number);
            if parts.iter().all(|part| !part.target.is_empty()) {
                // SAFETY: the caller's promise.
                unsafe { upload(&mut staging, &stream, &parts, 0, self.input, input.span().raw)? };
                self.filter.run_tile(&stream, input.view(), output.span())?;
                let (mut from, mut to) = (output.view().raw, self.output);
                for Part { output_axis, kept, target, .. } in parts {
                    from = from.narrow(output_axis as isize, kept)?;
                    to = to.narrow(output_axis, target);
                }
                // SAFETY: the caller's promise, and no two tiles have a target in common.
                unsafe { staging.download_raw(&stream, from, to)? };
            }
            if written.send(Ok(())).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// Fills a tile's window, whose axes before `axis` both views are already narrowed along.
///
/// # Safety
/// `from` is readable.
unsafe fn upload(
    staging: &mut Staging,
    stream: &Stream,
    parts: &[Part],
    axis: usize,
    from: RawHost,
    to: RawSpan<'_>,
) -> Result<()> {
    // SAFETY: the caller's promise. By the last axis, the two views have one shape.
    unsafe {
        let Some(part) = parts.get(axis) else { return staging.upload_raw(stream, from, to) };
        let (first, second) = to.split_at(axis as isize, part.sources[0].len())?;
        let pieces = part.sources.iter().zip([first, second]);
        pieces.filter(|(source, _)| !source.is_empty()).try_for_each(|(source, to)| {
            upload(staging, stream, parts, axis + 1, from.narrow(axis, source.clone()), to)
        })
    }
}
