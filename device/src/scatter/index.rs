//! Reads indices of any type, and reports bad ones.
//!
//! A report names an index by its *ordinal*: its number in the row-major order of its tensor.

use selvedge_kernel::{ElementType, Global, Plain, fault::FaultSink, unroll};

/// How an operation's indices are read, and where a bad one is reported.
///
/// A launch that takes it declares the sink's record among its accesses.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Indices {
    /// Takes the reports.
    pub sink: FaultSink,
    /// The length of the axis that they index.
    pub len: u64,
    /// An index that is skipped, and is not bad.
    pub ignored: i64,
    /// The first of a range of valid ones that are not ignored.
    pub first_plain: u32,
    /// The length of that range.
    pub plain_len: u32,
    /// Their size.
    pub bytes: u32,
    /// What is kept of the high half when 32 bits are extended by their sign: all for `i32`, else none.
    pub sign_mask: u32,
    /// Whether there is an `ignored` one.
    pub ignores: bool,
    /// Whether an earlier kernel has reported the bad ones.
    pub reported: bool,
    /// Whether a report from that kernel cancels every update.
    pub all_or_nothing: bool,
}

impl Indices {
    /// For indices that no kernel has looked at yet.
    pub fn new(sink: FaultSink, element: ElementType, len: u64, ignored: Option<i64>) -> Self {
        // An ignored one leaves the larger side of it.
        let end = len.min(u32::MAX.into()) as u32;
        let (first_plain, plain_len) = match ignored.and_then(|index| u32::try_from(index).ok()) {
            Some(index) if index < end.div_ceil(2) => (index + 1, end - index - 1),
            Some(index) => (0, index.min(end)),
            None => (0, end),
        };
        let (ignored, ignores) = (ignored.unwrap_or(0), ignored.is_some());
        let (bytes, sign_mask) =
            (element.size() as u32, if element == ElementType::I32 { !0 } else { 0 });
        Self {
            sink,
            len,
            ignored,
            first_plain,
            plain_len,
            bytes,
            sign_mask,
            ignores,
            reported: false,
            all_or_nothing: false,
        }
    }

    #[inline(always)]
    pub(super) unsafe fn cancelled(&self) -> bool {
        self.all_or_nothing && self.sink.is_reported()
    }

    #[inline(always)]
    pub(super) fn is_ignored(&self, index: i64) -> bool {
        self.ignores & (index == self.ignored)
    }

    /// Whether there is nothing to resolve, skip or report, which is what most threads find.
    #[inline(always)]
    pub(super) fn are_plain<const N: usize>(&self, indices: &[i64; N]) -> bool {
        let (mut high, mut greatest) = (0, 0);
        unroll!(N, |i| {
            high |= (indices[i] >> 32) as u32;
            greatest = greatest.max((indices[i] as u32).wrapping_sub(self.first_plain));
        });
        (high == 0) & (greatest < self.plain_len)
    }

    /// The branches on the type serve all `N`.
    #[inline(always)]
    pub(super) unsafe fn load<const N: usize, const CACHING: u8>(
        &self,
        at: impl Fn(usize) -> Global<u8>,
    ) -> [i64; N] {
        let (mut indices, mut words, size) = ([0; N], [0; N], self.bytes);
        if size > 4 {
            unroll!(N, |i| indices[i] = read::<i64, CACHING>(at(i)));
            return indices;
        }
        if size > 2 {
            unroll!(N, |i| words[i] = read::<i32, CACHING>(at(i)));
        } else if size > 1 {
            unroll!(N, |i| words[i] = read::<u16, CACHING>(at(i)).into());
        } else {
            unroll!(N, |i| words[i] = read::<u8, CACHING>(at(i)).into());
        }
        self.extend(words)
    }

    /// From indices of at most 32 bits, with zeros above narrower ones.
    #[inline(always)]
    pub(super) fn extend<const N: usize>(&self, words: [i32; N]) -> [i64; N] {
        let (mut indices, mask) = ([0; N], i64::from(self.sign_mask) << 32 | i64::from(u32::MAX));
        unroll!(N, |i| indices[i] = i64::from(words[i]) & mask);
        indices
    }

    /// Loads the index again, so that the common path need not keep it in a register.
    #[inline(always)]
    pub(super) unsafe fn report(&self, ordinal: i64, at: Global<u8>) {
        if !self.reported {
            self.sink.report(ordinal as u64, self.load::<1, CACHED>(|_| at)[0]);
        }
    }
}

/// Adds `len` to a negative index. One that is still negative wraps to a huge number, so the
/// result is below `len` only if the index is valid.
#[inline(always)]
pub fn resolve(index: i64, len: u64) -> u64 {
    (index as u64).wrapping_add(len & (index >> 63) as u64)
}

/// A load's `CACHING`, for an input that may be read again.
pub const CACHED: u8 = 0;
/// For one that is not, which leaves the cache to the output.
pub const STREAMING: u8 = 1;
/// For a tile. One of interleaved lines reads a part of each sector, and its neighbours the rest of
/// the cache line: fetching that at once makes it 7% faster on an H200.
pub const WITH_LINE: u8 = 2;

/// Reads an input.
#[inline(always)]
pub unsafe fn read<T: Plain, const CACHING: u8>(at: Global<u8>) -> T {
    match CACHING {
        STREAMING => at.cast::<T>().load_streaming(),
        WITH_LINE => at.cast::<T>().load_with_line(),
        _ => at.cast::<T>().load_readonly(),
    }
}
