//! The first of two passes: applies column taps of any length, and writes each sum as bytes.
//!
//! A tile is 32 rows of 128, and each warp takes 32 of its columns. A *step* is 32 rows of input. In
//! each product, the rows of A are columns of the image, and the columns of B are output rows:
//!
//! ```text
//!              A: input           B: taps a b c ..      C: sums
//!              row 0 .. 31        output row 0 .. 7     output row 0 .. 7
//! column 0   [  . . . . .  ]      [ a . . ]             [ . . . . ]
//!   ..                         x  [ b a . ]          =      ..
//! column 15  [  . . . . .  ]      [ c b a ]             [ . . . . ]
//! ```
//!
//! A lane reads four columns of eight rows, and transposes them in its registers. It holds the same
//! four columns of the sums, so it writes a word for each row and each byte of a sum.

use super::{
    params::ColumnParams,
    policy::{COLUMN_PANEL_STEPS, THREADS, WARPS},
    product::shift_left,
};
use selvedge_kernel::{
    Global, Shared, WARP,
    block::tile::{InputTile, Tile},
    math::permute_bytes,
    mma::{self, FragmentA, FragmentB, FragmentC},
    shared, shared_layout, thread, unroll,
};

/// The rows of a tile, and the input rows of a step.
pub const STEP_ROWS: u32 = 32;
/// The bytes in a row of a tile.
pub const COLUMN_TILE_WIDTH: u32 = WARPS * WARP_COLUMNS;
const WARP_COLUMNS: u32 = 32;
/// The four rows that a warp reads at once then lie in different banks.
const PITCH: u32 = COLUMN_TILE_WIDTH + WARP_COLUMNS;

shared_layout! {
    /// The shared memory of a block of the column pass, for panels of `steps` steps.
    pub struct ColumnStorage(steps: u32) {
        input: [u8; steps * STEP_ROWS * PITCH],
    }
}

/// A lane's sums: for each eight output rows, a fragment for each pair of its columns.
type Sums<T> = [FragmentC<T>; 8];

/// The column tap that `byte` of word `word` of a lane's bands holds, if the taps reach so far.
///
/// A word is half a fragment of B, and each is the one before it moved eight taps on. So four words
/// a step, and two more, serve all of a tile's rows.
pub fn column_tap(lane: u32, word: usize, byte: usize) -> Option<usize> {
    let (input_row, output_row) = (lane as usize % 4 + 4 * byte, lane as usize / 4);
    (input_row + 8 * word).checked_sub(output_row + 24)
}

#[inline(always)]
pub(super) unsafe fn column_pass(params: &ColumnParams) {
    let Some(index) = params.tiling.locate() else { return };
    let (source, lane) = (&params.source, thread::index() % WARP);
    let top = index.down as i64 * i64::from(STEP_ROWS);
    let left = index.across as i64 * i64::from(COLUMN_TILE_WIDTH);
    let width = (source.width * i64::from(source.pixel_bytes) - left).min(COLUMN_TILE_WIDTH.into());
    let column = thread::index() / WARP * WARP_COLUMNS + lane / 4 * 4;
    let shared = ColumnStorage::new(params.steps.min(COLUMN_PANEL_STEPS)).input();

    let mut totals = [FragmentC([params.bias; 4]); 8];
    let mut first = 0;
    while first < params.steps {
        let steps = (params.steps - first).min(COLUMN_PANEL_STEPS);
        let top = top + i64::from(first * STEP_ROWS) - i64::from(params.reach);
        let tile = Tile { shared, pitch: PITCH, rows: steps * STEP_ROWS, top, left };
        InputTile { source, image: source.images.image(index.image), tile }
            .load::<u8, THREADS>(0..width as u32);
        shared::wait_copies::<0>();
        thread::sync_threads();
        let bands = params.bands.add((first * WARP + lane).into());
        let sums = sum_panel(params, shared.add(lane % 4 * PITCH + column), bands, steps);
        unroll!(8, |f| unroll!(4, |i| totals[f].0[i] += i64::from(sums[f].0[i])));
        // The next panel's input overwrites this one's.
        thread::sync_threads();
        first += steps;
    }

    let (row, column) = (top + i64::from(lane % 4 * 2), left + i64::from(column));
    if column < params.planes.row_stride {
        let to = params.planes.image(index.image).offset(row * params.planes.row_stride + column);
        store_planes(params, to, (source.height - row).min(STEP_ROWS.into()) as i32, totals);
    }
}

/// By Horner's rule: the sums move left between digits.
#[inline(always)]
unsafe fn sum_panel(
    params: &ColumnParams,
    input: Shared<u8>,
    mut bands: Global<[u32; 4]>,
    steps: u32,
) -> Sums<i32> {
    let mut sums = Sums::default();
    for _ in 0..params.digits {
        shift_left(&mut sums, 8);
        let mut these = bands.load_readonly();
        for step in 0..steps {
            let next = bands.add(((step + 1) * WARP).into()).load_readonly();
            let words = [these[0], these[1], these[2], these[3], next[0], next[1]];
            let upper = load_columns(input.add(step * STEP_ROWS * PITCH));
            let lower = load_columns(input.add((step * STEP_ROWS + 16) * PITCH));
            unroll!(4, |rows| unroll!(2, |pair| {
                let [a, b] = [2 * pair, 2 * pair + 1];
                let pixels = FragmentA::<u8>::from_words([upper[a], upper[b], lower[a], lower[b]]);
                let taps = FragmentB::from_words([words[3 - rows], words[5 - rows]]);
                mma::multiply_add(&mut sums[2 * rows + pair], pixels, taps);
            }));
            these = next;
        }
        bands = bands.add(((params.steps + 1) * WARP).into());
    }
    sums
}

/// For each of four columns, a word that holds rows 0, 4, 8 and 12.
#[inline(always)]
unsafe fn load_columns(first: Shared<u8>) -> [u32; 4] {
    let mut rows = [0; 4];
    unroll!(4, |i| rows[i] = first.add(4 * i as u32 * PITCH).cast().load());
    let left = [permute_bytes(rows[0], rows[1], 0x5140), permute_bytes(rows[2], rows[3], 0x5140)];
    let right = [permute_bytes(rows[0], rows[1], 0x7362), permute_bytes(rows[2], rows[3], 0x7362)];
    [
        permute_bytes(left[0], left[1], 0x5410),
        permute_bytes(left[0], left[1], 0x7632),
        permute_bytes(right[0], right[1], 0x5410),
        permute_bytes(right[0], right[1], 0x7632),
    ]
}

/// `to` is the lane's first word of the first plane, and has `rows` rows of the image from it on.
#[inline(always)]
unsafe fn store_planes(params: &ColumnParams, mut to: Global<u8>, rows: i32, mut sums: Sums<i64>) {
    for _ in 0..params.plane_count {
        unroll!(4, |eight| unroll!(2, |odd| {
            let low_bytes = |FragmentC(sums): FragmentC<i64>| {
                permute_bytes(sums[odd] as u32, sums[odd + 2] as u32, 0x40)
            };
            let word =
                permute_bytes(low_bytes(sums[2 * eight]), low_bytes(sums[2 * eight + 1]), 0x5410);
            let row = (8 * eight + odd) as i32;
            if row < rows {
                to.offset(i64::from(row) * params.planes.row_stride).cast().store(word);
            }
        }));
        unroll!(8, |f| unroll!(4, |i| sums[f].0[i] >>= 8));
        to = to.offset(params.plane_stride);
    }
}
