//! Large random inputs. Each element is a hash of its index, so a check needs no copy on the host.

use crate::{Outcome, bench::Bench};
use selvedge::{Element, Tensor};
use std::thread;

/// A dense tensor of random elements.
pub struct Random<T: Element> {
    pub tensor: Tensor<T>,
    element_at: Box<dyn Fn(usize) -> T + Sync>,
}

impl<T: Element> Random<T> {
    /// The element at a row-major index.
    pub fn at(&self, index: usize) -> T {
        (self.element_at)(index)
    }

    /// The tensor, and what gives the element at a row-major index.
    pub fn into_parts(self) -> (Tensor<T>, Box<dyn Fn(usize) -> T + Sync>) {
        (self.tensor, self.element_at)
    }

    /// As [`at`](Self::at), for any thread.
    pub fn reader(&self) -> &(dyn Fn(usize) -> T + Sync) {
        &*self.element_at
    }
}

impl Bench {
    /// `make` turns 64 random bits into an element: see [`unit`] and [`below`].
    pub fn random<T: Element>(
        &self,
        shape: impl AsRef<[usize]>,
        make: impl Fn(u64) -> T + Sync + 'static,
    ) -> Outcome<Random<T>> {
        let first = self.seed();
        let element_at = move |index: usize| make(split_mix(first.wrapping_add(index as u64)));
        let tensor = self.generate(shape.as_ref(), &element_at)?;
        Ok(Random { tensor, element_at: Box::new(element_at) })
    }

    pub fn seed(&self) -> u64 {
        self.rng.borrow_mut().u64(..)
    }

    /// An output whose bytes are all 0xDB, to show which elements were not written.
    pub fn poisoned<T: Element>(&self, shape: impl AsRef<[usize]>) -> Outcome<Tensor<T>> {
        let poison = bytemuck::pod_read_unaligned(&[0xDB; 8][..size_of::<T>()]);
        let mut output = self.stream.zeros(shape)?;
        self.stream.fill(poison, &mut output)?;
        Ok(output)
    }

    /// Sorted positions to check along an axis: `edge` from each end, and `inner` random ones.
    pub fn samples(&self, len: usize, edge: usize, inner: usize) -> Vec<usize> {
        let mut rng = self.rng.borrow_mut();
        let ends = (0..edge.min(len)).flat_map(|position| [position, len - 1 - position]);
        let mut positions: Vec<_> = ends.chain((0..inner).map(|_| rng.usize(..len))).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// A dense tensor, from the element at each row-major index.
    pub fn generate<T: Element>(
        &self,
        shape: &[usize],
        element_at: &(impl Fn(usize) -> T + Sync),
    ) -> Outcome<Tensor<T>> {
        let mut tensor = self.stream.zeros(shape)?;
        let len = tensor.len();
        let mut flat = tensor.span().reshape([len])?;
        let mut staging = self.staging.borrow_mut();
        let staging: &mut [T] = bytemuck::cast_slice_mut(&mut staging);
        let step = staging.len();
        for start in (0..len).step_by(step) {
            let end = len.min(start + step);
            let (elements, share) = (&mut staging[..end - start], share(end - start));
            thread::scope(|scope| {
                for (part, first) in elements.chunks_mut(share).zip((start..).step_by(share)) {
                    scope.spawn(move || {
                        for (offset, element) in part.iter_mut().enumerate() {
                            *element = element_at(first + offset);
                        }
                    });
                }
            });
            self.stream.upload_into(elements, flat.span().narrow(0, start..end)?)?;
        }
        Ok(tensor)
    }
}

/// How many of `len` elements each thread takes: enough to be worth starting it.
pub fn share(len: usize) -> usize {
    len.div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(1 << 15)
}

/// Uniform in `0.0..1.0`.
#[inline]
pub fn unit(bits: u64) -> f32 {
    (bits >> 40) as i32 as f32 / (1 << 24) as f32
}

/// Uniform in `0..limit`, for a limit below 2^32.
#[inline]
pub fn below(bits: u64, limit: usize) -> usize {
    (((bits >> 32) * limit as u64) >> 32) as usize
}

/// Random bits for each value of a counter.
#[inline]
pub fn split_mix(counter: u64) -> u64 {
    let bits = counter.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
