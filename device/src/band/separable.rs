//! Row taps and then column taps, with the sums in between kept in registers.
//!
//! A warp owns `TILES` tiles of 16 columns, side by side, and takes a *group* of 8 rows at a time.
//! For one tile:
//!
//! ```text
//!   row pass      band: 16 outputs x 16    *  pixels: 16 x 8 rows       for each step along the row
//!   column pass   row sums: 16 x 8 rows    *  band: 8 rows x 8 outputs  for each group that they reach
//! ```
//!
//! The row sums already lie in the lanes as the column pass needs them. They are split in two, like
//! the taps, and added to the pending sums of every group of outputs that they reach. So no row is
//! loaded twice: `halo_rows` is 0, and the output lags by the [`pending_groups`].
//!
//! | Table | For each | A lane's vectors | Read |
//! |---|---|---|---|
//! | `row_bands` | step; at least two | The high halves, and 32 vectors on, the low ones | Row `g` is output `2g`, and row `g + 8` is output `2g + 1`. |
//! | `column_bands` | group, oldest first; at least two | Two words of high halves, and two of low ones | The taps on rows `2t` and `2t + 1` for output `g`: as `f16` pairs, twice; or for `f16` pixels, as `tf32`. |
//!
//! Where channels are parted, a tile is 16 pixels of one channel. A row of input holds the strip's
//! elements, and a tile's pixels more for each step but one.

use super::{
    branch::once_if,
    common::Common,
    epilogue::Epilogue,
    not_finite,
    params::Params,
    pixel::{Pixel, Planes, load_channels},
    policy::WARPS,
    shapes::{GROUP_ROWS, Sums, TILE_WIDTH},
    storage::pitch,
    strip::{Chunk, for_each_chunk},
};
use selvedge_kernel::{
    Global, Shared, WARP, f16, hint, math,
    mma::{self, FragmentA, FragmentB, FragmentC},
    unroll, unrolled_up_to,
};

const HIGH: usize = 0;
const LOW: usize = 1;

/// The groups of input under a group of outputs, besides the first.
pub const fn pending_groups(height: u32) -> u32 {
    (height - 1).div_ceil(GROUP_ROWS)
}

/// The elements across a strip.
pub const fn strip_width(tiles: u32) -> u32 {
    WARPS * tiles * TILE_WIDTH
}

/// Whether whole taps from `u8` into `u8` skip their low halves, in the kernel that parts so many
/// channels and has room for so many pending groups. The others are too rare for the PTX that it takes.
pub const fn has_whole_loop(channels: u32, room: u32) -> bool {
    room <= if channels < 4 { 4 } else { 2 }
}

/// Whether that loop is in a kernel of its own, since this one has no room for more PTX or since
/// boxes need it for every output.
const fn has_whole_twin(channels: usize, room: usize) -> bool {
    matches!((channels, room), (1, 4) | (3, 2))
}

/// For taps with over half of `PENDING` pending groups, and at most all.
///
/// With more than one of `CHANNELS`, the pixels are `u8` of that many, and each tile takes one.
/// `WHOLE` taps have no low halves.
#[inline(always)]
pub(super) unsafe fn filter<
    P: Pixel,
    const CHANNELS: usize,
    const TILES: usize,
    const PENDING: usize,
    const WHOLE: bool,
>(
    params: &Params,
) {
    let mut pending = [[FragmentC::default(); TILES]; PENDING];
    let width = strip_width(TILES as u32);
    let takes_whole = const {
        size_of::<P>() == 1
            && !WHOLE
            && has_whole_loop(CHANNELS as u32, PENDING as u32)
            && !has_whole_twin(CHANNELS, PENDING)
    };
    // Square taps of this height take so many steps. Taller ones gain too little from a second loop.
    let common = const {
        let steps = PENDING as u32 / 2 + 1;
        let overhang = (steps - 1) * TILE_WIDTH * CHANNELS as u32;
        let common = Common {
            steps,
            pitch: pitch(strip_width(TILES as u32) + overhang, 4),
            is_scaled: true,
        };
        if size_of::<P>() == 1 && PENDING <= 4 && CHANNELS < 4 { Some(common) } else { None }
    };
    for_each_chunk::<P>(
        params,
        width,
        None,
        #[inline(always)]
        |params, chunk| {
            let (old, pending) = (params.epilogue, &mut pending);
            let is_whole_to_bytes =
                (params.is_whole != 0) & (old.output_bytes == 1) & (old.divides == 0);
            if takes_whole && is_whole_to_bytes {
                let epilogue = Epilogue { output_bytes: 1, is_scaled: true, divides: 0, ..old };
                let params = &Params { epilogue, ..*params };
                return filter_chunk::<P, CHANNELS, TILES, PENDING, true>(params, chunk, pending);
            }
            let Some(common) = common else {
                return filter_chunk::<P, CHANNELS, TILES, PENDING, WHOLE>(params, chunk, pending);
            };
            common.specialise(
                params,
                width,
                #[inline(always)]
                |params| filter_chunk::<P, CHANNELS, TILES, PENDING, WHOLE>(params, chunk, pending),
            );
        },
    );
}

