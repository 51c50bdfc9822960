//! The instructions that came with sm_80. `turing` has the same modules and signatures.

pub mod copies;
pub mod math;
pub mod mma;
