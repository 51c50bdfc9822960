//! Where the elements lie, and their loads and stores.
//!
//! Positions are cut into *rows*, and each row into *groups* of `N` neighbours, the last of which may
//! be short. A row spans the fastest axis, or the two fastest, so that an RGB image is one long row
//! even beside a value for each channel. Each view then takes a group in its own way:
//!
//! ```text
//!   position in the row    0  1  2  3 | 4  5  6  7 | 8  9         N = 4
//!   Mode::Vector          [ 1 access ] [ 1 access ]  .  .         a short group goes one by one
//!   Mode::Repeat           .            .            .            one element serves the row
//!   Mode::Strided          .  .  .  .   .  .  .  .   .  .         at (p % inner, p / inner)
//! ```

use super::closure::{Bits, Closure, INPUTS, OUTPUTS, VIEWS};
use crate::{
    Global, Number,
    offsets::{Divisor, OffsetCalculator},
    unroll,
};

/// How a view holds a group.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Side by side, and aligned to their whole size.
    Vector,
    /// As one element.
    Repeat,
    /// In any other way.
    Strided,
}

/// One view's part in the rows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Its element at the first position.
    pub first: Global<u8>,
    /// Its strides along the two axes of a row, the faster first, in bytes.
    pub steps: [i64; 2],
    /// What follows from those and its alignment.
    pub mode: Mode,
}

/// Fewer than 2^31 positions of some views.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// The inputs, then the outputs.
    pub views: [View; VIEWS],
    /// From a row's number to its start in each view.
    pub starts: OffsetCalculator<VIEWS>,
    /// The length of a row's faster axis.
    pub inner: Divisor,
    /// The groups in a row.
    pub row_groups: Divisor,
    /// The positions in a row.
    pub row_len: u32,
    /// The groups in all rows.
    pub groups: u32,
}

/// `N` neighbours in a row.
#[derive(Clone, Copy)]
pub(super) struct Group<const N: usize> {
    /// Of its row in each view, in bytes.
    pub offsets: [i64; VIEWS],
    /// Its first position in that row.
    first: u32,
    /// How many of the positions exist: at least one.
    pub len: u32,
}

/// A group's elements in one view, as they lie in memory.
type Packed = [u32; 4];

impl Rows {
    /// The groups with these numbers. A number past the end gives the last group, so that the closure
    /// never sees a value that is not in its inputs.
    #[inline(always)]
    pub(super) fn locate<const N: usize, const BATCH: usize>(
        &self,
        numbers: [u32; BATCH],
    ) -> [Group<N>; BATCH] {
        let mut groups = [Group { offsets: [0; VIEWS], first: 0, len: 1 }; BATCH];
        let mut rows = [0; BATCH];
        unroll!(BATCH, |b| {
            let (row, place) = self.row_groups.split(numbers[b].min(self.groups - 1));
            (rows[b], groups[b].first) = (row, place * N as u32);
            if N > 1 {
                groups[b].len = (self.row_len - groups[b].first).min(N as u32);
            }
        });
        let offsets = self.starts.get_each(rows);
        unroll!(BATCH, |b| groups[b].offsets = offsets[b]);
        groups
    }

    /// The address of a group's element. One past its end gives its last.
    #[inline(always)]
    pub(super) fn element<const N: usize>(
        &self,
        view: usize,
        group: &Group<N>,
        i: u32,
    ) -> Global<u8> {
        let View { first, steps: [fast, slow], .. } = self.views[view];
        // Single elements need no long rows, so theirs have one axis.
        let (outer, inner) = if N == 1 {
            (0, group.first)
        } else {
            self.inner.split(group.first + i.min(group.len - 1))
        };
        first.byte_offset(group.offsets[view] + i64::from(inner) * fast + i64::from(outer) * slow)
    }

    /// The address of a whole group, if one access takes it.
    #[inline(always)]
    fn vector<const N: usize>(
        &self,
        view: usize,
        group: &Group<N>,
        size: usize,
    ) -> Option<Global<u8>> {
        let View { first, mode, .. } = self.views[view];
        (N > 1 && mode == Mode::Vector && group.len == N as u32).then(|| {
            first.byte_offset(group.offsets[view]).add(u64::from(group.first) * size as u64)
        })
    }

