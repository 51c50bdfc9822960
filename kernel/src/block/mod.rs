//! What the threads of a block do together.

#[doc(hidden)]
pub mod tile;
