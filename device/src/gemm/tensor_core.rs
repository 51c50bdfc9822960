//! The arithmetic of the half types on tensor cores: a warp takes a whole product at once.

use super::{
    FRAGMENT, PRODUCTS_PER_WARP, Params, THREADS,
    number::Half,
    panel::{Panel, Slice},
    with_slices,
};
use crate::{
    arch::{Shared, WARP, math, thread},
    unroll,
};

/// `ROWS`, `COLUMNS` and `DEPTH` count fragments of 8.
///
/// # Safety
/// As [`with_slices`], with room for a slice rounded up to [`PRODUCTS_PER_WARP`].
#[inline(always)]
pub(super) unsafe fn run<T: Half, const ROWS: usize, const COLUMNS: usize, const DEPTH: usize>(
    params: &Params,
) {
    with_slices::<u16>(
        params,
        #[inline(always)]
        |[a, b, out], products| {
            let left = Fragments::<ROWS, DEPTH>::new(&params.a, params.rows, params.depth);
            let right = Fragments::<COLUMNS, DEPTH>::new(&params.b, params.columns, params.depth);
            let mut first = thread::index() / WARP * PRODUCTS_PER_WARP as u32;
            while first < products {
                let (left, right) = (left.load(a, first), right.load(b, first));
                let mut sums = [[[0.0; 4]; 2]; PRODUCTS_PER_WARP];
                unroll!(PRODUCTS_PER_WARP, |p| unroll!(COLUMNS, |column| {
                    let [upper, lower] = left[p];
                    let rows = [upper[0], lower[0], upper[1], lower[1]];
                    sums[p][column] = T::multiply(rows, right[p][column]);
                }));
                finish::<T, ROWS, COLUMNS>(params, out, first, sums);
                first += THREADS / WARP * PRODUCTS_PER_WARP as u32;
            }
        },
    );
}

/// Within each fragment, a lane holds two neighbouring places of one line. This gives the line and
/// the first place.
#[inline(always)]
fn lane_place() -> (u32, u32) {
    let lane = thread::index() % WARP;
    (lane / 4, lane % 4 * 2)
}

/// Where a lane finds its terms of an operand's `LEN` fragments of rows, or of columns.
struct Fragments<const LEN: usize, const DEPTH: usize> {
    offsets: [[[i32; 2]; DEPTH]; LEN],
    /// Clears the terms past the end of a sum. Their loads, like those of lines past the end,
    /// repeat others that lie inside the matrix.
    masks: [u32; DEPTH],
}

impl<const LEN: usize, const DEPTH: usize> Fragments<LEN, DEPTH> {
    #[inline(always)]
    fn new(panel: &Panel, len: u32, depth: u32) -> Self {
        let (line, place) = lane_place();
        let (across, along) = panel.steps(size_of::<u16>());
        let mut fragments = Self { offsets: [[[0; 2]; DEPTH]; LEN], masks: [0; DEPTH] };
        unroll!(DEPTH, |d| unroll!(2, |half| {
            let term = place + (d * FRAGMENT + half) as u32;
            let inside = term < depth;
            fragments.masks[d] |= if inside { 0xffff << (16 * half) } else { 0 };
            unroll!(LEN, |i| {
                let line = (line + (i * FRAGMENT) as u32).min(len - 1) as i32;
                fragments.offsets[i][d][half] =
                    line * across + if inside { term as i32 * along } else { 0 };
            });
        }));
        fragments
    }

    /// A word for each fragment of each product. Absent fragments are zero.
    #[inline(always)]
    unsafe fn load(&self, slice: &Slice<'_>, first: u32) -> [[[u32; 2]; 2]; PRODUCTS_PER_WARP] {
        if slice.panel.aligned {
            return self.load_with(slice, first, |matrix, [pair, _]| {
                matrix.byte_offset(pair).cast().load()
            });
        }
        self.load_with(slice, first, |matrix, [low, high]| {
            let (low, high) = (matrix.byte_offset(low).load(), matrix.byte_offset(high).load());
            math::permute_bytes(low.into(), high.into(), 0x5410)
        })
    }

    #[inline(always)]
    fn load_with(
        &self,
        slice: &Slice<'_>,
        first: u32,
        pair: impl Fn(Shared<u16>, [i32; 2]) -> u32,
    ) -> [[[u32; 2]; 2]; PRODUCTS_PER_WARP] {
        let mut words = [[[0; 2]; 2]; PRODUCTS_PER_WARP];
        unroll!(PRODUCTS_PER_WARP, |p| unroll!(LEN, |i| unroll!(DEPTH, |d| {
            words[p][i][d] =
                pair(slice.matrix(first + p as u32), self.offsets[i][d]) & self.masks[d];
        })));
        words
    }
}

/// Scales the sums, and stores those that lie inside the results.
#[inline(always)]
unsafe fn finish<T: Half, const ROWS: usize, const COLUMNS: usize>(
    params: &Params,
    out: &Slice<'_>,
    first: u32,
    sums: [[[f32; 4]; 2]; PRODUCTS_PER_WARP],
) {
    let ((row, column), alpha) = (lane_place(), params.alpha.single);
    // Runs its body for each pair of neighbours, with how many of them lie inside.
    macro_rules! for_each_pair {
        (|$pair:ident, $to:ident, $count:ident| $body:expr) => {
            unroll!(ROWS, |i| unroll!(COLUMNS, |j| unroll!(PRODUCTS_PER_WARP, |p| {
                let (row, column) = (row + (i * FRAGMENT) as u32, column + (j * FRAGMENT) as u32);
                let line = out.matrix::<u8>(first + p as u32).add(row * params.out.line_pitch);
                let $to = line.cast::<u16>().add(column);
                let $count =
                    if row < params.rows { params.columns as i32 - column as i32 } else { 0 };
                let $pair = [alpha * sums[p][j][2 * i], alpha * sums[p][j][2 * i + 1]];
                $body
            })))
        };
    }
    if params.reads_out {
        for_each_pair!(|pair, to, count| unroll!(2, |half| if count > half as i32 {
            let to = to.add(half as u32);
            to.store(T::narrow(math::fma(params.beta.single, T::widen(to.load()), pair[half])));
        }));
    } else if params.out.aligned {
        for_each_pair!(|pair, to, count| if count > 0 {
            to.cast().store(T::narrow_pair(pair[0], pair[1]));
        });
    } else {
        for_each_pair!(|pair, to, count| {
            let both = T::narrow_pair(pair[0], pair[1]);
            unroll!(2, |half| if count > half as i32 {
                to.add(half as u32).store((both >> (16 * half)) as u16);
            });
        });
    }
}
