//! How a frame is cut into the parts and tiles of one launch.

use crate::ops::image::{ImageShape, MAX_JOB_CHANNELS};
use selvedge_device::border::{
    Params, Part, Positions,
    policy::{CACHE_LINE, MIDDLE_COLUMNS, MIDDLE_ROWS, SIDE_COLUMNS, SIDE_ROWS, THREADS, WIDE_ROW},
};
use selvedge_kernel::{
    Geometry,
    block::tile::{BorderMode, Images, Tiling},
};

/// A checked frame that is not empty.
pub(super) struct FrameJob {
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

impl FrameJob {
    /// The same bytes in fewer channels, if that can be. All channels have one constant.
    pub fn merge_channels(&mut self) {
        let pixel_bytes = self.shape.channels * self.element_bytes;
        let steps = self.images.iter().flat_map(|images| {
            let [outer, inner] = images.batch_strides;
            [images.data.address() as i64, images.row_stride, outer, inner]
        });
        let bits = steps.fold(pixel_bytes as i64 | size_of::<u64>() as i64, |all, step| all | step);
        self.element_bytes = self.element_bytes.max(1 << bits.trailing_zeros());
        self.shape.channels = pixel_bytes / self.element_bytes;
        if self.border == BorderMode::Constant && self.shape.channels > MAX_JOB_CHANNELS {
            let channels = std::mem::replace(&mut self.shape.channels, 1);
            self.shape.width *= channels;
            self.margins[1] = self.margins[1].map(|margin| margin * channels);
        }
    }
}

pub(super) fn plan(job: &FrameJob) -> (Geometry, Params) {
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
        (MIDDLE_COLUMNS, MIDDLE_ROWS),
        positions(frame_rows, top, if job.in_place { height } else { 0 }),
        positions((covered_bytes + alignment - 16) / 16, 0, 0),
    );
    // Wherever a row starts, the middle leaves less than 16 bytes at each end of what it covers.
    let end = inset + 16 - element_bytes;
    let [all, gap_start, gap] = [
        left_bytes + image_bytes + right_bytes,
        left_bytes + end,
        image_bytes.saturating_sub(2 * end),
    ]
    .map(|bytes| bytes / element_bytes);
    let sides = part(
        (SIDE_COLUMNS, SIDE_ROWS),
        positions(frame_rows, 0, 0),
        positions(all, gap_start, gap),
    );

    let pixel = bytemuck::bytes_of(&job.constant);
    let pattern: [u8; 48] = std::array::from_fn(|byte| pixel[byte % pixel_bytes.min(pixel.len())]);
    let tiling = Tiling { across: 1, down: sides.tiles + middle.tiles, batch: job.batch };
    let params = Params {
        source: job.images[0],
        frames: job.images[1],
        size: [height as i64, width as i64],
        corner: [top as i64, left as i64],
        pixel_bytes: pixel_bytes as i64,
        border: job.border,
        pattern: bytemuck::cast(pattern),
        in_place: job.in_place,
        covered: [left_bytes + inset, left_bytes + inset + covered_bytes].map(|byte| byte as i64),
        alignment_mask: alignment - 1,
        middle,
        sides,
        tiling,
    };
    (Geometry::new(tiling.grid(), THREADS), params)
}

fn positions(len: u64, gap_start: u64, gap: u64) -> Positions {
    Positions { count: len - gap, gap_start, gap }
}

/// A tile has at most `widest` columns, and a thread takes `thread_rows` of its rows.
fn part((widest, thread_rows): (u64, usize), rows: Positions, columns: Positions) -> Part {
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
