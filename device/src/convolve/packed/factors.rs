//! Two factors: the row on planes of bytes, and then the column on the 32-bit sums of those.

use super::params::{Params, Sums, WORDS};
use selvedge_kernel::{
    Shared,
    block::pack::{Block, CELL_ROWS, Phases, QUAD},
    hint, math, param, thread, unroll,
};

type Quad = [i32; QUAD];

/// Applies the row factor to every row of the windows.
#[inline(always)]
pub(super) unsafe fn sum_rows(params: &Params, block: &Block<'_>) {
    let Phases { packing, planes, row_sums, row_cells, .. } = &params.phases;
    let [images, rows, pixels] = block.size();
    row_cells.for_each(
        [images, rows + packing.input.axes[0].halo, pixels],
        &(row_sums, packing.storage.first()),
        #[inline(always)]
        |cell| {
            let sums = sum_row(params, planes.under(packing.storage.second(), cell));
            cell.store_apart::<Quad, QUAD>(|row| [sums[row / QUAD].0, sums[2 + row / QUAD].0]);
        },
    );
    thread::sync_threads();
}

#[inline(always)]
unsafe fn sum_row(params: &Params, mut from: Shared<u32>) -> Sums {
    let (mut sums, mut step) = (Sums::default(), params.phases.planes.odd_offset as i32);
    let (mut column, mut offset) = (load_column(from), WORDS);
    // Each column of input is loaded once, and serves the right sums and then the left.
    loop {
        hint::keep_rolled();
        let tap = tap(params, offset);
        unroll!(CELL_ROWS, |row| sums[row / QUAD].0[row % QUAD] += tap * column[row]);
        (from, step) = (from.byte_offset(step), params.phases.planes.next_step(step));
        column = load_column(from);
        unroll!(CELL_ROWS, |row| sums[2 + row / QUAD].0[row % QUAD] += tap * column[row]);
        offset += 4;
        if offset == column_taps(params) {
            return sums;
        }
    }
}

#[inline(always)]
unsafe fn load_column(from: Shared<u32>) -> [i32; CELL_ROWS] {
    let (words, mut pixels) = ([from.load(), from.add(1).load()], [0; CELL_ROWS]);
    unroll!(CELL_ROWS, |row| {
        pixels[row] =
            math::permute_bytes(words[row / QUAD], 0, 0x4440 + (row % QUAD) as u32) as i32;
    });
    pixels
}

/// Applies the column factor to a cell of the row sums, and divides.
///
/// What lies past the end of a column meets only zero taps, or outputs that are not written. Those wrap.
#[inline(always)]
pub(super) unsafe fn quotients(params: &Params, corner: Shared<Quad>) -> Sums {
    let mut quotients = Sums::default();
    if params.is_wide {
        let add = |sum: i64, tap, value| sum + i64::from(tap) * i64::from(value);
        let sums = sum_column(params, corner, add);
        unroll!(4, |quad| unroll!(QUAD, |i| {
            quotients[quad].0[i] = params.divisor.divide_64(sums[quad][i]);
        }));
    } else {
        let add = |sum: i32, tap: i32, value| sum.wrapping_add(tap.wrapping_mul(value));
        let sums = sum_column(params, corner, add);
        unroll!(4, |quad| quotients[quad].0 = sums[quad]);
        params.divisor.divide_32(&mut quotients, params.is_signed);
    }
    quotients
}

/// In the order of [`Sums`]. `add` takes a sum, a tap and a row sum.
#[inline(always)]
unsafe fn sum_column<S: Copy + Default>(
    params: &Params,
    mut from: Shared<Quad>,
    add: impl Fn(S, i32, i32) -> S,
) -> [[S; QUAD]; 4] {
    let (mut sums, mut offset) = ([[S::default(); QUAD]; 4], column_taps(params));
    let end = offset + size_of::<Quad>() as u32 * params.size[1];
    loop {
        hint::keep_rolled();
        let mut taps = Quad::default();
        unroll!(QUAD, |t| taps[t] = tap(params, offset + 4 * t as u32));
        unroll!(2, |side| {
            let top = from.byte_offset(side as i32 * params.phases.row_sums.odd_offset as i32);
            let column = [top.load(), top.add(1).load(), top.add(2).load()];
            unroll!(QUAD, |t| unroll!(CELL_ROWS, |row| {
                let sum = &mut sums[2 * side + row / QUAD][row % QUAD];
                *sum = add(*sum, taps[t], column[(row + t) / QUAD][(row + t) % QUAD]);
            }));
        });
        (from, offset) = (from.add(1), offset + size_of::<Quad>() as u32);
        if offset == end {
            return sums;
        }
    }
}

/// Where the column factor starts in the parameters.
#[inline(always)]
fn column_taps(params: &Params) -> u32 {
    WORDS + 4 * params.size[2]
}

#[inline(always)]
unsafe fn tap(params: &Params, offset: u32) -> i32 {
    param::load_f32(params, offset).to_bits() as i32
}
