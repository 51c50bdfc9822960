//! Graphs and plans pass the memory of dropped tensors on to later ones.

use super::assert_fails_with;
use crate::support;
use fastrand::Rng;
use selvedge::{
    Border, Device, Emulator, Error, Filter, ImageLayout, Pad, Reduce, Result, Scatter, Stream,
    Tensor, f16,
};

const MIB: usize = 1 << 20;

/// For counting bytes. An emulator then takes no real memory.
fn counting_device() -> Device {
    support::device_apart(Emulator::new().run_nothing())
}

fn in_use(device: &Device) -> usize {
    device.bytes_in_use().unwrap() as usize
}

/// Fourteen steps, in four types. `probe` is called while a step's input and output are both alive.
fn pipeline(stream: &Stream, frames: &Tensor<u8>, mut probe: impl FnMut()) -> Result<Tensor<u8>> {
    let pixels = |filter: Filter| filter.layout(ImageLayout::Interleaved);
    let (gaussian, blur) = (Filter::gaussian([9; 2], [1.5; 2])?, Filter::box_blur([3, 3])?);
    let (gaussian, sobel) = (pixels(gaussian), pixels(Filter::sobel([0, 1], 3)?));
    let blur = blur.layout(ImageLayout::Planar);
    let pad = Pad::new([4; 2], [4; 2], Border::Replicate).layout(ImageLayout::Planar);
    let mut image = gaussian.apply::<u8, _>(stream, frames)?;
    macro_rules! steps {
        ($image:ident: $($step:expr,)*) => {$(
            let next = $step?;
            probe();
            drop($image);
            let $image = next;
        )*};
    }
    image = gaussian.apply::<u8, _>(stream, &image)?;
    steps! { image:
        stream.to_contiguous(image.view().flip(2)?),
        sobel.apply::<i16, _>(stream, &image),
        stream.cast::<f32, _>(&image),
        gaussian.apply::<f32, _>(stream, &image),
        stream.cast::<f16, _>(image.view().permute([0, 3, 1, 2])?),
        blur.apply::<f16, _>(stream, &image),
        stream.cast::<f32, _>(&image),
        blur.apply::<f32, _>(stream, &image),
        stream.cast::<u8, _>(&image),
        pad.apply(stream, &image),
        blur.apply::<u8, _>(stream, &image),
        stream.to_contiguous(image.view().permute([0, 2, 3, 1])?),
    }
    Ok(image)
}

#[test]
fn a_pipeline_holds_at_most_twice_what_is_alive_at_once() {
    let device = counting_device();
    let stream = device.stream().unwrap();
    let frames = stream.zeros::<u8>([8, 1080, 1920, 3]).unwrap();
    let settled = || stream.synchronize().map(|()| in_use(&device)).unwrap();
    let (before, mut alive) = (settled(), 0);
    pipeline(&stream, &frames, || alive = alive.max(settled() - before)).unwrap();
    assert!(alive >= 8 * frames.len());

    let (graph, output) = device.capture(|stream| pipeline(stream, &frames, || ())).unwrap();
    let held = settled() - before;
    assert!(held <= 2 * alive, "{held} bytes, for {alive} at once");
    drop(graph);
    assert!(settled() - before <= 4 * output.len() + 2 * MIB);
    drop(output);

    let mut planned = 0;
    device.plan(|stream| pipeline(stream, &frames, || planned = settled() - before)).unwrap();
    assert!(planned <= 2 * alive, "{planned} bytes, for {alive} at once");
    assert_eq!(settled(), before);
}

#[test]
fn small_results_that_are_kept_do_not_each_take_a_large_temporarys_block() {
    for temporary in [2, 3, 4].map(|times| times * 8 * MIB) {
        let device = counting_device();
        let frame = |stream: &Stream| {
            let first = stream.zeros::<u8>([temporary])?;
            let _second = stream.zeros::<u8>([temporary])?;
            drop(first);
            stream.zeros::<u8>([8 * MIB])
        };
        let frames = |stream: &Stream| (0..32).map(|_| frame(stream)).collect::<Result<Vec<_>>>();
        let _captured = device.capture(frames).unwrap();
        let (held, alive) = (in_use(&device), 31 * 8 * MIB + 2 * temporary);
        assert!(held <= 2 * alive, "{held} bytes, for {alive} at once");
    }
}

