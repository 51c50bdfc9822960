use super::{Operand, perhaps_in_parts};
use crate::{
    support::{for_seeds, stream},
    tensor::layouts::random_shape,
};
use ndarray::Zip;
use selvedge::{RunMap, bf16, f16};
use selvedge_test_kernels::closures::{blend, magnitude, mix, normalise};

#[test]
fn a_magnitude_has_known_values() {
    let stream = stream();
    let x = stream.upload(&[3i16, -5, 0, i16::MIN], [4]).unwrap();
    let y = stream.upload(&[4i16, 12, 0, 0], [4]).unwrap();
    let lengths = magnitude.apply(&stream, (&x, &y)).unwrap();
    assert_eq!(stream.download(&lengths).unwrap(), [5.0, 13.0, 0.0, 32768.0]);
}

#[test]
fn bytes_take_any_layouts_and_broadcasts() {
    for_seeds(150, |stream, rng| {
        let shape = random_shape(rng, 20_000);
        let [mut a, mut b] =
            [(); 2].map(|()| Operand::broadcasting(stream, rng, &shape, |rng| rng.u8(..)));
        let mut out = Operand::new(stream, rng, &shape, |rng| rng.u8(..));
        perhaps_in_parts(rng, shape.iter().product(), || {
            blend.run(stream, (a.span(), b.span()), out.span())
        })
        .unwrap();
        let expected = Zip::from(&a.values(&shape))
            .and(&b.values(&shape))
            .map_collect(|&a, &b| (0.75 * f64::from(a) + 0.25 * f64::from(b)) as u8);
        out.assert_became(stream, &expected);
    });
}

#[test]
fn scalars_reach_the_closure() {
    for_seeds(60, |stream, rng| {
        let shape = random_shape(rng, 10_000);
        let mut pixels = Operand::broadcasting(stream, rng, &shape, |rng| rng.u8(..));
        let mut means = Operand::broadcasting(stream, rng, &shape, |rng| 255.0 * rng.f32());
        let mut out = Operand::new(stream, rng, &shape, |_| f16::MAX);
        let (scale, offset) = (rng.f32(), rng.i8(..));
        normalise
            .with((scale, offset))
            .run(stream, (pixels.span(), means.span()), out.span())
            .unwrap();
        let expected = Zip::from(&pixels.values(&shape)).and(&means.values(&shape)).map_collect(
            |&pixel, &mean| f16::from_f32((f32::from(pixel) - mean) * scale + f32::from(offset)),
        );
        out.assert_became(stream, &expected);
    });
}

#[test]
fn four_inputs_give_two_outputs() {
    for_seeds(80, |stream, rng| {
        let shape = random_shape(rng, 5_000);
        let mut a = Operand::broadcasting(stream, rng, &shape, |rng| rng.i8(..));
        let mut b =
            Operand::broadcasting(stream, rng, &shape, |rng| bf16::from_f32(900.0 * rng.f32()));
        let mut c = Operand::broadcasting(stream, rng, &shape, |rng| rng.u32(..));
        let mut d = Operand::broadcasting(stream, rng, &shape, |rng| 1e5 * (rng.f64() - 0.5));
        let mut products = Operand::new(stream, rng, &shape, |rng| rng.i64(..));
        let mut sums = Operand::new(stream, rng, &shape, |rng| rng.i16(..));
        perhaps_in_parts(rng, shape.iter().product(), || {
            mix.run(
                stream,
                (a.span(), b.span(), c.span(), d.span()),
                (products.span(), sums.span()),
            )
            .unwrap()
        });
        products.assert_became(
            stream,
            &(a.values(&shape).mapv(i64::from) * c.values(&shape).mapv(i64::from)),
        );
        sums.assert_became(
            stream,
            &(b.values(&shape).mapv(f64::from) + d.values(&shape)).mapv(|sum| sum as i16),
        );
    });
}

#[test]
fn a_map_is_one_launch_and_takes_vectors_where_the_output_allows() {
    let stream = stream();
    let device = stream.device();
    let image = stream.zeros::<u8>([41, 33, 3]).unwrap();
    let (channels, mut dense) =
        (stream.zeros::<u8>([3]).unwrap(), stream.zeros([41, 33, 3]).unwrap());
    let mut pitched = stream.zeros_pitched([41, 33, 3], -3).unwrap();
    let mut planar = stream.zeros([3, 41, 33]).unwrap();
    let mut long = stream.zeros([41, 33, 4]).unwrap();
    for (output, kernel) in [
        (dense.span(), "blend_vectors"),
        (pitched.span(), "blend_vectors"),
        (planar.span().permute([1, 2, 0]).unwrap(), "blend_vectors"),
        (long.span().narrow(2, 1..).unwrap(), "blend_singles"),
    ] {
        let plan = device.plan(|stream| blend.run(stream, (&image, &channels), output)).unwrap();
        assert_eq!(Vec::from_iter(plan.launches().iter().map(|launch| launch.name())), [kernel]);
    }
}

#[test]
fn a_map_and_a_reduction_replay_in_a_graph() {
    let stream = stream();
    let (mut x, y) = (stream.zeros::<i16>([70_000]).unwrap(), stream.upload(&[4i16], []).unwrap());
    let (graph, (mut each, mut total)) = (stream.device())
        .capture(|stream| {
            Ok((magnitude.apply(stream, (&x, &y))?, magnitude.sum().apply(stream, (&x, &y))?))
        })
        .unwrap();
    for (value, length) in [(3, 5.0), (0, 4.0)] {
        stream.fill(value, &mut x).unwrap();
        graph.replay(&stream, (&mut each, &mut total)).unwrap();
        assert_eq!(stream.download(&each).unwrap(), [length; 70_000]);
        assert_eq!(stream.download(&total).unwrap(), [length * 70_000.0]);
    }
}

#[test]
fn empty_tensors_launch_nothing() {
    let stream = stream();
    let (x, y) = (stream.zeros::<i16>([0, 3]).unwrap(), stream.zeros::<i16>([1]).unwrap());
    let plan = stream.device().plan(|stream| magnitude.apply(stream, (&x, &y))).unwrap();
    assert!(plan.launches().is_empty());
    assert_eq!(magnitude.apply(&stream, (&x, &y)).unwrap().shape(), [0, 3]);
}
