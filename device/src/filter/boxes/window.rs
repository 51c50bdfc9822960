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
    unroll!(5, |bit| unroll!(RUN, |i| if i % (2 << bit) == 0 && i + (1 << bit) < RUN {
        heads[i] = select_unpredictable(head_len >> bit & 1 != 0, heads[i + (1 << bit)], heads[i]);
    }));
    [total, heads[0]]
}

/// The windows. `entering` gives those elements in turn, but for the last, which none holds.
#[inline(always)]
pub(super) fn windows<S: Sum, T: Sum + From<S>, const RUN: usize>(
    mut first_run: [S; RUN],
    middle: T,
    mut entering: impl FnMut(usize) -> S,
) -> [T; RUN] {
    if const { !S::ELEMENT.is_float() } {
        let mut windows = [middle; RUN];
        let mut first = S::default();
        unroll!(RUN, |i| first = first.plus(first_run[i]));
        windows[0] = middle.plus(first.into());
        unroll!(RUN, |i| if i > 0 {
            windows[i] = windows[i - 1].slid(entering(i - 1).into(), first_run[i - 1].into());
        });
        return windows;
    }
    unroll!(RUN, |i| if i > 0 {
        first_run[RUN - 1 - i] = first_run[RUN - 1 - i].plus(first_run[RUN - i]);
    });
    let (mut windows, mut prefix) = ([middle; RUN], S::default());
    unroll!(RUN, |i| {
        if i > 0 {
            prefix = prefix.plus(entering(i - 1));
        }
        windows[i] = middle.plus(first_run[i].plus(prefix).into());
    });
    windows
}
