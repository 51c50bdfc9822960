//! Float taps on the tensor cores, with each form forced.

use super::{
    properties::{assert_each_gives, random_spec},
    reference::{Pixel, Spec, Taps},
};
use crate::{border::reference::Embedded, support};
use BandForm::{Matrix, Parted, RollingFactors, RollingMatrix, Separable};
use fastrand::Rng;
use selvedge::{
    Border, Filter, FilterOutput, ImageLayout, Stream, f16,
    internals::{BandForm, FilterVariant, PackVariant, forcing, reporting},
};

/// What a case is drawn from, besides its sizes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// Taps of mixed sign, on pixels of the whole range. A few floats are not finite.
    Mixed,
    /// The same with every pixel finite, so that no sum is made again.
    Finite,
    /// Taps that span three decades, on pixels that are mostly 0 and otherwise dark: each term's own
    /// error shows.
    Faint,
    /// Equal taps.
    Equal,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    form: BandForm,
    kind: Kind,
    size: [usize; 2],
    shape: [usize; 4],
}

fn draw<T: Pixel>(rng: &mut Rng, case: Case) -> (Spec, Embedded<T>) {
    let Case { form, kind, size, shape } = case;
    let wants_factors = !matches!(form, Matrix | RollingMatrix);
    let suits = |spec: &Spec| !wants_factors || matches!(spec.taps, Taps::Factors { .. });
    let mut spec =
        std::iter::repeat_with(|| random_spec::<T>(rng, size, shape[3])).find(suits).unwrap();
    let (lines, decades) = match &mut spec.taps {
        Taps::Matrix(taps) => (vec![taps], 3.0),
        Taps::Factors { row, column } => (vec![row, column], 1.5),
    };
    for line in lines {
        match kind {
            Kind::Faint => line.iter_mut().for_each(|tap| *tap *= 10f32.powf(-decades * rng.f32())),
            Kind::Equal => *line = vec![1.0 / line.len() as f32; line.len()],
            Kind::Mixed | Kind::Finite => {}
        }
    }
    let pixel = |rng: &mut Rng| match kind {
        Kind::Mixed => T::random(rng, 4 * size[0] * size[1] + 50),
        Kind::Faint => {
            T::round(if rng.usize(..size[0] * size[1]) < 2 { rng.f64() * 9.0 } else { 0.0 })
        }
        Kind::Finite | Kind::Equal => T::random(rng, usize::MAX),
    };
    (spec, Embedded::new(rng, shape, pixel))
}

/// Whether the form took the case. If not, the result must be right all the same.
fn check<T: Pixel, U: Pixel + FilterOutput<T>>(stream: &Stream, rng: &mut Rng, case: Case) -> bool {
    let (spec, input) = draw::<T>(rng, case);
    let forced = Some(FilterVariant::Bands(case.form));
    let ways = vec![("bands", spec.filter(), forced)];
    reporting(|| assert_each_gives::<T, U>(stream, rng, ways, &spec, input, case.shape)).1 == forced
}

type Check = fn(&Stream, &mut Rng, Case) -> bool;

const U8: [Check; 4] = [check::<u8, u8>, check::<u8, f32>, check::<u8, i16>, check::<u8, u16>];
const U16: [Check; 2] = [check::<u16, u16>, check::<u16, f32>];
const F16: [Check; 1] = [check::<f16, f16>];

