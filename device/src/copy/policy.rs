//! The family's tuning: what the kernels are compiled with, and where the planner changes its mind.
//!
//! Each constant says what it comes from. A *rule of thumb* has no recorded measurement of its own.
//! The benchmark's `transpose_f32`, measured on an H100, holds only for those of tiles together.
//! Casts that take tiles follow this policy too. Percentages are shares of copy speed on an H200.

/// The threads in a block. Small tiles take fewer. A rule of thumb.
pub const THREADS: u32 = 256;

/// The units that a thread of `copy_units_*` has in flight. A rule of thumb.
pub const UNITS_PER_THREAD: u32 = 4;

/// The destination vectors that a thread of `copy_rows` has in flight. A rule of thumb.
pub const ROW_VECTORS_PER_THREAD: u32 = 2;
/// The bytes below which a row is mostly ends, and gains nothing from whole vectors. A rule of thumb.
pub const SHORTEST_ROW: usize = 48;

/// The fewest units in a matrix that takes tiles. Measured: tiles lost to `copy_units_*` on 16×16
/// matrices of narrow elements, which leave most of a block idle.
pub const SMALLEST_MATRIX: usize = 400;
/// From this many bytes a unit, only a transpose takes tiles. Narrower units also do for mirrors and
/// picks of channels, since one of them at a time cannot fill the memory system. A rule of thumb.
pub const WIDE_UNIT: usize = 4;
/// The widest unit of a tile. A limit: a wider one is a whole vector, and needs no assembling.
pub const WIDEST_TILE_UNIT: usize = 8;
/// The size of a tile. A rule of thumb, at which six blocks, as in the launch bounds, about fill the
/// shared memory of the smallest card's multiprocessor.
pub const TILE_BYTES: usize = 16 << 10;
/// A cast that widens takes a smaller tile, to write at most this much. Measured: at half of it,
/// interleaved `u8` to planar `f32` fell from 90% to 83%.
pub const OUTPUT_TILE_BYTES: usize = 32 << 10;
/// The bytes in a tile's column: two cache lines of the destination. A rule of thumb.
pub const COLUMN_BYTES: usize = 256;
/// The same where cells are bytes, which leaves a row of the source a cache line too.
pub const BYTE_COLUMN_BYTES: usize = 128;
/// A column is made whole cache lines, so that no lane idles, if it then has at most this many bytes.
/// Measured: it took a transpose of RGB bytes from 59% to 66%.
pub const LONGEST_COLUMN: usize = 384;
/// A tile of whole rows grows in steps of this many, so that its columns stay whole cache lines.
pub const ROW_STEP: usize = 128;
/// A block has about one thread for each so many bytes of its tile. A rule of thumb.
pub const BYTES_PER_THREAD: usize = 64;
/// The smallest block. A rule of thumb.
pub const FEWEST_THREADS: u32 = 64;
/// The largest block of a cast that narrows, and so has few vectors to write. Measured: planar `f32`
/// to interleaved `u8` reached 89%, against 75% with [`THREADS`].
pub const NARROWING_THREADS: u32 = 128;

/// A tile is padded if neighbouring threads read a multiple of this many bytes apart. Measured:
/// padding at half of it took four channels of `u8` to planar `f16` from 81% to 73%.
pub const PADDED_STEP: usize = 64;
/// The same for one or two columns. Measured: it took two channels of bytes to planes from 68% to 80%.
pub const PADDED_THIN_STEP: usize = 32;
/// The same for short columns that are joined. Measured: it took odd planes of `f32` to interleaved
/// `u8` from 48% to 83%, and at half of it `f16` fell from 83% to 74%.
pub const PADDED_JOINED_STEP: usize = 64;
