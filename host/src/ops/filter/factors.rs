//! Launches the multiply-add kernels for factors: both at once, or one line of taps.

use super::{intermediate::Intermediate, strips, taps::turned};
use crate::{DeviceInfo, ElementType, Result, Stream, ops::image::Job};
use selvedge_device::filter::{
    Epilogue,
    factors::{LineParams, Params, line, planes, separable},
    kernels::{COLUMN, ROW, SEPARABLE},
    policy::{
        LINE_TAPS, MAX_SEPARABLE_TAPS, MAX_SEPARABLE_WARP_BYTES, SHORT_PANEL_TAPS, STRIP_HALOS,
        STRIP_ROWS, STRIP_START_ROWS, THREADS, TILE_ROWS,
    },
};
use selvedge_kernel::{
    Geometry, Kernel, WARP,
    block::tile::{Linear, Target},
};

/// Whether a separable kernel takes factors of this size.
pub(super) fn fit_one_launch(size: [u32; 2], channels: u32, device: &DeviceInfo) -> bool {
    let most = planes::threads(channels) / WARP * MAX_SEPARABLE_WARP_BYTES;
    size[0].max(size[1]) <= MAX_SEPARABLE_TAPS
        && separable_bytes(size, channels) <= most.min(device.shared_bytes)
}

/// The taps in a panel of a row of `taps`, and the pitch of its tile.
fn row_panel(taps: u32, channels: u32, device: &DeviceInfo) -> (u32, u32) {
    let with_pitch = |panel| (panel, planes::pitch(channels, panel));
    let (panel, pitch) = with_pitch(line::panel_taps(taps, channels));
    let fits = line::shared_bytes(channels, pitch) <= device.shared_bytes;
    if fits { (panel, pitch) } else { with_pitch(SHORT_PANEL_TAPS) }
}

/// The same for a column.
fn column_panel(taps: u32) -> (u32, u32) {
    let panel = line::panel_taps(taps, 1);
    (panel, line::column_pitch(panel))
}

fn separable_bytes([height, width]: [u32; 2], channels: u32) -> u32 {
    let (threads, pitch) = (planes::threads(channels), planes::pitch(channels, width));
    separable::Storage::new(height, threads, channels, pitch).bytes()
}

/// How factors are applied.
#[derive(Clone, Copy)]
pub(super) struct Factors<'a> {
    pub stream: &'a Stream,
    /// The input's and the output's.
    pub types: [ElementType; 2],
    pub flipped: bool,
    pub gain: f32,
    pub delta: f32,
}

#[derive(Clone, Copy)]
enum Line {
    Row,
    Column,
}

