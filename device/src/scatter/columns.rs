//! The columns of a row that one thread takes.

use super::number::Number;
use crate::{arch::Global, unroll};
use core::mem::transmute_copy;

/// `N` columns. `PACKED` ones are an aligned 16 bytes. Others lie a step apart, so that
/// neighbouring threads read neighbouring memory whatever its alignment.
pub struct Columns<const N: usize, const PACKED: bool> {
    /// A column past the last repeats the first, so that loads need no branch.
    numbers: [u64; N],
}

impl<const N: usize, const PACKED: bool> Columns<N, PACKED> {
    /// `first` is below `count`.
    #[inline(always)]
    pub fn new(first: u64, step: u64, count: u64) -> Self {
        let mut numbers = [first; N];
        unroll!(N, |i| {
            let number = first + i as u64 * if PACKED { 1 } else { step };
            numbers[i] = if PACKED || i == 0 || number < count { number } else { first };
        });
        Self { numbers }
    }

    /// Visits each column once, with its place among the thread's and its number.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, u64)) {
        unroll!(N, |i| if PACKED || i == 0 || self.numbers[i] != self.numbers[0] {
            visit(i, self.numbers[i]);
        });
    }

    #[inline(always)]
    fn at<T>(&self, row: Global<u8>, pitch: i64, i: usize) -> Global<T> {
        let pitch = if PACKED { (16 / N) as i64 } else { pitch };
        row.byte_offset(self.numbers[i] as i64 * pitch).cast()
    }

    #[inline(always)]
    pub unsafe fn load<T: Number>(&self, row: Global<u8>, pitch: i64) -> [T; N] {
        if PACKED {
            return transmute_copy(&self.at::<[u32; 4]>(row, pitch, 0).load());
        }
        let mut values = [T::with_bits(0); N];
        unroll!(N, |i| values[i] = self.at(row, pitch, i).load());
        values
    }

    #[inline(always)]
    pub unsafe fn store<T: Number>(&self, row: Global<u8>, pitch: i64, values: [T; N]) {
        if PACKED {
            return self.at::<[u32; 4]>(row, pitch, 0).store(transmute_copy(&values));
        }
        self.for_each(|i, _| self.at(row, pitch, i).store(values[i]));
    }
}
