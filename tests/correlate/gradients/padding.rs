//! The gradient of padding.

use super::{INPUT_WAYS, reference::Sum};
use crate::{
    border::reference::{random_border, source_of},
    correlate::{
        case::Arrangement,
        numbers::FLOATS,
        placement::Placement,
        run::{Report, Verdict},
    },
    support,
};
use fastrand::Rng;
use selvedge::{
    Border,
    ElementType::F64,
    ImageLayout::{Interleaved, Planar},
    Pad, Stream,
    internals::forcing,
};

/// The sums are whole and small, so each result is exact but for one rounding.
fn check(
    stream: &Stream,
    rng: &mut Rng,
    [planes, height, width]: [usize; 3],
    margins: [[usize; 2]; 2],
) {
    let (border, element) = (random_border(rng, &[7]), rng.choice(FLOATS).unwrap());
    let (layout, ranks) = rng.choice([(Planar, [0, 1, 2]), (Interleaved, [1, 2, 0])]).unwrap();
    let pad = Pad::new(margins[0], margins[1], border.clone()).layout(layout);
    let shape = ranks.map(|rank| [planes, height, width][rank]);
    let [from, to] = [pad.output_shape(shape).unwrap(), shape.to_vec()].map(|shape| {
        Placement::random(rng, element, &shape, 1 + usize::from(layout == Interleaved))
    });
    let _report = Report(&(&pad, &from, &to));

    let [rows, columns] = [(0, height), (1, width)].map(|(axis, len)| {
        let positions = -(margins[axis][0] as i64)..(len + margins[axis][1]) as i64;
        Vec::from_iter(positions.map(|at| source_of(&border, at, len)))
    });
    let (mut gradient, mut sums) = (Vec::new(), vec![Sum::default(); planes * height * width]);
    for (plane, y, x) in ndarray::indices([planes, rows.len(), columns.len()]) {
        let source = rows[y].zip(columns[x]);
        gradient.push(source.map_or(f64::NAN, |_| rng.i8(-100..100).into()));
        if let Some((y, x)) = source {
            sums[(plane * height + y) * width + x].add(gradient[gradient.len() - 1]);
        }
    }
    let result = Arrangement::of_result(&to, ranks.to_vec());
    let verdict = Verdict::new(&result, sums.iter().map(|sum| sum.expected(F64, F64)).collect());
    let mut buffer = from.upload_values(stream, &ranks, &gradient);
    let gradient = from.span(&mut buffer);
    for way in INPUT_WAYS {
        let _report = Report(&way);
        verdict.check(stream, |result| {
            forcing(way, || pad.backward_dyn(stream, gradient.view(), result))
        });
    }
}

#[test]
fn margins_narrower_and_wider_than_the_image() {
    support::for_seeds(120, |stream, rng| {
        let widest = rng.choice([1, 3, 14]).unwrap();
        let margins = [(); 2].map(|()| [(); 2].map(|()| rng.usize(..=widest)));
        let shape = [rng.usize(1..7), rng.usize(1..12), rng.usize(1..12)];
        check(stream, rng, shape, margins);
    });
}

#[test]
fn margins_of_very_many_periods() {
    support::for_seeds(30, |stream, rng| {
        let mut margins = [[rng.usize(1500..4000), rng.usize(..4000)], [rng.usize(..2), 0]];
        rng.shuffle(&mut margins[0]);
        rng.shuffle(&mut margins);
        let shape = [rng.usize(1..3), rng.usize(1..4), rng.usize(1..4)];
        check(stream, rng, shape, margins);
    });
}

#[test]
fn it_is_the_transpose_of_padding() {
    support::for_seeds(40, |stream, rng| {
        let [rows, columns] = [(); 2].map(|()| [(); 2].map(|()| rng.usize(..20)));
        let pad = Pad::new(rows, columns, random_border(rng, &[0])).layout(Planar);
        let shape = vec![2, rng.usize(1..30), rng.usize(1..30)];
        let [input, gradient] = [shape.clone(), pad.output_shape(&shape).unwrap()].map(|shape| {
            let values =
                Vec::from_iter((0..shape.iter().product()).map(|_: usize| f64::from(rng.i8(..))));
            stream.upload(&values, shape).unwrap()
        });
        let (padded, mut folded) =
            (pad.apply(stream, &input).unwrap(), stream.zeros(shape).unwrap());
        pad.backward(stream, &gradient, &mut folded).unwrap();
        let [left, right] = [[&padded, &gradient], [&input, &folded]].map(|pair| {
            let [a, b] = pair.map(|tensor| stream.download(tensor).unwrap());
            a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>()
        });
        assert_eq!(left, right, "{pad:?}");
    });
}

#[test]
fn a_long_sum_is_shared_among_threads() {
    let stream = support::stream();
    let pad = Pad::new([0; 2], [100_000, 0], Border::Replicate);
    let (gradient, mut result) =
        (stream.zeros::<f32>([1, 100_001]).unwrap(), stream.zeros([1, 1]).unwrap());
    let plan = stream.device().plan(|stream| pad.backward(stream, &gradient, &mut result)).unwrap();
    assert!(plan.launches()[0].grid()[0] > 20, "{plan:?}");
}
