//! The launches of one stage of a reduction, and the shape of their blocks.

use super::{policy, rows};
use crate::{
    Geometry, Kernel, Result, Stream,
    tensor::{Joint, JointAxis, RawSpan, RawView},
};
use selvedge_kernel::{
    WARP,
    map::{
        Bits, INPUTS, Operator, Rows, Types, VIEWS,
        policy::{THREADS, batch, reduce_group},
        reduce::{Params, Storage},
    },
    offsets::{Divisor, OffsetCalculator},
};
use std::{array, ptr};

#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    pub stream: &'a Stream,
    /// For single elements and for groups. Partial results have only the first, twice.
    pub kernels: [&'static Kernel<Params>; 2],
    pub types: Types,
    pub scalars: Bits,
    pub operator: Operator,
    pub inputs: &'a [RawView<'a>],
    /// The input whose order in memory the threads follow.
    pub leader: usize,
}

/// How one launch shares out its positions.
struct Blocks {
    kernel: &'static Kernel<Params>,
    rows: Rows,
    across: Joint<VIEWS>,
    keeps_rows: bool,
    group: u32,
    batch: u32,
    row_threads: u32,
    /// Those that cover the kept positions once.
    count: u32,
    /// What each thread would take, in one split.
    steps: u32,
}

impl Stage<'_> {
    pub fn takes_vectors(&self) -> bool {
        !ptr::eq(self.kernels[0], self.kernels[1])
    }

    /// How far a step along an axis moves in the leader. A broadcast axis counts as the slowest.
    pub fn distance(&self, (_, strides): &JointAxis<VIEWS>) -> u64 {
        strides[self.leader].unsigned_abs().wrapping_sub(1)
    }

    fn joint(&self, kept: &[JointAxis<VIEWS>], outputs: &[RawSpan<'_>]) -> Joint<VIEWS> {
        let addresses = array::from_fn(|view| match view.checked_sub(INPUTS) {
            None => self.inputs.get(view).map_or(0, |input| input.address),
            Some(output) => outputs.get(output).map_or(0, |output| output.address),
        });
        Joint::in_order(addresses, kept.iter().copied())
    }

    /// The splits of each launch, and the launches that the reduced positions take.
    pub fn splits(&self, kept: &[JointAxis<VIEWS>], reduced: &Joint<VIEWS>) -> (u32, usize) {
        let limit = policy::launch_positions();
        let Blocks { count, steps, batch, .. } =
            self.blocks(&self.joint(kept, &[]).first_part(limit), &reduced.first_part(limit));
        let for_blocks =
            (policy::WANTED_BLOCKS / count).min(steps / (policy::FEWEST_BATCHES * batch));
        let mut parts = 0;
        let _ = reduced.for_each_part(limit, &mut |_| {
            parts += 1;
            Ok(())
        });
        (for_blocks.max(steps.div_ceil(policy::MOST_STEPS)), parts)
    }

    /// Writes final results, or with `splits` that many partial ones for each part of `reduced`.
    pub fn launch(
        &self,
        kept: &[JointAxis<VIEWS>],
        reduced: &Joint<VIEWS>,
        outputs: &[RawSpan<'_>],
        splits: Option<u32>,
    ) -> Result<()> {
        let (kept, limit) = (self.joint(kept, outputs), policy::launch_positions());
        let split_strides = array::from_fn(|output| {
            outputs.get(output).map_or(0, |to| (kept.len() * to.element.size()) as i64)
        });
        let mut first_split = 0;
        reduced.for_each_part(limit, &mut |mut reduced| {
            for (address, stride) in reduced.addresses[INPUTS..].iter_mut().zip(split_strides) {
                *address = first_split * stride as u64;
            }
            first_split += u64::from(splits.unwrap_or(1));
            kept.for_each_part(limit, &mut |kept| {
                self.launch_part(&self.blocks(&kept, &reduced), outputs, splits, split_strides)
            })
        })
    }

    fn launch_part(
        &self,
        blocks: &Blocks,
        outputs: &[RawSpan<'_>],
        splits: Option<u32>,
        split_strides: [i64; 2],
    ) -> Result<()> {
        let &Blocks { rows, across, keeps_rows, count, .. } = blocks;
        let (is_final, splits) = (splits.is_none(), splits.unwrap_or(1));
        let params = Params {
            rows,
            across: OffsetCalculator::new(across.axes().iter().copied()),
            scalars: self.scalars,
            split_strides,
            across_len: across.len() as u32,
            split_blocks: Divisor::new(count),
            row_bits: blocks.row_threads.ilog2(),
            steps: blocks.steps.div_ceil(splits).next_multiple_of(blocks.batch),
            operator: self.operator,
            keeps_rows,
            is_final,
        };
        let storage = Storage::new(self.types, if keeps_rows { blocks.group } else { 1 });
        // A grid that is too large is refused.
        let grid = [count.saturating_mul(splits), 1, 1];
        let geometry = Geometry::new(grid, THREADS).shared(storage.bytes());
        let mut launch = self.stream.launch(blocks.kernel);
        self.inputs.iter().for_each(|&input| _ = launch.reads_raw(input));
        outputs.iter().for_each(|&output| _ = launch.writes_raw(output));
        // SAFETY: the positions are those of these views, which have the kernel's types, and the modes
        // are for its groups. Each kept position of each split has an element of its own.
        unsafe { launch.run(geometry, &params) }
    }

    /// The addresses of `reduced` count from those of `kept`.
    fn blocks(&self, kept: &Joint<VIEWS>, reduced: &Joint<VIEWS>) -> Blocks {
        let fastest = |set: &Joint<VIEWS>| set.axes().first().map(|axis| self.distance(axis));
        let keeps_rows =
            fastest(reduced).is_none_or(|other| fastest(kept).is_some_and(|own| own < other));
        let (mut along, across) = if keeps_rows { (*kept, *reduced) } else { (*reduced, *kept) };
        along.addresses =
            array::from_fn(|view| kept.addresses[view].wrapping_add(reduced.addresses[view]));

        let group = reduce_group(self.types);
        let vectors = rows::in_vectors(&along, across.axes(), self.types, group, &[self.leader]);
        let (kernel, group, rows) = match vectors.filter(|_| self.takes_vectors()) {
            Some(rows) => (self.kernels[1], group, rows),
            None => (self.kernels[0], 1, rows::in_singles(&along, self.types)),
        };
        let (batch, across_len) = (batch(self.types, group) as u32, across.len() as u32);
        let threads_for =
            |items: u32, each: u32| items.div_ceil(each).next_power_of_two().min(THREADS);
        // Up to a warp lies along a row. More do if the row is long, or if there is little across it.
        let row_threads = match keeps_rows {
            true => {
                threads_for(rows.groups, 1).min(WARP.max(THREADS / threads_for(across_len, batch)))
            }
            false => (threads_for(rows.groups, batch).min(WARP))
                .max(threads_for(rows.groups, policy::FEWEST_BATCHES * batch))
                .max(THREADS / threads_for(across_len, 1)),
        };
        let [along_turns, across_turns] =
            [rows.groups.div_ceil(row_threads), across_len.div_ceil(THREADS / row_threads)];
        let [count, steps] =
            if keeps_rows { [along_turns, across_turns] } else { [across_turns, along_turns] };
        Blocks {
            kernel,
            rows,
            across,
            keeps_rows,
            group: group as u32,
            batch,
            row_threads,
            count,
            steps,
        }
    }
}
