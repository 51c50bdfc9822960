//! Casts, against a reference that rounds exact numbers by their definition.

use super::layouts::{Window, assert_holds, assert_one_launch, random_shape};
use crate::support;
use fastrand::Rng;
use selvedge::{Element, Error, Stream, Tensor, bf16, f16};
use std::ops::Range;

/// Any element, exactly.
#[derive(Clone, Copy, Debug)]
enum Exact {
    Integer(i64),
    Float(f64),
}

trait Reference: Element + bytemuck::Pod {
    fn exact(self) -> Exact;
    fn nearest(value: Exact) -> Self;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Reference for $type {
            fn exact(self) -> Exact {
                Exact::Integer(self.into())
            }

            fn nearest(value: Exact) -> Self {
                match value {
                    Exact::Integer(value) => value.clamp(Self::MIN.into(), Self::MAX.into()) as Self,
                    Exact::Float(value) => value.round_ties_even() as Self,
                }
            }
        }
    )*};
}
integers!(u8 i8 u16 i16 u32 i32 i64);

/// The nearest number with `digits` significant bits and none below `2^lowest`.
fn round(value: Exact, digits: i32, lowest: i32) -> f64 {
    match value {
        Exact::Float(value) if !value.is_finite() => value,
        Exact::Float(value) => {
            let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
            let unit = 2f64.powi((exponent + 1 - digits).max(lowest));
            (value / unit).round_ties_even() * unit
        }
        Exact::Integer(value) => {
            let unit = 1i128 << (64 - value.unsigned_abs().leading_zeros() as i32 - digits).max(0);
            let (below, rest) =
                (i128::from(value).div_euclid(unit), i128::from(value).rem_euclid(unit));
            let up = 2 * rest > unit || (2 * rest == unit && below % 2 != 0);
            ((below + i128::from(up)) * unit) as f64
        }
    }
}

macro_rules! floats {
    ($($type:ty: $nearest:expr,)*) => {$(
        impl Reference for $type {
            fn exact(self) -> Exact {
                Exact::Float(self.into())
            }

            fn nearest(value: Exact) -> Self {
                $nearest(value)
            }
        }
    )*};
}
floats! {
    f16: |value| f16::from_f32(round(value, 11, -24) as f32),
    bf16: |value| bf16::from_f32(round(value, 8, -133) as f32),
    f32: |value| round(value, 24, -149) as f32,
    f64: |value| match value { Exact::Float(value) => value, Exact::Integer(_) => round(value, 53, 0) },
}

/// Random bits, the ends of every range, and numbers on and just beside ties at every precision.
fn samples<T: Reference>(rng: &mut Rng) -> Vec<T> {
    let special = [0.0, 0.5, 1.5, 2.5, 254.5, 65519.99, 65520.0, 1e300, f64::INFINITY, f64::NAN];
    let mut exact = Vec::from_iter(special.into_iter().flat_map(|x| [x, -x]).map(Exact::Float));
    for _ in 0..100 {
        let digits = [1, 8, 11, 24, 53][rng.usize(..5)];
        let tie = (1 << digits | rng.i64(..) & ((1 << digits) - 1) | 1) * [1, -1][rng.usize(..2)];
        let (integer, power) = (tie << rng.u32(..63 - digits), 1i64 << rng.u32(..63));
        let exponent = [rng.i32(-40..10), rng.i32(-170..130), -1][rng.usize(..3)];
        let float = tie as f64 * 2f64.powi(exponent);
        exact.extend(
            [integer - 1, integer, integer + 1, power, power - 1, -power].map(Exact::Integer),
        );
        exact.extend([float.next_down(), float, float.next_up()].map(Exact::Float));
    }
    let random = (0..101)
        .map(|_| bytemuck::pod_read_unaligned(&rng.u64(..).to_le_bytes()[..size_of::<T>()]));
    exact.into_iter().map(T::nearest).chain(random).collect()
}

