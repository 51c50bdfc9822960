//! Padding of small images, several to a block. `selvedge_kernel::block::pack` draws the phases.
//!
//! A pack's window is its part of the frames, so it is gathered straight into the output's staging.

use selvedge_kernel::{
    Plain, Shared,
    block::pack::{Destination, Packing, QUAD},
    unroll,
};

/// A launch is sound on the conditions of [`Packing`], with no halo, elements of the size of `E`, and
/// the output staged in the second buffer.
#[inline(always)]
pub(super) unsafe fn pad<E: Plain + Default>(packing: &Packing) {
    let block = packing.load();
    let (output, [_, rows, _]) = (block.output(packing.storage.second()), block.size());
    block.gather(
        #[inline(always)]
        |column| output.element(column, 0).cast(),
        #[inline(always)]
        |top: Shared<E>, quad, elements| {
            unroll!(QUAD, |i| {
                let row = quad * QUAD as u32 + i as u32;
                if row < rows {
                    top.byte_offset((row * output.row_pitch()) as i32).store(elements[i]);
                }
            });
        },
    );
    output.store();
}
