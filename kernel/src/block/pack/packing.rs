//! A launch's packs, and one block's.

use super::{
    cells::{Cell, Cells},
    cursor::Cursor,
    gather::{Column, Input, Location, Memory, QUAD, Window},
    grid::{Extent, Grid},
    planes::Planes,
    staging::{Staged, Staging},
};
use crate::{Global, Plain, Shared, shared_layout, unroll, warp};

shared_layout! {
    /// A block's shared memory. The input is staged in the first buffer. Each later phase reads one
    /// buffer and writes the other.
    pub struct Storage(table_entries: u32, buffer_bytes: [u32; 2]) {
        tables: [u32; table_entries],
        pub first: [u8; buffer_bytes[0]],
        constant: [[u32; 4]; 2],
        pub second: [u8; buffer_bytes[1]],
    }
}

/// What any kernel of packs needs. A launch is sound if:
///
/// - The input and the output are views of the launch that share no byte, and are not empty. No
///   length, origin or halo reaches 2^29.
/// - The grid has a block for each pack, along x. A block has `THREADS` threads, and the shared
///   memory of `storage`.
/// - A pack of several images has all of their rows and pixels.
/// - The tables hold the pixels of a full window, and its rows in whole quads. Each buffer holds all
///   that the kernel puts there for a full pack, and all that whole cells read.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    /// The packs.
    pub grid: Grid,
    /// What they read.
    pub input: Input,
    /// What they write, from the first pixel that is written.
    pub output: Staging,
    /// Their shared memory.
    pub storage: Storage,
}

/// What a kernel that sums needs. A launch is sound on the conditions of its [`Packing`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Phases {
    /// The images.
    pub packing: Packing,
    /// The windows.
    pub planes: Planes,
    /// The row sums of factors: every row of the windows, and the pixels of the pack.
    pub row_sums: Planes,
    /// The cells of the output.
    pub cells: Cells,
    /// Those of the row sums.
    pub row_cells: Cells,
}

/// A block whose input has arrived.
pub struct Block<'a> {
    packing: &'a Packing,
    window: Window<'a>,
    size: [u32; 3],
    output: Global<u8>,
}

impl Packing {
    /// Stages this block's input.
    ///
    /// # Safety
    /// See the [module](super).
    #[inline(always)]
    pub unsafe fn load(&self) -> Block<'_> {
        let (grid, storage) = (&self.grid, &self.storage);
        // A thread has few pixels, so the arithmetic that the first arm folds away is much of its work.
        let (mut size, location, output) = match grid.is_linear {
            true => self.locate(grid.locate_linear(), true),
            false => self.locate(grid.locate(), false),
        };
        let memory = Memory {
            tables: storage.tables(),
            room: storage.first(),
            constant: storage.constant(),
        };
        let window = self.input.load(location, memory);
        // The assembler would sooner work these out afresh in every loop than keep them in registers.
        unroll!(3, |axis| size[axis] = warp::shuffle(size[axis], 0));
        let address = output.address();
        let [low, high] = [address as u32, (address >> 32) as u32];
        let output = u64::from(warp::shuffle(high, 0)) << 32 | u64::from(warp::shuffle(low, 0));
        Block { packing: self, window, size, output: Global::at(output) }
    }

    #[inline(always)]
    fn locate(&self, pack: Extent, is_whole: bool) -> ([u32; 3], Location, Global<u8>) {
        (pack.size, self.input.locate(pack, is_whole), self.output.corner(pack))
    }
}

impl<'a> Block<'a> {
    /// The images, rows and pixels of its pack.
    #[inline(always)]
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// Calls `put` with each quad of the window: with what `open` made of its column, its place in
    /// that column, and its elements.
    ///
    /// # Safety
    /// See the [module](super). `E` has the size of the input's elements.
    #[inline(always)]
    pub unsafe fn gather<E: Plain + Default, C: Copy>(
        &self,
        open: impl Fn(Column) -> C,
        put: impl Fn(C, u32, [E; QUAD]),
    ) {
        self.window.gather(open, put);
    }

    /// Fills `planes`, in the second buffer, with `convert` of each quad of the window.
    ///
    /// # Safety
    /// As [`gather`](Self::gather).
    #[inline(always)]
    pub unsafe fn fill<E: Plain + Default, Q: Plain>(
        &self,
        planes: &Planes,
        convert: impl Fn([E; QUAD]) -> Q,
    ) {
        self.gather(
            #[inline(always)]
            |column| planes.column::<Q>(self.packing.storage.second(), column),
            #[inline(always)]
            |column, quad, elements| column.add(quad).store(convert(elements)),
        );
    }

    /// Reads a cell's window with no gather.
    ///
    /// # Safety
    /// As [`gather`](Self::gather). Under a border that wraps, the images are staged whole.
    #[inline(always)]
    pub unsafe fn cursor<E: Plain>(&self, cell: &Cell) -> Cursor<E> {
        Cursor::new(&self.window, cell)
    }

    /// The pack's output, to be staged in one of the buffers.
    #[inline(always)]
    pub fn output(&self, buffer: Shared<u8>) -> Staged<'a> {
        self.packing.output.place(self.output, self.size, buffer)
    }
}
