//! How a closure is declared.

/// Declares safe functions of each element. Each becomes a `static` [`Map`](crate::Map), which
/// `selvedge::RunMap` applies to tensors in one launch, or reduces along some axes.
///
/// ```
/// use selvedge_kernel::{f16, map, math};
///
/// map! {
///     /// The length of a gradient.
///     pub fn magnitude(x: i16, y: i16) -> f32 {
///         let (x, y) = (x as f32, y as f32);
///         (x * x + y * y).sqrt()
///     }
///
///     /// Scalar arguments follow a semicolon.
///     pub fn normalise(pixel: u8; mean: f32, scale: f32) -> f16 {
///         math::cast((pixel as f32 - mean) * scale)
///     }
///
///     /// Two outputs are a pair.
///     pub fn moments(x: f32) -> (f32, f32) {
///         (x, x * x)
///     }
/// }
/// ```
///
/// A function has one to four inputs, up to eight scalars, and one or two outputs, each of any
/// [`Number`](crate::Number) type. Its name is unique in the crate. It may call other functions, and
/// must give the same result whenever it is given the same arguments.
///
/// The build for the GPU refuses one that could panic. Integer overflow counts as a panic in every
/// profile, so where `a + b` could overflow, write `wrapping_add` or `saturating_add`.
#[macro_export]
macro_rules! map {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident(
            $($input:ident: $input_type:ty),+ $(,)? $(; $($scalar:ident: $scalar_type:ty),+ $(,)?)?
        ) -> $output:ty $body:block
    )*) => {$(
        $crate::__map! {
            $(#[$attribute])*
            $visibility $name(
                ($($input),+): ($($input_type),+),
                ($($($scalar),+)?): ($($($scalar_type),+)?)
            ) -> $output $body
        }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __map {
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident($inputs:tt: $input_types:ty, $scalars:tt: $scalar_types:ty)
            -> $output:ty $body:block
    ) => {
        $(#[$attribute])*
        #[allow(missing_docs, non_upper_case_globals, unused_parens, dead_code)]
        $visibility static $name: $crate::__map_handle!(type $input_types, $output, $scalar_types) = {
            // The user's code stands in a safe function of its own.
            #[inline(always)]
            fn __function($inputs: $input_types, $scalars: $scalar_types) -> $output {
                #[allow(unused_imports)]
                use $crate::math::Float as _;
                $body
            }

            struct __Closure;
            impl $crate::map::Closure for __Closure {
                const TYPES: $crate::map::Types = __TYPES;
                type Outputs = $output;

                #[inline(always)]
                fn call(__inputs: &$crate::map::Bits, __scalars: &$crate::map::Bits) -> $crate::map::Bits {
                    use $crate::map::Values;
                    Values::to_bits(__function(Values::from_bits(__inputs), Values::from_bits(__scalars)))
                }
            }

            const __TYPES: $crate::map::Types = $crate::map::types::<$input_types, $output>();
            const __PARTIALS: $crate::map::Types = $crate::map::reduce::partial_types(__TYPES);
            const __SIGNATURE: u64 = $crate::map::signature::<$scalar_types>(__TYPES);
            $crate::__map_kernels! {
                $name
                __MAP_1 singles: elementwise, __Closure, __TYPES, 1;
                __MAP_N vectors: elementwise, __Closure, __TYPES, $crate::map::policy::map_group(__TYPES);
                __REDUCE_1 reduce_singles: reduce, __Closure, __TYPES, 1;
                __REDUCE_N reduce_vectors: reduce, __Closure, __TYPES, $crate::map::policy::reduce_group(__TYPES);
                __FINISH reduce_partials: reduce, $crate::map::reduce::Partials<__Closure>, __PARTIALS, 1;
            }
            $crate::__map_handle!($name __TYPES [__MAP_1 __MAP_N] [__REDUCE_1 __REDUCE_N] __FINISH)
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __map_kernels {
    ($name:ident $($item:ident $part:ident: $module:ident, $closure:ty, $types:ident, $group:expr;)*) => {$(
        $crate::__kernel! {
            $item [$name $part] ($crate::map::$module::Params) key None, signature __SIGNATURE,
            threads ($crate::map::policy::THREADS) blocks ($crate::map::policy::BLOCKS)
            => $crate::map::$module::run::<$closure, { $group }, { $crate::map::policy::batch($types, $group) }>
        }
    )*};
}

/// The type and the value of a closure's `static`.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __map_handle {
    (type $inputs:ty, $outputs:ty, $scalars:ty) => { $crate::Map<$inputs, $outputs, $scalars> };
    ($name:ident $types:ident [$($map:ident)*] [$($reduce:ident)*] $partials:ident) => {{
        static __KERNELS: $crate::map::Kernels = $crate::map::Kernels {
            name: stringify!($name),
            types: $types,
            map: [$(&$map),*],
            reduce: [$(&$reduce),*],
            reduce_partials: &$partials,
        };
        // SAFETY: they were made from this signature.
        unsafe { $crate::Map::new(&__KERNELS) }
    }};
}

/// The GPU needs only the entry points.
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __map_handle {
    ($($anything:tt)*) => {
        ()
    };
}
