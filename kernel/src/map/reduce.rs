//! The map and then a sum, minimum or maximum, with no atomics, so the order of terms is fixed.
//!
//! The axes fall in two sets, the *kept* and the *reduced*. The set that holds the inputs' fastest axis
//! is cut into rows and groups, and neighbouring threads take neighbouring groups. The other set lies
//! *across* the rows. A block is a rectangle of threads:
//!
//! ```text
//!              rows are reduced                        rows are kept
//!        t0  t1  t2  t3  -> steps along          t0  t1  t2  t3     each has N results
//!        t4  t5  t6  t7     one result each      t4  t5  t6  t7     |
//!                                                                   v steps across
//!   shared memory: [term][result], halved along `term` until one is left
//! ```
//!
//! Where a result has too many terms for one block, several *splits* each leave a partial result, and a
//! later launch reduces those.

use super::{
    closure::{Bits, Closure, INPUTS, OUTPUTS, Outputs, Types, VIEWS},
    operator::{Operator, sum},
    policy::THREADS,
    rows::Rows,
};
use crate::{
    ElementType, Global, Number, Shared, math,
    offsets::{Divisor, OffsetCalculator},
    shared_layout, thread, unroll,
};
use core::marker::PhantomData;

/// The parameters of a reduction. An output's strides along the reduced axes are zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The positions of one set of axes.
    pub rows: Rows,
    /// Those of the other.
    pub across: OffsetCalculator<VIEWS>,
    /// The bits of the scalar arguments.
    pub scalars: Bits,
    /// From one split's results to the next's, in bytes.
    pub split_strides: [i64; OUTPUTS],
    /// The positions across the rows.
    pub across_len: u32,
    /// The blocks of one split.
    pub split_blocks: Divisor,
    /// The logarithm of the threads along a row.
    pub row_bits: u32,
    /// The steps that each thread takes: a multiple of its batch.
    pub steps: u32,
    /// What is computed.
    pub operator: Operator,
    /// Which set the rows are.
    pub keeps_rows: bool,
    /// Whether results are rounded to the outputs' types. Partial ones stay wide.
    pub is_final: bool,
}

shared_layout! {
    /// Room for each thread's running results, of any type.
    pub struct Storage(types: Types, results: u32) {
        terms: [u64; (1 + types[VIEWS - 1].is_some() as u32) * results * THREADS],
    }
}

/// Passes on the partial results of `F`.
pub struct Partials<F>(PhantomData<F>);

impl<F: Closure> Closure for Partials<F> {
    const TYPES: Types = partial_types(F::TYPES);

    type Outputs = F::Outputs;

    const GIVES_WIDE: bool = true;

    #[inline(always)]
    fn call(inputs: &Bits, _: &Bits) -> Bits {
        *inputs
    }
}

/// The types of [`Partials`].
pub const fn partial_types([.., first, second]: Types) -> Types {
    const fn wide(element: Option<ElementType>) -> Option<ElementType> {
        if let Some(element) = element { Some(element.wide()) } else { None }
    }
    [wide(first), wide(second), None, None, first, second]
}

