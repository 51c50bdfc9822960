//! Taps that are all equal, which are summed at about the same cost whatever their size.

use super::{
    intermediate::{Intermediate, constant_channels},
    launch::Pass,
    strips::{self, count},
    taps::{Taps, Weights},
};
use crate::{
    DeviceInfo, ElementType, Result, Stream,
    ops::{correlate::HostTaps, image::Job},
};
use selvedge_device::filter::{
    boxes::{
        Output, Params, across,
        bytes::{self, RUN_BYTES},
        columns::{self, RUN_ROWS},
        policy::{
            CACHED_HALO_RUNS, COLUMN_WARPS, LEAST_F32_SIDES, LEAST_NARROW_SIDES, LEAST_WAVES,
            LONE_BLOCK_COST, MAX_ROW_THREADS, MAX_STRIP_RUNS, ONE_CHANNEL_COST,
            RESIDENT_BYTE_THREADS, RUN_PIXELS, STRIP_ROWS,
        },
        reciprocal,
    },
    kernels::{BOX_COLUMNS, BOX_ROWS},
};
use selvedge_kernel::{Geometry, WARP, block::tile::Tiling};

#[derive(Debug)]
pub(super) struct EqualTaps {
    size: [u32; 2],
    /// The tap of the column, and that of the row.
    taps: [f32; 2],
    /// Factors of this size, whose taps are all 1.
    pub ones: Weights,
    pub wide_ones: HostTaps,
}

impl EqualTaps {
    pub fn of(taps: &Taps) -> Option<Self> {
        let common = |taps: &[f32]| {
            (taps[0].is_normal() && taps.iter().all(|&tap| tap == taps[0])).then_some(taps[0])
        };
        let common = match taps {
            Taps::Matrix { taps, .. } => [common(taps)?, 1.0],
            Taps::Factors { row, column } => [common(column)?, common(row)?],
        };
        let [column, row] = taps.size().map(|len| vec![1.0; len]);
        let ones = Weights::new(Taps::Factors { row, column });
        let (size, wide_ones) = (taps.size().map(|len| len as u32), ones.taps.widened());
        Some(Self { size, taps: common, ones, wide_ones })
    }

    /// The same work on integers, as exact sums that are scaled at the end. `None` if that scale is
    /// past `f32`.
    pub fn as_ones<'a>(&'a self, pass: Pass<'a>, types: [ElementType; 2]) -> Option<Pass<'a>> {
        let (gain, divisor) = self.gain_of_ones(types, [pass.gain, pass.delta])?;
        Some(Pass { weights: &self.ones, gain, divisor, ..pass })
    }

    /// The gain of those sums, and the divisor if that is needed in its place.
    pub fn gain_of_ones(
        &self,
        types: [ElementType; 2],
        scaling: [f32; 2],
    ) -> Option<(f32, Option<u32>)> {
        let [least, most] = types[0].range()?;
        let (gain, area) = self.scale([1.0; 2], types, scaling)?;
        // An odd area has no ties, and keeps its means this far from one.
        let is_clear = |area: u32| {
            area % 2 == 1 && (most - least) as f64 * f64::from(f32::EPSILON) < 0.5 / f64::from(area)
        };
        let is_exact = |area: u32| area.is_power_of_two() && self.sums_fit_f32(types[0]);
        Some((gain, area.filter(|&area| !is_exact(area) && !is_clear(area))))
    }

    /// Whether `f32` holds every sum of ones, and keeps each mean on its side of a tie.
    pub fn sums_fit_f32(&self, input: ElementType) -> bool {
        let most = input.range().map_or(0, |[least, most]| (most - least) as u64);
        most * u64::from(self.size[0] * self.size[1]) < 1 << f32::MANTISSA_DIGITS
    }

    /// What sums with these `weights` are multiplied by, if `f32` holds it. With it comes the area,
    /// if the result is a mean that is rounded to an integer.
    fn scale(
        &self,
        weights: [f32; 2],
        [input, output]: [ElementType; 2],
        [gain, delta]: [f32; 2],
    ) -> Option<(f32, Option<u32>)> {
        let rest = |axis: usize| f64::from(self.taps[axis] / weights[axis]);
        let (scale, area) = (rest(0) * rest(1) * f64::from(gain), self.size[0] * self.size[1]);
        // The taps of a mean can be no nearer to it than their own rounding and the gain's.
        let is_mean = (scale * f64::from(area) - 1.0).abs() <= 1.5 * f64::from(f32::EPSILON)
            && !input.is_float();
        let scale = if is_mean { 1.0 / f64::from(area) } else { scale } as f32;
        let divisor = (is_mean && delta == 0.0 && !output.is_float()).then_some(area);
        scale.is_normal().then_some((scale, divisor))
    }

