//! Integer convolution.

mod errors;
mod properties;
mod reference;
mod values;

use selvedge::internals::Generality;

const GENERALITIES: [Generality; 3] = [Generality::Resident, Generality::Short, Generality::Long];
