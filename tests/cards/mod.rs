//! Every planner, against the limits of a small and a large card of each generation. Nothing runs,
//! so the sizes go far past any memory. The planners' unit tests take every size of taps.
//!
//! A launch past a card's limits, or of a kernel that needs a newer card, is an error of the call.
//! So a plan that succeeds fits.

mod turing;

use fastrand::Rng;
use selvedge::{
    Border, Convolution, DepthwiseFilter, DeviceTaps, DynTensor, Element, ElementType,
    ElementType::*,
    Emulator, FillBorder, Filter, FilterOutput, Float, Gather, Gemm, Generation,
    ImageLayout::{self, Interleaved, Planar},
    Pad, Reduce, Result, Scatter, ScatterNd, Stream, Tensor, VolumeFilter, bf16, f16,
    internals::{CorrelationVariant, GemmVariant, forcing},
};
use std::fmt::Debug;

/// Runs `check` for each card, with the same random numbers.
fn on_every_card(check: impl Fn(&Stream, &mut Rng)) {
    for card in Emulator::every_card() {
        check(&card.run_nothing().device().stream().unwrap(), &mut Rng::with_seed(1));
    }
}

#[track_caller]
fn assert_fits<R>(stream: &Stream, case: impl Debug, work: impl FnOnce(&Stream) -> Result<R>) {
    let card = stream.device().info();
    stream.device().plan(work).unwrap_or_else(|error| panic!("{error}: {case:?} on {card:?}"));
}

/// Up to 2^`bits`, with each order of magnitude as likely, and often at or beside a power of two.
fn length(rng: &mut Rng, bits: u32) -> usize {
    let power = 1 << rng.u32(..=bits);
    [power, power + 1, power - 1, rng.usize(power / 2..=power)][rng.usize(..4)].clamp(1, 1 << bits)
}

/// Lengths whose product is up to 2^`bits`.
fn shape<const RANK: usize>(rng: &mut Rng, mut bits: u32) -> [usize; RANK] {
    let mut shape = [(); RANK].map(|()| {
        let len = length(rng, bits);
        bits -= len.next_power_of_two().ilog2();
        len
    });
    rng.shuffle(&mut shape);
    shape
}

fn images<T: Element>(stream: &Stream, rng: &mut Rng) -> Tensor<T> {
    let [batch, height, width] = shape(rng, 34);
    stream.zeros([batch, height, width, rng.usize(1..=4)]).unwrap()
}

#[test]
fn convolutions() {
    // Widths at which the tile is largest, and the ends of the range.
    let widths = [1, 9, 31, 217, 290, 300, 434, 868, 899, 4095];
    on_every_card(|stream, rng| {
        for (height, width) in [1, 2, 10, 65].into_iter().flat_map(|y| widths.map(|x| (y, x))) {
            let convolution = Convolution::separable(vec![1; height], vec![1; width]).unwrap();
            let convolution = convolution.layout(Interleaved);
            for _ in 0..4 {
                let input = images(stream, rng);
                let case = (height, width, &input);
                assert_fits(stream, case, |stream| convolution.apply::<u8>(stream, &input));
                assert_fits(stream, case, |stream| convolution.apply::<i16>(stream, &input));
            }
        }
    });
}

fn check_filters<T: Element + FilterOutput<T>>(stream: &Stream, rng: &mut Rng) {
    let matrix = |[y, x]: [usize; 2]| Filter::from_slice(&vec![0.1; y * x], [y, x]);
    let boxes = [[1, 1], [81, 4095], [201, 3], [4095, 4095]].map(Filter::box_blur);
    let others = [matrix([3, 3]), matrix([32, 33]), matrix([255, 255]), Filter::laplacian(31)];
    let bell = |size| Filter::gaussian(size, [0.0; 2]);
    let bells = [[61, 61], [81, 3], [3, 81], [4095, 4095]].map(bell);
    for filter in boxes.into_iter().chain(bells).chain(others) {
        let filter = filter.unwrap().layout(Interleaved);
        for _ in 0..10 {
            let input = images::<T>(stream, rng);
            assert_fits(stream, (filter.size(), &input), |stream| {
                filter.apply::<T, T>(stream, &input)
            });
        }
    }
}

#[test]
fn filters() {
    on_every_card(|stream, rng| {
        check_filters::<u8>(stream, rng);
        check_filters::<u16>(stream, rng);
        check_filters::<f16>(stream, rng);
        check_filters::<f32>(stream, rng);
    });
}

