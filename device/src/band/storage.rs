//! A block's shared memory.

use selvedge_kernel::{
    block::tile::{INPUT_NOTES_BYTES, OUTLINE_BYTES},
    shared_layout,
};

shared_layout! {
    /// A block's shared memory, from the bytes of a chunk's input and of its output.
    pub struct Storage(input_bytes: u32, output_bytes: u32) {
        pub(super) input_notes: [u8; INPUT_NOTES_BYTES],
        pub(super) output_notes: [u8; OUTLINE_BYTES],
        pub(super) first: [u8; input_bytes],
        pub(super) second: [u8; input_bytes],
        pub(super) staging: [u8; output_bytes],
    }
}

/// The bytes past a staged row. They keep rows on different banks, and are read by unaligned stores.
pub const STAGING_PADDING: u32 = 16;

/// The pitch of rows from whose start `bytes` are read, by loads of `alignment` bytes a lane. It has
/// a vector for the start, and one to spare.
pub const fn pitch(bytes: u32, alignment: u32) -> u32 {
    // An odd count of a quad's loads keeps the rows of a group on different banks.
    let quad = 4 * alignment;
    ((bytes.next_multiple_of(16) + 32).div_ceil(quad) | 1) * quad
}
