//! Reads the *window* of a pack: the input under it, with its halo and its borders.
//!
//! Every image of a pack has the same window, so the borders are resolved once, into a table of rows
//! and one of pixels. A thread then walks down one column of elements, and the same one of other images.

use super::{
    grid::Extent,
    policy::THREADS,
    staging::{Staged, Staging},
};
use crate::{
    Global, Plain, Shared, block::tile::BorderMode, hint, offsets::Divisor, shared, thread, unroll,
};

/// The neighbours in a column that are read together.
pub const QUAD: usize = 4;

/// In a table, a position that the constant supplies. No image is as long, nor any shared memory.
const CONSTANT: u32 = 1 << 30;

/// How windows lie along the rows or the pixels of an image.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// The image's length.
    pub len: u32,
    /// Where the window of the first output starts.
    pub origin: i32,
    /// How much longer a window is than its pack.
    pub halo: u32,
    /// The most positions that are staged: `len`, or else no fewer than a window has, and more than
    /// any window lies beyond an edge.
    pub staged: u32,
}

/// The images that a pack reads.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// Where they lie, and how they are staged.
    pub staging: Staging,
    /// Their rows and their pixels.
    pub axes: [Axis; 2],
    /// How positions outside are filled.
    pub border: BorderMode,
    /// The bytes of a constant border's pixel.
    pub constant: [[u32; 4]; 2],
    /// The channels of a pixel, the elements across a full window, and the images that are read side
    /// by side. A thread then moves on by that many, which saves it finding its column again.
    pub columns: [Divisor; 3],
    /// The quads of a column that one thread reads. Long columns are shared by several.
    pub thread_quads: u32,
    /// How many such parts of columns a full window has.
    pub parts: u32,
}

/// A column of elements in the windows of a pack.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Column {
    pub image: u32,
    pub pixel: u32,
    pub channel: u32,
}

/// Where a window's tables and staged pixels go. `constant` lies after `room`.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub tables: Shared<u32>,
    pub room: Shared<u8>,
    pub constant: Shared<[u32; 4]>,
}

/// A pack's window, once it is loaded.
pub(super) struct Window<'a> {
    input: &'a Input,
    pub memory: Memory,
    /// The first pixel of the first image.
    image: Global<u8>,
    pub staged: Staged<'a>,
    /// Its images, its rows in quads, and its pixels.
    pub size: [u32; 3],
    reads_global: bool,
}

/// Where a pack's window lies.
#[derive(Clone, Copy)]
pub(super) struct Location {
    /// The first pixel of the first image, and the first that is staged.
    corners: [Global<u8>; 2],
    images: u32,
    spans: [Span; 2],
    /// A piece at the edge of a long image wraps to the far edge, which is not staged. So it reads
    /// global memory, and its tables hold positions. Otherwise they hold offsets into the staging.
    reads_global: bool,
}

/// The positions of a window along one axis.
#[derive(Clone, Copy)]
struct Span {
    start: i32,
    count: u32,
    /// The first and the count of those in the image that supply them, unless they wrap.
    staged: [u32; 2],
    leaves_staged_part: bool,
}

impl Axis {
    #[inline(always)]
    fn span(&self, first: u32, size: u32, is_whole: bool) -> Span {
        let (start, count, len) = (self.origin + first as i32, size + self.halo, self.len as i32);
        let (end, is_whole) = (start + count as i32, is_whole || self.staged == self.len);
        // A mirror reaches as far inside the edge as the window lies beyond it.
        let low = start.min(len - 1 - (end - len)).max(0);
        let high = end.max(1 - start).min(len);
        let staged = if is_whole { [0, self.len] } else { [low as u32, (high - low) as u32] };
        Span { start, count, staged, leaves_staged_part: !is_whole && (start < 0 || end > len) }
    }
}

impl Input {
    /// Whether a window may wrap to a part of its image that is not staged.
    pub fn may_read_global(&self) -> bool {
        self.border == BorderMode::Wrap && self.axes.iter().any(|axis| axis.staged != axis.len)
    }

    /// `is_whole` is a constant, which promises that the window covers the images.
    #[inline(always)]
    pub(super) fn locate(&self, pack: Extent, is_whole: bool) -> Location {
        let down = self.axes[0].span(pack.first[1], pack.size[1], is_whole);
        let across = self.axes[1].span(pack.first[2], pack.size[2], is_whole);
        let image = Extent { first: [pack.first[0], 0, 0], ..pack };
        let staged = Extent { first: [pack.first[0], down.staged[0], across.staged[0]], ..pack };
        Location {
            corners: [self.staging.corner(image), self.staging.corner(staged)],
            images: pack.size[0],
            spans: [down, across],
            reads_global: self.border == BorderMode::Wrap
                && (down.leaves_staged_part || across.leaves_staged_part),
        }
    }

