//! NPP. Each call that can do a case's work is tried on a part of it, and the fastest is timed.

mod agreement;
mod calls;
mod library;

use super::Race;
use crate::{
    Outcome,
    bench::Bench,
    cases::Case,
    gpu::{BUFFER_BYTES, Gpu},
    images::Images,
    work::Work,
};
use calls::{Call, Finder, Operands};
pub use library::Npp;
use library::{Context, Pair};
use selvedge::ElementType;

/// A trial has at most this many images, and this many products, which take NPP about 10 ms.
const TRIAL: (f64, f64) = (256.0, 4e10);
/// The timing has at most this many images, and lasts at most about this many microseconds.
const TIMING: (f64, f64) = (4096.0, 20_000.0);

pub fn is_peer_of(case: &Case) -> bool {
    let has_calls = match case.work {
        Work::Filter(work) => work.is_plain_but_for_stride(),
        Work::Pad(work) => !work.is_in_place,
        _ => false,
    };
    has_calls && (case.peer.is_empty() || case.peer.starts_with("NPP"))
}

impl Npp {
    /// A call whose pixels differ from ours has no time. A case that names its peer fails if that
    /// leaves it none.
    pub fn race(&self, bench: &Bench, case: &Case) -> Outcome<Race> {
        let gpu = bench.gpu.as_ref().ok_or("NPP needs a GPU")?;
        let (stream, mut race) = (&*bench.stream, Race::default());
        let context = Context::new(stream.as_raw() as usize)?;
        let finder = |images, output| Finder { npp: self, stream, context, images, output };
        let (job, calls) = match &case.work {
            Work::Filter(work) => {
                let calls = finder(work.images, work.output).filters(work);
                (Job { gpu, input: work.images, output: work.output_images() }, calls)
            }
            Work::Pad(work) => {
                let output =
                    Images { size: [work.padded().size[0], work.pitch()], ..work.padded() };
                let call = finder(work.images, output.element).pad(work.widths);
                (Job { gpu, input: work.images, output }, Vec::from_iter(call))
            }
            _ => return Ok(race),
        };
        if [job.input, job.output].iter().any(|images| images.bytes() > BUFFER_BYTES) {
            race.absences.push("the images are larger than NPP's buffers".into());
            return Ok(race);
        }

        let (count, mut trials, mut differences) =
            (job.input.count() as f64, Vec::new(), Vec::new());
        for call in calls.iter().filter(|call| format!("NPP {}", call.name).starts_with(case.peer))
        {
            let products = call.terms as f64 * job.input.len() as f64;
            let (part, share) = job.part((TRIAL.0 / count).min(TRIAL.1 / products));
            if let Err(reason) = run(call, &part[..1]) {
                race.absences.push(reason.to_string());
                continue;
            }
            match bench.find_difference(call, part[0], job.input, job.output.element)? {
                None => trials.push((call, gpu.time_once(&mut || run(call, &part))? / share)),
                Some(difference) => differences.push(difference),
            }
        }
        if trials.is_empty() && !differences.is_empty() && !case.peer.is_empty() {
            return Err(differences.join("; ").into());
        }
        race.absences.extend(differences);
        trials.sort_by(|a, b| a.1.total_cmp(&b.1));
        // A trial is rough, so a close second is timed too.
        for &(call, us) in trials.iter().filter(|(_, us)| *us < 1.5 * trials[0].1) {
            let (part, share) = job.part((TIMING.0 / count).min(TIMING.1 / us));
            let each = if count > 1.0 { ", a call an image" } else { "" };
            let scaled = if share < 1.0 { ", scaled from a part" } else { "" };
            let us = gpu.time(&mut || run(call, &part))? / share;
            race.times.push((format!("NPP {}{each}{scaled}", call.name), us));
        }
        Ok(race)
    }
}

/// A case's images, as they lie in the peers' buffers.
struct Job<'a> {
    gpu: &'a Gpu,
    input: Images,
    output: Images,
}

impl Job<'_> {
    /// The first images, or the first rows of one, that make up about `share` of the whole, and
    /// their true share.
    fn part(&self, share: f64) -> (Vec<Operands>, f64) {
        let Images { size: [height, width], .. } = self.input;
        let all_rows = self.input.count() * height;
        let rows = ((share * all_rows as f64).round() as usize).max(64).min(all_rows);
        let (count, rows) = ((rows / height).max(1), rows.min(height));
        let source = match self.input.element {
            ElementType::F16 => self.gpu.random_halves.device_pointer(),
            ElementType::F32 => self.gpu.random_floats.device_pointer(),
            _ => self.gpu.random_bytes.device_pointer(),
        };
        let operands = |image| {
            let (from, from_pitch) = locate(source, self.input, image);
            let (to, to_pitch) = locate(self.gpu.output.device_pointer(), self.output, image);
            Operands { from, from_pitch, to, to_pitch, size: Pair::of([rows, width]) }
        };
        ((0..count).map(operands).collect(), (count * rows) as f64 / all_rows as f64)
    }
}

/// The address and the pitch of one of the images that start at `buffer`.
fn locate(buffer: u64, images: Images, image: usize) -> (u64, i32) {
    let [_, height, width, channels] = images.shape();
    let pixel = channels * images.element.size();
    (buffer + ((image * height * width + images.offset) * pixel) as u64, (width * pixel) as i32)
}

fn run(call: &Call, part: &[Operands]) -> Outcome {
    match part.iter().map(|&operands| (call.run)(operands)).find(|&status| status != 0) {
        None => Ok(()),
        Some(status) => Err(format!("NPP {} fails with status {status}", call.name).into()),
    }
}
