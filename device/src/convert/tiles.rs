//! Casts and `axpby` that also change the layout. `selvedge_kernel::block::transpose` draws the tile.
//!
//! The tile holds the source's elements as they came. A thread converts the `N` that make one vector
//! of the destination, so a kernel is compiled for the size of those, `U`.
//!
//! ```text
//!                       1 read             2 gather       3 convert      4 store
//! source  r g b r g b --------> shared ---> r r r r .. ---> R R R R .. ---> a vector of a plane
//!                      vectors              by size         by class
//! ```

use super::{axpby, cast, params::Operand, values::Values};
use selvedge_kernel::{
    Class, Plain,
    block::transpose::{OutputVector, TilesParams, for_each_vector},
};

/// The parameters of `convert_tiles_*` and `axpby_tiles_*`.
///
/// # Safety
/// A kernel that takes it requires what [`for_each_vector`] does, with elements as units. Both types
/// are among those that its key stands for.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TiledParams {
    /// Where the elements lie.
    pub tiles: TilesParams,
    /// The type that is read.
    pub from: Operand,
    /// The type that is written.
    pub to: Operand,
    /// `alpha` and `beta`, for `f64`. A `beta` of zero leaves the destination unread.
    pub factors_f64: [f64; 2],
    /// The same, for the other types.
    pub factors_f32: [f32; 2],
}

/// A vector's elements, as one group.
type Bits<const N: usize> = Values<u64, N, 1>;

/// A cast through `i32` or `f32`.
#[inline(always)]
pub(super) unsafe fn narrow<U: Plain + Into<u64>, const N: usize>(params: &TiledParams) {
    convert::<U, N>(
        params,
        #[inline(always)]
        |vector, to| cast::narrow_bits(gather::<U, N, 4>(vector, &params.from), &params.from, to),
    );
}

/// A cast through `i64` or `f64`.
#[inline(always)]
pub(super) unsafe fn wide<U: Plain + Into<u64>, const N: usize>(params: &TiledParams) {
    convert::<U, N>(
        params,
        #[inline(always)]
        |vector, to| {
            let (bits, from) = (gather::<U, N, 8>(vector, &params.from), &params.from);
            match from.is_integer() && to.is_integer() {
                true => cast::bits_via_i64(bits, from, to),
                false => cast::bits_via_f64(bits, from, to),
            }
        },
    );
}

#[inline(always)]
pub(super) unsafe fn axpby<U: Plain + Into<u64>, const N: usize>(params: &TiledParams) {
    convert::<U, N>(
        params,
        #[inline(always)]
        |vector, to| {
            let old = if params.factors_f64[1] == 0.0 { [0; N] } else { vector.load() };
            let terms = [[vector.gather::<U>()], [old]];
            match size_of::<U>() {
                8 => axpby::sums_in_f64(terms, params.factors_f64),
                _ => axpby::sums_in_f32(terms, params.factors_f32, to),
            }
        },
    );
}

/// Stores what `results` gives for each vector, from the type of the destination.
#[inline(always)]
unsafe fn convert<U: Plain + Into<u64>, const N: usize>(
    params: &TiledParams,
    results: impl Fn(&OutputVector<U, N>, &Operand) -> Bits<N>,
) {
    for_each_vector(
        &params.tiles,
        #[inline(always)]
        |vector| vector.store(results(vector, &of_size::<U>(params.to))[0]),
    );
}

/// Naming the classes that an element of this size can have spares the code for the others.
#[inline(always)]
fn of_size<U>(operand: Operand) -> Operand {
    let class = match size_of::<U>() {
        2 if operand.class == Class::F16 => Class::F16,
        2 if operand.class == Class::BF16 => Class::BF16,
        4 if operand.class == Class::F32 => Class::F32,
        8 if operand.class == Class::F64 => Class::F64,
        // Integers are told apart by their ranges alone.
        _ => Class::Signed,
    };
    Operand { class, ..operand }
}

/// An element of the source has at most `WIDEST` bytes: 4 or 8.
#[inline(always)]
unsafe fn gather<U: Plain + Into<u64>, const N: usize, const WIDEST: u32>(
    vector: &OutputVector<U, N>,
    from: &Operand,
) -> Bits<N> {
    [match from.bytes {
        1 => vector.gather::<u8>(),
        2 => vector.gather::<u16>(),
        8 if WIDEST == 8 => vector.gather::<u64>(),
        _ => vector.gather::<u32>(),
    }]
}
