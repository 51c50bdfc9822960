//! Draws the pictures of `docs/filters.md` and `docs/borders.md`: `gallery [FOLDER]`.

use image::{ColorType, DynamicImage, codecs::jpeg::JpegEncoder};
use selvedge::{Border, Device, Filter, ImageLayout, Pad, Stream, Tensor};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let folder = env::args_os().nth(1).map_or("docs/images".into(), PathBuf::from);
    fs::create_dir_all(&folder)?;
    let device = if cfg!(feature = "cuda") { Device::cuda(0)? } else { Device::emulated() };
    let stream = device.stream()?;
    let cat = image::load_from_memory(include_bytes!("images/chelsea.png"))?;
    let camera = image::load_from_memory(include_bytes!("images/camera.png"))?;

    let colour = upload(&stream, &cat.thumbnail(240, 160))?;
    let grey = upload(&stream, &camera.thumbnail(200, 200))?;
    let sharpen = Filter::new([[0.0, -1.0, 0.0], [-1.0, 5.0, -1.0], [0.0, -1.0, 0.0]])?;
    // Derivatives have both signs, so the delta puts zero at middle grey.
    for (name, input, filter) in [
        ("colour", &colour, Filter::new([[1.0]])?),
        ("gaussian", &colour, Filter::gaussian([0, 0], [2.5, 2.5])?),
        ("box", &colour, Filter::box_blur([1, 21])?),
        ("sharpen", &colour, sharpen),
        ("grey", &grey, Filter::new([[1.0]])?),
        ("sobel", &grey, Filter::sobel([0, 1], 3)?.gain(0.25).delta(128.0)),
        ("scharr", &grey, Filter::scharr([1, 0])?.gain(0.0625).delta(128.0)),
        ("laplacian", &grey, Filter::laplacian(1)?.delta(128.0)),
    ] {
        let filtered = filter.layout(ImageLayout::Interleaved).apply(&stream, input)?;
        save(&stream, &filtered, &folder.join(format!("filter-{name}.jpg")))?;
    }

    let small = upload(&stream, &cat.thumbnail(75, 50))?;
    for (name, border) in [
        ("constant", Border::constant([40, 90, 160])),
        ("replicate", Border::Replicate),
        ("reflect", Border::Reflect),
        ("wrap", Border::Wrap),
    ] {
        let pad = Pad::new([45, 45], [60, 60], border).layout(ImageLayout::Interleaved);
        save(&stream, &pad.apply(&stream, &small)?, &folder.join(format!("border-{name}.jpg")))?;
    }
    println!("drew the pictures in {} on {}", folder.display(), device.info());
    Ok(())
}

fn upload(stream: &Stream, picture: &DynamicImage) -> Outcome<Tensor<u8>> {
    let channels = picture.color().channel_count().into();
    let shape = [picture.height() as usize, picture.width() as usize, channels];
    Ok(stream.upload(picture.as_bytes(), shape)?)
}

fn save(stream: &Stream, picture: &Tensor<u8>, path: &Path) -> Outcome {
    let [height, width, channels] = picture.shape().try_into()?;
    let colour = if channels == 1 { ColorType::L8 } else { ColorType::Rgb8 };
    let mut encoder = JpegEncoder::new_with_quality(fs::File::create(path)?, 85);
    Ok(encoder.encode(&stream.download(picture)?, width as u32, height as u32, colour.into())?)
}
