//! Filters in their general form: strides, any channels, types and layouts, taps on the device, volumes
//! and signals.

mod case;
mod errors;
mod gradients;
mod integers;
mod numbers;
mod paths;
mod placement;
mod plans;
mod properties;
mod reference;
mod run;
mod values;

use selvedge::internals::CorrelationVariant;

/// The planner's choice, and then each variant.
fn ways() -> impl Iterator<Item = Option<CorrelationVariant>> {
    [None].into_iter().chain(CorrelationVariant::ALL.map(Some))
}
