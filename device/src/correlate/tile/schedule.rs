//! Which block takes which tiles.

use crate::correlate::{operand::Operand, policy::THREADS};
use selvedge_kernel::{Global, Shared, WARP, hint, offsets::Divisor, shared, thread, warp};

/// The axes that number the images, after any that can be merged.
pub const IMAGE_AXES: usize = 3;

/// An operand with a stride for each of those axes, the fastest first.
pub type Strided = Operand<[i64; IMAGE_AXES]>;

/// Blocks count through the chunks, then the tiles across, and then the *strips*, which are runs of turns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The chunks of a pixel.
    pub chunks: Divisor,
    /// The tiles across an image.
    pub across: Divisor,
    /// The bands down an image.
    pub down: Divisor,
    /// The lengths of the images' axes, but for the slowest.
    pub images: [Divisor; IMAGE_AXES - 1],
    /// The bands of all images.
    pub bands: u32,
    /// The channels of a pixel.
    pub channels: u32,
    /// The turns of a strip.
    pub turns: u32,
    /// The bands of a tile.
    pub tile_bands: Divisor,
    /// The output rows of a band.
    pub band_rows: Divisor,
    /// The output columns of a tile.
    pub tile_columns: Divisor,
    /// The channels of a chunk.
    pub tile_channels: Divisor,
    /// Where the list of a tile's bands lies in shared memory: for even turns, and then for odd.
    pub bands_at: u32,
}

/// A block's part of the work. Its counts leave out what lies past the image.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub first_channel: u32,
    pub channels: u32,
    pub first_column: u32,
    pub columns: u32,
    pub strip: u32,
    /// This thread's.
    warp: u32,
}

/// Where a band lies.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub image: [u32; IMAGE_AXES],
    /// Its first output row.
    pub top: u32,
    /// The bytes to add to its image in the input, or `None` if it is all constant.
    pub input: Option<i64>,
    /// The same in the output, or `None` if it is not written.
    pub output: Option<i64>,
}

/// The same, as it is listed: with the addresses of the block's part of its image.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub input: i64,
    pub output: i64,
    pub top: u32,
    pub image: [u32; IMAGE_AXES],
}

/// The list of a turn's bands.
#[derive(Clone, Copy)]
pub(super) struct Bands {
    first: Shared<[u32; 4]>,
    pub turn: u32,
}

impl Bands {
    #[inline(always)]
    pub unsafe fn set(self, band: u32, Band { input, output, top, image }: Band) {
        self.first.add(2 * band).cast().store([input, output]);
        self.first.add(2 * band + 1).store([top, image[0], image[1], image[2]]);
    }

    #[inline(always)]
    pub unsafe fn get(self, band: u32) -> Band {
        let [input, output] = self.first.add(2 * band).cast::<[i64; 2]>().load();
        let [top, image @ ..] = self.first.add(2 * band + 1).load();
        Band { input, output, top, image }
    }
}

impl Schedule {
    #[inline(always)]
    pub(super) fn bands(&self, turn: u32) -> Bands {
        let first = shared::base::<u8>().add(self.bands_at + turn % 2 * 32 * self.tile_bands.get());
        Bands { first: first.cast(), turn }
    }

    #[inline(always)]
    pub(super) unsafe fn block(&self, output_columns: u32) -> Block {
        let (rest, chunk) = self.chunks.split(thread::block_x());
        let (strip, across) = self.across.split(rest);
        let (first_channel, first_column) =
            (chunk * self.tile_channels.get(), across * self.tile_columns.get());
        Block {
            first_channel,
            channels: (self.channels - first_channel).min(self.tile_channels.get()),
            first_column,
            columns: (output_columns - first_column).min(self.tile_columns.get()),
            strip,
            // From this the assembler knows that the whole warp has one value.
            warp: warp::shuffle(thread::index() / WARP, 0),
        }
    }

    /// One past the last is idle, and lies in the last image.
    #[inline(always)]
    pub(super) fn place(&self, number: u32) -> Place {
        let (image, down) = self.down.split(number.min(self.bands - 1));
        let (rest, inner) = self.images[0].split(image);
        let (outer, middle) = self.images[1].split(rest);
        let offset = (number < self.bands).then_some(0);
        let top = down * self.band_rows.get();
        Place { image: [inner, middle, outer], top, input: offset, output: offset }
    }
}

impl Strided {
    /// The first element of a plane.
    #[inline(always)]
    pub(super) fn at(&self, [inner, middle, outer]: [u32; IMAGE_AXES], channel: u32) -> Global<u8> {
        let [first, second, third] = self.images;
        let image =
            i64::from(inner) * first + i64::from(middle) * second + i64::from(outer) * third;
        self.data.offset(image + i64::from(channel) * self.channel_stride)
    }
}

impl Block {
    /// Whether a cell at these rows, this column and this channel has any pixel in the image.
    #[inline(always)]
    pub fn has(&self, [_, column, channel]: [u32; 3]) -> bool {
        (column < self.columns) & (channel < self.channels)
    }

    /// Shares out `0..count`. Warp `first` takes the first, so that no warp need always have the most.
    #[inline(always)]
    pub fn share_out(&self, count: u32, first: u32, mut visit: impl FnMut(u32)) {
        // A warp with no share skips even the loads of parameters, which no lane can make alone.
        let mut start = hint::pin(self.warp).wrapping_sub(first).wrapping_mul(WARP) % THREADS;
        while start < count {
            hint::keep_rolled();
            let index = hint::pin(start + hint::pin(thread::index()) % WARP);
            if index < count {
                visit(index);
            }
            start += THREADS;
        }
    }
}
