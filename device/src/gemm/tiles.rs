//! Multiplies with a small tile of sums for each thread. Each sum takes its terms in order, one fused
//! multiply-add each, so the emulator gives the GPU's bits.
//!
//! Threads take the tiles of a slice in row-major order, product after product. With 2x2 tiles of
//! 4x4 results, thread 1 reads the `#` from shared memory, `DEPTH_STEP` terms at a time:
//!
//! ```text
//!      A0            B0            C0            C1
//!   # # # #       . . # #       0 0 1 1       4 4 5 5
//!   # # # #   x   . . # #   =   0 0 1 1       4 4 5 5
//!   . . . .       . . # #       2 2 3 3       6 6 7 7    ...
//!   . . . .       . . # #       2 2 3 3       6 6 7 7
//! ```
//!
//! A tile that hangs over the edge reads whatever lies there, and those sums are not stored.

use super::{
    block::{Slices, with_slices},
    float::{Float, Sum, load_vector, store_vector},
    panel::{PADDED_LINES, Panel, Slice},
    params::Params,
    policy::{DEPTH_STEP, THREADS},
    results::Places,
};
use selvedge_kernel::{Shared, thread, unroll};

/// # Safety
/// As [`with_slices`], and:
/// - `tiles` and `tiles_across` count tiles of this size;
/// - the arrays of `storage` also hold the last matrix rounded up to whole tiles;
/// - with `line_padding`, a tile's sides divide [`PADDED_LINES`] or are multiples of it.
#[inline(always)]
pub(super) unsafe fn run<T: Float, const ROWS: usize, const COLUMNS: usize>(params: &Params) {
    with_slices::<T>(
        params,
        #[inline(always)]
        |slices @ Slices { a, b, products, .. }| {
            let mut item = thread::index();
            while item < products * params.tiles.get() {
                // 1. Find the tile.
                let (product, tile) = params.tiles.split(item);
                let (down, across) = params.tiles_across.split(tile);
                let (row, column) = (down * ROWS as u32, across * COLUMNS as u32);
                // 2. Sum over the depth, in registers.
                let left = Reader::<T, ROWS>::new(a, product, row);
                let right = Reader::<T, COLUMNS>::new(b, product, column);
                let sums = multiply(left, right, params.depth);
                // 3. Scale, and put it with the slice's results.
                store_tile::<T, ROWS, COLUMNS>(params, slices, sums, product, [row, column]);
                item += THREADS;
            }
        },
    );
}

/// Steps along the depth of `N` rows of a left operand, or `N` columns of a right one. Its unsafe
/// methods must not go past the last term.
struct Reader<T: Float, const N: usize> {
    next: Shared<T>,
    /// In bytes: between the rows or columns, and between their terms.
    across: i32,
    along: i32,
    /// In bytes, over `PADDED_LINES` rows or columns.
    several_across: i32,
    /// In bytes, over `DEPTH_STEP` lines and their padding.
    several_lines: i32,
    along_depth: bool,
    aligned: bool,
}

impl<T: Float, const N: usize> Reader<T, N> {
    #[inline(always)]
    fn new(slice: &Slice<'_>, product: u32, first: u32) -> Self {
        let panel @ &Panel { along_depth, aligned, .. } = slice.panel;
        let (across, along) = panel.steps(size_of::<T>());
        let start = if along_depth { panel.line_offset(first) } else { first as i32 * across };
        let next = slice.matrix(product).byte_offset(start);
        let several_lines = panel.line_offset(DEPTH_STEP as u32);
        let several_across = if along_depth { several_lines } else { PADDED_LINES as i32 * across };
        Self { next, across, along, several_across, several_lines, along_depth, aligned }
    }

    /// The next term of one row or column.
    #[inline(always)]
    fn next_of(&self, i: usize) -> Shared<T> {
        let (groups, rest) = ((i / PADDED_LINES) as i32, (i % PADDED_LINES) as i32);
        self.next.byte_offset(groups * self.several_across + rest * self.across)
    }

