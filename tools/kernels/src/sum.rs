//! Adds dense arrays. The tests of the launch run it as a user would run their own kernel.

use selvedge_kernel::{Global, thread, unroll};

/// The threads of a block.
pub const THREADS: u32 = 64;
/// More than a launch first makes room for.
pub const MAX_INPUTS: usize = 9;

/// `output[i]` becomes the sum of each `input[i]`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The first `count` are read.
    pub inputs: [Global<i32>; MAX_INPUTS],
    /// It may be one of the inputs.
    pub output: Global<i32>,
    /// How many inputs there are.
    pub count: u32,
    /// The elements of each array.
    pub len: u32,
}

/// # Safety
/// Blocks have [`THREADS`] threads, and the arrays hold `len` elements each.
#[inline(always)]
pub(crate) unsafe fn add_inputs(params: &Params) {
    let own = u64::from(thread::block_x() * THREADS + thread::index());
    if own < params.len.into() {
        let mut sum = 0i32;
        unroll!(MAX_INPUTS, |input| {
            if (input as u32) < params.count {
                sum = sum.wrapping_add(params.inputs[input].add(own).load());
            }
        });
        params.output.add(own).store(sum);
    }
}
