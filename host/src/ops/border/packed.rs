//! Small images, which share a block.

use super::plan::FrameJob;
use crate::{
    DeviceInfo,
    ops::image::{Packs, Problem, Tiles, Work},
};
use selvedge_device::border::{
    Margins, Params,
    policy::{MARGIN_COPIES, THREADS, slots},
};
use selvedge_kernel::{Geometry, offsets::Divisor};

/// For padding. `None` if the launch with these `tiled` parameters is better.
pub(super) fn plan_pad(job: &FrameJob, tiled: &Params, device: &DeviceInfo) -> Option<Packs> {
    let work = Work { gathers: true, plane_bytes: 0, row_slots: None, slots: slots::PACKED };
    Packs::plan(&problem(job), work, tiles(tiled), device)
}

/// For filling in place. `None` if the launch with these `tiled` parameters is better.
pub(super) fn plan_fill(
    job: &FrameJob,
    tiled: &Params,
    device: &DeviceInfo,
) -> Option<(Geometry, Margins)> {
    let problem = problem(job).with_long_inner_axis();
    let Problem { images: [_, frames], batch: [outer, inner], channels, .. } = problem;
    let ([height, width], [frame_rows, frame_width]) = (problem.input_size, problem.output_size);
    let row_pixels = (frame_rows - height) * frame_width;
    let count = |goes_down: bool| {
        let [rows, images] = if goes_down { [MARGIN_COPIES, 1] } else { [1, MARGIN_COPIES] };
        let pixels = row_pixels + height.div_ceil(rows) * (frame_width - width);
        let groups = inner.div_ceil(images as u64);
        (outer * groups * (pixels * channels) as u64, pixels, groups, goes_down)
    };
    let (threads, pixels, groups, goes_down) = count(false).min(count(true));
    let fits = problem.is_addressable() && (1..1 << 30).contains(&threads);
    if !(fits && tiles(tiled).lose_to(threads as f64 * slots::MARGIN, device)) {
        return None;
    }

    let divisor = |value: usize| Divisor::new(value.max(1) as u32);
    let mut constant = [0; 4];
    let elements = bytemuck::bytes_of(&job.constant).chunks(job.element_bytes);
    for (channel, element) in constant.iter_mut().zip(elements) {
        bytemuck::bytes_of_mut(channel)[..element.len()].copy_from_slice(element);
    }
    let params = Margins {
        frames,
        size: [height as u32, width as u32],
        corner: job.margins.map(|[before, _]| before as u32),
        border: job.border,
        constant,
        channels: divisor(channels),
        pixels: divisor(pixels),
        row_pixels: row_pixels as u32,
        widths: [frame_width, frame_width - width].map(divisor),
        images: inner as u32,
        goes_down,
        groups: divisor(groups as usize),
        threads: threads as u32,
    };
    Some((Geometry::new([params.threads.div_ceil(THREADS), 1, 1], THREADS), params))
}

fn problem(job: &FrameJob) -> Problem {
    let size = [job.shape.height, job.shape.width];
    Problem {
        images: job.images,
        batch: job.batch,
        input_size: size,
        output_size: [0, 1].map(|axis| job.margins[axis][0] + size[axis] + job.margins[axis][1]),
        channels: job.shape.channels,
        element_bytes: [job.element_bytes; 2],
        origin: job.margins.map(|[before, _]| -(before as i64)),
        halo: [0; 2],
        border: job.border,
        constant: job.constant,
    }
}

fn tiles(Params { tiling, .. }: &Params) -> Tiles {
    let images = tiling.batch[0] as f64 * tiling.batch[1] as f64;
    Tiles { count: images * tiling.down as f64, slots: slots::TILE }
}