    /// The next `DEPTH_STEP` terms of each row or column.
    #[inline(always)]
    unsafe fn several_terms<const ALONG_DEPTH: bool>(&mut self) -> [[T::Wide; N]; DEPTH_STEP] {
        let terms = match self.aligned {
            true => self.load_terms::<ALONG_DEPTH>(true),
            false => self.load_terms::<ALONG_DEPTH>(false),
        };
        self.next = match ALONG_DEPTH {
            true => self.next.add(DEPTH_STEP as u32),
            false => self.next.byte_offset(self.several_lines),
        };
        terms
    }

    /// A vector load follows the lines, so it takes several terms or several rows or columns.
    #[inline(always)]
    unsafe fn load_terms<const ALONG_DEPTH: bool>(
        &self,
        aligned: bool,
    ) -> [[T::Wide; N]; DEPTH_STEP] {
        let mut terms = [[T::Wide::default(); N]; DEPTH_STEP];
        if ALONG_DEPTH {
            unroll!(N, |i| {
                let vector = load_vector::<T, DEPTH_STEP>(self.next_of(i), aligned);
                unroll!(DEPTH_STEP, |term| terms[term][i] = vector[term]);
            });
        } else {
            unroll!(DEPTH_STEP, |term| {
                let line = self.next.byte_offset(term as i32 * self.along);
                terms[term] = load_vector::<T, N>(line, aligned);
            });
        }
        terms
    }

    #[inline(always)]
    unsafe fn one_term(&mut self) -> [T::Wide; N] {
        let mut term = [T::Wide::default(); N];
        unroll!(N, |i| term[i] = T::widen(self.next_of(i).load()));
        self.next = self.next.byte_offset(self.along);
        term
    }
}

/// # Safety
/// Both readers are at the first of `depth` terms.
#[inline(always)]
unsafe fn multiply<T: Float, const ROWS: usize, const COLUMNS: usize>(
    mut left: Reader<T, ROWS>,
    mut right: Reader<T, COLUMNS>,
    depth: u32,
) -> [[T::Wide; COLUMNS]; ROWS] {
    let mut sums = [[T::Wide::default(); COLUMNS]; ROWS];
    let (steps, last_terms) = (depth / DEPTH_STEP as u32, depth % DEPTH_STEP as u32);
    // A loop for each pair of orders, in which a transpose only renames registers.
    macro_rules! steps {
        ($left:literal, $right:literal) => {
            for _ in 0..steps {
                let (a, b) = (left.several_terms::<$left>(), right.several_terms::<$right>());
                unroll!(DEPTH_STEP, |term| add_outer_product(&mut sums, a[term], b[term]));
            }
        };
    }
    match (left.along_depth, right.along_depth) {
        (true, false) => steps!(true, false),
        (true, true) => steps!(true, true),
        (false, false) => steps!(false, false),
        (false, true) => steps!(false, true),
    }
    unroll!(DEPTH_STEP - 1, |term| if (term as u32) < last_terms {
        add_outer_product(&mut sums, left.one_term(), right.one_term());
    });
    sums
}

#[inline(always)]
fn add_outer_product<S: Sum, const ROWS: usize, const COLUMNS: usize>(
    sums: &mut [[S; COLUMNS]; ROWS],
    a: [S; ROWS],
    b: [S; COLUMNS],
) {
    unroll!(ROWS, |i| unroll!(COLUMNS, |j| sums[i][j] = S::fma(a[i], b[j], sums[i][j])));
}

/// Applies the epilogue, and stores what lies inside the result.
///
/// # Safety
/// The tile's corner lies inside the result, and no other thread has this tile.
#[inline(always)]
unsafe fn store_tile<T: Float, const ROWS: usize, const COLUMNS: usize>(
    params: &Params,
    slices: &Slices<'_>,
    mut sums: [[T::Wide; COLUMNS]; ROWS],
    product: u32,
    corner: [u32; 2],
) {
    let places = Places::<ROWS, COLUMNS, false>::new(params, slices, product, corner);
    places.finish::<T>(params, slices, &mut sums);
    if params.epilogue.widens::<T>() {
        places.store::<T::Wide>(&sums);
    } else if matches!(COLUMNS, 2 | 4) && params.out.aligned {
        places.for_each(COLUMNS, |i, _, to| store_vector::<T, COLUMNS>(to, sums[i]));
    } else {
        places.store::<T>(&sums);
    }
}
