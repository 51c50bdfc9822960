//! Element types from their names.

use crate::element::{Class, ElementType};
use std::{error, fmt, str::FromStr};

/// A name that is not one of an [`ElementType`]. `?` turns it into `selvedge`'s error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseElementTypeError {
    #[doc(hidden)]
    pub name: String,
}

/// From Rust's name or NumPy's and PyTorch's, in any letter case: `u8` or `uint8`, `bf16` or
/// `bfloat16`.
impl FromStr for ElementType {
    type Err = ParseElementTypeError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_named = |element: &Self| {
            let names = [element.to_string(), numpy_name(*element)];
            names.iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let found = Self::ALL.iter().copied().find(is_named);
        found.ok_or_else(|| ParseElementTypeError { name: name.into() })
    }
}

fn numpy_name(element: ElementType) -> String {
    let kind = match element.class() {
        Class::Unsigned => "uint",
        Class::Signed => "int",
        Class::BF16 => "bfloat",
        Class::F16 | Class::F32 | Class::F64 => "float",
    };
    format!("{kind}{}", 8 * element.size())
}

impl ParseElementTypeError {
    /// What the name must be.
    #[doc(hidden)]
    pub fn needs() -> String {
        let names = Vec::from_iter(ElementType::ALL.iter().map(ElementType::to_string));
        format!("one of {}", names.join(", "))
    }
}

impl fmt::Display for ParseElementTypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the element type is {:?}, but must be {}", self.name, Self::needs())
    }
}

impl error::Error for ParseElementTypeError {}
