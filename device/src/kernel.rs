//! How a kernel is declared: one line gives both its PTX entry point and the host's typed handle.

/// Declares kernels.
///
/// ```text
/// kernels! {
///     /// What it does.
///     name(Params) threads 256 blocks 4 => body::<u8>;
/// }
/// ```
///
/// `body` is an `unsafe fn(&Params)`. `threads` is the largest block that may run the kernel, and
/// `blocks` how many such blocks must fit on a multiprocessor, which caps the registers. A name
/// that ends in `_sm90` is built for compute capability 9.0 and may use its instructions.
#[macro_export]
macro_rules! kernels {
    ($(
        $(#[$attribute:meta])*
        $name:ident($params:ty) threads $threads:tt blocks $blocks:tt => $body:expr;
    )*) => {$(
        $(#[$attribute])*
        #[cfg(target_arch = "nvptx64")]
        #[allow(missing_docs, clippy::missing_safety_doc)]
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn $name(params: $params) {
            $crate::arch::launch_bounds::<{ $threads as u32 }, { $blocks as u32 }>();
            $body(&params)
        }

        $(#[$attribute])*
        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(missing_docs, non_upper_case_globals)]
        pub static $name: $crate::kernel::Kernel<$params> = {
            unsafe fn emulate(params: *const ()) {
                $body(&*params.cast::<$params>())
            }
            $crate::kernel::Kernel::new(stringify!($name), $threads as u32, $blocks as u32, emulate)
        };
    )*};
}

#[cfg(not(target_arch = "nvptx64"))]
pub use handle::{Entry, Geometry, Kernel};

#[cfg(not(target_arch = "nvptx64"))]
mod handle {
    use std::{fmt, marker::PhantomData, sync::OnceLock};

    /// The shape of a launch.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Geometry {
        /// Blocks along x (up to 2^31 - 1), y and z (up to 65,535).
        pub grid: [u32; 3],
        /// Threads in a block.
        pub threads: u32,
        /// Shared memory for each block.
        pub shared_bytes: u32,
    }

    /// A kernel, whatever its parameters.
    #[derive(Debug)]
    pub struct Entry {
        /// The name of its PTX entry point.
        pub name: &'static str,
        /// The largest block that may run it.
        pub max_threads: u32,
        /// How many blocks of that size a multiprocessor has registers for, at the least.
        pub min_blocks: u32,
        /// The size of its parameter struct.
        pub params_bytes: usize,
        /// One thread of it on the emulator, given the address of its parameters.
        pub emulate: unsafe fn(*const ()),
        /// Its place in the host's table of PTX, kept so that a launch looks up no name.
        pub ptx_index: OnceLock<Option<usize>>,
    }

    /// A kernel that takes the parameters `P`.
    pub struct Kernel<P> {
        /// The kernel without its type.
        pub entry: Entry,
        params: PhantomData<fn(&P)>,
    }

    impl<P> Kernel<P> {
        #[doc(hidden)]
        pub const fn new(
            name: &'static str,
            max_threads: u32,
            min_blocks: u32,
            emulate: unsafe fn(*const ()),
        ) -> Self {
            let entry = Entry {
                name,
                max_threads,
                min_blocks,
                params_bytes: size_of::<P>(),
                emulate,
                ptx_index: OnceLock::new(),
            };
            Self { entry, params: PhantomData }
        }
    }

    impl<P> fmt::Debug for Kernel<P> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.entry.name)
        }
    }
}
