//! Transposing copies. `selvedge_kernel::block::transpose` draws the tile, and units leave it as they
//! came.
//!
//! ```text
//! source --vectors--> shared tile --units--> a thread's vector --> destination
//! ```

use selvedge_kernel::{
    Plain,
    block::transpose::{OutputVector, TilesParams, for_each_vector},
};

/// `U` is a unit, and `N` of them make a vector.
///
/// # Safety
/// That of [`for_each_vector`], with units of `U` on both sides.
#[inline(always)]
pub(super) unsafe fn copy<U: Plain + Into<u64>, const N: usize>(params: &TilesParams) {
    for_each_vector(
        params,
        #[inline(always)]
        |vector: &OutputVector<U, N>| vector.store(vector.gather::<U>()),
    );
}