impl Factors<'_> {
    /// For factors that [`fit_one_launch`].
    pub fn launch_both(&self, job: &Job<'_>, row: &[f32], column: &[f32]) -> Result<()> {
        let (kernel, device) = (SEPARABLE.get(self.types.into())?, self.stream.device().info());
        let (size, channels) = ([column.len() as u32, row.len() as u32], job.shape.channels as u32);
        let (threads, shared_bytes) = (planes::threads(channels), separable_bytes(size, channels));
        let resident = device.multiprocessor.resident_blocks(&kernel.entry, threads, shared_bytes);
        let strip_rows = strip_rows(job, threads, size[0], device.multiprocessors * resident);
        let params = Params {
            size,
            pitch: planes::pitch(channels, size[1]),
            strip_rows,
            ..self.params(
                job,
                [strip_rows, threads],
                turned(column, self.flipped).chain(turned(row, self.flipped)),
            )
        };
        let geometry = Geometry::new(params.tiling.grid(), threads).shared(shared_bytes);
        let mut launch = self.stream.launch(kernel);
        launch.reads_raw(job.input);
        launch.writes_raw(job.output);
        // SAFETY: the job describes these views, and the kernel's key has their types. The strips and the
        // shared memory are made for taps of `size`, which fit in the parameters.
        unsafe { launch.run(geometry, &params) }
    }

    pub fn launch_row(&self, job: &Job<'_>, taps: &[f32]) -> Result<()> {
        self.launch_line(job, Line::Row, taps)
    }

    /// The input is `f32`.
    pub fn launch_column(&self, job: &Job<'_>, taps: &[f32]) -> Result<()> {
        self.launch_line(job, Line::Column, taps)
    }

    /// In pieces that fit in the parameters. All but the last leave unscaled sums in an `f32` image,
    /// which is the output if it can be.
    fn launch_line(&self, job: &Job<'_>, line: Line, taps: &[f32]) -> Result<()> {
        let last = (taps.len() - 1) / LINE_TAPS * LINE_TAPS;
        let needs_scratch = last > 0 && self.types[1] != ElementType::F32;
        let size = [job.shape.height, job.shape.width];
        let scratch = needs_scratch.then(|| Intermediate::new(self.stream, job, size));
        let mut scratch = scratch.transpose()?;
        let partial = scratch.as_mut().map_or(Job { ..*job }, |scratch| scratch.written_by(job));
        let unscaled =
            Self { types: [self.types[0], ElementType::F32], gain: 1.0, delta: 0.0, ..*self };
        for first in (0..taps.len()).step_by(LINE_TAPS) {
            let (factors, job) = if first == last { (self, job) } else { (&unscaled, &partial) };
            let (kernel, geometry, mut params) = factors.plan_piece(job, line, taps, first)?;
            let mut launch = self.stream.launch(kernel);
            launch.reads_raw(job.input);
            if first > 0 {
                params.earlier = partial.target;
                launch.updates_raw(partial.output);
            }
            if first == 0 || first == last && needs_scratch {
                launch.writes_raw(job.output);
            }
            // SAFETY: the jobs describe these views, and the kernel's key has their types. The tiles and
            // the shared memory are made for that kernel and for this piece's panels.
            unsafe { launch.run(geometry, &params)? };
        }
        Ok(())
    }

    /// For the piece of `taps` that starts at `first`.
    fn plan_piece(
        &self,
        job: &Job<'_>,
        line: Line,
        taps: &[f32],
        first: usize,
    ) -> Result<(&'static Kernel<LineParams>, Geometry, LineParams)> {
        let (count, channels) =
            ((taps.len() - first).min(LINE_TAPS) as u32, job.shape.channels as u32);
        let (kernels, axis, planes, threads, tile) = match line {
            Line::Row => (
                &ROW,
                1,
                channels,
                planes::threads(channels),
                [TILE_ROWS, planes::threads(channels)],
            ),
            Line::Column => (&COLUMN, 0, 1, THREADS, [THREADS, WARP]),
        };
        let mut params = self.params(job, tile, turned(taps, self.flipped).skip(first));
        params.size[axis] = count;
        params.reach[axis] -= first as i32;
        (params.panel_taps, params.pitch) = match line {
            Line::Row => row_panel(count, channels, self.stream.device().info()),
            Line::Column => column_panel(count),
        };
        let shared_bytes = line::shared_bytes(planes, params.pitch);
        let geometry = Geometry::new(params.tiling.grid(), threads).shared(shared_bytes);
        Ok((kernels.get(self.types.into())?, geometry, params))
    }

    /// What every launch has, for tiles of so many rows and elements.
    fn params<const TAPS: usize>(
        &self,
        job: &Job<'_>,
        [rows, elements]: [u32; 2],
        mut taps: impl Iterator<Item = f32>,
    ) -> Params<TAPS> {
        let Self { types: [input, output], gain, delta, .. } = *self;
        let skew = planes::skew(&job.source, input, job.reach[1] as i32);
        Params {
            source: job.source,
            input,
            epilogue: Epilogue { target: job.target, output, linear: Linear { gain, delta } },
            earlier: Target { rows: [0; 2], bytes: [0; 2], ..job.target },
            tiling: job.tiling(rows as usize, elements as usize),
            row_elements: (job.shape.width * job.shape.channels) as i64,
            size: [1; 2],
            reach: job.reach.map(|reach| reach as i32),
            panel_taps: 0,
            pitch: 0,
            strip_rows: 0,
            skew: skew.unwrap_or(0),
            takes_vectors: skew.is_some(),
            taps: std::array::from_fn(|_| taps.next().unwrap_or(0.0)),
        }
    }
}

/// The output rows of a strip, for taps of this height. With its halo it is whole tiles.
fn strip_rows(job: &Job<'_>, threads: u32, height: u32, blocks_at_once: u32) -> u32 {
    let (halo, most) =
        (u64::from(height - 1), u64::from(STRIP_ROWS.max(STRIP_HALOS * (height - 1))));
    let allowed = |rows: u64| (rows.min(most) + halo).next_multiple_of(TILE_ROWS.into()) - halo;
    // The halo has only the row pass.
    let overhead = halo / 2 + u64::from(STRIP_START_ROWS);
    strips::best_len(job.tiling(1, threads as usize), blocks_at_once, overhead, allowed) as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Emulator;
    use selvedge_device::filter::direct;

    #[test]
    fn a_block_for_any_taps_fits_every_card() {
        for card in Emulator::every_card().map(|card| card.device()) {
            let (card, mut needs) = (card.info(), Vec::new());
            for (channels, taps) in
                (1..=4).flat_map(|channels| (1..=4095).map(move |taps| (channels, taps)))
            {
                let size = [taps / 64 + 1, taps % 64 + 18];
                if fit_one_launch(size, channels, card) {
                    needs.push(separable_bytes(size, channels));
                }
                needs.push(line::shared_bytes(channels, row_panel(taps, channels, card).1));
                needs.push(line::shared_bytes(1, column_panel(taps).1));
                for input in [ElementType::U8, ElementType::U16, ElementType::F32] {
                    let columns = direct::panel_columns(taps, channels * input.size() as u32);
                    needs.push(direct::shared_bytes(
                        [input, ElementType::F32],
                        [255, taps],
                        columns,
                    ));
                }
            }
            let most = needs.into_iter().max().unwrap();
            assert!(most <= card.shared_bytes, "{most} bytes on {card:?}");
        }
    }
}
