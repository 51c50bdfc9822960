//! Where the old value goes unused, `ptxas` makes the cheaper `RED` of an `atom`.

use crate::{Global, Plain, Shared};
use core::{arch::asm, mem::transmute_copy};

pub trait Pointer<T>: Copy {
    const SHARED: bool;
    fn number(self) -> u64;
}

impl<T> Pointer<T> for Global<T> {
    const SHARED: bool = false;
    #[inline(always)]
    fn number(self) -> u64 {
        self.address()
    }
}

impl<T> Pointer<T> for Shared<T> {
    const SHARED: bool = true;
    #[inline(always)]
    fn number(self) -> u64 {
        self.address().into()
    }
}

/// One instruction on either kind of memory, whose address is the operand `at`.
macro_rules! in_space {
    ($pointer:ident, $at:ident, $op:literal, $rest:literal, $($operands:tt)*) => {
        if $pointer::SHARED {
            asm!(concat!($op, ".cta.shared", $rest), $($operands)*, at = in(reg32) $at.number() as u32, options(nostack))
        } else {
            asm!(concat!($op, ".gpu.global", $rest), $($operands)*, at = in(reg64) $at.number(), options(nostack))
        }
    };
}

macro_rules! atomics {
    ($($name:ident($($value:ident),*): $type:ty as $class:ident, $text:literal;)*) => {$(
        #[inline(always)]
        pub unsafe fn $name<P: Pointer<$type>>(at: P, $($value: $type),*) -> $type {
            let old;
            in_space!(P, at, "atom.relaxed", $text, out($class) old, $(in($class) $value),*);
            old
        }
    )*};
}

atomics! {
    add_u32(value): u32 as reg32, ".add.u32 {}, [{at}], {};";
    add_u64(value): u64 as reg64, ".add.u64 {}, [{at}], {};";
    add_f32(value): f32 as reg32, ".add.f32 {}, [{at}], {};";
    add_f64(value): f64 as reg64, ".add.f64 {}, [{at}], {};";
    min_u32(value): u32 as reg32, ".min.u32 {}, [{at}], {};";
    min_i32(value): i32 as reg32, ".min.s32 {}, [{at}], {};";
    min_u64(value): u64 as reg64, ".min.u64 {}, [{at}], {};";
    min_i64(value): i64 as reg64, ".min.s64 {}, [{at}], {};";
    max_u32(value): u32 as reg32, ".max.u32 {}, [{at}], {};";
    max_i32(value): i32 as reg32, ".max.s32 {}, [{at}], {};";
    max_u64(value): u64 as reg64, ".max.u64 {}, [{at}], {};";
    max_i64(value): i64 as reg64, ".max.s64 {}, [{at}], {};";
    or_u32(value): u32 as reg32, ".or.b32 {}, [{at}], {};";
    exchange_u32(value): u32 as reg32, ".exch.b32 {}, [{at}], {};";
    exchange_u64(value): u64 as reg64, ".exch.b64 {}, [{at}], {};";
    compare_swap_u32(expected, value): u32 as reg32, ".cas.b32 {}, [{at}], {}, {};";
    compare_swap_u64(expected, value): u64 as reg64, ".cas.b64 {}, [{at}], {}, {};";
}

#[inline(always)]
pub unsafe fn add_f32x4(at: Global<[f32; 4]>, values: [f32; 4]) {
    asm!(
        "red.relaxed.gpu.global.add.v4.f32 [{}], {{{},{},{},{}}};",
        in(reg64) at.address(),
        in(reg32) values[0], in(reg32) values[1], in(reg32) values[2], in(reg32) values[3],
        options(nostack),
    );
}

macro_rules! short_vectors {
    ($($name:ident $type:literal)*) => {$(
        #[inline(always)]
        pub unsafe fn $name(at: Global<[u32; 4]>, pairs: [u32; 4]) {
            asm!(
                concat!("red.relaxed.gpu.global.add.noftz.v4.", $type, " [{}], {{{},{},{},{}}};"),
                in(reg64) at.address(),
                in(reg32) pairs[0], in(reg32) pairs[1], in(reg32) pairs[2], in(reg32) pairs[3],
                options(nostack),
            );
        }
    )*};
}
short_vectors!(add_f16x8 "f16x2" add_bf16x8 "bf16x2");

#[inline(always)]
pub unsafe fn load<T: Plain, P: Pointer<T>>(at: P) -> T {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
    let mut w = [0u64; 2];
    match const { size_of::<T>() } {
        4 => {
            let word: u32;
            in_space!(P, at, "ld.relaxed", ".b32 {}, [{at}];", out(reg32) word);
            w[0] = word.into();
        }
        8 => in_space!(P, at, "ld.relaxed", ".b64 {}, [{at}];", out(reg64) w[0]),
        _ => {
            in_space!(P, at, "ld.relaxed", ".v2.b64 {{{},{}}}, [{at}];", out(reg64) w[0], out(reg64) w[1])
        }
    }
    transmute_copy(&w)
}

#[inline(always)]
pub unsafe fn store<T: Plain, P: Pointer<T>>(at: P, value: T) {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8)) };
    match const { size_of::<T>() } {
        1 => {
            in_space!(P, at, "st.relaxed", ".u8 [{at}], {};", in(reg32) u32::from(transmute_copy::<T, u8>(&value)))
        }
        2 => {
            in_space!(P, at, "st.relaxed", ".u16 [{at}], {};", in(reg16) transmute_copy::<T, u16>(&value))
        }
        4 => {
            in_space!(P, at, "st.relaxed", ".b32 [{at}], {};", in(reg32) transmute_copy::<T, u32>(&value))
        }
        _ => {
            in_space!(P, at, "st.relaxed", ".b64 [{at}], {};", in(reg64) transmute_copy::<T, u64>(&value))
        }
    }
}
