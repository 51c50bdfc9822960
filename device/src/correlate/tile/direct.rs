//! Cells that go to the output as they lie in registers, where their quads are aligned in it.

use super::{
    columns::locate,
    epilogue::{self, Sink},
    slide::Sums,
    turns::Turn,
    widen::Quad,
};
use selvedge_kernel::{Plain, Shared, unroll};

/// Finishes a cell of 8 rows, whose quads start at an `element` of a row of a `band`. Its rows start at
/// `entry` in the list, and it lies at `offset` in each.
#[inline(always)]
pub(super) unsafe fn finish_quad(
    turn: Turn<'_>,
    mut sums: Sums,
    [band, element]: [u32; 2],
    entry: u32,
    offset: i64,
) {
    let (scaling, store) = (&turn.params.weights.scaling, &turn.params.store);
    if turn.params.is_scaled != 0 {
        let gains = scaling.of_quad(band, element);
        let deltas = gains.add(scaling.slots.get());
        epilogue::scale(&mut sums, [gains.cast::<Quad>().load(), deltas.cast().load()]);
    }
    let rows = store.table(turn.number).add(entry).cast();
    epilogue::write(&sums, store.output.element, &Tall { rows, offset });
}

/// A quad in each of 8 rows.
struct Tall {
    rows: Shared<[i64; 2]>,
    offset: i64,
}

impl Sink for Tall {
    #[inline(always)]
    unsafe fn put<E: Plain, Q: Plain>(&self, quads: [Q; 8]) {
        unroll!(4, |pair| {
            let rows = self.rows.add(pair as u32).load();
            unroll!(2, |i| if let (to, true) = locate(rows[i], self.offset) {
                to.cast().store(quads[2 * pair + i]);
            });
        });
    }
}

/// Two quads in each of 4 rows, which are `step` apart in the list.
#[inline(always)]
pub(super) unsafe fn put_wide<Q: Plain>(rows: Shared<i64>, step: u32, offset: i64, quads: [Q; 8]) {
    unroll!(4, |row| if let (to, true) = locate(rows.add(row as u32 * step).load(), offset) {
        let pair = [quads[2 * row], quads[2 * row + 1]];
        if const { size_of::<Q>() == 16 } {
            unroll!(2, |i| to.cast::<Q>().add(i as u64).store(pair[i]));
        } else if const { size_of::<Q>() == 8 } {
            to.cast::<[u32; 4]>().store(core::mem::transmute_copy(&pair));
        } else {
            to.cast::<[u32; 2]>().store(core::mem::transmute_copy(&pair));
        }
    });
}
