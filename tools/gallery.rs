//! Draws the pictures of `docs/filters.md`, `docs/borders.md` and `docs/recipes.md`: `gallery [FOLDER]`.

use image::{ColorType, DynamicImage, codecs::jpeg::JpegEncoder};
use selvedge::{Border, Device, Filter, FusedFilter, ImageLayout, Pad, Stream, Tensor};
use selvedge_recipes::{
    alpha_blur, develop, difference_of_gaussians, sobel_magnitude, ssim, unsharp,
};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let folder = env::args_os().nth(1).map_or("docs/images".into(), PathBuf::from);
    fs::create_dir_all(&folder)?;
    let device = if cfg!(feature = "gpu") { Device::cuda(0)? } else { Device::emulated() };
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
    for (name, picture) in recipes(&stream, &colour, &grey)? {
        save(&stream, &picture, &folder.join(format!("recipe-{name}.jpg")))?;
    }
    println!("drew the pictures in {} on {}", folder.display(), device.info());
    Ok(())
}

fn recipes(
    stream: &Stream,
    colour: &Tensor<u8>,
    grey: &Tensor<u8>,
) -> Outcome<Vec<(&'static str, Tensor<u8>)>> {
    let blur = |sigma| {
        Outcome::Ok(
            Filter::gaussian_for::<u8>([0; 2], [sigma; 2])?.layout(ImageLayout::Interleaved),
        )
    };
    let sobel =
        |order| Outcome::Ok(Filter::sobel(order, 3)?.gain(0.5).layout(ImageLayout::Interleaved));
    let sharp = FusedFilter::new(&unsharp, [blur(1.5)?])?.with((2.0, 3.0)).apply(stream, colour)?;
    let slope = FusedFilter::new(&sobel_magnitude, [sobel([0, 1])?, sobel([1, 0])?])?
        .apply(stream, grey)?;
    let blurs = [blur(1.0)?.gain(6.0).delta(128.0), blur(1.6)?.gain(6.0)];
    let difference = FusedFilter::new(&difference_of_gaussians, blurs)?.apply(stream, grey)?;

    // The photograph in a disc, with transparent green around it.
    let [height, width, _] = colour.shape().try_into()?;
    let cut_out = stream
        .download(colour)?
        .chunks(3)
        .enumerate()
        .flat_map(|(at, rgb)| {
            let distance =
                (at / width).abs_diff(height / 2).pow(2) + (at % width).abs_diff(width / 2).pow(2);
            if distance < 64 * 64 { [rgb[0], rgb[1], rgb[2], 255] } else { [0, 255, 0, 0] }
        })
        .collect::<Vec<_>>();
    let cut_out = stream.upload(&cut_out, [height, width, 4])?;
    let plain = over_white(stream, &blur(4.0)?.apply(stream, &cut_out)?)?;
    let weighted =
        over_white(stream, &FusedFilter::new(&alpha_blur, [blur(4.0)?])?.apply(stream, &cut_out)?)?;

    let (original, blurred) =
        (stream.cast::<f32, _>(grey)?, blur(1.5)?.apply::<f32, _>(stream, grey)?);
    let similarity = FusedFilter::new(&ssim, [blur(1.5)?])?
        .with((255.0, 1.0))
        .apply(stream, (&original, &blurred))?;
    let to_bytes = Filter::new([[255.0]])?.layout(ImageLayout::Interleaved);

    let detail =
        FusedFilter::new(&develop, [blur(0.5)?, blur(1.0)?])?.with(1.5).apply(stream, colour)?;
    Ok(vec![
        ("unsharp", sharp),
        ("sobel", slope),
        ("difference", stream.cast(&difference)?),
        ("alpha-plain", plain),
        ("alpha", weighted),
        ("ssim", to_bytes.apply_as(stream, &similarity)?),
        ("camera", blur(0.7)?.stride([2, 2]).apply(stream, &detail)?),
    ])
}

fn over_white(stream: &Stream, rgba: &Tensor<u8>) -> Outcome<Tensor<u8>> {
    let over = |pixel: &[u8]| {
        [0, 1, 2].map(|at| 255 - (u32::from(255 - pixel[at]) * u32::from(pixel[3]) / 255) as u8)
    };
    let rgb = Vec::from_iter(stream.download(rgba)?.chunks(4).flat_map(over));
    Ok(stream.upload(&rgb, [rgba.shape()[0], rgba.shape()[1], 3])?)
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
