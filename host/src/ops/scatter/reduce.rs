//! The reductions.

use crate::{ElementType, Error, Result};
use selvedge_device::scatter::{Operator, Reduction};
use selvedge_kernel::Class;
use std::{fmt, str::FromStr};

/// How a scatter combines an element with the updates that are aimed at it. An element that gets
/// no update keeps its bits.
///
/// It parses from its name in any letter case:
///
/// ```
/// assert_eq!("Add".parse::<selvedge::Reduce>()?, selvedge::Reduce::Add);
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
    /// Their mean, counting the element once. Integers sum without wrapping, and round down.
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
        Reduction { operator, is_min: self == Self::Min, mean: self == Self::Mean, signed }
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

impl fmt::Display for Reduce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Reduce {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::None, Self::Add, Self::Mul, Self::Max, Self::Min, Self::Mean];
        all.into_iter().find(|reduce| reduce.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let needs = format!("one of {}", all.map(Self::name).join(", "));
            Error::argument("Scatter", "reduction", format!("{name:?}"), needs)
        })
    }
}