/// A batch with `RANK - 1` axes besides its channels, which are often many, and any type for a result.
fn filter_input<const RANK: usize>(
    stream: &Stream,
    rng: &mut Rng,
) -> (DynTensor, ImageLayout, ElementType) {
    let channels = if rng.bool() { rng.usize(1..=4) } else { length(rng, 12) };
    let mut lens = shape::<RANK>(rng, 34 - channels.ilog2()).to_vec();
    let layout = rng.choice([Planar, Interleaved]).unwrap();
    lens.insert(if layout == Planar { 1 } else { RANK }, channels);
    let types = [(); 2].map(|()| rng.choice([U8, U16, I16, F16, BF16, F32, F64]).unwrap());
    (stream.zeros_dyn(lens, types[0]).unwrap(), layout, types[1])
}

/// Mostly short, and otherwise up to `most`.
fn taps_len(rng: &mut Rng, most: usize) -> usize {
    if rng.u8(..3) > 0 { rng.usize(1..=15) } else { length(rng, 12).min(most) }
}

fn correlation_variant(rng: &mut Rng) -> Option<CorrelationVariant> {
    CorrelationVariant::ALL.get(rng.usize(..6)).copied()
}

#[test]
fn filters_with_strides_channels_and_taps_on_the_device() {
    on_every_card(|stream, rng| {
        for _ in 0..150 {
            let (input, layout, element) = filter_input::<3>(stream, rng);
            let (is_separable, variant) = (rng.bool(), correlation_variant(rng));
            let size = [(); 2].map(|()| taps_len(rng, if is_separable { 4095 } else { 63 }));
            let stride = [(); 2].map(|()| [1, 1, 2, 3, length(rng, 12)][rng.usize(..5)]);
            let to = rng.choice([Planar, Interleaved]).unwrap();
            let case = (&input, layout, to, element, size, is_separable, stride, variant);

            let ramp = |len: usize| Vec::from_iter((1..=len).map(|tap| 0.1 * tap as f32));
            let filter = match is_separable {
                true => Filter::separable(ramp(size[0]), ramp(size[1])),
                false => Filter::from_slice(&ramp(size[0] * size[1]), size),
            };
            let filter = filter.unwrap().layout(layout).output_layout(to).stride(stride);
            assert_fits(stream, case, |stream| {
                forcing(variant, || filter.apply_dyn(stream, &input, element))
            });

            if input.element_type() == U8 {
                let most = rng.choice([3, i16::MAX]).unwrap();
                let exact = Convolution::separable(vec![most; size[0]], vec![most; size[1]]);
                let exact = exact.unwrap().layout(layout).output_layout(to).stride(stride);
                assert_fits(stream, (most, case), |stream| {
                    forcing(variant, || exact.apply_dyn(stream, &input, I16))
                });
            }

            let channels = input.shape()[if layout == Planar { 1 } else { 3 }];
            let matrices = stream.zeros::<f32>([channels, size[0], size[1]]).unwrap();
            let [columns, rows] = [2, 1].map(|axis| matrices.view().select(axis, 0).unwrap());
            let taps = match is_separable {
                true => DeviceTaps::separable(columns, rows),
                false => DeviceTaps::matrix(&matrices),
            };
            let filter = DepthwiseFilter::new(size).unwrap();
            let filter = filter.layout(layout).output_layout(to).stride(stride);
            assert_fits(stream, ("on the device", case), |stream| {
                forcing(variant, || filter.apply_dyn(stream, &input, taps, element))
            });
        }
    });
}

