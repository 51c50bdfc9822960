//! How a frame is cut into the parts and tiles of one launch.

use crate::{
    ops::ImageShape,
    runtime::{Geometry, Kernel},
};
use selvedge_device::{
    border::{MIDDLE_ROWS, Params, Part, SIDE_ROWS, Span, THREADS, kernels::*},
    image::{BorderMode, Images, Tiling},
};

/// Rows of at least this many bytes give each warp whole lines of the cache to write.
const WIDE_ROW: u64 = 2048;
const CACHE_LINE: u64 = 128;
/// The most columns in a tile, and the rows of each thread.
const MIDDLE_TILE: (u64, usize) = (64, MIDDLE_ROWS);
const SIDE_TILE: (u64, usize) = (16, SIDE_ROWS);

/// A checked frame that is not empty.
pub(super) struct Job {
    /// The images and their frames.
    pub images: [Images; 2],
    pub batch: [u64; 2],
    pub shape: ImageShape,
    pub margins: [[usize; 2]; 2],
    pub element_bytes: usize,
    pub border: BorderMode,
    pub constant: [u64; 4],
    pub in_place: bool,
}

pub(super) fn plan(job: &Job) -> (&'static Kernel<Params>, Geometry, Params) {
    let [[top, bottom], [left, right]] = job.margins.map(|pair| pair.map(|margin| margin as u64));
    let (height, width) = (job.shape.height as u64, job.shape.width as u64);
    let (element_bytes, pixel_bytes) =
        (job.element_bytes as u64, job.element_bytes * job.shape.channels);
    let [left_bytes, image_bytes, right_bytes] =
        [left, width, right].map(|pixels| pixels * pixel_bytes as u64);

    // In place, the aligned loads of the middle must stay clear of the margins being written.
    let inset = if job.in_place { 16 } else { 0 };
    let covered_bytes = image_bytes.saturating_sub(2 * inset);
    let alignment = if covered_bytes >= WIDE_ROW { CACHE_LINE } else { 16 };
    let frame_rows = top + height + bottom;
    let middle = part(
        MIDDLE_TILE,
        span(frame_rows, top, if job.in_place { height } else { 0 }),
        span((covered_bytes + alignment - 16) / 16, 0, 0),
    );
    // Wherever a row starts, the middle leaves less than 16 bytes at each end of what it covers.
    let end = inset + 16 - element_bytes;
    let [all, gap_start, gap] = [
        left_bytes + image_bytes + right_bytes,
        left_bytes + end,
        image_bytes.saturating_sub(2 * end),
    ]
    .map(|bytes| bytes / element_bytes);
    let sides = part(SIDE_TILE, span(frame_rows, 0, 0), span(all, gap_start, gap));

    let pixel = &bytemuck::bytes_of(&job.constant)[..pixel_bytes];
    let pattern: [u8; 48] = std::array::from_fn(|byte| pixel[byte % pixel_bytes]);
    let tiling = Tiling { across: 1, down: sides.tiles + middle.tiles, batch: job.batch };
    let params = Params {
        source: job.images[0],
        frames: job.images[1],
        size: [height as i64, width as i64],
        corner: [top as i64, left as i64],
        pixel_bytes: pixel_bytes as u32,
        border: job.border,
        pattern: bytemuck::cast(pattern),
        in_place: job.in_place,
        covered: [left_bytes + inset, left_bytes + inset + covered_bytes].map(|byte| byte as i64),
        alignment_mask: alignment - 1,
        middle,
        sides,
        tiling,
    };
    let kernel = match element_bytes {
        1 => &border_b8,
        2 => &border_b16,
        4 => &border_b32,
        _ => &border_b64,
    };
    (kernel, Geometry { grid: tiling.grid(), threads: THREADS, shared_bytes: 0 }, params)
}

fn span(len: u64, gap_start: u64, gap: u64) -> Span {
    Span { count: len - gap, gap_start, gap }
}

fn part((widest, thread_rows): (u64, usize), rows: Span, columns: Span) -> Part {
    let tile_columns = columns.count.min(widest).next_power_of_two();
    let tile_rows = u64::from(THREADS) / tile_columns * thread_rows as u64;
    let across = columns.count.div_ceil(tile_columns);
    Part {
        rows,
        columns,
        column_bits: tile_columns.ilog2(),
        across,
        tiles: across * rows.count.div_ceil(tile_rows),
    }
}
