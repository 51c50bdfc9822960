//! The family's tuning: what the kernels are compiled with, and where the planner changes its mind.
//!
//! Each constant says what it comes from. A *rule of thumb* has no recorded measurement of its own.
//! Measurements are of the benchmark's scatters, gathers and groupings, on an H200 unless another card is named.

use selvedge_kernel::WARP;

// Kernels that visit positions.

/// The threads in a block. A rule of thumb.
pub const THREADS: u32 = 256;
/// The items that a thread has in flight. A rule of thumb.
pub const DIRECT_ITEMS: usize = 4;
/// The columns of a row that it can take with each. A limit: the widest atomic adds so many.
pub const DIRECT_COLUMNS: usize = 4;
/// The narrowest row whose rounds it takes as steps, so that it can carry a run along. Measured on an
/// H100: from there runs take 13 to 28% less, and uniform indices up to 6% more; at 6 bytes, 20% more.
pub const SPAN_BYTES: usize = 12;
/// The most rounds of a block that scatters. Measured: with 4, skewed indices take a third longer.
/// With many more, a key that becomes popular late would find the cache taken for too long.
pub const MOST_ROUNDS: usize = 32;
/// The blocks for each multiprocessor before a block gets more than one round: those that it can
/// hold. Measured: each further block adds its share to the crowd on a popular target.
pub const DIRECT_BLOCKS: usize = 4;
/// A thread takes its rounds as steps along one axis only if that has room for so many threads, since the last may
/// idle. A rule of thumb.
pub const FEWEST_SPANS: usize = 4;
/// A warp that has merged its runs into so few lanes goes past the cache. A rule of thumb.
pub const FEW_LIVE_LANES: u32 = 8;
/// The most bytes of totals in a block's cache. Measured: with half, skewed indices take 15% longer.
pub const TOTAL_CACHE_BYTES: usize = 16 << 10;

// The choice of a strategy. Rules of thumb, unless they say otherwise.

/// Up to this many updates, launches cost more than any strategy saves.
pub const FEW_UPDATES: usize = 1 << 14;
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
/// Rows of so many columns get no tiles, if a thread can take several columns and a target gets
/// [`POOLED_ROWS`]. Measured on an H100: that is 1.3 to 7 times as fast on sorted indices, and at most
/// a third slower on uniform ones. At 16 columns, uniform ones take up to twice as long.
pub const POOLED_COLUMNS: usize = 32;
/// The fewest rows for each target, on average, for which that was measured. Bins need no such number.
pub const POOLED_ROWS: usize = 16;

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

// Gathering rows from a table that is past L2.

/// The most eighths of L2 in a strip of the table. Measured: the half of it that hits is worth more
/// than narrower strips.
pub const TABLE_EIGHTHS: usize = 9;
/// The narrowest strip that is worth reading. Measured: those of 128 bytes gain nothing.
pub const TABLE_STRIP_BYTES: usize = 256;
/// Strips pay only if its rows are read so many times each. A rule of thumb.
pub const READS_PER_TABLE_ROW: usize = 3;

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
/// The longest line. A limit: every card since Turing gives a block 99 KiB.
pub const LONGEST_ORDERED_LINE_BYTES: usize = 96 << 10;
/// The part of a line that Turing takes at a time, which changes no result. A limit: a block has no more.
pub const TURING_WINDOW_BYTES: u32 = 64 << 10;
/// The size of a tile of short lines. A rule of thumb.
pub const ORDERED_TILE_BYTES: usize = 16 << 10;
/// The updates that a thread has in flight. There are few warps, so each needs many. A rule of thumb.
pub const ORDERED_ITEMS: usize = 16;
/// The partial results that a lane of the fold has in flight. A rule of thumb.
pub const FOLD_ITEMS: usize = 4;
/// The narrow elements that it takes where each has one. A limit: halves then fill the widest access.
pub const FOLD_PACK: usize = 8;
/// An element gets a lane of the fold for about every so many shares. A rule of thumb.
pub const SHARES_PER_FOLD_LANE: usize = 4;

// The estimates by which a scatter chooses between the sort and another strategy. Only their ratios
// count. They are fitted to rows of 4 to 1024 columns, and 1M to 64M updates, on an H200. A change to
// those of the sort or of ordered tiles can change a deterministic result.

