//! The end of a last pass: points become pixels.

use super::{
    complex::Complex,
    lane::{self, Destination, Lane, Points, map},
    params::{Pair, Params},
    policy::THREAD_POINTS,
};
use selvedge_kernel::{
    ElementType::{self, F16, F32, I16, U8},
    block::tile::Linear,
    hint, math,
};

/// Where a thread's outputs go.
#[inline(always)]
pub(super) fn destination(params: &Params, pair: &Pair, lane: &Lane) -> Destination {
    let Params { target, tiles, pass, .. } = params;
    let [start, first_line] = pass.orient(pair.corner);
    let [along, across] = params.target_strides;
    let place =
        (start + i64::from(lane.rank)) * along + (first_line + i64::from(lane.line)) * across;
    let plane = target.image(pair.image).add(u64::from(pair.channel) * params.output.size() as u64);
    let count = |part: u32| lane.count(pass.orient(tiles.outputs(tiles.corner(pair, part))));
    Destination { first: plane.offset(place), counts: [count(0), count(1)] }
}

/// The real tile and then the imaginary one, in a loop that stays rolled.
#[inline(always)]
pub(super) unsafe fn pixels(params: &Params, to: Destination, lane: &Lane, mut points: Points) {
    let step = params.target_strides[0] << lane.rank_bits;
    let (mut first, mut count, mut gain) = (to.first, to.counts[0], params.gain);
    for _ in 0..hint::pin(2) {
        hint::keep_rolled();
        let values = map(points, |point| Linear { gain, delta: params.delta }.apply(point.re));
        let elements = narrow(params.output, values);
        match params.output {
            U8 => lane::store(lane::walk(first, step), count, map(elements, |bits| bits as u8)),
            F32 => lane::store(lane::walk(first.cast(), step), count, elements),
            // The other outputs have two bytes.
            _ => lane::store(
                lane::walk(first.cast(), step),
                count,
                map(elements, |bits| bits as u16),
            ),
        }
        // Without the pins, the compiler would peel off the first round.
        let pin = |value: f32| f32::from_bits(hint::pin(value.to_bits()));
        points = map(points, |point| {
            let im = pin(point.im);
            Complex { re: im, im }
        });
        first = first.offset(params.partner_bytes);
        (count, gain) = (hint::pin(to.counts[1]), gain * params.imaginary_sign);
    }
}

/// To elements in the low bits of words.
#[inline(always)]
fn narrow(output: ElementType, values: [f32; THREAD_POINTS]) -> [u32; THREAD_POINTS] {
    if output == F32 {
        map(values, f32::to_bits)
    } else if output == F16 {
        map(values, |value| math::round_pair_f16(value, value))
    } else {
        // Adding 1.5 * 2^23 rounds half to even, and leaves the integer in the low bits.
        let least = if output == I16 { -32768.0 } else { 0.0 };
        let most = least + if output == U8 { 255.0 } else { 65535.0 };
        map(values, |value| (value.max(least).min(most) + 12_582_912.0).to_bits())
    }
}
