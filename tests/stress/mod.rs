//! Tests that are large, long or crowded.

mod huge;
mod memory;
mod threads;
mod walk;
