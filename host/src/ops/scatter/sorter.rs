//! Launches a stable sort of pairs, and makes its table of offsets.

use super::{grid::blocks_for, plan::SortPlan};
use crate::{Launch, Result, Stream, tensor::RawSpan};
use selvedge_device::scatter::{
    DownsweepStorage, Pairs, ScanStorage, Segments, SmallSortParams, SmallSortStorage, SortParams,
    UpsweepStorage, kernels,
    policy::{SCAN_THREADS, SMALL_SORT_THREADS, SORT_THREADS},
};
use selvedge_kernel::{Geometry, Global, Kernel, WARP};

pub(super) struct Sorter<'a> {
    pub stream: &'a Stream,
    /// Holds all the arrays.
    pub memory: &'a [RawSpan<'a>],
    pub plan: SortPlan,
    pub from: Pairs,
    pub spare: Pairs,
    pub sorted: Segments,
    /// Has the plan's `count_bytes`.
    pub counts: Global<u64>,
}

impl Sorter<'_> {
    /// # Safety
    /// `from` holds the pairs that the plan is for, and the state is reset. The arrays are as long
    /// as the plan says, and apart from each other, except as [`SortPlan::start`] allows.
    pub unsafe fn run(&self) -> Result<()> {
        let plan = &self.plan.within(self.stream.device().info().shared_bytes);
        let mut lacks_offsets = self.sorted.offsets.address() != 0;
        if let Some(range_bits) = plan.range_bits {
            let mut sorted = self.sorted;
            match plan.passes {
                1 => lacks_offsets = false,
                _ => sorted.offsets = Global::at(0),
            }
            let (from, spare, SortPlan { passes, bits, .. }) = (self.from, self.spare, *plan);
            let params = SmallSortParams { from, spare, sorted, range_bits, passes, bits };
            let geometry = Geometry::new([plan.blocks as u32, 1, 1], SMALL_SORT_THREADS)
                .shared(SmallSortStorage::new(bits).bytes());
            // SAFETY: the caller's promise. Each block writes only the places of its own keys.
            unsafe {
                self.launch(kernels::SMALL_SORT.get(plan.value_bytes)?).run(geometry, &params)?
            };
        } else {
            (0..plan.passes).try_fold(self.from, |from, number| self.pass(number, from))?;
        }
        if lacks_offsets {
            let geometry = blocks_for(self.sorted.key_count as usize + 1);
            // SAFETY: each thread writes its own entry of the table.
            unsafe { self.launch(&kernels::scatter_offsets).run(geometry, &self.sorted)? };
        }
        Ok(())
    }

    fn launch<P>(&self, kernel: &'static Kernel<P>) -> Launch<'_, P> {
        let mut launch = self.stream.launch(kernel);
        self.memory.iter().for_each(|&span| _ = launch.updates_raw(span));
        launch
    }

    /// Gives where it leaves the pairs.
    fn pass(&self, number: u32, from: Pairs) -> Result<Pairs> {
        let SortPlan { passes, bits, blocks, share_len, value_bytes, .. } = self.plan;
        let pass = SortParams {
            from,
            to: if (passes - number) % 2 == 1 { self.sorted.pairs } else { self.spare },
            sorted: self.sorted.pairs,
            counts: self.counts.add(SORT_THREADS.into()),
            totals: self.counts,
            state: self.sorted.state,
            pairs: self.sorted.count,
            share_len: share_len as u64,
            blocks: blocks as u32,
            shift: number * bits,
            bits,
        };
        let is_turing = self.stream.device().info().is_turing();
        let downsweep = kernels::DOWNSWEEP.get(value_bytes)?;
        let scans = if blocks > 1 { 1 << bits } else { 0 };
        let scan_threads = pass.blocks.next_multiple_of(WARP).min(SCAN_THREADS);
        let launches = [
            (&kernels::scatter_upsweep, pass.blocks, SORT_THREADS, UpsweepStorage::new().bytes()),
            (&kernels::scatter_scan, scans, scan_threads, ScanStorage::new().bytes()),
            (
                downsweep,
                pass.blocks,
                SORT_THREADS,
                DownsweepStorage::new(value_bytes as u32, is_turing).bytes(),
            ),
        ];
        for (kernel, blocks, threads, shared_bytes) in launches {
            let geometry = Geometry::new([blocks, 1, 1], threads).shared(shared_bytes);
            // SAFETY: all three stay in the arrays. The counts give each pair a place of its own.
            unsafe { self.launch(kernel).run(geometry, &pass)? };
        }
        Ok(pass.to)
    }
}
