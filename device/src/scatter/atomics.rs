//! Applies updates atomically, in global or shared memory.
//!
//! | Reduction | 8 or 16 bits | 32 or 64 bits |
//! |---|---|---|
//! | Replace | A store; in shared memory, a compare-and-swap | A store; in shared memory, an exchange |
//! | Add | A compare-and-swap | An atomic add; for `f32` in shared memory, a compare-and-swap first |
//! | Mul | A compare-and-swap | A compare-and-swap |
//! | MinMax | A compare-and-swap | A load, and an integer atomic only if the update wins |
//!
//! # Safety
//! The address is an aligned `T` that the launch may write, and until the next barrier every access
//! to it is atomic. A narrow `T` is swapped as the aligned 32-bit word around it, so that word must
//! be allocated. Its other bytes are never changed.

use super::{
    arithmetic::Arithmetic,
    reduction::{Operator, Reduction},
};
use selvedge_kernel::{
    Global, Shared,
    atomic::{self, Pointer},
    unroll,
};

/// An untyped address in either kind of memory.
pub trait Address: Copy {
    type Of<T>: Pointer<T>;

    fn of<T>(self) -> Self::Of<T>;
    /// The aligned 32 bits that hold it, and its first bit among them.
    fn word(self) -> (Self::Of<u32>, u32);
}

macro_rules! addresses {
    ($($pointer:ident)*) => {$(
        impl Address for $pointer<u8> {
            type Of<T> = $pointer<T>;

            #[inline(always)]
            fn of<T>(self) -> $pointer<T> {
                self.cast()
            }

            #[inline(always)]
            fn word(self) -> ($pointer<u32>, u32) {
                ($pointer::at(self.address() & !3), u32::from(self.address() as u8 & 3) * 8)
            }
        }
    )*};
}
addresses!(Global Shared);

/// Applies each update for which `target` gives `true`. Where that takes a compare-and-swap, the
/// first tries are all in flight together.
#[inline(always)]
pub unsafe fn apply_all<T: Arithmetic, A: Address, const N: usize>(
    reduction: Reduction,
    updates: &[T; N],
    target: impl Fn(usize) -> (bool, A),
) {
    reduction.specialize(
        #[inline(always)]
        |reduction| {
            let mut pending = [false; N];
            unroll!(N, |i| pending[i] = target(i).0);
            if needs_word_swap::<T, A>(reduction) {
                let mut seen = [0; N];
                unroll!(N, |i| if pending[i] {
                    seen[i] = atomic::load(word_of::<T, A>(target(i).1).0);
                });
                unroll!(N, |i| if pending[i] {
                    pending[i] = try_word(reduction, target(i).1, updates[i], seen[i]) != seen[i];
                });
            }
            unroll!(N, |i| if pending[i] {
                apply(reduction, target(i).1, updates[i]);
            });
        },
    );
}

/// Whether the hardware has no single instruction for an update of at most 32 bits.
#[inline(always)]
fn needs_word_swap<T: Arithmetic, A: Address>(reduction: Reduction) -> bool {
    let shared = <A::Of<T>>::SHARED;
    match (reduction.operator, size_of::<T>()) {
        (_, 8) | (Operator::MinMax, 4) => false,
        (Operator::Replace, size) => shared && size < 4,
        (Operator::Add, 4) => shared && T::IS_FLOAT,
        _ => true,
    }
}

#[inline(always)]
pub unsafe fn apply<T: Arithmetic, A: Address>(reduction: Reduction, at: A, update: T) {
    let bits = update.bits();
    match (reduction.operator, size_of::<T>(), T::IS_FLOAT) {
        (Operator::Replace, ..) if !<A::Of<T>>::SHARED => atomic::store(at.of(), update),
        (Operator::Replace, 4, _) => _ = atomic::exchange_u32(at.of(), bits as u32),
        (Operator::Replace, 8, _) => _ = atomic::exchange_u64(at.of(), bits),
        (Operator::Add, 4, false) => _ = atomic::add_u32(at.of(), bits as u32),
        (Operator::Add, 8, false) => _ = atomic::add_u64(at.of(), bits),
        (Operator::Add, 4, true) => _ = atomic::add_f32(at.of(), f32::from_bits(bits as u32)),
        (Operator::Add, 8, true) => _ = atomic::add_f64(at.of(), f64::from_bits(bits)),
        (Operator::MinMax, 4 | 8, _) => min_max(reduction, at, update),
        (_, 8, _) => retry_u64(reduction, at, update),
        _ => retry_word(reduction, at, update),
    }
}

/// Floats order as signed integers when positive, and as reversed unsigned ones when negative.
/// The first look spares most atomics, and protects a NaN in the data, whose sign may be either.
#[inline(always)]
unsafe fn min_max<T: Arithmetic>(reduction: Reduction, at: impl Address, update: T) {
    let old = match size_of::<T>() {
        4 => atomic::load::<u32, _>(at.of()).into(),
        _ => atomic::load::<u64, _>(at.of()),
    };
    if !reduction.beats(update, T::with_bits(old)) {
        return;
    }
    let bits = reduction.canonical(update).bits();
    let negative = T::IS_FLOAT && bits & T::SIGN != 0;
    let signed = if T::IS_FLOAT { !negative } else { reduction.signed };
    match (size_of::<T>(), signed, reduction.is_min != negative) {
        (4, true, true) => _ = atomic::min_i32(at.of(), bits as i32),
        (4, true, false) => _ = atomic::max_i32(at.of(), bits as i32),
        (4, false, true) => _ = atomic::min_u32(at.of(), bits as u32),
        (4, false, false) => _ = atomic::max_u32(at.of(), bits as u32),
        (_, true, true) => _ = atomic::min_i64(at.of(), bits as i64),
        (_, true, false) => _ = atomic::max_i64(at.of(), bits as i64),
        (_, false, true) => _ = atomic::min_u64(at.of(), bits),
        (_, false, false) => _ = atomic::max_u64(at.of(), bits),
    }
}

#[inline(always)]
fn word_of<T, A: Address>(at: A) -> (A::Of<u32>, u32) {
    if size_of::<T>() == 4 { (at.of(), 0) } else { at.word() }
}

/// Updates the element if its word still is `seen`, and gives the word as it was. The neighbours'
/// bits go back unchanged.
#[inline(always)]
unsafe fn try_word<T: Arithmetic, A: Address>(
    reduction: Reduction,
    at: A,
    update: T,
    seen: u32,
) -> u32 {
    let (word, shift) = word_of::<T, A>(at);
    let old = T::with_bits((seen >> shift).into());
    let change = ((old.bits() ^ reduction.combine(old, update).bits()) as u32) << shift;
    if reduction.operator == Operator::MinMax && change == 0 {
        return seen;
    }
    atomic::compare_swap_u32(word, seen, seen ^ change)
}

/// Both retry loops compare bits, so that a NaN cannot make them spin.
#[inline(always)]
unsafe fn retry_word<T: Arithmetic, A: Address>(reduction: Reduction, at: A, update: T) {
    let mut seen = atomic::load(word_of::<T, A>(at).0);
    loop {
        let expected = seen;
        seen = try_word(reduction, at, update, expected);
        if seen == expected {
            return;
        }
    }
}

#[inline(always)]
unsafe fn retry_u64<T: Arithmetic>(reduction: Reduction, at: impl Address, update: T) {
    let mut seen: u64 = atomic::load(at.of());
    loop {
        let (expected, new) = (seen, reduction.combine(T::with_bits(seen), update).bits());
        seen = atomic::compare_swap_u64(at.of(), expected, new);
        if seen == expected {
            return;
        }
    }
}
