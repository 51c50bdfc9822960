//! The left and right margins, and the ends of each row that the middle leaves. A thread writes one
//! element in each of a few rows, so it resolves its column's border once.

use super::{params::Params, policy::SIDE_ROWS, thread_map::ThreadMap};
use selvedge_kernel::{Global, Plain, block::tile::pixel_and_byte, unroll};

#[inline(always)]
pub(super) unsafe fn write<E: Plain>(
    params: &Params,
    image: Global<u8>,
    frame: Global<u8>,
    tile: u64,
) {
    let Some(map) = ThreadMap::<SIDE_ROWS>::new(&params.sides, tile) else { return };
    let byte = map.column * size_of::<E>() as i64;
    let pixel = match params.pixel_bytes > 4 * size_of::<E>() as i64 {
        true => (byte as u64 / params.pixel_bytes as u64) as i64,
        false => pixel_and_byte(byte, params.pixel_bytes as u32).0,
    };
    let within = byte - pixel * params.pixel_bytes;
    let source_pixel = params.border.resolve(pixel - params.corner[1], params.size[1]);
    let source_byte = source_pixel.map(|pixel| pixel * params.pixel_bytes + within);
    let constant: E = core::mem::transmute_copy(&params.constant(within as u32));
    // This thread's element in a row of the frame, unless the middle writes it.
    let place = |row: i64| {
        let to = frame.offset(row * params.frames.row_stride + byte);
        (!params.covers(byte - (to.address() % 16) as i64)).then_some(to.cast::<E>())
    };
    let value = |row: Option<Global<u8>>| match (row, source_byte) {
        (Some(row), Some(byte)) => row.offset(byte).cast().load_readonly(),
        _ => constant,
    };

    // 1. The rows above and below the image, each with its border resolved.
    map.for_margin_rows(
        params,
        &params.sides,
        #[inline(always)]
        |row| {
            if let Some(to) = place(row) {
                to.store(value(params.source_row(image, row)));
            }
        },
    );

    // 2. The image's own rows. Every load starts before the first is used.
    if !(params.in_place && params.spans(1, pixel)) {
        let mut copies = [(None, constant); SIDE_ROWS];
        unroll!(SIDE_ROWS, |i| {
            let Some((row, image_row)) = map.image_row(params, i) else { return };
            if let Some(to) = place(row) {
                copies[i] =
                    (Some(to), value(Some(image.offset(image_row * params.source.row_stride))));
            }
        });
        unroll!(SIDE_ROWS, |i| if let (Some(to), element) = copies[i] {
            to.store(element);
        });
    }
}
