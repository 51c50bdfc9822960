//! The second pass for `u8`: each window is the difference of two prefix sums along the row.
//!
//! ```text
//!  column sums   | thread 0 | thread 1 | thread 2 |  ..  |   halo   |   16 neighbours each, in registers
//!  prefix sums      ^                       ^                           by channel, in shared memory
//!                   |<----- a window ------>|
//! ```
//!
//! The prefixes wrap, which leaves their differences exact. A block takes a segment of a few rows, one
//! at a time. Meanwhile the pixels that enter and leave the columns load, and the row before goes out
//! if it had to be staged.

use super::{
    gather::Span,
    params::Params,
    policy::{MAX_ROW_THREADS, PREFETCH_ROWS},
    segment::Segment,
};
use core::hint::select_unpredictable;
use selvedge_kernel::{
    Global, Shared, WARP,
    block::{
        scan,
        tile::{Source, realign},
    },
    hint, math, shared_layout, thread, unroll, warp,
};

/// The neighbouring elements that a thread takes: a vector of them.
pub const RUN_BYTES: u32 = 16;
const RUN: usize = RUN_BYTES as usize;
/// The vectors from one thread's prefixes to the next's. The fifth spreads the lanes over the banks.
const PITCH: u32 = 5;

type Vector = [u32; 4];

shared_layout! {
    /// A block's shared memory. The last windows' threads read up to two runs past the others'.
    pub struct Storage(threads: u32, output_bytes: u32) {
        prefixes: [Vector; (threads + 2) * PITCH],
        /// For each row of the strip, the addresses of the rows that leave and enter, or 0 for a constant.
        rows: [[u64; 2]; WARP],
        warp_totals: [u32; MAX_ROW_THREADS / WARP * 4],
        staging: [Vector; threads * output_bytes + 1],
    }
}

#[inline(always)]
pub(crate) unsafe fn sum_rows(params: &Params) {
    let Some(index) = params.tiling.locate() else { return };
    let Params { ref source, ref sums, ref output, size, reach, block_channels, .. } = *params;
    let (segment, output_bytes) = (Segment::new(params, index), output.element.size() as u32);
    let storage = Storage::new(thread::block_size(), output_bytes);
    let (image, top) = (source.images.image(index.image), segment.top - i64::from(reach[0]));
    if thread::index() < WARP {
        let address = |top: i64| {
            let row = source.border.resolve(top + i64::from(thread::index()), source.height);
            row.map_or(0, |row| image.offset(row * source.images.row_stride).address())
        };
        storage
            .rows()
            .add(thread::index())
            .store([address(top), address(top + i64::from(size[0]))]);
    }
    let moving = |row: u32| {
        let [leaving, entering] = storage.rows().add(row).load();
        [
            (leaving != 0).then_some(Global::at(leaving)),
            (entering != 0).then_some(Global::at(entering)),
        ]
    };

    let own = storage.prefixes().add(thread::index() * PITCH);
    let mut run = Run::new(source, segment.span, own);
    let first_sums =
        sums.images.image(index.image).offset(index.down as i64 * sums.images.row_stride);
    let mut column_sums = run.column_sums(first_sums.cast(), size[0]);
    let is_staged = !segment.is_vectors_of_bytes(params);
    thread::sync_threads();
    for row in 0..segment.rows {
        hint::keep_rolled();
        run.start_load(moving(row));
        run.prefetch(moving((row + PREFETCH_ROWS).min(segment.rows - 1)));

        let prefixes = match (block_channels <= 2, block_channels % 2 == 1) {
            (true, true) => prefix_sums::<1>(column_sums, storage.warp_totals()),
            (true, false) => prefix_sums::<2>(column_sums, storage.warp_totals()),
            (false, true) => prefix_sums::<3>(column_sums, storage.warp_totals()),
            (false, false) => prefix_sums::<4>(column_sums, storage.warp_totals()),
        };
        unroll!(4, |i| own.add(i as u32).store(vector_at(&prefixes, i)));
        if is_staged & (row > 0) {
            segment.write(params, row - 1, storage.staging().cast());
        }
        thread::sync_threads();

        if thread::index() * RUN_BYTES < segment.pixels * block_channels {
            let totals =
                windows(column_sums, prefixes, own, hint::pin((size[1] - 1) * block_channels));
            let staged = storage.staging().add(thread::index() * output_bytes);
            let to = segment.destination(params, row).cast::<Vector>().add(thread::index().into());
            output.pack(totals, |nth, vector| match is_staged | (output_bytes > 1) {
                true => staged.add(nth).store(vector),
                false => to.store(vector),
            });
        }

        let [old, new] = run.finish_load(moving(row), image);
        unroll!(RUN, |i| {
            let added = math::dot_bytes(new[i / 4], 1 << (i % 4 * 8), column_sums[i] as i32);
            column_sums[i] = math::dot_bytes(old[i / 4], 0xff << (i % 4 * 8), added) as u32;
        });
    }
    thread::sync_threads();
    if is_staged {
        segment.write(params, segment.rows - 1, storage.staging().cast());
    }
}

