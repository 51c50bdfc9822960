//! The launches of a conversion: in quads where they are aligned, and after a transpose where it pays.

use crate::{
    MAX_RANK, Result, Stream,
    tensor::{Joint, RawSpan, RawView},
};
use selvedge_device::convert::{
    Operand, Params, QUAD,
    policy::{self, GROUPS, THREADS},
};
use selvedge_kernel::{
    Geometry, Global, Kernel,
    offsets::{LAUNCH_POSITIONS, OffsetCalculator},
};

/// A kernel that takes one element at a time, and its twin that takes four.
type Kernels = [&'static Kernel<Params>; 2];

impl Stream {
    pub(super) fn convert(
        &self,
        kernels: Kernels,
        from: RawView<'_>,
        to: RawSpan<'_>,
        factors: [f64; 2],
    ) -> Result<()> {
        if to.layout.is_empty() {
            return Ok(());
        }
        let joint = Joint::new([&from, &to], to.layout.rank());
        if gains_from_tiles(&joint, [from.element.size(), to.element.size()]) {
            let (from, to) = in_memory_order(from, to);
            let dense = self.contiguous_raw("cast", from)?;
            return self.convert(kernels, dense.view(), to, factors);
        }
        joint.for_each_part(LAUNCH_POSITIONS, &mut |part| {
            self.convert_part(kernels, part, from, to, factors)
        })
    }

    /// Takes quads along the fastest axis if they are aligned, and what remains singly.
    fn convert_part(
        &self,
        kernels: Kernels,
        mut rows: Joint<2>,
        from: RawView<'_>,
        to: RawSpan<'_>,
        factors: [f64; 2],
    ) -> Result<()> {
        let types = [from.element, to.element];
        let (len, steps) = if rows.axes().is_empty() { (1, [0; 2]) } else { rows.remove(0) };
        let takes_quads = |view: usize| {
            let size = types[view].size();
            steps[view] == 0
                || steps[view] == size as i64 && rows.alignment(view, 0) >= (QUAD * size).min(16)
        };
        let quads = if takes_quads(0) && takes_quads(1) { len / QUAD } else { 0 };
        let pieces =
            [(kernels[1], 0, quads, QUAD), (kernels[0], quads * QUAD, len - quads * QUAD, 1)];
        let mut pieces = pieces.into_iter().filter(|&(_, _, groups, _)| groups > 0);
        pieces.try_for_each(|(kernel, first, groups, group)| {
            let mut launch = self.launch(kernel);
            launch.reads_raw(from);
            if factors[1] == 0.0 {
                launch.writes_raw(to)
            } else {
                launch.updates_raw(to)
            };
            let [from, to] = [0, 1].map(|view| {
                let address = rows.addresses[view].wrapping_add_signed(first as i64 * steps[view]);
                Operand::new(Global::at(address), types[view], steps[view] == 0)
            });
            let fastest = (groups, steps.map(|step| step * group as i64));
            let params = Params {
                from,
                to,
                offsets: OffsetCalculator::new(
                    [fastest].into_iter().chain(rows.axes().iter().copied()),
                ),
                count: (groups * rows.len()) as u32,
                factors_f64: factors,
                factors_f32: factors.map(|factor| factor as f32),
            };
            let blocks = params.count.div_ceil(THREADS * GROUPS as u32);
            let geometry = Geometry::new([blocks, 1, 1], THREADS);
            // SAFETY: the groups are aligned elements of the views, and each is written once.
            unsafe { launch.run(geometry, &params) }
        })
    }
}

/// Whether it is faster to transpose the source first: if neighbours in the destination lie sectors
/// apart in it, or if it is so much the smaller that the copy costs little.
fn gains_from_tiles(joint: &Joint<2>, [from_size, to_size]: [usize; 2]) -> bool {
    let mut strides = joint.axes().iter().map(|&(_, [stride, _])| stride.unsigned_abs() as usize);
    let is_cheap = to_size >= policy::CHEAP_COPY_RATIO * from_size;
    let far = if is_cheap { 2 * from_size } else { policy::FAR_STRIDE };
    joint.len() >= policy::FEWEST_TRANSPOSED
        && joint.axes()[0].0 >= policy::SHORTEST_TRANSPOSED_ROW
        && strides.next().is_some_and(|stride| stride >= far)
        && strides.any(|stride| stride == from_size)
}

/// Both views, with their axes in the order of the destination's strides.
fn in_memory_order<'a>(from: RawView<'a>, to: RawSpan<'a>) -> (RawView<'a>, RawSpan<'a>) {
    let mut order: [usize; MAX_RANK] = std::array::from_fn(|axis| axis);
    let strides = to.layout.strides();
    order[..strides.len()].sort_by_key(|&axis| std::cmp::Reverse(strides[axis].unsigned_abs()));
    (from.reordered(order), to.reordered(order))
}
