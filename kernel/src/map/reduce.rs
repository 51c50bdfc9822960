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
    closure::{Bits, Closure, INPUTS, OUTPUTS, Types, VIEWS},
    operator::{Operator, combine, identity, narrow, widen},
    policy::THREADS,
    rows::{Rows, store_element},
};
use crate::{
    ElementType, shared_layout, thread, unroll,
    walk::{Divisor, Walk},
};
use core::marker::PhantomData;

/// The parameters of a reduction. An output's strides along the reduced axes are zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The positions of one set of axes.
    pub rows: Rows,
    /// Those of the other.
    pub across: Walk<VIEWS>,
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
    /// Each thread's running results, as bits.
    pub struct Storage(types: Types, results: u32) {
        terms: [u64; (1 + types[VIEWS - 1].is_some() as u32) * results * THREADS],
    }
}

/// Passes on the partial results of `F`.
pub struct Partials<F>(PhantomData<F>);

impl<F: Closure> Closure for Partials<F> {
    const TYPES: Types = partial_types(F::TYPES);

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
    let mut results = [[0; N]; OUTPUTS];
    each_output::<F>(
        #[inline(always)]
        |output, element| results[output] = [identity(operator, element.wide()); N],
    );
    let mut reduced = start;
    while reduced < end {
        let (mut numbers, mut places) = ([0; BATCH], [0; BATCH]);
        unroll!(BATCH, |b| {
            let own = (reduced + b as u32 * reduced_threads).min(reduced_len - 1);
            [numbers[b], places[b]] = if keeps_rows { [kept, own] } else { [own, kept] };
        });
        let (mut groups, offsets) =
            (rows.locate::<N, BATCH>(numbers), params.across.offsets_of(places));
        unroll!(BATCH, |b| unroll!(INPUTS, |view| groups[b].offsets[view] += offsets[b][view]));
        let mut terms = [[[0; N]; OUTPUTS]; BATCH];
        rows.apply::<F, N, BATCH>(
            &groups,
            &params.scalars,
            #[inline(always)]
            |b, i, outputs| {
                unroll!(OUTPUTS, |output| if let Some(element) = F::TYPES[INPUTS + output] {
                    let bits = outputs[output];
                    terms[b][output][i] = if F::GIVES_WIDE { bits } else { widen(element, bits) };
                });
                if i == N - 1 {
                    let len =
                        if reduced + b as u32 * reduced_threads < end { groups[b].len } else { 0 };
                    accumulate::<F, N>(operator, &mut results, &terms[b], len);
                }
            },
        );
        reduced += BATCH as u32 * reduced_threads;
    }

    // 3. Leave them in shared memory. Along a reduced row, a group's results are terms of one.
    let own_results = if keeps_rows { N as u32 } else { 1 };
    let (count, output_len) = (kept_threads * own_results, THREADS * own_results);
    let terms = Storage::new(F::TYPES, own_results).terms();
    each_output::<F>(
        #[inline(always)]
        |output, element| {
            let slot = reduced_thread * count + kept_thread * own_results;
            let (to, mut all) = (terms.add(output as u32 * output_len + slot), results[output][0]);
            if keeps_rows {
                unroll!(N, |i| to.add(i as u32).store(results[output][i]));
            } else {
                unroll!(N, |i| if i > 0 {
                    all = combine(operator, element.wide(), all, results[output][i]);
                });
                to.store(all);
            }
        },
    );

    // 4. Fold the upper half of the terms into the lower, until each result has one.
    let mut half = output_len / 2;
    thread::sync_threads();
    while half >= count {
        let mut slot = thread::index();
        while slot < half {
            each_output::<F>(
                #[inline(always)]
                |output, element| {
                    let low = terms.add(output as u32 * output_len + slot);
                    low.store(combine(operator, element.wide(), low.load(), low.add(half).load()));
                },
            );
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
        let offsets = params.across.offsets(if keeps_rows { 0 } else { kept });
        if kept < kept_len && i < group.len {
            each_output::<F>(
                #[inline(always)]
                |output, element| {
                    let (view, bits) =
                        (INPUTS + output, terms.add(output as u32 * output_len + slot).load());
                    let offset = offsets[view] + i64::from(split) * params.split_strides[output];
                    let to = rows.element(view, &group, i).byte_offset(offset);
                    match params.is_final {
                        true => store_element(to, element.size(), narrow(element, bits)),
                        false => store_element(to, element.wide().size(), bits),
                    }
                },
            );
        }
        slot += THREADS;
    }
}

#[inline(always)]
fn each_output<F: Closure>(mut visit: impl FnMut(usize, ElementType)) {
    unroll!(OUTPUTS, |output| if let Some(element) = F::TYPES[INPUTS + output] {
        visit(output, element);
    });
}

/// Takes in the first `len` terms of a group. The operator is tested once, outside the arithmetic.
#[inline(always)]
fn accumulate<F: Closure, const N: usize>(
    operator: Operator,
    results: &mut [[u64; N]; OUTPUTS],
    terms: &[[u64; N]; OUTPUTS],
    len: u32,
) {
    unroll!(3, |number| if operator as usize == number {
        let operator = [Operator::Sum, Operator::Min, Operator::Max][number];
        unroll!(OUTPUTS, |output| if let Some(element) = F::TYPES[INPUTS + output] {
            unroll!(N, |i| {
                let result = &mut results[output][i];
                let both = combine(operator, element.wide(), *result, terms[output][i]);
                *result = if (i as u32) < len { both } else { *result };
            });
        });
    });
}