/// The nanoseconds in which a warp of an ordered tile applies one update from each lane.
pub const ORDERED_STEP_NANOSECONDS: usize = 250;
/// A launch that has little to do.
pub const LAUNCH_NANOSECONDS: usize = 3000;
/// How much slower on uniform indices a thread of several columns may be than the sort. It is about
/// twice as fast on sorted ones.
pub const RUN_NANOSECONDS: usize = 12_000;
/// The picoseconds for which a pass of the sort moves a pair. Making and reducing them count as a
/// pass each.
pub const PAIR_PICOSECONDS: usize = 10;
/// Those of a pair in a sort of one launch.
pub const SMALL_SORT_PICOSECONDS: usize = 350;
/// Those for which a sector of memory is read or written.
pub const SECTOR_PICOSECONDS: usize = 9;
/// Those of a position that goes straight to its target, at the least.
pub const POSITION_PICOSECONDS: usize = 4;
/// What it adds if it must first look at the target.
pub const LOOK_PICOSECONDS: usize = 2;
/// Those of the atomics on one sector.
pub const ATOMIC_PICOSECONDS: usize = 15;
/// Those in which a narrow element's total is cleared, and later added to it.
pub const FOLD_PICOSECONDS: usize = 4;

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
/// The most pairs that are sorted in one launch. Measured: there it is as fast as the radix sort.
pub const SMALL_SORT_PAIRS: usize = 1 << 16;
/// The threads in a block of that launch. A limit of CUDA.
pub const SMALL_SORT_THREADS: u32 = 1024;
/// The keys that each of them has in flight. A rule of thumb.
pub const SMALL_SORT_ITEMS: usize = 8;
/// The log of its most blocks, so that each has a multiprocessor of a large card.
pub const SMALL_SORT_BLOCK_BITS: u32 = 7;
/// The pairs for which it has a block, unless more blocks spare a pass. A rule of thumb.
pub const SMALL_SORT_BLOCK_PAIRS: usize = 64;

// Rows and segments.

/// The most threads in a block. Measured: it lasts as long as its longest segments, and with 256 a
/// walk takes 5% longer.
pub const ROW_THREADS: u32 = 128;
/// The most tasks that a worker takes. Measured: 3 to 8 are alike, and 1 takes up to 10% longer.
pub const MOST_WALK_ROUNDS: usize = 4;
/// The blocks for each multiprocessor before a worker gets more than one. Measured: with half as
/// many, the last blocks run alone for too long.
pub const WALK_BLOCKS: usize = 32;
/// The bytes of a row that a thread takes, where all tensors are dense and aligned for that. A
/// limit: no access is wider.
pub const PACKED_ROW_BYTES: usize = 16;
/// The columns that it takes otherwise. A rule of thumb.
pub const ROW_COLUMNS: usize = 4;
/// The rows that it has in flight. Measured: more cost warps, and gain nothing.
pub const ROW_ITEMS: usize = 4;
/// The same for eight halves, which have twice the totals. Measured: 4 are no faster.
pub const PACKED_HALF_ITEMS: usize = 3;
/// The same where it has several views of each. A rule of thumb.
pub const OWN_ROWS: usize = 2;
/// The same where it moves one column. A rule of thumb.
pub const GATHERED_ROWS: usize = 8;
/// The single updates that it has in flight. A rule of thumb.
pub const SEGMENT_ITEMS: usize = 4;
/// The log of the pairs that a partial of the first level stands for. A rule of thumb. A change to
/// this, [`LONG_SEGMENT`], [`MOST_LEVEL_BITS`] or [`SERIAL_PARTIAL_BYTES`] can change results.
pub const FIRST_LEVEL_BITS: u32 = 5;
/// The shortest segment that uses them. A limit: the two ends of any may have almost as many pairs.
pub const LONG_SEGMENT: u32 = 2 << FIRST_LEVEL_BITS;
/// The log of the most partials that one of the next level stands for. A rule of thumb.
pub const MOST_LEVEL_BITS: u32 = 7;
/// The partials that a thread has in flight. A limit: they take no more registers than its rows.
pub const PARTIAL_BYTES_IN_FLIGHT: usize = 80;
/// There is another level if, even with the most at each, a thread might have to read more than this
/// of the last, one batch after another. A rule of thumb.
pub const SERIAL_PARTIAL_BYTES: usize = 8 << 10;
/// A table of offsets gives a task to keys with no pairs too, so it needs a pair for every so many
/// keys. A rule of thumb.
pub const KEYS_PER_PAIR: usize = 4;
