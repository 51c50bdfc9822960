//! The kernels that follow a list of terms, and so take taps of any size. `block.rs` draws their tile.
//!
//! ```text
//! 32-bit sums    load  ->  for each warp tile: sum, divide, stage  ->  store
//! 64-bit sums    for each panel: load, add to the sums  ->  divide, stage  ->  store
//! ```

use super::{
    block::{Block, Output},
    params::{Panel, Params},
    policy::{WARP_TILE_ROWS, WARP_TILES_ACROSS},
    product::Sums,
};
use selvedge_kernel::{Shared, mma::FragmentC, thread, unroll};

/// A way to apply a panel's taps to a warp tile. `input` is this lane's first word of its input.
pub(super) trait Passes {
    unsafe fn sum_32(params: &Params, panel: &Panel, input: Shared<u8>) -> Sums<i32>;
    unsafe fn add_64(params: &Params, panel: &Panel, input: Shared<u8>, totals: &mut Sums<i64>);
}

/// For one panel, whose sums stay below `Scale::LIMIT_32`.
#[inline(always)]
pub(super) unsafe fn with_32_bit_sums<P: Passes, O: Output>(params: &Params) {
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, WARP_TILES_ACROSS>::new(params, tile);
    block.start_load(&params.first_panel);
    block.finish_load();
    block.for_each_warp_tile(
        #[inline(always)]
        |input| {
            let mut sums = P::sum_32(params, &params.first_panel, input);
            params.divisor.divide_32(&mut sums, O::SIGNED);
            sums
        },
    );
}

/// For any number of panels. A warp has one warp tile, and keeps its sums from panel to panel.
#[inline(always)]
pub(super) unsafe fn with_64_bit_sums<P: Passes, O: Output>(params: &Params) {
    let Some(tile) = params.tiling.locate() else { return };
    let block = Block::<O, 1>::new(params, tile);
    let row = block.first_row();
    let mut totals = Sums::<i64>::default();
    for number in 0..params.panels {
        let panel = params.panel(number);
        block.start_load(&panel);
        block.finish_load();
        if row < block.rows {
            P::add_64(params, &panel, block.input(row, 0), &mut totals);
        }
        // The next panel's input overwrites this one's.
        thread::sync_threads();
    }
    unroll!(WARP_TILE_ROWS, |r| {
        let mut quotients = [0; 4];
        unroll!(4, |i| quotients[i] = params.divisor.divide_64(totals[r].0[i]));
        block.stage(r, 0, FragmentC(quotients));
    });
    block.store_staged(row);
}
