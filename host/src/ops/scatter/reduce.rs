//! The reductions.

use crate::{ElementType, Error, Result, bf16, f16};
use selvedge_device::scatter::{Operator, Reduction, StripeParams, kernels};
use selvedge_kernel::{Class, Kernel};
use std::{fmt, str::FromStr};

/// How a scatter combines an element with the updates that are aimed at it. An element that gets
/// no update keeps its bits.
///
/// It parses from its name in any letter case, and from PyTorch's `sum`, `prod`, `amax` and `amin`:
///
/// ```
/// assert_eq!("Add".parse::<selvedge::Reduce>()?, selvedge::Reduce::Add);
/// assert_eq!("amax".parse::<selvedge::Reduce>()?, selvedge::Reduce::Max);
/// # Ok::<(), selvedge::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduce {
    /// One of the updates replaces the element.
    #[default]
    None,
    /// The sum of the element and its updates. Integers wrap.
    Add,
    /// Their product. Integers wrap.
    Mul,
    /// The greatest of them, or NaN if any is NaN. -0 is less than +0.
    Max,
    /// The least of them, or NaN if any is NaN. -0 is less than +0.
    Min,
    /// Their mean, counting the element once if it is included. Integers sum without wrapping, and round down.
    Mean,
}

impl Reduce {
    fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Add => "add",
            Self::Mul => "mul",
            Self::Max => "max",
            Self::Min => "min",
            Self::Mean => "mean",
        }
    }

    pub(super) fn reduction(self, element: ElementType) -> Reduction {
        let operator = match self {
            Self::None => Operator::Replace,
            Self::Add | Self::Mean => Operator::Add,
            Self::Mul => Operator::Mul,
            Self::Max | Self::Min => Operator::MinMax,
        };
        let signed = element.class() == Class::Signed;
        let factor = encode(total_type(element), 1.0);
        Reduction { factor, operator, is_min: self == Self::Min, mean: self == Self::Mean, signed }
    }

    /// The same with a factor on the updates, if it can have that one.
    pub(super) fn scaled(
        self,
        operation: &'static str,
        element: ElementType,
        alpha: f64,
    ) -> Result<Reduction> {
        let needs = match element.range() {
            _ if alpha != 1.0 && !matches!(self, Self::Add | Self::Mean) => {
                format!("1 for the reduction {self}: only add and mean take a factor")
            }
            // The greatest `i64` rounds up as a float, so the comparison is of integers.
            Some([least, most])
                if alpha.fract() != 0.0
                    || !(least.into()..=most.into()).contains(&(alpha as i128)) =>
            {
                format!("a whole number from {least} to {most}, for updates of {element}")
            }
            _ => {
                let factor = encode(total_type(element), alpha);
                return Ok(Reduction { factor, ..self.reduction(element) });
            }
        };
        Err(Error::argument(operation, "alpha", alpha, needs))
    }

    /// The bytes of the element that changes nothing, at the start of eight.
    pub(super) fn identity(self, element: ElementType) -> [u8; 8] {
        let bits = match (self, element.range()) {
            (Self::Max, Some([least, _])) => least as u64,
            (Self::Min, Some([_, most])) => most as u64,
            (Self::Max, None) => encode(element, f64::NEG_INFINITY),
            (Self::Min, None) => encode(element, f64::INFINITY),
            (Self::Mul, _) => encode(element, 1.0),
            (Self::None | Self::Add | Self::Mean, _) => encode(element, -0.0),
        };
        bits.to_le_bytes()
    }

    /// The type whose kernels it takes. Replacing only moves bits, which widening a float may change.
    pub(super) fn kernel_element(self, element: ElementType) -> ElementType {
        if self == Self::None { integer_of_size(element.size()) } else { element }
    }

    /// The kernel that takes its rows in stripes, if there is one.
    pub(super) fn striped_kernel(
        self,
        element: ElementType,
    ) -> Option<&'static Kernel<StripeParams>> {
        match self {
            Self::Add => kernels::STRIPED_ADD.find(element),
            Self::Max | Self::Min => kernels::STRIPED_MIN_MAX.find(element),
            Self::None | Self::Mul | Self::Mean => None,
        }
    }

    /// Whether the order of updates can change the result.
    pub(super) fn depends_on_order(self, element: ElementType) -> bool {
        match self {
            Self::None => true,
            Self::Add | Self::Mul | Self::Mean => element.is_float(),
            Self::Max | Self::Min => false,
        }
    }
}

/// The type in which updates are combined.
pub(super) fn total_type(element: ElementType) -> ElementType {
    match element.class() {
        Class::Unsigned if element.size() < 4 => ElementType::U32,
        Class::Signed if element.size() < 4 => ElementType::I32,
        Class::Unsigned | Class::Signed | Class::F16 | Class::BF16 | Class::F32 | Class::F64 => {
            element.wide()
        }
    }
}

/// An integer type of 1, 2, 4 or 8 bytes.
pub(super) fn integer_of_size(bytes: usize) -> ElementType {
    use ElementType::{I64, U8, U16, U32};
    [U8, U16, U32, I64][bytes.ilog2() as usize]
}

/// The bits of a value. For an integer type it is whole, and only the low bits count.
fn encode(element: ElementType, value: f64) -> u64 {
    match element.class() {
        Class::Unsigned | Class::Signed => value as i64 as u64,
        Class::F16 => f16::from_f64(value).to_bits().into(),
        Class::BF16 => bf16::from_f64(value).to_bits().into(),
        Class::F32 => (value as f32).to_bits().into(),
        Class::F64 => value.to_bits(),
    }
}

impl fmt::Display for Reduce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Reduce {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::None, Self::Add, Self::Mul, Self::Max, Self::Min, Self::Mean];
        let others =
            [("sum", Self::Add), ("prod", Self::Mul), ("amax", Self::Max), ("amin", Self::Min)];
        let names = || all.map(|reduce| (reduce.name(), reduce)).into_iter().chain(others);
        let found = names().find(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, reduce)| reduce).ok_or_else(|| {
            let needs =
                format!("one of {}", Vec::from_iter(names().map(|(name, _)| name)).join(", "));
            Error::argument("Scatter", "reduction", format!("{name:?}"), needs)
        })
    }
}
