//! Reading a tensor's axes as a batch of images.

use crate::{
    Error, Result,
    tensor::{MergedAxes, RawLayout, RawSpan, RawView},
};
use selvedge_kernel::block::tile::Images;
use std::ops::Range;

/// The most interleaved channels of a [`Job`](super::Job).
pub(crate) const MAX_JOB_CHANNELS: usize = 4;

/// Which axes of a tensor form an image. Any axes before them are a batch.
///
/// A tensor of rank 2 is `[height, width]` and needs no layout. From rank 3 it must be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageLayout {
    /// `[.., height, width]`: each plane is an image of one channel.
    Planar,
    /// `[.., height, width, channels]`, with any number of channels but 0.
    Interleaved,
}

/// A rectangle of pixels. It may be empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
}

impl From<[Range<usize>; 2]> for Region {
    /// From its rows and its columns.
    fn from([rows, columns]: [Range<usize>; 2]) -> Self {
        Self { rows, columns }
    }
}

impl Region {
    /// Its rows, as `narrow` takes them.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Its columns, as `narrow` takes them.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// Whether it holds no pixel.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() || self.columns.is_empty()
    }
}

/// A tensor's shape, understood as images.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageShape {
    /// The axis of the rows, which is also the number of batch axes.
    pub row_axis: usize,
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

/// Kernels take images whose rows are dense, in up to two batch axes.
pub(crate) enum Addressing {
    /// The input and the output as they lie, with the lengths of the outer and the inner batch axis.
    Direct { images: [Images; 2], batch: [u64; 2] },
    /// Ask again with a dense copy of the input.
    CopyInput,
    /// Ask again with dense scratch for the output.
    CopyOutput,
}

impl ImageShape {
    pub fn new(
        operation: &'static str,
        argument: &'static str,
        shape: &[usize],
        layout: Option<ImageLayout>,
    ) -> Result<Self> {
        let refuse = |needs: &str| {
            Err(Error::shape(operation, argument, format!("of shape {shape:?}"), needs))
        };
        let (batch, height, width, channels) = match (layout, shape) {
            (Some(ImageLayout::Interleaved), &[ref batch @ .., height, width, channels]) => {
                (batch, height, width, channels)
            }
            (Some(ImageLayout::Interleaved), _) => {
                return refuse("[.., height, width, channels] for the interleaved layout");
            }
            (None, [_, _, _, ..]) => {
                return refuse("[height, width], unless `layout` names it planar or interleaved");
            }
            (_, &[ref batch @ .., height, width]) => (batch, height, width, 1),
            _ => return refuse("an image, of rank 2 or more"),
        };
        if channels == 0 {
            return refuse("an image of at least one channel");
        }
        Ok(Self { row_axis: batch.len(), height, width, channels })
    }

    /// The part of each image that `region` covers.
    pub fn crop<'a>(&self, span: RawSpan<'a>, region: &Region) -> Result<RawSpan<'a>> {
        let axis = self.row_axis as isize;
        span.narrow(axis, region.rows())?.narrow(axis + 1, region.columns())
    }

    /// Whether a row's elements lie side by side.
    fn has_dense_rows(&self, layout: &RawLayout) -> bool {
        RawLayout::from_axes(layout.axes().skip(self.row_axis + 1)).is_contiguous()
    }

    /// How kernels can reach an input and a non-empty output of the same batch shape.
    pub fn address(&self, input: &RawView<'_>, output: &RawView<'_>) -> Addressing {
        // An empty input's strides may be anything, and a copy would not mend them.
        let input = match input.layout.is_empty() {
            true => &RawView { layout: input.layout.densified(), ..*input },
            false => input,
        };
        let views = [input, output];
        match views.map(|view| self.has_dense_rows(&view.layout)) {
            [false, _] => Addressing::CopyInput,
            [_, false] => Addressing::CopyOutput,
            _ => self.merge_batches(views).unwrap_or_else(|| match input.layout.is_contiguous() {
                true => Addressing::CopyOutput,
                false => Addressing::CopyInput,
            }),
        }
    }

    /// `None` if the batch axes do not merge into two.
    fn merge_batches(&self, views: [&RawView<'_>; 2]) -> Option<Addressing> {
        let strides = |axis: usize| views.map(|view| view.byte_stride(axis));
        let lens = views[0].layout.shape();
        // The stride of an axis of length 1 is never taken.
        let moving = (0..self.row_axis).rev().filter(|&axis| lens[axis] > 1);
        let merged = match *MergedAxes::new(moving.map(|axis| (lens[axis], strides(axis)))) {
            [] => [(1, [0; 2]); 2],
            [inner] => [(1, [0; 2]), inner],
            [inner, outer] => [outer, inner],
            _ => return None,
        };
        let images = [0, 1].map(|i| Images {
            data: views[i].pointer(),
            // A single row's stride is never taken, and must not cost it the aligned path.
            row_stride: if views[i].layout.shape()[self.row_axis] > 1 {
                strides(self.row_axis)[i]
            } else {
                0
            },
            batch_strides: merged.map(|(_, strides)| strides[i]),
        });
        Some(Addressing::Direct { images, batch: merged.map(|(len, _)| len as u64) })
    }
}
