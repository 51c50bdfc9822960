//! The fast Fourier transform of a block's lines, in place.
//!
//! It is Cooley and Tukey's, with a level of butterflies for each bit of a slot's number, from the
//! highest down. A *stage* does the levels of the five bits in which a thread's points differ. Between
//! stages the threads exchange points through shared memory.
//!
//! ```text
//! slot of 4096   11 10  9  8  7  6  5  4  3  2  1  0
//! first stage   [ i  i  i  i  i] r  r  r  r  r  r  r     i: bits of the point's index in its thread
//! second          r  r  r  r  r[ i  i  i  i  i] r  r     r: bits of the thread's rank
//! last            R  R  R  R  R  R  R  i  i  i[ i  i]    R: the same, reversed.  [ ]: the levels done
//! ```
//!
//! A slot ends with the frequency that has its bits reversed. So the last stage deals slots out by the
//! reversed rank, and a thread is left with frequencies in just the places where it had points.
//!
//! A butterfly's twiddle depends only on the bits above its own. If those are the number `v`, it is
//! `exp(-iπ f)`, where the binary fraction `f` has the bits of `v`, lowest first.

use super::{
    complex::Complex,
    lane::{Lane, Points},
    policy::{LEVELS, THREAD_POINTS, THREADS},
    storage::{Storage, padded},
};
use selvedge_kernel::{Global, Plain, Shared, card, hint, math, thread, unroll};

/// The table of twiddles has a column for each value `u` of the bits above a stage. Row 0 has the
/// twiddle of `u`. For each further level `l`, the rows from `2^(l-1)` have those of `(u << l) + g`, for
/// each even `g` below `2^l`. An odd one's is its neighbour's times `-i`.
pub const TWIDDLE_ROWS: usize = THREAD_POINTS / 2;

/// The whole block calls it alike.
#[inline(always)]
pub(super) unsafe fn forward(points: &mut Points, lane: &Lane, twiddles: Global<Complex>) {
    // The stage's lowest bit, and how many levels it does.
    let (mut low, mut levels, mut rank) = (lane.rank_bits, LEVELS as u32, lane.rank);
    loop {
        hint::keep_rolled();
        let twiddles = twiddles.add((rank >> low).into());
        unroll!(LEVELS, |level| if (LEVELS - level) as u32 <= levels {
            butterflies(points, level, twiddles);
        });
        if low == 0 {
            break;
        }
        let before = (rank, low);
        if !card::is_turing() {
            store(lane, before, |i| points[i]);
        }
        levels = low.min(LEVELS as u32);
        low -= levels;
        if low == 0 {
            rank = rank.reverse_bits() >> (u32::BITS - lane.rank_bits);
        }
        if card::is_turing() {
            store(lane, before, |i| points[i].re);
            load(lane, (rank, low), |i, re| points[i].re = re);
            store(lane, before, |i| points[i].im);
            load(lane, (rank, low), |i, im| points[i].im = im);
        } else {
            load(lane, (rank, low), |i, point| points[i] = point);
        }
    }
    let slots = *points;
    unroll!(THREAD_POINTS, |i| points[i] = slots[reversed(i)]);
}

/// The first half of an exchange, from the stage with this rank and lowest bit.
#[inline(always)]
unsafe fn store<T: Plain>(lane: &Lane, (rank, low): (u32, u32), value: impl Fn(usize) -> T) {
    thread::sync_threads();
    let slots = Slots::new(lane, rank, low);
    unroll!(THREAD_POINTS, |i| slots.at(i).store(value(i)));
}

/// The second half, into the next stage.
#[inline(always)]
unsafe fn load<T: Plain>(lane: &Lane, (rank, low): (u32, u32), mut keep: impl FnMut(usize, T)) {
    thread::sync_threads();
    let slots = Slots::new(lane, rank, low);
    unroll!(THREAD_POINTS, |i| keep(i, slots.at(i).load()));
}

/// The index of a thread's point, with its bits reversed.
#[inline(always)]
fn reversed(index: usize) -> usize {
    index.reverse_bits() >> (usize::BITS - LEVELS as u32)
}

/// One level of a stage. Level 0 pairs the points that are 16 apart.
#[inline(always)]
unsafe fn butterflies(points: &mut Points, level: usize, twiddles: Global<Complex>) {
    let (distance, mut twiddle) = (THREAD_POINTS >> (level + 1), Complex::default());
    unroll!(THREAD_POINTS / 2, |number| {
        let (group, offset) = (number >> (LEVELS - 1 - level), number & (distance - 1));
        if offset == 0 {
            let row = ((1 << level) + group as u32) / 2;
            twiddle = match group % 2 {
                0 => twiddles.add((row * THREADS).into()).load_readonly(),
                _ => Complex { re: twiddle.im, im: math::negate(twiddle.re) },
            };
        }
        // The remainders change nothing, but show that the indices are in bounds.
        let a = (2 * distance * group + offset) % THREAD_POINTS;
        let b = (a + distance) % THREAD_POINTS;
        (points[a], points[b]) = points[a].butterfly(twiddle, points[b]);
    });
}

/// Where a thread's points of one stage, or one part of each, lie in shared memory.
struct Slots<T> {
    first: Shared<T>,
    /// The bytes that each bit of a point's index adds.
    steps: [i32; LEVELS],
}

impl<T> Slots<T> {
    #[inline(always)]
    fn new(lane: &Lane, rank: u32, low: u32) -> Self {
        // Or the last stage's steps would be held in registers all along.
        let low = hint::pin(low);
        let slot = (rank >> low << low << LEVELS) + (rank & ((1 << low) - 1));
        let points = Storage::new(card::is_turing()).points().cast::<T>();
        let first = points.add(padded(lane.first + (slot << lane.stride_bits)));
        let mut steps = [0; LEVELS];
        unroll!(LEVELS, |bit| {
            let step = padded(1 << bit << (low + lane.stride_bits));
            steps[bit] = (step * size_of::<T>() as u32) as i32;
        });
        Self { first, steps }
    }

    #[inline(always)]
    fn at(&self, index: usize) -> Shared<T> {
        let mut at = self.first;
        unroll!(LEVELS, |bit| if index >> bit & 1 == 1 {
            at = at.byte_offset(self.steps[bit]);
        });
        at
    }
}
