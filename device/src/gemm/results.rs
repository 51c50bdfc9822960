//! A thread's sums, on their way to the slice's results in shared memory.

use super::{
    block::Slices,
    epilogue::load_addend,
    float::{Float, Sum},
    params::Params,
    policy::PIECE_SIDE,
};
use selvedge_kernel::{Global, Number, Shared, unroll};

/// Where the sums belong: at each crossing of some rows and columns, which may lie past the edge.
/// Those are neighbours, or `IN_PIECES` a row and a pair of columns of each piece.
pub(super) struct Places<const ROWS: usize, const COLUMNS: usize, const IN_PIECES: bool> {
    product: u32,
    /// The first row and column.
    corner: [u32; 2],
    /// How many there are from those to the edge.
    room: [i32; 2],
    /// The start of each row.
    lines: [Shared<u8>; ROWS],
}

impl<const ROWS: usize, const COLUMNS: usize, const IN_PIECES: bool>
    Places<ROWS, COLUMNS, IN_PIECES>
{
    #[inline(always)]
    pub fn new(params: &Params, slices: &Slices<'_>, product: u32, corner: [u32; 2]) -> Self {
        let first = slices.out.matrix::<u8>(product).byte_offset(params.out.line_offset(corner[0]));
        let mut lines = [first; ROWS];
        unroll!(ROWS, |i| lines[i] = first.byte_offset(params.out.line_offset(Self::row(i))));
        let room =
            [(params.rows as i32) - corner[0] as i32, params.columns as i32 - corner[1] as i32];
        Self { product, corner, room, lines }
    }

    /// From the corner.
    #[inline(always)]
    const fn row(i: usize) -> u32 {
        (if IN_PIECES { i * PIECE_SIDE } else { i }) as u32
    }

    #[inline(always)]
    const fn column(j: usize) -> u32 {
        (if IN_PIECES { j / 2 * PIECE_SIDE + j % 2 } else { j }) as u32
    }

    /// Applies the epilogue.
    ///
    /// # Safety
    /// No other thread has these places.
    #[inline(always)]
    pub unsafe fn finish<T: Float>(
        &self,
        params: &Params,
        slices: &Slices<'_>,
        sums: &mut [[T::Wide; COLUMNS]; ROWS],
    ) {
        if params.is_plain {
            return;
        }
        let (epilogue, bias) = (&params.epilogue, &params.bias);
        let (alpha, beta) = (T::Wide::of(epilogue.alpha), T::Wide::of(epilogue.beta));
        let is_wide = epilogue.widens::<T>();
        let add = |sum: &mut T::Wide, addend| *sum = T::Wide::fma(beta, addend, *sum);
        unroll!(ROWS, |i| unroll!(COLUMNS, |j| sums[i][j] = alpha * sums[i][j]));
        if params.reads_out && is_wide {
            self.for_each::<T::Wide>(1, |i, j, old| add(&mut sums[i][j], old.load()));
        } else if params.reads_out {
            self.for_each::<T>(1, |i, j, old| add(&mut sums[i][j], old.load().widen()));
        }
        let entry = |(first, len): (Global<u8>, u32), index: u32| {
            let offset = i64::from(index.min(len - 1)) * bias.step;
            load_addend::<T>(first.byte_offset(offset), is_wide)
        };
        if bias.is_row {
            let line = slices.bias(params, self.product);
            unroll!(COLUMNS, |j| {
                let addend = entry(line, self.corner[1] + Self::column(j));
                unroll!(ROWS, |i| add(&mut sums[i][j], addend));
            });
        }
        if bias.is_column {
            let line = slices.bias(params, self.product);
            unroll!(ROWS, |i| {
                let addend = entry(line, self.corner[0] + Self::row(i));
                unroll!(COLUMNS, |j| add(&mut sums[i][j], addend));
            });
        }
        epilogue.activate(T::FUSES_GELU, sums);
    }

    /// Stores the sums one by one, as `U`.
    ///
    /// # Safety
    /// No other thread has these places, and the results are of that type.
    #[inline(always)]
    pub unsafe fn store<U: Number>(&self, sums: &[[U::Wide; COLUMNS]; ROWS]) {
        self.for_each(1, |i, j, to| to.store(U::narrow(sums[i][j])));
    }

    /// Visits those that lie inside the result, in every `step`th column.
    #[inline(always)]
    pub fn for_each<U>(&self, step: usize, mut visit: impl FnMut(usize, usize, Shared<U>)) {
        unroll!(ROWS, |i| if (Self::row(i) as i32) < self.room[0] {
            let first = self.lines[i].cast().add(self.corner[1]);
            unroll!(COLUMNS, |j| if j.is_multiple_of(step)
                && (Self::column(j) as i32) < self.room[1]
            {
                visit(i, j, first.add(Self::column(j)));
            });
        });
    }
}
