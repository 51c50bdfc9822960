//! The second of two passes: applies row taps of any length to the sums that `columns.rs` wrote.
//!
//! The tensor cores take bytes, so those sums lie in *planes*: an image for each of their bytes. Each
//! is filtered as a `u8` image is, in the tile that `block.rs` draws.
//!
//! ```text
//! for each plane, from the highest:  totals <<= 8;  for each panel: load, add to the totals
//! then:                              remove the bias  ->  divide, stage  ->  store
//! ```

use super::{
    block::{Block, Output},
    params::RowParams,
    policy::WARP_TILE_ROWS,
    product::Sums,
    separable::row_sums,
};
use selvedge_kernel::{block::tile::Source, hint, thread, unroll};

#[inline(always)]
pub(super) unsafe fn row_pass<O: Output>(pass: &RowParams) {
    let params = &pass.params;
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, 1>::new(params, tile);
    let row = block.first_row();
    let mut totals = Sums::<i64>::default();
    for plane in (0..pass.plane_count).rev() {
        update(&mut totals, |total, _, _| total << 8);
        for number in 0..params.panels {
            let panel = params.panel(number);
            block.start_load_from(&source_of(pass, plane), &panel);
            block.finish_load();
            if row < block.rows {
                let sums = row_sums(params, &panel, block.input(row, 0));
                update(&mut totals, |total, r, i| total.wrapping_add(sums[r].0[i].into()));
            }
            // The next panel's input overwrites this one's.
            thread::sync_threads();
        }
    }
    update(&mut totals, |total, _, _| total.wrapping_mul(pass.gain.into()).wrapping_sub(pass.bias));
    block.divide_and_store(&totals);
}

#[inline(always)]
fn source_of(pass: &RowParams, plane: u32) -> Source {
    let mut source = pass.params.source;
    source.images.data = source.images.data.offset(i64::from(plane) * pass.plane_stride);
    // Pinned, or the border's set-up is hoisted out of the loop over planes, and the totals spill.
    (source.height, source.width) = (hint::pin_i64(source.height), hint::pin_i64(source.width));
    source.constant = [0; 2];
    unroll!(4, |channel| {
        let byte = pass.constants[channel].wrapping_shr(8 * plane) & 0xFF;
        source.constant[0] |= byte << (8 * channel);
    });
    source
}

/// `function` is also given the row, and the place in its fragment.
#[inline(always)]
fn update(totals: &mut Sums<i64>, function: impl Fn(i64, usize, usize) -> i64) {
    unroll!(WARP_TILE_ROWS, |r| unroll!(4, |i| totals[r].0[i] = function(totals[r].0[i], r, i)));
}
