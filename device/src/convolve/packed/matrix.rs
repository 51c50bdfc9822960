//! A matrix of taps, on planes of bytes.
//!
//! A word of a plane holds four rows, and a word of the taps one digit of four rows, so one instruction
//! makes four products. Band matrices would be mostly zeros at these widths.

use super::{
    super::product::shift_left,
    params::{Params, Sums, WORDS},
};
use selvedge_kernel::{
    Shared,
    block::pack::{CELL_ROWS, QUAD},
    hint, math, param, unroll,
};

#[inline(always)]
pub(super) unsafe fn sum(params: &Params, corner: Shared<u32>) -> Sums {
    let [mut digits, quads, width] = params.size;
    let (mut sums, mut quad) = (Sums::default(), 0);
    let mut offset = WORDS;
    loop {
        hint::keep_rolled();
        let (mut from, mut step) = (corner.add(quad), params.phases.planes.odd_offset as i32);
        let (mut column, end) = (load_column(from), offset + 4 * width);
        // Each column of input is loaded once, and serves the right sums and then the left.
        loop {
            hint::keep_rolled();
            let taps = param::load_f32(params, offset).to_bits();
            add(&mut sums, 0, column, taps);
            (from, step) = (from.byte_offset(step), params.phases.planes.next_step(step));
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