#[inline(always)]
unsafe fn filter_chunk<
    P: Pixel,
    const CHANNELS: usize,
    const TILES: usize,
    const PENDING: usize,
    const WHOLE: bool,
>(
    params: &Params,
    chunk: &Chunk,
    pending: &mut [Sums<TILES>; PENDING],
) {
    let (g, t) = (chunk.lane / 4, chunk.lane % 4);
    let left = chunk.warp * TILES as u32 * TILE_WIDTH;
    let mut input = chunk.input.add(left * size_of::<P>() as u32);
    let mut staging = chunk.staging.add(2 * t * params.staging_pitch);
    let run = g * params.pitch + params.start + t * P::RUN_BYTES * CHANNELS as u32;
    let mut row = if left < chunk.width { 0 } else { chunk.rows };
    while row < chunk.rows {
        hint::keep_rolled();
        let bands = params.row_bands.add(chunk.lane.into());
        let sums = row_pass::<P, TILES, CHANNELS, WHOLE>(input.add(run), bands, params.steps);
        let mut done = pending[0];
        if P::IS_FLOAT && not_finite::any(&sums) {
            not_finite::both_passes(params, input, &mut done, pending);
        } else {
            column_pass::<P, TILES, PENDING, WHOLE>(params, chunk.lane, &sums, &mut done, pending);
        }
        // Whole taps into bytes never reach the other loops of a kernel that has one for them.
        if size_of::<P>() == 1 && (WHOLE || !has_whole_loop(CHANNELS as u32, PENDING as u32)) {
            break_ties(&mut done, params.breaks_ties);
        }
        // A lane has two pixels from each set of `CHANNELS` tiles, and stages those in pairs of
        // elements.
        let sum = |pair: usize, second: usize, y: usize| {
            let element = 2 * (pair % CHANNELS) + second;
            let tile = pair - pair % CHANNELS + element % CHANNELS;
            done[tile].0[2 * (element / CHANNELS) + y]
        };
        params.epilogue.stage::<P, TILES>(
            |pair, y| [sum(pair, 0, y), sum(pair, 1, y)],
            |pair, y| {
                let pixel = (pair / CHANNELS) as u32 * TILE_WIDTH + 2 * g;
                let column = left + pixel * CHANNELS as u32 + 2 * (pair % CHANNELS) as u32;
                (staging.add(y as u32 * params.staging_pitch), column)
            },
        );
        input = input.add(GROUP_ROWS * params.pitch);
        staging = staging.add(GROUP_ROWS * params.staging_pitch);
        row += GROUP_ROWS;
    }
}

/// If `lowest_bit` is 1, sets it in each sum. A tie's is clear, so it moves away from zero, and no
/// other exact sum reaches one. Adding half a unit would take a 25th bit.
#[inline(always)]
fn break_ties<const TILES: usize>(sums: &mut Sums<TILES>, lowest_bit: u32) {
    unroll!(TILES, |tile| unroll!(4, |i| {
        sums[tile].0[i] = f32::from_bits(sums[tile].0[i].to_bits() | lowest_bit);
    }));
}

#[inline(always)]
unsafe fn row_pass<P: Pixel, const TILES: usize, const CHANNELS: usize, const WHOLE: bool>(
    input: Shared<u8>,
    mut bands: Global<[u32; 4]>,
    steps: u32,
) -> Sums<TILES> {
    // At each step a tile takes over the pixels of the one to its right, and only the last loads.
    let (mut pixels, mut next) = ([Planes::default(); TILES], input);
    let mut slide = || {
        let loaded =
            if CHANNELS == 1 { [P::load_run(next); CHANNELS] } else { load_channels(next) };
        unroll!(TILES, |tile| {
            pixels[tile] = if tile + CHANNELS < TILES {
                pixels[tile + CHANNELS]
            } else {
                loaded[tile % CHANNELS]
            };
        });
        next = next.add(TILE_WIDTH * (CHANNELS * size_of::<P>()) as u32);
        pixels
    };
    unroll!(TILES, |tile| if tile > 0 && tile.is_multiple_of(CHANNELS) {
        slide();
    });
    let mut next_step = || {
        let band = |half: usize| {
            FragmentA::from_words(bands.add(half as u64 * u64::from(WARP)).load_readonly())
        };
        let step = (slide(), [band(HIGH), band(LOW)]);
        bands = bands.add((2 * WARP).into());
        step
    };
    // Tensor cores round toward zero, so the small products go first. Those of two planes are too
    // many for that, and are summed apart.
    let mut sums = [[FragmentC::default(); TILES]; 2];
    let mut add = |(pixels, bands): &([Planes; TILES], [FragmentA<f16>; 2]), half: usize| {
        unroll!(2, |plane| if plane < P::PLANES && !(WHOLE && half == LOW) {
            let sums = &mut sums[half % P::PLANES];
            unroll!(TILES, |tile| mma::multiply_add(
                &mut sums[tile],
                bands[half],
                pixels[tile][plane]
            ));
        });
    };
    let (first, second) = (next_step(), next_step());
    add(&first, LOW);
    add(&second, LOW);
    add(&first, HIGH);
    add(&second, HIGH);
    let mut further = || {
        let step = next_step();
        add(&step, LOW);
        add(&step, HIGH);
    };
    // Outside the loop, taking over pixels moves no register. Whole taps on parted channels do without
    // that copy, to save PTX.
    let is_peeled = !(WHOLE && CHANNELS > 1);
    if steps > 2 {
        if is_peeled {
            further();
        }
        for _ in 2 + u32::from(is_peeled)..steps {
            hint::keep_rolled();
            further();
        }
    }
    let [mut high, low] = sums;
    if P::PLANES > 1 {
        unroll!(TILES, |tile| unroll!(4, |i| high[tile].0[i] += low[tile].0[i]));
    }
    high
}

