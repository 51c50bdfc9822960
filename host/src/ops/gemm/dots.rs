//! A batch as launches of the kernel that takes each result as a dot product.

use super::{
    batch::{BIAS, Batch, LEFT, RESULTS, RIGHT},
    epilogue::{declare, epilogue},
};
use crate::{
    DeviceInfo, Geometry, Result, Stream,
    runtime::Scaling,
    tensor::{Joint, JointAxis},
};
use selvedge_device::gemm::{
    DotsParams, DotsStorage, VECTOR_BYTES, kernels,
    policy::{self, DOT_THREADS},
};
use selvedge_kernel::{Global, WARP, offsets::OffsetCalculator};

/// A batch in the kernel's terms: its left operand is the one that changes from each result to the
/// next. Any product will do, but only one with a vector reads each element once.
pub(super) struct Dots {
    /// One for each result.
    positions: Joint<4>,
    depth: JointAxis<4>,
    /// The whole vectors in each operand of a dot, if they can be loaded as such.
    pub vectors: usize,
    /// The lowest bit of a thread's index that numbers its part of a dot, and how many bits do.
    first_bit: u32,
    part_bits: u32,
}

impl Dots {
    pub fn new(batch: &Batch<'_>, device: &DeviceInfo) -> Self {
        let ([m, n, depth], size) = (batch.sides, batch.element(LEFT).size());
        let [left, right] = if n.0 > 1 { [RIGHT, LEFT] } else { [LEFT, RIGHT] };
        let views = [left, right, if batch.bias.is_some() { BIAS } else { RESULTS }, RESULTS];
        let in_order = |&(len, strides): &JointAxis<4>| (len, views.map(|view| strides[view]));
        let axes = [&n, &m].into_iter().chain(batch.axes.axes()).map(in_order);
        let positions = Joint::in_order(views.map(|view| batch.axes.addresses[view]), axes);
        let depth @ (terms, steps) = in_order(&depth);

        let is_aligned =
            |view| steps[view] == size as i64 && positions.alignment(view, 0) == VECTOR_BYTES;
        let vectors =
            if is_aligned(LEFT) && is_aligned(RIGHT) { terms * size / VECTOR_BYTES } else { 0 };
        // Neighbouring threads go whichever way the elements are closer.
        let (len, strides) = positions.axes().first().copied().unwrap_or((1, [0; 4]));
        let goes_across = (1..steps[LEFT].abs()).contains(&strides[LEFT].abs());
        let bits = |count: usize| count.next_power_of_two().ilog2();
        let first_bit = if goes_across { bits(len).min(WARP.ilog2()) } else { 0 };

        // Each part has about a full round of loads. Those of a repeated operand hit the cache, and
        // do not count.
        let rounds = match vectors {
            0 => terms / policy::singles_in_flight(size),
            _ => vectors / (policy::VECTORS_IN_FLIGHT >> usize::from(strides[RIGHT] != 0)),
        };
        // If the last round would be nearly empty, fewer parts waste less.
        let rounds = if terms.is_power_of_two() { rounds } else { rounds * 2 / 3 };
        // Parts fill a warp, and go further only to give the whole device work.
        let threads = device.multiprocessors() as usize * policy::DOT_THREADS_PER_MULTIPROCESSOR;
        let wanted = bits(threads.div_ceil(positions.len())).max(WARP.ilog2() - first_bit);
        let part_bits = rounds.max(1).ilog2().min(wanted).min(DOT_THREADS.ilog2() - first_bit);
        Self { positions, depth, vectors, first_bit, part_bits }
    }

    /// Whether neighbouring threads take different dots, since those lie closer than the terms.
    pub fn goes_across(&self) -> bool {
        self.first_bit > 0
    }

    /// The threads that share the work.
    pub fn threads(&self) -> usize {
        self.positions.len().saturating_mul(1 << self.part_bits)
    }

    /// The terms that each of them adds.
    pub fn terms_per_thread(&self) -> usize {
        self.depth.0 >> self.part_bits
    }
}

pub(super) fn run(stream: &Stream, batch: &Batch<'_>, scaling: Scaling) -> Result<()> {
    let Dots { positions, depth: (depth, steps), vectors, first_bit, part_bits } =
        Dots::new(batch, stream.device().info());
    let kernel = kernels::DOTS.get(batch.element(LEFT))?;
    positions.for_each_part(policy::MAX_PART, &mut |part| {
        let params = DotsParams {
            first: part.addresses.map(Global::at),
            offsets: OffsetCalculator::new(part.axes().iter().copied()),
            steps: [steps[LEFT], steps[RIGHT]],
            epilogue: epilogue(scaling, batch.element(LEFT), batch.element(RESULTS)),
            count: part.len() as u32,
            depth: depth as u32,
            vectors: vectors as u32,
            first_bit,
            part_bits,
            has_addend: scaling.beta != 0.0,
        };
        let blocks = params.count.div_ceil(DOT_THREADS >> part_bits);
        let geometry =
            Geometry::new([blocks, 1, 1], DOT_THREADS).shared(DotsStorage::new().bytes());
        let mut launch = stream.launch(kernel);
        declare(&mut launch, batch.inputs(scaling), batch.results);
        // SAFETY: the positions and the depth walk the declared views, and those of a span are
        // distinct. `Dots::new` gives vectors only where they are dense and aligned, and only bits
        // of a thread's index.
        unsafe { launch.run(geometry, &params) }
    })
}