    /// Whether it is so large that its own kernels are the fastest.
    pub fn is_large(&self, input: ElementType) -> bool {
        let least = if input == ElementType::F32 { LEAST_F32_SIDES } else { LEAST_NARROW_SIDES };
        (self.size[0] + self.size[1]) as usize >= least
    }

    /// `None` if its scale is past `f32`, or a row has too many elements to number in 32 bits.
    pub fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        [input, element]: [ElementType; 2],
        [gain, delta]: [f32; 2],
    ) -> Option<Result<()>> {
        // Floats take each tap's power of two as they are added. The rest waits for the total.
        let power_of_two = |tap: f32| f32::from_bits(tap.to_bits() & f32::INFINITY.to_bits());
        let weights = self.taps.map(|tap| if input.is_float() { power_of_two(tap) } else { 1.0 });
        let (scale, divisor) = self.scale(weights, [input, element], [gain, delta])?;
        let divisor = divisor.unwrap_or(0);
        let output = Output {
            target: job.target,
            element,
            scale,
            delta,
            divisor,
            reciprocal: reciprocal(divisor),
        };
        let fits = job.shape.width * job.shape.channels < u32::MAX as usize;
        fits.then(|| self.launch_passes(stream, job, input, weights, output))
    }

    fn launch_passes(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        input: ElementType,
        weights: [f32; 2],
        output: Output,
    ) -> Result<()> {
        let (device, kernel) = (stream.device().info(), BOX_ROWS.get(input)?);
        let output_bytes = output.element.size() as u32;
        let shared_bytes = |threads| match input {
            ElementType::U8 => bytes::Storage::new(threads, output_bytes).bytes(),
            _ => across::Storage::new(threads, output_bytes).bytes(),
        };
        let fits = |threads| shared_bytes(threads) <= device.shared_bytes;
        let segments = Segments::new(job, input, self.size[1], fits);
        let (tiling, strip_rows) = segments.strips(job, device);
        let spacing = if input.is_float() { 1 } else { strip_rows };
        let size = [job.shape.height.div_ceil(spacing as usize), job.shape.width];
        let mut sums = Intermediate::new(stream, job, size)?;
        self.sum_columns(stream, job, &mut sums, input, spacing, weights[0])?;

        let mut sums = sums.read_by(job);
        let height = self.size[0];
        let constant = constant_channels(&job.source, input).map(|value| match input.is_float() {
            true => (value * weights[0] * height as f32).to_bits(),
            false => (value as i32 * height as i32) as u32,
        });
        sums.source.constant = bytemuck::cast(constant);
        let params = Params {
            source: job.source,
            sums: sums.source,
            output,
            tiling,
            size: self.size,
            reach: job.reach.map(|reach| reach as u32),
            channels: job.shape.channels as u32,
            block_channels: segments.channels,
            segment_pixels: segments.pixels,
            strip_rows,
            weight: weights[1],
        };
        let geometry =
            Geometry::new(tiling.grid(), segments.threads).shared(shared_bytes(segments.threads));
        let mut launch = stream.launch(kernel);
        launch.reads_raw(job.input);
        launch.reads_raw(sums.input);
        launch.writes_raw(job.output);
        // SAFETY: the job describes these views, and the kernel is the input's. The sums were made with
        // this spacing, the segments hold their halo, and the caller has checked the length of a row.
        unsafe { launch.run(geometry, &params) }
    }

    fn sum_columns(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        sums: &mut Intermediate,
        input: ElementType,
        spacing: u32,
        weight: f32,
    ) -> Result<()> {
        let (kernel, height, sums) = (BOX_COLUMNS.get(input)?, self.size[0], sums.written_by(job));
        let across = columns::STRIP_BYTES as usize / input.size();
        let (halo_runs, most) =
            (height / RUN_ROWS, MAX_STRIP_RUNS / columns::run_words(input.size()));
        let allowed = |runs: u64| runs.clamp(1, most.into()).next_multiple_of(COLUMN_WARPS.into());
        let strip_runs = if spacing < RUN_ROWS && halo_runs <= CACHED_HALO_RUNS {
            allowed((halo_runs / 2).into())
        } else {
            let at_once = stream.device().info().multiprocessors * kernel.entry.min_blocks;
            let runs = job.tiling(RUN_ROWS as usize, across);
            strips::best_len(runs, at_once, (halo_runs + COLUMN_WARPS).into(), allowed)
        } as u32;

        let tiling = job.tiling((strip_runs * RUN_ROWS) as usize, across);
        let params = columns::Params {
            source: job.source,
            sums: sums.target.images,
            tiling,
            height,
            reach: job.reach[0] as u32,
            strip_runs,
            spacing,
            weight,
        };
        let shared_bytes = columns::Storage::new(strip_runs, height, input.size()).bytes();
        let geometry = Geometry::new(tiling.grid(), columns::THREADS).shared(shared_bytes);
        let mut launch = stream.launch(kernel);
        launch.reads_raw(job.input);
        launch.writes_raw(sums.output);
        // SAFETY: the job describes the input, whose kernel this is. The sums have a row for each
        // `spacing` of its rows, and the tiles and the shared memory are made for `strip_runs`.
        unsafe { launch.run(geometry, &params) }
    }
}

