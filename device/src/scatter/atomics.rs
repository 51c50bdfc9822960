//! Applies updates atomically, in global or shared memory.
//!
//! | Reduction | Global memory | Shared memory |
//! |---|---|---|
//! | Replace | A store | An exchange |
//! | Add | An atomic add | The same for `u32`; else swaps |
//! | Mul | Swaps | Swaps |
//! | MinMax | A load, and an integer atomic only if the update wins | The same for 32 bits; else swaps |
//!
//! *Swaps* are a try or two of a compare-and-swap and, should that fail, [`exchanges`].
//!
//! # Safety
//! The address is an aligned `T` that the launch may write, and until the next barrier every access
//! to it is one of these.

use super::{
    arithmetic::Arithmetic,
    peers::Peers,
    reduction::{Operator, Reduction},
    vectors::each,
};
use selvedge_kernel::{
    Global, Shared,
    atomic::{self, Pointer},
    block::rank::NO_KEY,
    hint, unroll, warp,
};

/// An untyped address in either kind of memory.
pub trait Address: Copy {
    type Of<T>: Pointer<T>;

    fn of<T>(self) -> Self::Of<T>;
}

macro_rules! addresses {
    ($($pointer:ident)*) => {$(
        impl Address for $pointer<u8> {
            type Of<T> = $pointer<T>;

            #[inline(always)]
            fn of<T>(self) -> $pointer<T> {
                self.cast()
            }
        }
    )*};
}
addresses!(Global Shared);

/// Applies each update that has a key, at the `target` of that key. Where that takes swaps, the
/// tries are all in flight together, and updates that fail are merged with their peers.
///
/// # Safety
/// Also, the warp is whole, and every lane of it reaches this same call.
#[inline(always)]
pub unsafe fn apply_all<T: Arithmetic, A: Address, const N: usize>(
    reduction: Reduction,
    updates: [T; N],
    mut keys: [u32; N],
    target: impl Fn(u32) -> A,
) {
    if !needs_swaps::<T, A>(reduction) {
        return unroll!(N, |i| if keys[i] != NO_KEY {
            apply(reduction, target(keys[i]), updates[i]);
        });
    }
    let mut seen = [T::default(); N];
    unroll!(N, |i| if keys[i] != NO_KEY {
        seen[i] = atomic::load(target(keys[i]).of());
    });
    // Most failures are chance meetings, which a second try settles. It takes registers, so only
    // `f32` has it.
    let tries = if T::IS_FLOAT && size_of::<T>() == 4 { hint::pin(2) } else { 1 };
    for _ in 0..tries {
        hint::keep_rolled();
        unroll!(N, |i| if keys[i] != NO_KEY
            && try_swap(reduction, target(keys[i]), updates[i], &mut seen[i])
        {
            keys[i] = NO_KEY;
        });
        if lanes_with_any(keys) == 0 {
            return;
        }
    }
    // Each lane takes its own next failure, so that few failures make few rounds. Its others on
    // that target come along: in a tile, sorted indices make all of them rivals.
    loop {
        let (mut key, mut update) = (NO_KEY, T::default());
        unroll!(N, |i| if key == NO_KEY {
            (key, update, keys[i]) = (keys[i], updates[i], NO_KEY);
        } else if keys[i] == key {
            (update, keys[i]) = (reduction.combine(update, updates[i]), NO_KEY);
        });
        if warp::ballot(key != NO_KEY) == 0 {
            return;
        }
        let peers = Peers(warp::match_any(key) & if key == NO_KEY { 0 } else { u32::MAX });
        update = peers.total(update, |first, second| reduction.combine(first, second));
        if peers.leads() {
            exchanges(reduction, target(key), update);
        }
    }
}

/// Applies the update of each column at its `target`. The loads of a minimum or maximum are all in
/// flight together.
#[inline(always)]
pub unsafe fn apply_row<T: Arithmetic, const N: usize>(
    reduction: Reduction,
    updates: [T; N],
    target: impl Fn(usize) -> Global<u8>,
) {
    if reduction.operator != Operator::MinMax {
        return unroll!(N, |j| apply(reduction, target(j), updates[j]));
    }
    let seen: [T; N] = each!(|j| atomic::load(target(j).of()));
    unroll!(N, |j| min_max(reduction, target(j), updates[j], seen[j]));
}

