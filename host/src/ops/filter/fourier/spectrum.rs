//! The table that the kernel reads: twiddles, and the transform of the taps. Both are worked out in
//! `f64` and rounded once.

use super::super::taps::{Taps, turned};
use selvedge_device::filter::fourier::{TWIDDLE_ROWS, policy::THREADS};
use std::f64::consts::PI;

type Complex = [f64; 2];

/// For tiles of `size`. It also gives the points at which the spectra for columns and for rows start.
pub(super) fn table(taps: &Taps, size: [u32; 2], flipped: bool) -> (Vec<u8>, [u64; 2]) {
    let [height, width] = size.map(|len| len as usize);
    let turned = |taps: &[f32], scale: f32| {
        Vec::from_iter(turned(taps, flipped).map(|tap| f64::from(tap) * f64::from(scale)))
    };
    let line = |taps: &[f32], scale, len| spectrum(&turned(taps, scale), taps.len(), [1, len]);
    let [vertical, horizontal] = match taps {
        Taps::Matrix { taps, width: columns } => {
            [spectrum(&turned(taps, 1.0), *columns, [height, width]), Vec::new()]
        }
        Taps::Factors { row, column } => match (&row[..], &column[..]) {
            (_, &[scale]) => [Vec::new(), line(row, scale, width)],
            (&[scale], _) => [line(column, scale, height), Vec::new()],
            _ => [line(column, 1.0, height), line(row, 1.0, width)],
        },
    };
    let twiddles = twiddles();
    let starts = [twiddles.len(), twiddles.len() + vertical.len()].map(|start| start as u64);
    let points = twiddles.into_iter().chain(vertical).chain(horizontal);
    let points = Vec::from_iter(points.map(|[re, im]| [re as f32, im as f32]));
    (bytemuck::cast_slice(&points).to_vec(), starts)
}

/// Of the butterflies under the bits `above`, as the kernel's `transform.rs` defines it.
fn twiddle(above: usize) -> Complex {
    let (sin, cos) = (-PI * f64::from((above as u32).reverse_bits()) / 2f64.powi(32)).sin_cos();
    [cos, sin]
}

fn twiddles() -> Vec<Complex> {
    let row = |row: usize| {
        let (level, group) =
            row.checked_ilog2().map_or((0, 0), |log| (log + 1, 2 * (row - (1 << log))));
        (0..THREADS as usize).map(move |above| twiddle((above << level) + group))
    };
    (0..TWIDDLE_ROWS).flat_map(row).collect()
}

/// The transform of rows of `columns` taps in the corner of a tile, over the count of its points.
fn spectrum(taps: &[f64], columns: usize, [height, width]: [usize; 2]) -> Vec<Complex> {
    let mut tile = vec![[0.0; 2]; height * width];
    let twiddles = Vec::from_iter((0..height.max(width) / 2).map(twiddle));
    for (row, taps) in tile.chunks_mut(width).zip(taps.chunks(columns)) {
        for (point, tap) in row.iter_mut().zip(taps) {
            point[0] = tap / (height * width) as f64;
        }
        transform(row, 1, &twiddles);
    }
    transform(&mut tile, width, &twiddles);
    let reversed =
        |index: usize, len: usize| index.reverse_bits().unbounded_shr(usize::BITS - len.ilog2());
    (0..tile.len())
        .map(|at| tile[reversed(at / width, height) * width + reversed(at % width, width)])
        .collect()
}

/// Down the columns of rows of `width` points. It leaves the frequencies' bits reversed.
fn transform(points: &mut [Complex], width: usize, twiddles: &[Complex]) {
    let mut len = points.len();
    while len > width {
        for (group, &[cos, sin]) in points.chunks_mut(len).zip(twiddles) {
            let (first, second) = group.split_at_mut(len / 2);
            for (a, b) in first.iter_mut().zip(second) {
                let [re, im] = [cos * b[0] - sin * b[1], cos * b[1] + sin * b[0]];
                (*a, *b) = ([a[0] + re, a[1] + im], [a[0] - re, a[1] - im]);
            }
        }
        len /= 2;
    }
}