fn check_pair<T: Reference, U: Reference>(stream: &Stream, values: &[T], tensor: &Tensor<T>) {
    // Aligned, in quads; transposed, in tiles; and unaligned and too few for tiles, singly.
    let (len, quads) = (values.len(), values.len() / 4 * 4);
    let part = |range: Range<usize>, kernel| {
        (tensor.view().narrow(0, range.clone()).unwrap(), Vec::from_iter(range), kernel)
    };
    let pairs = tensor.view().subview(1, [len / 2, 2]).unwrap().transpose(0, 1).unwrap();
    let tiles = (pairs, (1..len).step_by(2).chain((2..len).step_by(2)).collect(), "_tiles");
    let singles = (1..len).step_by(300).map(|first| part(first..len.min(first + 300), "_singles"));
    for (view, positions, kernel) in [part(0..quads, "_quads"), tiles].into_iter().chain(singles) {
        if T::TYPE != U::TYPE {
            assert_one_launch(stream, kernel, |stream| stream.cast::<U, _>(view).map(drop));
        }
        let cast: Tensor<U> = stream.cast(view).unwrap();
        for (value, got) in
            positions.iter().map(|&at| values[at]).zip(stream.download(&cast).unwrap())
        {
            let want = U::nearest(value.exact());
            let both_nan = [got, want].iter().all(|x| x.partial_cmp(x).is_none());
            let same = both_nan || bytemuck::bytes_of(&got) == bytemuck::bytes_of(&want);
            assert!(same, "{value:?} of {} gave {got:?} of {}, not {want:?}", T::TYPE, U::TYPE);
        }
    }
}

#[test]
fn every_pair_of_types_rounds_once() {
    fn check_from<T: Reference>(stream: &Stream, rng: &mut Rng) {
        let values = samples::<T>(rng);
        let tensor = stream.upload(&values, [values.len()]).unwrap();
        macro_rules! targets {
            ($($type:ty)*) => { $(check_pair::<T, $type>(stream, &values, &tensor);)* };
        }
        targets!(u8 i8 u16 i16 u32 i32 i64 f16 bf16 f32 f64);
    }
    support::for_seeds(2, |stream, rng| {
        macro_rules! sources {
            ($($type:ty)*) => { $(check_from::<$type>(stream, rng);)* };
        }
        sources!(u8 i8 u16 i16 u32 i32 i64 f16 bf16 f32 f64);
    });
}

#[test]
fn a_value_just_above_a_tie_rounds_up() {
    let stream = support::stream();
    let double = stream.upload(&[(1.0 + 2f64.powi(-11)).next_up()], [1]).unwrap();
    let half: Tensor<f16> = stream.cast(&double).unwrap();
    assert_eq!(stream.download(&half).unwrap(), [f16::from_bits(0x3c01)]);
    let long = stream.upload(&[(1i64 << 62) + (1 << 54) + 1], [1]).unwrap();
    let brain: Tensor<bf16> = stream.cast(&long).unwrap();
    assert_eq!(stream.download(&brain).unwrap(), [bf16::from_bits(0x5e81)]);
}

fn check_layouts<T: Reference, U: Reference>(
    stream: &Stream,
    rng: &mut Rng,
    from: &Window,
    to: &Window,
) {
    let (mut source, mut array) =
        from.parents(stream, || T::nearest(Exact::Integer(rng.i64(-300..300))));
    let (mut target, mut expected) = to.parents(stream, || U::nearest(Exact::Integer(77)));
    stream.cast_into(from.of_tensor(&mut source), to.of_tensor(&mut target)).unwrap();
    to.of_array(&mut expected).assign(&from.of_array(&mut array).mapv(|x| U::nearest(x.exact())));
    assert_holds(stream, &target, &expected);
}

#[test]
fn casts_between_random_layouts_match_ndarray() {
    support::for_seeds(40, |stream, rng| {
        let shape = random_shape(rng, 6000);
        let (from, to) = (Window::random(&shape, rng), Window::random(&shape, rng));
        check_layouts::<u8, f32>(stream, rng, &from, &to);
        check_layouts::<f64, i16>(stream, rng, &from, &to);
        check_layouts::<i32, i8>(stream, rng, &from, &to);
        check_layouts::<i16, i64>(stream, rng, &from, &to);
    });
}

