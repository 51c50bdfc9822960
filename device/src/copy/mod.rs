//! Copies and fills of strided views. They move bytes, whatever the element type.

pub mod kernels;
mod rows;
mod tiles;
mod units;

pub use rows::{ROW_CHUNKS_PER_THREAD, RowsParams};
pub use tiles::{TilesParams, skewed};
pub use units::{UNITS_PER_THREAD, UnitsParams};

use crate::arch::Global;

/// The threads in a block. Small tiles take fewer.
pub const THREADS: u32 = 256;

/// The bytes of the widest access. A chunk is that many, aligned.
pub const CHUNK: u32 = 16;

/// The bytes that the memory system writes as one.
pub const SECTOR: u32 = 32;

/// Where the bytes come from.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// The first byte of a view, or null for a fill.
    pub view: Global<u8>,
    /// A fill's value, repeated.
    pub pattern: [u32; 4],
}

impl Source {
    #[inline(always)]
    fn is_fill(&self) -> bool {
        self.view.address() == 0
    }
}

/// How far into its chunk an address lies.
#[inline(always)]
fn misalignment(pointer: Global<u8>) -> u32 {
    pointer.address() as u32 % CHUNK
}
