//! The windows that start in one run of a line, put together with no subtraction of floats.
//!
//! ```text
//!            |  first run  |  whole runs  | head |  entering   |
//! window 0   [=============|=====================]
//! window 1    [============|=====================|]
//! window 2     [===========|=====================|=]
//!               a suffix   |     the middle      | a prefix
//! ```
//!
//! The middle is the same for them all. It comes from the totals of whole runs, and the *head* of one
//! more: as many of its elements as the window's length leaves over. So an element is only ever added
//! into windows that hold it. A window shorter than a run is summed element by element.
//!
//! Integers leave no residue, so each of their windows but the first comes from the one before.

use super::sum::Sum;
use core::hint::select_unpredictable;
use selvedge_kernel::unroll;

/// The total of a run, and that of its first `head_len` elements, which are not all of them.
#[inline(always)]
pub(super) fn total_and_head<S: Sum, const RUN: usize>(run: &[S; RUN], head_len: u32) -> [S; 2] {
    let (mut heads, mut total) = ([S::default(); RUN], S::default());
    unroll!(RUN, |i| (heads[i], total) = (total, total.plus(run[i])));
    // Each bit of the length halves the candidates, since an index would send them to local memory.
    unroll!(5, |bit| unroll!(RUN, |i| if i.is_multiple_of(2 << bit) && i + (1 << bit) < RUN {
        heads[i] = select_unpredictable(head_len >> bit & 1 != 0, heads[i + (1 << bit)], heads[i]);
    }));
    [total, heads[0]]
}

/// Each window less its middle. `entering` gives those elements in turn, but for the last, which no
/// window holds.
#[inline(always)]
pub(super) fn ends<S: Sum, const RUN: usize>(
    first_run: [S; RUN],
    mut entering: impl FnMut(usize) -> S,
) -> [S; RUN] {
    let mut ends = first_run;
    if const { S::ELEMENT.is_float() } {
        unroll!(RUN, |i| if i > 0 {
            ends[RUN - 1 - i] = ends[RUN - 1 - i].plus(ends[RUN - i]);
        });
        let mut prefix = S::default();
        unroll!(RUN, |i| if i > 0 {
            prefix = prefix.plus(entering(i - 1));
            ends[i] = ends[i].plus(prefix);
        });
    } else {
        unroll!(RUN, |i| if i > 0 {
            ends[0] = ends[0].plus(first_run[i]);
        });
        unroll!(RUN, |i| if i > 0 {
            ends[i] = ends[i - 1].slid(entering(i - 1), first_run[i - 1]);
        });
    }
    ends
}
