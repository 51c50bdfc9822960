//! Accesses by the running thread.

use super::{
    place::{Place, Touch},
    schedule::{self, with_block},
};

/// Checks an access by the running thread, and gives its host address. A bad one ends the launch.
pub(crate) fn access(place: Place, bytes: usize, touch: Touch) -> *mut u8 {
    with_block(|block| block.access(place, bytes, touch)).unwrap_or_else(|why| schedule::fail(why))
}

/// Replaces the value at `place` with `update` of it, as one step, and returns the old value.
///
/// Other threads may run first, so that retry loops do retry. The word may reach past the output
/// view, so long as no byte out there changes.
pub(crate) fn atomic<T: crate::Plain>(place: impl Into<Place>, update: impl FnOnce(T) -> T) -> T {
    schedule::maybe_yield();
    let place = place.into();
    let at = access(place, size_of::<T>(), Touch::Atomic).cast::<T>();
    // SAFETY: `access` checked bounds and alignment, and any bits are a valid `T`.
    let old = unsafe { at.read() };
    let new = update(old);
    for byte in 0..size_of::<T>() {
        // SAFETY: `byte` is inside both values, and a `Plain` type has no padding.
        let [before, after] = [&old, &new]
            .map(|value| unsafe { std::ptr::from_ref(value).cast::<u8>().add(byte).read() });
        if before != after {
            // SAFETY: `access` checked that this byte may be written.
            unsafe { access(place.add(byte), 1, Touch::AtomicWrite).write(after) };
        }
    }
    old
}
