//! Kernels that test the compiler, the emulator and the launch rather than compute anything useful.
#![cfg_attr(target_arch = "nvptx64", no_std)]
// As in `selvedge-device`: a kernel is unsafe throughout, on the one condition that it states.
#![allow(unsafe_op_in_unsafe_fn)]

#[cfg(not(target_arch = "nvptx64"))]
pub mod broken;
pub mod closures;
mod divergence;
pub mod evict;
pub mod fused;
pub mod instructions;
mod params;
pub mod sum;

pub use params::Params;

use selvedge_kernel::{bf16, f16};

selvedge_kernel::kernels! {
    selftest_divergent_barrier(Params) threads 64 blocks 1 => divergence::barrier;
    selftest_divergent_shuffle(Params) threads 64 blocks 1 => divergence::shuffle;
    selftest_divergent_mma(Params) threads 64 blocks 1 => divergence::product;
    selftest_evict(Params) threads 256 blocks 1 => evict::read_zeros;
    selftest_round_and_compare(Params) threads 64 blocks 1 => instructions::round_and_compare;
    selftest_multiply_u8(Params) threads 32 blocks 1 => instructions::multiply::<u8>;
    selftest_multiply_f16(Params) threads 32 blocks 1 => instructions::multiply::<f16>;
    selftest_multiply_bf16(Params) threads 32 blocks 1 => instructions::multiply::<bf16>;
    selftest_copy_4(Params) threads 1 blocks 1 => instructions::copy::<u32>;
    selftest_copy_8(Params) threads 1 blocks 1 => instructions::copy::<u64>;
    selftest_copy_16(Params) threads 1 blocks 1 => instructions::copy::<[u32; 4]>;
    selftest_sum(sum::Params) threads 64 blocks 1 => sum::add_inputs;
    selftest_sum_on_hopper(sum::Params) threads 64 blocks 1 needs sm_90 => sum::add_inputs;
}

/// The kernels that are built for a GPU.
#[cfg(not(target_arch = "nvptx64"))]
pub static COMPILED: &[&selvedge_kernel::Entry] = &[
    &selftest_divergent_barrier.entry,
    &selftest_divergent_shuffle.entry,
    &selftest_divergent_mma.entry,
    &selftest_evict.entry,
    &selftest_round_and_compare.entry,
    &selftest_multiply_u8.entry,
    &selftest_multiply_f16.entry,
    &selftest_multiply_bf16.entry,
    &selftest_copy_4.entry,
    &selftest_copy_8.entry,
    &selftest_copy_16.entry,
    &selftest_sum.entry,
    &selftest_sum_on_hopper.entry,
];
