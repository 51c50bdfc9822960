use crate::support;
use image::{FlatSamples, GrayImage, ImageBuffer, Luma, Rgb, Rgba, flat::SampleLayout, imageops};
use selvedge::Error;

#[test]
fn strided_views_download_as_images() {
    let stream = support::stream();
    let image = ImageBuffer::from_fn(61, 37, |x, y| Rgb([x as u16, y as u16, (x * y) as u16]));
    let tensor = stream.upload_image(&image).unwrap();
    assert_eq!(tensor.shape(), [37, 61, 3]);
    let turned = tensor.view().transpose(0, 1).unwrap().flip(1).unwrap();
    assert_eq!(stream.download_image(turned).unwrap(), imageops::rotate90(&image));
    let green = stream.download_image(tensor.view().select(2, 1).unwrap()).unwrap();
    assert_eq!(green, ImageBuffer::from_fn(61, 37, |_, y| Luma([y as u16])));
    assert!(matches!(stream.download_image::<Rgba<u16>>(&tensor), Err(Error::Shape { .. })));
    assert_eq!(stream.upload_image(&GrayImage::new(0, 5)).unwrap().shape(), [5, 0, 1]);
}

#[test]
fn padded_planes_upload_as_interleaved_pixels() {
    let stream = support::stream();
    let layout = SampleLayout {
        channels: 2,
        channel_stride: 10,
        width: 2,
        width_stride: 1,
        height: 2,
        height_stride: 4,
    };
    let mut planes = FlatSamples { samples: Vec::from_iter(0..16u8), layout, color_hint: None };
    let tensor = stream.upload_samples(&planes).unwrap();
    assert_eq!(stream.download(&tensor).unwrap(), [0, 10, 1, 11, 4, 14, 5, 15]);
    planes.samples.pop();
    assert!(matches!(stream.upload_samples(&planes), Err(Error::Shape { .. })));
    planes.layout.height_stride = usize::MAX;
    assert!(matches!(stream.upload_samples(&planes), Err(Error::Shape { .. })));
}
