//! Tensor-core matrix products.

use crate::engine;
use std::{array, panic::Location};

/// Adds the product of a 16x32 `u8` matrix and a 32x8 `i8` matrix to 16x8 wrapping `i32` sums.
///
/// With `g = lane / 4` and `t = lane % 4`, and four consecutive `k` to a word:
/// - `a[i]` holds row `g + 8 * (i % 2)` from `k = 4 * t + 16 * (i / 2)`;
/// - `b[i]` holds column `g` from `k = 4 * t + 16 * i`;
/// - `sums[i]` is row `g + 8 * (i / 2)`, column `2 * t + i % 2`.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[track_caller]
pub unsafe fn m16n8k32_u8_s8(sums: &mut [i32; 4], a: [u32; 4], b: [u32; 2]) {
    let operands = [a[0], a[1], a[2], a[3], b[0], b[1]];
    let products = engine::collective(Location::caller(), &operands, multiply_u8_s8);
    for (sum, product) in sums.iter_mut().zip(products) {
        *sum = sum.wrapping_add(product as i32);
    }
}

fn multiply_u8_s8(lanes: &engine::Operands) -> engine::Results {
    let byte =
        |g: usize, word: usize, k: usize| (lanes[4 * g + k / 4 % 4][word] >> (k % 4 * 8)) as u8;
    let a: [[i16; 32]; 16] =
        array::from_fn(|row| array::from_fn(|k| byte(row % 8, row / 8 + k / 16 * 2, k).into()));
    let b: [[i16; 32]; 8] =
        array::from_fn(|column| array::from_fn(|k| (byte(column, 4 + k / 16, k) as i8).into()));
    array::from_fn(|lane| {
        array::from_fn(|i| {
            let (row, column) = (&a[lane / 4 + i / 2 * 8], &b[lane % 4 * 2 + i % 2]);
            let terms = row.iter().zip(column).map(|(&a, &b)| i32::from(a) * i32::from(b));
            terms.fold(0, i32::wrapping_add) as u32
        })
    })
}

/// Adds the product of a 16x16 and a 16x8 matrix of `f16`. A GPU may round the sums' last bits
/// otherwise.
///
/// With `g = lane / 4` and `t = lane % 4`, and two consecutive `k` to a word:
/// - `a[i]` holds row `g + 8 * (i % 2)` from `k = 2 * t + 8 * (i / 2)`;
/// - `b[i]` holds column `g` from `k = 2 * t + 8 * i`;
/// - sum `i` is row `g + 8 * (i / 2)`, column `2 * t + i % 2`.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[track_caller]
pub unsafe fn m16n8k16_f16(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    add_float_product(sums, a, b, |lanes| multiply_halves(lanes, super::math::f16_to_f32))
}

/// As [`m16n8k16_f16`], for the first half of its depth.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[track_caller]
pub unsafe fn m16n8k8_f16(sums: &mut [f32; 4], a: [u32; 2], b: u32) {
    m16n8k16_f16(sums, [a[0], a[1], 0, 0], [b, 0]);
}

/// As [`m16n8k16_f16`], for `bf16`.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[track_caller]
pub unsafe fn m16n8k16_bf16(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    add_float_product(sums, a, b, |lanes| multiply_halves(lanes, super::math::bf16_to_f32))
}

/// Adds the product of a 16x8 and an 8x8 matrix of `tf32`: the top 19 bits of an `f32`.
///
/// `a[i]` is row `g + 8 * (i % 2)` at `k = t + 4 * (i / 2)`, and `b[i]` is column `g` at `k = t + 4 * i`.
///
/// # Safety
/// Every lane of the warp reaches the same call.
#[track_caller]
pub unsafe fn m16n8k8_tf32(sums: &mut [f32; 4], a: [u32; 4], b: [u32; 2]) {
    engine::require((8, 0), "multiply_add_tf32");
    add_float_product(sums, a, b, |lanes| {
        multiply_floats::<8>(|g, word, k| f32::from_bits(lanes[4 * g + k % 4][word] & !0x1fff))
    })
}

#[track_caller]
unsafe fn add_float_product(
    sums: &mut [f32; 4],
    a: [u32; 4],
    b: [u32; 2],
    multiply: engine::Collective,
) {
    let operands = [a[0], a[1], a[2], a[3], b[0], b[1]];
    let products = engine::collective(Location::caller(), &operands, multiply);
    for (sum, product) in sums.iter_mut().zip(products) {
        *sum += f32::from_bits(product);
    }
}

fn multiply_halves(lanes: &engine::Operands, widen: fn(u16) -> f32) -> engine::Results {
    multiply_floats::<16>(|g, word, k| {
        widen((lanes[4 * g + k / 2 % 4][word] >> (k % 2 * 16)) as u16)
    })
}

/// `term` reads element `k` of the depth, from a word of the lanes in quad `g`.
fn multiply_floats<const DEPTH: usize>(
    term: impl Fn(usize, usize, usize) -> f32,
) -> engine::Results {
    let half = |k: usize| k / (DEPTH / 2);
    let a: [[f64; DEPTH]; 16] =
        array::from_fn(|row| array::from_fn(|k| term(row % 8, row / 8 + half(k) * 2, k).into()));
    let b: [[f64; DEPTH]; 8] =
        array::from_fn(|column| array::from_fn(|k| term(column, 4 + half(k), k).into()));
    array::from_fn(|lane| {
        array::from_fn(|i| {
            let (row, column) = (&a[lane / 4 + i / 2 * 8], &b[lane % 4 * 2 + i % 2]);
            (row.iter().zip(column).fold(0.0, |sum, (a, b)| sum + a * b) as f32).to_bits()
        })
    })
}
