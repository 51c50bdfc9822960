//! Small images, which share a block.

use super::taps::{Taps, digit};
use crate::{
    ElementType, Result, Stream,
    ops::image::{Job, Packs, Problem, Tiles, Work},
};
use selvedge_device::convolve::{
    Scale,
    kernels::convolve_packed,
    packed::{MAX_WORDS, Params, policy},
};
use selvedge_kernel::block::pack::QUAD;

/// `None` if tiles are better.
pub(super) fn launch(
    stream: &Stream,
    job: &Job<'_>,
    taps: &Taps,
    flipped: bool,
    divisor: Scale,
    output: ElementType,
) -> Option<Result<()>> {
    let size = [taps.digits(), taps.size[0].div_ceil(QUAD), taps.size[1]];
    let words = size.iter().product();
    if words > MAX_WORDS || taps.largest_sum() >= Scale::LIMIT_32 {
        return None;
    }
    let problem = Problem::of_stencil(job, taps.size, [ElementType::U8, output]);
    let work = Work { plane_bytes: 1, row_slots: None, slots: policy::slots(words) };
    let tiles =
        Tiles::covering(&problem, policy::TILE, policy::tile_slots(words, problem.channels));
    let Packs { layout, geometry } = Packs::plan(&problem, work, tiles, stream.device().info())?;

    let params = Params {
        packing: layout.packing,
        planes: layout.planes,
        cells: layout.cells,
        divisor,
        is_signed: output == ElementType::I16,
        size: size.map(|len| len as u32),
        words: param_words(taps, flipped, size),
    };
    let mut launch = stream.launch(&convolve_packed);
    launch.reads_raw(job.input);
    launch.writes_raw(job.output);
    // SAFETY: the job describes these views, of `u8` and of `output`. The packs are laid out for them,
    // for planes of bytes and for these taps.
    Some(unsafe { launch.run(geometry, &params) })
}

fn param_words(taps: &Taps, flipped: bool, [digits, quads, width]: [usize; 3]) -> [u32; MAX_WORDS] {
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
