//! What our side of each case works with.

use crate::{
    Outcome,
    gpu::{self, Gpu},
};
use selvedge::{Device, Stream};
use std::{cell::RefCell, rc::Rc};

pub struct Bench {
    /// Absent on the emulator, where cases are checked but not timed.
    pub gpu: Option<Gpu>,
    pub stream: Rc<Stream>,
    pub(crate) rng: RefCell<fastrand::Rng>,
    /// Inputs go to the device through this, a piece at a time.
    pub(crate) staging: RefCell<&'static mut [u64]>,
}

/// Microseconds for one call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    pub us: f64,
    /// Set only by a case that times its own peer.
    pub peer_us: Option<f64>,
}

impl Bench {
    pub fn new() -> Outcome<Self> {
        let has_gpu = cfg!(cuda);
        let device = if has_gpu { Device::cuda(0)? } else { Device::emulated() };
        let rng = RefCell::new(fastrand::Rng::with_seed(1));
        let staging = RefCell::new(vec![0; 1 << 22].leak());
        let mut bench = Self { gpu: None, stream: device.stream()?.into(), rng, staging };
        bench.gpu = has_gpu.then(|| Gpu::new(&bench)).transpose()?;
        Ok(bench)
    }

    /// Runs an operation into `output`, checks that, and only then times it.
    pub fn measure<O>(
        &self,
        output: &mut O,
        run: impl FnMut(&mut O) -> selvedge::Result<()>,
        check: impl FnOnce(&O) -> Outcome,
    ) -> Outcome<Timing> {
        self.measure_prepared(output, |_| Ok(()), run, check)
    }

    /// The same, with a step before each call that is not timed.
    pub fn measure_prepared<O>(
        &self,
        output: &mut O,
        mut prepare: impl FnMut(&mut O) -> selvedge::Result<()>,
        mut run: impl FnMut(&mut O) -> selvedge::Result<()>,
        check: impl FnOnce(&O) -> Outcome,
    ) -> Outcome<Timing> {
        prepare(output)?;
        run(output)?;
        self.stream.synchronize()?;
        check(output).map_err(|error| format!("wrong output: {error}"))?;
        let Some(gpu) = &self.gpu else { return Ok(Timing::default()) };
        run(output)?;
        let us = gpu::median(&mut || {
            prepare(output)?;
            gpu.time_once(&mut || Ok(run(output)?))
        })?;
        self.stream.synchronize()?;
        Ok(Timing { us, peer_us: None })
    }
}