#[inline(always)]
fn vector_at(words: &[u32; RUN], nth: usize) -> Vector {
    [words[4 * nth], words[4 * nth + 1], words[4 * nth + 2], words[4 * nth + 3]]
}

/// The sum of each value and all before it in the block that are of its channel. It holds a barrier.
#[inline(always)]
unsafe fn prefix_sums<const CHANNELS: usize>(
    values: [u32; RUN],
    warp_totals: Shared<u32>,
) -> [u32; RUN] {
    // Pinned, or what follows from it for each count of channels is kept in registers.
    let own = hint::pin(thread::index());
    let (warp, lane, channels) = (own / WARP, own % WARP, CHANNELS as u32);
    let first_channel = own * RUN_BYTES % channels;
    let mut totals = [0u32; CHANNELS];
    unroll!(RUN, |i| totals[i % CHANNELS] = totals[i % CHANNELS].wrapping_add(values[i]));

    let mut before = rotated(totals, (channels - first_channel) % channels);
    unroll!(CHANNELS, |channel| {
        let (own, at) = (before[channel], warp_totals.add(warp * channels + channel as u32));
        before[channel] = scan::warp_sums(own).0;
        if lane == WARP - 1 {
            at.store(before[channel].wrapping_add(own));
        }
    });
    thread::sync_threads();

    // Each half of a warp adds up one channel's totals of the earlier warps.
    const SLOTS: u32 = WARP / 2;
    const { assert!(MAX_ROW_THREADS <= SLOTS * WARP) };
    unroll!(CHANNELS, |pair| if pair.is_multiple_of(2) {
        let (earlier, channel) = (lane % SLOTS, pair as u32 + lane / SLOTS);
        let exists = (earlier < warp) & (channel < channels);
        let mut sum = if exists { warp_totals.add(earlier * channels + channel).load() } else { 0 };
        unroll!(SLOTS.ilog2() as usize, |step| sum =
            sum.wrapping_add(warp::shuffle_xor(sum, 1 << step)));
        unroll!(2, |i| if pair + i < CHANNELS {
            before[pair + i] = before[pair + i].wrapping_add(warp::shuffle(sum, i as u32 * SLOTS));
        });
    });

    let (mut sums, mut prefixes) = (rotated(before, first_channel), [0; RUN]);
    unroll!(RUN, |i| {
        sums[i % CHANNELS] = sums[i % CHANNELS].wrapping_add(values[i]);
        prefixes[i] = sums[i % CHANNELS];
    });
    prefixes
}

/// The values in turn, from the one at `first`. An index would send them to local memory.
#[inline(always)]
fn rotated<const N: usize>(values: [u32; N], first: u32) -> [u32; N] {
    let mut rotated = values;
    unroll!(N, |by| unroll!(N, |i| rotated[i] =
        select_unpredictable(first == by as u32, values[(i + by) % N], rotated[i])));
    rotated
}

/// The sum of the window from each of a thread's values to the one `distance` elements on. Its `prefixes`
/// lie at `own` as well.
#[inline(always)]
unsafe fn windows(
    values: [u32; RUN],
    prefixes: [u32; RUN],
    own: Shared<Vector>,
    distance: u32,
) -> [u32; RUN] {
    let mut words = [0; RUN + 4];
    unroll!(5, |nth| {
        let vector = distance / 4 + nth as u32;
        let vector = own.add(vector / 4 * PITCH + vector % 4).load();
        unroll!(4, |i| words[4 * nth + i] = vector[i]);
    });
    // A branch for each place in a vector costs less than moving the words.
    let mut totals = [0; RUN];
    macro_rules! from {
        ($skip:literal) => {
            unroll!(RUN, |i| totals[i] =
                hint::pin(words[i + $skip].wrapping_sub(prefixes[i]).wrapping_add(values[i])))
        };
    }
    match (distance & 2 != 0, distance & 1 != 0) {
        (false, false) => from!(0),
        (false, true) => from!(1),
        (true, false) => from!(2),
        (true, true) => from!(3),
    }
    totals
}

/// A thread's elements of each row, with their border resolved once for them all.
struct Run {
    /// Whether any lies in the block's span.
    is_needed: bool,
    /// Whether they are neighbours, and the vectors that hold them lie in the row however it is aligned.
    is_dense: bool,
    /// Where the first lies in a row, if they are dense.
    start: u32,
    /// If they are, the two vectors that hold them in each of two rows. Else where each lies in a row, or
    /// 0. No thread needs both, so they share their registers.
    held: [u32; RUN],
    /// A bit for each that is the border's constant.
    outside: u32,
    /// What they are in a constant border. It is seldom read, so it takes no registers.
    constant: Shared<Vector>,
}

