//! Small images, several to a block. `selvedge_kernel::block::pack` draws the phases.
//!
//! ```text
//!            first buffer    second buffer
//! load       input
//! gather                 ->  planes of bytes
//! factors    row sums    <-                      a matrix goes straight to the output
//! sums                   ->  output
//! ```

mod factors;
mod matrix;
pub mod policy;

use super::scale::Scale;
use selvedge_kernel::{
    block::pack::{CELL_ROWS, Cell, Cells, Packing, Planes, QUAD},
    math,
    mma::FragmentC,
    thread,
};

/// The words of taps that fit in the parameters. A rule of thumb, since every launch copies them. The
/// limit is 256, since the sum of a row factor must fit in an `i32`.
pub const MAX_WORDS: usize = 240;

/// Where they start, in bytes.
const WORDS: u32 = core::mem::offset_of!(Params, words) as u32;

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
    /// The row sums of factors: every row of the windows, and the pixels of the pack.
    pub row_sums: Planes,
    /// The cells of the output.
    pub cells: Cells,
    /// Those of the row sums.
    pub row_cells: Cells,
    /// The scale.
    pub divisor: Scale,
    /// Whether the output is `i16`, and not `u8`.
    pub is_signed: bool,
    /// Whether the taps are factors.
    pub is_separable: bool,
    /// Whether their sums may reach [`Scale::LIMIT_32`]. Those of a matrix must not.
    pub is_wide: bool,
    /// The digits of a matrix, the taps' rows in quads, and their columns.
    pub size: [u32; 3],
    /// A matrix in that order, from the highest digit. Or a word for each tap of the row factor, and then
    /// of the column. Rows past the last are zero.
    pub words: [u32; MAX_WORDS],
}

#[inline(always)]
pub(super) unsafe fn convolve(params: &Params) {
    let Params { packing, planes, row_sums, cells, .. } = params;
    let (first, second) = (packing.storage.first(), packing.storage.second());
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

    let output = block.output(if params.is_separable { second } else { first });
    if params.is_separable {
        factors::sum_rows(params, &block);
        cells.for_each(
            block.size(),
            &output,
            #[inline(always)]
            |cell| stage(params, cell, factors::quotients(params, row_sums.under(first, cell))),
        );
    } else {
        cells.for_each(
            block.size(),
            &output,
            #[inline(always)]
            |cell| {
                let mut sums = matrix::sum(params, planes.under(second, cell));
                params.divisor.divide_32(&mut sums, params.is_signed);
                stage(params, cell, sums);
            },
        );
    }
    output.store();
}

/// Saturates a cell's quotients into the output's staging.
#[inline(always)]
unsafe fn stage(params: &Params, cell: &Cell, quotients: Sums) {
    let quotient = |side: usize, row: usize| quotients[2 * side + row / QUAD].0[row % QUAD];
    if params.is_signed {
        cell.store(|row| {
            let both = math::pack_i16(quotient(0, row), quotient(1, row));
            [both as u16, (both >> 16) as u16]
        });
    } else {
        cell.store(|row| {
            (math::pack_u8(quotient(0, row), quotient(1, row), 0) as u16).to_le_bytes()
        });
    }
}
