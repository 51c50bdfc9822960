//! A warp's last few rows of input, which wait in shared memory until their sums are complete.

use super::{
    frame::Access,
    pixel::Pixel,
    pixels::{Groups, Pixels, Visitor},
    stages::Stages,
    words::Words,
};
use crate::{Shared, WARP, thread};

/// A ring of rows. A row holds each input's groups, lane after lane.
pub(super) struct Delay<const V: usize> {
    first: Shared<u8>,
    /// The bytes before the oldest row, and those of all.
    oldest: u32,
    bytes: u32,
}

impl<const V: usize> Delay<V> {
    /// It has room for so many `rows` from `first`.
    #[inline(always)]
    pub fn new<F: Stages>(first: Shared<u8>, rows: u32) -> Self {
        Self { first, oldest: 0, bytes: rows * Self::row_bytes::<F>() }
    }

    #[inline(always)]
    fn row_bytes<F: Stages>() -> u32 {
        WARP * (V * const { super::pixel::bytes(F::Inputs::FORMATS) }) as u32
    }

    /// Puts a row in place of the oldest.
    #[inline(always)]
    pub unsafe fn push<F: Stages>(&mut self, mut row: Groups) {
        F::Inputs::for_each(&mut row, &mut Mover::<V, true>(self.first.add(self.oldest)));
        self.oldest += Self::row_bytes::<F>();
        self.oldest = if self.oldest == self.bytes { 0 } else { self.oldest };
    }

    /// Nothing is loaded that the epilogue does not use.
    #[inline(always)]
    pub unsafe fn oldest<F: Stages>(&self) -> Groups {
        let mut row = Groups::default();
        F::Inputs::for_each(&mut row, &mut Mover::<V, false>(self.first.add(self.oldest)));
        row
    }
}

/// The next input's place in a row.
struct Mover<const V: usize, const IS_STORE: bool>(Shared<u8>);

impl<const V: usize, const IS_STORE: bool> Visitor for Mover<V, IS_STORE> {
    #[inline(always)]
    unsafe fn visit<P: Pixel>(&mut self, _: usize, Words(words): &mut Words) {
        let bytes = V * size_of::<P>();
        let unit = Access::unit(bytes);
        for nth in 0..bytes / unit {
            let (at, own) = (
                self.0.add((nth as u32 * WARP + thread::index()) * unit as u32),
                &mut words[nth * unit / 4..],
            );
            match (unit, IS_STORE) {
                (16, true) => at.cast().store([own[0], own[1], own[2], own[3]]),
                (8, true) => at.cast().store([own[0], own[1]]),
                (_, true) => at.cast().store(own[0]),
                (16, false) => [own[0], own[1], own[2], own[3]] = at.cast().load_if_used(),
                (8, false) => [own[0], own[1]] = at.cast().load_if_used(),
                (_, false) => own[0] = at.cast().load_if_used(),
            }
        }
        self.0 = self.0.add(WARP * bytes as u32);
    }
}