#[test]
fn gradients() {
    on_every_card(|stream, rng| {
        for _ in 0..100 {
            let (input, layout, _) = filter_input::<3>(stream, rng);
            let (shape, element) = (input.shape(), rng.choice([F16, BF16, F32, F64]).unwrap());
            let size = [(); 2].map(|()| taps_len(rng, 255));
            let stride = [(); 2].map(|()| [1, 1, 2, 3, length(rng, 12)][rng.usize(..5)]);
            let border =
                rng.choice([Border::constant(1), Border::Replicate, Border::Reflect]).unwrap();
            let case = (&input, layout, element, size, stride, &border);

            let filter = DepthwiseFilter::new(size)
                .unwrap()
                .layout(layout)
                .stride(stride)
                .border(border.clone());
            let zeros = |shape: &[usize]| stream.zeros_dyn(shape, element).unwrap();
            let (gradient, mut result) =
                (zeros(&filter.output_shape(shape).unwrap()), zeros(shape));
            let sets = if rng.bool() { shape[if layout == Planar { 1 } else { 3 }] } else { 1 };
            let mut matrices = zeros(&[sets, size[0], size[1]]);
            let factors = size.map(|len| zeros(&[sets, len]));
            let mut results = size.map(|len| zeros(&[sets, len]));
            assert_fits(stream, case, |stream| {
                filter.backward_dyn(
                    stream,
                    DeviceTaps::matrix(&matrices),
                    &gradient,
                    &mut result,
                )?;
                let taps = DeviceTaps::separable(&factors[0], &factors[1]);
                filter.backward_dyn(stream, taps, &gradient, &mut result)?;
                filter.backward_matrix_dyn(stream, &input, &gradient, &mut matrices)?;
                filter.backward_separable_dyn(
                    stream,
                    &input,
                    factors.each_ref(),
                    &gradient,
                    results.each_mut(),
                )
            });
        }
    });
}

#[test]
fn volumes_and_signals() {
    on_every_card(|stream, rng| {
        for _ in 0..100 {
            let (input, layout, element) = filter_input::<4>(stream, rng);
            let size = [(); 3].map(|()| taps_len(rng, 4095) | 1);
            let (axis, variant) = (rng.isize(0..5), correlation_variant(rng));
            let volume = VolumeFilter::gaussian(size, [2.0; 3]).unwrap().layout(layout);
            let signal = Filter::gaussian([1, size[2]], [0.0, 2.0]).unwrap().along(axis);
            assert_fits(stream, (&input, layout, element, size, axis, variant), |stream| {
                forcing(variant, || {
                    volume.apply_dyn(stream, &input, element)?;
                    signal.apply_dyn(stream, &input, element)
                })
            });
        }
    });
}

fn check_borders_and_copies<T: Element>(stream: &Stream, rng: &mut Rng) {
    for _ in 0..150 {
        let mut input = images::<T>(stream, rng);
        let [vertical, horizontal] = [[length(rng, 6), 0], [1, length(rng, 6)]];
        let pad = Pad::new(vertical, horizontal, Border::Wrap).layout(Interleaved);
        assert_fits(stream, (&pad, &input), |stream| {
            let mut padded = pad.apply(stream, &input)?;
            let fill = FillBorder::new(vertical, horizontal, Border::Reflect).layout(Interleaved);
            let [rows, columns] = [(vertical, 1), (horizontal, 2)]
                .map(|([before, _], axis)| before..before + input.shape()[axis]);
            fill.run_in_place(stream, &mut padded, [rows, columns])
        });

        let mut order = [0, 1, 2, 3];
        rng.shuffle(&mut order);
        let span = input.span().permute(order).unwrap();
        let mut span = if rng.bool() { span.flip(rng.isize(0..4)).unwrap() } else { span };
        assert_fits(stream, format!("{span:?}"), |stream| {
            stream.cast::<f32, _>(&span)?;
            stream.copy(&stream.to_contiguous(&span)?, &mut span)
        });
    }
}

#[test]
fn borders_copies_and_casts() {
    on_every_card(|stream, rng| {
        check_borders_and_copies::<u8>(stream, rng);
        check_borders_and_copies::<f16>(stream, rng);
        check_borders_and_copies::<f32>(stream, rng);
        check_borders_and_copies::<f64>(stream, rng);
    });
}