/// # Safety
/// Each pair of a position in the rows and one across them is an element of each input, of the
/// closure's type for it, and the modes are true for groups of `N`. Each kept position of each split
/// is an element of its own in each output. The block has [`THREADS`] threads and its [`Storage`].
#[inline(always)]
pub unsafe fn run<F: Closure, const N: usize, const BATCH: usize>(params: &Params) {
    let &Params { ref rows, row_bits, operator, keeps_rows, .. } = params;
    // 1. Find this thread's place among the kept and the reduced positions.
    let (split, block) = params.split_blocks.split(thread::block_x());
    let along = (thread::index() % (1 << row_bits), 1 << row_bits, rows.groups);
    let across = (thread::index() >> row_bits, THREADS >> row_bits, params.across_len);
    let [(kept_thread, kept_threads, kept_len), (reduced_thread, reduced_threads, reduced_len)] =
        if keeps_rows { [along, across] } else { [across, along] };
    let kept = (block * kept_threads + kept_thread).min(kept_len - 1);
    let start = split * params.steps * reduced_threads + reduced_thread;
    let end = reduced_len.min(start + params.steps * reduced_threads);

    // 2. Take its terms in order, into a running result for each element of a group.
    let own_results = if keeps_rows { N as u32 } else { 1 };
    let (count, slots) = (kept_threads * own_results, THREADS * own_results);
    let terms = Storage::new(F::TYPES, own_results).terms();
    let mut first = Running::<<F::Outputs as Outputs>::First, N>::new(operator, terms);
    let mut second = Running::<<F::Outputs as Outputs>::Last, N>::new(operator, terms.add(slots));
    // Runs a statement for each output that the closure has.
    macro_rules! each_output {
        (|$running:pat_param, $output:pat_param| $body:expr) => {{
            let ($running, $output) = (&mut first, 0);
            $body;
            if const { F::TYPES[INPUTS + 1].is_some() } {
                let ($running, $output) = (&mut second, 1);
                $body;
            }
        }};
    }
    let mut reduced = start;
    while reduced < end {
        let (mut numbers, mut places) = ([0; BATCH], [0; BATCH]);
        unroll!(BATCH, |b| {
            let own = (reduced + b as u32 * reduced_threads).min(reduced_len - 1);
            [numbers[b], places[b]] = if keeps_rows { [kept, own] } else { [own, kept] };
        });
        let (mut groups, offsets) =
            (rows.locate::<N, BATCH>(numbers), params.across.get_each(places));
        unroll!(BATCH, |b| unroll!(INPUTS, |view| groups[b].offsets[view] += offsets[b][view]));
        rows.apply::<F, N, BATCH>(
            &groups,
            &params.scalars,
            #[inline(always)]
            |b, outputs| {
                let is_inside = reduced + b as u32 * reduced_threads < end;
                let len = if is_inside { groups[b].len } else { 0 };
                each_output!(|running, output| running.take::<F>(outputs[output], len));
            },
        );
        reduced += BATCH as u32 * reduced_threads;
    }

    // 3. Leave them in shared memory.
    let slot = reduced_thread * count + kept_thread * own_results;
    each_output!(|running, _| running.share(slot, keeps_rows));

    // 4. Fold the upper half of the terms into the lower, until each result has one.
    let mut half = slots / 2;
    thread::sync_threads();
    while half >= count {
        let mut slot = thread::index();
        while slot < half {
            each_output!(|running, _| running.fold(slot, slot + half));
            slot += THREADS;
        }
        thread::sync_threads();
        half /= 2;
    }

    // 5. Store the results, neighbours by neighbouring threads.
    let mut slot = thread::index();
    while slot < count {
        let (place, i) = if keeps_rows { (slot / N as u32, slot % N as u32) } else { (slot, 0) };
        let kept = block * kept_threads + place;
        let [group] = rows.locate::<N, 1>([if keeps_rows { kept } else { 0 }]);
        let offsets = params.across.get(if keeps_rows { 0 } else { kept });
        if kept < kept_len && i < group.len {
            each_output!(|running, output| {
                let view = INPUTS + output;
                let offset = offsets[view] + i64::from(split) * params.split_strides[output];
                let to = rows.element(view, &group, i).byte_offset(offset);
                running.store(slot, to, params.is_final);
            });
        }
        slot += THREADS;
    }
}

/// A thread's results so far, for an output of type `T`.
struct Running<T: Number, const N: usize> {
    operator: Operator,
    results: [T::Wide; N],
    /// The block's slots for this output.
    terms: Shared<T::Wide>,
}

impl<T: Number, const N: usize> Running<T, N> {
    #[inline(always)]
    fn new(operator: Operator, terms: Shared<u64>) -> Self {
        Self { operator, results: [operator.identity(); N], terms: terms.cast() }
    }

    /// Takes in the first `len` of a group's outputs. The operator is tested once, outside the arithmetic.
    #[inline(always)]
    fn take<F: Closure>(&mut self, bits: [u64; N], len: u32) {
        macro_rules! with {
            ($combine:path) => {
                unroll!(N, |i| if (i as u32) < len {
                    let term = match F::GIVES_WIDE {
                        true => T::Wide::with_bits(bits[i]),
                        false => T::with_bits(bits[i]).widen(),
                    };
                    self.results[i] = $combine(self.results[i], term);
                })
            };
        }
        match self.operator {
            Operator::Sum => with!(sum),
            Operator::Min => with!(math::min),
            Operator::Max => with!(math::max),
        }
    }

    /// Along a reduced row, a group's results are terms of one, and take one slot.
    #[inline(always)]
    unsafe fn share(&self, slot: u32, keeps_rows: bool) {
        let to = self.terms.add(slot);
        if keeps_rows {
            return unroll!(N, |i| to.add(i as u32).store(self.results[i]));
        }
        let mut all = self.results[0];
        unroll!(N, |i| if i > 0 {
            all = self.operator.combine(all, self.results[i]);
        });
        to.store(all);
    }

    #[inline(always)]
    unsafe fn fold(&self, into: u32, from: u32) {
        let (into, from) = (self.terms.add(into), self.terms.add(from));
        into.store(self.operator.combine(into.load(), from.load()));
    }

    #[inline(always)]
    unsafe fn store(&self, slot: u32, to: Global<u8>, is_final: bool) {
        let result = self.terms.add(slot).load();
        if is_final { to.cast().store(T::narrow(result)) } else { to.cast().store(result) }
    }
}
