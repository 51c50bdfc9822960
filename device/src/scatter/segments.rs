//! Key-value pairs, and how the *segments* of sorted ones are found: the pairs of one key.

use super::policy::LONG_SEGMENT;
use selvedge_kernel::{Global, Plain, WARP, block::rank::NO_KEY, warp};

/// Keys, and a value for each.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Pairs {
    /// The keys.
    pub keys: Global<u32>,
    /// Updates, or the numbers of rows.
    pub values: Global<u8>,
}

impl Pairs {
    /// Those after the first `count`.
    pub fn skip(self, count: usize, value_bytes: usize) -> Self {
        Self {
            keys: self.keys.add(count as u64),
            values: self.values.add((count * value_bytes) as u64),
        }
    }

    #[inline(always)]
    pub(super) unsafe fn load<T: Plain>(self, pair: u64) -> (u32, T) {
        (self.keys.add(pair).load(), self.values.cast().add(pair).load())
    }

    #[inline(always)]
    pub(super) unsafe fn store<T: Plain>(self, pair: u64, (key, value): (u32, T)) {
        self.keys.add(pair).store(key);
        self.values.cast().add(pair).store(value);
    }
}

/// Sixteen aligned bytes, in which the launches of a sort tell later ones what they have found. So
/// those can end at once, and the host need not wait to know.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct SortState(pub Global<u32>);

impl SortState {
    /// The pairs that have a key.
    #[inline(always)]
    pub(super) fn kept(self) -> Global<u64> {
        self.0.cast()
    }

    /// Not 0 if the pairs were out of order, or one had no key.
    #[inline(always)]
    pub(super) fn is_unsorted(self) -> Global<u32> {
        self.0.add(2)
    }

    /// Not 0 if a table of offsets has a segment that is long enough for a partial result.
    #[inline(always)]
    pub(super) fn has_long_segment(self) -> Global<u32> {
        self.0.add(3)
    }

    #[inline(always)]
    pub(super) unsafe fn reset(self) {
        self.0.cast().store([0u32; 4]);
    }
}

/// Sorted pairs.
///
/// # Safety
/// A kernel that takes it requires, in views of the launch:
/// - `state`, whose kept pairs are at most `count`, and that many of `pairs`. Their keys are sorted
///   and below `key_count`. With a table of offsets, pairs outside all segments may have [`NO_KEY`].
/// - `offsets` is null, or holds `key_count + 1`, which do not decrease nor pass the kept pairs.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Segments {
    /// The pairs. Null values stand for rows that are in order: each pair's own number.
    pub pairs: Pairs,
    /// What the sort has found.
    pub state: SortState,
    /// The first pair of each key and of one more, as in CSR; or null.
    pub offsets: Global<u32>,
    /// The pairs before the sort.
    pub count: u64,
    /// The number of keys.
    pub key_count: u32,
}

/// The pairs `start..end` of a key.
#[derive(Clone, Copy)]
pub struct Segment {
    pub key: u32,
    pub start: u64,
    pub end: u64,
}

impl Segment {
    #[inline(always)]
    pub fn len(&self) -> u64 {
        self.end - self.start
    }

    /// Pairs that stand for rows are fewer than 2^32, and saying so spares registers.
    #[inline(always)]
    pub fn of_rows(self) -> Self {
        Self { start: (self.start as u32).into(), end: (self.end as u32).into(), ..self }
    }
}

impl Segments {
    #[inline(always)]
    pub(super) fn has_offsets(&self) -> bool {
        self.offsets.address() != 0
    }

    #[inline(always)]
    pub(super) unsafe fn kept(&self) -> u64 {
        self.state.kept().load_readonly()
    }

    #[inline(always)]
    pub(super) unsafe fn key(&self, pair: u64) -> u32 {
        self.pairs.keys.add(pair).load_readonly()
    }

    /// The segment of a key, if there is that key, by the table of offsets.
    #[inline(always)]
    pub(super) unsafe fn of_key(&self, key: u64) -> Option<Segment> {
        if key >= self.key_count.into() {
            return None;
        }
        let offset = |step| self.offsets.add(key).add(step).load_readonly().into();
        Some(Segment { key: key as u32, start: offset(0), end: offset(1) })
    }

    /// The aligned stretch of `1 << bits` pairs with this number, if it lies within one segment,
    /// and that may be long.
    #[inline(always)]
    pub(super) unsafe fn stretch(&self, number: u64, bits: u32) -> Option<Segment> {
        let (start, end) = (number << bits, (number + 1) << bits);
        if end > self.kept() {
            return None;
        }
        let key = self.key(start);
        if (key != self.key(end - 1)) | (key == NO_KEY) {
            return None;
        }
        let offset = |step| self.offsets.add(key.into()).add(step).load_readonly();
        let is_short = self.has_offsets() && offset(1) - offset(0) < LONG_SEGMENT;
        (!is_short).then_some(Segment { key, start, end })
    }

    /// The segment that starts at `pair`, if that is a *head*: its key differs from the one before.
    ///
    /// # Safety
    /// `BY_WARP` needs a whole warp, whose lanes all reach this call, with consecutive pairs.
    #[inline(always)]
    pub(super) unsafe fn starting_at<const BY_WARP: bool>(&self, pair: u64) -> Option<Segment> {
        let kept = self.kept();
        let key_at = |pair: u64| if pair < kept { self.key(pair) } else { NO_KEY };
        let (key, previous) = (key_at(pair), key_at(pair.wrapping_sub(1)));
        let mut later_heads = 0;
        if BY_WARP {
            // The warp flags the heads among 64 pairs, which finds the end of most segments.
            let ahead = pair + u64::from(WARP);
            let heads = [key != previous, key_at(ahead) != key_at(ahead - 1)];
            let heads =
                u64::from(warp::ballot(heads[1])) << WARP | u64::from(warp::ballot(heads[0]));
            later_heads = heads >> 1 >> warp::lane();
        }
        if key == previous || key == NO_KEY {
            return None;
        }
        if later_heads != 0 {
            let end = pair + u64::from(later_heads.trailing_zeros() + 1);
            return Some(Segment { key, start: pair, end });
        }
        // Otherwise an exponential search finds it.
        let mut reach = 1;
        while pair + reach < kept && self.key(pair + reach) == key {
            reach *= 2;
        }
        let end =
            lower_bound(self.pairs.keys, key + 1, pair + reach / 2 + 1, kept.min(pair + reach));
        Some(Segment { key, start: pair, end })
    }
}

/// The first place in `low..high` that holds at least `value`, or else `high`. Each step has three
/// probes in flight, since the wait for memory is all that it costs.
#[inline(always)]
pub unsafe fn lower_bound(sorted: Global<u32>, value: u32, mut low: u64, mut high: u64) -> u64 {
    while low < high {
        let quarter = (high - low) / 4;
        let (first, second, third) = (low + quarter, low + 2 * quarter, low + 3 * quarter);
        let probe = |place| sorted.add(place).load();
        let probes = (probe(first), probe(second), probe(third));
        (low, high) = match probes {
            (_, _, found) if found < value => (third + 1, high),
            (_, found, _) if found < value => (second + 1, third),
            (found, _, _) if found < value => (first + 1, second),
            _ => (low, first),
        };
    }
    low
}
