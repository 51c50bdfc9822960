//! The columns that the image spans, in aligned stores of 16 bytes.

use super::{MIDDLE_ROWS, Params, Share};
use crate::{
    arch::Global,
    image::{realign, split},
};

#[inline(always)]
pub unsafe fn write(params: &Params, image: Global<u8>, frame: Global<u8>, tile: u64) {
    let Some(share) = Share::<MIDDLE_ROWS>::of(&params.middle, tile) else { return };
    let image_left = params.corner[1] * i64::from(params.pixel_bytes);
    // This thread's run in a row of the frame: its address, and its place in the row.
    let run = |row: i64| {
        let line = frame.offset(row * params.frames.row_stride);
        let start = (line.offset(params.covered[0]).address() + 15) & !params.alignment_mask;
        let to = Global::<[u32; 4]>::at(start).offset(share.column);
        (to, to.address().wrapping_sub(line.address()) as i64)
    };

    share.for_margin_rows(
        params,
        &params.middle,
        #[inline(always)]
        |row| {
            let (to, byte) = run(row);
            if params.covers(byte) {
                to.store(match params.source_row(image, row) {
                    Some(from) => Straddle::load(from.offset(byte - image_left)).bytes(),
                    None => params.constant(split(byte, params.pixel_bytes).1),
                });
            }
        },
    );
    if !params.in_place {
        // Every load starts before the first is used.
        let mut copies = [(None, Straddle::default()); MIDDLE_ROWS];
        crate::unroll!(MIDDLE_ROWS, |i| {
            let Some((row, image_row)) = share.level_row(params, i) else { return };
            let (to, byte) = run(row);
            if params.covers(byte) {
                let from = image.offset(image_row * params.source.row_stride + byte - image_left);
                copies[i] = (Some(to), Straddle::load(from));
            }
        });
        crate::unroll!(MIDDLE_ROWS, |i| if let (Some(to), straddle) = copies[i] {
            to.store(straddle.bytes());
        });
    }
}

/// Sixteen bytes at any address, within the aligned runs that hold their first and their last.
#[derive(Clone, Copy, Default)]
struct Straddle {
    runs: [[u32; 4]; 2],
    skip: u32,
}

impl Straddle {
    #[inline(always)]
    unsafe fn load(from: Global<u8>) -> Self {
        let aligned = |address: u64| Global::<[u32; 4]>::at(address & !15).load_readonly();
        let first = from.address();
        Self { runs: [aligned(first), aligned(first + 15)], skip: first as u32 % 16 }
    }

    #[inline(always)]
    fn bytes(self) -> [u32; 4] {
        realign(self.runs[0], self.runs[1], self.skip)
    }
}
