//! What both kinds of kernel are told.

use super::stages::{INPUTS, MAX_PIXEL_BYTES, MAX_SUMS, VIEWS};
use crate::{
    Global,
    block::tile::{Edge, Linear},
    hint,
    map::Bits,
    offsets::OffsetCalculator,
    shared_layout,
};

/// A launch is sound if:
///
/// - Each input and output of the stages is a view of the launch, with their format for it, that has
///   every image of the batch at `size`. No output shares a byte with another view. Sums need no outputs.
/// - Each view's access is true for groups of the kernel's length.
/// - The edges are those of `size`, and the region lies within it and is not empty.
/// - A block has the shared memory of `storage`, with a column for each pixel of each thread's group.
/// - For sums, `storage` has a total for each thread and output channel, and `partials` is a view of the
///   launch with a row for each chunk.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The inputs, and then the outputs.
    pub views: [View; VIEWS],
    /// From an image's number to its offset in each.
    pub batch: OffsetCalculator<VIEWS>,
    /// The images.
    pub images: u32,
    /// Their height and width.
    pub size: [u32; 2],
    /// What lies past their top and bottom, and past their sides.
    pub edges: [Edge; 2],
    /// The rows of outputs to make, and the columns: the first, and one past the last.
    pub region: [[u32; 2]; 2],
    /// The bytes of each input's pixel in a constant border.
    pub constants: [[u32; MAX_PIXEL_BYTES / 4]; INPUTS],
    /// The bits of the scalar arguments.
    pub scalars: Bits,
    /// For each sum of a pixel.
    pub scaling: [Linear; MAX_SUMS],
    /// 1 if any of those changes a sum. Else 0.
    pub is_scaled: u32,
    /// Dense `[chunks, images, output channels]`, or 0 if the outputs are stored and not added up. Each
    /// warp writes one chunk of one image.
    pub partials: Global<f64>,
    /// A block's shared memory.
    pub storage: Storage,
}

/// A batch of images. Strides count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The first channel of its first pixel.
    pub data: Global<u8>,
    /// From one row to the next.
    pub row_stride: i64,
    /// From one pixel to the next.
    pub pixel_stride: i64,
    /// From one channel to the next.
    pub channel_stride: i64,
    /// The bits of [`Access`] that hold for it.
    pub access: u32,
}

impl View {
    /// So many rows under `place`. Without the pin, each address that a loop derives from it would be
    /// stepped in registers of its own.
    #[inline(always)]
    pub(super) fn below(&self, place: Global<u8>, rows: u32) -> Global<u8> {
        Global::at(
            hint::pin_i64(place.offset(i64::from(rows) * self.row_stride).address() as i64) as u64
        )
    }
}

/// How a whole group can be moved. With no bit set it goes by the element.
#[derive(Debug)]
pub struct Access;

impl Access {
    /// Its pixels are one dense *run*.
    pub const INTERLEAVED: u32 = 1;
    /// Each of its channels is one, and it has several.
    pub const PLANAR: u32 = 2;
    /// Each run starts at a multiple of its [`unit`](Self::unit).
    pub const ALIGNED: u32 = 4;

    /// The widest access that divides a run of so many bytes.
    #[inline(always)]
    pub const fn unit(bytes: usize) -> usize {
        1 << (bytes | 16).trailing_zeros()
    }
}

shared_layout! {
    /// A block's shared memory. Each kind of kernel has its own use for the floats.
    pub struct Storage(columns: u32, totals: u32, floats: u32) {
        pub(super) columns: [i32; columns],
        pub(super) totals: [f64; totals],
        pub(super) floats: [f32; floats],
    }
}
