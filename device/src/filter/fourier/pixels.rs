//! The two ends: pixels become points, and points become pixels. Each goes over the real tile and then
//! the imaginary one, in a loop that stays rolled.

use super::{
    complex::Complex,
    lane::{self, Destination, Lane, Points},
    params::{Pair, Params},
    policy::{THREAD_POINTS, THREADS},
    transform::Storage,
};
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16},
    Global, hint, math, thread, unroll,
};

type Values = [f32; THREAD_POINTS];

/// It uses shared memory, and needs a barrier before anything else does.
#[inline(always)]
pub(super) unsafe fn load(params: &Params, pair: &Pair, lane: &Lane) -> Points {
    let mut points = Points::default();
    for part in 0..hint::pin(2) {
        hint::keep_rolled();
        let values = load_part(params, pair, lane, part);
        unroll!(THREAD_POINTS, |i| points[i] = Complex { re: points[i].im, im: values[i] });
    }
    points
}

/// Pixels on which no output depends are left as zeros, so that they add no error.
#[inline(always)]
unsafe fn load_part(params: &Params, pair: &Pair, lane: &Lane, part: u32) -> Values {
    let Params { source, tiles, pass, .. } = params;
    let (corner, size) = (tiles.corner(pair, part), params.input.size());
    let [rows, columns] = tiles.outputs(corner);
    let extent = pass.orient([rows + tiles.halo[0], columns + tiles.halo[1]]);
    let needed = if rows.min(columns) == 0 { 0 } else { first_bits(lane.count(extent)) };

    let [start, first_line] =
        pass.orient([corner[0] - i64::from(tiles.reach[0]), corner[1] - i64::from(tiles.reach[1])]);
    let [len, lines] = pass.orient([source.height, source.width]);
    let [stride, line_stride] = pass.orient([source.images.row_stride, source.pixel_bytes.into()]);
    let plane = source.images.image(pair.image).add(u64::from(pair.channel) * size as u64);
    let line = source.border.resolve(first_line + i64::from(lane.line), lines);
    let before =
        |edge: i64| first_bits(lane.before((edge - start).min(extent[0].into()).max(0) as u32));
    let inside = if line.is_some() { needed & before(len) & !before(0) } else { 0 };
    let (first, at) = (start + i64::from(lane.rank), plane.offset(line.unwrap_or(0) * line_stride));

    // An element of any size is read with the aligned word that holds it.
    let word = |at: Global<u8>| Global::<u32>::at(at.address() & !3).load_readonly();
    let (own, step) = (at.offset(first * stride), stride << lane.rank_bits);
    let shift = |i: u32| (own.address() as u32).wrapping_add(i.wrapping_mul(step as u32)) << 3;

    let mut words = [0; THREAD_POINTS];
    let outside = needed & !inside;
    if outside != 0 {
        // A loop cannot index registers, so these go through shared memory.
        let detour = Storage::new().points().cast::<u32>().add(thread::index());
        let mut left = outside;
        while left != 0 {
            let i = left.trailing_zeros();
            let position = source.border.resolve(first + i64::from(i << lane.rank_bits), len);
            let element = match line.and(position).map(|position| at.offset(position * stride)) {
                Some(at) => word(at) >> (at.address() % 4 * 8),
                None => constant(source.constant, pair.channel * size as u32),
            };
            detour.add(i * THREADS).store(element << (shift(i) % 32));
            left &= left - 1;
        }
        unroll!(THREAD_POINTS, |i| if outside >> i & 1 == 1 {
            words[i] = detour.add(i as u32 * THREADS).load();
        });
    }
    let mut next = lane::walk(own, step);
    unroll!(THREAD_POINTS, |i| {
        let at = next();
        if inside >> i & 1 == 1 {
            words[i] = word(at);
        }
    });
    if params.input == F32 {
        return convert(words, f32::from_bits);
    }
    unroll!(THREAD_POINTS, |i| words[i] = math::funnel_right(words[i], 0, shift(i as u32)));
    widen(params.input, words)
}

/// The bytes of a constant border's pixel, from `byte` on.
#[inline(always)]
fn constant([low, high]: [u64; 2], byte: u32) -> u32 {
    (if byte < 8 { low } else { high } >> (byte % 8 * 8)) as u32
}

