//! Small images, several to a block. `selvedge_kernel::block::pack` draws the phases.
//!
//! ```text
//!            first buffer    second buffer
//! load       input
//! gather                 ->  planes of f32
//! factors    row sums    <-                      a matrix goes straight to the output
//! sums                   ->  output
//! ```
//!
//! The planes are `f32` whatever the input, so the types are branches outside the sums, and one kernel
//! serves them all.

pub mod policy;

use core::mem::offset_of;
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16, U8, U16},
    Shared,
    block::pack::{Block, CELL_ROWS, Cell, Cells, Packing, Planes, QUAD},
    hint, math, param, thread, unroll,
};

/// The taps that fit in the parameters. A sum of no more than these keeps a flat `u16` image flat.
pub const MAX_TAPS: usize = 240;

/// The most taps down a column that are unrolled. The PTX grows with its square.
const LINE: u32 = 9;

/// With these bits above it, a 16-bit number `n` is the float 2^23 + `n`.
const TWO_TO_THE_23: u32 = 0x4b00_0000;

type Quad = [f32; QUAD];
/// The left and the right column of a cell.
type Sums = [[f32; CELL_ROWS]; 2];

/// A launch is sound on the conditions of [`Packing`], for planes of `f32` in the buffers drawn above,
/// if the types are those of its images, and its halo is one less than `size`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images.
    pub packing: Packing,
    /// The windows.
    pub planes: Planes,
    /// The row sums of factors: every row of the windows, and the pixels of the pack.
    pub row_sums: Planes,
    /// The cells of the output.
    pub cells: Cells,
    /// Those of the row sums.
    pub row_cells: Cells,
    /// The types of the input and the output.
    pub types: [ElementType; 2],
    /// What each sum is first divided by, and its reciprocal. Zeros leave that out.
    pub divisor: [f32; 2],
    /// Multiplies each sum.
    pub gain: f32,
    /// Is added to each product.
    pub delta: f32,
    /// The height and width of the taps.
    pub size: [u32; 2],
    /// Whether they are factors.
    pub is_separable: bool,
    /// One column of the matrix after another, or the column factor and then the row.
    pub taps: [f32; MAX_TAPS],
}

#[inline(always)]
pub(super) unsafe fn filter(params: &Params) {
    let Params { packing, size: [height, width], is_separable, .. } = params;
    let (first, second) = (packing.storage.first(), packing.storage.second());
    let block = packing.load();
    widen(params, &block);
    if *is_separable {
        sum_rows(params, &block);
    }

    let (planes, from, to, width) = match is_separable {
        true => (params.row_sums, first, second, 1),
        false => (params.planes, second, first, *width),
    };
    let output = block.output(to);
    params.cells.for_each(
        block.size(),
        (&planes, from),
        &output,
        #[inline(always)]
        |cell| stage(params, cell, sum_matrix(params, &planes, cell.input, [*height, width])),
    );
    output.store();
}

#[inline(always)]
unsafe fn widen(params: &Params, block: &Block<'_>) {
    macro_rules! fill {
        ($type:ty, $widen:expr) => {
            block.fill(
                &params.planes,
                #[inline(always)]
                |quad: [$type; QUAD]| quad.map($widen),
            )
        };
    }
    match params.types[0] {
        U8 => fill!(u8, |value| math::i32_to_f32(value.into())),
        // One copy of the code, for the sake of the PTX. The sign bit counts -32768 in an `i16`.
        U16 | I16 => {
            let sign = if params.types[0] == I16 { 0x8000 } else { 0 };
            let bias = f32::from_bits(TWO_TO_THE_23 | sign);
            fill!(u16, |value| f32::from_bits(u32::from(value) ^ bias.to_bits()) - bias)
        }
        F16 => fill!(u16, math::f16_to_f32),
        F32 => fill!(f32, |value| value),
        // A filter reads no other type.
        _ => {}
    }
    thread::sync_threads();
}

/// Applies the row factor to every row of the windows.
#[inline(always)]
unsafe fn sum_rows(params: &Params, block: &Block<'_>) {
    let Params { packing: Packing { storage, .. }, planes, row_sums, size, .. } = params;
    let [images, rows, pixels] = block.size();
    params.row_cells.for_each(
        [images, rows + size[0] - 1, pixels],
        (planes, storage.second()),
        &(row_sums, storage.first()),
        #[inline(always)]
        |cell| {
            let mut sums = Sums::default();
            add_lines::<1>(params, &mut sums, planes, cell.input, [size[0], 1, size[1]]);
            cell.store_apart::<Quad, QUAD>(|row| {
                sums.map(|side| [0, 1, 2, 3].map(|i| side[row + i]))
            });
        },
    );
    thread::sync_threads();
}

