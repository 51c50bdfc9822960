//! The macros with which `sys` declares the driver's interface.
//!
//! With the `cuda` feature each also holds its declarations against `cust`'s, which were generated
//! from `cuda.h`. A wrong value, field or argument then fails to compile.

/// One of `cust`'s types, and ours for the same C type.
#[cfg(feature = "cuda")]
pub trait Twin {
    type Ours;
}

/// `twins!(theirs => ours, ..)`
macro_rules! twins {
    ($($theirs:ty => $ours:ty),*) => {$(
        #[cfg(feature = "cuda")]
        impl $crate::backend::cuda::declare::Twin for $theirs {
            type Ours = $ours;
        }
        #[cfg(feature = "cuda")]
        const _: () = assert!(
            size_of::<$theirs>() == size_of::<$ours>() && align_of::<$theirs>() == align_of::<$ours>()
        );
    )*};
}

/// Pointers to the driver's own objects.
macro_rules! handles {
    ($($name:ident = $object:ident),* $(,)?) => {$(
        #[repr(C)]
        pub struct $object([u8; 0]);
        pub type $name = *mut $object;
        twins!(cust::sys::$object => $object);
    )*};
}

/// C's enums, as numbers. `cust` has closed enums from CUDA 11.4, and to receive a newer driver's
/// value as one of those would be undefined behaviour.
macro_rules! enums {
    ($($name:ident { $($value:ident = $number:literal),* $(,)? })*) => {$(
        twins!(cust::sys::$name => c_uint);
        $(
            pub const $value: c_uint = $number;
            #[cfg(feature = "cuda")]
            const _: () = assert!(cust::sys::$name::$value as c_uint == $value);
        )*
    )*};
}

/// C's `#define`s.
macro_rules! defines {
    ($($value:ident = $number:literal),* $(,)?) => {$(
        pub const $value: c_uint = $number;
        #[cfg(feature = "cuda")]
        const _: () = assert!(cust::sys::$value == $value);
    )*};
}

/// Structs whose default is all zeros, as the driver asks of the fields that are not used.
macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: every field is made of numbers and raw pointers.
                unsafe { std::mem::zeroed() }
            }
        }

        twins!(cust::sys::$name => $name);
        $(
            #[cfg(feature = "cuda")]
            const _: fn(cust::sys::$name) -> Option<$type> = {
                use std::mem::offset_of;
                assert!(offset_of!(cust::sys::$name, $field) == offset_of!($name, $field));
                |theirs| $crate::backend::cuda::declare::twin_of(theirs.$field)
            };
        )*
    )*};
}

/// The table of the driver's functions, and the two ways to fill it. Each returns a status.
macro_rules! functions {
    ($($name:ident($($parameter:ty),* $(,)?);)*) => {
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> c_uint,)*
        }

        impl Functions {
            /// Those that `cust` links.
            #[cfg(feature = "cuda")]
            #[cfg_attr(feature = "cuda-dynamic", expect(dead_code))]
            pub fn linked() -> Self {
                use $crate::backend::cuda::declare::{Retype, infer};
                Self {$(
                    $name: Retype::retype(
                        cust::sys::$name as unsafe extern "C" fn($(infer!($parameter)),*) -> _
                    ),
                )*}
            }

            /// Those of a library, or the name of the first that it lacks.
            ///
            /// # Safety
            /// It is NVIDIA's driver.
            #[cfg(feature = "cuda-dynamic")]
            pub unsafe fn found_in(driver: &'static libloading::Library) -> Result<Self, &'static str> {
                Ok(Self {$(
                    // SAFETY: the caller's promise, and the field has the function's type.
                    $name: *unsafe { driver.get(stringify!($name).as_bytes()) }
                        .map_err(|_| stringify!($name))?,
                )*})
            }
        }
    };
}

#[cfg(feature = "cuda")]
pub(super) use with_cust::{Retype, infer, twin_of};
pub(super) use {defines, enums, functions, handles, structs, twins};

#[cfg(feature = "cuda")]
mod with_cust {
    use super::Twin;
    use std::ffi::c_void;

    twins!(u8 => u8, i8 => i8, u16 => u16, u32 => u32, i32 => i32, u64 => u64, usize => usize);
    twins!(f32 => f32, c_void => c_void, cust::sys::CUhostFn => Option<unsafe extern "C" fn(*mut c_void)>);

    impl<T: Twin> Twin for *mut T {
        type Ours = *mut T::Ours;
    }

    impl<T: Twin> Twin for *const T {
        type Ours = *const T::Ours;
    }

    impl<T: Twin, const LEN: usize> Twin for [T; LEN] {
        type Ours = [T::Ours; LEN];
    }

    /// Only its type matters.
    pub fn twin_of<T: Twin>(_: T) -> Option<T::Ours> {
        None
    }

    /// One of `cust`'s functions, which can be called with our types.
    pub trait Retype {
        type Ours;
        fn retype(self) -> Self::Ours;
    }

    macro_rules! arities {
        () => {};
        ($first:ident $($rest:ident)*) => {
            impl<R: Twin, $first: Twin, $($rest: Twin),*> Retype for unsafe extern "C" fn($first, $($rest),*) -> R {
                type Ours = unsafe extern "C" fn($first::Ours, $($rest::Ours),*) -> R::Ours;

                fn retype(self) -> Self::Ours {
                    // SAFETY: twins are one type in C.
                    unsafe { std::mem::transmute::<Self, Self::Ours>(self) }
                }
            }
            arities!($($rest)*);
        };
    }
    arities!(A B C D E F G H I J K);

    macro_rules! infer {
        ($parameter:ty) => {
            _
        };
    }
    pub(crate) use infer;
}
