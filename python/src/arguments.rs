//! The arguments that are not arrays.

use crate::error::{Named, Raised, Result};
use pyo3::{prelude::*, types::PyDict};
use selvedge::{Border, ImageLayout};

/// A value from Python, which knows its name.
pub struct Argument<'py> {
    pub named: Named,
    pub value: Bound<'py, PyAny>,
}

/// An operation's parameters, by name. It refuses those that are never asked for.
pub struct Parameters<'py> {
    operation: &'static str,
    rest: Bound<'py, PyDict>,
}

/// One value for all channels, or one for each.
#[derive(FromPyObject)]
pub enum ByChannel<T> {
    All(T),
    Each(Vec<T>),
}

impl<'py> Argument<'py> {
    pub fn new(operation: &'static str, argument: &'static str, value: &Bound<'py, PyAny>) -> Self {
        Self { named: Named { operation, argument }, value: value.clone() }
    }

    pub fn refuse(&self, needs: impl std::fmt::Display) -> Raised {
        let got = self.value.repr().map_or_else(|_| "unprintable".into(), |text| text.to_string());
        let cut = got.char_indices().nth(60).map(|(end, _)| format!("{}...", &got[..end]));
        self.named.value_error(cut.unwrap_or(got), needs)
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&self, needs: &str) -> Result<T> {
        self.value.extract().map_err(|_| self.refuse(needs))
    }

    pub fn count(&self) -> Result<usize> {
        self.get("an integer, 0 or more")
    }

    /// A count for each of so many axes, or one for all.
    pub fn counts<const N: usize>(&self) -> Result<[usize; N]> {
        self.for_axes("integers that are 0 or more")
    }

    pub fn for_axes<T: Copy + FromPyObjectOwned<'py>, const N: usize>(
        &self,
        what: &str,
    ) -> Result<[T; N]> {
        let each = || self.value.extract::<Vec<T>>().ok()?.try_into().ok();
        let values = self.value.extract::<T>().ok().map(|one| [one; N]).or_else(each);
        values.ok_or_else(|| self.refuse(format!("{N} {what}, or one for all axes")))
    }

    pub fn choice<T: Clone>(&self, choices: &[(&str, T)]) -> Result<T> {
        let name = self.value.extract::<&str>().ok();
        let found = choices.iter().find(|(own, _)| Some(*own) == name);
        found.map(|(_, choice)| choice.clone()).ok_or_else(|| {
            let names = Vec::from_iter(choices.iter().map(|(name, _)| format!("'{name}'")));
            self.refuse(format!("one of {}", names.join(", ")))
        })
    }

    pub fn layout(&self) -> Result<ImageLayout> {
        self.choice(&[("planar", ImageLayout::Planar), ("interleaved", ImageLayout::Interleaved)])
    }
}

impl<'py> Parameters<'py> {
    /// Gives `read` the parameters, and then refuses any that it has left.
    pub fn read<T>(
        operation: &'static str,
        parameters: &Bound<'py, PyDict>,
        read: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let own = Self { operation, rest: parameters.copy()? };
        let value = read(&own)?;
        match own.rest.iter().next() {
            None => Ok(value),
            Some((name, _)) => {
                let message = format!("{operation} has no option `{name}`");
                Err(pyo3::exceptions::PyTypeError::new_err(message).into())
            }
        }
    }

    /// `None` if it is missing or `None`.
    pub fn optional(&self, name: &'static str) -> Result<Option<Argument<'py>>> {
        let Some(value) = self.rest.get_item(name)? else { return Ok(None) };
        self.rest.del_item(name)?;
        Ok((!value.is_none()).then(|| Argument::new(self.operation, name, &value)))
    }

    pub fn required(&self, argument: &'static str) -> Result<Argument<'py>> {
        let named = Named { operation: self.operation, argument };
        self.optional(argument)?.ok_or_else(|| named.value_error("None", "given"))
    }

    /// Gives `builder` an option, if it is there.
    pub fn apply<B>(
        &self,
        builder: B,
        name: &'static str,
        set: impl FnOnce(B, Argument<'py>) -> Result<B>,
    ) -> Result<B> {
        match self.optional(name)? {
            Some(argument) => set(builder, argument),
            None => Ok(builder),
        }
    }

    /// From `border` and `value`.
    pub fn border(&self) -> Result<Border> {
        let borders = [
            ("constant", Border::constant(0)),
            ("replicate", Border::Replicate),
            ("reflect", Border::Reflect),
            ("reflect101", Border::Reflect101),
            ("wrap", Border::Wrap),
            ("undefined", Border::Undefined),
        ];
        let border = self.apply(Border::default(), "border", |_, name| name.choice(&borders))?;
        self.apply(border, "value", |border, value| {
            if !matches!(border, Border::Constant(_)) {
                return Err(value.refuse("left out, unless `border` is 'constant'"));
            }
            // Integers first, since a float does not hold every one.
            let constant = value.get("").map(constant::<i64>);
            constant.or_else(|_| value.get(NUMBERS).map(self::constant::<f64>))
        })
    }
}

pub const NUMBERS: &str = "a number, or one for each channel";
pub const FLAG: &str = "True or False";

fn constant<T: selvedge::Element>(value: ByChannel<T>) -> Border {
    match value {
        ByChannel::All(value) => Border::constant(value),
        ByChannel::Each(values) => Border::constant(values),
    }
}