fn check_scatters<T: Element>(stream: &Stream, rng: &mut Rng) {
    let reductions = [Reduce::None, Reduce::Add, Reduce::Mul, Reduce::Max, Reduce::Mean];
    // Lines that only just fit in one card's shared memory, or only just do not.
    let edges = [32, 64, 96, 99, 163, 227].map(|kibibytes| (kibibytes << 10) / size_of::<T>());
    for _ in 0..400 {
        let (updates @ [outer, count, inner], axis) = (shape(rng, 33), rng.usize(..3));
        let mut data = updates;
        data[axis] =
            if rng.bool() { length(rng, 22) } else { edges[rng.usize(..6)] + rng.usize(..3) - 1 };
        // No card holds more, and a sort's launches grow with the output.
        data[axis] = data[axis].min((1 << 37) / (outer * count * inner / updates[axis]));
        let stored = if rng.bool() { updates } else { [outer, count, 1] };
        let (reduce, in_order) = (reductions[rng.usize(..5)], rng.bool());
        let case = (T::TYPE, data, updates, stored, axis, reduce, in_order);
        let [mut data, updates] = [data, updates].map(|shape| stream.zeros::<T>(shape).unwrap());
        let indices = stream.zeros::<i32>(stored).unwrap();
        let indices = indices.view().broadcast_to(updates.shape()).unwrap();
        let scatter = Scatter::along(axis as isize).reduce(reduce).deterministic(in_order);
        assert_fits(stream, case, |stream| {
            scatter.run_in_place(stream, &mut data, indices, &updates)?;
            Gather::along(axis as isize).apply(stream, &data, indices)
        });

        let tuples = stream.zeros::<i64>([outer, count, 2]).unwrap();
        let scatter = ScatterNd::new().reduce(reduce).deterministic(in_order);
        if axis < 2 && inner < 1 << 20 {
            assert_fits(stream, case, |stream| {
                scatter.run_in_place(stream, &mut data, &tuples, &updates)
            });
        }
    }
}

#[test]
fn scatters_and_gathers() {
    on_every_card(|stream, rng| {
        check_scatters::<u8>(stream, rng);
        check_scatters::<f16>(stream, rng);
        check_scatters::<f32>(stream, rng);
        check_scatters::<i64>(stream, rng);
    });
}

/// Tiny, larger and long products that our kernels take, each with a random batch, layout and kernel.
fn check_products<T: Float>(stream: &Stream, rng: &mut Rng) {
    let variants: Vec<_> =
        GemmVariant::all().filter(|variant| matches!(variant, GemmVariant::Slices(_))).collect();
    for number in (0..7000).step_by(3) {
        let mut sizes = [number / 256, number / 16 % 16, number % 16].map(|size| size + 1);
        if number >= 16 * 16 * 16 {
            sizes = [(); 3].map(|()| if rng.bool() { 64 - rng.usize(..2) } else { length(rng, 6) });
            if rng.bool() {
                sizes[rng.usize(..2)] = length(rng, 13);
            }
        }
        let [m, n, k] = sizes;
        let most = (1 << 28) / (m * n).max(m * k).max(k * n).max(256);
        let batch = if rng.bool() { length(rng, 32) } else { most };
        let margins = [(); 3].map(|()| [0, 0, 1, 3, 40][rng.usize(..5)]);
        let [a, b, mut c] = [(0, m, k), (1, k, n), (2, m, n)].map(|(at, rows, columns)| {
            stream.zeros::<T>([batch, rows, columns + margins[at]]).unwrap()
        });
        let variant = rng.bool().then(|| variants[rng.usize(..variants.len())]);
        assert_fits(stream, (T::TYPE, batch, [m, n, k], margins, variant), |stream| {
            let (a, b) = (a.view().narrow(2, ..k)?, b.view().narrow(2, ..n)?);
            forcing(variant, || Gemm::new().run(stream, a, b, c.span().narrow(2, ..n)?))
        });
    }
}

#[test]
fn products() {
    on_every_card(|stream, rng| {
        // Only Turing plans `bf16` otherwise than `f16`.
        if stream.device().info().compute_capability() < (8, 0) {
            check_products::<bf16>(stream, rng);
        }
        check_products::<f16>(stream, rng);
        check_products::<f32>(stream, rng);
        check_products::<f64>(stream, rng);
    });
}

#[test]
fn the_emulator_poses_as_each_generation() {
    for (generation, capability, shared_kibibytes) in [
        (Generation::Turing, (7, 5), 64),
        (Generation::Ampere80, (8, 0), 163),
        (Generation::Ampere86, (8, 6), 99),
        (Generation::Ada, (8, 9), 99),
        (Generation::Hopper, (9, 0), 227),
        (Generation::Blackwell120, (12, 0), 99),
    ] {
        let device = Emulator::new().memory_bytes(1 << 20).generation(generation).device();
        let info = device.info();
        assert_eq!(info.compute_capability(), capability);
        assert_eq!(info.max_shared_bytes(), shared_kibibytes << 10);
        assert_eq!(
            (info.multiprocessors(), info.memory_bytes(), info.ordinal()),
            (4, 1 << 20, None)
        );
        assert_eq!(
            info == Emulator::new().memory_bytes(1 << 20).device().info(),
            capability == (9, 0)
        );
    }
}
