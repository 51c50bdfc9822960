//! Times how long each operation's first call would spend loading kernels, with the driver's cache
//! off, and fails if any takes over half a second.

use selvedge::{
    Border, Convolution, DepthwiseFilter, Device, DeviceTaps, Filter, Gather, Gemm, ImageLayout,
    Pad, Reduce, Result, Scatter, Stream, Tensor, VolumeFilter, f16,
};
use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

const LIMIT: Duration = Duration::from_millis(500);
const SIDE: usize = 2048;

type Call = fn(&Stream) -> Result<()>;

const CALLS: &[(&str, Call)] = &[
    ("convolution 3x3", |stream| convolve(stream, 3)),
    ("convolution 9x9", |stream| convolve(stream, 9)),
    ("convolution 31x31", |stream| convolve(stream, 31)),
    ("convolution, transposed", |stream| {
        let image = image::<u8>(stream)?;
        Convolution::new([[1; 5]; 5])?.apply::<i16>(stream, image.view().transpose(0, 1)?).map(drop)
    }),
    ("filter 3x3", |stream| filter(stream, 3)),
    ("filter 9x9", |stream| filter(stream, 9)),
    ("filter 31x31", |stream| filter(stream, 31)),
    ("gaussian 15x15", |stream| {
        Filter::gaussian([15; 2], [2.0; 2])?.apply::<u8, u8>(stream, &image(stream)?).map(drop)
    }),
    ("pyr_down", |stream| Convolution::pyr_down().apply::<u8>(stream, &image(stream)?).map(drop)),
    ("depthwise 7x7", |stream| {
        let (planes, taps) =
            (stream.zeros::<f16>([8, 96, 56, 56])?, stream.zeros::<f16>([96, 7, 7])?);
        let filter = DepthwiseFilter::new([7; 2])?.layout(ImageLayout::Planar);
        filter.apply::<f16, _>(stream, &planes, DeviceTaps::matrix(&taps)).map(drop)
    }),
    ("volume 5x5x5", |stream| {
        let volume = stream.zeros::<i16>([64, 256, 256])?;
        VolumeFilter::gaussian([5; 3], [1.0; 3])?.apply::<i16, _>(stream, &volume).map(drop)
    }),
    ("long signal", |stream| {
        let signal = stream.zeros::<f32>([SIDE * SIDE])?;
        Filter::gaussian([1, 9], [1.0; 2])?.along(0).apply::<f32, _>(stream, &signal).map(drop)
    }),
    ("pad", |stream| {
        Pad::new([4; 2], [4; 2], Border::Reflect).apply::<u8>(stream, &image(stream)?).map(drop)
    }),
    ("cast", |stream| stream.cast::<f16, u8>(&image(stream)?).map(drop)),
    ("scatter rows", |stream| scatter::<f32>(stream, Scatter::along(1), [SIDE; 2])),
    ("scatter flat, f16 mean", |stream| {
        scatter::<f16>(stream, Scatter::along(1).reduce(Reduce::Mean), [1, SIDE * SIDE])
    }),
    ("scatter flat, deterministic", |stream| {
        let add = Scatter::along(1).reduce(Reduce::Add).deterministic(true).check_first(true);
        scatter::<f32>(stream, add, [1, SIDE * SIDE])
    }),
    ("gather", |stream| {
        Gather::along(0).apply::<f32, i64>(stream, &image(stream)?, &image(stream)?).map(drop)
    }),
    ("gemm 16x16", |stream| {
        let matrices = stream.zeros::<f32>([10_000, 16, 16])?;
        Gemm::new().apply(stream, &matrices, &matrices).map(drop)
    }),
    ("gemm 32x32", |stream| {
        let matrices = stream.zeros::<f32>([10_000, 32, 32])?;
        Gemm::new().apply(stream, &matrices, &matrices).map(drop)
    }),
];

fn image<T: selvedge::Element>(stream: &Stream) -> Result<Tensor<T>> {
    stream.zeros([SIDE; 2])
}

fn convolve(stream: &Stream, side: usize) -> Result<()> {
    let taps: Vec<_> = (0..side * side).map(|tap| (tap * tap % 23) as i16).collect();
    Convolution::from_slice(&taps, [side; 2])?.apply::<u8>(stream, &image(stream)?).map(drop)
}

fn filter(stream: &Stream, side: usize) -> Result<()> {
    let taps: Vec<_> = (0..side * side).map(|tap| (tap * tap % 23) as f32).collect();
    Filter::from_slice(&taps, [side; 2])?.apply::<f32, f32>(stream, &image(stream)?).map(drop)
}

fn scatter<T: selvedge::Element>(
    stream: &Stream,
    scatter: Scatter,
    shape: [usize; 2],
) -> Result<()> {
    let (data, indices) = (stream.zeros::<T>(shape)?, stream.zeros::<i64>(shape)?);
    scatter.apply(stream, &data, &indices, &data).map(drop)
}

fn main() -> Result<ExitCode> {
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };
    let _keeps_the_context = Device::cuda(0)?;
    let mut slowest = Duration::ZERO;
    for (name, call) in CALLS {
        // A device of its own, so that no kernel is loaded already.
        let plan = Device::cuda_apart(0)?.plan(call)?;
        let start = Instant::now();
        plan.load()?;
        let time = start.elapsed();
        let kernels: std::collections::BTreeSet<_> =
            plan.launches().iter().map(|launch| launch.name()).collect();
        println!("{name:28}{:5} ms  {kernels:?}", time.as_millis());
        slowest = slowest.max(time);
    }
    println!("the slowest took {slowest:.0?}, and the limit is {LIMIT:?}");
    Ok(if slowest < LIMIT { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
