use crate::{Global, Plain, Shared};
use core::arch::asm;

#[inline(always)]
pub unsafe fn copy_async<T: Plain>(to: Shared<T>, from: Global<T>) {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
    let (to, from) = (to.address(), from.address());
    if size_of::<T>() == 16 {
        asm!("cp.async.cg.shared.global [{}], [{}], 16;", in(reg32) to, in(reg64) from, options(nostack));
    } else {
        asm!("cp.async.ca.shared.global [{}], [{}], {};", in(reg32) to, in(reg64) from, const size_of::<T>(), options(nostack));
    }
}

#[inline(always)]
pub unsafe fn copy_or_zero<T: Plain>(to: Shared<T>, from: Global<T>) {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
    macro_rules! copy {
        ($level:literal) => {
            asm!(
                "{{.reg .pred p; setp.lt.s32 p,{2},0;",
                concat!("cp.async.", $level, ".shared.global.L2::128B [{0}],[{1}],{3},p;}}"),
                in(reg32) to.address(), in(reg64) from.address(), in(reg32) (from.address() >> 32) as u32,
                const size_of::<T>(), options(nostack),
            )
        };
    }
    if size_of::<T>() == 16 { copy!("cg") } else { copy!("ca") }
}

#[inline(always)]
pub unsafe fn copy_with_line<T: Plain>(to: Shared<T>, from: Global<T>) {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
    let (to, from) = (to.address(), from.address());
    if size_of::<T>() == 16 {
        asm!("cp.async.cg.shared.global.L2::128B [{}], [{}], 16;", in(reg32) to, in(reg64) from, options(nostack));
    } else {
        asm!("cp.async.ca.shared.global.L2::128B [{}], [{}], {};", in(reg32) to, in(reg64) from, const size_of::<T>(), options(nostack));
    }
}

#[inline(always)]
pub unsafe fn commit_copies() {
    asm!("cp.async.commit_group;", options(nostack));
}

#[inline(always)]
pub unsafe fn wait_copies<const PENDING: usize>() {
    asm!("cp.async.wait_group {};", const PENDING, options(nostack));
}