/// For each kernel: its form, its types, its channels or 0 for any, and the heights that reach it.
const KERNELS: &[(BandForm, &[Check], usize, [usize; 2])] = &[
    (Matrix, &U8, 0, [1, 14]),
    (Matrix, &U16, 0, [1, 14]),
    (Matrix, &F16, 0, [1, 14]),
    (RollingMatrix, &U8, 1, [2, 3]),
    (RollingMatrix, &U8, 1, [4, 5]),
    (RollingMatrix, &U8, 1, [6, 7]),
    (RollingFactors, &U8, 0, [1, 5]),
    (RollingFactors, &U8, 0, [6, 7]),
    (RollingFactors, &U8, 0, [8, 9]),
    (RollingFactors, &U16, 0, [1, 9]),
    (RollingFactors, &F16, 0, [1, 9]),
    (Separable, &U8, 0, [2, 17]),
    (Separable, &U8, 0, [18, 33]),
    (Separable, &U8, 0, [34, 65]),
    (Separable, &U8, 1, [66, 129]),
    (Parted, &U8, 3, [2, 17]),
    (Parted, &U8, 3, [18, 33]),
    (Parted, &U8, 3, [34, 65]),
    (Parted, &U8, 4, [2, 17]),
    (Parted, &U8, 4, [18, 33]),
    (Parted, &U8, 4, [34, 65]),
    (Separable, &U16, 0, [10, 17]),
    (Separable, &U16, 0, [18, 33]),
    (Separable, &U16, 0, [34, 65]),
    (Separable, &U16, 1, [66, 129]),
    (Separable, &F16, 0, [10, 17]),
    (Separable, &F16, 0, [18, 33]),
    (Separable, &F16, 0, [34, 65]),
];

/// Draws cases for each kernel until it has taken one, `rounds` times over. `shape` is given the
/// count of taps.
fn check_each_kernel(kind: Kind, rounds: usize, shape: impl Fn(&mut Rng, usize) -> [usize; 3]) {
    let mut turns = 0..;
    support::for_seeds((rounds * KERNELS.len()) as u64, |stream, rng| {
        let turn = turns.next().unwrap();
        let (form, checks, channels, [least, most]) = KERNELS[turn % KERNELS.len()];
        let mut is_taken = |stream: &Stream| {
            let height = rng.usize(least..=most);
            let width = if form == RollingMatrix {
                rng.usize(2..=6)
            } else {
                rng.usize(1 + height / 8..24)
            };
            let channels = if channels == 0 { rng.usize(1..=4) } else { channels };
            let [batch, rows, elements] = shape(rng, height * width);
            let shape = [batch, rows, elements.div_ceil(channels), channels];
            checks[rng.usize(..checks.len())](
                stream,
                rng,
                Case { form, kind, size: [height, width], shape },
            )
        };
        // These multiply TF32. Turing must take another way, and the kernel is left to a later card.
        let card = stream.device().info();
        let is_lacking =
            form == Separable && checks.len() == F16.len() && card.compute_capability() < (8, 0);
        let later = is_lacking.then(|| {
            assert!(!is_taken(stream));
            selvedge::Device::emulated().stream().unwrap()
        });
        let is_reached = (0..40).any(|_| is_taken(later.as_ref().unwrap_or(stream)));
        assert!(is_reached, "no case reached {form:?} with {least} to {most} rows");
    });
}

/// As wide as a few strips, and as tall as the time of the reference allows.
fn several_strips(rng: &mut Rng, taps: usize) -> [usize; 3] {
    let elements = rng.usize(200..700);
    [1, (ROUNDS * 1_500_000 / (elements * taps)).clamp(2, 70), elements]
}

/// A GPU has time for more.
const ROUNDS: usize = if cfg!(cuda) { 3 } else { 1 };

#[test]
fn taps_of_mixed_sign_on_pixels_that_may_not_be_finite() {
    check_each_kernel(Kind::Mixed, ROUNDS, several_strips);
}

#[test]
fn taps_of_wide_range_on_faint_pixels() {
    check_each_kernel(Kind::Faint, ROUNDS, |rng, _| [1, rng.usize(10..30), rng.usize(60..150)]);
}

#[test]
fn tall_narrow_images() {
    check_each_kernel(Kind::Finite, ROUNDS, |rng, _| {
        [rng.usize(1..3), rng.usize(100..160), rng.usize(1..24)]
    });
}

#[test]
fn images_smaller_than_the_taps() {
    check_each_kernel(Kind::Mixed, ROUNDS, |rng, _| {
        [rng.usize(1..4), rng.usize(1..5), rng.usize(1..40)]
    });
}

