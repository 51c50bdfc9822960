//! Visits the updates of any layout, and finds each one's target.
//!
//! A thread has a *position*, and from there a few *items* along one axis. Along the others,
//! neighbouring threads follow memory. With 8 updates along that axis:
//!
//! ```text
//! update      0  1  2  3  4  5  6  7
//! blocked    t0 t0 t0 t0 t1 t1 t1 t1     so that a thread can merge a run of equal indices
//! striped    t0 t1 t0 t1 t0 t1 t0 t1     so that stores coalesce
//! spanned    t0 t0 t0 t0 t0 t0 t0 t0     blocked, and in several steps: for rows, whose loads coalesce anyway
//!
//! item -------> index, update, offset      target = origin + offset + index * stride
//! ```

use super::{
    index::{CACHED, Indices, STREAMING, read, resolve},
    policy::DIRECT_ITEMS as ITEMS,
    vectors::{each, load_whole},
};
use selvedge_kernel::{Global, Plain, block::rank::NO_KEY, offsets::OffsetCalculator, unroll};

/// The updates of one launch. A gather writes them rather than reads them.
///
/// # Safety
/// A kernel that takes it requires, besides what it says of the targets:
/// - Blocks have [`THREADS`](super::policy::THREADS) threads, and `count` is from 1 to 2^30.
/// - For each item, `offsets` and `item_strides` lead to an aligned index and an aligned update in
///   views of the launch. The launch writes no index, nor any update that it reads.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Positions {
    /// For a position's first item: the offsets of its index, of its update, and of its target for
    /// index 0, and its coordinate along the items' axis.
    pub offsets: OffsetCalculator<4>,
    /// The same four, from one item to the next.
    pub item_strides: [i64; 4],
    /// The ordinal of a position's first index, less `first_ordinal`.
    pub ordinals: OffsetCalculator<1>,
    /// The ordinal of the first index.
    pub first_ordinal: i64,
    /// The ordinals from one item to the next.
    pub ordinal_stride: i64,
    /// How to read the indices.
    pub indices: Indices,
    /// The first index.
    pub index: Global<u8>,
    /// The first update.
    pub updates: Global<u8>,
    /// The first position's target for index 0: an address, or a key, which may wrap.
    pub origin: u64,
    /// How far a target moves when its index grows by one.
    pub stride: i64,
    /// The length of the items' axis.
    pub item_len: u32,
    /// The steps in which a thread takes its items. Only a direct scatter takes more than one, and
    /// then they are blocked, along an axis that has no stride in the targets.
    pub steps: u32,
    /// The number of positions.
    pub count: u32,
    /// Where targets are keys, the launch serves those below this.
    pub key_count: u32,
    /// Whether each thread's updates are side by side and aligned for wide accesses, and likewise
    /// its indices, which have 4 or 8 bytes.
    pub is_packed: bool,
}

/// One thread's items of one step. Those that do not exist repeat one that does, so that loads need no branch.
pub struct Items<'a> {
    of: &'a Positions,
    pub position: u32,
    offsets: [i64; 4],
    /// How many exist, with those of later steps.
    count: u32,
    /// How many were in earlier steps.
    done: u32,
}

const INDEX: usize = 0;
const UPDATE: usize = 1;
const TARGET: usize = 2;
const COORDINATE: usize = 3;

impl<'a> Items<'a> {
    #[inline(always)]
    pub fn new(of: &'a Positions, position: u32) -> Self {
        let (exists, position) = (position < of.count, position.min(of.count - 1));
        let (offsets, mut count) = (of.offsets.get(position), 1);
        let (left, step) =
            (of.item_len - offsets[COORDINATE] as u32, of.item_strides[COORDINATE] as u32);
        unroll!(ITEMS - 1, |i| count += u32::from((i as u32 + 1) * step < left));
        if of.steps > 1 {
            count = left.min(of.steps * ITEMS as u32);
        }
        Self { of, position, offsets, count: if exists { count } else { 0 }, done: 0 }
    }

    /// Goes on to those of the next step.
    #[inline(always)]
    pub fn advance(&mut self) {
        unroll!(COORDINATE, |view| self.offsets[view] = self.offset(view, ITEMS));
        (self.count, self.done) =
            (self.count.saturating_sub(ITEMS as u32), self.done + ITEMS as u32);
    }

    #[inline(always)]
    pub fn exists(&self, i: usize) -> bool {
        (i as u32) < self.count
    }

