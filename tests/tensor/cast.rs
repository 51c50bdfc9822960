//! Casts, against a reference that rounds exact numbers by their definition.

use super::layouts::{Window, assert_holds, random_shape};
use crate::support;
use fastrand::Rng;
use selvedge::{Element, Error, Stream, Tensor, bf16, f16};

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
    // From the second element on, nothing is aligned, and the other kernel runs.
    for start in [0, 1] {
        let cast: Tensor<U> = stream.cast(tensor.view().narrow(0, start..).unwrap()).unwrap();
        for (value, got) in values[start..].iter().zip(stream.download(&cast).unwrap()) {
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
    });
}

#[test]
fn a_transposing_cast_is_tiled() {
    let (stream, shape) = (support::stream(), [70, 90]);
    let (dense, transposed) = (Window::dense(&shape), Window::ordered(&shape, &[1, 0]));
    check_layouts::<i16, f32>(&stream, &mut Rng::with_seed(1), &dense, &transposed);
    let matrix = stream.zeros::<i16>(shape).unwrap();
    let plan = stream.device().plan(|stream| stream.cast::<f32, _>(matrix.view().transpose(0, 1)?));
    assert_eq!(plan.unwrap().launches()[0].name(), "copy_tiles_2");
    let mut other = stream.zeros::<f32>([90, 70]).unwrap();
    assert!(matches!(stream.cast_into(&matrix, &mut other), Err(Error::Shape { .. })));
}
