//! A block's walk down its strip of the image, a chunk of rows at a time.
//!
//! ```text
//!   strip                shared memory
//!   +-----------+
//!   | chunk 0   |        input 0   <- chunk 2 arrives here, borders filled in,
//!   | chunk 1   |        input 1   -> while the warps turn chunk 1
//!   | chunk 2   |        staging   <- into results, which all threads then write out
//!   | ..        |
//! ```

use super::{
    common::Common,
    params::Params,
    pixel::Pixel,
    policy::{THREADS, WARPS},
    storage::{STAGING_PADDING, Storage},
};
use selvedge_kernel::{
    Shared, WARP,
    block::tile::{InputStrip, InputTile, OutputStrip, OutputTile, Tile},
    hint, thread, warp,
};

/// A chunk, as one thread sees it.
pub(super) struct Chunk {
    /// The first row of its input.
    pub input: Shared<u8>,
    /// The first row of its output.
    pub staging: Shared<u8>,
    /// How much of the output is wanted.
    pub rows: u32,
    pub width: u32,
    pub warp: u32,
    pub lane: u32,
}

/// Has `compute` stage each chunk of this block's strip, which is `full_width` elements wide.
///
/// Only the input under the windows of wanted outputs is loaded. What else a chunk holds meets only
/// zero taps, or outputs that are not written.
#[inline(always)]
pub(super) unsafe fn for_each_chunk<P: Pixel>(
    params: &Params,
    full_width: u32,
    common: Option<Common>,
    mut compute: impl FnMut(&Params, &Chunk),
) {
    let Some(strip) = params.schedule.locate() else { return };
    let Params { ref source, ref storage, pitch, chunk_rows, lag_rows, .. } = *params;
    let top = strip.top;
    if top >= params.extent[0] {
        return;
    }
    let left = i64::from(strip.across) * i64::from(full_width);
    let rows = (params.extent[0] - top).min(strip.rows.into()) as u32;
    let width = (params.extent[1] - left).min(full_width.into()) as u32;
    let size = size_of::<P>() as u32;
    // The shuffle shows the assembler that a warp's lanes agree on their warp. Turning them spreads the
    // idle warps of narrow strips over the multiprocessor's schedulers.
    let warp = warp::shuffle((thread::index() / WARP + strip.down) % WARPS, 0);

    let input_rows = rows + params.size[0] - 1;
    let tile = Tile {
        shared: storage.input_notes(),
        pitch,
        rows: input_rows,
        top: top - i64::from(params.rows_above),
        left: left * i64::from(size) - i64::from(params.bytes_left),
    };
    let bytes = width * size + (params.size[1] - 1) * source.pixel_bytes;
    let mut needed = params.first_tap..params.first_tap + bytes;
    if P::IS_FLOAT {
        // Stale bits, or those beside the image, could read as NaN. Even a zero tap passes that on.
        needed = needed.start & !15..needed.end.next_multiple_of(16);
        clear_inputs(storage);
    }
    let input = InputTile { source, image: source.images.image(strip.image), tile };
    let input = InputStrip::<P, THREADS>::new(input, needed);
    thread::sync_threads();
    let rows_from =
        |first: u32| first.min(input_rows)..(first + chunk_rows + params.halo_rows).min(input_rows);
    let mut buffers = [storage.first(), storage.second()];
    input.start(rows_from(0), buffers[0]);
    prefetch_bands(params);

    let (target, staging) = (&params.epilogue.target, storage.staging());
    let row_bytes = params.staging_pitch - STAGING_PADDING;
    let left = i64::from(strip.across) * i64::from(row_bytes);
    let tile =
        Tile { shared: storage.output_notes(), pitch: params.staging_pitch, rows, top, left };
    let output = OutputTile { target, image: target.images.image(strip.image), tile };
    let output = OutputStrip::<THREADS>::new(output, row_bytes);

    let (mut first, end) = (0, rows + lag_rows);
    loop {
        input.finish(rows_from(first), &mut buffers);
        let next = first + chunk_rows;
        if next < end {
            input.start(rows_from(next), buffers[0]);
        }
        // Pinned, so that what follows from them is worked out here: not in the innermost loops,
        // and not before this one, where it would hold registers all along.
        let (rows, width) = (hint::pin((end - first).min(chunk_rows)), hint::pin(width));
        let (warp, lane) = (hint::pin(warp), hint::pin(thread::index()) % WARP);
        let chunk = Chunk { input: buffers[1], staging, rows, width, warp, lane };
        match common {
            Some(common) => common.specialise(
                params,
                full_width,
                #[inline(always)]
                |params| compute(params, &chunk),
            ),
            None => compute(params, &chunk),
        }
        thread::sync_threads();
        output.store(first as i32 - lag_rows as i32, rows, staging);
        if next >= end {
            return;
        }
        first = next;
    }
}

#[inline(always)]
unsafe fn clear_inputs(storage: &Storage) {
    let mut at = storage.first().add(thread::index() * 16);
    while at.address() < storage.staging().address() {
        at.cast().store([0u32; 4]);
        at = at.add(THREADS * 16);
    }
}

/// They are first read after the first chunk has arrived, which would be a second wait for memory.
#[inline(always)]
unsafe fn prefetch_bands(params: &Params) {
    let line = params.row_bands.byte_offset(i64::from(thread::index()) * 128);
    if line.address() < params.taps.address() {
        hint::prefetch_l2(line);
    }
}
