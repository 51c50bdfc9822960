//! How a kernel is declared: one line gives both its PTX entry point and the host's typed handle.
//!
//! A variable cannot shadow a `static`, so those of the macros start with `__`, as no kernel's name does.

/// Declares kernels.
///
/// ```
/// use selvedge_kernel::{Global, kernels, thread};
///
/// #[repr(C)]
/// #[derive(Clone, Copy)]
/// pub struct Params {
///     pub values: Global<f32>,
/// }
///
/// /// # Safety
/// /// There is one block, and `values` holds an element for each of its threads.
/// #[inline(always)]
/// unsafe fn halve_own(params: &Params) {
///     let value = params.values.add(thread::index().into());
///     // SAFETY: the element exists, and no other thread touches it.
///     unsafe { value.store(0.5 * value.load()) }
/// }
///
/// kernels! {
///     /// Halves each value.
///     halve(Params) threads 256 blocks 4 => halve_own;
/// }
/// assert_eq!(halve.max_threads(), 256);
/// ```
///
/// Each line makes a `pub static` [`Kernel`](crate::Kernel), whose name is unique in the crate.
///
/// | Part | Meaning |
/// |---|---|
/// | `(Params)` | Its one argument: a `#[repr(C)]`, `Copy` struct of at most 4096 bytes |
/// | `threads` | The largest block that may run it: a number, a constant, or an expression in parentheses |
/// | `blocks` | How many such blocks must fit on a multiprocessor, which caps the registers. For Turing it is cut to 1024 threads and 16 blocks. |
/// | `needs sm_90` | Optional, after `blocks`: the oldest card. `sm_75` is the default; `sm_80`, `sm_86`, `sm_89`, `sm_100` and `sm_120` are the others. |
/// | `=> body` | An `unsafe fn(&Params)` that each thread runs |
#[macro_export]
macro_rules! kernels {
    ($(
        $(#[$attribute:meta])*
        $name:ident($params:ty) threads $threads:tt blocks $blocks:tt $(needs $sm:ident)? => $body:expr;
    )*) => {$(
        $crate::__kernel! {
            $(#[$attribute])*
            pub $name [$name] ($params) key None, signature 0,
            threads $threads blocks $blocks $(needs $sm)? => $body
        }
    )*};
}

/// Declares groups of kernels that differ in a type or a size. Each is declared as by [`kernels!`],
/// with the pattern of the keys that it serves, and the host finds it by key.
///
/// ```
/// use selvedge_kernel::{ElementType, ElementType::*, Global, Number, thread, variants};
///
/// #[repr(C)]
/// #[derive(Clone, Copy)]
/// pub struct Params {
///     pub values: Global<u8>,
/// }
///
/// #[inline(always)]
/// unsafe fn zero<T: Number>(params: &Params) {
///     unsafe { params.values.cast().add(thread::index().into()).store(T::default()) }
/// }
///
/// variants! {
///     /// By the type of the values.
///     pub static ZERO: Variants<ElementType, Params> {
///         zero_8 for (U8 | I8) threads 256 blocks 4 => zero::<u8>;
///         zero_32 for (U32 | I32 | F32) threads 256 blocks 4 => zero::<u32>;
///     }
/// }
/// assert_eq!(ZERO.get(F32)?.name(), "zero_32");
/// assert_eq!(ZERO.get(F64).unwrap_err().to_string(), "ZERO has no variant for F64");
/// # Ok::<(), selvedge_kernel::NoVariant>(())
/// ```
#[macro_export]
macro_rules! variants {
    ($(
        $(#[$group_attribute:meta])*
        $visibility:vis static $group:ident: Variants<$key:ty, $params:ty> {$(
            $(#[$attribute:meta])*
            $name:ident for ($($pattern:pat),+)
                threads $threads:tt blocks $blocks:tt $(needs $sm:ident)? => $body:expr;
        )*}
    )*) => {$(
        $($crate::__kernel! {
            $(#[$attribute])*
            pub $name [$name] ($params) key Some(stringify!($($pattern),+)), signature 0,
            threads $threads blocks $blocks $(needs $sm)? => $body
        })*

        $(#[$group_attribute])*
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(unused_parens)]
        $visibility static $group: $crate::Variants<$key, $params> =
            $crate::Variants::new(stringify!($group), &[$(&$name),*], |__key| {
                let __matches = [$(matches!(__key, ($($pattern),+))),*];
                __matches.iter().take_while(|&&__matches| !__matches).count()
            });

        // So that what the keys import is not unused.
        #[cfg(target_arch = "nvptx64")]
        #[allow(unused_parens)]
        const _: fn($key) = |__key| _ = [$(matches!(__key, ($($pattern),+))),*];
    )*};
}

/// The entry point. Its name is its `$part`s, joined by `_`. It leaves a comment for `selvedge-build`,
/// since Rust has no attribute for launch bounds.
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx, asm_experimental_arch)]
macro_rules! __kernel {
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident [$first:ident $($part:ident)?] ($params:ty)
        key $key:expr, signature $signature:expr,
        threads $threads:tt blocks $blocks:tt $(needs $sm:ident)? => $body:expr
    ) => {
        $(#[$attribute])*
        #[allow(missing_docs, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
        #[unsafe(export_name = concat!(stringify!($first) $(, "_", stringify!($part))?))]
        $visibility unsafe extern "ptx-kernel" fn $name(__params: $params) {
            const __INTERFACE: $crate::interface::Interface = $crate::interface::describe::<$params>(
                $threads as u64,
                $blocks as u64,
                &[$($crate::interface::sm::$sm)?],
                $signature,
                (file!(), line!()),
            );
            ::core::arch::asm!(
                concat!(
                    "// kernel {} {} {} {} {} {} {} ",
                    module_path!(), " ", stringify!($first) $(, " ", stringify!($part))?
                ),
                const __INTERFACE[0], const __INTERFACE[1], const __INTERFACE[2],
                const __INTERFACE[3], const __INTERFACE[4], const __INTERFACE[5],
                const __INTERFACE[6],
                options(nomem, nostack),
            );
            $body(&__params)
        }
    };
}

/// The handle.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel {
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident [$first:ident $($part:ident)?] ($params:ty)
        key $key:expr, signature $signature:expr,
        threads $threads:tt blocks $blocks:tt $(needs $sm:ident)? => $body:expr
    ) => {
        $(#[$attribute])*
        #[allow(missing_docs, non_upper_case_globals, unsafe_op_in_unsafe_fn)]
        $visibility static $name: $crate::Kernel<$params> = {
            unsafe fn __emulate(__params: *const ()) {
                $body(&*__params.cast::<$params>())
            }
            // Only `#[repr(C)]` fixes the order of fields, on both sides.
            #[deny(improper_ctypes_definitions)]
            extern "C" fn _parameters_must_be_repr_c(_: $params) {}

            let __names = [module_path!(), concat!(stringify!($first) $(, "_", stringify!($part))?)];
            let __interface = $crate::interface::describe::<$params>(
                $threads as u64,
                $blocks as u64,
                &[$($crate::interface::sm::$sm)?],
                $signature,
                (file!(), line!()),
            );
            let (__key, __compiled) = ($key, $crate::__compiled!($first $($part)?));
            // SAFETY: the function above takes these parameters, and the build found the PTX by name.
            unsafe { $crate::Kernel::new(__names, __key, __interface, __emulate, __compiled) }
        };
    };
}

/// What `selvedge-build` made of a kernel. Its index is a macro, so that each kernel reads only its
/// own file, and a program links only the PTX that it can launch.
#[cfg(feature = "ptx")]
#[doc(hidden)]
#[macro_export]
macro_rules! __compiled {
    ($($name:tt)*) => {{
        mod __index {
            include!(env!(
                "SELVEDGE_KERNEL_INDEX",
                "this crate declares kernels, so its build.rs must call `selvedge_build::kernels()`"
            ));
        }
        #[allow(unused_imports)]
        use $crate::Compiled as __Compiled;
        __index::compiled!($($name)*)
    }};
}

/// Without the feature, nothing is compiled.
#[cfg(not(feature = "ptx"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __compiled {
    ($($name:tt)*) => {
        None
    };
}
