//! Explicit widths: left to itself, the compiler splits a 16-byte copy in two.

use crate::{Global, Plain, Shared};
use core::{arch::asm, mem::transmute_copy};

macro_rules! load {
    ($name:ident, $pointer:ident, $class:ident, $op:literal, $($option:ident),*) => {
        #[inline(always)]
        pub unsafe fn $name<T: Plain>(from: $pointer<T>) -> T {
            const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 16)) };
            let (at, mut w) = (from.address(), [0u32; 4]);
            match const { size_of::<T>() } {
                1 => asm!(concat!($op, ".u8 {}, [{}];"), out(reg32) w[0], in($class) at, options($($option),*)),
                2 => asm!(concat!($op, ".u16 {}, [{}];"), out(reg32) w[0], in($class) at, options($($option),*)),
                4 => asm!(concat!($op, ".b32 {}, [{}];"), out(reg32) w[0], in($class) at, options($($option),*)),
                8 => asm!(concat!($op, ".v2.b32 {{{},{}}}, [{}];"), out(reg32) w[0], out(reg32) w[1], in($class) at, options($($option),*)),
                _ => asm!(
                    concat!($op, ".v4.b32 {{{},{},{},{}}}, [{}];"),
                    out(reg32) w[0], out(reg32) w[1], out(reg32) w[2], out(reg32) w[3], in($class) at,
                    options($($option),*),
                ),
            }
            transmute_copy(&w)
        }
    };
}

load!(load_global, Global, reg64, "ld.global", nostack);
load!(load_readonly, Global, reg64, "ld.global.nc", pure, readonly, nostack);
load!(load_with_line, Global, reg64, "ld.global.nc.L2::128B", pure, readonly, nostack);
load!(load_streaming, Global, reg64, "ld.global.cs", nostack);
load!(load_shared, Shared, reg32, "ld.shared", nostack);
load!(load_if_used, Shared, reg32, "ld.shared", pure, readonly, nostack);

macro_rules! store {
    ($name:ident, $pointer:ident, $class:ident, $op:literal) => {
        #[inline(always)]
        pub unsafe fn $name<T: Plain>(to: $pointer<T>, value: T) {
            const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 16)) };
            let at = to.address();
            match const { size_of::<T>() } {
                1 => asm!(concat!($op, ".u8 [{}], {};"), in($class) at, in(reg32) u32::from(transmute_copy::<T, u8>(&value)), options(nostack)),
                2 => asm!(concat!($op, ".u16 [{}], {};"), in($class) at, in(reg16) transmute_copy::<T, u16>(&value), options(nostack)),
                4 => asm!(concat!($op, ".b32 [{}], {};"), in($class) at, in(reg32) transmute_copy::<T, u32>(&value), options(nostack)),
                8 => {
                    let w: [u32; 2] = transmute_copy(&value);
                    asm!(concat!($op, ".v2.b32 [{}], {{{},{}}};"), in($class) at, in(reg32) w[0], in(reg32) w[1], options(nostack));
                }
                _ => {
                    let w: [u32; 4] = transmute_copy(&value);
                    asm!(
                        concat!($op, ".v4.b32 [{}], {{{},{},{},{}}};"),
                        in($class) at, in(reg32) w[0], in(reg32) w[1], in(reg32) w[2], in(reg32) w[3],
                        options(nostack),
                    );
                }
            }
        }
    };
}

store!(store_global, Global, reg64, "st.global");
store!(store_streaming, Global, reg64, "st.global.cs");
store!(store_shared, Shared, reg32, "st.shared");
