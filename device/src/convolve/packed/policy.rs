//! What packs and tiles cost, in the slots of `selvedge_kernel::block::pack::policy`. They are fitted to
//! timings of an H100.

/// The rows and elements of a tile.
pub const TILE: [usize; 2] = [64, 256];

/// An output of a pack, under a matrix of so many words. Their instruction has half the rate.
pub fn slots(words: usize) -> f64 {
    9.0 + 2.7 * words as f64
}

/// A row sum of a pack, under a factor of this width.
pub fn row_slots(width: usize) -> f64 {
    6.0 + 2.4 * width as f64
}

/// An output of a pack, under a column factor of so many taps.
pub fn column_slots(taps: usize, is_wide: bool) -> f64 {
    if is_wide { 40.0 + 4.5 * taps as f64 } else { 9.0 + 2.4 * taps as f64 }
}

/// An element of a tile under a matrix of so many words, whether or not the image has it.
pub fn tile_slots(words: usize, channels: usize) -> f64 {
    11.0 + 0.35 * (words * channels) as f64
}

/// A second bound on that. A block skips the warp tiles that lie outside the image, so it counts the
/// `share` of them that images reach, and the `cycles` that one takes.
pub fn sparse_tile_slots(cycles: usize, share: f64) -> f64 {
    (13.0 + 0.125 * cycles as f64) * (0.12 + share)
}
