//! Products with a vector, as one dot product for each result, straight from global memory.
//!
//! A dot is shared by some *parts*, a power of two of threads, which take its terms in turn. The bits
//! of a thread's index that number the parts are chosen so that a warp reads neighbours:
//!
//! ```text
//!   lines along the depth: the low bits        lines across the results: higher bits
//!
//!   dot 0   t0 t1 t2 t3 t0 t1 ..               term 0   t0 t1 t2 t3     a column is a dot
//!   dot 1   t4 t5 t6 t7 t4 t5 ..               term 1   t4 t5 t6 t7
//!                                              term 2   t0 t1 t2 t3
//! ```
//!
//! On the left a thread takes a vector at a time, if both operands are aligned. The parts are then
//! added by shuffles within a warp, and through shared memory between warps.

use super::{
    epilogue::{Epilogue, load_addend},
    float::{Float, Sum},
    policy::{DOT_THREADS, VECTORS_IN_FLIGHT},
};
use core::mem::transmute_copy;
use selvedge_kernel::{
    Global, WARP, hint, offsets::OffsetCalculator, shared_layout, thread, unroll, warp,
};

/// The parameters of `gemm_*_dots`. Arrays go left, right, addend, result. Distances count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DotsParams {
    /// Of the first dot. The left operand is read once, and the right one perhaps by many dots.
    pub first: [Global<u8>; 4],
    /// From the first dot to each.
    pub offsets: OffsetCalculator<4>,
    /// From one term to the next.
    pub steps: [i64; 2],
    /// What becomes of a sum.
    pub epilogue: Epilogue,
    /// The dots.
    pub count: u32,
    /// The terms of each.
    pub depth: u32,
    /// How many whole vectors of those are loaded as such: all, or none.
    pub vectors: u32,
    /// The lowest bit of a thread's index that numbers its part.
    pub first_bit: u32,
    /// How many bits do.
    pub part_bits: u32,
    /// Whether `beta` is other than zero.
    pub has_addend: bool,
}

shared_layout! {
    /// The sum of each thread's warp.
    pub struct DotsStorage {
        sums: [u64; DOT_THREADS],
    }
}

/// A vector holds `N` of `T`. A thread has `SINGLES` terms in flight where it cannot take vectors.
///
/// # Safety
/// - Blocks have `DOT_THREADS` and a [`DotsStorage`], and cover `count`, which is at most 2^30. The
///   bits of the parts lie within a thread's index.
/// - Every term, and with `has_addend` every addend, lies in a view of the launch. With `vectors`,
///   each dot's terms are dense and aligned to a vector.
/// - The results are distinct elements of a view that it writes. An addend is its own result, or is
///   not written.
#[inline(always)]
pub(super) unsafe fn run<T: Float, const N: usize, const SINGLES: usize>(params: &DotsParams) {
    // 1. Find the dot, from the index less the part's bits.
    let (index, &DotsParams { first_bit, part_bits, .. }) = (thread::index(), params);
    let (part, parts) = (index >> first_bit & ((1 << part_bits) - 1), 1 << part_bits);
    let own = index & ((1 << first_bit) - 1) | index >> (first_bit + part_bits) << first_bit;
    let dot = thread::block_x() * (DOT_THREADS >> part_bits) + own;
    let offsets = params.offsets.get(dot);
    let at = |view: usize| params.first[view].byte_offset(offsets[view]);

    // 2. Sum this part's terms.
    let mut sum = T::Wide::default();
    if dot < params.count {
        let operands = [at(0), at(1)];
        sum = add_vectors::<T, N>(operands, part, parts, params.vectors);
        let first = params.vectors * N as u32 + part;
        sum = add_singles::<T, SINGLES>(params, operands, first, parts, sum);
    }

    // 3. Add the parts, and store.
    let sum = add_parts(sum, first_bit, first_bit + part_bits, part == 0);
    if part == 0 && dot < params.count {
        let epilogue = &params.epilogue;
        let mut result = T::Wide::of(epilogue.alpha) * sum;
        if params.has_addend {
            let addend = load_addend::<T>(at(2), epilogue.widens::<T>());
            result = T::Wide::fma(T::Wide::of(epilogue.beta), addend, result);
        }
        let mut results = [[result]];
        epilogue.activate(T::FUSES_GELU, &mut results);
        match epilogue.widens::<T>() {
            true => at(3).cast().store(results[0][0]),
            false => at(3).cast().store(T::narrow(results[0][0])),
        }
    }
}

