//! Kernels that go straight to each target in global memory.

use super::{
    POSITIONS_PER_THREAD as BATCH, Positions, number::Number, positions::Batch, update::apply_all,
};
use crate::{
    arch::{Global, Plain},
    unroll,
};

#[inline(always)]
pub unsafe fn scatter<T: Number>(params: &Positions) {
    let batch = Batch::new(params);
    let updates = batch.load_updates::<T>();
    let targets = batch.targets();
    apply_all(params.rule, &updates, |i| (targets[i].1, Global::<u8>::at(targets[i].0)));
}

/// Adds the floats of 16 bytes that share an index.
#[inline(always)]
pub unsafe fn add_vectors<T: Plain>(params: &Positions, add: unsafe fn(Global<T>, T)) {
    let batch = Batch::new(params);
    let updates = batch.load_updates::<T>();
    let targets = batch.targets();
    unroll!(BATCH, |i| if let (target, true) = targets[i] {
        add(Global::at(target), updates[i]);
    });
}

/// A bad index gives zero.
#[inline(always)]
pub unsafe fn gather<T: Plain + Default>(params: &Positions) {
    let batch = Batch::new(params);
    let sources = batch.targets();
    let mut values = [T::default(); BATCH];
    unroll!(BATCH, |i| if let (source, true) = sources[i] {
        values[i] = Global::<T>::at(source).load();
    });
    unroll!(BATCH, |i| if batch.exists(i) {
        batch.update(i).cast().store(values[i]);
    });
}
