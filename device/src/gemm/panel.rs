//! Moves a slice of a batch between global and shared memory.

use super::THREADS;
use crate::{
    arch::{Global, Plain, Shared, shared, thread},
    walk::Divisor,
};

type Chunk = [u32; 4];
const CHUNK: i32 = 16;

/// One operand of a batch. Each matrix is a series of dense lines: its rows, or its columns.
/// Strides and pitches count bytes, and each pitch equals its stride modulo 16, so that a chunk is
/// aligned in both memories.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Panel {
    /// The first element.
    pub first: Global<u8>,
    /// From one matrix to the next.
    pub matrix_stride: i64,
    /// From one line to the next.
    pub line_stride: i64,
    /// Where its part of shared memory starts.
    pub base: u32,
    /// From one matrix to the next in shared memory.
    pub matrix_pitch: u32,
    /// From one line to the next in shared memory.
    pub line_pitch: u32,
    /// The runs that a matrix is moved in: one, or one for each line.
    pub runs: Divisor,
    /// The size of a run.
    pub run_bytes: u32,
    /// The most chunks that a run touches.
    pub chunks: Divisor,
    /// Whether all the matrices of a slice are moved as one run.
    pub joined: bool,
    /// Whether a line holds the terms of one sum.
    pub along_depth: bool,
    /// Whether a tile's part of each line is aligned to its size.
    pub aligned: bool,
}

/// The matrices of a panel that one block works on.
#[derive(Clone, Copy)]
pub(super) struct Slice<'a> {
    pub panel: &'a Panel,
    first: Global<u8>,
    matrices: u32,
}

/// A chunk that overlaps a run.
#[derive(Clone, Copy)]
struct Overlap {
    global: Global<Chunk>,
    shared: Shared<Chunk>,
    /// The run's ends, in bytes from the chunk's start.
    start: i32,
    end: i32,
}

impl Overlap {
    #[inline(always)]
    fn is_whole(&self) -> bool {
        self.start <= 0 && self.end >= CHUNK
    }

    #[inline(always)]
    fn for_each_element<T>(&self, mut visit: impl FnMut(Global<T>, Shared<T>)) {
        let mut at = self.start.max(0);
        while at < self.end.min(CHUNK) {
            visit(self.global.byte_offset(at.into()).cast(), self.shared.byte_offset(at).cast());
            at += size_of::<T>() as i32;
        }
    }
}

#[inline(always)]
fn misalignment(pointer: Global<u8>) -> i32 {
    pointer.address() as i32 & (CHUNK - 1)
}

impl<'a> Slice<'a> {
    #[inline(always)]
    pub fn new(panel: &'a Panel, offset: i64, start: u32, matrices: u32) -> Self {
        let first = panel.first.byte_offset(offset + i64::from(start) * panel.matrix_stride);
        Self { panel, first, matrices: if panel.matrix_stride == 0 { 1 } else { matrices } }
    }

    /// The first element of a matrix, in shared memory.
    #[inline(always)]
    pub fn matrix<T>(&self, index: u32) -> Shared<T> {
        let offset = self.panel.base + misalignment(self.first) as u32;
        shared::base::<u8>().add(offset + index * self.panel.matrix_pitch).cast()
    }

    /// Starts to read it, with whatever shares its chunks.
    #[inline(always)]
    pub unsafe fn read(&self) {
        self.for_each_chunk(
            #[inline(always)]
            |chunk| shared::copy_async(chunk.shared, chunk.global),
        );
    }

    /// Starts to read it, but none of its neighbours, which other blocks may be writing.
    #[inline(always)]
    pub unsafe fn read_exactly<T: Plain>(&self) {
        self.for_each_chunk(
            #[inline(always)]
            |chunk| match chunk.is_whole() {
                true => shared::copy_async(chunk.shared, chunk.global),
                false => chunk.for_each_element::<T>(|from, to| to.store(from.load())),
            },
        );
    }

    #[inline(always)]
    pub unsafe fn write<T: Plain>(&self) {
        self.for_each_chunk(
            #[inline(always)]
            |chunk| match chunk.is_whole() {
                true => chunk.global.store(chunk.shared.load()),
                false => chunk.for_each_element::<T>(|to, from| to.store(from.load())),
            },
        );
    }

    #[inline(always)]
    fn for_each_chunk(&self, mut visit: impl FnMut(Overlap)) {
        let panel = self.panel;
        let overlap = |global: Global<u8>, shared: Shared<u8>, at: i32, bytes: u32| Overlap {
            global: global.byte_offset(at.into()).cast(),
            shared: shared.byte_offset(at).cast(),
            start: -at,
            end: bytes as i32 - at,
        };
        if panel.joined {
            let bytes = (self.matrices - 1) * panel.matrix_pitch + panel.run_bytes;
            let mut at = thread::index() as i32 * CHUNK - misalignment(self.first);
            while at < bytes as i32 {
                visit(overlap(self.first, self.matrix(0), at, bytes));
                at += THREADS as i32 * CHUNK;
            }
            return;
        }
        let mut item = thread::index();
        while item < self.matrices * panel.runs.get() * panel.chunks.get() {
            let (run, chunk) = panel.chunks.split(item);
            let (matrix, line) = panel.runs.split(run);
            let offset =
                i64::from(matrix) * panel.matrix_stride + i64::from(line) * panel.line_stride;
            let global = self.first.byte_offset(offset);
            let at = chunk as i32 * CHUNK - misalignment(global);
            if at < panel.run_bytes as i32 {
                let shared = self.matrix::<u8>(matrix).add(line * panel.line_pitch);
                visit(overlap(global, shared, at, panel.run_bytes));
            }
            item += THREADS;
        }
    }
}
