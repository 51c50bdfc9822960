//! Every tap of a matrix. A thread sums a column of its block's tile, a column of taps at a time.
//!
//! The table holds the taps in bands of [`BAND`] rows. A band holds its columns one after another,
//! each padded to [`column_stride`] taps.

use super::{
    Format, Params, RUN, THREADS,
    input::{Patch, load_taps, tap_bytes},
    output::Square,
    sample::Sample,
    slide,
};
use crate::{
    arch::{Shared, WARP, hint, param, shared, thread},
    image::Tile,
};

/// The rows of taps that one tile of input serves.
pub const BAND: u32 = 32;
/// The bytes of a tile's row beyond those under its outputs.
const HALO: u32 = 128;

/// The columns of taps that one tile of input serves.
pub fn piece(width: u32, pixel_bytes: u32) -> u32 {
    width.div_ceil(width.div_ceil((HALO / pixel_bytes + 1).min(BAND)))
}

/// The taps from one column of the table to the next.
#[inline(always)]
pub fn column_stride(height: u32) -> u32 {
    height.min(BAND).next_multiple_of(4)
}

/// Whether the kernels of one height leave this format unconverted. The bits of an unsigned `n` are
/// the float `n` times 2^-149, which the taps and the gain must make up for.
pub fn reads_subnormals(format: Format) -> bool {
    matches!(format, Format::U8 | Format::U16)
}

/// The shared memory of a block.
pub fn shared_bytes([input, output]: [Format; 2], height: u32, piece: u32) -> u32 {
    let summing = tile_bytes(input.bytes(), height) + tap_bytes(piece * column_stride(height));
    summing.max(RUN as u32 * THREADS * output.bytes())
}

#[inline(always)]
fn pitch(element_bytes: u32) -> u32 {
    THREADS * element_bytes + HALO + 16
}

#[inline(always)]
fn tile_bytes(element_bytes: u32, height: u32) -> u32 {
    (RUN as u32 - 1 + height.min(BAND)) * pitch(element_bytes)
}

/// `HEIGHT` is 0, or else the height of the taps, which then fit one tile and the parameters,
/// for an output no narrower than the input.
///
/// # Safety
/// The parameters describe views of the launch, whose input holds `FORMAT`, and a table of taps.
/// The block has [`THREADS`] threads and [`shared_bytes`] of shared memory.
#[inline(always)]
pub(super) unsafe fn run<E: Sample, const FORMAT: u32, const HEIGHT: usize>(params: &Params) {
    let format = const { Format::ALL[FORMAT as usize] };
    let Some(index) = params.tiling.locate() else { return };
    let Params { source, output, .. } = params;
    let (height, width) =
        (if HEIGHT == 0 { params.size[0] } else { HEIGHT as u32 }, params.size[1]);
    let (size, pixel_bytes) = (size_of::<E>() as u32, source.pixel_bytes);
    let (top, left) = (index.down as i64 * RUN as i64, index.across as i64 * i64::from(THREADS));
    let image = source.images.image(index.image);
    let taps = shared::base::<u8>().add(tile_bytes(size, height)).cast::<f32>();
    let stride = column_stride(height);
    let (outputs, warp_left) = (params.outputs(left), super::warp_index() * WARP);

    let mut sums = [0.0; RUN];
    let (mut band, mut first) = (0, 0);
    loop {
        let (rows, columns) = ((height - band).min(BAND), (width - first).min(params.piece));
        let shift = (first as i32 - params.reach[1] as i32) * pixel_bytes as i32;
        let tile = Tile {
            shared: shared::base(),
            pitch: pitch(size),
            rows: RUN as u32 - 1 + rows,
            top: top + i64::from(band as i32 - params.reach[0] as i32),
            left: left * i64::from(size) + i64::from(shift),
        };
        let patch = Patch::new(image, tile, (columns - 1) * pixel_bytes);
        if HEIGHT == 0 {
            let table = params.taps.add(((band / BAND * width + first) * stride).into());
            load_taps(taps, table, columns * stride);
        }
        let mut column = patch.load::<E>(source, image, outputs).add(thread::index());
        shared::wait_copies::<0>();
        thread::sync_threads();

        // A warp beyond the edge of the image leaves after one column.
        let (mut line, end) = (0, if warp_left < outputs { columns * stride } else { 0 });
        loop {
            hint::keep_rolled();
            if const { HEIGHT == 0 } {
                slide::down_column(&mut sums, column, pitch(size), format, taps.add(line), rows);
            } else {
                let taps = first_taps::<HEIGHT>(params, line);
                slide::down_column_exactly(
                    &mut sums,
                    taps,
                    #[inline(always)]
                    |row| cheapest(column.byte_offset((row * pitch(size)) as i32), format),
                );
            }
            (column, line) = (column.byte_offset(pixel_bytes as i32), line + stride);
            if line >= end {
                break;
            }
        }
        thread::sync_threads();

        first += columns;
        if first == width {
            (band, first) = (band + BAND, 0);
        }
        if HEIGHT > 0 || band >= height {
            break;
        }
    }
    let square = Square {
        image: output.target.images.image(index.image),
        top,
        skipped: 0,
        left: left + i64::from(warp_left),
        staging: shared::base().add(warp_left * RUN as u32 * output.format.bytes()),
    };
    // The second of two passes reads `f32`, and writes any type.
    let narrowest = if HEIGHT == 0 && format == Format::F32 { 1 } else { size_of::<E>() };
    output.write(narrowest, &square, sums);
}

#[inline(always)]
unsafe fn first_taps<const COUNT: usize>(params: &Params, start: u32) -> [f32; COUNT] {
    let mut taps = [0.0; COUNT];
    let offset = core::mem::offset_of!(Params, first_taps) as u32 + start * 4;
    crate::unroll!(COUNT, |t| taps[t] = param::load_f32(params, offset + t as u32 * 4));
    taps
}

/// An element for the kernels of one height: see [`reads_subnormals`].
#[inline(always)]
unsafe fn cheapest<E: Sample>(at: Shared<E>, format: Format) -> f32 {
    match format {
        Format::U8 => f32::from_bits(at.cast::<u8>().load().into()),
        Format::U16 => f32::from_bits(at.cast::<u16>().load().into()),
        _ => E::one(at, format),
    }
}