#[test]
fn equal_taps() {
    let mut turns = 0..;
    support::for_seeds(12, |stream, rng| {
        let (turn, channels) = (turns.next().unwrap(), rng.usize(1..=4));
        let size = [rng.usize(18..34), rng.usize(4..20)];
        // Taller than the taps, or an undefined border would leave no pixel to make.
        let shape = [1, size[0] + 2, 300 / channels, channels];
        assert!(U8[turn % 4](
            stream,
            rng,
            Case { form: Separable, kind: Kind::Equal, size, shape }
        ));
    });
}

/// The form that the planner takes, on images that are not packed.
fn form_for<T: Pixel, U: Pixel + FilterOutput<T>>(
    filter: &Filter,
    channels: usize,
) -> Option<BandForm> {
    let stream = selvedge::Emulator::new().device().stream().unwrap();
    let shape = [40, 2048, channels];
    let (input, mut output) =
        (stream.zeros::<T>(shape).unwrap(), stream.zeros::<U>(shape).unwrap());
    let filter = filter.clone().layout(ImageLayout::Interleaved);
    let plan = || stream.device().plan(|stream| filter.run(stream, &input, &mut output)).unwrap();
    match reporting(|| forcing(PackVariant::Tiled, plan)).1? {
        FilterVariant::Bands(form) => Some(form),
        _ => None,
    }
}

fn gaussian(size: usize) -> Filter {
    Filter::gaussian([size; 2], [size as f64 / 6.3; 2]).unwrap()
}

#[test]
fn common_filters_take_the_tensor_cores() {
    let matrix = |side: usize| {
        let taps = Vec::from_iter((0..side * side).map(|i| 0.01 + 0.003 * i as f32));
        Filter::from_slice(&taps, [side; 2]).unwrap()
    };
    assert_eq!(form_for::<u8, u8>(&gaussian(5), 1), Some(RollingFactors));
    assert_eq!(form_for::<u8, u8>(&gaussian(61), 1), Some(Separable));
    assert_eq!(form_for::<u8, u8>(&gaussian(23), 3), Some(Parted));
    assert_eq!(form_for::<u8, f32>(&gaussian(15), 1), Some(Separable));
    assert_eq!(form_for::<u16, u16>(&gaussian(9), 1), Some(RollingFactors));
    assert_eq!(form_for::<f16, f16>(&gaussian(31), 1), Some(Separable));
    assert_eq!(form_for::<u8, u8>(&matrix(3), 3), Some(RollingMatrix));
    assert_eq!(form_for::<f16, f16>(&matrix(7), 1), Some(Matrix));
    assert_eq!(form_for::<f32, f32>(&gaussian(15), 1), None);
}

#[test]
fn taps_of_too_wide_a_range_take_the_plain_kernels() {
    let mut taps = [0.0123; 81];
    taps[0] = 1.2345e-12;
    let filter = Filter::from_slice(&taps, [9, 9]).unwrap();
    // So small a term cannot show in an integer, unless the gain is huge.
    assert_eq!(form_for::<u8, u8>(&filter, 1), Some(Matrix));
    assert_eq!(form_for::<u8, u8>(&filter.clone().gain(1e12), 1), None);
    assert_eq!(form_for::<u8, f32>(&filter, 1), None);
    assert_eq!(form_for::<f16, f16>(&filter, 1), None);

    let stream = support::stream();
    let mut pixels = [0u8; 81];
    pixels[0] = 200;
    let image = stream.upload(&pixels, [9, 9]).unwrap();
    let filter = filter.border(Border::constant(0));
    let got = forcing(FilterVariant::Bands(Matrix), || filter.apply::<f32, _>(&stream, &image));
    assert_eq!(stream.download(&got.unwrap()).unwrap()[40], 200.0 * 1.2345e-12);
}