impl Run {
    /// `scratch` is the thread's own, and has `PITCH` vectors, of which the run keeps the last.
    #[inline(always)]
    unsafe fn new(source: &Source, span: Span, scratch: Shared<Vector>) -> Self {
        let first = thread::index() * RUN_BYTES;
        let start = span.left * i64::from(span.channels) + i64::from(first);
        let last_start = source.width * i64::from(span.channels) - 2 * i64::from(RUN_BYTES);
        let is_needed = first < span.len;
        let is_dense = is_needed
            & (span.channels == span.image_channels)
            & (start >= RUN_BYTES.into())
            & (start <= last_start);

        let mut pixel = math::divide_small(first, span.channels);
        let first_channel = first - pixel * span.channels;
        let next = |channel: u32| if channel + 1 == span.channels { 0 } else { channel + 1 };
        let (mut constant, mut channel) = ([0; 4], first_channel);
        unroll!(RUN, |i| {
            let byte = source.constant_at::<u8>(span.first_channel + channel);
            constant[i / 4] |= u32::from(byte) << (i % 4 * 8);
            channel = next(channel);
        });

        scratch.add(PITCH - 1).store(constant);
        let constant = scratch.add(PITCH - 1);

        let (mut held, mut outside) = ([0; RUN], 0);
        if is_dense {
            unroll!(RUN, |i| held[i] = start as u32 + i as u32);
        } else if is_needed {
            // Through memory, so that the loop need not be unrolled.
            let (scratch, mut channel) = (scratch.cast::<u32>(), first_channel);
            for nth in 0..hint::pin(RUN_BYTES) {
                hint::keep_rolled();
                let inside = source.border.resolve(span.left + i64::from(pixel), source.width);
                let number = |at| at as u32 * span.image_channels + span.first_channel + channel;
                scratch.add(nth).store(inside.map_or(0, number));
                outside |= u32::from(inside.is_none()) << nth;
                channel = next(channel);
                pixel += u32::from(channel == 0);
            }
            unroll!(RUN, |i| held[i] = scratch.add(i as u32).load());
        }
        Self { is_needed, is_dense, start: start as u32, held, outside, constant }
    }

    /// The sums of its columns, of `height` pixels, from a row that the first pass wrote. It comes before
    /// any load, while even a dense run holds the places of its elements.
    #[inline(always)]
    unsafe fn column_sums(&self, row: Global<u32>, height: u32) -> [u32; RUN] {
        let mut sums = [0; RUN];
        unroll!(RUN, |i| sums[i] = row.add(self.held[i].into()).load());
        if self.outside != 0 {
            let constant = self.constant.load();
            unroll!(RUN, |i| if self.outside >> i & 1 != 0 {
                sums[i] = (constant[i / 4] >> (i % 4 * 8) & 0xff) * height;
            });
        }
        sums
    }

    /// Starts to load a dense run from two rows, which are `None` if they are constant.
    #[inline(always)]
    unsafe fn start_load(&mut self, rows: [Option<Global<u8>>; 2]) {
        unroll!(2, |nth| if let Some(row) = rows[nth].filter(|_| self.is_dense) {
            let low = Global::<Vector>::at(row.add(self.start.into()).address() & !15);
            let vectors = [low.load(), low.add(1).load()];
            unroll!(8, |i| self.held[8 * nth + i] = vectors[i / 4][i % 4]);
        });
    }

    #[inline(always)]
    unsafe fn prefetch(&self, rows: [Option<Global<u8>>; 2]) {
        unroll!(2, |nth| if let Some(row) = rows[nth].filter(|_| self.is_dense) {
            hint::prefetch_l2(row.add(self.start.into()));
        });
    }

    /// Its bytes in those rows of `image`. At the border they mostly come from the cache, where others'
    /// loads have put them.
    #[inline(always)]
    unsafe fn finish_load(&self, rows: [Option<Global<u8>>; 2], image: Global<u8>) -> [Vector; 2] {
        let mut loaded = [[0; 4]; 2];
        unroll!(2, |nth| {
            let skip = rows[nth].map_or(0, |row| row.address() as u32).wrapping_add(self.start);
            let vector = |half: usize| vector_at(&self.held, 2 * nth + half);
            loaded[nth] = realign(vector(0), vector(1), skip % 16);
        });
        if self.is_needed & !self.is_dense {
            // No load has a condition, so that they all start at once.
            let mut bytes = [[0; RUN]; 2];
            unroll!(2, |nth| unroll!(RUN, |i| bytes[nth][i] =
                rows[nth].unwrap_or(image).add(self.held[i].into()).load().into()));
            let constant = self.constant.load();
            unroll!(4, |word| {
                // Each bit of `outside` picks a byte of the constant in place of the one loaded.
                let bits = hint::pin(self.outside) >> (4 * word);
                let picks =
                    0x3210 | (bits & 1) << 2 | (bits & 2) << 5 | (bits & 4) << 8 | (bits & 8) << 11;
                unroll!(2, |nth| {
                    let [a, b, c, d] = vector_at(&bytes[nth], word);
                    let (low, high) =
                        (math::permute_bytes(a, b, 0x40), math::permute_bytes(c, d, 0x40));
                    let packed = math::permute_bytes(low, high, 0x5410);
                    loaded[nth][word] = math::permute_bytes(packed, constant[word], picks);
                });
            });
        }
        unroll!(2, |nth| if rows[nth].is_none() {
            loaded[nth] = self.constant.load();
        });
        loaded
    }
}
