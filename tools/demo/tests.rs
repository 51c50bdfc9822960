//! The demo, from its command line to the file that it writes.

use crate::{Outcome, options::Options, run};
use image::{
    ColorType, DynamicImage, GrayAlphaImage, GrayImage, ImageDecoder, ImageEncoder, ImageFormat,
    ImageReader, RgbaImage, codecs::png::PngEncoder,
};
use std::{env, fs, io::Cursor, process, thread};

/// Runs the demo on a file that holds `input`, and reads what it wrote.
fn demo(input: &[u8], output: &str, options: &[&str]) -> Outcome<DynamicImage> {
    Ok(image::load_from_memory(&file_and_report(input, output, options)?.0)?)
}

fn file_and_report(input: &[u8], output: &str, options: &[&str]) -> Outcome<(Vec<u8>, String)> {
    let unique = format!("selvedge-demo-{}-{:?}", process::id(), thread::current().id());
    let folder = env::temp_dir().join(unique);
    let (from, to) = (folder.join("input"), folder.join(output));
    fs::create_dir_all(&folder)?;
    fs::write(&from, input)?;
    let arguments = [from.as_os_str(), to.as_os_str()].into_iter();
    let outcome = Options::parse(arguments.chain(options.iter().map(AsRef::as_ref)))
        .and_then(|options| run(&options));
    assert_eq!(to.exists(), outcome.is_ok());
    let written = outcome.and_then(|report| Ok((fs::read(to)?, report)));
    fs::remove_dir_all(folder)?;
    written
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn grey_row() -> Vec<u8> {
    encode(GrayImage::from_raw(3, 1, vec![10, 21, 40]).unwrap(), ImageFormat::Png)
}

#[test]
fn integer_taps_truncate_and_the_others_round() {
    let filtered = |options: &[&str]| demo(&grey_row(), "a.png", options).unwrap().into_bytes();
    assert_eq!(filtered(&["--kernel", "1,1,1", "--border", "replicate"]), [13, 23, 33]);
    assert_eq!(filtered(&["--kernel", ".1,.1,.1", "--border", "replicate"]), [14, 24, 34]);
    assert_eq!(filtered(&["--filter", "box", "--size", "1x3", "--border", "wrap"]), [24; 3]);
    assert_eq!(filtered(&["--filter", "sobel-x", "--delta", "5"]), [5, 125, 5]);
    assert_eq!(
        filtered(&["--kernel", "1,0,0", "--scale", "2", "--border", "constant=8"]),
        [4, 5, 10]
    );
}

#[test]
fn channels_and_depth_are_kept() {
    let noise: DynamicImage = RgbaImage::from_fn(5, 4, |x, y| {
        [x * 50, y * 60, x * y, 255 - x].map(|sample| sample as u8).into()
    })
    .into();
    let kinds: [DynamicImage; 6] = [
        noise.to_luma8().into(),
        noise.to_luma_alpha8().into(),
        noise.to_rgb8().into(),
        noise.to_luma16().into(),
        noise.to_rgba16().into(),
        noise,
    ];
    for image in kinds {
        let shifted =
            demo(&encode(image.clone(), ImageFormat::Png), "a.png", &["--kernel", "0;0;1"]);
        assert_eq!(shifted.unwrap().crop_imm(0, 0, 5, 3), image.crop_imm(0, 1, 5, 3));
    }
}

#[test]
fn a_jpeg_is_known_by_its_contents() {
    let jpeg = encode(GrayImage::from_pixel(9, 9, [80].into()), ImageFormat::Jpeg);
    let halved = demo(&jpeg, "a.png", &["--kernel", "1", "--scale", "2"]).unwrap();
    assert_eq!((halved.color(), halved.as_bytes()), (ColorType::L8, &[40; 81][..]));
    let cut = demo(&jpeg[..jpeg.len() - 4], "a.png", &[]);
    assert!(cut.unwrap_err().to_string().contains("ends too soon"));
}

#[test]
fn alpha_can_be_left_alone() {
    let png =
        encode(GrayAlphaImage::from_raw(2, 1, vec![10, 100, 30, 200]).unwrap(), ImageFormat::Png);
    let output = demo(&png, "a.png", &["--kernel", "1,1", "--keep-alpha"]).unwrap();
    assert_eq!(output.as_bytes(), [20, 100, 20, 200]);
    assert!(demo(&png, "a.jpg", &[]).unwrap_err().to_string().contains("holds no alpha"));
}

#[test]
fn taps_that_cancel_or_darken_do_not_hide_the_picture() {
    let alpha_after = |alpha: [u8; 2], options: &[&str]| {
        let image = RgbaImage::from_fn(2, 1, |x, _| [90, 40, 10, alpha[x as usize]].into());
        let output = demo(&encode(image, ImageFormat::Png), "a.png", options).unwrap().into_bytes();
        [output[3], output[7]]
    };
    let hiding: [&[&str]; 5] = [
        &["--filter", "sobel-x"],
        &["--filter", "laplacian", "--delta", "128"],
        &["--kernel", "1,-1"],
        &["--kernel", ".1,.2,-.3"],
        &["--kernel", "-1"],
    ];
    for options in hiding {
        assert_eq!(alpha_after([255; 2], options), [255; 2], "{options:?}");
        assert_eq!(alpha_after([100, 200], options), [100, 200], "{options:?}");
    }
    assert_eq!(alpha_after([255; 2], &["--kernel", "1", "--scale", "2"]), [255; 2]);
    assert_eq!(alpha_after([100, 200], &["--kernel", "1,1"]), [150; 2]);
}

#[test]
fn options_may_be_spelled_as_people_write_them() {
    let filtered = |options: &[&str]| demo(&grey_row(), "a.png", options).unwrap().into_bytes();
    for kernel in [
        "1 2 1; 2 4 2; 1 2 1",
        "1,2,1;2,4,2;1,2,1;",
        " 1, 2  1 ;\n2 4 2; 1 2 1; ",
        "1 2 1\n2 4 2\n1 2 1\n",
    ] {
        assert_eq!(filtered(&["--kernel", kernel, "--border", "Replicate"]), [12, 23, 35]);
    }
    assert_eq!(filtered(&["--filter", "Box", "--size", "3X3", "--border", "WRAP"]), [24; 3]);
}

#[test]
fn a_colour_profile_is_kept_or_said_to_be_dropped() {
    for (space, output, is_kept) in
        [(b"GRAY", "a.png", true), (b"GRAY", "a.jpg", true), (b"CMYK", "a.png", false)]
    {
        let profile = [&[0; 16][..], space, &[7; 112]].concat();
        let mut png = Vec::new();
        let mut encoder = PngEncoder::new(&mut png);
        encoder.set_icc_profile(profile.clone()).unwrap();
        encoder.write_image(&[80], 1, 1, ColorType::L8.into()).unwrap();

        let (file, report) = file_and_report(&png, output, &[]).unwrap();
        let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().unwrap();
        assert_eq!(
            reader.into_decoder().unwrap().icc_profile().unwrap(),
            is_kept.then_some(profile)
        );
        assert_eq!(report.contains("is dropped"), !is_kept, "{report}");
    }
}

#[test]
fn a_jpeg_keeps_fine_detail() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = GrayImage::from_fn(32, 32, |_, _| [rng.u8(..)].into());
    let output =
        demo(&encode(noise.clone(), ImageFormat::Png), "a.jpg", &["--kernel", "1"]).unwrap();
    // At the encoder's default quality it is over 25.
    let worst = noise.iter().zip(output.as_bytes()).map(|(a, &b)| a.abs_diff(b)).max().unwrap();
    assert!(worst < 10, "{worst}");
}

