//! The `image` crate's buffers.

use crate::{Element, Error, Result, Stream, Tensor, TensorView, tensor::RawLayout};
use image::{FlatSamples, ImageBuffer, Pixel};
use std::ops::Deref;

impl Stream {
    /// A new dense tensor of shape `[height, width, channels]` that holds an image. It waits for
    /// the stream. Needs the feature `image-0_25`.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let image = image::RgbImage::from_fn(4, 2, |x, y| image::Rgb([x as u8, y as u8, 9]));
    /// let tensor = stream.upload_image(&image)?;
    /// let mirrored: image::RgbImage = stream.download_image(tensor.view().flip(1)?)?;
    /// assert_eq!(mirrored, image::imageops::flip_horizontal(&image));
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`OutOfMemory`](Error::OutOfMemory).
    pub fn upload_image<T: Element, P: Pixel<Subpixel = T>>(
        &self,
        image: &ImageBuffer<P, impl Deref<Target = [T]>>,
    ) -> Result<Tensor<T>> {
        self.upload_samples(&image.as_flat_samples())
    }

    /// As [`upload_image`](Self::upload_image), for samples with any strides: padded rows, planes,
    /// or a region of a larger image. Needs the feature `image-0_25`.
    ///
    /// # Errors
    /// [`Shape`](Error::Shape) if the strides reach past the samples;
    /// [`OutOfMemory`](Error::OutOfMemory).
    pub fn upload_samples<T: Element>(
        &self,
        image: &FlatSamples<impl AsRef<[T]>>,
    ) -> Result<Tensor<T>> {
        let (samples, layout) = (image.samples.as_ref(), image.layout);
        let shape = [layout.height as usize, layout.width as usize, layout.channels.into()];
        let dense = RawLayout::contiguous("upload_samples", &shape)?;
        if dense.is_empty() {
            return self.zeros(shape);
        }
        let strides = [layout.height_stride, layout.width_stride, layout.channel_stride];
        let axes = shape.into_iter().zip(strides);
        let last = axes
            .clone()
            .try_fold(0usize, |last, (len, stride)| last.checked_add(stride.checked_mul(len - 1)?));
        let Some(samples) = last.and_then(|last| samples.get(..=last)) else {
            let got = format!("{} samples", samples.len());
            let needs = format!("enough for shape {shape:?} with strides {strides:?}");
            return Err(Error::shape("upload_samples", "image", got, needs));
        };
        let strided = RawLayout::from_axes(
            axes.map(|(len, stride)| (len, if len == 1 { 0 } else { stride as isize })),
        );
        if strided.is_contiguous() {
            return self.upload(samples, shape);
        }
        let stored = self.upload(samples, [samples.len()])?;
        self.to_contiguous(TensorView::from_raw(stored.raw.view().with_layout(strided, 0)))
    }

    /// A view of shape `[height, width, channels]` with any strides, as an image. With one channel,
    /// `[height, width]` will do. It waits for the stream. Needs the feature `image-0_25`.
    ///
    /// # Errors
    /// As [`download`](Self::download), and [`Shape`](Error::Shape) if the shape does not suit the
    /// pixel type, or a side is 2^32 or more.
    pub fn download_image<'a, P: Pixel<Subpixel: Element>>(
        &self,
        from: impl Into<TensorView<'a, P::Subpixel>>,
    ) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        let (from, channels) = (from.into(), usize::from(P::CHANNEL_COUNT));
        let refusal = || {
            let needs = format!("of shape [height, width, {channels}], with sides below 2^32");
            Error::shape("download_image", "from", format!("of shape {:?}", from.shape()), needs)
        };
        let sides = match *from.shape() {
            [height, width] if channels == 1 => [height, width],
            [height, width, own] if own == channels => [height, width],
            _ => return Err(refusal()),
        };
        let [Ok(height), Ok(width)] = sides.map(u32::try_from) else { return Err(refusal()) };
        ImageBuffer::from_raw(width, height, self.download(from)?).ok_or_else(refusal)
    }
}
