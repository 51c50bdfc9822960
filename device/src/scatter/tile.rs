//! A tile that a whole block updates with atomics.

use super::{
    Tiles,
    number::Number,
    seat::{NO_SLOT, Seat},
    update::{apply, apply_all},
};
use crate::arch::thread;

/// The tile of a piece is merged into the output with atomics too.
#[inline(always)]
pub unsafe fn scatter<T: Number, const BATCH: usize>(params: &Tiles) {
    let (mut seat, rule) = (Seat::<T>::new(params), params.rule);

    seat.fill();
    thread::sync_threads();
    let mut start = seat.start;
    while start < seat.end {
        let (values, slots) = seat.load::<BATCH>(start);
        apply_all(rule, &values, |i| (slots[i] != NO_SLOT, seat.slots.add(slots[i]).cast::<u8>()));
        start += seat.threads * BATCH as u32;
    }
    seat.report();
    thread::sync_threads();
    if seat.is_whole() {
        seat.for_each_element(|along, slot| {
            seat.element(&params.out, along).cast().store(slot.load())
        });
        return;
    }
    seat.for_each_element(
        #[inline(always)]
        |along, slot| {
            let (identity, copies) = (rule.identity::<T>(), 1 << params.copy_bits);
            let mut total = identity;
            for copy in 0..copies {
                // Each thread starts in another bank.
                total = rule.combine(total, slot.add((copy + along) & (copies - 1)).load());
            }
            if total.bits() != identity.bits() {
                apply(rule, seat.element(&params.out, along), total);
            }
        },
    );
}
