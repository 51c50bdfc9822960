//! The family's entry points.

use super::{Params, divergence, evict};

crate::kernels! {
    selftest_divergent_barrier(Params) threads 64 blocks 1 => divergence::barrier;
    selftest_divergent_shuffle(Params) threads 64 blocks 1 => divergence::shuffle;
    selftest_divergent_mma(Params) threads 64 blocks 1 => divergence::product;
    selftest_evict(Params) threads 256 blocks 1 => evict::read_zeros;
}
