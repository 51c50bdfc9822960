//! The second pass: adds the sums of the box's columns along each row.
//!
//! A block takes a segment of a few rows, one row at a time. The next row loads meanwhile.
//!
//! ```text
//!  column sums   | thread 0 | thread 1 | thread 2 |  ..  |   halo   |   a run of one channel each
//!  level 0            t          t          t      ..                   the total of each run
//!  level 1            T          T          T      ..                   of it and the next seven
//! ```
//!
//! A window's middle takes a few totals from each level. Floats read every row of column sums from the
//! first pass. Integers read one, and go on by adding the pixels that enter and taking away those that
//! leave, which is exact. Bytes have a kernel of their own, in `bytes.rs`.

use super::{
    super::{rows::Rows, stepper::Stepper},
    gather::Gather,
    params::Params,
    policy::{LEVEL_RUNS, LEVELS, RUN_PIXELS},
    segment::Segment,
    sum::{Pixel, Sum},
    window,
};
use core::{convert::identity, marker::PhantomData};
use selvedge_kernel::{
    Global, Shared, block::tile::TileIndex, hint, math, shared_layout, thread, unroll,
};

const RUN: u32 = RUN_PIXELS as u32;

shared_layout! {
    /// A block's shared memory. The last threads' runs reach past the others' by up to a run.
    pub struct Storage(threads: u32, output_bytes: u32) {
        column_sums: [u32; (threads + 4) * RUN],
        heads: [u32; threads],
        levels: [u64; LEVELS * threads],
        staging: [u8; threads * RUN * output_bytes + 16],
    }
}

#[inline(always)]
pub(crate) unsafe fn integers<E: Pixel>(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let Params { source, sums, size, reach, .. } = params;
    let block = Block::<E>::new(params, index);
    let (image, top) = (source.images.image(index.image), block.segment.top - i64::from(reach[0]));
    let leaving = Rows { source, image, top }.resolve();
    let entering = Rows { source, image, top: top + i64::from(size[0]) }.resolve();

    let mut column_sums =
        block.gather.load::<E::Part, _>(sums, block.sums_row(index.down as i64), identity);
    for row in 0..block.segment.rows {
        hint::keep_rolled();
        block.gather.publish(block.column_sums(), |i| column_sums[i]);
        let old = block.gather.load(source, leaving.get(row), E::part);
        let new = block.gather.load(source, entering.get(row), E::part);
        block.finish_row(row);
        unroll!(RUN_PIXELS, |i| column_sums[i] = column_sums[i].slid(new[i], old[i]));
    }
}

#[inline(always)]
pub(crate) unsafe fn floats(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let block = Block::<f32>::new(params, index);

    let mut column_sums =
        block.gather.load::<f32, _>(&params.sums, block.sums_row(block.segment.top), identity);
    for row in 0..block.segment.rows {
        hint::keep_rolled();
        block.gather.publish(block.column_sums(), |i| column_sums[i].weighted(params.weight));
        if row + 1 < block.segment.rows {
            let next = block.sums_row(block.segment.top + i64::from(row + 1));
            column_sums = block.gather.load(&params.sums, next, identity);
        }
        block.finish_row(row);
    }
}

/// A block's segment of a strip, as one thread sees it.
struct Block<'a, E> {
    params: &'a Params,
    storage: Storage,
    gather: Gather,
    sums: Global<u8>,
    segment: Segment,
    /// This thread's run: its place among the totals, and its first element among the column sums.
    run: u32,
    first: u32,
    /// Whether any of its pixels lies in the output.
    has_output: bool,
    pixel: PhantomData<E>,
}

impl<'a, E: Pixel> Block<'a, E> {
    #[inline(always)]
    unsafe fn new(params: &'a Params, index: TileIndex) -> Self {
        let Params { ref source, ref output, block_channels, .. } = *params;
        let (threads, segment) = (thread::block_size(), Segment::new(params, index));
        let storage = Storage::new(threads, output.element.size() as u32);

        // Lanes must differ in their banks. Three channels lie in turn, and the others interleaved.
        let runs = math::divide_small(threads, block_channels);
        let (own, in_turn) = (thread::index(), block_channels == 3);
        let divisor = if in_turn { runs } else { block_channels };
        let quotient = math::divide_small(own, divisor);
        let remainder = own - quotient * divisor;
        let (run, channel) = if in_turn { (remainder, quotient) } else { (quotient, remainder) };

        Self {
            params,
            storage,
            gather: Gather::new(source, segment.span, storage.column_sums()),
            sums: params.sums.images.image(index.image),
            run: channel * runs + run,
            first: run * RUN * block_channels + channel,
            has_output: (run * RUN < segment.pixels) & (channel < block_channels),
            segment,
            pixel: PhantomData,
        }
    }

