//! Runs a launch on the CPU: blocks one after another, each block's threads as coroutines.

mod block;
mod copies;
mod races;
mod schedule;
mod view;

pub use block::Place;
pub(crate) use block::{Collective, Operands, Results, Touch};
pub use schedule::run;
pub(crate) use schedule::{block_barrier, collective, warp_barrier, with_block};
pub use view::View;

use crate::Geometry;

/// What fresh memory holds, so that a result which depends on it stands out.
pub const POISON: u8 = 0xcd;

/// Not zero, so that a kernel which forgets to add it is caught.
pub(crate) const SHARED_BASE: u32 = 1024;

/// A launch, apart from its kernel and parameters.
#[derive(Debug)]
pub struct Launch<'a> {
    /// Its grid, block and shared memory.
    pub geometry: Geometry,
    /// The global memory that it may touch.
    pub views: &'a [View],
    /// Decides the order of blocks and threads.
    pub seed: u64,
    /// Whether to look for conflicting accesses with no barrier between them.
    pub check_races: bool,
}

/// Checks an access by the running thread, and gives its host address. A bad one ends the launch.
pub(crate) fn access(place: Place, bytes: usize, touch: Touch) -> *mut u8 {
    with_block(|block| block.access(place, bytes, touch)).unwrap_or_else(|why| schedule::fail(why))
}

/// Replaces the value at `place` with `update` of it, as one step, and returns the old value.
///
/// Other threads may run first, so that retry loops do retry. The word may reach past the output
/// view, so long as no byte out there changes.
pub fn atomic<T: crate::Plain>(place: impl Into<Place>, update: impl FnOnce(T) -> T) -> T {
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
