//! Any taps, on a tile in shared memory. A barrier follows each phase.
//!
//! ```text
//!   planes, with a halo      column sums, a quad of        sums of each       outputs
//!   +-----------------+      rows to each 16 bytes         set and plane
//!   |   +---------+   |      +-----------------+           +---------+        a group to
//!   |   |         |   |  ->  |                 |     ->    |         |   ->   each thread
//!   |   +---------+   |      +-----------------+           +---------+
//!   +-----------------+                                         ^
//!            '------------- a matrix, a column at a time -------'
//! ```
//!
//! In each pass of the taps, a thread takes a *cell* of 32 sums.

mod params;
mod passes;

pub use params::{Area, Params, Set};

use super::{
    finish::{clear_totals, write_totals},
    group::Group,
    load::Fetched,
    pixel::Pixel,
    policy::TILE_GROUP as V,
    prefetch::Prefetch,
    stages::Stages,
};
use crate::{WARP, hint, math, thread, unroll, unroll::array};
use {params::share_out, passes::Tile};

/// # Safety
/// As [`Params`] says.
#[inline(always)]
pub unsafe fn run<F: Stages, const SUMS: usize>(params: &Params) {
    let Params { frame, tiles, origin, output, .. } = params;
    let (rest, across) = tiles[1].split(thread::block_x());
    let (image, down) = tiles[0].split(rest);
    let tile = Tile {
        params,
        offsets: frame.batch.get(image),
        top: origin[0] + down * output.rows,
        left: origin[1] + across * output.pitch(),
        planes: F::Planes::FORMAT.channels as u32,
        sets: F::SETS as u32,
    };
    let table = frame.storage.floats();
    share_out(params.table_len, |nth| {
        table.add(nth).store(params.table.add(nth.into()).load_readonly())
    });
    tile.load::<F, SUMS>();
    thread::sync_threads();

    for nth in 0..hint::pin(F::SETS as u32) {
        hint::keep_rolled();
        let set = Set::load(table, nth);
        if set.is_matrix {
            tile.apply_matrix(&set, tile.sums(nth));
        } else {
            tile.down_columns(&set);
            thread::sync_threads();
            tile.along_rows(&set, tile.sums(nth));
        }
        thread::sync_threads();
    }

    clear_totals::<F>(frame);
    tile.finish::<F, SUMS>();
    let (nth, warps) = (down * tiles[1].get() + across, thread::block_size() / WARP);
    write_totals::<F>(frame, image, nth * warps + thread::index() / WARP);
}

impl Tile<'_> {
    #[inline(always)]
    unsafe fn load<F: Stages, const SUMS: usize>(&self) {
        let Params { frame, input, reach, .. } = self.params;
        let [top, left] = [self.top as i32 - reach[0] as i32, self.left as i32 - reach[1] as i32];
        input.share_out(
            #[inline(always)]
            |column, mut row| {
                let mut group = Group::<V>::new::<F>(
                    frame,
                    &self.offsets,
                    [top + row as i32, left + column as i32],
                    [0, input.pitch() as i32],
                );
                let (mut fetched, mut ahead) = (Fetched::default(), row + input.parts);
                group.fetch::<F>(&mut fetched);
                let mut prefetch = Prefetch::new::<F, V>(&group, u32::MAX);
                while ahead < input.rows {
                    hint::keep_rolled();
                    prefetch.next::<F>(input.parts);
                    ahead += input.parts;
                }
                while row < input.rows {
                    hint::keep_rolled();
                    let inputs = group.order::<F>(fetched);
                    group.move_down::<F>(input.parts);
                    if row + input.parts < input.rows {
                        group.fetch::<F>(&mut fetched);
                    }
                    let planes = group.planes::<F, SUMS>(&inputs, math::cast);
                    unroll!(SUMS, |plane| if plane < F::Planes::FORMAT.channels {
                        self.plane(plane as u32)
                            .add(row * input.pitch() + column)
                            .cast()
                            .store(planes[plane]);
                    });
                    row += input.parts;
                }
            },
        );
    }

    #[inline(always)]
    unsafe fn finish<F: Stages, const SUMS: usize>(&self) {
        let Params { frame, output, .. } = self.params;
        let rows = output.rows.min(frame.region[0][1] - self.top);
        output.share_out(
            #[inline(always)]
            |column, mut row| {
                let corner = [self.top + row, self.left + column].map(|place| place as i32);
                let (mut group, mut fetched) = (
                    Group::<V>::new::<F>(frame, &self.offsets, corner, [0; 2]),
                    Fetched::default(),
                );
                while (row < rows) & (group.kept != 0) {
                    hint::keep_rolled();
                    group.fetch::<F>(&mut fetched);
                    let mut sums = array(
                        #[inline(always)]
                        |nth| {
                            let plane = self
                                .sums(nth as u32 / self.planes)
                                .add(nth as u32 % self.planes * output.floats());
                            plane.add(row * output.pitch() + column).cast().load()
                        },
                    );
                    frame.scale(&mut sums);
                    group.finish::<F, SUMS>(&group.order::<F>(fetched), sums);
                    group.move_down::<F>(output.parts);
                    row += output.parts;
                }
            },
        );
    }
}