    #[inline(always)]
    fn sums_row(&self, row: i64) -> Option<Global<u8>> {
        Some(self.sums.offset(row * self.params.sums.images.row_stride))
    }

    #[inline(always)]
    fn column_sums(&self) -> Shared<E::Part> {
        self.storage.column_sums().cast()
    }

    /// The column sums of this thread's channel, from `pixels` after the start of its run.
    #[inline(always)]
    fn column_sums_from(&self, pixels: u32) -> Stepper<E::Part> {
        let channels = self.params.block_channels;
        Stepper::new(self.column_sums().add(self.first + pixels * channels), channels)
    }

    /// Makes a row of the strip from the column sums, which the threads have just written.
    #[inline(always)]
    unsafe fn finish_row(&self, row: u32) {
        let Params { ref output, block_channels, .. } = *self.params;
        let (to, size) = (self.segment.destination(self.params, row), output.element.size() as u32);
        let staged = self.storage.staging().add(to.address() as u32 % 16);
        thread::sync_threads();

        let (middle, ends) = self.windows();
        if self.has_output {
            output.stage(middle, ends, staged.add(hint::pin(self.first) * size), block_channels);
        }
        thread::sync_threads();
        self.segment.write(self.params, hint::pin(row), staged);
    }

    /// The middle and the ends of the windows that start in this thread's run. The block calls it alike.
    #[inline(always)]
    unsafe fn windows(&self) -> (E::Total, [E::Part; RUN_PIXELS]) {
        let width = self.params.size[1];
        let mut parts = [E::Part::default(); RUN_PIXELS];
        if width >= RUN {
            let mut own = self.column_sums_from(0);
            unroll!(RUN_PIXELS, |i| parts[i] = own.next().load());
            let middle = self.middle(window::total_and_head(&parts, width % RUN));
            // A thread with no output has nothing entering, and must not read past the end.
            let mut entering = self.column_sums_from(if self.has_output { width } else { 0 });
            return (middle, window::ends(parts, |_| entering.next().load()));
        }
        for tap in 0..width {
            hint::keep_rolled();
            let mut sums = self.column_sums_from(tap);
            unroll!(RUN_PIXELS, |i| parts[i] = parts[i].plus(sums.next().load()));
        }
        (E::Total::default(), parts)
    }

    /// The middle of this thread's windows, from every thread's total and head. The block calls it alike.
    #[inline(always)]
    unsafe fn middle(&self, [total, head]: [E::Part; 2]) -> E::Total {
        let (threads, whole_runs) = (thread::block_size(), self.params.size[1] / RUN);
        let (heads, mut level) =
            (self.storage.heads().cast::<E::Part>(), self.storage.levels().cast::<E::Total>());
        heads.add(self.run).store(head);
        level.add(self.run).store(total.into());
        thread::sync_threads();

        // A thread with no output has no middle, and adds up the first run's.
        let own = if self.has_output { self.run } else { 0 };
        let mut middle = E::Total::from(heads.add(own + whole_runs).load());
        // The totals still to be added: so many of this level's, from `next`, `step` runs apart.
        let (mut count, mut next, mut step) = (whole_runs - 1, own + 1, 1);
        loop {
            let taken = if count < 2 * LEVEL_RUNS { count } else { count % LEVEL_RUNS };
            let mut totals = Stepper::new(level.add(next), step);
            for _ in 0..taken {
                middle = middle.plus(totals.next().load());
            }
            if taken == count {
                return middle;
            }
            let mut coarser = E::Total::default();
            unroll!(LEVEL_RUNS as usize, |i| {
                let run = (hint::pin(self.run) + i as u32 * step).min(threads - 1);
                coarser = coarser.plus(level.add(run).load());
            });
            (level, next) = (level.add(threads), next + taken * step);
            level.add(self.run).store(coarser);
            thread::sync_threads();
            (count, step) = (count / LEVEL_RUNS, step * LEVEL_RUNS);
        }
    }
}