/// What a graph holds for tensors of these sizes in MiB, each alive until the next is made, over the
/// most that two of them take.
fn excess(device: &Device, sizes: &[f64]) -> f64 {
    let sizes = Vec::from_iter(sizes.iter().map(|size| (size * MIB as f64) as usize));
    let chain = |stream: &Stream| {
        sizes.iter().try_fold(None, |_last, &size| stream.zeros::<u8>([size]).map(Some))
    };
    let _graph = device.capture(chain).unwrap();
    let alive = sizes.windows(2).map(|pair| pair[0] + pair[1]).max().unwrap();
    in_use(device) as f64 / alive as f64
}

#[test]
fn chains_of_equal_growing_shrinking_and_mixed_sizes_hold_at_most_twice_their_peak() {
    let device = counting_device();
    let check = |sizes: &[f64]| {
        let excess = excess(&device, sizes);
        assert!((1.0..=2.0).contains(&excess), "{excess} times, for {sizes:?}");
    };
    assert_eq!(excess(&device, &[4.0; 40]), 1.0);
    for (ratio, steps) in [(1.002, 14), (1.03, 14), (1.05, 90), (1.2, 26), (1.42, 14), (4.1, 4)] {
        let growing = Vec::from_iter((0..steps).map(|step| f64::powi(ratio, step) * 2.0));
        let shrinking = Vec::from_iter(growing.iter().rev().copied());
        check(&[&growing[..], &shrinking].concat());
        check(&[&shrinking[..], &growing].concat());
        check(&growing);
        check(&shrinking);
    }
    let mut rng = Rng::with_seed(1);
    for _ in 0..20 {
        check(&[(); 14].map(|()| 8.0 * f64::powf(16.0, rng.f64())));
    }
    assert_eq!(in_use(&device), 0);
}

/// Each link is a copy of the last, with more zeros after it. The second is kept.
fn growing_work(stream: &Stream, input: &Tensor<u8>) -> Result<[Tensor<u8>; 2]> {
    let longer = |last: &Tensor<u8>| {
        let mut next = stream.zeros([last.len() + last.len() / 2])?;
        stream.copy(last, next.span().narrow(0, ..last.len())?).map(|()| next)
    };
    let kept = longer(&longer(input)?)?;
    let last = (0..4).try_fold(longer(&kept)?, |last, _| longer(&last))?;
    Ok([kept, last])
}

#[test]
fn memory_that_has_grown_starts_as_zeros_and_serves_every_replay() {
    let stream = support::stream();
    let is_gpu = stream.device().info().ordinal().is_some();
    let mut input = stream.zeros::<u8>([if is_gpu { 2 * MIB + 1 } else { 1001 }]).unwrap();
    let (graph, mut made) = stream.device().capture(|stream| growing_work(stream, &input)).unwrap();
    let assert_starts_with = |tensor: &Tensor<u8>, start: &[u8]| {
        let mut want = start.to_vec();
        want.resize(tensor.len(), 0);
        assert!(stream.download(tensor).unwrap() == want);
    };
    made.iter().for_each(|tensor| assert_starts_with(tensor, &[]));
    let mut values = vec![0; input.len()];
    for seed in 0..3 {
        Rng::with_seed(seed).fill(&mut values);
        stream.upload_into(&values, &mut input).unwrap();
        made.iter_mut().for_each(|tensor| stream.fill(7, tensor).unwrap());
        graph.replay(&stream, Vec::from_iter(&mut made)).unwrap();
        made.iter().for_each(|tensor| assert_starts_with(tensor, &values));
    }

    // The memory stays until the work on it is done, whichever stream the host waits for.
    support::keep_busy(&stream);
    graph.replay(&stream, Vec::from_iter(&mut made)).unwrap();
    let copy = stream.to_contiguous(&made[1]).unwrap();
    drop((graph, made));
    stream.device().stream().unwrap().synchronize().unwrap();
    assert_starts_with(&copy, &values);
}

