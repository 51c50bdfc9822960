//! Small images, which share a block.

use super::{launch::Pass, taps::Taps, ways::FilterVariant};
use crate::{
    ElementType, Result, Stream,
    ops::{
        image::{Job, Packs, Problem, Tiles, Work},
        variant,
    },
};
use selvedge_device::filter::{
    kernels::{UNGATHERED, filter_packed},
    packed::{MAX_TAPS, MAX_UNGATHERED_HEIGHT, Params, policy},
};
use selvedge_kernel::block::tile::Linear;

impl Pass<'_> {
    /// As [`launch`](Self::launch), or `None` if tiles are better.
    pub fn launch_packed(
        &self,
        stream: &Stream,
        job: &Job<'_>,
        types: [ElementType; 2],
    ) -> Option<Result<()>> {
        let size @ [height, width] = self.weights.taps.size();
        let two_passes = policy::row_slots(width) + policy::slots([height, 1]);
        let factors = self.separated(policy::slots(size) < two_passes);
        let count = if factors.is_some() { height + width } else { height * width };
        if count > MAX_TAPS || variant::forced::<FilterVariant>().is_some() {
            return None;
        }

        let problem = Problem::of_stencil(job, size, types);
        let work = Work {
            gathers: true,
            plane_bytes: size_of::<f32>() as u32,
            row_slots: factors.map(|_| policy::row_slots(width)),
            slots: policy::slots([height, if factors.is_some() { 1 } else { width }]),
        };
        let (tile, slots) = policy::tile(types[0], size, self.weights.taps.factors().is_some());
        let tiles = Tiles::covering(&problem, tile, slots);
        let with = |kernel, work| {
            Some((kernel, Packs::plan(&problem, work, tiles, stream.device().info())?))
        };
        let is_low_matrix = factors.is_none() && height <= MAX_UNGATHERED_HEIGHT as usize;
        let ungathered = UNGATHERED.find(types[0]).filter(|_| is_low_matrix);
        let plans = [
            with(&filter_packed, work),
            ungathered
                .and_then(|kernel| with(kernel, Work { gathers: false, plane_bytes: 0, ..work })),
        ];
        let (kernel, Packs { phases, geometry, .. }) =
            plans.into_iter().flatten().min_by(|a, b| a.1.slots.total_cmp(&b.1.slots))?;

        let params = Params {
            phases,
            types,
            divisor: self.divisor.map_or([0.0; 2], |divisor| [divisor as f32, self.gain]),
            linear: Linear {
                gain: if self.divisor.is_some() { 1.0 } else { self.gain },
                delta: self.delta,
            },
            size: size.map(|len| len as u32),
            is_separable: factors.is_some(),
            taps: self.param_taps(factors),
        };
        let mut launch = stream.launch(kernel);
        launch.reads_raw(job.input);
        launch.writes_raw(job.output);
        // SAFETY: the job describes these views, which have these types. The packs are laid out for
        // them, for this kernel's work and for taps of `size`.
        Some(unsafe { launch.run(geometry, &params) })
    }

    fn param_taps(&self, factors: Option<(&[f32], &[f32])>) -> [f32; MAX_TAPS] {
        let [height, width] = self.weights.taps.size();
        let mut taps = [0.0; MAX_TAPS];
        let mut put = |start: usize, len: usize, tap: &dyn Fn(usize) -> f32| {
            for i in 0..len {
                taps[start + i] = tap(if self.flipped { len - 1 - i } else { i });
            }
        };
        match (factors, &self.weights.taps) {
            (Some((row, column)), _) => {
                put(0, height, &|y| column[y]);
                put(height, width, &|x| row[x]);
            }
            (None, Taps::Factors { row, column }) => {
                put(0, height * width, &|i| column[i % height] * row[i / height]);
            }
            (None, Taps::Matrix { taps, .. }) => {
                put(0, height * width, &|i| taps[i % height * width + i / height]);
            }
        }
        taps
    }
}
