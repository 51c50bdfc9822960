//! How a fused filter is declared.

/// Declares safe closures to go before and after a filter's taps. Each declaration becomes a `static`
/// [`Fused`](crate::Fused), which `selvedge::FusedFilter` runs in one launch, with any taps and border.
///
/// ```
/// use selvedge_kernel::fused;
///
/// fused! {
///     /// How steep the brightness of a colour image is.
///     pub fn slope(rgb: [u8; 3]; gain: f32) -> u8 {
///         // From a pixel to what is filtered.
///         prologue -> f32 {
///             0.299 * rgb[0] as f32 + 0.587 * rgb[1] as f32 + 0.114 * rgb[2] as f32
///         }
///         // From the sums of two sets of taps to the output.
///         epilogue(across: f32, down: f32) -> f32 {
///             gain * (across * across + down * down).sqrt()
///         }
///     }
/// }
/// ```
///
/// A *pixel* is a [`Number`](crate::Number), or an array with one for each channel, of up to 32 bytes.
///
/// | Part | Meaning |
/// |---|---|
/// | `(rgb: [u8; 3]` | A pixel of each of one to four images. Both closures see these. |
/// | `; gain: f32)` | Up to eight scalar arguments, which both see too |
/// | `-> u8` | A pixel of the output, or a tuple of two to four |
/// | `prologue -> f32 { .. }` | Gives the *planes* to filter: a number, or an array. Without it, they are the first image's channels. |
/// | `epilogue(across: f32, ..) { .. }` | Gives the outputs. It has an argument for each of up to eight sets of taps, with an `f32` for each plane. Without it, the sums of one set are rounded to the output. |
/// | `epilogue(..) -> f32 { .. }` | Gives other types, which are converted to the outputs' as by [`math::cast`](crate::math::cast). From `f32` that is quicker than calling it. |
///
/// Planes times sets are at most 32. The name is unique in the crate. As with [`map!`](crate::map), the
/// closures must give the same result for the same arguments, and the build for the GPU refuses any that
/// could panic or overflow.
#[macro_export]
macro_rules! fused {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident(
            $($input:tt: $input_type:ty),+ $(,)? $(; $($scalar:ident: $scalar_type:ty),+ $(,)?)?
        ) -> $output:ty {
            $(prologue -> $planes:ty $prologue:block)?
            $(epilogue($($sums:tt: $sums_type:ty),+ $(,)?) $(-> $results:ty)? $epilogue:block)?
        }
    )*) => {$(
        $crate::__fused! {
            $(#[$attribute])*
            $visibility $name(
                ($($input),+): ($($input_type),+),
                ($($($scalar),+)?): ($($($scalar_type),+)?)
            ) -> $output,
            [$($planes, $prologue)?]
            [$(($($sums: $sums_type),+) $epilogue $($results,)?)?]
        }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __fused {
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident($inputs:tt: $input_types:ty, $scalars:tt: $scalar_types:ty)
            -> $output:ty, $prologue:tt $epilogue:tt
    ) => {
        $(#[$attribute])*
        #[allow(missing_docs, non_upper_case_globals, unused_parens, dead_code)]
        $visibility static $name: $crate::__fused_handle!(type $input_types, $output, $scalar_types) = {
            #[allow(unused_imports)]
            use $crate::math::Float as _;

            struct __Stages;
            impl $crate::fused::Stages for __Stages {
                type Inputs = $input_types;
                type Outputs = $output;
                $crate::__fused!(@prologue $prologue $inputs $scalars: $scalar_types);
                $crate::__fused!(@epilogue $epilogue $inputs $scalars: $scalar_types, $output);
            }

            const __SIGNATURE: $crate::fused::Signature = $crate::fused::Signature::of::<__Stages>();
            const __HASH: u64 = __SIGNATURE.hash::<$scalar_types>();
            $crate::__kernel! {
                __TILE [$name tile] ($crate::fused::tile::Params) key None, signature __HASH,
                threads ($crate::fused::policy::TILE_THREADS) blocks ($crate::fused::policy::TILE_BLOCKS)
                => $crate::fused::tile::run::<__Stages, { __SIGNATURE.sums() }>
            }
            $crate::__fused! {
                @rolling $name
                0 __F3 factors_3 1 __F5 factors_5 2 __F7 factors_7 3 __F9 factors_9 4 __F11 factors_11
                5 __F13 factors_13 6 __F15 factors_15 7 __F19 factors_19 8 __F25 factors_25
                9 __F31 factors_31 10 __M3 matrix_3 11 __M5 matrix_5
            }
        };
    };

    (@prologue [] $($unused:tt)*) => {
        type Planes = <Self::Inputs as $crate::fused::Pixels>::First;

        #[inline(always)]
        fn prologue(__inputs: Self::Inputs, _: &$crate::map::Bits) -> Self::Planes {
            $crate::fused::Pixels::first(__inputs)
        }
    };
    (@prologue [$planes:ty, $body:block] $inputs:tt $scalars:tt: $scalar_types:ty) => {
        type Planes = $planes;

        #[inline(always)]
        fn prologue(__inputs: Self::Inputs, __scalars: &$crate::map::Bits) -> $planes {
            #[allow(unused_variables)]
            let ($inputs, $scalars): (_, $scalar_types) = (__inputs, $crate::map::Values::from_bits(__scalars));
            $body
        }
    };

    // The default epilogue hands on the sums, to be rounded like any result.
    (@epilogue [] $($rest:tt)*) => {
        $crate::__fused! {
            @epilogue [(__sums: <Self::Planes as $crate::fused::Pixel>::Sums) { __sums }
                <Self::Planes as $crate::fused::Pixel>::Sums,] $($rest)*
        }
    };
    (@epilogue [$sums:tt $body:block] $inputs:tt $scalars:tt: $scalar_types:ty, $output:ty) => {
        $crate::__fused!(@epilogue [$sums $body $output,] $inputs $scalars: $scalar_types, $output);
    };
    (
        @epilogue [($($sums:tt: $sums_type:ty),+) $body:block $results:ty,]
        $inputs:tt $scalars:tt: $scalar_types:ty, $output:ty
    ) => {
        type Results = $results;
        const SETS: usize = [$(stringify!($sums)),+].len();

        #[inline(always)]
        fn epilogue(
            __inputs: Self::Inputs,
            __scalars: &$crate::map::Bits,
            mut __sets: $crate::fused::Sets<'_>,
        ) -> $results {
            #[allow(unused_variables)]
            let ($inputs, $scalars): (_, $scalar_types) = (__inputs, $crate::map::Values::from_bits(__scalars));
            $(let $sums = __sets.take::<Self::Planes, $sums_type>();)+
            $body
        }
    };

    (@rolling $name:ident $($nth:literal $item:ident $part:ident)*) => {{
        $($crate::__kernel! {
            $item [$name $part] ($crate::fused::rolling::Params) key None, signature __HASH,
            threads ($crate::WARP) blocks ($crate::fused::policy::rolling(&__SIGNATURE, $nth).warps)
            => $crate::fused::rolling::run::<
                __Stages,
                { __SIGNATURE.sums() },
                { $crate::fused::policy::rolling(&__SIGNATURE, $nth).group },
                { $crate::fused::policy::WINDOWS[$nth].0 },
                { $crate::fused::policy::WINDOWS[$nth].1 },
                { $crate::fused::policy::rolling(&__SIGNATURE, $nth).exists },
            >
        })*
        $crate::__fused_handle!($name [$($item)*])
    }};
}

/// The type and the value of a fused filter's `static`.
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __fused_handle {
    (type $inputs:ty, $outputs:ty, $scalars:ty) => {
        $crate::Fused<
            <$inputs as $crate::fused::Pixels>::Elements,
            <$outputs as $crate::fused::Pixels>::Elements,
            $scalars,
        >
    };
    ($name:ident [$($rolling:ident)*]) => {{
        static __KERNELS: $crate::fused::Kernels = $crate::fused::Kernels {
            name: stringify!($name),
            signature: __SIGNATURE,
            rolling: [$(&$rolling),*],
            tile: &__TILE,
        };
        // SAFETY: they were made from this signature.
        unsafe { $crate::Fused::new(&__KERNELS) }
    }};
}

/// The GPU needs only the entry points.
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __fused_handle {
    ($($anything:tt)*) => {
        ()
    };
}
