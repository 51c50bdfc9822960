//! A convolution in a form that no job has: as a correlation where `f32` gives the same bits, and otherwise
//! as a job between copies.

use crate::{
    ElementType, Method, Result, Rounding, Stream,
    ops::{
        convolve::Taps,
        correlate::{HostTaps, PerPlane, Surround},
        image::{InSteps, Job, Stencil},
    },
    tensor::{RawSpan, RawView},
};
use selvedge_device::correlate::policy::job_slots;
use std::{fmt::Debug, panic::RefUnwindSafe, sync::OnceLock};

/// Options that have been checked, but for those of the stencil.
pub(super) struct Call<'a> {
    pub stencil: &'a Stencil,
    pub taps: &'a Taps,
    pub scale: u64,
    pub rounding: Rounding,
    pub job: &'a dyn Fn(&Job<'_>) -> Result<()>,
}

pub(super) trait General: Debug + Send + Sync + RefUnwindSafe {
    fn run(
        &self,
        call: &Call<'_>,
        stream: &Stream,
        input: RawView<'_>,
        output: RawSpan<'_>,
    ) -> Result<()>;
}

/// A convolution's taps, once they have been needed as floats.
#[derive(Debug, Default)]
pub(super) struct FloatTaps(OnceLock<HostTaps>);

impl General for FloatTaps {
    fn run(
        &self,
        call: &Call<'_>,
        stream: &Stream,
        input: RawView<'_>,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let Call { stencil, taps, .. } = *call;
        let Some(planes) = stencil.planes(stream, input, output)? else { return Ok(()) };
        let steps = InSteps { stencil, planes, types: [input.element, output.element] };
        if let Some(scaling) = call.exact_scaling(output.element) {
            let (floats, is_direct) =
                (self.0.get_or_init(|| floats(taps)), stencil.method == Method::Direct);
            let (table, surround) =
                (floats.on(stream.device(), is_direct)?, Surround::of(stream, stencil, &input)?);
            let mut whole = surround.correlation(planes, table.taps()?, stencil.flipped)?;
            (whole.scaling, whole.known) = (PerPlane::scaled(scaling), floats.known);
            let job_slots = job_slots(taps.size, taps.factors().is_some() && !is_direct, 1);
            if let Some(launched) = whole.launch_if_faster(stream, &steps, job_slots) {
                return launched;
            }
        }
        steps.run(stream, call.job, &|kept, output| stream.copy_raw(kept, output))
    }
}

impl Call<'_> {
    /// A gain and a delta after which rounding half to even gives this division, if there are any.
    fn exact_scaling(&self, output: ElementType) -> Option<[f32; 2]> {
        let (scale, largest, [least, most]) =
            (self.scale, self.taps.largest_sum(), output.range()?);
        (largest <= 1 << f32::MANTISSA_DIGITS).then_some(())?;
        let gain = 1.0 / scale as f64;
        if scale == 1 || scale.is_power_of_two() && self.rounding == Rounding::HalfEven {
            return Some([gain as f32, 0.0]);
        }
        // The delta puts each quotient a quarter of the gain or more from a tie. That is more than the
        // error of one that does not saturate.
        let delta = match self.rounding {
            Rounding::HalfUp => gain / 4.0,
            Rounding::HalfEven if scale % 2 == 1 => 0.0,
            Rounding::TowardZero if least == 0 || !self.taps.has_negative() => (gain - 1.0) / 2.0,
            _ => return None,
        };
        let unsaturated = largest.min(scale.saturating_mul(most as u64 + 2));
        (unsaturated.saturating_add(scale) < 1 << 21).then_some([gain as f32, delta as f32])
    }
}

fn floats(taps: &Taps) -> HostTaps {
    let widened = |taps: &[i32]| taps.iter().copied().map(f64::from).collect();
    let (size @ [height, width], at) = (taps.size, |y, x| f64::from(taps.at(y, x)));
    match taps.factors() {
        Some(factors) => HostTaps::factors([widened(&factors.column), widened(&factors.row)]),
        None => {
            HostTaps::matrix((0..height * width).map(|i| at(i / width, i % width)).collect(), size)
        }
    }
}
