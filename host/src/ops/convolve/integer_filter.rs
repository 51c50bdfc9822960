//! Integer taps, and the choice of a kernel for each job.

use super::{
    outline::{ConvolutionVariant, Outline, Recipe},
    packed,
    plan::{self, Choice, Route},
    program::Program,
    request::Request,
    taps::Taps,
};
use crate::{
    ElementType, Method, Result, Stream,
    ops::{image::Job, variant},
    runtime::TableCache,
    tensor::RawView,
};
use std::sync::Arc;

/// Taps, with the programs that have been made of them. Clones share both.
#[derive(Clone, Debug)]
pub(crate) struct IntegerFilter {
    pub taps: Arc<Taps>,
    programs: Arc<TableCache<Recipe, Program>>,
}

/// Another family's way to do a job.
pub(crate) struct Rival<'a> {
    /// Roughly what a scheduler spends on 128 outputs.
    pub clocks: f64,
    /// `None` if it cannot after all.
    pub launch: &'a dyn Fn() -> Option<Result<()>>,
}

impl IntegerFilter {
    pub fn new(taps: Taps) -> Self {
        Self { taps: Arc::new(taps), programs: Arc::default() }
    }

    pub fn without_tables(&self) -> Self {
        Self { taps: self.taps.clone(), programs: Arc::default() }
    }

    /// Takes the fastest of packs, tiles and the rival.
    pub fn launch(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        request: Request,
        rival: Option<Rival<'_>>,
    ) -> Result<()> {
        let Request { method, allows_direct, allows_two_passes, .. } = request;
        let Choice { route, cycles } =
            plan::route(&self.taps, job.shape.channels, |route| match route {
                Route::Direct => method != Method::Separable && allows_direct,
                Route::Separable => method != Method::Direct,
                Route::TwoPasses => method != Method::Direct && allows_two_passes,
            });
        let forced = variant::forced::<ConvolutionVariant>();
        let recipe = recipe(job, request, route, forced);
        let rival = rival
            .map(|rival| {
                (plan::equal_cycles(rival.clocks, &Outline::new(&self.taps, recipe), job), rival)
            })
            .filter(|&(its_cycles, _)| match forced {
                Some(forced) => forced == ConvolutionVariant::Bands,
                None => its_cycles < cycles,
            });
        let cycles = rival.as_ref().map_or(cycles, |&(cycles, _)| cycles);
        let packed = || packed::launch(stream, job, &self.taps, cycles, request);
        if let Some(launched) =
            forced.is_none().then(packed).flatten().or_else(|| (rival?.1.launch)())
        {
            return launched;
        }
        let table =
            self.programs.get(stream.device(), recipe, || Program::build(&self.taps, recipe))?;
        let bytes = RawView::of_bytes(&table.memory);
        table.facts.launch(stream, job, &self.taps, bytes, request.divisor)
    }
}

fn recipe(
    job: &Job<'_>,
    Request { output, flipped, divisor, .. }: Request,
    route: Route,
    forced: Option<ConvolutionVariant>,
) -> Recipe {
    let from = match route {
        Route::TwoPasses => ConvolutionVariant::Sums64,
        // The unrolled kernels have no other division.
        _ if divisor.is_quick(output == ElementType::I16) => ConvolutionVariant::Unrolled,
        _ => ConvolutionVariant::Sums32,
    };
    let from = forced.map_or(from, |forced| from.max(forced));
    let (channels, separable) = (job.shape.channels, route != Route::Direct);
    Recipe { channels, reach: job.reach, flipped, separable, output, from }
}
