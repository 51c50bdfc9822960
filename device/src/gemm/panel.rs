//! Moves a slice of a batch between global and shared memory.
//!
//! Matrices keep their place within a vector, so that one is aligned in both memories. Neighbouring
//! threads take neighbouring vectors, in one of two ways:
//!
//! ```text
//!  joined: the slice is one run                else: a run for each matrix, or each line
//!
//!  global |..000|00001|11111|12222|222..|      |..000|000..|   gap   |.1111|11...|
//!  thread    0     1     2     3     4            0     1               2     3
//!  shared |..000|00001|11111|12222|222..|      |..000|000..|     |.1111|11...|
//! ```
//!
//! Digits number the matrices. Inputs are loaded with the bytes around them (`.`). For results those
//! are another block's, so a partial vector moves element by element.

use super::policy::THREADS;
use core::ops::Range;
use selvedge_kernel::{Global, Plain, Shared, offsets::Divisor, shared, thread};

type Vector = [u32; 4];

/// The size of a vector.
pub const VECTOR_BYTES: usize = size_of::<Vector>();
const VECTOR: i32 = VECTOR_BYTES as i32;

/// The lines between one padding and the next. A step along the depth must not straddle one.
pub const PADDED_LINES: usize = 4;
const _: () = assert!(PADDED_LINES == super::policy::DEPTH_STEP);

/// One operand of a batch. Strides and pitches count bytes. The kernels rely on these conditions:
///
/// - Each pitch equals its stride modulo a vector, and no two runs share a vector of shared memory.
/// - Every vector of a run holds an element. A run of results holds nothing else.
/// - There is `padding` only in a joined slice that starts on a vector, and between whole vectors.
///   There is `line_padding` only with that, or where each line is a run.
/// - `aligned` holds for every matrix.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Panel {
    /// The first element.
    pub first: Global<u8>,
    /// From one matrix to the next.
    pub matrix_stride: i64,
    /// From one line to the next.
    pub line_stride: i64,
    /// From one matrix to the next in shared memory.
    pub matrix_pitch: u32,
    /// From one line to the next in shared memory.
    pub line_pitch: u32,
    /// A joined slice has `padding` after every so many bytes, to spread it over the banks.
    pub padding_period: Divisor,
    /// None, or a vector.
    pub padding: u32,
    /// The padding after every [`PADDED_LINES`]: none, or a vector.
    pub line_padding: u32,
    /// The runs that a matrix is moved in: one, or one for each line.
    pub runs: Divisor,
    /// The size of a run.
    pub run_bytes: u32,
    /// Both of those for the last matrix on the sliced axis, which may be cut short.
    pub last: [u32; 2],
    /// The most vectors that a run touches.
    pub vectors: Divisor,
    /// Whether all the matrices of a slice are moved as one run.
    pub joined: bool,
    /// Whether a line holds the terms of one sum.
    pub along_depth: bool,
    /// Whether a thread's part of each line is aligned to its size.
    pub aligned: bool,
}

impl Panel {
    /// In shared memory: from one row of a left operand, or column of a right one, to the next;
    /// and from one of its terms to the next.
    #[inline(always)]
    pub(super) fn steps(&self, element_bytes: usize) -> (i32, i32) {
        let (line, element) = (self.line_pitch as i32, element_bytes as i32);
        if self.along_depth { (line, element) } else { (element, line) }
    }

    /// In shared memory, from the start of its matrix.
    #[inline(always)]
    pub(super) fn line_offset(&self, line: u32) -> i32 {
        (line * self.line_pitch + line / PADDED_LINES as u32 * self.line_padding) as i32
    }
}

/// The matrices of a panel that one block works on.
#[derive(Clone, Copy)]
pub(super) struct Slice<'a> {
    pub panel: &'a Panel,
    /// Its array of shared memory.
    storage: Shared<u8>,
    first: Global<u8>,
    /// One, if the operand is broadcast.
    matrices: u32,
    /// Whether it ends the sliced axis.
    pub is_last: bool,
}

#[inline(always)]
fn misalignment(pointer: Global<u8>) -> i32 {
    pointer.address() as i32 & (VECTOR - 1)
}

impl<'a> Slice<'a> {
    /// The `matrices` from number `start` of `batch`, at an outer position that lies `offset` bytes in.
    #[inline(always)]
    pub fn new(
        panel: &'a Panel,
        storage: Shared<u8>,
        offset: i64,
        [start, matrices, batch]: [u32; 3],
    ) -> Self {
        let first = panel.first.byte_offset(offset + i64::from(start) * panel.matrix_stride);
        Self {
            panel,
            storage,
            first,
            matrices: if panel.matrix_stride == 0 { 1 } else { matrices },
            is_last: start + matrices == batch,
        }
    }

    /// The first element of a matrix, in shared memory.
    #[inline(always)]
    pub fn matrix<T>(&self, index: u32) -> Shared<T> {
        self.storage.add(misalignment(self.first) as u32 + index * self.panel.matrix_pitch).cast()
    }

