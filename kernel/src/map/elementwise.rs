//! The map. A block takes `BATCH * THREADS` groups, in order, and uses no shared memory:
//!
//! ```text
//!   group    0    1   ..  255 | 256  257  ..  511 | ..
//!   thread   0    1   ..  255 |  0    1   ..  255 | ..        BATCH turns, loaded together
//! ```

use super::{
    closure::{Bits, Closure, INPUTS, Outputs},
    policy::THREADS,
    rows::Rows,
};
use crate::{thread, unroll};

/// The parameters of a map.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// Every position.
    pub rows: Rows,
    /// The bits of the scalar arguments.
    pub scalars: Bits,
}

/// # Safety
/// Each position of the rows is an element of each view, of the closure's type for it. The modes are
/// true for groups of `N`, and no two positions share an element of an output.
#[inline(always)]
pub unsafe fn run<F: Closure, const N: usize, const BATCH: usize>(params: &Params) {
    let Params { rows, scalars } = params;
    // 1. Find this thread's groups.
    let first = thread::block_x() * (BATCH as u32 * THREADS) + thread::index();
    let mut numbers = [0; BATCH];
    unroll!(BATCH, |b| numbers[b] = first + b as u32 * THREADS);
    let groups = rows.locate::<N, BATCH>(numbers);

    // 2. Load them and apply the closure. 3. Store each as soon as it is complete.
    rows.apply::<F, N, BATCH>(
        &groups,
        scalars,
        #[inline(always)]
        |b, [first, second]| {
            if numbers[b] < rows.groups {
                rows.store::<<F::Outputs as Outputs>::First, N>(INPUTS, &groups[b], first);
                if const { F::TYPES[INPUTS + 1].is_some() } {
                    rows.store::<<F::Outputs as Outputs>::Last, N>(INPUTS + 1, &groups[b], second);
                }
            }
        },
    );
}
