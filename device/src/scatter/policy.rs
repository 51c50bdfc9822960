//! The family's tuning: what the kernels are compiled with, and where the planner changes its mind.
//!
//! Each constant says what it comes from. A *rule of thumb* has no recorded measurement of its own.
//! The `scatter_*` cases of the benchmark, measured on an H100, hold only for all of them together.

use selvedge_kernel::WARP;

// Kernels that use no shared memory.

/// The threads in a block. A rule of thumb.
pub const THREADS: u32 = 256;
/// The positions that a thread has in flight. A rule of thumb.
pub const DIRECT_ITEMS: usize = 4;

// The choice of a strategy. All are rules of thumb.

/// Up to this many updates, launches cost more than any strategy saves.
pub const FEW_UPDATES: usize = 1 << 14;
/// From this many on, a sort's dozen launches can pay.
pub const MANY_UPDATES: usize = 1 << 22;
/// A tile loads and stores all its elements, so it needs an update for every so many.
pub const TILE_ELEMENTS_PER_UPDATE: usize = 8;
/// Tiles need a block for every so many multiprocessors.
pub const MULTIPROCESSORS_PER_TILE: usize = 2;
/// The fewest updates that keep a block's warps busy.
pub const FEWEST_BLOCK_UPDATES: usize = 128;
/// The fewest neighbouring bytes that a tile of interleaved lines should read.
pub const NARROWEST_TILE_BYTES: usize = 16;
/// The same where the updates are rows, which the other strategies read at full speed.
pub const NARROWEST_ROW_TILE_BYTES: usize = 128;
/// Replacing rows is sorted from this many columns, which spares the stores of those that lose.
pub const SORT_REPLACED_COLUMNS: usize = 32;
/// That takes this many updates for each target.
pub const SORT_REPLACED_DUPLICATES: usize = 4;
/// Narrower replacements are sorted for up to this many targets, at which their stores would queue.
pub const SORT_REPLACED_TARGETS: usize = 1024;
/// Rows that have an atomic add, but none of vectors, are sorted from this many columns.
pub const SORT_ADDED_COLUMNS: usize = 48;
/// Rows of any other reduction are sorted from this many.
pub const SORT_OTHER_COLUMNS: usize = 16;

// Keeping the targets of global atomics in L2. All are rules of thumb.

/// The eighths of L2 that targets keep while updates stream past.
pub const CACHE_EIGHTHS: usize = 3;
/// Cutting has a cost too, so targets of up to this many thirds of that are left whole.
pub const UNCUT_THIRDS: usize = 4;
/// With fewer updates than one for so many bytes of targets, too few sectors are visited twice.
pub const TARGET_BYTES_PER_UPDATE: usize = 8;
/// The narrowest strip of updates that is worth reading: two sectors.
pub const STRIP_BYTES: usize = 64;
/// Each window reads every update again, so more would cost what the cache saves.
pub const MOST_WINDOWS: usize = 8;

// Tiles.

/// The largest block. A limit of CUDA, which leaves a thread 64 registers.
pub const TILE_THREADS: u32 = 1024;
/// The block where several tiles share a multiprocessor. A rule of thumb.
pub const SMALL_TILE_THREADS: u32 = 256;
/// The most updates that a thread has in flight. A limit: it takes all 64 registers.
pub const TILE_ITEMS: usize = 8;
/// The same for elements that are not of 32 bits, which need more registers each.
pub const FEWER_TILE_ITEMS: usize = 4;
/// A tile this small leaves room for several blocks, so that one loads while another updates. A
/// rule of thumb.
pub const TILE_BYTES: usize = 32 << 10;
/// A tile of interleaved lines grows past that to read this many neighbouring bytes. A limit: memory
/// moves in sectors of this size.
pub const SECTOR_BYTES: usize = 32;
/// The fewest threads on a line that lies apart, so that their loads coalesce. A rule of thumb.
pub const FEWEST_LINE_THREADS: usize = 8;
/// An element's load and store count as one part in so many of an update's cost. A rule of thumb.
pub const ELEMENTS_PER_UPDATE_COST: usize = 4;
/// A share has at least this many updates for each slot that it fills and merges. A rule of thumb.
pub const UPDATES_PER_SLOT: usize = 4;
/// A share gives each thread at least this many rounds of loads. A rule of thumb.
pub const FEWEST_SHARE_ROUNDS: usize = 2;

