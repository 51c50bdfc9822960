//! The columns of a row that one thread takes.
//!
//! Either way, neighbouring threads read neighbouring memory. With two threads and `N` of 4:
//!
//! ```text
//! column     0  1  2  3  4  5  6  7
//! packed    t0 t0 t0 t0 t1 t1 t1 t1     one 16-byte access, where rows are dense and aligned
//! striped   t0 t1 t0 t1 t0 t1 t0 t1     an access for each column, at any stride and alignment
//! ```

use super::arithmetic::Arithmetic;
use core::mem::transmute_copy;
use selvedge_kernel::{Global, unroll};

/// `N` columns, `PACKED` or else striped.
pub struct Columns<const N: usize, const PACKED: bool> {
    /// A column past the last repeats the first, so that loads need no branch.
    numbers: [u64; N],
}

impl<const N: usize, const PACKED: bool> Columns<N, PACKED> {
    /// `first` is below `count`. Striped columns lie `step` apart.
    #[inline(always)]
    pub fn new(first: u64, step: u64, count: u64) -> Self {
        let mut numbers = [first; N];
        unroll!(N, |i| {
            let number = first + i as u64 * if PACKED { 1 } else { step };
            numbers[i] = if PACKED || i == 0 || number < count { number } else { first };
        });
        Self { numbers }
    }

    /// Visits each column once, with its number among the thread's and in the row.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, u64)) {
        unroll!(N, |i| if PACKED || i == 0 || self.numbers[i] != self.numbers[0] {
            visit(i, self.numbers[i]);
        });
    }

    #[inline(always)]
    fn at<T>(&self, row: Global<u8>, stride: i64, i: usize) -> Global<T> {
        let stride = if PACKED { (16 / N) as i64 } else { stride };
        row.byte_offset(self.numbers[i] as i64 * stride).cast()
    }

    #[inline(always)]
    pub unsafe fn load<T: Arithmetic>(&self, row: Global<u8>, stride: i64) -> [T; N] {
        if PACKED {
            return transmute_copy(&self.at::<[u32; 4]>(row, stride, 0).load());
        }
        let mut values = [T::with_bits(0); N];
        unroll!(N, |i| values[i] = self.at(row, stride, i).load());
        values
    }

    #[inline(always)]
    pub unsafe fn store<T: Arithmetic>(&self, row: Global<u8>, stride: i64, values: [T; N]) {
        if PACKED {
            return self.at::<[u32; 4]>(row, stride, 0).store(transmute_copy(&values));
        }
        self.for_each(|i, _| self.at(row, stride, i).store(values[i]));
    }
}
