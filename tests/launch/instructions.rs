//! The instructions for which Turing has stand-ins. A GPU runs the one or the other, as its pose says,
//! and both must give the bits of one plain reference.

use crate::support;
use fastrand::Rng;
use selvedge::{Geometry, Kernel, bf16, f16};
use selvedge_test_kernels::{
    self as kernels, Params,
    instructions::{COPIES, RESULTS},
};

fn run(kernel: &'static Kernel<Params>, shape: Geometry, input: &[u32], old: &[u32]) -> Vec<u32> {
    let stream = support::stream();
    let [input, mut output] =
        [input, old].map(|words| stream.upload(words, [words.len()]).unwrap());
    let mut launch = stream.launch(kernel);
    let params = Params { input: launch.reads(&input), output: launch.updates(&mut output) };
    // SAFETY: each test gives its kernel the threads and the words that it asks for.
    unsafe { launch.run(shape, &params) }.unwrap();
    stream.download(&output).unwrap()
}

/// At and beside the ties of both 16-bit types, at the ends of their ranges, and among subnormals.
fn hard_floats() -> Vec<u32> {
    let exponents = [0, 1, 101, 102, 103, 112, 113, 127, 142, 143, 254, 255];
    let ties = [0x1000, 0x3000, 0x8000, 0x1_8000, 0x40_0000, 0x7f_8000, 0x7f_f000];
    let fractions =
        ties.into_iter().flat_map(|tie| [tie - 1, tie, tie + 1]).chain([0, 1, 0x7f_ffff]);
    let magnitudes =
        fractions.flat_map(|fraction| exponents.map(|exponent| exponent << 23 | fraction));
    magnitudes.flat_map(|bits: u32| [bits, bits | 1 << 31]).collect()
}

#[test]
fn roundings_and_extremes_are_exact_at_ties_nans_zeros_and_overflow() {
    let (hard, mut rng) = (hard_floats(), Rng::with_seed(75));
    let specials = [0.0, -0.0, 1e-45, -1.0, f32::INFINITY, f32::NAN, -f32::NAN].map(f32::to_bits);
    let mut pairs = Vec::from_iter(specials.iter().flat_map(|&a| specials.map(|b| [a, b])));
    for &bits in &hard {
        let other = hard[rng.usize(..hard.len())];
        pairs.extend([[bits, other], [other, bits]]);
    }
    pairs.resize_with(4096, || [rng.u32(..), rng.u32(..)]);
    let (shape, old) = (Geometry::new([64, 1, 1], 64), vec![0; 4096 * RESULTS]);
    let got = run(&kernels::selftest_round_and_compare, shape, pairs.as_flattened(), &old);

    for (pair, got) in pairs.iter().zip(got.chunks(RESULTS)) {
        let [a, b] = pair.map(f32::from_bits);
        let round = |to_bits: fn(f32) -> u16| {
            [a, b].map(|x| if x.is_nan() { 0x7fff } else { u32::from(to_bits(x)) })
        };
        let brain = round(|x| bf16::from_f32(x).to_bits());
        let half = round(|x| f16::from_f32(x).to_bits());
        let [least, greatest] = match a.total_cmp(&b).is_le() {
            _ if a.is_nan() || b.is_nan() => [0x7fff_ffff; 2],
            true => *pair,
            false => [pair[1], pair[0]],
        };
        let expected =
            [brain[0], brain[0] | brain[1] << 16, half[0] | half[1] << 16, least, greatest];
        assert_eq!(got, expected, "for {pair:08x?}");
    }
}

/// `operands` give the bits of whole numbers from their `ranges`, and `sum` those of a sum.
fn check_product(
    kernel: &'static Kernel<Params>,
    per_word: usize,
    ranges: [std::ops::RangeInclusive<i32>; 2],
    operand: fn(i32) -> u32,
    sum: fn(i32) -> u32,
) {
    let (depth, mut rng) = (8 * per_word, Rng::with_seed(16));
    let [rows, columns] = [(16, &ranges[0]), (8, &ranges[1])]
        .map(|(lines, range)| Vec::from_iter((0..lines * depth).map(|_| rng.i32(range.clone()))));
    let word = |lines: &[i32], line: usize, nth: usize| {
        let terms = lines[line * depth + nth * per_word..][..per_word].iter().enumerate();
        terms.map(|(i, &term)| operand(term) << (i * 32 / per_word)).sum::<u32>()
    };
    let (mut left, mut right, mut old, mut expected) = (vec![], vec![], vec![], vec![]);
    for (g, t) in (0..32).map(|lane| (lane / 4, lane % 4)) {
        left.extend(
            [(g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4)].map(|(y, x)| word(&rows, y, x)),
        );
        right.extend([t, t + 4].map(|nth| word(&columns, g, nth)));
        for (y, x) in [(g, 2 * t), (g, 2 * t + 1), (g + 8, 2 * t), (g + 8, 2 * t + 1)] {
            let dot: i32 = (0..depth).map(|k| rows[y * depth + k] * columns[x * depth + k]).sum();
            let before = rng.i32(-999..999);
            old.push(sum(before));
            expected.push(sum(before + dot));
        }
    }
    assert_eq!(run(kernel, Geometry::new([1; 3], 32), &[left, right].concat(), &old), expected);
}

#[test]
fn each_matrix_product_is_exact_on_whole_numbers() {
    let (bytes, floats) = ([0..=255, -128..=127], || [-255..=255, -255..=255]);
    check_product(&kernels::selftest_multiply_u8, 4, bytes, |x| (x as u8).into(), |x| x as u32);
    let single = |x| (x as f32).to_bits();
    let half = |x| f16::from_f32(x as f32).to_bits().into();
    check_product(&kernels::selftest_multiply_f16, 2, floats(), half, single);
    check_product(
        &kernels::selftest_multiply_bf16,
        2,
        floats(),
        |x| (x as f32).to_bits() >> 16,
        single,
    );
}

#[test]
fn each_copy_into_shared_memory_moves_its_own_bytes_or_zeros() {
    let shape = Geometry::new([1; 3], 1).shared(16 * COPIES as u32);
    let copies = [&kernels::selftest_copy_4, &kernels::selftest_copy_8, &kernels::selftest_copy_16];
    for (kernel, words) in copies.into_iter().zip([1, 2, 4]) {
        let input = [11, 22, 33, 44];
        let expected = [input, input, input, [0; 4]].map(|mut vector| {
            vector[words..].fill(u32::MAX);
            vector
        });
        assert_eq!(run(kernel, shape, &input, &[7; 4 * COPIES]), expected.as_flattened());
    }
}
