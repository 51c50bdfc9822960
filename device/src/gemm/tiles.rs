//! The arithmetic, with a small tile of sums for each thread. Each sum takes its terms in order,
//! one fused multiply-add each.

use super::{
    DEPTH_STEP, Params, THREADS,
    number::{Number, Sum, load_run, store_run},
    panel::{Panel, Slice},
    with_slices,
};
use crate::{
    arch::{Shared, thread},
    unroll,
};

/// # Safety
/// As [`with_slices`], with room for each matrix rounded up to whole tiles.
#[inline(always)]
pub(super) unsafe fn run<T: Number, const ROWS: usize, const COLUMNS: usize>(params: &Params) {
    with_slices::<T::Stored>(
        params,
        #[inline(always)]
        |[a, b, out], products| {
            let mut item = thread::index();
            while item < products * params.tiles.get() {
                let (product, tile) = params.tiles.split(item);
                let (down, across) = params.tiles_across.split(tile);
                let (row, column) = (down * ROWS as u32, across * COLUMNS as u32);
                let left = Reader::<T, ROWS>::new(a, product, row);
                let right = Reader::<T, COLUMNS>::new(b, product, column);
                let sums = multiply(left, right, params.depth);
                finish::<T, ROWS, COLUMNS>(params, sums, out.matrix(product), row, column);
                item += THREADS;
            }
        },
    );
}

/// Steps through `N` rows of a left operand, or `N` columns of a right one.
struct Reader<T: Number, const N: usize> {
    next: Shared<T::Stored>,
    /// In bytes: between the rows or columns, and between their terms.
    across: i32,
    along: i32,
    /// In bytes, over `DEPTH_STEP` lines and their padding.
    several_lines: i32,
    along_depth: bool,
    aligned: bool,
}

impl<T: Number, const N: usize> Reader<T, N> {
    #[inline(always)]
    fn new(slice: &Slice<'_>, product: u32, first: u32) -> Self {
        let panel @ &Panel { along_depth, aligned, .. } = slice.panel;
        let (across, along) = panel.steps(size_of::<T::Stored>());
        let start = if along_depth { panel.line_offset(first) } else { first as i32 * across };
        let next = slice.matrix(product).byte_offset(start);
        let several_lines = panel.line_offset(DEPTH_STEP as u32);
        Self { next, across, along, several_lines, along_depth, aligned }
    }

    #[inline(always)]
    unsafe fn several_terms<const ALONG_DEPTH: bool>(&mut self) -> [[T::Sum; N]; DEPTH_STEP] {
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

    #[inline(always)]
    unsafe fn load_terms<const ALONG_DEPTH: bool>(
        &self,
        aligned: bool,
    ) -> [[T::Sum; N]; DEPTH_STEP] {
        let mut terms = [[T::Sum::default(); N]; DEPTH_STEP];
        if ALONG_DEPTH {
            unroll!(N, |i| {
                let line = self.next.byte_offset(i as i32 * self.across);
                let run = load_run::<T, DEPTH_STEP>(line, aligned);
                unroll!(DEPTH_STEP, |term| terms[term][i] = run[term]);
            });
        } else {
            unroll!(DEPTH_STEP, |term| {
                let line = self.next.byte_offset(term as i32 * self.along);
                terms[term] = load_run::<T, N>(line, aligned);
            });
        }
        terms
    }

    #[inline(always)]
    unsafe fn one_term(&mut self) -> [T::Sum; N] {
        let mut term = [T::Sum::default(); N];
        unroll!(N, |i| term[i] = T::widen(self.next.byte_offset(i as i32 * self.across).load()));
        self.next = self.next.byte_offset(self.along);
        term
    }
}

#[inline(always)]
unsafe fn multiply<T: Number, const ROWS: usize, const COLUMNS: usize>(
    mut left: Reader<T, ROWS>,
    mut right: Reader<T, COLUMNS>,
    depth: u32,
) -> [[T::Sum; COLUMNS]; ROWS] {
    let mut sums = [[T::Sum::default(); COLUMNS]; ROWS];
    let (steps, depth) = (depth / DEPTH_STEP as u32, depth % DEPTH_STEP as u32);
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
    unroll!(DEPTH_STEP - 1, |term| if (term as u32) < depth {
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

/// Scales the sums, and stores those that lie inside the result.
#[inline(always)]
unsafe fn finish<T: Number, const ROWS: usize, const COLUMNS: usize>(
    params: &Params,
    mut sums: [[T::Sum; COLUMNS]; ROWS],
    result: Shared<T::Stored>,
    row: u32,
    column: u32,
) {
    let (alpha, beta) = (T::Sum::of(params.alpha), T::Sum::of(params.beta));
    let (rows, columns) = (params.rows - row, params.columns - column);
    let corner = result.add(column).byte_offset(params.out.line_offset(row));
    let line = |i: usize| corner.byte_offset(i as i32 * params.out.line_pitch as i32);
    unroll!(ROWS, |i| unroll!(COLUMNS, |j| sums[i][j] = alpha * sums[i][j]));
    if params.reads_out {
        unroll!(ROWS, |i| unroll!(COLUMNS, |j| if (i as u32) < rows && (j as u32) < columns {
            sums[i][j] = T::Sum::fma(beta, T::widen(line(i).add(j as u32).load()), sums[i][j]);
        }));
    }
    unroll!(ROWS, |i| if i == 0 || (i as u32) < rows {
        store_run::<T, COLUMNS>(line(i), sums[i], columns, params.out.aligned);
    });
}