#[test]
fn a_block_that_cannot_grow_is_an_error_and_leaks_nothing() {
    let device = Emulator::new().memory_bytes(MIB as u64).device();
    let _other = device.stream().unwrap().zeros::<u8>([MIB / 2]).unwrap();
    for bytes in [MIB / 2 + 1, 2 * MIB] {
        let capture = device.capture(|stream| {
            stream.zeros::<u8>([MIB / 4])?;
            stream.zeros::<u8>([bytes])
        });
        assert!(matches!(capture, Err(Error::OutOfMemory { .. })));
        assert_eq!(in_use(&device), MIB / 2);
    }
}

#[test]
fn scratch_is_shared_between_operations() {
    let device = counting_device();
    let stream = device.stream().unwrap();
    let mut data = stream.zeros::<f32>([MIB]).unwrap();
    let (indices, updates) = (stream.zeros::<i32>([MIB]).unwrap(), stream.zeros([MIB]).unwrap());
    let add = Scatter::along(0).reduce(Reduce::Add).deterministic(true);
    let mut held = |calls| {
        let work = |stream: &Stream| {
            (0..calls).try_for_each(|_| add.run_in_place(stream, &mut data, &indices, &updates))
        };
        device.capture(work).map(|_graph| in_use(&device) - 12 * MIB).unwrap()
    };
    let once = held(1);
    assert!(once > MIB);
    assert_eq!(held(10), once);
}

#[test]
fn a_small_result_does_not_keep_a_large_temporary() {
    let device = counting_device();
    let capture = device.capture(|stream| {
        stream.zeros::<u8>([10 * MIB])?;
        stream.zeros::<u8>([2 * MIB])
    });
    let (graph, result) = capture.unwrap();
    drop(graph);
    assert_eq!(in_use(&device), result.len());
}

/// Makes, changes and drops tensors at random, and gives those that are left.
fn random_work(stream: &Stream, input: &Tensor<i32>, seed: u64) -> Result<Vec<Tensor<i32>>> {
    let (mut rng, mut alive) = (Rng::with_seed(seed), Vec::<Tensor<i32>>::new());
    for _ in 0..16 {
        let source = alive.get(rng.usize(..=alive.len())).unwrap_or(input).view();
        let (rows, columns) = (source.shape()[0], source.shape()[1]);
        let made = match rng.u8(..5) {
            0 => stream.to_contiguous(source.narrow(0, rng.usize(..rows)..)?.transpose(0, 1)?)?,
            1 => stream.cast(&stream.cast::<i16, _>(source.flip(1)?)?)?,
            // These two are written only in part, after a fill.
            2 => Pad::new([1, 0], [rng.usize(..4), 2], Border::Undefined).apply(stream, source)?,
            3 => {
                let mut pitched = stream.zeros_pitched([rows + 1, columns], 0)?;
                stream.copy(source, pitched.span().narrow(0, 1..)?)?;
                pitched
            }
            _ => {
                let add = Scatter::along(0).reduce(Reduce::Add).deterministic(true);
                add.apply(stream, source, &stream.zeros::<i32>([rows, columns])?, source)?
            }
        };
        alive.retain(|_| rng.u8(..3) > 0);
        alive.push(made);
    }
    Ok(alive)
}

#[test]
fn random_pipelines_give_what_they_do_when_run_directly() {
    support::for_seeds(24, |stream, rng| {
        let (seed, device) = (rng.u64(..), stream.device());
        let mut input = stream.zeros::<i32>([rng.usize(4..12), rng.usize(4..12)]).unwrap();
        let (graph, mut made) = device.capture(|stream| random_work(stream, &input, seed)).unwrap();
        for tensor in &made {
            assert_eq!(stream.download(tensor).unwrap(), vec![0; tensor.len()]);
        }
        for _ in 0..2 {
            let values = Vec::from_iter((0..input.len()).map(|_| rng.i32(1..100)));
            stream.upload_into(&values, &mut input).unwrap();
            made.iter_mut().for_each(|tensor| stream.fill(-7, tensor).unwrap());
            graph.replay(&device.stream().unwrap(), Vec::from_iter(&mut made)).unwrap();
            for (got, want) in made.iter().zip(random_work(stream, &input, seed).unwrap()) {
                assert_eq!(stream.download(got).unwrap(), stream.download(&want).unwrap());
            }
        }
    });
}

