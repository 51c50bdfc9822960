//! Kernels that tempt the compiler to copy a convergent instruction into both arms of a branch.
//!
//! Each tests one condition before and after the instruction, which jump threading would merge.
//! All require that the parameters hold a word for each thread, and that whole warps run.

use crate::params::Params;
use selvedge_kernel::{
    mma::{self, FragmentA, FragmentB, FragmentC},
    thread, warp,
};

#[inline(always)]
unsafe fn between_branches(params: &Params, convergent: impl FnOnce(u32) -> u32) {
    let thread = thread::index();
    let mut value = thread;
    if thread == 0 {
        value = params.input.load();
    }
    value = convergent(value);
    if thread == 0 {
        params.output.store(value);
    }
}

#[inline(always)]
pub(super) unsafe fn barrier(params: &Params) {
    let thread = thread::index();
    if thread == 0 {
        params.output.store(params.input.load());
    }
    thread::sync_threads();
    if thread == 0 {
        params.output.add(1).store(1);
    }
}

#[inline(always)]
pub(super) unsafe fn shuffle(params: &Params) {
    between_branches(params, |value| warp::shuffle_xor(value, 1));
}

#[inline(always)]
pub(super) unsafe fn product(params: &Params) {
    between_branches(params, |value| {
        let mut sums = FragmentC([0; 4]);
        mma::multiply_add::<u8>(
            &mut sums,
            FragmentA::from_words([value; 4]),
            FragmentB::from_words([1; 2]),
        );
        sums.0[0] as u32
    });
}
