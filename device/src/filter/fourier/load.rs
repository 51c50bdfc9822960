//! The start of a first pass: pixels become points.

use super::{
    complex::Complex,
    lane::{self, Lane, Points, map},
    params::{Pair, Params},
    policy::{THREAD_POINTS, THREADS},
    storage::Storage,
};
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16},
    Global, Shared, card, hint, math, thread, unroll,
};

/// It uses shared memory, and needs a barrier before anything else does.
#[inline(always)]
pub(super) unsafe fn pixels(params: &Params, pair: &Pair, lane: &Lane) -> Points {
    // All the arithmetic on positions comes first, while the registers are free.
    let (mut runs, mut has_border) = ([Run { first: Global::at(0), inside: 0 }; 2], false);
    // These hold the pixels' words, which are points already only for `f32`.
    let mut words = Points::default();
    for part in 0..hint::pin(2) {
        hint::keep_rolled();
        runs = [runs[1], locate(params, pair, lane, part, &mut has_border)];
        if card::is_turing() {
            unroll!(THREAD_POINTS, |i| words[i] = Complex { re: words[i].im, im: 0.0 });
            if core::mem::take(&mut has_border) {
                unroll!(THREAD_POINTS, |i| words[i].im = border_words(i as u32).load());
            }
        }
    }
    if has_border {
        unroll!(THREAD_POINTS, |i| words[i] = border_words(i as u32).load());
    }
    let Params { source, pass, .. } = params;
    let step =
        pass.orient([source.images.row_stride, source.pixel_bytes.into()])[0] << lane.rank_bits;
    runs[0].read(step, |i, word| words[i].re = f32::from_bits(word));
    runs[1].read(step, |i, word| words[i].im = f32::from_bits(word));
    if params.input == F32 {
        return words;
    }
    let (mut shift, step_bits) = (bits(runs[0].first.address()), hint::pin(bits(step as u64)));
    for _ in 0..hint::pin(2) {
        hint::keep_rolled();
        let mut elements = [0; THREAD_POINTS];
        unroll!(THREAD_POINTS, |i| {
            elements[i] = math::funnel_right(words[i].re.to_bits(), 0, shift);
            shift = shift.wrapping_add(step_bits);
        });
        let values = widen(params.input, elements);
        unroll!(THREAD_POINTS, |i| words[i] = Complex { re: words[i].im, im: values[i] });
        shift = hint::pin(bits(runs[1].first.address()));
    }
    words
}

/// A thread's pixels of one tile.
#[derive(Clone, Copy)]
struct Run {
    first: Global<u8>,
    /// A bit for each that is read from the image.
    inside: u32,
}

impl Run {
    #[inline(always)]
    unsafe fn read(self, step: i64, mut keep: impl FnMut(usize, u32)) {
        let mut next = lane::walk(self.first, step);
        unroll!(THREAD_POINTS, |i| {
            let at = next();
            if self.inside >> i & 1 == 1 {
                keep(i, word(at));
            }
        });
    }
}

/// A loop cannot index registers, so the border's pixels go through shared memory. A `T` is a
/// point, or on Turing the part of one that is being located.
#[inline(always)]
fn border_words<T>(i: u32) -> Shared<T> {
    Storage::new(card::is_turing()).points().cast::<T>().add(i * THREADS + thread::index())
}

/// An element of any size is read with the aligned word that holds it.
#[inline(always)]
unsafe fn word(at: Global<u8>) -> u32 {
    Global::<u32>::at(at.address() & !3).load_readonly()
}

/// An address or a distance in bits. Modulo 32, that places an element in its word.
#[inline(always)]
fn bits(bytes: u64) -> u32 {
    (bytes as u32) << 3
}

/// Finds the run in the real tile for a `part` of 0, or in the imaginary one for 1, and fetches its
/// border's pixels. Those on which no output depends are left as zeros, so that they add no error.
#[inline(always)]
unsafe fn locate(
    params: &Params,
    pair: &Pair,
    lane: &Lane,
    part: u32,
    has_border: &mut bool,
) -> Run {
    let Params { source, tiles, pass, .. } = params;
    let corner = tiles.corner(pair, part);
    let [rows, columns] = tiles.outputs(corner);
    let extent = pass.orient([rows + tiles.halo[0], columns + tiles.halo[1]]);
    let needed = if rows.min(columns) == 0 { 0 } else { first_bits(lane.count(extent)) };

    let [start, first_line] =
        pass.orient([corner[0] - i64::from(tiles.reach[0]), corner[1] - i64::from(tiles.reach[1])]);
    let [len, lines] = pass.orient([source.height, source.width]);
    let line = source.border.resolve(first_line + i64::from(lane.line), lines);
    let before =
        |edge: i64| first_bits(lane.before((edge - start).min(extent[0].into()).max(0) as u32));
    let inside = if line.is_some() { needed & before(len) & !before(0) } else { 0 };

    let [stride, line_stride] = pass.orient([source.images.row_stride, source.pixel_bytes.into()]);
    let channel_byte = pair.channel * params.input.size() as u32;
    let at = source
        .images
        .image(pair.image)
        .offset(line.unwrap_or(0) * line_stride + i64::from(channel_byte));
    let own = start + i64::from(lane.rank);
    let run = Run { first: at.offset(own * stride), inside };

    let mut left = needed & !inside;
    if left != 0 && !core::mem::replace(has_border, true) {
        for group in 0..hint::pin(THREAD_POINTS as u32 / 4) {
            hint::keep_rolled();
            unroll!(4, |i| match card::is_turing() {
                true => border_words(4 * group + i as u32).store(0u32),
                false => border_words(4 * group + i as u32).store(Complex::default()),
            });
        }
    }
    while left != 0 {
        let i = left.trailing_zeros();
        let position = own + i64::from(i << lane.rank_bits);
        let supplier = line.and(source.border.resolve(position, len));
        let element = match supplier.map(|position| at.offset(position * stride)) {
            Some(at) => word(at) >> (bits(at.address()) % 32),
            None => source.constant_at(channel_byte),
        };
        // It goes to the place in the word that a pixel at `position` would have.
        let shift = bits(at.offset(position * stride).address()) % 32;
        let place = match card::is_turing() {
            true => border_words(i),
            false => border_words::<Complex>(i).cast().add(part),
        };
        place.store(element << shift);
        left &= left - 1;
    }
    run
}

/// From the elements of one or two bytes in the low bits of `words`.
#[inline(always)]
fn widen(input: ElementType, words: [u32; THREAD_POINTS]) -> [f32; THREAD_POINTS] {
    if input == F16 {
        return map(words, |word| math::f16_to_f32(word as u16));
    }
    // An unsigned number in the low bits of 2^23 adds itself to it. Flipping the sign bit makes a
    // signed one unsigned, and 32768 larger.
    let bias: f32 = if input == I16 { 8_388_608.0 + 32768.0 } else { 8_388_608.0 };
    let mask = first_bits(8 * input.size() as u32);
    map(words, |word| f32::from_bits(word & mask ^ bias.to_bits()) - bias)
}

/// The lowest `count` bits, of at most 32.
#[inline(always)]
fn first_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}