// Ordered tiles. They are planned for one nominal card, so that the order of operations, and with
// it the result, does not change with the GPU. A change to any of these can change results.

/// The multiprocessors of that card, which is an H100.
pub const NOMINAL_MULTIPROCESSORS: usize = 132;
/// The longest line. A limit: the smallest card gives a block 99 KiB.
pub const LONGEST_ORDERED_LINE_BYTES: usize = 96 << 10;
/// The size of a tile of short lines. A rule of thumb.
pub const ORDERED_TILE_BYTES: usize = 16 << 10;
/// The updates that a thread has in flight. There are few warps, so each needs many. A rule of thumb.
pub const ORDERED_ITEMS: usize = 16;
/// The partial results that a lane of the fold has in flight. A rule of thumb.
pub const FOLD_ITEMS: usize = 8;
/// An element gets a lane of the fold for about every so many shares. A rule of thumb.
pub const SHARES_PER_FOLD_LANE: usize = 4;

// The estimates by which a deterministic scatter chooses between ordered tiles and the sort. They
// are rules of thumb, of which only the ratio counts. For `scatter_flat_add_det` the sort's is 3.5 ms
// and an H100 takes 4.3; for `scatter_graph_add_det` they are 0.22 and 0.21.

/// The nanoseconds in which a warp of an ordered tile applies one update from each lane.
pub const ORDERED_STEP_NANOSECONDS: usize = 250;
/// The launches of a sort outside its passes.
pub const SORT_NANOSECONDS: usize = 20_000;
/// The launches of one pass.
pub const PASS_NANOSECONDS: usize = 10_000;
/// The pairs that a pass moves in a nanosecond. Making and reducing them count as a pass each.
pub const PAIRS_PER_NANOSECOND: usize = 100;
/// The updates that are read and combined in a nanosecond.
pub const UPDATES_PER_NANOSECOND: usize = 500;

// The sort.

/// The widest digit. A rule of thumb: three passes then sort 2^27 targets.
pub const MAX_DIGIT_BITS: u32 = 9;
/// The threads in a block of the upsweep and the downsweep: one for each value of a digit.
pub const SORT_THREADS: u32 = 1 << MAX_DIGIT_BITS;
/// The pairs that each of them takes at a time. A rule of thumb.
pub const SORT_ITEMS: usize = 8;
/// The pairs that a block takes at a time.
pub const SORT_TILE: u32 = SORT_THREADS * SORT_ITEMS as u32;
/// The largest block of the scan. A limit of CUDA.
pub const SCAN_THREADS: u32 = WARP * WARP;
/// The most blocks in a pass. A limit: their counts are numbered in 32 bits.
pub const MOST_SORT_BLOCKS: usize = 1 << 20;
/// The counts of one block: one for each value of a digit.
pub const BLOCK_COUNT_BYTES: usize = size_of::<u64>() << MAX_DIGIT_BITS;
/// The scratch for counts that even the smallest problem may have. A limit: the manual promises at
/// most 4 MiB beyond what grows with the operands.
pub const COUNT_BYTES: usize = 3 << 20;
/// A shorter row would not pay for the eight bytes of its address. A rule of thumb.
pub const SHORTEST_ROW_BYTES: usize = 16;

// The reduction of segments. All are rules of thumb.

/// The log of the pairs, or the partials, that a partial of the next level combines.
pub const LEVEL_BITS: u32 = 5;
/// The pairs that a thread has in flight.
pub const SEGMENT_ITEMS: usize = 4;
/// The columns that a thread takes of a row that is not packed.
pub const ROW_COLUMNS: usize = 4;
/// A table of offsets gives a worker to keys with no pairs too, so it needs a pair for every so
/// many keys.
pub const KEYS_PER_PAIR: usize = 4;