/// How the blocks of the second pass share a row.
#[derive(Clone, Copy)]
struct Segments {
    threads: u32,
    /// The channels and the output pixels of a block.
    channels: u32,
    pixels: u32,
    /// The blocks across a row.
    across: u64,
    /// The blocks that a multiprocessor has registers for.
    resident: u32,
}

impl Segments {
    /// The cheapest way, for a box of this width. `fits` says whether a block of so many threads can run.
    fn new(job: &Job<'_>, input: ElementType, width: u32, fits: impl Fn(u32) -> bool) -> Self {
        let (row_pixels, all) = (job.shape.width as u64, job.shape.channels as u32);
        let with = |threads: u32, channels: u32| {
            // Segments of bytes are whole vectors, which need no staging where rows are aligned.
            let (held, unit, room) = match input {
                ElementType::U8 => {
                    (threads * RUN_BYTES / channels, RUN_BYTES, RESIDENT_BYTE_THREADS)
                }
                _ => (threads / channels * RUN_PIXELS as u32, 1, MAX_ROW_THREADS),
            };
            let most = held.saturating_sub(width - 1) / unit * unit;
            let segments = row_pixels.div_ceil(most.max(1).into());
            let pixels = (row_pixels.div_ceil(segments) as u32).next_multiple_of(unit);
            let across = segments * u64::from(all / channels);
            (most > 0).then_some(Self {
                threads,
                channels,
                pixels,
                across,
                resident: room / threads,
            })
        };
        let cost = |way: &Self| {
            let lone = if way.resident == 1 { LONE_BLOCK_COST } else { 1.0 };
            let gaps = if way.channels < all { ONE_CHANNEL_COST } else { 1.0 };
            way.across as f64 / f64::from(way.resident) * lone * gaps
        };
        let sizes =
            (WARP..=MAX_ROW_THREADS).step_by(WARP as usize).filter(|&threads| fits(threads));
        let ways = sizes.flat_map(|threads| [with(threads, all), with(threads, 1)]).flatten();
        ways.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("a block of 64 KiB holds any box")
    }

    /// The blocks that cover a job, and the rows that each makes.
    fn strips(&self, job: &Job<'_>, device: &DeviceInfo) -> (Tiling, u32) {
        let tiling = |rows: u32| Tiling { across: self.across, ..job.tiling(rows as usize, 1) };
        // Not `resident`: shorter strips cost the first pass more than the extra blocks of bytes gain.
        let at_once = device.multiprocessors * (MAX_ROW_THREADS / self.threads);
        let enough = LEAST_WAVES * u64::from(at_once);
        let [.., fewest] = STRIP_ROWS;
        let rows = STRIP_ROWS.into_iter().find(|&rows| count(tiling(rows)) >= enough);
        (tiling(rows.unwrap_or(fewest)), rows.unwrap_or(fewest))
    }
}
