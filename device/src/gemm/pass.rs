//! The epilogue as a pass of its own, for what neither a product's kernel nor cuBLAS can apply.

use super::{
    epilogue::Epilogue,
    float::{Float, Sum},
    policy::{PASS_RESULTS, THREADS},
};
use selvedge_kernel::{Global, offsets::OffsetCalculator, thread, unroll};

/// The parameters of `gemm_*_epilogue`. Arrays go sums, addend, results. Distances count bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PassParams {
    /// The first elements. The sums are of the type that the results' is summed in.
    pub first: [Global<u8>; 3],
    /// From those to each.
    pub offsets: OffsetCalculator<3>,
    /// What becomes of a sum.
    pub epilogue: Epilogue,
    /// The results.
    pub count: u32,
    /// Whether the sums are read, or are zero.
    pub has_sums: bool,
    /// The same of the addend.
    pub has_addend: bool,
}

/// # Safety
/// - Blocks have `THREADS`, with `PASS_RESULTS` each, and cover `count`, which is at most 2^30.
/// - The results are distinct elements of a view that the launch writes. A sum or an addend that is
///   read lies in a view of the launch, and is its own result or is not written.
#[inline(always)]
pub(super) unsafe fn run<T: Float>(params: &PassParams) {
    let first = thread::block_x() * THREADS * PASS_RESULTS as u32 + thread::index();
    let mut positions = [0; PASS_RESULTS];
    unroll!(PASS_RESULTS, |i| positions[i] = first + i as u32 * THREADS);
    let offsets = params.offsets.get_each(positions);
    let at = |i: usize, view: usize| params.first[view].byte_offset(offsets[i][view]);

    let (mut sums, mut addends) =
        ([[T::Wide::default(); PASS_RESULTS]], [T::default(); PASS_RESULTS]);
    unroll!(PASS_RESULTS, |i| {
        if params.has_sums && positions[i] < params.count {
            sums[0][i] = at(i, 0).cast().load();
        }
        if params.has_addend && positions[i] < params.count {
            addends[i] = at(i, 1).cast().load();
        }
    });
    let beta = T::Wide::of(params.epilogue.beta);
    unroll!(PASS_RESULTS, |i| sums[0][i] = T::Wide::fma(beta, addends[i].widen(), sums[0][i]));
    params.epilogue.activate(true, &mut sums);
    unroll!(PASS_RESULTS, |i| if positions[i] < params.count {
        at(i, 2).cast().store(T::narrow(sums[0][i]));
    });
}
