use crate::{Global, Plain, Shared};
use core::arch::asm;

#[inline(always)]
pub fn base<T>() -> Shared<T> {
    let address: u32;
    // SAFETY: this only takes the address of the array that `selvedge-build` declares in every module.
    unsafe { asm!("mov.u32 {}, shared_memory;", out(reg32) address, options(pure, nomem, nostack)) }
    Shared::at(address)
}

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

#[doc(hidden)]
#[inline(always)]
pub unsafe fn copy_pair_if_positive<T: Plain>(to: [Shared<T>; 2], from: [Global<T>; 2]) {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16)) };
    macro_rules! pair {
        ($level:literal) => {
            asm!(
                "{{.reg .pred p,q; setp.ge.s32 p,{4},0; setp.ge.s32 q,{5},0;",
                concat!("@p cp.async.", $level, ".shared.global.L2::128B [{0}],[{2}],{6};"),
                concat!("@q cp.async.", $level, ".shared.global.L2::128B [{1}],[{3}],{6};}}"),
                in(reg32) to[0].address(), in(reg32) to[1].address(),
                in(reg64) from[0].address(), in(reg64) from[1].address(),
                in(reg32) (from[0].address() >> 32) as u32, in(reg32) (from[1].address() >> 32) as u32,
                const size_of::<T>(), options(nostack),
            )
        };
    }
    if size_of::<T>() == 16 { pair!("cg") } else { pair!("ca") }
}

#[doc(hidden)]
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
