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
mod params;
pub mod policy;

pub use params::{MAX_WORDS, Params};

use params::Sums;
use selvedge_kernel::{
    block::pack::{Cell, Phases, QUAD},
    math, thread,
};

#[inline(always)]
pub(super) unsafe fn convolve(params: &Params) {
    let Phases { packing, planes, row_sums, cells, .. } = &params.phases;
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
