//! Two factors on `u8` pixels, where the row's taps are small whole numbers, as in a pyramid.
//!
//! ```text
//! words    |R G B R|G B R G|B R G B|R G B R|G B R G|B R G B|     A quad is 4 elements of an output row.
//! lane 0    1 . . 4 . . 6 . . 4 . . 1                            Each is the dot product of a few words of
//! lane 3                1 . . 4 . . 6 . . 4 . . 1                pixels with its taps, spread among zeros.
//! ```
//!
//! The column's taps slide over those quads as they are made, so no sums pass through shared memory. Quads
//! repeat their *pattern* of taps after as many as there are channels. `Cells::across` is a row's quads.

use super::{
    direct::finish_quad,
    params::{Params, Tables},
    schedule::Block,
    turns::{self, Phases, Turn},
};
use selvedge_kernel::{Shared, block::tile::slide::Quad, hint, math, shared, unroll};

/// A sum that starts from these bits is this float plus that sum, while its size is below 2^22.
const ZERO: f32 = (3 << 22) as f32;

/// It reads so many words for a quad.
struct Dots<const WORDS: usize>;

#[inline(always)]
pub(in crate::correlate) unsafe fn filter<const WORDS: usize>(params: &Params) {
    turns::run(params, Dots::<WORDS>);
}

/// The byte of a tile's row under the first tap of an output element.
#[inline(always)]
fn first_byte(Params { schedule, cells, slides: [_, across], .. }: &Params, element: u32) -> u32 {
    let (pixel, channel) = schedule.tile_channels.split(element);
    cells.lead + pixel * across.stride * schedule.tile_channels.get() + channel
}

impl<const WORDS: usize> Dots<WORDS> {
    /// A word of taps for each word of pixels and each lane.
    #[inline(always)]
    fn pattern(params: &Params, quad: u32) -> Shared<[i32; 4]> {
        let first = shared::base::<u8>().add(params.cells.notes_at).cast::<[i32; 4]>();
        first.add(params.schedule.tile_channels.split(quad).1 * WORDS as u32)
    }
}

impl<const WORDS: usize> Phases for Dots<WORDS> {
    const HAS_SECOND: bool = false;
    const IS_TALL: bool = true;

    #[inline(always)]
    unsafe fn prepare(params: &Params, block: &Block) {
        let (channels, taps) = (&params.schedule.tile_channels, &params.weights.row);
        block.share_out(
            channels.get() * 16 * WORDS as u32,
            0,
            #[inline(always)]
            |index| {
                let (quad, word) = (index / 16 / WORDS as u32, index / 16 % WORDS as u32);
                let byte = (first_byte(params, 4 * quad) & !3) + 4 * word + index % 4;
                let first = first_byte(params, 4 * quad + index / 4 % 4);
                let (tap, between) = channels.split(byte.max(first) - first);
                let mut value = 0;
                if (byte >= first) & (between == 0) & (tap < params.windows[1].taps) {
                    value = math::round_to_i32(taps.load([0; _], 0, [0, tap]) * taps.scale);
                }
                Self::pattern(params, 0).cast::<i8>().add(index).store(value as i8);
            },
        );
    }

    #[inline(always)]
    unsafe fn first(turn: Turn<'_>) {
        let (params, block) = (turn.params, turn.block);
        let Params { load, cells, slides: [slide, _], weights: Tables { column, .. }, .. } = params;
        block.share_out(
            cells.count,
            turn.first_warp(),
            #[inline(always)]
            |cell| {
                let (rows, quad) = cells.across.split(cell);
                if 4 * quad >= block.columns * block.channels {
                    return;
                }
                let (band, group) = cells.down.split(rows);
                let first =
                    load.row(band, 8 * group * slide.stride) + (first_byte(params, 4 * quad) & !3);
                let (mut pattern, mut sums) = ([[0; 4]; WORDS], [[0.0; 4]; 8]);
                let from = Shared::<[i32; 4]>::at(hint::pin(Self::pattern(params, quad).address()));
                unroll!(WORDS, |word| pattern[word] = from.add(word as u32).load());
                slide.run(
                    &mut sums,
                    (
                        [first, load.band_pitch],
                        #[inline(always)]
                        |row| row_sums(Shared::at(row), &pattern),
                    ),
                    ([column.table(0).address(), 16], |tap| [tap.load(); 4]),
                );
                let offset = 4 * quad * params.store.output.element_bytes;
                finish_quad(turn, sums, [band, 4 * quad], 8 * rows, offset.into());
            },
        );
    }
}

#[inline(always)]
unsafe fn row_sums<const WORDS: usize>(pixels: Shared<u32>, pattern: &[[i32; 4]; WORDS]) -> Quad {
    let mut sums = [ZERO.to_bits() as i32; 4];
    unroll!(WORDS, |word| {
        let pixels = pixels.add(word as u32).load();
        unroll!(4, |lane| sums[lane] =
            math::dot_bytes(pixels, pattern[word][lane] as u32, sums[lane]));
    });
    let mut quad = [0.0; 4];
    unroll!(4, |lane| quad[lane] = f32::from_bits(sums[lane] as u32) - ZERO);
    quad
}
