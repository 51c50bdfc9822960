//! The sizes in which memory moves.

use crate::Global;

/// The bytes of the widest access.
pub const VECTOR: u32 = 16;

/// The bytes that the memory system writes as one.
pub const SECTOR: u32 = 32;

/// How far into its vector an address lies.
#[inline(always)]
pub fn misalignment(pointer: Global<u8>) -> u32 {
    pointer.address() as u32 % VECTOR
}

/// The most vectors that a run of `bytes` can touch, when it starts at a multiple of `alignment`.
pub fn most_vectors(bytes: usize, alignment: usize) -> u32 {
    (bytes + VECTOR as usize - alignment).div_ceil(VECTOR as usize) as u32
}