    /// Loads a window, and waits for the whole block to have done so.
    #[inline(always)]
    pub(super) unsafe fn load(&self, location: Location, memory: Memory) -> Window<'_> {
        let Location { corners: [image, corner], images, spans: [down, across], reads_global } =
            location;
        let staged =
            self.staging.place(corner, [images, down.staged[1], across.staged[1]], memory.room);
        staged.start_load();

        let quads = (down.count + QUAD as u32 - 1) >> QUAD.ilog2();
        let (rows, mut entry) = (quads * QUAD as u32, thread::index());
        while entry < rows + across.count {
            hint::keep_rolled();
            let (span, len, pitch, index) = match entry < rows {
                true => {
                    (down, self.axes[0].len, self.staging.pitches[1], entry.min(down.count - 1))
                }
                false => (across, self.axes[1].len, self.staging.pixel_bytes, entry - rows),
            };
            let source = self.border.resolve((span.start + index as i32).into(), len.into());
            memory.tables.add(entry).store(match source {
                None => CONSTANT,
                Some(position) if reads_global => position as u32,
                Some(position) => (position as u32 - span.staged[0]) * pitch,
            });
            entry += THREADS;
        }
        if self.border == BorderMode::Constant && thread::index() == 0 {
            unroll!(2, |i| memory.constant.add(i as u32).store(self.constant[i]));
        }
        shared::wait_copies::<0>();
        thread::sync_threads();
        Window {
            input: self,
            memory,
            image,
            staged,
            size: [images, quads, across.count],
            reads_global,
        }
    }
}

/// The constant lies past the staging, so a minimum picks it, with no branch.
#[inline(always)]
pub(super) unsafe fn read_staged<E: Plain>(address: u32, constant: Shared<E>) -> E {
    Shared::<E>::at(address.min(constant.address())).load()
}

impl Window<'_> {
    /// Calls `put` with each quad of the window: with what `open` made of its column, its place in
    /// that column, and its elements. The last quad of a column repeats the last row.
    #[inline(always)]
    pub unsafe fn gather<E: Plain + Default, C: Copy>(
        &self,
        open: impl Fn(Column) -> C,
        put: impl Fn(C, u32, [E; QUAD]),
    ) {
        let Input { columns: [channels, columns, images], thread_quads, .. } = *self.input;
        let [count, quads, pixels] = self.size;
        let mut index = thread::index();
        while index < self.input.parts {
            hint::keep_rolled();
            let (rest, element) = columns.split(index);
            let (part, image) = images.split(rest);
            let (pixel, channel) = channels.split(element);
            let first = part * thread_quads;
            if (image < count) & (pixel < pixels) & (first < quads) {
                let across = self.memory.tables.add(quads * QUAD as u32 + pixel).load();
                let mut column = Column { image, pixel, channel };
                while column.image < count {
                    hint::keep_rolled();
                    let to = open(column);
                    self.walk(
                        (column, across),
                        [first, quads.min(first + thread_quads)],
                        #[inline(always)]
                        |quad, elements| put(to, quad, elements),
                    );
                    column.image += images.get();
                }
            }
            index += THREADS;
        }
    }

    /// `across` is the column's entry in the table of pixels.
    #[inline(always)]
    unsafe fn walk<E: Plain + Default>(
        &self,
        (Column { image, channel, .. }, across): (Column, u32),
        [mut quad, end]: [u32; 2],
        put: impl Fn(u32, [E; QUAD]),
    ) {
        let rows = self.memory.tables.cast::<[u32; QUAD]>();
        if self.reads_global {
            let mut elements = [E::default(); QUAD];
            let Staging { images, pixel_bytes, .. } = self.input.staging;
            let top = self.image.offset(i64::from(image) * images.batch_strides[1]);
            let top = top.add(u64::from(across) * u64::from(pixel_bytes)).cast::<E>();
            while quad < end {
                hint::keep_rolled();
                let rows = rows.add(quad).load();
                unroll!(QUAD, |i| {
                    let from = top.byte_offset(i64::from(rows[i]) * images.row_stride);
                    elements[i] = from.add(channel.into()).load_readonly();
                });
                put(quad, elements);
                quad += 1;
            }
            return;
        }
        let top = self.staged.pixel::<E>(image, 0, 0).add(channel).address() + across;
        let constant = self.memory.constant.cast::<E>().add(channel);
        let read = |rows: [u32; QUAD]| rows.map(|row| read_staged(top + row, constant));
        // Two quads at a time, since a load cannot pass the store before it.
        while quad + 2 <= end {
            hint::keep_rolled();
            let [upper, lower] = [rows.add(quad).load(), rows.add(quad + 1).load()].map(read);
            put(quad, upper);
            put(quad + 1, lower);
            quad += 2;
        }
        if quad < end {
            put(quad, read(rows.add(quad).load()));
        }
    }
}
