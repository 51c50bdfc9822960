//! Loads and stores, each checked by the engine before it happens.

use crate::engine::{self, Place, Touch};
use crate::{Global, Plain, Shared};

pub unsafe fn load_global<T: Plain>(from: Global<T>) -> T {
    checked::<T>(from.into(), Touch::Read).read()
}

pub unsafe fn load_readonly<T: Plain>(from: Global<T>) -> T {
    load_global(from)
}

pub unsafe fn load_with_line<T: Plain>(from: Global<T>) -> T {
    load_global(from)
}

pub unsafe fn load_streaming<T: Plain>(from: Global<T>) -> T {
    load_global(from)
}

pub unsafe fn load_shared<T: Plain>(from: Shared<T>) -> T {
    checked::<T>(from.into(), Touch::Read).read()
}

pub unsafe fn load_if_used<T: Plain>(from: Shared<T>) -> T {
    load_shared(from)
}

pub unsafe fn store_global<T: Plain>(to: Global<T>, value: T) {
    checked::<T>(to.into(), Touch::Write).write(value);
}

pub unsafe fn store_streaming<T: Plain>(to: Global<T>, value: T) {
    store_global(to, value);
}

pub unsafe fn store_shared<T: Plain>(to: Shared<T>, value: T) {
    checked::<T>(to.into(), Touch::Write).write(value);
}

fn checked<T>(place: Place, touch: Touch) -> *mut T {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 16)) };
    engine::access(place, size_of::<T>(), touch).cast()
}
