//! Small images, several to a block. `selvedge_kernel::block::pack` draws the phases.
//!
//! ```text
//!            first buffer    second buffer
//! load       input
//! gather                 ->  planes of f32
//! factors    row sums    <-                      a matrix goes straight to the output
//! sums                   ->  output
//! ```
//!
//! The planes are `f32` whatever the input, so the types are branches outside the sums, and one kernel
//! serves them all. Each type of input also has an `ungathered` kernel, with no planes: a matrix
//! goes from the input in the first buffer to the output in the second.

mod params;
pub mod policy;
mod sums;

pub use params::{MAX_TAPS, MAX_UNGATHERED_HEIGHT, Params};

use super::widen::Input;
use selvedge_kernel::{
    ElementType::{F16, F32, I16, U8, U16},
    block::pack::{Block, CELL_ROWS, Cell, Packing, Phases, QUAD},
    math, thread, unroll,
};
use sums::{InPlanes, Quad, Sums, add_lines, sum_matrix};

/// With these bits above it, a 16-bit number `n` is the float 2^23 + `n`.
const TWO_TO_THE_23: u32 = 0x4b00_0000;

#[inline(always)]
pub(super) unsafe fn filter(params: &Params) {
    let Params { phases: Phases { packing, .. }, size: [height, width], is_separable, .. } = params;
    let (first, second) = (packing.storage.first(), packing.storage.second());
    let block = packing.load();
    widen(params, &block);
    if *is_separable {
        sum_rows(params, &block);
    }

    let (planes, from, to, width) = match is_separable {
        true => (params.phases.row_sums, first, second, 1),
        false => (params.phases.planes, second, first, *width),
    };
    let output = block.output(to);
    params.phases.cells.for_each(
        block.size(),
        &output,
        #[inline(always)]
        |cell| {
            let columns = |down| InPlanes::new(&planes, planes.under(from, cell).add(down));
            stage(params, cell, sum_matrix(params, columns, [*height, width]));
        },
    );
    output.store();
}

#[inline(always)]
pub(super) unsafe fn ungathered<E: Input>(params: &Params) {
    let Phases { packing, cells, .. } = &params.phases;
    let (block, [height, width]) = (packing.load(), params.size);
    let output = block.output(packing.storage.second());
    cells.for_each(
        block.size(),
        &output,
        #[inline(always)]
        |cell| {
            let cursor = block.cursor::<E>(cell);
            // The minimum changes no launch. It lets the compiler drop the loop for taller taps.
            let sums = sum_matrix(params, |_| cursor, [height.min(MAX_UNGATHERED_HEIGHT), width]);
            stage(params, cell, sums);
        },
    );
    output.store();
}

#[inline(always)]
unsafe fn widen(params: &Params, block: &Block<'_>) {
    macro_rules! fill {
        ($type:ty, $widen:expr) => {
            block.fill(
                &params.phases.planes,
                #[inline(always)]
                |quad: [$type; QUAD]| quad.map($widen),
            )
        };
    }
    match params.types[0] {
        U8 => fill!(u8, |value| math::i32_to_f32(value.into())),
        // One copy of the code, for the sake of the PTX. The sign bit counts -32768 in an `i16`.
        U16 | I16 => {
            let sign = if params.types[0] == I16 { 0x8000 } else { 0 };
            let bias = f32::from_bits(TWO_TO_THE_23 | sign);
            fill!(u16, |value| f32::from_bits(u32::from(value) ^ bias.to_bits()) - bias)
        }
        F16 => fill!(u16, math::f16_to_f32),
        F32 => fill!(f32, |value| value),
        // A filter reads no other type.
        _ => {}
    }
    thread::sync_threads();
}

/// Applies the row factor to every row of the windows.
#[inline(always)]
unsafe fn sum_rows(params: &Params, block: &Block<'_>) {
    let Phases { packing: Packing { storage, .. }, planes, row_sums, row_cells, .. } =
        &params.phases;
    let size = &params.size;
    let [images, rows, pixels] = block.size();
    row_cells.for_each(
        [images, rows + size[0] - 1, pixels],
        &(row_sums, storage.first()),
        #[inline(always)]
        |cell| {
            let mut sums = Sums::default();
            let columns = InPlanes::new(planes, planes.under(storage.second(), cell));
            add_lines::<1>(params, &mut sums, columns, [size[0], 1, size[1]]);
            cell.store_apart::<Quad, QUAD>(|row| {
                sums.map(|side| [0, 1, 2, 3].map(|i| side[row + i]))
            });
        },
    );
    thread::sync_threads();
}

/// Scales the sums, and rounds them once.
#[inline(always)]
unsafe fn stage(params: &Params, cell: &Cell, mut sums: Sums) {
    if params.divisor[0] != 0.0 {
        unroll!(2, |side| unroll!(CELL_ROWS, |i| {
            sums[side][i] = math::nearest_quotient(sums[side][i], params.divisor);
        }));
    }
    unroll!(2, |side| unroll!(CELL_ROWS, |i| {
        sums[side][i] = params.linear.apply(sums[side][i]);
    }));
    let pair = |row: usize| [sums[0][row], sums[1][row]];
    match params.types[1] {
        F32 => cell.store(pair),
        F16 => cell.store(|row| {
            let both = math::round_pair_f16(sums[0][row], sums[1][row]);
            [both as u16, (both >> 16) as u16]
        }),
        U8 => cell.store(|row| pair(row).map(math::round_to_u8)),
        U16 => cell.store(|row| pair(row).map(math::round_to_u16)),
        I16 => cell.store(|row| pair(row).map(math::round_to_i16)),
        // A filter writes no other type.
        _ => {}
    }
}
