//! What users would otherwise call: NPP, PyTorch and CuPy.

mod npp;
mod pytorch;

use crate::{Outcome, bench::Bench, cases::Case};
use npp::Npp;
use pytorch::PyTorch;

/// A peer is loaded only if a chosen case needs it. One that is missing keeps the reason.
pub struct Peers {
    npp: Option<Result<Npp, String>>,
    pytorch: Option<Result<PyTorch, String>>,
}

/// What became of the calls that can do a case's work.
#[derive(Default)]
pub struct Race {
    /// Names and microseconds, the fastest first.
    pub times: Vec<(String, f64)>,
    /// Why the others have no time.
    pub absences: Vec<String>,
}

impl Peers {
    /// PyTorch is slow to import, so it starts now. It leaves the GPU alone until it is asked.
    pub fn start(cases: &[Case]) -> Self {
        let needs_pytorch = cases.iter().any(|case| !pytorch::requests(case).is_empty());
        let pytorch = needs_pytorch.then(|| PyTorch::start().map_err(|error| error.to_string()));
        Self { npp: None, pytorch }
    }

    pub fn race(&mut self, bench: &Bench, case: &Case) -> Outcome<Race> {
        let mut race = Race::default();
        if npp::is_peer_of(case) {
            match self.npp.get_or_insert_with(|| Npp::load().map_err(|error| error.to_string())) {
                Ok(npp) => race = npp.race(bench, case)?,
                Err(reason) => race.absences.push(reason.clone()),
            }
        }
        bench.stream.synchronize()?;
        for request in pytorch::requests(case) {
            match &mut self.pytorch {
                Some(Ok(pytorch)) => match pytorch.time(&request) {
                    Ok(times) => race.times.extend(times),
                    Err(reason) => race.absences.push(reason.to_string()),
                },
                Some(Err(reason)) => race.absences.push(reason.clone()),
                None => {}
            }
        }
        race.times.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(race)
    }
}
