//! From a flat index to byte offsets in strided views, with no division instruction.

use crate::{arch::math, unroll};

/// The most positions that the host gives one launch, so that a [`Divisor`] can take each.
pub const LAUNCH_POSITIONS: usize = 1 << 30;

/// Divides numbers below 2^31 by a constant, with a multiplication and a shift.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Divisor {
    value: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// `value` is from 1 to 2^31.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(value: u32) -> Self {
        let (wide, power) = (u64::from(value), u64::from(value).next_power_of_two());
        let multiplier = (((power - wide) << 32) / wide + 1) as u32;
        Self { value, multiplier, shift: power.ilog2() }
    }

    /// The constant.
    #[inline(always)]
    pub fn get(&self) -> u32 {
        self.value
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub fn split(&self, number: u32) -> (u32, u32) {
        let quotient = (math::mul_high_u32(number, self.multiplier) + number) >> self.shift;
        (quotient, number - quotient * self.value)
    }
}

/// The most axes of a tensor.
pub const MAX_RANK: usize = 8;

/// Up to [`MAX_RANK`] axes that `VIEWS` views share, with fewer than 2^31 positions in all.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct OffsetCalculator<const VIEWS: usize> {
    strides: [[i64; VIEWS]; MAX_RANK],
    lens: [Divisor; MAX_RANK],
    rank: u32,
}

impl<const VIEWS: usize> OffsetCalculator<VIEWS> {
    /// From each axis's length and byte strides, the fastest axis first.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(axes: impl IntoIterator<Item = (usize, [i64; VIEWS])>) -> Self {
        let mut new = Self { strides: [[0; VIEWS]; _], lens: [Divisor::new(1); _], rank: 0 };
        for (axis, (len, strides)) in axes.into_iter().filter(|&(len, _)| len > 1).enumerate() {
            (new.lens[axis], new.strides[axis]) = (Divisor::new(len as u32), strides);
            new.rank += 1;
        }
        new
    }

    /// Each view's byte offset at a position.
    #[inline(always)]
    pub fn get(&self, position: u32) -> [i64; VIEWS] {
        self.get_each([position])[0]
    }

    /// The same for several positions, which share the branches on the rank.
    #[inline(always)]
    pub fn get_each<const N: usize>(&self, mut positions: [u32; N]) -> [[i64; VIEWS]; N] {
        let mut offsets = [[0i64; VIEWS]; N];
        macro_rules! axes {
            ($($axis:literal)*) => {$(
                if self.rank == $axis {
                    return offsets;
                }
                unroll!(N, |i| {
                    let (rest, index) = self.lens[$axis].split(positions[i]);
                    positions[i] = rest;
                    unroll!(VIEWS, |view| {
                        offsets[i][view] += i64::from(index) * self.strides[$axis][view];
                    });
                });
            )*};
        }
        axes!(0 1 2 3 4 5 6 7);
        offsets
    }
}
