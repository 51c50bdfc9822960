//! A copy is a load and a store, and so has finished before any wait.

use crate::{Global, Plain, Shared};
use core::arch::asm;

/// Expands `$copy!` with the type of a register that holds a `T`.
macro_rules! by_size {
    ($copy:ident) => {{
        const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
        match const { size_of::<T>() } {
            4 => $copy!(".b32", "0"),
            8 => $copy!(".b64", "0"),
            _ => $copy!(".v2.b64", "{{0,0}}"),
        }
    }};
}

macro_rules! copies {
    ($($name:ident $load:literal)*) => {$(
        #[inline(always)]
        pub unsafe fn $name<T: Plain>(to: Shared<T>, from: Global<T>) {
            macro_rules! copy {
                ($type:literal, $zero:literal) => {
                    asm!(
                        concat!("{{.reg", $type, " t;", $load, $type, " t,[{}];st.shared", $type, " [{}],t;}}"),
                        in(reg64) from.address(), in(reg32) to.address(), options(nostack),
                    )
                };
            }
            by_size!(copy)
        }
    )*};
}
copies!(copy_async "ld.global" copy_with_line "ld.global.L2::128B");

#[inline(always)]
pub unsafe fn copy_or_zero<T: Plain>(to: Shared<T>, from: Global<T>) {
    macro_rules! copy {
        ($type:literal, $zero:literal) => {
            asm!(
                concat!(
                    "{{.reg.pred p;.reg", $type, " t;setp.ge.s32 p,{2},0;mov", $type, " t,", $zero,
                    ";@p ld.global.L2::128B", $type, " t,[{1}];st.shared", $type, " [{0}],t;}}",
                ),
                in(reg32) to.address(), in(reg64) from.address(), in(reg32) (from.address() >> 32) as u32,
                options(nostack),
            )
        };
    }
    by_size!(copy)
}

#[inline(always)]
pub unsafe fn commit_copies() {}

#[inline(always)]
pub unsafe fn wait_copies<const PENDING: usize>() {}
