//! What the kernels that work in groups take.

use selvedge_kernel::{Class, ElementType, Global, offsets::OffsetCalculator};

/// The elements in a group of the kernels whose names end in `_quads`.
pub const QUAD: usize = 4;

/// A view's first element, and what the kernels need to know of its type.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub(super) first: Global<u8>,
    /// The least and the greatest value of an integer type.
    pub(super) range: [i64; 2],
    pub(super) bytes: u32,
    pub(super) class: Class,
    pub(super) is_broadcast: bool,
}

impl Operand {
    /// If it `is_broadcast`, each of its groups is one element, repeated.
    pub fn new(first: Global<u8>, element: ElementType, is_broadcast: bool) -> Self {
        let (range, bytes) = (element.range().unwrap_or_default(), element.size() as u32);
        Self { first, range, bytes, class: element.class(), is_broadcast }
    }

    #[inline(always)]
    pub(super) fn is_integer(&self) -> bool {
        match self.class {
            Class::Unsigned | Class::Signed => true,
            Class::F16 | Class::BF16 | Class::F32 | Class::F64 => false,
        }
    }
}

/// Two views of one shape.
///
/// # Safety
/// A kernel that takes it requires:
/// - Blocks have [`THREADS`](super::policy::THREADS) threads and just cover `count`, which is at
///   most 2^30.
/// - Both types are among those that the kernel's key stands for.
/// - Each group lies in a view of the launch, aligned to its size up to 16 bytes. Those of `to` are
///   distinct, and are written. `from` is `to`, or shares nothing with it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// What is read.
    pub from: Operand,
    /// What is written.
    pub to: Operand,
    /// The groups' offsets in both.
    pub offsets: OffsetCalculator<2>,
    /// How many there are.
    pub count: u32,
    /// `alpha` and `beta`, for `f64`. A factor of zero leaves its view unread.
    pub factors_f64: [f64; 2],
    /// The same, for the other types.
    pub factors_f32: [f32; 2],
}

/// The numbers of the two views among the offsets.
pub(super) const FROM: usize = 0;
pub(super) const TO: usize = 1;