    #[inline(always)]
    fn offset(&self, view: usize, i: usize) -> i64 {
        self.offsets[view] + if self.exists(i) { i as i64 * self.of.item_strides[view] } else { 0 }
    }

    #[inline(always)]
    pub fn update(&self, i: usize) -> Global<u8> {
        self.of.updates.byte_offset(self.offset(UPDATE, i))
    }

    #[inline(always)]
    fn index(&self, i: usize) -> Global<u8> {
        self.of.index.byte_offset(self.offset(INDEX, i))
    }

    #[inline(always)]
    pub unsafe fn load_indices(&self) -> [i64; ITEMS] {
        self.of.indices.load::<ITEMS, STREAMING>(
            #[inline(always)]
            |i| self.index(i),
        )
    }

    /// The indices, and whether the next step starts with the last of them.
    #[inline(always)]
    pub unsafe fn load_indices_ahead(&self) -> ([i64; ITEMS], bool) {
        let indices = self.of.indices.load::<{ ITEMS + 1 }, CACHED>(
            #[inline(always)]
            |i| self.index(i),
        );
        (each!(|i| indices[i]), self.exists(ITEMS) & (indices[ITEMS] == indices[ITEMS - 1]))
    }

    /// The updates, and what [`load_indices_ahead`](Self::load_indices_ahead) gives.
    #[inline(always)]
    pub unsafe fn load<T: Plain + Default>(&self) -> ([T; ITEMS], ([i64; ITEMS], bool)) {
        if !(self.of.is_packed & self.exists(ITEMS - 1)) {
            return (each!(|i| read::<T, STREAMING>(self.update(i))), self.load_indices_ahead());
        }
        let (updates, first) = (load_whole::<_, true>(self.update(0).cast()), self.index(0));
        let indices = match self.of.indices.bytes > 4 {
            true => load_whole::<_, true>(first.cast()),
            false => self.of.indices.extend(load_whole::<_, true>(first.cast())),
        };
        (updates, (indices, false))
    }

    /// Each item's key, or [`NO_KEY`] if it is not live or is not this launch's.
    #[inline(always)]
    pub unsafe fn keys(&self, indices: [i64; ITEMS]) -> [u32; ITEMS] {
        let own = |key: u64| if key < self.of.key_count.into() { key as u32 } else { NO_KEY };
        let checks = &self.of.indices;
        if checks.are_plain(&indices) & self.exists(ITEMS - 1) & !checks.all_or_nothing {
            return each!(|i| own(self.target(i, (indices[i] as u32).into())));
        }
        let targets = self.targets(indices);
        each!(|i| if let (key, true) = targets[i] { own(key) } else { NO_KEY })
    }

    #[inline(always)]
    fn target(&self, i: usize, index: u64) -> u64 {
        let Positions { origin, stride, item_strides, .. } = *self.of;
        let first = self.offsets[TARGET].wrapping_add(i as i64 * item_strides[TARGET]);
        origin.wrapping_add_signed(first).wrapping_add(index.wrapping_mul(stride as u64))
    }

    /// Each item's target, and whether it is *live*: the item exists and is not cancelled, and its
    /// index is valid and not ignored. Reports the first bad index.
    #[inline(always)]
    pub unsafe fn targets(&self, loaded: [i64; ITEMS]) -> [(u64, bool); ITEMS] {
        let Positions { indices, item_strides, .. } = *self.of;
        let wanted = !indices.cancelled();
        let (mut targets, mut bad) = ([(0, false); ITEMS], ITEMS as u32);
        // Backwards, so that the first bad index is the one left in `bad`.
        unroll!(ITEMS, |from_end| {
            let i = ITEMS - 1 - from_end;
            let index = resolve(loaded[i], indices.len);
            let (valid, counts) =
                (index < indices.len, self.exists(i) & !indices.is_ignored(loaded[i]));
            targets[i] = (self.target(i, index), wanted & valid & counts);
            bad = if !valid & counts { i as u32 } else { bad };
        });
        if bad < ITEMS as u32 {
            let Positions { ref ordinals, first_ordinal, ordinal_stride, .. } = *self.of;
            let ordinal = first_ordinal
                + ordinals.get(self.position)[0]
                + i64::from(self.done + bad) * ordinal_stride;
            indices
                .report(ordinal, self.index(0).byte_offset(i64::from(bad) * item_strides[INDEX]));
        }
        targets
    }
}
