//! Turns pixels into `f16` operands, exactly.

use selvedge_kernel::{ElementType, Plain, Shared, f16, math, mma::FragmentB, unroll};

/// The neighbouring elements that a lane reads at once. A quad of lanes reads a step's 16 in that
/// way, and the bands put their depth in the same order. Only `f16` needs two such runs a lane.
pub const fn run_length(is_f16: bool) -> u32 {
    if is_f16 { 2 } else { 4 }
}

/// An `f16` with this high byte, and a pixel's byte as its low one, is 16 plus the byte over 2^6.
const COARSE: u32 = 0x4c;
/// The same, 256 times smaller.
const FINE: u32 = 0x2c;

/// What the operands are, as a multiple of the pixels.
pub fn pixel_scale(input: ElementType) -> f64 {
    match input {
        ElementType::U8 => 1.0 / f64::from(1 << 6),
        ElementType::U16 => 1.0 / f64::from(1 << 14),
        _ => 1.0,
    }
}

/// A run of elements, as one or two *planes* of `f16` that add up to them.
pub(super) type Planes = [FragmentB<f16>; 2];

/// An element type of the input.
pub(super) trait Pixel: Plain {
    /// How many of the [`Planes`] it needs.
    const PLANES: usize;
    /// Whether it can be NaN or infinite, and spans more magnitudes than two `f16` halves do.
    const IS_FLOAT: bool = false;
    const RUN_BYTES: u32 = run_length(Self::IS_FLOAT) * size_of::<Self>() as u32;
    /// Reads a lane's part of a step, from a multiple of `RUN_BYTES`.
    unsafe fn load_run(from: Shared<u8>) -> Planes;
}

/// Two of a word's bytes, chosen by `selector`, as `f16`s that start from `high_byte`.
///
/// A byte on its own would be an exact subnormal. But tensor cores align a product by its nominal
/// exponent, so dark pixels would lose up to ten bits of their sums.
#[inline(always)]
fn widen(word: u32, selector: u32, high_byte: u32) -> u32 {
    let offset = high_byte << 24 | high_byte << 8;
    math::subtract_pair_f16(math::permute_bytes(word, offset, selector), offset)
}

impl Pixel for u8 {
    const PLANES: usize = 1;

    #[inline(always)]
    unsafe fn load_run(from: Shared<u8>) -> Planes {
        let word = from.cast::<u32>().load();
        [FragmentB::from_words([widen(word, 0x5150, COARSE), widen(word, 0x5352, COARSE)]); 2]
    }
}

impl Pixel for u16 {
    const PLANES: usize = 2;

    #[inline(always)]
    unsafe fn load_run(from: Shared<u8>) -> Planes {
        let [first, second] = from.cast::<[u32; 2]>().load();
        [
            FragmentB::from_words([widen(first, 0x5250, FINE), widen(second, 0x5250, FINE)]),
            FragmentB::from_words([widen(first, 0x5351, COARSE), widen(second, 0x5351, COARSE)]),
        ]
    }
}

impl Pixel for f16 {
    const PLANES: usize = 1;
    const IS_FLOAT: bool = true;

    #[inline(always)]
    unsafe fn load_run(from: Shared<u8>) -> Planes {
        [FragmentB::from_words([from.cast().load(), from.add(16).cast().load()]); 2]
    }
}

/// Reads a run of `u8` pixels of 3 or 4 channels, and parts the channels. Its address is a
/// multiple of 4 or 16.
#[inline(always)]
pub(super) unsafe fn load_channels<const CHANNELS: usize>(from: Shared<u8>) -> [Planes; CHANNELS] {
    let gather = math::permute_bytes;
    // For each channel, the word and the selector of its first two pixels, and of its last two.
    let (low, high) = (0x5150, 0x5352);
    let pairs = if CHANNELS == 3 {
        let word = |i: u32| from.cast::<u32>().add(i).load();
        let (a, b, c) = (word(0), word(1), word(2));
        let (first, last) = (gather(a, b, 0x5241), gather(b, c, 0x6352));
        let third = [(first, high), (c, 0x5350)];
        [[(a, 0x5350), (last, low)], [(first, low), (last, high)], third, third]
    } else {
        let [a, b, c, d] = from.cast::<[u32; 4]>().load();
        let both = |selector: u32, half: u32| {
            [(gather(a, b, selector), half), (gather(c, d, selector), half)]
        };
        [both(0x5140, low), both(0x5140, high), both(0x7362, low), both(0x7362, high)]
    };
    let mut channels = [Planes::default(); CHANNELS];
    unroll!(CHANNELS, |channel| {
        let word = |(word, selector)| widen(word, selector, COARSE);
        channels[channel][0] =
            FragmentB::from_words([word(pairs[channel][0]), word(pairs[channel][1])]);
    });
    channels
}
