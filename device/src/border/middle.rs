//! The columns that the image spans. A thread writes one aligned vector in each of a few rows.
//!
//! ```text
//! image row    |  vector  |  vector  |        It loads the two vectors that hold its bytes,
//! frame row         |  vector  |              and shifts them into line.
//! ```

use super::{params::Params, policy::MIDDLE_ROWS, thread_map::ThreadMap};
use selvedge_kernel::{
    Global,
    block::tile::{pixel_and_byte, realign},
    unroll,
};

#[inline(always)]
pub(super) unsafe fn write(params: &Params, image: Global<u8>, frame: Global<u8>, tile: u64) {
    let Some(map) = ThreadMap::<MIDDLE_ROWS>::new(&params.middle, tile) else { return };
    let image_left = params.corner[1] * params.pixel_bytes;
    // This thread's vector in a row of the frame: its address, and its place in the row.
    let vector = |row: i64| {
        let line = frame.offset(row * params.frames.row_stride);
        let start = (line.offset(params.covered[0]).address() + 15) & !params.alignment_mask;
        let to = Global::<[u32; 4]>::at(start).offset(map.column);
        (to, to.address().wrapping_sub(line.address()) as i64)
    };

    // 1. The rows above and below the image, each with its border resolved.
    map.for_margin_rows(
        params,
        &params.middle,
        #[inline(always)]
        |row| {
            let (to, byte) = vector(row);
            if params.covers(byte) {
                to.store(match params.source_row(image, row) {
                    Some(from) => Unaligned::load(from.offset(byte - image_left)).bytes(),
                    None => params.constant(pixel_and_byte(byte, params.pixel_bytes as u32).1),
                });
            }
        },
    );

    // 2. The image's own rows. Every load starts before the first is used.
    if !params.in_place {
        let mut copies = [(None, Unaligned::default()); MIDDLE_ROWS];
        unroll!(MIDDLE_ROWS, |i| {
            let Some((row, image_row)) = map.image_row(params, i) else { return };
            let (to, byte) = vector(row);
            if params.covers(byte) {
                let from = image.offset(image_row * params.source.row_stride + byte - image_left);
                copies[i] = (Some(to), Unaligned::load(from));
            }
        });
        unroll!(MIDDLE_ROWS, |i| if let (Some(to), loaded) = copies[i] {
            to.store(loaded.bytes());
        });
    }
}

/// Sixteen bytes at any address, within the aligned vectors that hold their first and their last.
#[derive(Clone, Copy, Default)]
struct Unaligned {
    vectors: [[u32; 4]; 2],
    skip: u32,
}

impl Unaligned {
    #[inline(always)]
    unsafe fn load(from: Global<u8>) -> Self {
        let aligned = |address: u64| Global::<[u32; 4]>::at(address & !15).load_readonly();
        let first = from.address();
        Self { vectors: [aligned(first), aligned(first + 15)], skip: first as u32 % 16 }
    }

    #[inline(always)]
    fn bytes(self) -> [u32; 4] {
        realign(self.vectors[0], self.vectors[1], self.skip)
    }
}
