//! Timing on the device, and the buffers that the peers and the plain copy share.

use crate::{Outcome, bench::Bench, driver, images::Pixel};
use selvedge::{Element, Geometry, Stream, Tensor, f16};
use selvedge_test_kernels::{Params, evict, selftest_evict};
use std::{cell::RefCell, rc::Rc};

/// The size of each buffer: that of the largest image.
pub const BUFFER_BYTES: usize = 1 << 30;
/// Several times any L2 cache.
const EVICTION_BYTES: usize = 256 << 20;
/// Reading for this long also lets the host queue the work that is timed, so that no gap is.
const EVICTION_PASSES: usize = 4;
const REPETITIONS: usize = 21;
/// Slow work stops short of the repetitions once it has run for this long, though not before five.
const ENOUGH_US: f64 = 60_000.0;
/// A call that takes longer than this is timed only once.
const VERY_SLOW_US: f64 = 100_000.0;

pub struct Gpu {
    stream: Rc<Stream>,
    pub random_bytes: Tensor<u8>,
    pub random_halves: Tensor<f16>,
    pub random_floats: Tensor<f32>,
    pub output: Tensor<u8>,
    /// Read between repetitions, and by nothing else.
    bystander: Tensor<u32>,
    /// Where the kernel that reads it would put anything but zeros.
    seen: RefCell<Tensor<u32>>,
}

impl Gpu {
    pub fn new(bench: &Bench) -> Outcome<Self> {
        let mut context = 0;
        // SAFETY: the handle is made before it is used.
        unsafe {
            driver::retain_context(&mut context, 0)?;
            driver::set_context(context)?;
        }
        let (address, bytes) = {
            let mut staging = bench.staging.borrow_mut();
            (staging.as_mut_ptr().cast(), size_of_val(*staging))
        };
        // SAFETY: the buffer is never freed. If it cannot be pinned, uploads are only slower.
        let _ = unsafe { driver::pin(address, bytes, 0) };
        Ok(Self {
            stream: bench.stream.clone(),
            random_bytes: tiled(bench, u8::random)?,
            random_halves: tiled(bench, f16::random)?,
            random_floats: tiled(bench, f32::random)?,
            output: bench.stream.zeros([BUFFER_BYTES])?,
            bystander: bench.stream.zeros([EVICTION_BYTES / size_of::<u32>()])?,
            seen: bench.stream.zeros([1])?.into(),
        })
    }

    /// The median device time, in microseconds, of the work that `run` puts on the stream. It is
    /// warmed up first, and each repetition starts with nothing of its own in the L2 cache.
    pub fn time(&self, run: &mut dyn FnMut() -> Outcome) -> Outcome<f64> {
        run()?;
        median(&mut || self.time_once(run))
    }

    /// One repetition of [`time`](Self::time).
    pub fn time_once(&self, run: &mut dyn FnMut() -> Outcome) -> Outcome<f64> {
        self.evict_cache()?;
        let start = self.stream.record()?;
        run()?;
        Ok(self.stream.record()?.elapsed_since(&start)?.as_secs_f64() * 1e6)
    }

    /// The time of a copy that reads and writes `bytes` in all.
    pub fn time_copy(&self, bytes: usize) -> Outcome<f64> {
        if bytes / 2 > BUFFER_BYTES {
            return Err("it moves more bytes than the plain copy's buffers hold".into());
        }
        let (to, from) = (self.output.device_pointer(), self.random_bytes.device_pointer());
        // SAFETY: both buffers are large enough, and only this stream uses them.
        self.time(&mut || unsafe { driver::copy(to, from, bytes / 2, self.stream.as_raw()) })
    }

    /// By reading: writing would leave dirty lines, for the timed work to pay for.
    fn evict_cache(&self) -> Outcome {
        let blocks = (EVICTION_BYTES / evict::BLOCK_BYTES) as u32;
        let geometry = Geometry::new([blocks, 1, 1], evict::THREADS);
        let seen = &mut *self.seen.borrow_mut();
        for _ in 0..EVICTION_PASSES {
            let mut launch = self.stream.launch(&selftest_evict);
            let params =
                Params { input: launch.reads(&self.bystander), output: launch.updates(&mut *seen) };
            // SAFETY: the blocks cover just the input, which holds zeros, so nothing is written.
            unsafe { launch.run(geometry, &params)? };
        }
        Ok(())
    }
}

/// The median of as many repetitions as there is time for.
pub fn median(time_once: &mut dyn FnMut() -> Outcome<f64>) -> Outcome<f64> {
    let mut times = vec![time_once()?];
    let least = if times[0] > VERY_SLOW_US { 1 } else { 5 };
    while times.len() < least || times.len() < REPETITIONS && times.iter().sum::<f64>() < ENOUGH_US
    {
        times.push(time_once()?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

/// A full buffer made of copies of one random tile, which is quicker than making all of it.
fn tiled<T: Element>(bench: &Bench, make: fn(u64) -> T) -> Outcome<Tensor<T>> {
    const TILE_BYTES: usize = 16 << 20;
    let tile = bench.random([TILE_BYTES / size_of::<T>()], make)?.tensor;
    let buffer = bench.stream.zeros([BUFFER_BYTES / size_of::<T>()])?;
    for offset in (0..BUFFER_BYTES as u64).step_by(TILE_BYTES) {
        // SAFETY: the tile fits there, and both tensors are used on this stream alone.
        unsafe {
            driver::copy(
                buffer.device_pointer() + offset,
                tile.device_pointer(),
                TILE_BYTES,
                bench.stream.as_raw(),
            )?;
        }
    }
    bench.stream.synchronize()?;
    Ok(buffer)
}
