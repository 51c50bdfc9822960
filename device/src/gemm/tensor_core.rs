//! Multiplies the 16-bit floats on tensor cores: a warp takes whole products, `PRODUCTS_PER_WARP` at
//! a time.
//!
//! A matrix is cut into *pieces* of 8 by 8, at most two along each side. A lane holds two neighbours
//! in each piece, in one word. One `mma` gives a column of pieces of the result:
//!
//! ```text
//!   FragmentA      FragmentB     FragmentC       The lanes of a piece:
//!   +----+----+     +----+       +--------+        0  0  1  1  2  2  3  3
//!   | w0 | w2 |     | w0 |       | s0, s1 |        4  4  5  5  6  6  7  7
//!   +----+----+  x  +----+   =   +--------+        ..
//!   | w1 | w3 |     | w1 |       | s2, s3 |       28 28 29 29 30 30 31 31
//!   +----+----+     +----+       +--------+      (transposed for B)
//! ```
//!
//! Pieces that a small matrix lacks are zero, as are the terms past its depth. Rows and columns past
//! its edge repeat the last, and their sums are not stored.

use super::{
    block::with_slices,
    float::Half,
    panel::{Panel, Slice},
    params::Params,
    policy::{PIECE_SIDE, PRODUCTS_PER_WARP, THREADS},
};
use selvedge_kernel::{
    Shared, WARP, math,
    mma::{self, FragmentA, FragmentB, FragmentC},
    thread, unroll,
};

/// For each product in flight, a lane's sums in each column of pieces.
type Sums = [[FragmentC<f32>; 2]; PRODUCTS_PER_WARP];

/// For each product in flight, a lane's word of each piece: by rows or columns, then by depth.
type Words = [[[u32; 2]; 2]; PRODUCTS_PER_WARP];

/// `ROWS`, `COLUMNS` and `DEPTH` count pieces.
///
/// # Safety
/// As [`with_slices`], and:
/// - those pieces cover a product, and no panel has `padding`;
/// - the arrays of `storage` hold `slice` rounded up to [`PRODUCTS_PER_WARP`], since a warp also
///   multiplies the spare product. So `out` has a pitch even if there is one result.
#[inline(always)]
pub(super) unsafe fn run<T: Half, const ROWS: usize, const COLUMNS: usize, const DEPTH: usize>(
    params: &Params,
) {
    with_slices::<T>(
        params,
        #[inline(always)]
        |[a, b, out], products| {
            let lane = thread::index() % WARP;
            let [row, a_term] = FragmentA::<T>::position(lane, 0);
            let [b_term, column] = FragmentB::<T>::position(lane, 0);
            let left =
                Reader::<ROWS, DEPTH>::new(&params.a, [row, a_term], [params.rows, params.depth]);
            let right = Reader::<COLUMNS, DEPTH>::new(
                &params.b,
                [column, b_term],
                [params.columns, params.depth],
            );
            // The whole warp has the same `first`, so all of its lanes reach each `mma`.
            let mut first = thread::index() / WARP * PRODUCTS_PER_WARP as u32;
            while first < products {
                // 1. Gather the fragments.
                let (left, right) = (left.load(a, first), right.load(b, first));
                // 2. Multiply.
                let mut sums: Sums = [[FragmentC([0.0; 4]); 2]; PRODUCTS_PER_WARP];
                unroll!(PRODUCTS_PER_WARP, |p| unroll!(COLUMNS, |j| {
                    let [upper, lower] = left[p];
                    let rows = FragmentA::<T>::from_words([upper[0], lower[0], upper[1], lower[1]]);
                    mma::multiply_add(&mut sums[p][j], rows, FragmentB::from_words(right[p][j]));
                }));
                // 3. Scale, and put them with the slice's results.
                store_sums::<T, ROWS, COLUMNS>(params, out, first, sums);
                first += THREADS / WARP * PRODUCTS_PER_WARP as u32;
            }
        },
    );
}

/// Where a lane finds its terms of an operand that has `LEN` pieces of rows, or of columns.
struct Reader<const LEN: usize, const DEPTH: usize> {
    /// In bytes from a matrix's start, of both terms in each piece.
    offsets: [[[i32; 2]; DEPTH]; LEN],
    /// Clears the terms past the end of a sum, which are loaded from the first term's place.
    masks: [u32; DEPTH],
}