/// From the elements of one or two bytes in the low bits of `words`.
#[inline(always)]
fn widen(input: ElementType, words: [u32; THREAD_POINTS]) -> Values {
    if input == F16 {
        return convert(words, |word| math::f16_to_f32(word as u16));
    }
    // An unsigned number in the low bits of 2^23 adds itself to it. Flipping the sign bit makes a
    // signed one unsigned, and 32768 larger.
    let bias: f32 = if input == I16 { 8_388_608.0 + 32768.0 } else { 8_388_608.0 };
    let mask = first_bits(8 * input.size() as u32);
    convert(words, |word| f32::from_bits(word & mask ^ bias.to_bits()) - bias)
}

/// Where a thread's outputs go.
#[inline(always)]
pub(super) fn destination(params: &Params, pair: &Pair, lane: &Lane) -> Destination {
    let Params { target, tiles, pass, .. } = params;
    let [start, first_line] = pass.orient(pair.corner);
    let place = [start + i64::from(lane.rank), first_line + i64::from(lane.line)];
    let plane = target.image(pair.image).add(u64::from(pair.channel) * params.output.size() as u64);
    let count = |part: u32| lane.count(pass.orient(tiles.outputs(tiles.corner(pair, part))));
    Destination { first: plane.offset(target_offset(params, place)), counts: [count(0), count(1)] }
}

/// The bytes in an oriented distance.
#[inline(always)]
fn target_offset(params: &Params, [along, across]: [i64; 2]) -> i64 {
    let pixel_bytes = params.output.size() as u32 * params.tiles.channels;
    let strides = params.pass.orient([params.target.row_stride, pixel_bytes.into()]);
    along * strides[0] + across * strides[1]
}

#[inline(always)]
pub(super) unsafe fn store(params: &Params, to: Destination, lane: &Lane, mut points: Points) {
    let step = target_offset(params, [1 << lane.rank_bits, 0]);
    let [along, across] = params.pass.orient(params.tiles.partner);
    let (mut first, mut count, mut gain) = (to.first, to.counts[0], params.gain);
    for _ in 0..hint::pin(2) {
        hint::keep_rolled();
        let values = convert(points, |point| math::fma(point.re, gain, params.delta));
        let elements = narrow(params.output, values);
        match params.output.size() {
            1 => lane::store(lane::walk(first, step), count, convert(elements, |bits| bits as u8)),
            2 => lane::store(
                lane::walk(first.cast(), step),
                count,
                convert(elements, |bits| bits as u16),
            ),
            _ => lane::store(lane::walk(first.cast(), step), count, elements),
        }
        // Without the pins, the compiler would peel off the first round.
        let pin = |value: f32| f32::from_bits(hint::pin(value.to_bits()));
        points = convert(points, |point| {
            let im = pin(point.im);
            Complex { re: im, im }
        });
        first = first.offset(target_offset(params, [along.into(), across.into()]));
        (count, gain) = (hint::pin(to.counts[1]), gain * params.imaginary_sign);
    }
}

/// To elements in the low bits of words.
#[inline(always)]
fn narrow(output: ElementType, values: Values) -> [u32; THREAD_POINTS] {
    if output == F32 {
        convert(values, f32::to_bits)
    } else if output == F16 {
        convert(values, |value| math::round_pair_f16(value, value))
    } else {
        // Adding 1.5 * 2^23 rounds half to even, and leaves the integer in the low bits.
        let bits = 8 * output.size() as u32;
        let least = if output == I16 { -32768.0 } else { 0.0 };
        let most = least + first_bits(bits) as f32;
        convert(values, |value| (value.max(least).min(most) + 12_582_912.0).to_bits())
    }
}

/// An array's `map`, but certain to be unrolled.
#[inline(always)]
fn convert<T: Copy, U: Copy + Default>(
    values: [T; THREAD_POINTS],
    each: impl Fn(T) -> U,
) -> [U; THREAD_POINTS] {
    let mut results = [U::default(); THREAD_POINTS];
    unroll!(THREAD_POINTS, |i| results[i] = each(values[i]));
    results
}

/// The lowest `count` bits, of at most 32.
#[inline(always)]
fn first_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}
