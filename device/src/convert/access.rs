//! Loads and stores of elements whose size is known only at run time.

use super::{
    params::{Operand, Params, QUAD, TO},
    policy::{GROUPS, THREADS},
    values::Values,
};
use selvedge_kernel::{Global, Plain, thread, unroll};

/// Where a thread's groups lie in both views.
pub(super) struct Groups {
    offsets: [[i64; 2]; GROUPS],
    inside: [bool; GROUPS],
}

impl Groups {
    #[inline(always)]
    pub fn new(params: &Params) -> Self {
        let first = thread::block_x() * (THREADS * GROUPS as u32) + thread::index();
        let (mut positions, mut inside) = ([0; GROUPS], [false; GROUPS]);
        unroll!(GROUPS, |group| {
            positions[group] = first + group as u32 * THREADS;
            inside[group] = positions[group] < params.count;
        });
        Self { offsets: params.offsets.get_each(positions), inside }
    }

    /// Each element's bits, from view number `view`. A group has `N` elements, and an
    /// element at most `WIDEST` bytes: 4 or 8.
    #[inline(always)]
    pub unsafe fn load<const N: usize, const WIDEST: u32>(
        &self,
        operand: &Operand,
        view: usize,
    ) -> Values<u64, N> {
        if N > 1 && operand.is_broadcast {
            let singles = self.load_groups::<1, WIDEST>(operand, view);
            let mut values = [[0; N]; GROUPS];
            unroll!(GROUPS, |group| values[group] = [singles[group][0]; N]);
            return values;
        }
        self.load_groups::<N, WIDEST>(operand, view)
    }

    #[inline(always)]
    unsafe fn load_groups<const N: usize, const WIDEST: u32>(
        &self,
        operand: &Operand,
        view: usize,
    ) -> Values<u64, N> {
        match operand.bytes {
            1 => self.load_as::<u8, N>(operand, view),
            2 => self.load_as::<u16, N>(operand, view),
            8 if WIDEST == 8 => self.load_as::<u64, N>(operand, view),
            _ => self.load_as::<u32, N>(operand, view),
        }
    }

    #[inline(always)]
    unsafe fn load_as<B: Bits, const N: usize>(
        &self,
        operand: &Operand,
        view: usize,
    ) -> Values<u64, N> {
        // All the loads come first, so that they are in flight together.
        let mut quads = [B::Quad::default(); GROUPS];
        let mut values = [[0; N]; GROUPS];
        unroll!(GROUPS, |group| if self.inside[group] {
            let from = operand.first.byte_offset(self.offsets[group][view]).cast::<B>();
            match N {
                1 => values[group][0] = from.load().into(),
                _ => quads[group] = B::load_quad(from),
            }
        });
        if N > 1 {
            unroll!(GROUPS, |group| unroll!(N, |i| values[group][i] = B::get(quads[group], i)));
        }
        values
    }

    /// Writes the low bits of each value.
    #[inline(always)]
    pub unsafe fn store<const N: usize, const WIDEST: u32>(
        &self,
        operand: &Operand,
        values: Values<u64, N>,
    ) {
        match operand.bytes {
            1 => self.store_as::<u8, N>(operand, values),
            2 => self.store_as::<u16, N>(operand, values),
            8 if WIDEST == 8 => self.store_as::<u64, N>(operand, values),
            _ => self.store_as::<u32, N>(operand, values),
        }
    }

    #[inline(always)]
    unsafe fn store_as<B: Bits, const N: usize>(&self, operand: &Operand, values: Values<u64, N>) {
        unroll!(GROUPS, |group| if self.inside[group] {
            let to = operand.first.byte_offset(self.offsets[group][TO]).cast::<B>();
            let mut quad = [B::truncate(0); QUAD];
            unroll!(N, |i| quad[i] = B::truncate(values[group][i]));
            if N == 1 { to.store(quad[0]) } else { B::store_quad(to, quad) }
        });
    }
}

/// The bits of an element.
trait Bits: Plain + Into<u64> {
    /// Four of them, still packed in words.
    type Quad: Copy + Default;
    fn truncate(bits: u64) -> Self;
    fn get(quad: Self::Quad, index: usize) -> u64;
    unsafe fn load_quad(from: Global<Self>) -> Self::Quad;
    unsafe fn store_quad(to: Global<Self>, quad: [Self; QUAD]);
}

macro_rules! bits {
    ($($type:ty: $accesses:literal of $words:literal,)*) => {$(
        impl Bits for $type {
            type Quad = [[u32; $words]; $accesses];

            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn get(quad: Self::Quad, index: usize) -> u64 {
                // SAFETY: both are plain numbers, of the same size.
                unsafe { core::mem::transmute::<Self::Quad, [Self; QUAD]>(quad)[index].into() }
            }

            #[inline(always)]
            unsafe fn load_quad(from: Global<Self>) -> Self::Quad {
                let mut quad = Self::Quad::default();
                unroll!($accesses, |i| quad[i] = from.cast().add(i as u64).load());
                quad
            }

            #[inline(always)]
            unsafe fn store_quad(to: Global<Self>, quad: [Self; QUAD]) {
                let quad = core::mem::transmute::<[Self; QUAD], Self::Quad>(quad);
                unroll!($accesses, |i| to.cast().add(i as u64).store(quad[i]));
            }
        }
    )*};
}
bits!(u8: 1 of 1, u16: 1 of 2, u32: 1 of 4, u64: 2 of 4,);
