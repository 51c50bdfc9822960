//! A sweep over kernel sizes, widths, offsets and image sizes, and the cliffs that it finds.

use crate::{
    cases::{Case, scaled},
    report::Row,
    work::{Convolve, Filter, Pad, Taps, Work},
};
use selvedge::ElementType::{F32, U8};

const SIDE: usize = scaled(4096, 40);

/// A name, the step between kernel sizes, and the work at one size.
type Series<'a> = (&'a str, usize, &'a dyn Fn(usize) -> Work);

pub fn cases() -> Vec<Case> {
    let convolve = |kernel, taps| Convolve::square(SIDE, kernel, taps);
    let filter = |element, side, kernel, is_gaussian| {
        Work::Filter(Filter { element, side, kernel, is_gaussian })
    };
    let by_kernel: [Series; 5] = [
        ("conv_u8", 1, &|kernel| Work::Convolve(convolve(kernel, Taps::Small))),
        ("box_u8", 1, &|kernel| Work::Convolve(convolve(kernel, Taps::Ones))),
        ("filter_f32", 1, &|kernel| filter(F32, SIDE, kernel, false)),
        ("gaussian_u8", 2, &|kernel| filter(U8, SIDE, kernel, true)),
        ("gaussian_f32", 2, &|kernel| filter(F32, SIDE, kernel, true)),
    ];
    let mut cases = Vec::new();
    for (series, step, work) in by_kernel {
        let sizes = (1..=31).step_by(step);
        cases.extend(sizes.map(|kernel| (format!("kernel_{series}_{kernel}"), work(kernel))));
    }

    let small = convolve(3, Taps::Small);
    for width in [SIDE - 7, SIDE - 4, SIDE - 2, SIDE - 1, SIDE + 1] {
        for channels in [1, 3, 4] {
            let work = Work::Convolve(Convolve { size: [SIDE, width], channels, ..small });
            cases.push((format!("width_conv_u8_c{channels}_{width}"), work));
        }
        cases.push((format!("width_filter_f32_{width}"), filter(F32, width, 3, false)));
        cases.push((format!("width_gaussian_u8_{width}"), filter(U8, width, 5, true)));
    }
    for offset in [1, 2, 3, 4, 8, 15] {
        let work = Work::Convolve(Convolve { size: [SIDE, SIDE - offset], offset, ..small });
        cases.push((format!("offset_conv_u8_{offset}"), work));
    }
    for side in (0..6).map(|doublings| scaled(256, 2) << doublings) {
        let convolve = |kernel| Work::Convolve(Convolve::square(side, kernel, Taps::Small));
        let works = [
            ("conv_u8_3x3", convolve(3)),
            ("conv_u8_9x9", convolve(9)),
            ("filter_f32_3x3", filter(F32, side, 3, false)),
            ("gaussian_u8_3", filter(U8, side, 3, true)),
            ("pad_u8", Work::Pad(Pad { side, width: 4 })),
        ];
        cases.extend(works.map(|(series, work)| (format!("image_{series}_{side}"), work)));
    }
    cases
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
    cliffs
}

/// For a row of the sweep over kernel sizes: its series, and its taps for each pixel.
fn taps(row: &Row) -> Option<(&str, f64)> {
    let (series, side) = row.case.strip_prefix("kernel_")?.rsplit_once('_')?;
    let side: f64 = side.parse().ok()?;
    let is_separable = series.starts_with("box") || series.starts_with("gaussian");
    Some((series, if is_separable { 2.0 * side } else { side * side }))
}