/// The sum over every `parts`th of `count` vectors, from number `next`.
#[inline(always)]
unsafe fn add_vectors<T: Float, const N: usize>(
    [a, b]: [Global<u8>; 2],
    mut next: u32,
    parts: u32,
    count: u32,
) -> T::Wide {
    let (a, b) = (a.cast::<[u32; 4]>(), b.cast::<[u32; 4]>());
    let mut sums = [T::Wide::default(); 2];
    while next < count {
        hint::keep_rolled();
        let mut loaded = [[[0; 4]; 2]; VECTORS_IN_FLIGHT];
        unroll!(VECTORS_IN_FLIGHT, |v| {
            if next < count {
                loaded[v] = [a.add(next.into()).load_streaming(), b.add(next.into()).load()];
            }
            next += parts;
        });
        unroll!(VECTORS_IN_FLIGHT, |v| {
            unroll!(4, |word| unroll!(2, |side| {
                loaded[v][side][word] = hint::pin(loaded[v][side][word]);
            }));
            let [left, right]: [[T; N]; 2] = transmute_copy(&loaded[v]);
            unroll!(N, |i| {
                sums[i % 2] = T::Wide::fma(left[i].widen(), right[i].widen(), sums[i % 2]);
            });
        });
    }
    sums[0] + sums[1]
}

/// Adds every `parts`th term, from number `next`.
#[inline(always)]
unsafe fn add_singles<T: Float, const SINGLES: usize>(
    params: &DotsParams,
    mut operands: [Global<u8>; 2],
    mut next: u32,
    parts: u32,
    mut sum: T::Wide,
) -> T::Wide {
    let advance = |operands: &mut [Global<u8>; 2], terms: u32| {
        unroll!(2, |side| {
            operands[side] = operands[side].byte_offset(i64::from(terms) * params.steps[side]);
        });
    };
    advance(&mut operands, next);
    while next < params.depth {
        hint::keep_rolled();
        let mut loaded = [[0; 2]; SINGLES];
        unroll!(SINGLES, |s| {
            if next < params.depth {
                unroll!(2, |side| loaded[s][side] = operands[side].cast::<T>().load().bits());
            }
            advance(&mut operands, parts);
            next += parts;
        });
        // Unpinned, a 16-bit term is converted beside its load, and so waits for it.
        let term = |bits: u64| match size_of::<T>() {
            2 => T::with_bits(hint::pin(bits as u32).into()).widen(),
            _ => T::with_bits(bits).widen(),
        };
        unroll!(SINGLES, |s| sum = T::Wide::fma(term(loaded[s][0]), term(loaded[s][1]), sum));
    }
    sum
}

/// Gives the `leader` of each dot the sum over the threads whose indices differ from its own in the
/// bits from `first_bit` up to `end_bit`. All threads call it.
#[inline(always)]
unsafe fn add_parts<S: Sum>(mut sum: S, first_bit: u32, end_bit: u32, leader: bool) -> S {
    let (mut distance, end) = (1 << first_bit, 1 << end_bit);
    while distance < end.min(WARP) {
        let bits = sum.bits();
        let low = warp::shuffle_xor(bits as u32, distance);
        let high =
            if size_of::<S>() == 8 { warp::shuffle_xor((bits >> 32) as u32, distance) } else { 0 };
        sum = sum + S::with_bits(u64::from(high) << 32 | u64::from(low));
        distance *= 2;
    }
    if distance < end {
        let own = DotsStorage::new().sums().cast::<S>().add(thread::index());
        own.store(sum);
        thread::sync_threads();
        let mut other = distance;
        while leader && other < end {
            hint::keep_rolled();
            sum = sum + own.add(other).load();
            other += distance;
        }
    }
    sum
}
