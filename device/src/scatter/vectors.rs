//! Small arrays in registers, and their loads and stores in one piece.

use core::mem::transmute_copy;
use selvedge_kernel::{Global, Plain, hint, unroll};

/// Room for the largest value that is moved whole.
pub type Words = [[u32; 4]; 4];

#[inline(always)]
unsafe fn load<T: Plain, const STREAMING: bool>(from: Global<T>) -> T {
    if STREAMING { from.load_streaming() } else { from.load() }
}

#[inline(always)]
unsafe fn store<T: Plain, const STREAMING: bool>(to: Global<T>, value: T) {
    if STREAMING { to.store_streaming(value) } else { to.store(value) }
}

/// Loads 4 or 8 bytes, or some vectors, in the widest accesses. It is aligned for those.
#[inline(always)]
pub unsafe fn load_words<V, const STREAMING: bool>(from: Global<V>) -> Words {
    const { assert!(matches!(size_of::<V>(), 4 | 8 | 16 | 32 | 48 | 64)) };
    let mut words = Words::default();
    match size_of::<V>() {
        4 => words[0][0] = load::<_, STREAMING>(from.cast()),
        8 => [words[0][0], words[0][1]] = load::<_, STREAMING>(from.cast()),
        size => unroll!(4, |i| if i < size / 16 {
            words[i] = load::<_, STREAMING>(from.cast().add(i as u64));
        }),
    }
    words
}

/// # Safety
/// Also, `V` is made of plain numbers, without padding.
#[inline(always)]
pub unsafe fn load_whole<V, const STREAMING: bool>(from: Global<V>) -> V {
    transmute_copy(&load_words::<V, STREAMING>(from))
}

/// # Safety
/// As [`load_whole`].
#[inline(always)]
pub unsafe fn store_whole<V: Copy, const STREAMING: bool>(to: Global<V>, value: V) {
    #[repr(C)]
    union Bits<V: Copy> {
        value: V,
        words: Words,
    }
    let mut bits = Bits { words: Words::default() };
    bits.value = value;
    match size_of::<V>() {
        4 => store::<_, STREAMING>(to.cast(), bits.words[0][0]),
        8 => store::<_, STREAMING>(to.cast(), [bits.words[0][0], bits.words[0][1]]),
        size => unroll!(4, |i| if i < size / 16 {
            store::<_, STREAMING>(to.cast().add(i as u64), bits.words[i]);
        }),
    }
}

/// `each!(|i| ..)` is the array of its value for each index, which stays in registers.
macro_rules! each {
    (|$index:ident| $value:expr) => {
        $crate::scatter::vectors::array_of(
            #[inline(always)]
            |$index: usize| $value,
        )
    };
}
pub(super) use each;

#[inline(always)]
pub fn array_of<T: Copy + Default, const LEN: usize>(mut make: impl FnMut(usize) -> T) -> [T; LEN] {
    let mut values = [T::default(); LEN];
    unroll!(LEN, |i| values[i] = make(i));
    values
}

/// Visits the first `count` of `len` items in registers. They move up to the front in turn, so that
/// the code of `visit` stands only once.
#[inline(always)]
pub fn in_turn<T: Copy, const MOST: usize>(
    mut items: [T; MOST],
    len: usize,
    count: u32,
    mut visit: impl FnMut(T),
) {
    for _ in 0..hint::pin(count) {
        hint::keep_rolled();
        visit(items[0]);
        // The first goes to the back, or else the compiler would peel off a round for each.
        let before = items;
        unroll!(MOST, |i| if i < len {
            items[i] = before[(i + 1) % len];
        });
    }
}