/// How many lanes have a key.
///
/// # Safety
/// The warp is whole, and every lane of it reaches this same call.
#[inline(always)]
pub unsafe fn lanes_with_any<const N: usize>(keys: [u32; N]) -> u32 {
    let mut common = NO_KEY;
    unroll!(N, |i| common &= keys[i]);
    warp::ballot(common != NO_KEY).count_ones()
}

/// Whether the hardware has no single instruction for an update.
#[inline(always)]
fn needs_swaps<T: Arithmetic, A: Address>(reduction: Reduction) -> bool {
    let (shared, is_long) = (<A::Of<T>>::SHARED, size_of::<T>() == 8);
    match reduction.operator {
        Operator::Replace => false,
        Operator::Add => shared && (is_long || T::IS_FLOAT),
        Operator::Mul => true,
        Operator::MinMax => shared && is_long,
    }
}

#[inline(always)]
pub unsafe fn apply<T: Arithmetic, A: Address>(reduction: Reduction, at: A, update: T) {
    let bits = update.bits();
    match (reduction.operator, size_of::<T>(), T::IS_FLOAT) {
        _ if needs_swaps::<T, A>(reduction) => exchanges(reduction, at, update),
        (Operator::Replace, ..) if !<A::Of<T>>::SHARED => atomic::store(at.of(), update),
        (Operator::Replace, ..) => _ = exchange(at, update),
        (Operator::Add, 4, false) => _ = atomic::add_u32(at.of(), bits as u32),
        (Operator::Add, _, false) => _ = atomic::add_u64(at.of(), bits),
        (Operator::Add, 4, true) => _ = atomic::add_f32(at.of(), f32::from_bits(bits as u32)),
        (Operator::Add, _, true) => _ = atomic::add_f64(at.of(), f64::from_bits(bits)),
        _ => min_max(reduction, at, update, atomic::load(at.of())),
    }
}

/// Floats order as signed integers when positive, and as reversed unsigned ones when negative.
/// What an earlier load has `seen` there spares most atomics. It also protects a NaN in the
/// data, whose sign may be either.
#[inline(always)]
unsafe fn min_max<T: Arithmetic>(reduction: Reduction, at: impl Address, update: T, seen: T) {
    if !reduction.beats(update, seen) {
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

/// Applies the update if the target still holds `seen`, and says whether it did. If not, `seen`
/// becomes what it holds.
#[inline(always)]
unsafe fn try_swap<T: Arithmetic>(
    reduction: Reduction,
    at: impl Address,
    update: T,
    seen: &mut T,
) -> bool {
    let (old, new) = (seen.bits(), reduction.combine(*seen, update).bits());
    *seen = T::with_bits(match size_of::<T>() {
        _ if reduction.operator == Operator::MinMax && new == old => old,
        4 => atomic::compare_swap_u32(at.of(), old as u32, new as u32).into(),
        _ => atomic::compare_swap_u64(at.of(), old, new),
    });
    seen.bits() == old
}

/// Takes the target's value, leaving the identity, and puts back its combination with the update.
/// If another thread has put something there meanwhile, that comes out, and is the next update.
///
/// Of threads that retry a compare-and-swap, only one succeeds in each round trip to memory. Here
/// rivals combine each other's values, so several warps get through in each.
#[inline(always)]
unsafe fn exchanges<T: Arithmetic>(reduction: Reduction, at: impl Address, mut update: T) {
    let identity = reduction.identity::<T>();
    while update.bits() != identity.bits() {
        update = exchange(at, reduction.combine(exchange(at, identity), update));
    }
}

#[inline(always)]
unsafe fn exchange<T: Arithmetic>(at: impl Address, value: T) -> T {
    T::with_bits(match size_of::<T>() {
        4 => atomic::exchange_u32(at.of(), value.bits() as u32).into(),
        _ => atomic::exchange_u64(at.of(), value.bits()),
    })
}
