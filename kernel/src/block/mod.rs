//! What the threads of a block do together.

pub mod rank;
pub mod scan;
#[doc(hidden)]
pub mod tile;
