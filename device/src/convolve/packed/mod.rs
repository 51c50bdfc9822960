//! Small images, several to a block. `selvedge_kernel::block::pack` draws the phases.
//!
//! ```text
//!            first buffer    second buffer
//! load       input
//! gather                 ->  planes of bytes
//! sums       output      <-
//! ```
//!
//! A word of a plane holds four rows, and a word of the taps one digit of four rows, so one instruction
//! makes four products. Band matrices would be mostly zeros at these widths.

pub mod policy;

use super::{product::shift_left, scale::Scale};
use selvedge_kernel::{
    Shared,
    block::pack::{CELL_ROWS, Cells, Packing, Planes, QUAD},
    hint, math,
    mma::FragmentC,
    param, thread, unroll,
};

/// The words of taps that fit in the parameters. A rule of thumb, since every launch copies them.
pub const MAX_WORDS: usize = 192;

/// The quads of a cell's left column, and those of its right.
type Sums = [FragmentC<i32>; 2 * CELL_ROWS / QUAD];

/// A launch is sound on the conditions of [`Packing`], for planes of bytes in the buffers drawn above,
/// if the input is `u8`, the output is as `is_signed` says, and the halo is that of the taps.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images.
    pub packing: Packing,
    /// The windows.
    pub planes: Planes,
    /// The cells.
    pub cells: Cells,
    /// The scale. Sums stay below [`Scale::LIMIT_32`].
    pub divisor: Scale,
    /// Whether the output is `i16`, and not `u8`.
    pub is_signed: bool,
    /// The digits of the taps, their rows in quads, and their columns.
    pub size: [u32; 3],
    /// In that order, from the highest digit. Rows past the last are zero.
    pub words: [u32; MAX_WORDS],
}

#[inline(always)]
pub(super) unsafe fn convolve(params: &Params) {
    let Params { packing, planes, is_signed, .. } = params;
    let block = packing.load();
    block.fill(
        planes,
        #[inline(always)]
        |[a, b, c, d]: [u8; QUAD]| {
            let pair = |low: u8, high: u8| math::permute_bytes(low.into(), high.into(), 0x40);
            math::permute_bytes(pair(a, b), pair(c, d), 0x5410)
        },
    );
    thread::sync_threads();

    let output = block.output(packing.storage.first());
    params.cells.for_each(
        block.size(),
        (planes, packing.storage.second()),
        &output,
        #[inline(always)]
        |cell| {
            let mut sums = sum(params, cell.input);
            params.divisor.divide_32(&mut sums, *is_signed);
            let quotient = |side: usize, row: usize| sums[2 * side + row / QUAD].0[row % QUAD];
            if *is_signed {
                cell.store(|row| {
                    let both = math::pack_i16(quotient(0, row), quotient(1, row));
                    [both as u16, (both >> 16) as u16]
                });
            } else {
                cell.store(|row| {
                    (math::pack_u8(quotient(0, row), quotient(1, row), 0) as u16).to_le_bytes()
                });
            }
        },
    );
    output.store();
}

#[inline(always)]
unsafe fn sum(params: &Params, corner: Shared<u32>) -> Sums {
    let [mut digits, quads, width] = params.size;
    let (mut sums, mut quad) = (Sums::default(), 0);
    let mut offset = core::mem::offset_of!(Params, words) as u32;
    loop {
        hint::keep_rolled();
        let (mut from, mut step) = (corner.add(quad), params.planes.odd_offset as i32);
        let (mut column, end) = (load_column(from), offset + 4 * width);
        // Each column of input is loaded once, and serves the right sums and then the left.
        loop {
            hint::keep_rolled();
            let taps = param::load_f32(params, offset).to_bits();
            add(&mut sums, 0, column, taps);
            (from, step) = (from.byte_offset(step), params.planes.next_step(step));
            column = load_column(from);
            add(&mut sums, 1, column, taps);
            offset += 4;
            if offset == end {
                break;
            }
        }
        quad += 1;
        if quad == quads {
            (quad, digits) = (0, digits - 1);
            if digits == 0 {
                return sums;
            }
            shift_left(&mut sums, 8);
        }
    }
}

/// For each row of a cell, the four pixels from that row down.
#[inline(always)]
unsafe fn load_column(from: Shared<u32>) -> [u32; CELL_ROWS] {
    let (words, mut rows) = ([from.load(), from.add(1).load(), from.add(2).load()], [0; CELL_ROWS]);
    unroll!(CELL_ROWS, |row| {
        let (low, high) = (words[row / QUAD], words[row / QUAD + 1]);
        let bits = 8 * (row % QUAD) as u32;
        rows[row] = if bits == 0 { low } else { math::funnel_right(low, high, bits) };
    });
    rows
}

#[inline(always)]
fn add(sums: &mut Sums, side: usize, column: [u32; CELL_ROWS], taps: u32) {
    unroll!(CELL_ROWS, |row| {
        let sum = &mut sums[2 * side + row / QUAD].0[row % QUAD];
        *sum = math::dot_bytes(column[row], taps, *sum);
    });
}
