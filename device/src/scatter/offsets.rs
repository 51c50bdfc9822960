//! Makes tables of where segments start: from sorted keys, or from a caller's CSR offsets.
//!
//! ```text
//! keys      0  0  2  2  2  3        find_offsets:  a thread searches the keys for each offset
//! offsets   0  2  2  5  6           find_keys:     a thread searches the offsets for each key
//! ```
//!
//! Searches take as long for one huge segment, or one huge gap, as for any others.
//!
//! # Safety
//! Blocks have [`THREADS`](super::policy::THREADS) threads. The launch updates the arrays of its
//! [`Segments`], which have fewer than 2^32 pairs.

use super::{
    grid::thread_in_grid,
    index::{CACHED, Indices},
    policy::LONG_SEGMENT,
    segments::{Segments, lower_bound},
};
use selvedge_kernel::{Global, atomic, block::rank::NO_KEY};

/// Fills the offsets of sorted pairs.
#[inline(always)]
pub unsafe fn find_offsets(segments: &Segments) {
    let (key, kept) = (thread_in_grid(), segments.state.kept().load());
    if key > segments.key_count.into() {
        return;
    }
    let start = lower_bound(segments.pairs.keys, key as u32, 0, kept);
    segments.offsets.add(key).store(start as u32);
    let far = start + u64::from(LONG_SEGMENT - 1);
    if far < kept && segments.key(far) == key as u32 {
        atomic::store(segments.state.has_long_segment(), 1);
    }
}

/// A caller's offsets, and the segments to make of them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct CsrParams {
    /// Receives the keys and the offsets.
    pub segments: Segments,
    /// How to read the caller's. Its length is the number of rows.
    pub indices: Indices,
    /// The first of them. There are `key_count + 1`, in a view of the launch.
    pub first: Global<u8>,
    /// The bytes from one to the next.
    pub stride: i64,
}

/// Copies the offsets, and reports those that decrease or lie outside the rows.
#[inline(always)]
pub unsafe fn check_offsets(params: &CsrParams) {
    let (CsrParams { segments, indices, .. }, key) = (*params, thread_in_grid());
    if key > segments.key_count.into() {
        return;
    }
    let at = |key: u64| params.first.byte_offset(key as i64 * params.stride);
    let [offset, previous] = indices.load::<2, CACHED>(|back| at(key.saturating_sub(back as u64)));
    if offset < previous || offset as u64 > indices.len {
        indices.report(key as i64, at(key));
    }
    segments.offsets.add(key).store(offset as u32);
    if key == 0 {
        segments.state.reset();
    }
}

/// Fills the keys, after [`check_offsets`]. If that reported anything, every segment becomes empty.
#[inline(always)]
pub unsafe fn find_keys(params: &CsrParams) {
    let (Segments { offsets, state, count, .. }, own) = (params.segments, thread_in_grid());
    let (key_count, is_bad) =
        (u64::from(params.segments.key_count), params.indices.sink.is_reported());
    if own == 0 {
        state.kept().store(count);
    }
    if is_bad && own <= key_count {
        offsets.add(own).store(0);
    }
    if !is_bad
        && params.segments.of_key(own).is_some_and(|group| group.len() >= LONG_SEGMENT.into())
    {
        atomic::store(state.has_long_segment(), 1);
    }
    if own < count {
        let next = if is_bad { 0 } else { lower_bound(offsets, own as u32 + 1, 0, key_count + 1) };
        let key = if (1..=key_count).contains(&next) { next as u32 - 1 } else { NO_KEY };
        params.segments.pairs.keys.add(own).store(key);
    }
}