    /// Loads the groups' inputs, all before any is used, and gives `each` the index of each group
    /// and the bits of the closure's outputs for it.
    ///
    /// # Safety
    /// The groups lie in the input views, whose modes are true.
    #[inline(always)]
    pub(super) unsafe fn apply<F: Closure, const N: usize, const BATCH: usize>(
        &self,
        groups: &[Group<N>; BATCH],
        scalars: &Bits,
        mut each: impl FnMut(usize, [[u64; N]; OUTPUTS]),
    ) {
        let mut loaded = [[[0; 4]; BATCH]; INPUTS];
        unroll!(INPUTS, |view| if let Some(element) = F::TYPES[view] {
            unroll!(BATCH, |b| loaded[view][b] = self.load(view, &groups[b], element.size()));
        });
        unroll!(BATCH, |b| {
            let mut outputs = [[0; N]; OUTPUTS];
            unroll!(N, |i| {
                let mut inputs = Bits::default();
                unroll!(INPUTS, |view| if let Some(element) = F::TYPES[view] {
                    inputs[view] = unpack(&loaded[view][b], i, element.size());
                });
                [outputs[0][i], outputs[1][i], ..] = F::call(&inputs, scalars);
            });
            each(b, outputs);
        });
    }

    #[inline(always)]
    unsafe fn load<const N: usize>(&self, view: usize, group: &Group<N>, size: usize) -> Packed {
        if N == 1 {
            return load_bytes(self.element(view, group, 0), size);
        }
        if let Some(from) = self.vector(view, group, size) {
            return load_bytes(from, N * size);
        }
        let (mut packed, View { first, mode, .. }) = ([0; 4], self.views[view]);
        if mode == Mode::Repeat {
            let bits = unpack(&load_bytes(first.byte_offset(group.offsets[view]), size), 0, size);
            unroll!(N, |i| pack(&mut packed, i, size, bits));
        } else {
            unroll!(N, |i| {
                let bits = unpack(&load_bytes(self.element(view, group, i as u32), size), 0, size);
                pack(&mut packed, i, size, bits);
            });
        }
        packed
    }

    /// # Safety
    /// The group lies in the output view, whose mode is true, and no other thread stores it.
    #[inline(always)]
    pub(super) unsafe fn store<T: Number, const N: usize>(
        &self,
        view: usize,
        group: &Group<N>,
        bits: [u64; N],
    ) {
        let size = size_of::<T>();
        if let Some(to) = self.vector(view, group, size) {
            let mut packed = [0; 4];
            unroll!(N, |i| pack(&mut packed, i, size, bits[i]));
            return store_bytes(to, N * size, packed);
        }
        unroll!(N, |i| if (i as u32) < group.len {
            self.element(view, group, i as u32).cast().store(T::with_bits(bits[i]));
        });
    }
}

#[inline(always)]
fn unpack(packed: &Packed, i: usize, size: usize) -> u64 {
    let (word, shift) = (i * size / 4 % 4, i * size % 4 * 8);
    match size {
        8 => u64::from(packed[(word + 1) % 4]) << 32 | u64::from(packed[word]),
        _ => (packed[word] >> shift & u32::MAX >> (32 - 8 * size)).into(),
    }
}

/// Puts an element in a place that holds zeros.
#[inline(always)]
fn pack(packed: &mut Packed, i: usize, size: usize, bits: u64) {
    let (word, shift) = (i * size / 4 % 4, i * size % 4 * 8);
    packed[word] |= (bits as u32) << shift;
    if size == 8 {
        packed[(word + 1) % 4] = (bits >> 32) as u32;
    }
}

/// `bytes` is a power of two up to 16, and divides the address.
#[inline(always)]
unsafe fn load_bytes(from: Global<u8>, bytes: usize) -> Packed {
    match bytes {
        1 => [from.load_readonly().into(), 0, 0, 0],
        2 => [from.cast::<u16>().load_readonly().into(), 0, 0, 0],
        4 => [from.cast().load_readonly(), 0, 0, 0],
        8 => {
            let [low, high] = from.cast().load_readonly();
            [low, high, 0, 0]
        }
        _ => from.cast().load_readonly(),
    }
}

#[inline(always)]
unsafe fn store_bytes(to: Global<u8>, bytes: usize, packed @ [low, high, ..]: Packed) {
    match bytes {
        1 => to.store(low as u8),
        2 => to.cast().store(low as u16),
        4 => to.cast().store(low),
        8 => to.cast().store([low, high]),
        _ => to.cast().store(packed),
    }
}
