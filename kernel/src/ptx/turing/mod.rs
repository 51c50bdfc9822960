//! Stands in for the instructions that came with sm_80, with the same results.

pub mod copies;
pub mod math;
pub mod mma;
