//! What packs and tiles cost, in the slots of `selvedge_kernel::block::pack::policy`. They are fitted to
//! timings of an H100.

/// The rows and elements of a tile.
pub const TILE: [usize; 2] = [64, 256];

/// An output of a pack, under so many words of taps. Their instruction has half the rate.
pub fn slots(words: usize) -> f64 {
    9.0 + 2.7 * words as f64
}

/// An element of a tile, whether or not the image has it.
pub fn tile_slots(words: usize, channels: usize) -> f64 {
    11.0 + 0.35 * (words * channels) as f64
}
