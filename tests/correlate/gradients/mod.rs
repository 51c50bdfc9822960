//! The gradients of filters and of padding.

mod errors;
mod identities;
mod padding;
mod properties;
mod reference;
mod run;
mod values;

use selvedge::internals::GradientVariant::{self, *};

/// The planner's choice for an input's gradient, and then each way.
const INPUT_WAYS: [Option<GradientVariant>; 6] =
    [None, Some(Gather), Some(Edges), Some(Frame), Some(Passes), Some(Pieces)];
