//! Shows that time and memory grow in step with the work: each operation runs on a 4K frame or a
//! million updates, and on ten times as much. It fails if either grows by more than twelve times.

use selvedge::{Border, Convolution, Device, Filter, Pad, Reduce, Result, Scatter, Stream};
use std::process::ExitCode;

const GROWTH: usize = 10;
const LIMIT: f64 = 12.0;
const REPETITIONS: usize = 15;

/// The median microseconds of a call, and the bytes that it allocates, its output included.
type Cost = [f64; 2];

fn cost<R>(stream: &Stream, call: impl Fn(&Stream) -> Result<R>) -> Result<Cost> {
    let mut times = Vec::new();
    for _ in 0..REPETITIONS {
        let start = stream.record()?;
        call(stream)?;
        times.push(stream.record()?.elapsed_since(&start)?);
    }
    times.sort();
    stream.synchronize()?;
    // A graph holds on to all that its work allocates.
    let (device, before) = (stream.device(), stream.device().bytes_in_use()?);
    let _graph = device.capture(&call)?;
    Ok([times[REPETITIONS / 2].as_secs_f64() * 1e6, (device.bytes_in_use()? - before) as f64])
}

fn costs(stream: &Stream, scale: usize) -> Result<[(&'static str, Cost); 5]> {
    let mut rng = fastrand::Rng::with_seed(1);
    let (shape, count) = ([2160 * scale, 3840], 1_000_000 * scale);
    let mut pixels = vec![0; shape[0] * shape[1]];
    rng.fill(&mut pixels);
    let frame = stream.upload(&pixels, shape)?;
    let data = stream.zeros::<f32>([count / 4])?;
    let indices: Vec<_> = (0..count).map(|_| rng.i64(0..data.len() as i64)).collect();
    let indices = stream.upload(&indices, [count])?;
    let updates = stream.upload(&(0..count).map(|_| rng.f32()).collect::<Vec<_>>(), [count])?;

    let convolution = Convolution::new([[1; 9]; 9])?;
    let gaussian = Filter::gaussian([15; 2], [2.0; 2])?;
    let pad = Pad::new([4; 2], [4; 2], Border::Replicate);
    let add = Scatter::along(0).reduce(Reduce::Add);
    let ordered = add.clone().deterministic(true);
    Ok([
        ("convolution 9x9", cost(stream, |stream| convolution.apply::<u8>(stream, &frame))?),
        ("gaussian 15x15", cost(stream, |stream| gaussian.apply::<u8, u8>(stream, &frame))?),
        ("pad", cost(stream, |stream| pad.apply(stream, &frame))?),
        ("scatter add", cost(stream, |stream| add.apply(stream, &data, &indices, &updates))?),
        (
            "scatter add, deterministic",
            cost(stream, |stream| ordered.apply(stream, &data, &indices, &updates))?,
        ),
    ])
}

fn main() -> Result<ExitCode> {
    let stream = Device::cuda(0)?.stream()?;
    println!("on {}, at 1 and {GROWTH} times the size", stream.device().info());
    let mut worst = 0f64;
    for ((name, [us, bytes]), (_, [more_us, more_bytes])) in
        costs(&stream, 1)?.into_iter().zip(costs(&stream, GROWTH)?)
    {
        let (time, memory) = (more_us / us, more_bytes / bytes);
        print!("{name:28}{us:7.1} to {more_us:7.1} us ({time:4.1}x)");
        println!("{:8.1} to {:6.1} MB ({memory:4.1}x)", bytes / 1e6, more_bytes / 1e6);
        worst = worst.max(time).max(memory);
    }
    Ok(if worst <= LIMIT { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