    /// Starts to load it, with whatever shares its vectors.
    ///
    /// # Safety
    /// All threads call it, on the conditions of `with_slices`.
    #[inline(always)]
    pub unsafe fn load(&self) {
        let start = |from, to| shared::copy_async::<Vector>(to, from);
        if self.panel.joined {
            self.for_each_joined_vector(0..self.joined_bytes().end, start);
        } else {
            self.for_each_run_vector(|global, shared, _| start(global, shared));
        }
    }

    /// Starts to load it, but none of its neighbours, which other blocks may be writing.
    ///
    /// # Safety
    /// As [`load`](Self::load).
    #[inline(always)]
    pub unsafe fn load_exactly<T: Plain>(&self) {
        self.cover::<T>(|from, to| shared::copy_async(to, from), |from, to| to.store(from.load()));
    }

    /// # Safety
    /// As [`load`](Self::load), after a barrier that follows the last write to shared memory.
    #[inline(always)]
    pub unsafe fn store<T: Plain>(&self) {
        self.cover::<T>(|to, from| to.store(from.load()), |to, from| to.store(from.load()));
    }

    /// Visits the vectors that lie wholly inside it, and each element that they leave.
    #[inline(always)]
    fn cover<T>(
        &self,
        vector: impl Fn(Global<Vector>, Shared<Vector>),
        element: impl Fn(Global<T>, Shared<T>),
    ) {
        let size = size_of::<T>() as i32;
        if self.panel.joined {
            let bytes = self.joined_bytes();
            let whole = (bytes.start + VECTOR - 1) & -VECTOR..bytes.end & -VECTOR;
            self.for_each_joined_vector(whole.clone(), vector);
            // The partial vectors at both ends: the first threads take an element of the first vector
            // each, and the threads after them one of the last.
            let at = thread::index() as i32 * size;
            let at = if at < VECTOR { at } else { whole.end.max(VECTOR) + at - VECTOR };
            if bytes.contains(&at) && !whole.contains(&at) {
                let (global, shared) = self.joined_place(at);
                element(global.cast(), shared.cast());
            }
            return;
        }
        self.for_each_run_vector(
            #[inline(always)]
            |global, shared, run| {
                if run.start <= 0 && run.end >= VECTOR {
                    return vector(global, shared);
                }
                let mut at = run.start.max(0);
                while at < run.end.min(VECTOR) {
                    element(global.byte_offset(at.into()).cast(), shared.byte_offset(at).cast());
                    at += size;
                }
            },
        );
    }

    /// Its runs, and their size.
    #[inline(always)]
    fn last_matrix(&self) -> [u32; 2] {
        if self.is_last { self.panel.last } else { [self.panel.runs.get(), self.panel.run_bytes] }
    }

    /// Of a joined slice, counted from the start of its first vector.
    #[inline(always)]
    fn joined_bytes(&self) -> Range<i32> {
        let len = (self.matrices - 1) * self.panel.matrix_stride as u32 + self.last_matrix()[1];
        misalignment(self.first)..misalignment(self.first) + len as i32
    }

    /// Where the byte `at` of a joined slice lies in both memories.
    #[inline(always)]
    fn joined_place(&self, at: i32) -> (Global<Vector>, Shared<Vector>) {
        let (panel, at) = (self.panel, at as u32);
        let global = Global::<u8>::at(self.first.address() & !(VECTOR as u64 - 1)).add(at.into());
        let offset = at + panel.padding_period.split(at).0 * panel.padding;
        (global.cast(), self.storage.add(offset).cast())
    }

    #[inline(always)]
    fn for_each_joined_vector(
        &self,
        bytes: Range<i32>,
        visit: impl Fn(Global<Vector>, Shared<Vector>),
    ) {
        let mut at = bytes.start + thread::index() as i32 * VECTOR;
        while at < bytes.end {
            let (global, shared) = self.joined_place(at);
            visit(global, shared);
            at += THREADS as i32 * VECTOR;
        }
    }

    /// Visits each vector that overlaps a run, with the run's bytes counted from that vector.
    #[inline(always)]
    fn for_each_run_vector(&self, visit: impl Fn(Global<Vector>, Shared<Vector>, Range<i32>)) {
        let (panel, [last_runs, last_bytes]) = (self.panel, self.last_matrix());
        let mut item = thread::index();
        while item < ((self.matrices - 1) * panel.runs.get() + last_runs) * panel.vectors.get() {
            let (run, vector) = panel.vectors.split(item);
            let (matrix, line) = panel.runs.split(run);
            let offset =
                i64::from(matrix) * panel.matrix_stride + i64::from(line) * panel.line_stride;
            let global = self.first.byte_offset(offset);
            let at = vector as i32 * VECTOR - misalignment(global);
            let bytes = if matrix == self.matrices - 1 { last_bytes } else { panel.run_bytes };
            if at < bytes as i32 {
                let shared = self.matrix::<u8>(matrix).byte_offset(panel.line_offset(line) + at);
                visit(global.byte_offset(at.into()).cast(), shared.cast(), -at..bytes as i32 - at);
            }
            item += THREADS;
        }
    }
}
