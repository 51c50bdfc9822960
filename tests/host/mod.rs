//! Host views, their transfers, and filters in tiles.

mod staging;
mod tiles;
