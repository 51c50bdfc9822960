//! A filter's taps in every form that its kernels take, and the choice among those for a job.

use super::{
    band,
    boxes::EqualTaps,
    derivative::Derivative,
    fourier::{self, Spectra},
    launch::Pass,
    taps::{Taps, Weights},
    ways::FilterVariant,
};
use crate::{
    Element, ElementType, Method, Result, Stream, f16,
    ops::{
        convolve::Dyadic,
        correlate::HostTaps,
        image::{Job, Stencil},
        variant,
    },
};
use selvedge_device::correlate::policy::{BOX_SLOTS, FOURIER_SLOTS, job_slots};
use std::{cell::LazyCell, sync::Arc};

/// An element type that [`Filter::run`](crate::Filter::run) can produce from an image of `T`. The trait
/// is sealed. [`run_as`](crate::Filter::run_as) takes the other pairs.
///
/// | Input | Output |
/// |---|---|
/// | `u8` | `u8`, `u16`, `i16`, `f32` |
/// | `u16`, `i16`, `f16` | the same type, or `f32` |
/// | `f32` | `f32` |
pub trait FilterOutput<T: Element>: Element {}

macro_rules! outputs {
    ($($input:ty => $($output:ty)*;)*) => {
        $($(impl FilterOutput<$input> for $output {})*)*

        /// The same table, for types that are known at run time. It has the pairs that a job takes.
        pub(super) fn tuned_outputs(input: ElementType) -> &'static [ElementType] {
            $(if input == <$input>::TYPE {
                return &[$(<$output>::TYPE),*];
            })*
            &[]
        }
    };
}
outputs! {
    u8 => u8 u16 i16 f32;
    u16 => u16 f32;
    i16 => i16 f32;
    f16 => f16 f32;
    f32 => f32;
}

#[derive(Clone, Debug)]
pub(super) struct Prepared {
    pub weights: Arc<Weights>,
    /// Those of a named filter, before they were rounded to `f32`.
    pub wide: Arc<HostTaps>,
    pub equal: Option<Arc<EqualTaps>>,
    pub derivative: Option<Arc<Derivative>>,
    dyadic: Option<Arc<Dyadic>>,
    bands: Arc<band::Tables>,
    spectra: Arc<Spectra>,
}

impl Prepared {
    pub fn new(taps: Taps) -> Self {
        let equal = EqualTaps::of(&taps);
        let dyadic = match equal.as_ref().map_or(&taps, |equal| &equal.ones.taps) {
            Taps::Matrix { taps: matrix, .. } => Dyadic::of_matrix(matrix, taps.size()),
            Taps::Factors { row, column } => Dyadic::of_factors(row, column),
        };
        Self {
            wide: Arc::new(taps.widened()),
            weights: Arc::new(Weights::new(taps)),
            equal: equal.map(Arc::new),
            derivative: None,
            dyadic: dyadic.map(Arc::new),
            bands: Arc::default(),
            spectra: Arc::default(),
        }
    }

    /// With its factors swapped. `None` for a matrix.
    pub fn transposed(&self) -> Option<Self> {
        let ((row, column), [down, across]) =
            (self.weights.taps.factors()?, self.wide.as_factors()?);
        let wide = Arc::new(HostTaps::factors([across.to_vec(), down.to_vec()]));
        Some(Self {
            wide,
            ..Self::new(Taps::Factors { row: column.to_vec(), column: row.to_vec() })
        })
    }

    /// Only the integer kernels' tables depend on the anchor.
    pub fn unshare_anchored_tables(&mut self) {
        self.dyadic = self.dyadic.as_ref().map(|dyadic| Arc::new(dyadic.without_tables()));
    }

    /// The parts of a derivative, if the rounding of its whole sums would swamp it.
    pub fn large_derivative(&self, types: [ElementType; 2], method: Method) -> Option<&Derivative> {
        self.derivative.as_deref().filter(|parts| parts.is_needed(types, method))
    }

    /// Roughly what a job's arithmetic takes for each element.
    pub fn job_slots(&self, input: ElementType, method: Method, allows_fourier: bool) -> f64 {
        let (taps, is_free) = (&self.weights.taps, method == Method::Auto);
        let is_separable = taps.factors().is_some() && method != Method::Direct;
        let slots = job_slots(taps.size(), is_separable, input.size());
        match is_free {
            true if self.equal.is_some() => slots.min(BOX_SLOTS),
            true if allows_fourier => slots.min(FOURIER_SLOTS),
            _ => slots,
        }
    }

    /// Offers the job to each kind of kernel in turn, from the most particular.
    pub fn launch(
        &self,
        stream: &Stream,
        images: &Job<'_>,
        types @ [input, output]: [ElementType; 2],
        &Stencil { flipped, method, .. }: &Stencil,
        [gain, delta]: [f32; 2],
        allows_fourier: bool,
    ) -> Result<()> {
        let (device, forced) = (stream.device().info(), variant::forced());
        let whole = Pass { weights: &self.weights, flipped, method, gain, delta, divisor: None };
        let taps = &self.weights.taps;
        if method == Method::Fourier {
            let plan = fourier::Plan::new(taps, images, output, device);
            return self.spectra.launch(stream, images, types, whole, &plan);
        }
        // Not for transforms, which pair rows and would carry one image's error into the next.
        let job = &images.stacked(taps.size()[0]);
        let is_free = method == Method::Auto && forced.is_none();
        let equal = self.equal.as_deref().filter(|_| method == Method::Auto);
        let as_ones = equal.filter(|_| is_free || matches!(forced, Some(FilterVariant::Bands(_))));
        let as_ones = as_ones.and_then(|equal| equal.as_ones(whole, types));
        let pass = as_ones.unwrap_or(whole);

        let as_box = || equal?.launch(stream, job, types, [gain, delta]);
        let is_large = equal.is_some_and(|equal| is_free && equal.is_large(input));
        let needs_box =
            pass.divisor.is_some() && equal.is_some_and(|equal| !equal.sums_fit_f32(input));
        let derivative = self.large_derivative(types, method);
        let bands = LazyCell::new(|| band::Plan::new(&pass, job, types, device));
        // The integer kernels of a box are made for its ones.
        let is_dyadic = is_free
            && input == ElementType::U8
            && delta == 0.0
            && equal.is_some() == as_ones.is_some();
        let dyadic = self.dyadic.as_ref().filter(|_| is_dyadic);

        // A derivative and a box have quick ways of their own, which round less.
        let may_transform =
            allows_fourier && is_free && derivative.is_none() && !is_large && as_ones.is_none();
        let clocks = || bands.as_ref().map(|bands| bands.clocks(device));
        if may_transform
            && let Some(plan) = fourier::faster_plan(taps, clocks(), images, output, device)
        {
            return self.spectra.launch(stream, images, types, whole, &plan);
        }
        let may_pack = derivative.is_none() && !needs_box;
        let box_first = is_large || needs_box || forced == Some(FilterVariant::Box);
        (may_pack.then(|| pass.launch_packed(stream, job, types)).flatten())
            .or_else(|| box_first.then(as_box)?)
            .or_else(|| dyadic?.launch(stream, job, output, flipped, pass.gain))
            .or_else(|| Some(derivative?.launch(stream, job, types, whole)))
            .or_else(|| bands.as_ref()?.launch(stream, job, &pass, &self.bands))
            .or_else(|| pass.divisor.and_then(|_| as_box()))
            .unwrap_or_else(|| pass.launch(stream, job, types))
    }
}
