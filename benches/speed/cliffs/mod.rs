//! A sweep over kernel sizes, widths, offsets and image sizes, and the cliffs that it finds.

mod spreads;
mod steps;

use crate::{Outcome, cases::Case, report::Row};

const SIDE: usize = 4096;

pub fn cases() -> Outcome<Vec<Case>> {
    let mut cases = Vec::new();
    let mut add = |name: String, spec: String| cases.push((name, spec));
    for (series, kind, step) in [
        ("conv_u8", "conv:u8", 1),
        ("box_u8", "conv_box:u8", 1),
        ("filter_f32", "matrix:f32", 1),
        ("gaussian_u8", "gaussian:u8", 2),
        ("gaussian_f32", "gaussian:f32", 2),
        ("gaussian_opencv", "opencv_gaussian:u8", 2),
    ] {
        for taps in (1..=31).step_by(step) {
            add(format!("kernel_{series}_{taps}"), format!("{kind}:{SIDE}x{SIDE}:{taps}"));
        }
    }
    for (series, images, options, most) in [
        ("depthwise_nchw", "matrix:f16:64x96x56x56", ":taps=channel", 15),
        ("depthwise_nhwc", "matrix:f16:64x56x56x96", ":taps=channel:interleaved", 15),
        ("gaussian_each_image", "gaussian:f32:128x3x224x224", ":taps=image", 31),
        ("gaussian_stride", "gaussian:u8:2x2160x3840x3", ":stride=2", 31),
        ("gaussian_bands", "gaussian:u16:1024x1024x13", ":interleaved", 31),
        ("gaussian_to_planar", "gaussian:u8:4x1080x1920x3", ":gains:to_planar:f16", 31),
        ("gaussian_along", "gaussian:f32:16777216", ":along=0", 31),
    ] {
        for taps in (3..=most).step_by(2) {
            add(format!("kernel_{series}_{taps}"), format!("{images}:{taps}{options}"));
        }
    }
    for taps in (3..=31).step_by(2) {
        let spec = format!("gaussian:u16:64x512x512:{taps}x{taps}x{taps}");
        add(format!("kernel_gaussian_volume_{taps}"), spec);
    }
    for width in [SIDE - 7, SIDE - 4, SIDE - 2, SIDE - 1, SIDE + 1] {
        for channels in [1, 3, 4] {
            let spec = format!("conv:u8:{SIDE}x{width}x{channels}:3");
            add(format!("width_conv_u8_c{channels}_{width}"), spec);
        }
        add(format!("width_filter_f32_{width}"), format!("matrix:f32:{width}x{width}:3"));
        add(format!("width_gaussian_u8_{width}"), format!("gaussian:u8:{width}x{width}:5"));
    }
    for offset in [1, 2, 3, 4, 8, 15] {
        let spec = format!("conv:u8:{SIDE}x{}:3:offset={offset}", SIDE - offset);
        add(format!("offset_conv_u8_{offset}"), spec);
    }
    for side in (0..6).map(|doublings| 256 << doublings) {
        for (series, kind, size) in [
            ("conv_u8_3x3", "conv:u8", "3"),
            ("conv_u8_9x9", "conv:u8", "9"),
            ("filter_f32_3x3", "matrix:f32", "3"),
            ("gaussian_u8_3", "gaussian:u8", "3"),
            ("pad_u8", "pad:u8", "4:pitched"),
        ] {
            add(format!("image_{series}_{side}"), format!("{kind}:{side}x{side}:{size}"));
        }
    }
    let case = |name, spec| Ok(Case { peer: "NPP", ..Case::spelt(name, spec)?.scaled() });
    let images = cases.iter().map(|(name, spec)| case(name, spec));
    images.chain(steps::cases()?.into_iter().chain(spreads::cases()?).map(Ok)).collect()
}

/// A line for each cliff among the rows that were measured.
pub fn find(rows: &[Row]) -> Vec<String> {
    let mut cliffs = Vec::new();
    for (smaller, larger) in rows.iter().zip(rows.iter().skip(1)) {
        let (Some((series, few)), Some((next_series, many))) = (taps(smaller), taps(larger)) else {
            continue;
        };
        let (ratio, names) = (larger.us / smaller.us, (&smaller.case, &larger.case));
        if series == next_series && 1.0 / ratio > 1.5 {
            cliffs.push(format!("{} costs {:.2}x {}", names.0, 1.0 / ratio, names.1));
        }
        if series == next_series && ratio * few / many > 2.0 {
            cliffs.push(format!("{} costs {:.2}x {} a tap", names.1, ratio * few / many, names.0));
        }
    }
    for Row { case, us, peer_us, .. } in rows {
        if let Some(peer_us) = peer_us.filter(|peer_us| *us > 1.05 * peer_us && *us > peer_us + 2.0)
        {
            cliffs.push(format!("{case} takes {us:.1} us, and NPP {peer_us:.1}"));
        }
    }
    cliffs.extend(steps::find(rows));
    cliffs.extend(spreads::find(rows));
    cliffs
}

/// For a row of the sweep over kernel sizes: its series, and its taps for each pixel.
fn taps(row: &Row) -> Option<(&str, f64)> {
    let (series, side) = row.case.strip_prefix("kernel_")?.rsplit_once('_')?;
    let side: f64 = side.parse().ok()?;
    let is_separable = series.starts_with("box") || series.starts_with("gaussian");
    Some((series, if is_separable { 2.0 * side } else { side * side }))
}
