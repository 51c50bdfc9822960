//! Filling the borders of small images in place. Staging would move their insides too, so the threads
//! count the elements of the margins alone:
//!
//! ```text
//!   0  1  2  3  4      the rows above and below, and then the sides
//!  10  .  .  . 11
//!  12  .  .  . 13      A thread resolves one element's border, and writes it in several images.
//!   5  6  7  8  9
//! ```
//!
//! Where images are few, a thread of the sides takes several rows instead.

use super::policy::{MARGIN_COPIES, THREADS};
use selvedge_kernel::{
    Plain,
    block::tile::{BorderMode, Images},
    offsets::Divisor,
    thread, unroll,
};

/// A launch is sound if `frames` is a view of it, with elements of the kernel's size and the sizes
/// given here, the images are not empty, and the grid has `threads` threads, in blocks of `THREADS`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Margins {
    /// The frames.
    pub frames: Images,
    /// The height and width of the image in each.
    pub size: [u32; 2],
    /// The rows above it, and the pixels to its left.
    pub corner: [u32; 2],
    /// What the margins hold.
    pub border: BorderMode,
    /// The channels of a constant border.
    pub constant: [u64; 4],
    /// The channels of a pixel.
    pub channels: Divisor,
    /// The pixels of a frame's margins at which a thread starts.
    pub pixels: Divisor,
    /// How many of those are above and below the image.
    pub row_pixels: u32,
    /// The pixels across a frame, and across its two sides or 1 if it has none.
    pub widths: [Divisor; 2],
    /// The images along the inner batch axis.
    pub images: u32,
    /// Whether a thread's copies go down the rows of a side, and not along the images.
    pub goes_down: bool,
    /// The groups that the images make: of one if it does, else of `MARGIN_COPIES`.
    pub groups: Divisor,
    /// One for each element of the margins of each group.
    pub threads: u32,
}

#[inline(always)]
pub(super) unsafe fn fill<E: Plain + Default>(params: &Margins) {
    let Margins { frames, size: [height, width], corner: [top, left], border, goes_down, .. } =
        *params;
    const COPIES: u32 = MARGIN_COPIES as u32;
    let index = thread::block_x() * THREADS + thread::index();
    if index >= params.threads {
        return;
    }
    let (rest, channel) = params.channels.split(index);
    let (rest, number) = params.pixels.split(rest);
    let (outer, group) = params.groups.split(rest);
    let past = |position: u32, start: u32, len: u32| position + u32::from(position >= start) * len;
    let (group_rows, group_images) = if goes_down { (COPIES, 1) } else { (1, COPIES) };
    let (y, x, rows) = if number < params.row_pixels {
        let (row, x) = params.widths[0].split(number);
        (past(row, top, height), x, 1)
    } else {
        let (rows, pixel) = params.widths[1].split(number - params.row_pixels);
        (top + rows * group_rows, past(pixel, left, width), height - rows * group_rows)
    };

    let first = group * group_images;
    let (count, step) = match goes_down {
        true => (rows as usize, frames.row_stride),
        false => ((params.images - first) as usize, frames.batch_strides[1]),
    };
    let frame = frames.image([outer.into(), first.into()]).cast::<E>().add(channel.into());
    let element = |y: i64, x: i64| {
        frame.byte_offset(y * frames.row_stride).offset(x * i64::from(params.channels.get()))
    };
    let resolve = |position: u32, start: u32, len: u32| {
        Some(border.resolve(i64::from(position) - i64::from(start), len.into())? + i64::from(start))
    };
    let mut constant = params.constant[0];
    unroll!(4, |i| if channel == i as u32 {
        constant = params.constant[i];
    });
    let mut values = [core::mem::transmute_copy::<u64, E>(&constant); MARGIN_COPIES];
    if let (Some(y), Some(x)) = (resolve(y, top, height), resolve(x, left, width)) {
        let from = element(y, x);
        unroll!(MARGIN_COPIES, |i| if i < count {
            values[i] = from.byte_offset(i as i64 * step).load();
        });
    }
    let to = element(y.into(), x.into());
    unroll!(MARGIN_COPIES, |i| if i < count {
        to.byte_offset(i as i64 * step).store(values[i]);
    });
}