fn check_tiled<T: Reference, U: Reference>(
    stream: &Stream,
    rng: &mut Rng,
    from: &Window,
    to: &Window,
) {
    check_layouts::<T, U>(stream, rng, from, to);
    let mut source = from.parents(stream, T::zeroed).0;
    let mut target = to.parents(stream, U::zeroed).0;
    assert_one_launch(stream, "convert_tiles", |stream| {
        stream.cast_into(from.of_tensor(&mut source), to.of_tensor(&mut target))
    });
}

/// Widening and narrowing, with each kernel.
fn check_tiled_types(stream: &Stream, rng: &mut Rng, from: &Window, to: &Window) {
    check_tiled::<u8, f16>(stream, rng, from, to);
    check_tiled::<i8, f32>(stream, rng, from, to);
    check_tiled::<f32, u8>(stream, rng, from, to);
    check_tiled::<f64, i8>(stream, rng, from, to);
    check_tiled::<i32, bf16>(stream, rng, from, to);
    check_tiled::<i64, u32>(stream, rng, from, to);
    check_tiled::<u8, f64>(stream, rng, from, to);
}

#[test]
fn images_change_type_and_layout_in_one_launch() {
    let mut channels = [2, 3, 3, 4, 5, 7, 8, 17, 32, 70].into_iter();
    support::for_seeds(10, |stream, rng| {
        let channels = channels.next().unwrap();
        let shape = [channels, 3, (4000 / channels + rng.usize(..40)) | 1];
        let (mut planar, mut pixels) = (Window::dense(&shape), Window::ordered(&shape, &[2, 0, 1]));
        match rng.u8(..3) {
            0 => planar = planar.pitched(2, rng.usize(1..9)),
            1 => pixels = pixels.pitched(1, rng.usize(1..9)),
            _ => {}
        }
        check_tiled_types(stream, rng, &pixels, &planar);
        check_tiled_types(stream, rng, &planar, &pixels);
    });
}

#[test]
fn transposes_of_many_tiles_change_type_in_one_launch() {
    let cases: [(&[usize], &[usize]); 5] = [
        (&[272, 144], &[1, 0]),
        (&[259, 131], &[1, 0]),
        (&[3, 1, 7001], &[2, 0, 1]),
        (&[101, 50, 3], &[1, 0, 2]),
        (&[141, 37, 4], &[1, 0, 2]),
    ];
    let mut cases = cases.iter();
    support::for_seeds(5, |stream, rng| {
        let (shape, order) = cases.next().unwrap();
        let (dense, permuted) = (Window::dense(shape), Window::ordered(shape, order));
        check_tiled_types(stream, rng, &dense, &permuted);
        check_tiled_types(stream, rng, &permuted, &dense);
    });
}

#[test]
fn the_longest_columns_that_one_tile_joins_keep_their_order() {
    let (stream, shape) = (support::stream(), [2, 8191]);
    let (pixels, planes) = (Window::ordered(&shape, &[1, 0]), Window::dense(&shape));
    check_tiled::<u8, i8>(&stream, &mut Rng::with_seed(1), &pixels, &planes);
}

#[test]
fn channels_are_swapped_and_cast_in_one_launch() {
    support::for_seeds(4, |stream, rng| {
        let shape = [2, rng.usize(500..900), 3];
        let (bgr, rgb) = (Window::dense(&shape).flipped(2), Window::dense(&shape));
        check_tiled::<u8, f32>(stream, rng, &bgr, &rgb);
        check_tiled::<f32, u8>(stream, rng, &rgb, &bgr);
        check_tiled_types(stream, rng, &bgr, &Window::ordered(&shape, &[1, 2, 0]));
    });
}

#[test]
fn another_shape_is_refused() {
    let stream = support::stream();
    let (from, to) = (stream.zeros::<i16>([2, 3]), stream.upload(&[7.0f32; 6], [3, 2]));
    let (from, mut to) = (from.unwrap(), to.unwrap());
    assert!(matches!(stream.cast_into(&from, &mut to), Err(Error::Shape { .. })));
    assert_eq!(stream.download(&to).unwrap(), [7.0; 6]);
}