fn filled(stream: &Stream, value: i32) -> Result<Tensor<i32>> {
    let mut tensor = stream.zeros([64])?;
    stream.fill(value, &mut tensor).map(|()| tensor)
}

#[test]
fn a_result_in_a_temporarys_memory_must_be_lent_and_outlives_the_graph() {
    let stream = support::stream();
    let capture = stream.device().capture(|stream| {
        let address = filled(stream, 1)?.device_pointer();
        Ok((address, filled(stream, 2)?))
    });
    let (graph, (address, mut result)) = capture.unwrap();
    assert_eq!(result.device_pointer(), address);
    assert_fails_with(graph.replay(&stream, ()), "missing a view");
    assert_fails_with(graph.replay(&stream, result.span().narrow(0, 1..).unwrap()), "missing");

    support::keep_busy(&stream);
    graph.replay(&stream, &mut result).unwrap();
    let copy = stream.to_contiguous(&result).unwrap();
    drop((graph, result));
    let other = stream.device().stream().unwrap();
    let _successors = [(); 8].map(|()| filled(&other, 3).unwrap());
    other.synchronize().unwrap();
    assert_eq!(stream.download(&copy).unwrap(), [2; 64]);
}

#[test]
fn a_tensor_that_another_stream_used_is_not_passed_on() {
    let stream = support::stream();
    let capture = stream.device().capture(|recording| {
        stream.fill(5, &mut filled(recording, 1)?)?;
        filled(recording, 2)
    });
    let (_graph, result) = capture.unwrap();
    stream.synchronize().unwrap();
    assert_eq!(stream.download(&result).unwrap(), [0; 64]);
}

#[test]
fn a_tensor_that_another_graph_reads_is_not_passed_on() {
    let stream = support::stream();
    let capture = stream.device().capture(|stream| {
        let between = filled(stream, 1)?;
        let reader = stream.device().capture(|stream| stream.to_contiguous(&between))?;
        drop(between);
        filled(stream, 2).map(|_| reader)
    });
    let (writer, (reader, mut copy)) = capture.unwrap();
    writer.replay(&stream, ()).unwrap();
    reader.replay(&stream, &mut copy).unwrap();
    assert_eq!(stream.download(&copy).unwrap(), [1; 64]);
}

#[test]
fn a_fault_follows_the_data_and_not_the_memory() {
    let stream = support::stream();
    let (data, mut indices) = (filled(&stream, 1).unwrap(), filled(&stream, 0).unwrap());
    let capture = stream.device().capture(|stream| {
        let scattered = Scatter::along(0).apply(stream, &data, &indices, &data)?;
        let (address, derived) = (scattered.device_pointer(), stream.cast::<i64, _>(&scattered)?);
        drop(scattered);
        let unrelated = stream.to_contiguous(&data)?;
        assert_eq!(unrelated.device_pointer(), address);
        Ok((derived, unrelated))
    });
    let (graph, (mut derived, mut unrelated)) = capture.unwrap();
    for (index, is_bad) in [(64, true), (3, false)] {
        stream.fill(index, &mut indices).unwrap();
        graph.replay(&stream, (&mut derived, &mut unrelated)).unwrap();
        assert_eq!(matches!(stream.synchronize(), Err(Error::Index { .. })), is_bad);
        assert_eq!(stream.download(&unrelated).unwrap(), [1; 64]);
        assert_eq!(stream.download(&derived).ok(), (!is_bad).then(|| vec![1; 64]));
    }
}
