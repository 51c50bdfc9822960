//! Where the pixels, the taps or the options of each plane lie.

use selvedge_kernel::{ElementType, Global, Plain, offsets::OffsetCalculator};

/// A matrix for each channel of each image. Strides count bytes, and are 0 where planes share it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Operand<Images = OffsetCalculator<1>> {
    /// Its first element, or 0 if every element is `fill`.
    pub data: Global<u8>,
    /// The bytes of that element, over and over.
    pub fill: u64,
    /// From an image's number to its offset.
    pub images: Images,
    /// From one channel to the next.
    pub channel_stride: i64,
    /// From one row to the next, and from one column to the next.
    pub strides: [i64; 2],
    /// The type of its elements.
    pub element: ElementType,
    /// The bytes of one.
    pub element_bytes: u32,
}

impl Operand {
    /// The first element of a plane.
    #[inline(always)]
    pub(super) fn plane(&self, image: u32, channel: u32) -> Global<u8> {
        let [offset] = self.images.get(image);
        self.data.offset(offset + i64::from(channel) * self.channel_stride)
    }

    /// The element at `place`, which lies in this operand unless it has only a fill.
    #[inline(always)]
    pub(super) unsafe fn load<T: Plain>(&self, place: Global<u8>) -> T {
        if self.data.address() == 0 {
            core::mem::transmute_copy(&[self.fill; 2])
        } else {
            place.cast::<T>().load_readonly()
        }
    }
}
