//! The one way for a test to force a family's choice of kernel, and to learn what it chose.
//!
//! Without the `internals` feature nothing is ever forced, and the hooks compile to nothing.

/// A family's enum of the ways in which it can run. `None` of one leaves the choice to the planner.
pub trait Variant: Copy + 'static {}

impl<V: Variant> Variant for Option<V> {}

#[cfg(not(feature = "internals"))]
pub(crate) fn forced<V: Variant>() -> Option<V> {
    None
}

#[cfg(not(feature = "internals"))]
pub(crate) fn report<V: Variant>(_: V) {}

#[cfg(feature = "internals")]
pub(crate) use hooks::{forced, report};
#[cfg(feature = "internals")]
pub use hooks::{forcing, reporting};

#[cfg(feature = "internals")]
mod hooks {
    use super::Variant;
    use std::{any::Any, cell::RefCell};

    thread_local! {
        /// A variant for each open `forcing`, and a `Report` for each `reporting`, the innermost last.
        static SCOPES: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
    }

    struct Report<V>(Option<V>);

    /// Makes this thread's calls within `work` take `variant`, or the planner's choice for `None`.
    /// Each enum says what becomes of a call that its variant cannot take. Calls nest.
    pub fn forcing<R>(variant: impl Variant, work: impl FnOnce() -> R) -> R {
        within(Box::new(variant), work)
    }

    /// Also gives the last variant that a call within `work` took, if its family reports that.
    pub fn reporting<V: Variant, R>(work: impl FnOnce() -> R) -> (R, Option<V>) {
        within(Box::new(Report::<V>(None)), || {
            (
                work(),
                innermost(|scope| scope.downcast_ref::<Report<V>>().map(|report| report.0))
                    .flatten(),
            )
        })
    }

    /// The variant that a test has asked for.
    pub(crate) fn forced<V: Variant>() -> Option<V> {
        innermost(|scope| match scope.downcast_ref::<V>() {
            Some(&variant) => Some(Some(variant)),
            None => scope.downcast_ref::<Option<V>>().copied(),
        })?
    }

    /// Tells a test which variant runs, for a family whose plans do not show it.
    pub(crate) fn report<V: Variant>(variant: V) {
        innermost(|scope| scope.downcast_mut::<Report<V>>().map(|report| report.0 = Some(variant)));
    }

    /// Finds nothing in a thread that is ending, and has dropped its scopes.
    fn innermost<T>(mut find: impl FnMut(&mut dyn Any) -> Option<T>) -> Option<T> {
        let found = SCOPES.try_with(|scopes| {
            scopes.borrow_mut().iter_mut().rev().find_map(|scope| find(&mut **scope))
        });
        found.ok()?
    }

    fn within<R>(scope: Box<dyn Any>, work: impl FnOnce() -> R) -> R {
        struct Close;
        impl Drop for Close {
            fn drop(&mut self) {
                SCOPES.with_borrow_mut(Vec::pop);
            }
        }

        SCOPES.with_borrow_mut(|scopes| scopes.push(scope));
        let _close = Close;
        work()
    }
}
