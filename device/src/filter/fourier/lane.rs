//! Which points of a tile a thread holds.
//!
//! A line of `len` points has `len / 32` threads. In global memory, the thread of rank `r` has points
//! `r + i * len / 32`, for `i` in `0..32`. Neighbouring threads have neighbouring columns, so a warp
//! goes along a row, but across columns.

use super::{
    complex::Complex,
    params::Pass,
    policy::{LEVELS, THREAD_POINTS},
};
use selvedge_kernel::{Global, Plain, hint, thread, unroll};

pub(super) type Points = [Complex; THREAD_POINTS];

/// Where a thread's points go after a pass.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Destination {
    /// The first of them, in scratch or in the real tile.
    pub first: Global<u8>,
    /// How many are written, of the real tile and of the imaginary one.
    pub counts: [u32; 2],
}

// SAFETY: an address and two numbers have no padding, and no invalid bit pattern.
unsafe impl Plain for Destination {}

/// A thread's share of a line.
pub(super) struct Lane {
    /// The line's number in its tile.
    pub line: u32,
    /// The thread's number among those of the line.
    pub rank: u32,
    /// The line has 2 to this power threads.
    pub rank_bits: u32,
    /// The line's first point, among the block's, which are numbered row by row.
    pub first: u32,
    /// There, the line's points are 2 to this power apart.
    pub stride_bits: u32,
}

impl Lane {
    /// Each phase makes it afresh, which the pin ensures. That spares registers in between.
    #[inline(always)]
    pub fn new(pass: &Pass) -> Self {
        let Pass { rank_bits, stride_bits, .. } = *pass;
        let own = hint::pin(thread::index());
        // Only one of these is ever above zero.
        let (row, column) = (own >> stride_bits >> rank_bits, own & ((1 << stride_bits) - 1));
        Self {
            line: thread::block_y() * pass.block_lines() + row + column,
            rank: own >> stride_bits & ((1 << rank_bits) - 1),
            rank_bits,
            first: (row << rank_bits << LEVELS) + column,
            stride_bits,
        }
    }

    /// How many of its points lie before `position`, which is at most the line's length.
    #[inline(always)]
    pub fn before(&self, position: u32) -> u32 {
        (position + (1 << self.rank_bits) - 1 - self.rank) >> self.rank_bits
    }

    /// How many of its points lie in an oriented extent.
    #[inline(always)]
    pub fn count(&self, [along, across]: [u32; 2]) -> u32 {
        if self.line < across { self.before(along) } else { 0 }
    }

    /// Its first point, in a tile with these oriented strides.
    #[inline(always)]
    pub fn point(&self, tile: Global<Complex>, [along, across]: [u32; 2]) -> Global<Complex> {
        tile.add((self.rank * along + self.line * across).into())
    }

    /// The bytes from each of its points to the next.
    #[inline(always)]
    pub fn step(&self, [along, _]: [u32; 2]) -> i64 {
        ((along << self.rank_bits) * size_of::<Complex>() as u32).into()
    }

    /// Its first `count` points, and zeros for the rest.
    #[inline(always)]
    pub unsafe fn load(&self, tile: Global<Complex>, strides: [u32; 2], count: u32) -> Points {
        let mut next = walk(self.point(tile, strides), self.step(strides));
        let mut points = Points::default();
        unroll!(THREAD_POINTS, |i| {
            let at = next();
            if (i as u32) < count {
                points[i] = at.load();
            }
        });
        points
    }
}

/// Gives addresses that are `step` bytes apart.
#[inline(always)]
pub(super) fn walk<T>(mut at: Global<T>, step: i64) -> impl FnMut() -> Global<T> {
    // Or all 32 addresses would be hoisted out of the loop around them, and spill.
    let step = hint::pin_i64(step);
    at = Global::at(hint::pin_i64(at.address() as i64) as u64);
    #[inline(always)]
    move || {
        let next = at.byte_offset(step);
        core::mem::replace(&mut at, next)
    }
}

/// Writes the first `count` of a thread's values, each at the `next` address.
#[inline(always)]
pub(super) unsafe fn store<T: Plain>(
    mut next: impl FnMut() -> Global<T>,
    count: u32,
    values: [T; THREAD_POINTS],
) {
    unroll!(THREAD_POINTS, |i| {
        let at = next();
        if (i as u32) < count {
            at.store(values[i]);
        }
    });
}

/// An array's `map`, but certain to be unrolled.
#[inline(always)]
pub(super) fn map<T: Copy, U: Copy + Default>(
    values: [T; THREAD_POINTS],
    each: impl Fn(T) -> U,
) -> [U; THREAD_POINTS] {
    let mut results = [U::default(); THREAD_POINTS];
    unroll!(THREAD_POINTS, |i| results[i] = each(values[i]));
    results
}
