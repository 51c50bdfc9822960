//! The left and right margins, and the ends of each row that the middle leaves, by the element.

use super::Params;
use crate::{
    arch::{Global, Plain},
    image::split,
};

#[inline(always)]
pub unsafe fn write<E: Plain>(params: &Params, image: Global<u8>, frame: Global<u8>, tile: u64) {
    let Some((column, first, step)) = params.sides.locate(tile) else { return };
    let byte = column * size_of::<E>() as i64;
    let (pixel, within) = split(byte, params.pixel_bytes);
    let inside = |position: i64, axis: usize| {
        ((position - params.corner[axis]) as u64) < params.size[axis] as u64
    };
    let source_pixel = params.border.resolve(pixel - params.corner[1], params.size[1]);
    let source_byte =
        source_pixel.map(|pixel| pixel * i64::from(params.pixel_bytes) + i64::from(within));
    let constant: E = core::mem::transmute_copy(&params.constant(within));

    params.sides.for_rows(
        first,
        step,
        #[inline(always)]
        |row| {
            let to = frame.offset(row * params.frames.row_stride + byte);
            let in_place = params.in_place && inside(row, 0) && inside(pixel, 1);
            if in_place || params.covers(byte - (to.address() % 16) as i64) {
                return;
            }
            to.cast().store(match (params.source_row(image, row), source_byte) {
                (Some(from), Some(byte)) => from.offset(byte).cast().load_readonly(),
                _ => constant,
            });
        },
    );
}
