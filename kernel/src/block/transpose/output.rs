//! A thread's vector of the destination, and the units of the tile that it is made from.

use super::params::{NO_PADDING, TilesParams, slot};
use crate::{Global, Plain, Shared, unroll};
use core::mem::transmute_copy;

/// `N` units of type `U`. At either end of a run, only some are the thread's to write: the others
/// are given any value, and are not stored.
pub struct OutputVector<U, const N: usize> {
    slots: [Shared<u8>; N],
    target: Global<U>,
    /// The number of its first unit in the run, which is negative if the run starts within it.
    first: i32,
    /// The units in the run.
    units: i32,
}

impl<U: Plain + Into<u64>, const N: usize> OutputVector<U, N> {
    /// `slots` hold its units, but for the padding. Those outside the run read the one at `spare`.
    #[inline(always)]
    pub(super) fn new(
        params: &TilesParams,
        slots: [Shared<u8>; N],
        spare: Shared<u8>,
        target: Global<U>,
        first: i32,
        units: i32,
    ) -> Self {
        let mut new = Self { slots, target, first, units };
        if !new.is_whole() {
            unroll!(N, |i| new.slots[i] = if new.has(i) { new.slots[i] } else { spare });
        }
        if params.log_pad_interval != NO_PADDING {
            unroll!(N, |i| new.slots[i] = slot(params, new.slots[i]));
        }
        new
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        self.first >= 0 && self.first + N as i32 <= self.units
    }

    #[inline(always)]
    fn has(&self, unit: usize) -> bool {
        ((self.first + unit as i32) as u32) < self.units as u32
    }

    /// The bits of the source's units.
    ///
    /// # Safety
    /// `S` has their size.
    #[inline(always)]
    pub unsafe fn gather<S: Plain + Into<u64>>(&self) -> [u64; N] {
        let mut bits = [0; N];
        unroll!(N, |i| bits[i] = self.slots[i].cast::<S>().load().into());
        bits
    }

    /// The bits that the destination holds.
    ///
    /// # Safety
    /// The launch updates it.
    #[inline(always)]
    pub unsafe fn load(&self) -> [u64; N] {
        let mut bits = [0; N];
        if self.is_whole() {
            let units: [U; N] = transmute_copy(&self.target.cast::<[u32; 4]>().load());
            unroll!(N, |i| bits[i] = units[i].into());
        } else {
            unroll!(N, |i| if self.has(i) {
                bits[i] = self.target.add(i as u64).load().into();
            });
        }
        bits
    }

    /// Writes the low bits of each value. A whole vector is one store, and the ends of a run go a
    /// unit at a time.
    ///
    /// # Safety
    /// That of [`for_each_vector`](super::for_each_vector).
    #[inline(always)]
    pub unsafe fn store(&self, bits: [u64; N]) {
        // The low bytes come first, on the GPU and on any host that emulates it.
        let unit = |i: usize| transmute_copy::<u64, U>(&bits[i]);
        if self.is_whole() {
            let mut words = [0u32; 4];
            unroll!(N, |i| {
                let (bits, at): (u64, _) = (unit(i).into(), i * size_of::<U>());
                words[at / 4] |= (bits as u32) << (at % 4 * 8);
                if size_of::<U>() == 8 {
                    words[at / 4 + 1] = (bits >> 32) as u32;
                }
            });
            self.target.cast().store(words);
        } else {
            unroll!(N, |i| if self.has(i) {
                self.target.add(i as u64).store(unit(i));
            });
        }
    }
}
