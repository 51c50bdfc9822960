//! The last phase: a row's totals are scaled, rounded once, and written out through shared memory.

use super::{super::stepper::Stepper, policy::RUN_PIXELS, sum::Sum};
use core::ops::Range;
use selvedge_kernel::{
    ElementType::{self, F16, I16, U8, U16},
    Global, Plain, Shared, WARP,
    block::tile::{Linear, Target, realign},
    hint, math, thread, unroll,
};

/// Where the totals go, and how they become elements.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// The images.
    pub target: Target,
    /// The type of their elements.
    pub element: ElementType,
    /// Multiplies each total.
    pub scale: f32,
    /// Is added to each product.
    pub delta: f32,
    /// The area of the box, if the results are means of integers, as integers. Else 0.
    pub divisor: u32,
    /// [`reciprocal`] of that, for sums of bytes.
    pub reciprocal: u32,
}

/// The least number that is 2^32 times the divisor's highest bit over the divisor, or more. Multiplying by
/// it divides exactly, up to 2^31. It is 0 if a mean of bytes could tie, or their sum could be more.
pub fn reciprocal(divisor: u32) -> u32 {
    if divisor.is_multiple_of(2) || !(3..1 << 23).contains(&divisor) {
        return 0;
    }
    (1u64 << (32 + divisor.ilog2())).div_ceil(divisor.into()) as u32
}

impl Output {
    /// Writes a thread's results into shared memory, `step` elements apart. Each total is the middle and
    /// one of the ends.
    #[inline(always)]
    pub(super) unsafe fn stage<S: Sum + From<P>, P: Sum>(
        &self,
        middle: S,
        ends: [P; RUN_PIXELS],
        to: Shared<u8>,
        step: u32,
    ) {
        let bits = self.round(middle, ends);
        macro_rules! store {
            ($type:ty) => {{
                let mut to = Stepper::new(to.cast(), step);
                unroll!(RUN_PIXELS, |i| to.next().store(bits[i] as $type));
            }};
        }
        match self.element.size() {
            1 => store!(u8),
            2 => store!(u16),
            _ => store!(u32),
        }
    }

    /// Passes the results of neighbouring totals to `store` as vectors, each after its number.
    #[inline(always)]
    pub(super) fn pack(&self, totals: [u32; 16], store: impl Fn(u32, [u32; 4])) {
        let bits = self.round(0u32, totals);
        let bytes = |i: usize| math::permute_bytes(bits[i], bits[i + 1], 0x40);
        let halves = |low: u32, high: u32| math::permute_bytes(low, high, 0x5410);
        macro_rules! store {
            ($vectors:literal, |$first:ident| $word:expr) => {
                unroll!($vectors, |vector| {
                    let mut words = [0; 4];
                    unroll!(4, |i| {
                        let $first = (4 * vector + i) * (4 / $vectors);
                        words[i] = $word;
                    });
                    store(vector as u32, words);
                })
            };
        }
        match self.element.size() {
            1 => store!(1, |first| halves(bytes(first), bytes(first + 2))),
            2 => store!(2, |first| halves(bits[first], bits[first + 1])),
            _ => store!(4, |first| bits[first]),
        }
    }

    /// The bits of each result, whose total is the middle and one of the ends.
    #[inline(always)]
    fn round<S: Sum + From<P>, P: Sum, const N: usize>(&self, middle: S, ends: [P; N]) -> [u32; N] {
        let total = |i: usize| middle.plus(ends[i].into());
        let mut bits = [0; N];
        if S::ELEMENT == ElementType::U32 && self.reciprocal != 0 {
            let raised = hint::pin((middle.bits() as u32).wrapping_add(self.divisor / 2));
            let shift = (self.divisor | 1).ilog2();
            unroll!(N, |i| {
                let total = raised.wrapping_add(ends[i].bits() as u32);
                bits[i] = math::mul_high_u32(total, self.reciprocal) >> shift;
            });
        } else if !S::ELEMENT.is_float() && self.divisor != 0 {
            unroll!(N, |i| bits[i] = self.mean(total(i)));
        } else {
            let mut values = [0.0; N];
            let linear = Linear { gain: self.scale, delta: self.delta };
            unroll!(N, |i| values[i] = linear.apply(total(i).to_f32()));
            macro_rules! convert {
                ($round:expr) => {
                    unroll!(N, |i| bits[i] = $round(values[i]) as u32)
                };
            }
            match (S::ELEMENT.is_float(), self.element) {
                (false, U8) => convert!(math::round_to_u8),
                (false, U16) => convert!(math::round_to_u16),
                (false, I16) => convert!(math::round_to_i16),
                (true, F16) => convert!(math::f32_to_f16),
                // A filter has no other output than `f32`.
                _ => convert!(f32::to_bits),
            }
        }
        bits
    }

    /// The exact mean, rounded half to even. In `f32` it is known to within 0.02, which leaves two
    /// candidates. The total is so near the one halfway between them that their low bits tell which is more.
    #[inline(always)]
    fn mean<S: Sum>(&self, total: S) -> u32 {
        let lower = math::round_to_i32(math::fma(total.to_f32(), self.scale, -0.5)) as u32;
        // Only an even area has ties, which an odd candidate loses.
        let half = (self.divisor / 2).wrapping_sub(lower & !self.divisor & 1);
        let halfway = lower.wrapping_mul(self.divisor).wrapping_add(half);
        lower.wrapping_add(halfway.wrapping_sub(total.bits() as u32) >> 31)
    }
}

/// The block copies some bytes from `staged` to `to`, fastest if they lie alike within their vectors.
#[inline(always)]
pub(super) unsafe fn write_dense(staged: Shared<u8>, to: Global<u8>, bytes: Range<u32>) {
    let head_len = (to.address() as u32).wrapping_add(bytes.start).wrapping_neg() % 16;
    let head_end = hint::pin((bytes.start + head_len).min(bytes.end));
    let skip = staged.add(head_end).address() % 16;
    let tail_start = bytes.end - (bytes.end - head_end) % 16;
    let mut byte = head_end + thread::index() * 16;
    while byte < tail_start {
        hint::keep_rolled();
        let from = staged.add(byte).offset(-(skip as i32)).cast::<[u32; 4]>();
        let mut vector = from.load();
        if skip != 0 {
            vector = realign(vector, from.add(1).load(), skip);
        }
        to.add(byte.into()).cast().store(vector);
        byte += thread::block_size() * 16;
    }
    // Under 16 bytes are left at each end: half a warp takes each.
    let (start, end) =
        if thread::index() < 16 { (bytes.start, head_end) } else { (tail_start, bytes.end) };
    let byte = start + thread::index() % 16;
    if (thread::index() < WARP) & (byte < end) {
        copy::<u8>(staged.add(byte), to.add(byte.into()));
    }
}

/// The block copies some bytes, elements of `size`, from `staged` into one channel of the pixels at `to`.
#[inline(always)]
pub(super) unsafe fn write_channel(
    staged: Shared<u8>,
    to: Global<u8>,
    bytes: Range<u32>,
    size: u32,
    channels: u32,
) {
    let mut byte = bytes.start + thread::index() * size;
    while byte < bytes.end {
        hint::keep_rolled();
        let (from, to) = (staged.add(byte), to.add((byte * channels).into()));
        match size {
            1 => copy::<u8>(from, to),
            2 => copy::<u16>(from, to),
            _ => copy::<u32>(from, to),
        }
        byte += thread::block_size() * size;
    }
}

#[inline(always)]
unsafe fn copy<T: Plain>(from: Shared<u8>, to: Global<u8>) {
    to.cast::<T>().store(from.cast().load());
}
