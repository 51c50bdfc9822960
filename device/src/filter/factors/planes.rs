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
//!
//! Rows of one `f32` channel that are aligned alike need no parting, and load in vectors. They then start
//! up to three elements into the tile: its *skew*.

use super::{
    super::{
        params::warp_index,
        policy::{THREAD_SUMS, WARPS},
        rows::{ROWS, Rows},
        slide::Sums,
        stepper::Stepper,
        widen::Input,
    },
    params::Params,
};
use core::marker::PhantomData;
use selvedge_kernel::{
    ElementType, Global, Shared, WARP,
    block::tile::{Images, Source, TileIndex},
    f16, hint, math, shared, thread, unroll, warp,
};

/// The threads of a block, and so the elements across its tile: whole warps for each channel.
pub fn threads(channels: u32) -> u32 {
    WARPS / channels * channels * WARP
}

/// The floats from one row of a plane to the next, for so many row taps. At one channel, four are to spare
/// for the skew.
pub fn pitch(channels: u32, taps: u32) -> u32 {
    let elements = (threads(channels) + (taps - 1) * channels).next_multiple_of(WARP);
    line_pitch(elements.div_ceil(channels))
}

/// The skew, if the tile can load in vectors. The first tap lies `reach` pixels to the left.
pub fn skew(source: &Source, input: ElementType, reach: i32) -> Option<u32> {
    let Images { data, row_stride, batch_strides: [outer, inner] } = source.images;
    let is_grey_f32 = input == ElementType::F32 && source.pixel_bytes == 4;
    let first = data.cast::<f32>().offset(-i64::from(reach));
    (is_grey_f32 && (row_stride | outer | inner) % 16 == 0)
        .then_some(first.address() as u32 / 4 % 4)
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
    pub skew: u32,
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
            skew: if size_of::<E>() == 4 { params.skew } else { 0 },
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
    /// `first_tap` is a multiple of four.
    #[inline(always)]
    pub unsafe fn start_load(&self, top: i64, first_tap: u32, taps: u32) {
        let Params { source, reach, .. } = self.params;
        let rows = Rows { source, image: self.image, top };
        let left = hint::pin_i64(self.left_pixel) + i64::from(first_tap as i32 - reach[1]);
        let len = self.width + (taps - 1) * self.params.channels::<E>();
        let is_inside = rows.are_inside() & (left >= 0) & (left + i64::from(len) <= source.width);
        if (size_of::<E>() == 4) & self.params.takes_vectors & is_inside {
            self.start_vectors(&rows, left, len);
        } else {
            self.start_elements(&rows, left, len);
        }
        shared::commit_copies();
    }

    /// For `len` elements from pixel `left`, none of which is in the border. The warps take rows in turn.
    #[inline(always)]
    unsafe fn start_vectors(&self, rows: &Rows<'_>, left: i64, len: u32) {
        let (pitch, stride) = (self.params.pitch, rows.stride());
        let corner = rows
            .first::<f32>(left - i64::from(self.skew))
            .byte_offset(i64::from(self.warp) * stride);
        let mut element = warp::lane() * 4;
        while element < self.skew + len {
            hint::keep_rolled();
            let mut to = Stepper::new(self.tile.add(self.warp * pitch + element), WARPS * pitch);
            let mut from = corner.add(element.into());
            unroll!(ROWS / WARPS as usize, |_| {
                shared::copy_with_line::<[u32; 4]>(to.next().cast(), from.cast());
                from = from.byte_offset(i64::from(WARPS) * stride);
            });
            element += WARP * 4;
        }
    }

    /// For `len` elements from pixel `left`. The warps take 32 columns each in turn.
    #[inline(always)]
    unsafe fn start_elements(&self, rows: &Rows<'_>, left: i64, len: u32) {
        let (source, channels) = (rows.source, self.params.channels::<E>());
        let mut first = hint::pin(self.warp) * WARP;
        while first < len {
            hint::keep_rolled();
            let pixel = math::divide_small(first + warp::lane(), channels);
            let channel = first + warp::lane() - pixel * channels;
            let column =
                source.border.resolve(left + i64::from(pixel), hint::pin_i64(source.width));
            let column = column.map(|x| x * i64::from(channels) + i64::from(channel));
            let constant = source.constant_at::<E>(channel * size_of::<E>() as u32);
            let mut to =
                Stepper::new(self.plane(channel).add(self.skew + pixel), self.params.pitch);
            if const { matches!(E::ELEMENT, ElementType::F32) } {
                rows.start_copy(column, constant.to_f32(), to);
            } else {
                let elements = widen::<E>(
                    rows.load(column, || constant, |pixel| pixel.bits() as u32),
                    self.params.input,
                );
                unroll!(THREAD_SUMS, |row| to.next().store(elements[row]));
            }
            first += thread::block_size();
        }
    }

    /// Whether any of this warp's pixels lies in the output.
    #[inline(always)]
    pub fn warp_has_pixels(&self) -> bool {
        self.first_pixel * self.params.channels::<E>() < self.width
    }

    /// The elements that this thread sums, after the skew.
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

/// From the bits of elements of type `input`. `u16` stands for every type of its size.
#[inline(always)]
fn widen<E: Input>(bits: [u32; ROWS], input: ElementType) -> [f32; ROWS] {
    #[inline(always)]
    fn each<E: Input>(bits: [u32; ROWS]) -> [f32; ROWS] {
        let mut elements = [0.0; ROWS];
        unroll!(ROWS, |row| elements[row] = E::with_bits(bits[row].into()).to_f32());
        elements
    }
    match (size_of::<E>(), input) {
        (2, ElementType::I16) => each::<i16>(bits),
        (2, ElementType::F16) => each::<f16>(bits),
        _ => each::<E>(bits),
    }
}
