//! Declares LLVM's intrinsics. Their ABI's name depends on the compiler, which the build probes.

macro_rules! intrinsics {
    ($($declarations:tt)*) => {
        #[cfg(intrinsic_abi = "llvm-intrinsic")]
        unsafe extern "llvm-intrinsic" { $($declarations)* }
        #[cfg(intrinsic_abi = "unadjusted")]
        unsafe extern "unadjusted" { $($declarations)* }
        #[cfg(intrinsic_abi = "C")]
        unsafe extern "C" { $($declarations)* }
    };
}
pub(super) use intrinsics;
