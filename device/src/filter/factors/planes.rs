//! A row pass: 32 rows are widened to `f32`, parted by channel, and summed along.
//!
//! ```text
//!  the tile, for two channels                     its sums, transposed
//!           warp 0    warp 2
//!  lane 0  | -----> | -----> | halo |  channel 0       row 0 1 .. 31
//!    ..    |        |        |      |              element 0 | -------> |  thread 0
//!  lane 31 | -----> | -----> |      |              element 1 | -------> |  thread 1
//!           warp 1    warp 3                  ==>      ..    |          |
//!  lane 0  | -----> | -----> | halo |  channel 1
//!    ..    |        |        |      |
//! ```
//!
//! So before and after, a thread's elements are neighbours in shared memory, whatever the image's
//! type, channels and alignment. It reads them four at a time, and an odd multiple of four from one
//! thread's to the next spreads those reads over the banks.

use super::{
    super::{
        params::warp_index,
        policy::{THREAD_SUMS, WARPS},
        rows::{Rows, border_constant},
        slide::Sums,
        stepper::Stepper,
        widen::Input,
    },
    params::Params,
};
use core::marker::PhantomData;
use selvedge_kernel::{
    ElementType, Global, Shared, WARP, block::tile::TileIndex, hint, math, shared, thread, unroll,
    warp,
};

/// The threads of a block, and so the elements across its tile: whole warps for each channel.
pub fn threads(channels: u32) -> u32 {
    WARPS / channels * channels * WARP
}

/// The floats from one row of a plane to the next, for so many row taps.
pub fn pitch(channels: u32, taps: u32) -> u32 {
    let elements = (threads(channels) + (taps - 1) * channels).next_multiple_of(WARP);
    line_pitch(elements.div_ceil(channels))
}

/// The least odd multiple of four that holds `len` floats.
#[inline(always)]
pub(super) const fn line_pitch(len: u32) -> u32 {
    len.next_multiple_of(4) | 4
}

/// The floats in a tile, with room for the gaps between its planes.
#[inline(always)]
pub(super) const fn tile_len(channels: u32, pitch: u32) -> u32 {
    channels * WARP * pitch + WARP
}

/// A block's tile, as one thread sees it.
pub(super) struct Planes<'a, E, const TAPS: usize> {
    params: &'a Params<TAPS>,
    image: Global<u8>,
    tile: Shared<f32>,
    /// The pixel at which its output starts.
    left_pixel: i64,
    /// The element at which its output starts, and how many of those across lie in the output.
    pub left: i64,
    pub width: u32,
    pub warp: u32,
    /// This warp's channel, and its first pixel.
    channel: u32,
    first_pixel: u32,
    element: PhantomData<E>,
}

impl<'a, E: Input, const TAPS: usize> Planes<'a, E, TAPS> {
    #[inline(always)]
    pub unsafe fn new(params: &'a Params<TAPS>, index: TileIndex, tile: Shared<f32>) -> Self {
        let (channels, threads, warp) =
            (params.channels::<E>(), thread::block_size(), warp_index());
        let left = index.across as i64 * i64::from(threads);
        let group = math::divide_small(warp, channels);
        Self {
            params,
            image: params.source.images.image(index.image),
            tile,
            left_pixel: index.across as i64 * i64::from(math::divide_small(threads, channels)),
            left,
            width: (params.row_elements - left).min(threads.into()) as u32,
            warp,
            channel: warp - group * channels,
            first_pixel: group * WARP,
            element: PhantomData,
        }
    }

    /// Each plane starts in another bank, since a warp loads into them all at once.
    #[inline(always)]
    fn plane(&self, channel: u32) -> Shared<f32> {
        let gap = if self.params.channels::<E>() == 2 { WARP / 2 } else { WARP / 4 };
        self.tile.add(channel * (WARP * self.params.pitch + gap))
    }

    /// Starts to load the rows from `top`, as far as `taps` row taps from `first_tap` cover them.
    #[inline(always)]
    pub unsafe fn start_load(&self, top: i64, first_tap: u32, taps: u32) {
        let Params { source, reach, pitch, .. } = self.params;
        let (channels, rows) = (self.params.channels::<E>(), Rows::new(source, self.image, top));
        let left = self.left_pixel + i64::from(first_tap as i32 - reach[1]);
        let mut first = hint::pin(self.warp) * WARP;
        while first < self.width + (taps - 1) * channels {
            hint::keep_rolled();
            let pixel = math::divide_small(first + warp::lane(), channels);
            let channel = first + warp::lane() - pixel * channels;
            let column = source.border.resolve(left + i64::from(pixel), source.width);
            let column = column.map(|x| x * i64::from(channels) + i64::from(channel));
            let constant = border_constant::<E>(source, channel);
            let mut to = Stepper::new(self.plane(channel).add(pixel), *pitch);
            if const { matches!(E::ELEMENT, ElementType::F32) } {
                rows.start_copy(column, constant.to_f32(), to);
            } else {
                let elements = rows.load(column, constant, E::to_f32);
                unroll!(THREAD_SUMS, |row| to.next().store(elements[row]));
            }
            first += thread::block_size();
        }
        shared::commit_copies();
    }

    /// Whether any of this warp's pixels lies in the output.
    #[inline(always)]
    pub fn warp_has_pixels(&self) -> bool {
        self.first_pixel * self.params.channels::<E>() < self.width
    }

    /// The elements that this thread sums.
    #[inline(always)]
    pub fn line(&self) -> Shared<f32> {
        self.plane(self.channel).add(warp::lane() * self.params.pitch + self.first_pixel)
    }

    /// Writes this thread's sums into the columns that start at `columns`, `pitch` floats apart.
    #[inline(always)]
    pub unsafe fn transpose(&self, sums: &Sums, columns: Shared<f32>, pitch: u32) {
        let channels = self.params.channels::<E>();
        let first = (self.first_pixel * channels + self.channel) * pitch + warp::lane();
        let mut to = Stepper::new(columns.add(first), channels * pitch);
        unroll!(THREAD_SUMS, |i| to.next().store(sums[i]));
    }
}