#[test]
fn sums_that_f32_holds_exactly_stay_exact() {
    let stream = support::stream();
    let mut rng = Rng::with_seed(0);
    let (height, width) = (12, 40);
    let pixels = Vec::from_iter((0..height * width).map(|_| rng.u8(..)));
    let image = stream.upload(&pixels, [height, width]).unwrap();
    // The first column needs low halves, and the second does not.
    for column in [[0, 0, 0, 2049, 0, 1, 0], [1, -6, 15, -20, 15, -6, 1]] {
        let row = [1, 3, 5, 7, 5, 3, 2];
        let filter = Filter::separable(column.map(|tap| tap as f32), row.map(|tap| tap as f32));
        let filter = filter.unwrap().border(Border::Wrap);
        let sum = |at: usize| {
            let pixel = |y, x| {
                pixels
                    [(at / width + height + y - 3) % height * width + (at + width + x - 3) % width]
            };
            (0..49)
                .map(|i| column[i / 7] * row[i % 7] * i32::from(pixel(i / 7, i % 7)))
                .sum::<i32>() as f32
        };
        for form in BandForm::ALL {
            let got =
                forcing(FilterVariant::Bands(form), || filter.apply::<f32, _>(&stream, &image));
            assert!(
                stream.download(&got.unwrap()).unwrap()
                    == Vec::from_iter((0..height * width).map(sum)),
                "{form:?}"
            );
        }
    }
}

fn assert_flat<T: Pixel + FilterOutput<T>>(stream: &Stream, size: usize, value: f64) {
    let (pixels, shape) = ([T::round(value); 3 * 16 * 3], [3, 16, 3]);
    let (image, filter) =
        (stream.upload(&pixels, shape).unwrap(), gaussian(size).layout(ImageLayout::Interleaved));
    let mut is_taken = false;
    for forced in BandForm::ALL.map(FilterVariant::Bands) {
        let (got, taken) = reporting(|| forcing(forced, || filter.apply::<T, _>(stream, &image)));
        assert!(
            stream.download(&got.unwrap()).unwrap() == pixels,
            "{forced:?}, {size} taps on {value}"
        );
        is_taken |= taken == Some(forced);
    }
    // Only the kernels that multiply TF32 take so many taps on `f16`.
    let is_lacking = T::TYPE == selvedge::ElementType::F16
        && size > 31
        && stream.device().info().compute_capability() < (8, 0);
    assert_eq!(is_taken, !is_lacking, "{size} taps on {}", T::TYPE);
}

#[test]
fn flat_images_stay_flat() {
    let stream = support::stream();
    for size in [3, 7, 15, 31, 61, 127] {
        assert_flat::<u8>(&stream, size, 255.0);
        assert_flat::<u16>(&stream, size, 65535.0);
        assert_flat::<u16>(&stream, size, 60001.0);
        assert_flat::<f16>(&stream, size.min(65), 65504.0);
        assert_flat::<f16>(&stream, size.min(65), 3e-7);
    }
}

/// What lies beside a view meets only the zeros of a band, which must not let it in.
#[test]
fn what_lies_beside_a_view_changes_no_bit() {
    let (stream, mut rng) = (support::stream(), Rng::with_seed(0));
    let (height, pitch) = (20, 336);
    let pixels = Vec::from_iter((0..height * pitch).map(|_| f16::random(&mut rng, usize::MAX)));
    for (form, size) in [(Matrix, 5), (RollingFactors, 7), (Separable, 19)] {
        let results = [f16::ZERO, f16::NAN, f16::MAX].map(|beside| {
            let pixel = |(at, &pixel): (usize, &f16)| {
                if (3..330).contains(&(at % pitch)) { pixel } else { beside }
            };
            let all = stream
                .upload(&Vec::from_iter(pixels.iter().enumerate().map(pixel)), [height, pitch])
                .unwrap();
            let blur =
                || gaussian(size).apply::<f16, _>(&stream, all.view().narrow(1, 3..330).unwrap());
            stream.download(&forcing(FilterVariant::Bands(form), blur).unwrap()).unwrap()
        });
        assert!(results[0] == results[1] && results[0] == results[2], "{form:?}");
    }
}
