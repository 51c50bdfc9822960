//! Kernels that show the bare results of the instructions for which Turing has stand-ins.

use crate::params::Params;
use selvedge_kernel::{
    Global, Plain, Shared, math,
    mma::{self, FragmentA, FragmentB, FragmentC, Operand},
    shared, thread, unroll,
};

/// The words that a thread of `round_and_compare` writes.
pub const RESULTS: usize = 5;
/// The 16-byte vectors of shared memory that `copy` fills.
pub const COPIES: usize = 4;

/// # Safety
/// The input holds two `f32` for each thread of the grid, and the output [`RESULTS`] words.
#[inline(always)]
pub(crate) unsafe fn round_and_compare(params: &Params) {
    let own = u64::from(thread::block_x() * thread::block_size() + thread::index());
    let [a, b] = params.input.cast::<[f32; 2]>().add(own).load();
    let results: [u32; RESULTS] = [
        math::f32_to_bf16(a).into(),
        math::round_pair_bf16(a, b),
        math::round_pair_f16(a, b),
        math::min_or_nan(a, b).to_bits(),
        math::max_or_nan(a, b).to_bits(),
    ];
    unroll!(RESULTS, |i| params.output.add(own * RESULTS as u64 + i as u64).store(results[i]));
}

/// # Safety
/// One warp runs. The input holds every lane's left fragment, and then every lane's right one. The
/// output holds their sums.
#[inline(always)]
pub(crate) unsafe fn multiply<T: Operand>(params: &Params) {
    let lane = u64::from(thread::index());
    let a = FragmentA::<T>::from_words(params.input.cast().add(lane).load());
    let b = FragmentB::from_words(params.input.add(4 * 32).cast().add(lane).load());
    let place = params.output.cast::<[T::Sum; 4]>().add(lane);
    let mut sums = FragmentC(place.load());
    mma::multiply_add(&mut sums, a, b);
    place.store(sums.0);
}

/// Starts the first three vectors as the input does, each by another kind of copy, and the last with
/// zeros. All other bits are ones.
///
/// # Safety
/// One thread runs. The input holds a vector, and the output and shared memory [`COPIES`].
#[inline(always)]
pub(crate) unsafe fn copy<T: Plain>(params: &Params) {
    let vector = |i: usize| -> Shared<[u32; 4]> { shared::base().add(i as u32) };
    unroll!(COPIES, |i| vector(i).store([u32::MAX; 4]));
    let from = params.input.cast::<T>();
    shared::copy_async(vector(0).cast(), from);
    shared::copy_with_line(vector(1).cast(), from);
    shared::copy_or_zero(vector(2).cast(), from);
    shared::copy_or_zero::<T>(vector(3).cast(), Global::at(from.address() | 1 << 63));
    shared::commit_copies();
    shared::wait_copies::<0>();
    unroll!(COPIES, |i| params.output.cast().add(i as u64).store(vector(i).load()));
}
