//! The default epilogue of every filter: a gain, a delta, and one rounding.

use crate::{ElementType::*, Number, math};

/// What a filter does to a sum before it is rounded, or before a user's epilogue takes it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    /// Multiplies the sum.
    pub gain: f32,
    /// Is added to that product.
    pub delta: f32,
}

impl Linear {
    /// It changes nothing.
    pub const IDENTITY: Self = Self { gain: 1.0, delta: 0.0 };

    /// With one rounding.
    #[inline(always)]
    pub fn apply(self, sum: f32) -> f32 {
        math::fma(sum, self.gain, self.delta)
    }
}

/// A word of elements of one or two bytes, each rounded from its `value` as `math::cast` does it. Most types
/// have an instruction for two at once.
#[inline(always)]
pub fn round_word<U: Number>(value: impl Fn(usize) -> f32) -> u32 {
    let whole = |nth| math::round_to_i32(value(nth));
    let bits = |nth| (math::cast::<U, _>(value(nth)).bits() as u32) << (nth * 8 * size_of::<U>());
    match const { U::ELEMENT } {
        U8 => math::pack_u8(whole(0), whole(1), math::pack_u8(whole(2), whole(3), 0)),
        I8 => bits(0) | bits(1) | bits(2) | bits(3),
        I16 => math::pack_i16(whole(0), whole(1)),
        F16 => math::round_pair_f16(value(0), value(1)),
        BF16 => math::round_pair_bf16(value(0), value(1)),
        U16 => {
            // Conversions are slow, so one value is rounded by an addition, which ends in its low bits.
            let added = value(1).max(0.0).min(u16::MAX.into()) + (1 << 23) as f32;
            math::permute_bytes(math::round_to_u16(value(0)).into(), added.to_bits(), 0x5410)
        }
        U32 | I32 | I64 | F32 | F64 => bits(0),
    }
}