impl<const LEN: usize, const DEPTH: usize> Reader<LEN, DEPTH> {
    /// The lane has row or column `own` of the first piece, from `first_term`. The operand has `len`
    /// rows or columns.
    #[inline(always)]
    fn new(panel: &Panel, [own, first_term]: [u32; 2], [len, depth]: [u32; 2]) -> Self {
        let (across, along) = panel.steps(size_of::<u16>());
        let mut reader = Self { offsets: [[[0; 2]; DEPTH]; LEN], masks: [0; DEPTH] };
        unroll!(DEPTH, |d| unroll!(2, |half| {
            let term = first_term + (d * PIECE_SIDE + half) as u32;
            let inside = term < depth;
            reader.masks[d] |= if inside { 0xffff << (16 * half) } else { 0 };
            unroll!(LEN, |i| {
                let own = (own + (i * PIECE_SIDE) as u32).min(len - 1) as i32;
                reader.offsets[i][d][half] =
                    own * across + if inside { term as i32 * along } else { 0 };
            });
        }));
        reader
    }

    /// # Safety
    /// The slice's array holds the products in flight, from number `first`.
    #[inline(always)]
    unsafe fn load(&self, slice: &Slice<'_>, first: u32) -> Words {
        if slice.panel.aligned {
            return self.load_with(slice, first, |matrix, [pair, _]| {
                matrix.byte_offset(pair).cast().load()
            });
        }
        self.load_with(slice, first, |matrix, [low, high]| {
            let (low, high) = (matrix.byte_offset(low).load(), matrix.byte_offset(high).load());
            // `low | high << 16`, in one instruction.
            math::permute_bytes(low.into(), high.into(), 0x5410)
        })
    }

    #[inline(always)]
    fn load_with(
        &self,
        slice: &Slice<'_>,
        first: u32,
        pair: impl Fn(Shared<u16>, [i32; 2]) -> u32,
    ) -> Words {
        let mut words = [[[0; 2]; 2]; PRODUCTS_PER_WARP];
        unroll!(PRODUCTS_PER_WARP, |p| unroll!(LEN, |i| unroll!(DEPTH, |d| {
            words[p][i][d] =
                pair(slice.matrix(first + p as u32), self.offsets[i][d]) & self.masks[d];
        })));
        words
    }
}

/// Scales the sums, and stores those that lie inside the results.
///
/// # Safety
/// The slice's array holds the products in flight, from number `first`, and no other warp has them.
#[inline(always)]
unsafe fn store_sums<T: Half, const ROWS: usize, const COLUMNS: usize>(
    params: &Params,
    out: &Slice<'_>,
    first: u32,
    sums: Sums,
) {
    let ([row, column], alpha) =
        (FragmentC::<f32>::position(thread::index() % WARP, 0), params.alpha.single);
    // Runs its body for the lane's pair in each piece, with how many of the two lie inside.
    macro_rules! for_each_pair {
        (|$pair:ident, $to:ident, $count:ident| $body:expr) => {
            unroll!(ROWS, |i| unroll!(COLUMNS, |j| unroll!(PRODUCTS_PER_WARP, |p| {
                let row = row + (i * PIECE_SIDE) as u32;
                let column = column + (j * PIECE_SIDE) as u32;
                let line = out.matrix::<u8>(first + p as u32).add(row * params.out.line_pitch);
                let $to = line.cast::<T>().add(column);
                let $count =
                    if row < params.rows { params.columns as i32 - column as i32 } else { 0 };
                let FragmentC(sums) = sums[p][j];
                let $pair = [alpha * sums[2 * i], alpha * sums[2 * i + 1]];
                $body
            })))
        };
    }
    if params.reads_out {
        for_each_pair!(|pair, to, count| unroll!(2, |half| if count > half as i32 {
            let to = to.add(half as u32);
            to.store(T::narrow(math::fma(params.beta.single, to.load().widen(), pair[half])));
        }));
    } else if params.out.aligned {
        for_each_pair!(|pair, to, count| if count > 0 {
            to.cast().store(T::narrow_pair(pair[0], pair[1]));
        });
    } else {
        for_each_pair!(|pair, to, count| {
            let both = T::narrow_pair(pair[0], pair[1]);
            unroll!(2, |half| if count > half as i32 {
                to.add(half as u32).cast().store((both >> (16 * half)) as u16);
            });
        });
    }
}