/// Applies the matrix at the start of the taps, up to [`LINE`] rows at a time.
#[inline(always)]
unsafe fn sum_matrix(
    params: &Params,
    planes: &Planes,
    corner: Shared<Quad>,
    [height, width]: [u32; 2],
) -> Sums {
    let (mut sums, mut top) = (Sums::default(), 0);
    // At the commonest size, the loops would add a quarter to the products.
    if height == 3 && width == 3 {
        let mut line = Line::<3>::new(planes, corner);
        unroll!(3, |x| line.add(params, &mut sums, 3 * x as u32));
        return sums;
    }
    loop {
        hint::keep_rolled();
        let (from, taps) = (corner.add(top / QUAD as u32), [top, height, width]);
        // All but the last take whole quads.
        let rows = if height - top <= LINE { height - top } else { 2 * QUAD as u32 };
        // A search, since the jump that a `match` becomes takes the taps off the uniform data path.
        macro_rules! search {
            ($rows:literal) => {
                add_lines::<$rows>(params, &mut sums, planes, from, taps)
            };
            (($below:tt < $limit:literal <= $above:tt)) => {
                if rows < $limit { search!($below) } else { search!($above) }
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
unsafe fn add_lines<const ROWS: usize>(
    params: &Params,
    sums: &mut Sums,
    planes: &Planes,
    from: Shared<Quad>,
    [mut first, stride, count]: [u32; 3],
) {
    let (mut line, end) = (Line::<ROWS>::new(planes, from), first + stride * count);
    loop {
        hint::keep_rolled();
        line.add(params, sums, first);
        first += stride;
        if first == end {
            return;
        }
    }
}

/// The column of input under `ROWS` taps, as it moves to the right. Each is loaded once, and serves
/// the right sums and then the left.
struct Line<'a, const ROWS: usize> {
    planes: &'a Planes,
    from: Shared<Quad>,
    step: i32,
    column: [Quad; 4],
}

impl<'a, const ROWS: usize> Line<'a, ROWS> {
    #[inline(always)]
    unsafe fn new(planes: &'a Planes, from: Shared<Quad>) -> Self {
        Self { planes, from, step: planes.odd_offset as i32, column: load_column::<ROWS>(from) }
    }

    /// Applies the taps from number `first`, and moves on by a pixel.
    #[inline(always)]
    unsafe fn add(&mut self, params: &Params, [left, right]: &mut Sums, first: u32) {
        let (mut taps, offset) = ([0.0; ROWS], offset_of!(Params, taps) as u32 + 4 * first);
        unroll!(ROWS, |t| taps[t] = param::load_f32(params, offset + 4 * t as u32));
        slide(left, taps, &self.column);
        (self.from, self.step) =
            (self.from.byte_offset(self.step), self.planes.next_step(self.step));
        self.column = load_column::<ROWS>(self.from);
        slide(right, taps, &self.column);
    }
}

/// The quads under `ROWS` taps.
#[inline(always)]
unsafe fn load_column<const ROWS: usize>(from: Shared<Quad>) -> [Quad; 4] {
    let mut quads = [[0.0; QUAD]; 4];
    unroll!(4, |i| if i * QUAD < CELL_ROWS + ROWS - 1 {
        quads[i] = from.add(i as u32).load();
    });
    quads
}

#[inline(always)]
fn slide<const ROWS: usize>(sums: &mut [f32; CELL_ROWS], taps: [f32; ROWS], column: &[Quad; 4]) {
    unroll!(ROWS, |t| unroll!(CELL_ROWS, |i| {
        math::add_product(&mut sums[i], taps[t], column[(i + t) / QUAD][(i + t) % QUAD]);
    }));
}

/// Scales the sums, and rounds them once.
#[inline(always)]
unsafe fn stage(params: &Params, cell: &Cell<Quad>, mut sums: Sums) {
    if params.divisor[0] != 0.0 {
        unroll!(2, |side| unroll!(CELL_ROWS, |i| {
            sums[side][i] = math::nearest_quotient(sums[side][i], params.divisor);
        }));
    }
    unroll!(2, |side| unroll!(CELL_ROWS, |i| {
        sums[side][i] = math::fma(sums[side][i], params.gain, params.delta);
    }));
    let pair = |row: usize| [sums[0][row], sums[1][row]];
    match params.types[1] {
        F32 => cell.store(pair),
        F16 => cell.store(|row| {
            let both = math::round_pair_f16(sums[0][row], sums[1][row]);
            [both as u16, (both >> 16) as u16]
        }),
        U8 => cell.store(|row| pair(row).map(math::round_to_u8)),
        U16 => cell.store(|row| pair(row).map(math::round_to_u16)),
        I16 => cell.store(|row| pair(row).map(math::round_to_i16)),
        // A filter writes no other type.
        _ => {}
    }
}
