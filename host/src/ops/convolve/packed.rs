//! Small images, which share a block.

use super::{
    request::Request,
    taps::{Factors, Taps, digit},
};
use crate::{
    ElementType, Method, Result, Stream,
    ops::image::{Job, Packs, Problem, Tiles, Work},
};
use selvedge_device::convolve::{
    Scale, WARP_TILE_WIDTH,
    kernels::convolve_packed,
    packed::{MAX_WORDS, Params, policy},
    policy::WARP_TILE_ROWS,
};
use selvedge_kernel::block::pack::QUAD;

/// `None` if tiles are better, which take so many `cycles` for a warp tile.
pub(super) fn launch(
    stream: &Stream,
    job: &Job<'_>,
    taps: &Taps,
    cycles: usize,
    Request { output, flipped, divisor, method, .. }: Request,
) -> Option<Result<()>> {
    let size @ [_, quads, width] = [taps.digits(), taps.size[0].div_ceil(QUAD), taps.size[1]];
    let (words, is_wide) = (size.iter().product(), taps.largest_sum() >= Scale::LIMIT_32);
    let problem = Problem::of_stencil(job, taps.size, [ElementType::U8, output]);

    let as_matrix = (method != Method::Separable && words <= MAX_WORDS && !is_wide).then(|| Work {
        gathers: true,
        plane_bytes: 1,
        row_slots: None,
        slots: policy::slots(words),
    });
    let may_factor =
        method != Method::Direct && taps.factors().is_some() && width + quads * QUAD <= MAX_WORDS;
    let as_factors = may_factor.then(|| Work {
        gathers: true,
        plane_bytes: 1,
        row_slots: Some(policy::row_slots(width)),
        slots: policy::column_slots(quads * QUAD, is_wide),
    });
    let window_rows = 1.0 + problem.halo[0] as f64 / problem.output_size[0] as f64;
    let slots = |work: &Work| work.slots + window_rows * work.row_slots.unwrap_or(0.0);
    let work = as_matrix.into_iter().chain(as_factors).min_by_key(|work| slots(work) as u64)?;

    let tiles = tiles(&problem, words, cycles);
    let Packs { phases, geometry, .. } =
        Packs::plan(&problem, work, tiles, stream.device().info())?;
    let factors = taps.factors().filter(|_| work.row_slots.is_some());
    let params = Params {
        phases,
        divisor,
        is_signed: output == ElementType::I16,
        is_separable: factors.is_some(),
        is_wide,
        size: size.map(|len| len as u32),
        words: match factors {
            Some(factors) => factor_words(factors, flipped),
            None => matrix_words(taps, flipped, size),
        },
    };
    let mut launch = stream.launch(&convolve_packed);
    launch.reads_raw(job.input);
    launch.writes_raw(job.output);
    // SAFETY: the job describes these views, of `u8` and of `output`. The packs are laid out for them,
    // for planes of bytes and for these taps.
    Some(unsafe { launch.run(geometry, &params) })
}

/// For taps whose matrix has so many `words`.
fn tiles(problem: &Problem, words: usize, cycles: usize) -> Tiles {
    let [all, reached] = [policy::TILE, [WARP_TILE_ROWS, WARP_TILE_WIDTH as usize]]
        .map(|tile| Tiles::covering(problem, tile, 0.0).count * (tile[0] * tile[1]) as f64);
    let sparse = policy::sparse_tile_slots(cycles, reached / all);
    Tiles::covering(problem, policy::TILE, policy::tile_slots(words, problem.channels).min(sparse))
}

fn factor_words(Factors { row, column, .. }: &Factors, flipped: bool) -> [u32; MAX_WORDS] {
    let mut words = [0; MAX_WORDS];
    for (start, factor) in [(0, row), (row.len(), column)] {
        for (i, &tap) in factor.iter().enumerate() {
            words[start + if flipped { factor.len() - 1 - i } else { i }] = tap as u32;
        }
    }
    words
}

fn matrix_words(
    taps: &Taps,
    flipped: bool,
    [digits, quads, width]: [usize; 3],
) -> [u32; MAX_WORDS] {
    let height = taps.size[0];
    let tap = |y: usize, x: usize| match flipped {
        _ if y >= height => 0,
        true => taps.at(height - 1 - y, width - 1 - x),
        false => taps.at(y, x),
    };
    let mut words = [0; MAX_WORDS];
    for (i, word) in words[..digits * quads * width].iter_mut().enumerate() {
        let (place, top) = (digits - 1 - i / (quads * width), i / width % quads * QUAD);
        let byte = |row: usize| digit(tap(top + row, i % width), place) as u8;
        *word = u32::from_le_bytes(std::array::from_fn(byte));
    }
    words
}
