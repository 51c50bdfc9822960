//! A box of images in shared memory, with each byte aligned as it is in global memory. So it moves in
//! whole vectors, however short its rows are.

use super::{grid::Extent, policy::THREADS};
use crate::{Global, Plain, Shared, block::tile::Images, hint, offsets::Divisor, shared, thread};

/// The largest part of a box that is dense in both memories.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    /// Each row.
    Row,
    /// The rows of each image.
    Image,
    /// All of it.
    Pack,
}

/// How boxes of some images are laid out in shared memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Staging {
    /// Where the images lie.
    pub images: Images,
    /// The bytes in an element.
    pub element_bytes: u32,
    /// The bytes in a pixel.
    pub pixel_bytes: u32,
    /// The bytes from one image, and from one row, to the next. They equal the strides modulo 16, and
    /// leave at least 15 bytes between runs.
    pub pitches: [u32; 2],
    /// What is copied as one string of bytes.
    pub run: Run,
    /// The runs in an image of a full box.
    pub image_runs: Divisor,
    /// Two to this power threads share a run.
    pub lane_bits: u32,
    /// Whether pixels have one channel, and every row of a box is whole, aligned pairs of them.
    pub is_paired: bool,
}

/// One box, in both memories.
#[derive(Clone, Copy, Debug)]
pub struct Staged<'a> {
    pub(super) staging: &'a Staging,
    global: Global<u8>,
    shared: Shared<u8>,
    size: [u32; 3],
}

impl Staging {
    /// The first byte of a box.
    #[inline(always)]
    pub(super) fn corner(
        &self,
        Extent { outer, first: [image, row, pixel], .. }: Extent,
    ) -> Global<u8> {
        let row = self.images.row_stride * i64::from(row);
        let image = self.images.image([outer.into(), image.into()]);
        image.offset(row).add(u64::from(pixel) * u64::from(self.pixel_bytes))
    }

    /// The box of `size` from the corner `global`. `room` is aligned to 16, and has 32 bytes more than
    /// the pitches of the box's images.
    #[inline(always)]
    pub(super) fn place(&self, global: Global<u8>, size: [u32; 3], room: Shared<u8>) -> Staged<'_> {
        Staged { staging: self, global, shared: room.add(global.address() as u32 & 15), size }
    }
}

impl Staged<'_> {
    /// The first element of a pixel, counted from the box's corner.
    #[inline(always)]
    pub(super) fn pixel<E>(&self, image: u32, row: u32, pixel: u32) -> Shared<E> {
        let Staging { pitches, pixel_bytes, .. } = *self.staging;
        self.shared.add(image * pitches[0] + row * pitches[1] + pixel * pixel_bytes).cast()
    }

    /// Starts to copy every aligned vector that holds a byte of the box.
    #[inline(always)]
    pub(super) unsafe fn start_load(&self) {
        self.for_each_run(
            #[inline(always)]
            |global, shared, bytes, [lane, lanes]| {
                let skip = shared.address() & 15;
                let first = 16 * lane as i32 - skip as i32;
                let (mut from, mut to) = (global.offset(first.into()), shared.offset(first));
                while to.address() < shared.address() + bytes {
                    hint::keep_rolled();
                    shared::copy_async::<[u32; 4]>(to.cast(), from.cast());
                    (from, to) = (from.add((16 * lanes).into()), to.add(16 * lanes));
                }
            },
        );
        shared::commit_copies();
    }

    /// Waits for the block to fill the box, and writes it out. The ends of a run go by the element.
    ///
    /// # Safety
    /// See the [module](super).
    #[inline(always)]
    pub unsafe fn store(&self) {
        thread::sync_threads();
        self.for_each_run(
            #[inline(always)]
            |global, shared, bytes, [lane, lanes]| {
                let head = (shared.address().wrapping_neg() & 15).min(bytes);
                let middle = (bytes - head) & !15;
                let mut at = head + 16 * lane;
                while at < head + middle {
                    hint::keep_rolled();
                    write::<[u32; 4]>(global, shared, at);
                    at += 16 * lanes;
                }
                let unit = self.staging.element_bytes.min(4);
                let mut edge = lane * unit;
                while edge < bytes - middle {
                    hint::keep_rolled();
                    let at = if edge < head { edge } else { edge + middle };
                    match unit {
                        1 => write::<u8>(global, shared, at),
                        2 => write::<u16>(global, shared, at),
                        _ => write::<u32>(global, shared, at),
                    }
                    edge += lanes * unit;
                }
            },
        );
    }

    /// Calls `copy` with each run that this thread shares, its bytes, and the thread's place among
    /// those that share it and their count.
    #[inline(always)]
    fn for_each_run(&self, mut copy: impl FnMut(Global<u8>, Shared<u8>, u32, [u32; 2])) {
        let Staging { images, pixel_bytes, run, image_runs, lane_bits, .. } = *self.staging;
        let [count, mut rows, pixels] = self.size;
        let mut bytes = pixels * pixel_bytes;
        match run {
            Run::Pack => {
                let place = [thread::index(), THREADS];
                return copy(self.global, self.shared, count * rows * bytes, place);
            }
            Run::Image => (bytes, rows) = (bytes * rows, 1),
            Run::Row => {}
        }
        let lanes = 1 << (lane_bits & 31);
        let mut index = thread::index() >> (lane_bits & 31);
        // Only a box of one image has fewer rows than a full one.
        while index < count * rows {
            hint::keep_rolled();
            let (image, row) = image_runs.split(index);
            let offset =
                i64::from(image) * images.batch_strides[1] + i64::from(row) * images.row_stride;
            let place = [thread::index() & (lanes - 1), lanes];
            copy(self.global.offset(offset), self.pixel(image, row, 0), bytes, place);
            index += THREADS >> (lane_bits & 31);
        }
    }
}

#[inline(always)]
unsafe fn write<T: Plain>(to: Global<u8>, from: Shared<u8>, at: u32) {
    to.add(at.into()).cast::<T>().store(from.add(at).cast().load());
}
