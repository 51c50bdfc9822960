//! What the threads of a block do together.

#[doc(hidden)]
pub mod pack;
pub mod rank;
pub mod scan;
#[doc(hidden)]
pub mod tile;
#[doc(hidden)]
pub mod transpose;
