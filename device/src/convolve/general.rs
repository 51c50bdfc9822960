//! The kernels that follow a list of terms into 32-bit sums. `block.rs` draws their tile.
//!
//! ```text
//! load  ->  for each warp tile: sum, divide, stage  ->  store
//! ```

use super::{
    block::{Block, Output},
    params::{Panel, Params},
    policy::WARP_TILES_ACROSS,
    product::Sums,
};
use selvedge_kernel::Shared;

/// A way to apply a panel's taps to a warp tile. `input` is this lane's first word of its input.
pub(super) trait Passes {
    unsafe fn sum_32(params: &Params, panel: &Panel, input: Shared<u8>) -> Sums<i32>;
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