/// Finishes the oldest group of outputs, which is `done`, and moves the others up by one.
#[inline(always)]
unsafe fn column_pass<P: Pixel, const TILES: usize, const PENDING: usize, const WHOLE: bool>(
    params: &Params,
    lane: u32,
    row_sums: &Sums<TILES>,
    done: &mut Sums<TILES>,
    pending: &mut [Sums<TILES>; PENDING],
) {
    let mut halves = [Halves::default(); TILES];
    unroll!(TILES, |tile| halves[tile] = Halves::of::<P>(row_sums[tile]));
    let add = |sums: &mut Sums<TILES>, group: usize| {
        let band = params.column_bands.add(lane.into()).add(group as u64 * u64::from(WARP));
        let band = band.load_readonly();
        unroll!(TILES, |tile| halves[tile].add_product::<P, WHOLE>(&mut sums[tile], band));
    };
    add(done, 0);
    // Those past the taps' reach stay zero.
    let count = (params.lag_rows / GROUP_ROWS).max(PENDING as u32 / 2 + 1);
    unrolled_up_to::<PENDING>(
        count,
        #[inline(always)]
        |i| {
            let mut move_up = || {
                pending[i] =
                    if i + 1 < PENDING { pending[i + 1] } else { [FragmentC::default(); TILES] };
                add(&mut pending[i], i + 1);
            };
            if i + 1 < PENDING || PENDING == 2 {
                move_up();
            } else {
                once_if(count - i as u32, move_up);
            }
        },
    );
}

/// A tile's row sums, split. Those of integers are scaled to suit `f16`, and are one left matrix
/// with the low halves beside the high ones. Those of floats may be of any size, and are two of `tf32`.
#[derive(Clone, Copy, Default)]
struct Halves([[u32; 4]; 2]);

impl Halves {
    #[inline(always)]
    fn of<P: Pixel>(FragmentC(sums): FragmentC<f32>) -> Self {
        let mut words = [[0; 4]; 2];
        if P::IS_FLOAT {
            unroll!(4, |i| {
                let sum = sums[i / 2 + i % 2 * 2];
                words[0][i] = mma::round_to_tf32(sum).to_bits();
                words[1][i] = (sum - f32::from_bits(words[0][i])).to_bits();
            });
        } else {
            unroll!(2, |column| {
                let [first, second] = [sums[2 * column], sums[2 * column + 1]];
                let high = math::round_pair_f16(first, second);
                let left = |sum: f32, half: u32| sum - math::f16_to_f32(half as u16);
                words[0][column] = high;
                words[0][2 + column] =
                    math::round_pair_f16(left(first, high), left(second, high >> 16));
            });
        }
        Self(words)
    }

    /// The smaller products go first.
    #[inline(always)]
    unsafe fn add_product<P: Pixel, const WHOLE: bool>(
        &self,
        sums: &mut FragmentC<f32>,
        band: [u32; 4],
    ) {
        let (Self([first, second]), high, low) = (*self, [band[0], band[1]], [band[2], band[3]]);
        if P::IS_FLOAT {
            mma::multiply_add_tf32(sums, second, high);
            mma::multiply_add_tf32(sums, first, low);
            mma::multiply_add_tf32(sums, first, high);
        } else {
            let both = FragmentA::<f16>::from_words(first);
            if !WHOLE {
                mma::multiply_add_shallow(sums, both, low[0]);
            }
            mma::multiply_add(sums, both, FragmentB::from_words(high));
        }
    }
}