#[test]
fn bad_input_is_named_and_nothing_is_written() {
    let png = grey_row();
    let cases: [(&[u8], &str, &[&str], &str); 10] = [
        (b"no image", "a.png", &[], "not a PNG or a JPEG"),
        (&png[..40], "a.png", &[], "cannot read"),
        (&png, "a.gif", &[], "must end in .png"),
        (&png, "a.png", &["--kernel", "1,2;3"], "row 2 has 1 taps"),
        (&png, "a.png", &["--kernel", ""], "--kernel: `` is not a number"),
        (&png, "a.png", &["--kernel", "1,,2"], "--kernel: `` is not a number"),
        (&png, "a.png", &["--border", "mirror"], "`mirror` is none of"),
        (&png, "a.png", &["--border", "constant=300"], "`border` is 300"),
        (&png, "a.png", &["--filter", "median"], "`median` is none of"),
        (&png, "a.png", &["--sigma", "2"], "--sigma goes with"),
    ];
    for (input, output, options, words) in cases {
        let error = demo(input, output, options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn fused_filters_take_a_picture_of_any_channels() {
    let grey = image::load_from_memory(&grey_row()).unwrap();
    let kinds =
        [grey.to_luma_alpha8().into(), grey.to_rgb8().into(), grey.to_rgba16().into(), grey];
    // The blur of 10, 21, 40 under these taps is 12.75, 23, 35.25.
    let blur = ["--size", "3", "--border", "replicate"];
    let runs: [(&[&str], &[&str], _); 4] = [
        (&["--filter", "unsharp", "--amount", "2", "--threshold", "2.5"], &blur, [4, 21, 50]),
        (&["--filter", "alpha-blur"], &blur, [13, 23, 35]),
        (&["--filter", "sobel-magnitude", "--amount", "0.5"], &blur, [22, 60, 38]),
        (&["--filter", "dog", "--amount", "0", "--delta", "7"], &[], [7; 3]),
    ];
    for image in kinds {
        for (filter, options, expected) in runs {
            let filtered = demo(
                &encode(image.clone(), ImageFormat::Png),
                "a.png",
                &[filter, options].concat(),
            )
            .unwrap();
            assert_eq!(filtered.color().channel_count(), image.color().channel_count());
            assert_eq!(
                filtered.to_rgba8().into_raw(),
                expected.map(|grey| [grey, grey, grey, 255]).concat(),
                "{filter:?}"
            );
        }
    }
}

#[test]
fn a_blur_by_alpha_keeps_hidden_colours_out() {
    let pixels = RgbaImage::from_raw(2, 1, vec![255, 255, 255, 255, 255, 0, 0, 0]).unwrap();
    let options = ["--filter", "alpha-blur", "--size", "3", "--border", "replicate"];
    let blurred = demo(&encode(pixels, ImageFormat::Png), "a.png", &options).unwrap();
    assert_eq!(blurred.into_bytes(), [255, 255, 255, 191, 255, 255, 255, 64]);
}
