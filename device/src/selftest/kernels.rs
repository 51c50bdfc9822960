//! The family's entry points.

use super::{Params, divergence};

crate::kernels! {
    selftest_divergent_barrier(Params) threads 64 blocks 1 => divergence::barrier;
    selftest_divergent_shuffle(Params) threads 64 blocks 1 => divergence::shuffle;
    selftest_divergent_mma(Params) threads 64 blocks 1 => divergence::product;
}
