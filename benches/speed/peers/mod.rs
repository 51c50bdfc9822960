//! What users would otherwise call: NPP for images, and PyTorch for the rest.

mod agreement;
mod npp;
mod pytorch;

use crate::{Outcome, bench::Bench, cases::Case, work::Work};
pub use agreement::Disagreement;
use npp::Npp;
use pytorch::PyTorch;

/// A peer is loaded only if a chosen case needs it. One that is missing keeps the reason.
pub struct Peers {
    npp: Option<Result<Npp, String>>,
    pytorch: Option<Result<PyTorch, String>>,
}

impl Peers {
    /// PyTorch is slow to import, so it starts now. It leaves the GPU alone until it is asked.
    pub fn start(cases: &[Case]) -> Self {
        let needs_pytorch = cases.iter().any(|(_, work)| pytorch::request(work).is_some());
        let pytorch = needs_pytorch.then(|| PyTorch::start().map_err(|error| error.to_string()));
        Self { npp: None, pytorch }
    }

    /// The name of the peer's call, and its time in microseconds.
    pub fn time(&mut self, bench: &Bench, work: &Work) -> Outcome<(String, f64)> {
        bench.stream.synchronize()?;
        if let (Some(request), Some(pytorch)) = (pytorch::request(work), &mut self.pytorch) {
            return pytorch.as_mut().map_err(|reason| reason.clone())?.time(&request);
        }
        let npp = self.npp.get_or_insert_with(|| Npp::load().map_err(|error| error.to_string()));
        npp.as_ref().map_err(String::clone)?.time(bench, work)
    }
}
