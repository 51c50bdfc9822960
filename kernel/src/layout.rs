//! Typed shared memory.

/// Lays out a block's shared memory as arrays, one after another, each aligned to 16 bytes. The one
/// value gives the host the size to launch with, and the kernel its pointers.
///
/// ```
/// selvedge_kernel::shared_layout! {
///     /// Counts, and a tile of input.
///     pub struct Storage(rows: u32) {
///         pub counts: [u32; 3],
///         pub tile: [f32; rows * 32],
///     }
/// }
///
/// // On the host. In the kernel, `Storage::new(8).tile()` is a `Shared<f32>`.
/// assert_eq!(Storage::new(8).bytes(), 16 + 8 * 32 * 4);
/// ```
///
/// The type is `Copy` and `#[repr(C)]`, so it can travel in a kernel's parameters. Where the lengths
/// are constants, make it in the kernel instead, and the offsets cost nothing. A size past `u32` is
/// given as `u32::MAX`, which every launch refuses.
#[macro_export]
macro_rules! shared_layout {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(($($argument:ident: $argument_type:ty),* $(,)?))? {
            $($(#[$doc:meta])* $array_visibility:vis $array:ident: [$type:ty; $len:expr]),+ $(,)?
        }
    ) => {
        $(#[$attribute])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility struct $name {
            $($array: u32,)+
            bytes: u32,
        }

        #[allow(dead_code)]
        impl $name {
            /// Lays the arrays out.
            #[inline(always)]
            #[allow(clippy::new_without_default)]
            $visibility const fn new($($($argument: $argument_type),*)?) -> Self {
                let mut __end = 0;
                Self { $($array: $crate::layout::place::<$type>(&mut __end, $len),)+ bytes: __end }
            }

            /// The shared memory that a launch must give each block.
            #[inline(always)]
            $visibility const fn bytes(&self) -> u32 {
                self.bytes
            }

            $(
                $(#[$doc])*
                #[inline(always)]
                #[allow(missing_docs)]
                $array_visibility fn $array(&self) -> $crate::Shared<$type> {
                    $crate::shared::base::<u8>().add(self.$array).cast()
                }
            )+
        }
    };
}

/// The offset of an array that follows `end`, which moves past it.
#[inline(always)]
pub const fn place<T>(end: &mut u32, len: u32) -> u32 {
    let (start, size) = (end.wrapping_add(15) & !15, size_of::<T>() as u32);
    // A launch has refused any size that overflows, so the GPU need not look for one.
    let overflows = cfg!(not(target_arch = "nvptx64"))
        && *end as u64 + 15 + len as u64 * size as u64 > u32::MAX as u64;
    *end = if overflows { u32::MAX } else { start.wrapping_add(len.wrapping_mul(size)) };
    start
}
