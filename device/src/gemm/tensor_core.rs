//! Multiplies the 16-bit floats on tensor cores: a warp takes one tile of the results, in product after
//! product, so that it works out its lanes' places once.
//!
//! A matrix is cut into *pieces* of 8 by 8, and a tile has up to four along each side. A lane holds two
//! neighbours in each piece, in one word. One `mma` takes two pieces of depth, for two of the result:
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
//! its edge hold whatever lies there, and their sums are not stored.

use super::{
    block::{Slices, with_slices},
    float::Half,
    fragments::{Reader, Words},
    params::Params,
    policy::{PIECE_SIDE, PRODUCTS_PER_WARP, THREADS},
    results::Places,
};
use selvedge_kernel::{
    WARP, hint,
    mma::{self, FragmentA, FragmentB, FragmentC},
    thread, unroll,
};

/// A lane's sums: by pairs of rows of pieces, then by columns of them.
type Sums = [[FragmentC<f32>; 4]; 2];

const ZEROS: Sums = [[FragmentC([0.0; 4]); 4]; 2];
const WARPS: u32 = THREADS / WARP;

/// `ROWS` and `COLUMNS` count the pieces of a tile. A lane has `OWN` columns, which is twice `COLUMNS`.
///
/// # Safety
/// As [`with_slices`], and:
/// - `tiles` and `tiles_across` count tiles of this size, and no panel has `line_padding`;
/// - the operands' arrays also hold a tile's side after their last line.
#[inline(always)]
pub(super) unsafe fn run<T: Half, const ROWS: usize, const COLUMNS: usize, const OWN: usize>(
    params: &Params,
) {
    with_slices::<T>(
        params,
        #[inline(always)]
        |slices| {
            // The whole warp has the same item, so all of its lanes reach each `mma`.
            let mut item = thread::index() / WARP;
            while item < params.turns * params.tiles.get() {
                // 1. Find the tile.
                let (mut product, tile) = params.tiles.split(item);
                let (down, across) = params.tiles_across.split(tile);
                let corner =
                    [down * (ROWS * PIECE_SIDE) as u32, across * (COLUMNS * PIECE_SIDE) as u32];
                let (left, right) = readers::<T, ROWS, COLUMNS>(params, corner);
                while product < slices.products {
                    // 2. Sum over the depth, two pieces at a time.
                    let (mut sums, mut done) = (ZEROS, 0);
                    loop {
                        let [b] = right.load::<2, 1>(&slices.b, product, done, params.depth);
                        let [a] = left.load::<2, 1>(&slices.a, product, done, params.depth);
                        multiply_add::<T, ROWS, COLUMNS>(&mut sums, a, b);
                        done += 2 * PIECE_SIDE as u32;
                        if done >= params.depth {
                            break;
                        }
                        hint::keep_rolled();
                    }
                    // 3. Apply the epilogue, and put them with the slice's results.
                    store_sums::<T, ROWS, OWN, false>(params, slices, product, corner, &sums);
                    product += params.turns;
                }
                item += WARPS;
            }
        },
    );
}

/// For products with no side above a piece's.
///
/// # Safety
/// As [`run`], and the arrays of `storage` hold `slice` rounded up to [`PRODUCTS_PER_WARP`], since a
/// warp also multiplies the spare product. So `out` has a pitch even if there is one result.
#[inline(always)]
pub(super) unsafe fn run_pieces<T: Half>(params: &Params) {
    with_slices::<T>(
        params,
        #[inline(always)]
        // So small a product is fewer instructions than the choices about its results.
        |slices| match params.is_plain && params.out.aligned && !params.epilogue.is_wide {
            true => multiply_pieces::<T, true>(params, slices),
            false => multiply_pieces::<T, false>(params, slices),
        },
    );
}

#[inline(always)]
unsafe fn multiply_pieces<T: Half, const IS_SIMPLE: bool>(params: &Params, slices: &Slices<'_>) {
    let (left, right) = readers::<T, 1, 1>(params, [0; 2]);
    let mut first = thread::index() / WARP * PRODUCTS_PER_WARP as u32;
    while first < slices.products {
        let a = left.load::<1, PRODUCTS_PER_WARP>(&slices.a, first, 0, params.depth);
        let b = right.load::<1, PRODUCTS_PER_WARP>(&slices.b, first, 0, params.depth);
        let mut sums = [ZEROS; PRODUCTS_PER_WARP];
        unroll!(PRODUCTS_PER_WARP, |p| multiply_add::<T, 1, 1>(&mut sums[p], a[p], b[p]));
        unroll!(PRODUCTS_PER_WARP, |p| {
            store_sums::<T, 1, 2, IS_SIMPLE>(params, slices, first + p as u32, [0; 2], &sums[p]);
        });
        first += WARPS * PRODUCTS_PER_WARP as u32;
    }
}

#[inline(always)]
unsafe fn multiply_add<T: Half, const ROWS: usize, const COLUMNS: usize>(
    sums: &mut Sums,
    left: Words,
    right: Words,
) {
    unroll!(2, |i| if 2 * i < ROWS {
        let [upper, lower] = [left[2 * i], left[2 * i + 1]];
        let rows = FragmentA::<T>::from_words([upper[0], lower[0], upper[1], lower[1]]);
        unroll!(COLUMNS, |j| mma::multiply_add(
            &mut sums[i][j],
            rows,
            FragmentB::from_words(right[j])
        ));
    });
}

/// For the tile at `corner`.
#[inline(always)]
fn readers<T: Half, const ROWS: usize, const COLUMNS: usize>(
    params: &Params,
    corner: [u32; 2],
) -> (Reader<ROWS>, Reader<COLUMNS>) {
    let [row, a_term] = FragmentA::<T>::position(thread::index() % WARP, 0);
    let [b_term, column] = FragmentB::<T>::position(thread::index() % WARP, 0);
    let left = Reader::new(&params.a, [corner[0] + row, a_term], params.rows);
    (left, Reader::new(&params.b, [corner[1] + column, b_term], params.columns))
}

/// Applies the epilogue, and stores what lies inside the result. If it `IS_SIMPLE`, the caller knows
/// that the sums are only rounded, and stored in pairs.
///
/// # Safety
/// The slice's array holds this product, and no other warp has this tile of it.
#[inline(always)]
unsafe fn store_sums<T: Half, const ROWS: usize, const OWN: usize, const IS_SIMPLE: bool>(
    params: &Params,
    slices: &Slices<'_>,
    product: u32,
    corner: [u32; 2],
    fragments: &Sums,
) {
    let [row, column] = FragmentC::<f32>::position(thread::index() % WARP, 0);
    // The shift gives zero. Without it the assembler works out every bound and offset before the loop
    // over products, and they spill.
    let zero = if IS_SIMPLE { 0 } else { product >> 31 };
    let corner = [corner[0] + row + zero, corner[1] + column + zero];
    let places = Places::<ROWS, OWN, true>::new(params, slices, product, corner);
    let mut sums = [[0.0; OWN]; ROWS];
    unroll!(ROWS, |i| unroll!(OWN, |j| sums[i][j] = fragments[i / 2][j / 2].0[i % 2 * 2 + j % 2]));
    if !IS_SIMPLE {
        places.finish::<T>(params, slices, &mut sums);
    }
    if !IS_SIMPLE && params.epilogue.is_wide {
        places.store::<f32>(&sums);
    } else if IS_SIMPLE || params.out.aligned {
        places.for_each::<T>(2, |i, j, to| {
            to.cast().store(T::narrow_pair(sums[i][j], sums[i][j | 1]));
        });
    } else {
        places.store::<T>(&sums);
    }
}
