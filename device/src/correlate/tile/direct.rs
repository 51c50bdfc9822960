//! Cells that go to the output as they lie in registers, where their quads are aligned in it.

use super::{
    columns::locate,
    epilogue::{self, Sink},
    turns::Turn,
};
use selvedge_kernel::{
    Plain, Shared,
    block::tile::slide::{Quad, Sums},
    unroll,
};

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
    const TAKES_SUMS_IN_ORDER: bool = true;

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
