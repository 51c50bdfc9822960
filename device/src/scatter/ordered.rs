//! A tile that one warp owns, and updates in row-major order with no atomics.

use super::{
    Operator, Rule, Tiles,
    number::Number,
    scan::{self, lane, shuffled},
    seat::Seat,
    thread_number,
};
use crate::{
    arch::{Global, warp},
    unroll,
    walk::Walk,
};

/// The updates that a thread has in flight. There are few warps, so each needs many.
pub const ORDERED_BATCH: usize = 16;

/// The tile of piece `n` goes `n` elements past the output's place for it, for [`fold`].
#[inline(always)]
pub unsafe fn scatter<T: Number>(params: &Tiles) {
    let mut seat = Seat::<T>::new(params);
    let slot_bits =
        u32::BITS - (((params.indices.len as u32) << params.line_bits) - 1).leading_zeros();

    seat.fill();
    warp::sync();
    let mut start = seat.start;
    while start < seat.end {
        let (values, slots) = seat.load::<ORDERED_BATCH>(start);
        // With one thread a line, no two lanes can meet.
        let alone = seat.threads == 1;
        let peers = scan::peers(&slots, 0, if alone { 0 } else { slot_bits });
        unroll!(ORDERED_BATCH, |i| {
            let peers = if alone { peers[i] & 1 << lane() } else { peers[i] };
            // The first lane of each slot takes the others' updates, in their order.
            let leads = peers & peers.wrapping_neg() == 1 << lane();
            let (mut total, mut others) = (values[i], 0);
            if leads {
                total = combine(params.rule, seat.slots.add(slots[i]).load(), total);
                others = peers & (peers - 1);
            }
            while warp::ballot(others != 0) != 0 {
                let next = exchange(values[i], |word| warp::shuffle(word, others.trailing_zeros()));
                total = if others != 0 { combine(params.rule, total, next) } else { total };
                others &= others.wrapping_sub(1);
            }
            if leads {
                seat.slots.add(slots[i]).store(total);
            }
            warp::sync();
        });
        start += seat.threads * ORDERED_BATCH as u32;
    }
    seat.report();
    seat.for_each_element(|along, slot| {
        seat.element(&params.out, along).cast().add(seat.piece.into()).store(slot.load());
    });
}

/// Only these depend on order.
#[inline(always)]
fn combine<T: Number>(rule: Rule, old: T, update: T) -> T {
    match rule.operator {
        Operator::Add if T::IS_FLOAT => old.plus(update),
        Operator::Mul if T::IS_FLOAT => old.times(update),
        _ => update,
    }
}

#[inline(always)]
fn exchange<T: Number>(value: T, shuffle: impl Fn(u32) -> u32) -> T {
    T::with_bits(shuffled(value.bits(), size_of::<T>() == 8, shuffle))
}

/// Combines the tiles of all pieces with the data.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Fold {
    /// An element's offsets in the data and the output.
    pub walk: Walk<2>,
    /// The data.
    pub data: Global<u8>,
    /// The output.
    pub out: Global<u8>,
    /// For each element in turn, its value in each piece.
    pub partials: Global<u8>,
    /// The number of elements.
    pub count: u32,
    /// The number of pieces.
    pub pieces: u32,
    /// The log of the lanes that share an element.
    pub lane_bits: u32,
    /// The reduction.
    pub rule: Rule,
}

#[inline(always)]
pub unsafe fn fold<T: Number>(params: &Fold) {
    let Fold { rule, pieces, .. } = *params;
    let (element, lanes) = (thread_number() >> params.lane_bits, 1 << params.lane_bits);
    let partials = params.partials.cast::<T>().add(element * u64::from(pieces));
    let (exists, turn) = (element < params.count.into(), lane() & (lanes - 1));
    let identity = rule.identity::<T>();
    let (mut total, mut piece) = (identity, turn);
    while exists && piece < pieces {
        let mut values = [identity; 8];
        unroll!(8, |i| {
            if piece < pieces {
                values[i] = partials.add(piece.into()).load();
            }
            piece += lanes;
        });
        unroll!(8, |i| total = combine(rule, total, values[i]));
    }
    for bit in 0..params.lane_bits {
        total = combine(rule, total, exchange(total, |word| warp::shuffle_xor(word, 1 << bit)));
    }
    if exists && turn == 0 {
        let [data, out] = params.walk.offsets(element as u32);
        let old: T = params.data.byte_offset(data).cast().load();
        // Arithmetic would change the bits of a NaN that no update touched.
        let new = if total.bits() == identity.bits() { old } else { combine(rule, old, total) };
        params.out.byte_offset(out).cast().store(new);
    }
}
