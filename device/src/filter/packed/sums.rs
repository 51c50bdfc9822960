//! A cell's sums, from the columns of input under it.

use super::{
    super::widen::Input,
    params::{MAX_UNGATHERED_HEIGHT, Params},
};
use core::mem::offset_of;
use selvedge_kernel::{
    Shared,
    block::pack::{CELL_ROWS, Cursor, Planes, QUAD},
    hint, math, param, unroll,
};

pub(super) type Quad = [f32; QUAD];
/// The left and the right column of a cell.
pub(super) type Sums = [[f32; CELL_ROWS]; 2];

/// A column of input, as it moves to the right.
pub(super) trait Columns {
    /// The most taps down a column that are unrolled, up to 9. The PTX grows with its square.
    const LINE: u32;
    /// Its first `count` elements.
    unsafe fn load(&self, count: usize) -> [Quad; 4];
    /// Moves on by a pixel.
    fn advance(&mut self);
}

pub(super) struct InPlanes<'a> {
    planes: &'a Planes,
    from: Shared<Quad>,
    step: i32,
}

impl<'a> InPlanes<'a> {
    #[inline(always)]
    pub fn new(planes: &'a Planes, from: Shared<Quad>) -> Self {
        Self { planes, from, step: planes.odd_offset as i32 }
    }
}

impl Columns for InPlanes<'_> {
    const LINE: u32 = 9;

    #[inline(always)]
    unsafe fn load(&self, count: usize) -> [Quad; 4] {
        let mut quads = [[0.0; QUAD]; 4];
        unroll!(4, |i| if i * QUAD < count {
            quads[i] = self.from.add(i as u32).load();
        });
        quads
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.from = self.from.byte_offset(self.step);
        self.step = self.planes.next_step(self.step);
    }
}

impl<E: Input> Columns for Cursor<E> {
    const LINE: u32 = MAX_UNGATHERED_HEIGHT;

    #[inline(always)]
    unsafe fn load(&self, count: usize) -> [Quad; 4] {
        let mut quads = [[0.0; QUAD]; 4];
        self.read(
            count,
            #[inline(always)]
            |row, element| quads[row / QUAD][row % QUAD] = element.to_f32(),
        );
        quads
    }

    #[inline(always)]
    fn advance(&mut self) {
        Cursor::advance(self);
    }
}

/// Applies the matrix at the start of the taps, up to [`Columns::LINE`] rows at a time. `columns`
/// gives the cell's first, from so many quads below its top.
#[inline(always)]
pub(super) unsafe fn sum_matrix<C: Columns>(
    params: &Params,
    columns: impl Fn(u32) -> C,
    [height, width]: [u32; 2],
) -> Sums {
    let (mut sums, mut top) = (Sums::default(), 0);
    // At the commonest size, the loops would add a quarter to the products.
    if height == 3 && width == 3 {
        let mut line = Line::<3, C>::new(columns(0));
        unroll!(3, |x| line.add(params, &mut sums, 3 * x as u32));
        return sums;
    }
    loop {
        hint::keep_rolled();
        let (from, taps) = (columns(top / QUAD as u32), [top, height, width]);
        // All but the last take whole quads.
        let rows = if height - top <= C::LINE { height - top } else { 2 * QUAD as u32 };
        // A search, since the jump that a `match` becomes takes the taps off the uniform data path.
        macro_rules! search {
            ($rows:literal) => {
                add_lines::<$rows>(params, &mut sums, from, taps)
            };
            (($below:tt < $limit:literal <= $above:tt)) => {
                if C::LINE < $limit || rows < $limit { search!($below) } else { search!($above) }
            };
        }
        search!((((1 < 2 <= 2) < 3 <= 3) < 4 <= ((4 < 5 <= 5) < 6 <= ((6 < 7 <= 7) < 8 <= (8 < 9 <= 9)))));
        top += rows;
        if top == height {
            return sums;
        }
    }
}

/// Adds `count` columns of `ROWS` taps, which start at tap `first` and are `stride` apart.
#[inline(always)]
pub(super) unsafe fn add_lines<const ROWS: usize>(
    params: &Params,
    sums: &mut Sums,
    from: impl Columns,
    [mut first, stride, count]: [u32; 3],
) {
    let (mut line, end) = (Line::<ROWS, _>::new(from), first + stride * count);
    loop {
        hint::keep_rolled();
        line.add(params, sums, first);
        first += stride;
        if first == end {
            return;
        }
    }
}

/// The column of input under `ROWS` taps. Each is loaded once, and serves the right sums and then
/// the left.
struct Line<const ROWS: usize, C> {
    from: C,
    column: [Quad; 4],
}

impl<const ROWS: usize, C: Columns> Line<ROWS, C> {
    #[inline(always)]
    unsafe fn new(from: C) -> Self {
        Self { column: from.load(CELL_ROWS + ROWS - 1), from }
    }

    /// Applies the taps from number `first`, and moves on by a pixel.
    #[inline(always)]
    unsafe fn add(&mut self, params: &Params, [left, right]: &mut Sums, first: u32) {
        let (mut taps, offset) = ([0.0; ROWS], offset_of!(Params, taps) as u32 + 4 * first);
        unroll!(ROWS, |t| taps[t] = param::load_f32(params, offset + 4 * t as u32));
        slide(left, taps, &self.column);
        self.from.advance();
        self.column = self.from.load(CELL_ROWS + ROWS - 1);
        slide(right, taps, &self.column);
    }
}

#[inline(always)]
fn slide<const ROWS: usize>(sums: &mut [f32; CELL_ROWS], taps: [f32; ROWS], column: &[Quad; 4]) {
    unroll!(ROWS, |t| unroll!(CELL_ROWS, |i| {
        math::add_product(&mut sums[i], taps[t], column[(i + t) / QUAD][(i + t) % QUAD]);
    }));
}
