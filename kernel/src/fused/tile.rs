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
//! The passes of the taps know nothing of the closures: a plane is a plane. In each, a thread takes a
//! *cell* of 32 sums.

use super::{
    finish::{clear_totals, write_totals},
    frame::Frame,
    group::Group,
    load::Fetched,
    pixel::Pixel,
    policy::TILE_GROUP as V,
    prefetch::Prefetch,
    stages::{Stages, VIEWS},
};
use crate::{
    Global, Shared, WARP,
    block::tile::slide::{Quad, Slide, Sums, spread, store_transposed},
    hint, math,
    offsets::Divisor,
    thread, unroll,
    unroll::array,
};

/// A launch is sound if the frame's conditions hold, the grid has a block for each tile of each image, the
/// tiles cover the region, and each set's taps lie within the halo. The arrays are aligned to 16, lie in the
/// storage's floats, and lie apart, but the last set's sums may take the place of the planes if it has factors.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Params {
    /// The images.
    pub frame: Frame,
    /// The tiles down an image, and across it.
    pub tiles: [Divisor; 2],
    /// The row and the column of the first tile. The column is a multiple of 4.
    pub origin: [u32; 2],
    /// The rows of halo above a tile, and the columns to its left, which are a multiple of 4.
    pub reach: [u32; 2],
    /// A tile's groups of 8 rows, and of 8 columns.
    pub cells: [Divisor; 2],
    /// The tile of planes.
    pub input: Area,
    /// The tile of sums.
    pub output: Area,
    /// A [`Set`] for each, and then their taps. One more float follows those.
    pub table: Global<f32>,
    /// The floats of that table, which is copied to the start of the storage's.
    pub table_len: u32,
    /// Where the arrays start among those: the planes, the column sums, and the sums of the first set.
    pub arrays: [u32; 3],
    /// Where the sums of the last set do.
    pub last_sums: u32,
}

/// One plane of a tile, which is dense.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// Its rows.
    pub rows: u32,
    /// The groups in one.
    pub groups: Divisor,
    /// The threads that share a column of groups.
    pub parts: u32,
}

/// A set of taps, as the table has it.
#[derive(Clone, Copy, Debug)]
pub struct Set {
    /// Its height and width.
    pub size: [u32; 2],
    /// Where its first tap lies in the tile of planes, for the tile's first output.
    pub corner: [u32; 2],
    /// Where its taps start in the table: the column's and then the row's, or the columns of a matrix.
    pub first: u32,
    /// Whether it is a matrix.
    pub is_matrix: bool,
}

impl Set {
    /// Those that it takes in the table.
    pub const WORDS: usize = 8;

    /// As it lies there.
    pub fn to_words(self) -> [u32; Self::WORDS] {
        let Self { size: [height, width], corner: [top, left], first, is_matrix } = self;
        [height, width, top, left, first, is_matrix.into(), 0, 0]
    }

    #[inline(always)]
    unsafe fn load(table: Shared<f32>, nth: u32) -> Self {
        let from = table.add(nth * Self::WORDS as u32).cast::<[u32; 4]>();
        let ([height, width, top, left], [first, is_matrix, ..]) =
            (from.load(), from.add(1).load());
        Self { size: [height, width], corner: [top, left], first, is_matrix: is_matrix != 0 }
    }
}

impl Area {
    /// The floats from one row to the next.
    #[inline(always)]
    pub fn pitch(&self) -> u32 {
        V as u32 * self.groups.get()
    }

    /// Those of a plane.
    #[inline(always)]
    pub fn floats(&self) -> u32 {
        self.rows * self.pitch()
    }

    /// The floats from one quad of rows to the next, once it is transposed.
    #[inline(always)]
    pub fn transposed_pitch(&self) -> u32 {
        4 * spread(self.pitch())
    }

    /// Visits this thread's columns of groups, each with the first of its rows there.
    #[inline(always)]
    fn share_out(&self, mut visit: impl FnMut(u32, u32)) {
        share_out(
            self.groups.get() * self.parts,
            #[inline(always)]
            |nth| {
                let (row, group) = self.groups.split(nth);
                visit(V as u32 * group, row);
            },
        );
    }
}

#[inline(always)]
fn share_out(count: u32, mut visit: impl FnMut(u32)) {
    let mut nth = thread::index();
    while nth < count {
        hint::keep_rolled();
        visit(nth);
        nth += thread::block_size();
    }
}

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

/// A block's tile.
struct Tile<'a> {
    params: &'a Params,
    /// Those of its image.
    offsets: [i64; VIEWS],
    /// Its first output.
    top: u32,
    left: u32,
    planes: u32,
    sets: u32,
}

impl Tile<'_> {
    #[inline(always)]
    fn floats(&self, first: u32) -> Shared<f32> {
        self.params.frame.storage.floats().add(first)
    }

    #[inline(always)]
    fn plane(&self, nth: u32) -> Shared<f32> {
        self.floats(self.params.arrays[0] + nth * self.params.input.floats())
    }

    /// The column sums of a quad of rows.
    #[inline(always)]
    fn column_sums(&self, plane: u32, quad: u32) -> Shared<Quad> {
        let Params { input, output, arrays, .. } = self.params;
        self.floats(arrays[1] + (plane * (output.rows / 4) + quad) * input.transposed_pitch())
            .cast()
    }

    /// Those of a set's first plane.
    #[inline(always)]
    fn sums(&self, set: u32) -> Shared<f32> {
        let Params { output, arrays, last_sums, .. } = self.params;
        let own = arrays[2] + set * self.planes * output.floats();
        self.floats(if set + 1 == self.sets { *last_sums } else { own })
    }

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

    /// A cell is 8 rows of 4 columns.
    #[inline(always)]
    unsafe fn down_columns(&self, set: &Set) {
        let Params { input, output, cells, .. } = self.params;
        let reached = set.corner[1] / 4..(set.corner[1] + output.pitch() + set.size[1] + 2) / 4;
        share_out(
            self.planes * cells[0].get() * input.groups.get(),
            #[inline(always)]
            |cell| {
                let (rest, quad) = input.groups.split(cell);
                let (plane, rows) = cells[0].split(rest);
                if reached.contains(&quad) {
                    let first = self
                        .plane(plane)
                        .add((set.corner[0] + 8 * rows) * input.pitch() + 4 * quad);
                    let mut sums = Sums::default();
                    let quads = [first.address(), 4 * input.pitch()];
                    self.slide(
                        &mut sums,
                        quads,
                        |at| Shared::at(at).load(),
                        [set.first, set.size[0]],
                    );
                    let to = self.column_sums(plane, 2 * rows).add(spread(4 * quad));
                    store_transposed(&sums, to, 4 * input.transposed_pitch());
                }
            },
        );
    }

    /// A cell is 4 rows of 8 columns.
    #[inline(always)]
    unsafe fn along_rows(&self, set: &Set, to: Shared<f32>) {
        let Params { output, cells, .. } = self.params;
        share_out(
            self.planes * 2 * cells[0].get() * cells[1].get(),
            #[inline(always)]
            |cell| {
                // The quads of rows count on through the planes, here as in both arrays.
                let (quad, columns) = cells[1].split(cell);
                let (row, mut sums) = (self.column_sums(0, quad), Sums::default());
                let (quads, taps) =
                    ([set.corner[1] + 8 * columns, 1], [set.first + set.size[0], set.size[1]]);
                self.slide(&mut sums, quads, |column| row.add(spread(column)).load(), taps);
                let to = to.add(4 * quad * output.pitch() + 8 * columns);
                unroll!(4, |row| unroll!(2, |half| {
                    let quad: Quad = array(|column| sums[4 * half + column][row]);
                    to.add(row as u32 * output.pitch() + 4 * half as u32).cast().store(quad);
                }));
            },
        );
    }

    /// A cell is 8 rows of 4 columns that lie a quarter of the tile apart. They are read one at a time,
    /// since most columns of taps are not aligned, and so lanes must read neighbours.
    #[inline(always)]
    unsafe fn apply_matrix(&self, set: &Set, to: Shared<f32>) {
        let Params { input, output, cells, .. } = self.params;
        let ([height, width], apart) = (set.size, output.groups.get());
        share_out(
            self.planes * cells[0].get() * apart,
            #[inline(always)]
            |cell| {
                let (rest, column) = output.groups.split(cell);
                let (plane, rows) = cells[0].split(rest);
                let corner = (set.corner[0] + 8 * rows) * input.pitch() + set.corner[1] + column;
                let mut sums = Sums::default();
                for x in 0..width {
                    hint::keep_rolled();
                    self.slide(
                        &mut sums,
                        [self.plane(plane).add(corner + x).address(), 4 * input.pitch()],
                        #[inline(always)]
                        |at| array(|lane| Shared::at(at).add(lane as u32 * apart).load()),
                        [set.first + x * height, height],
                    );
                }
                let to = to.add(8 * rest * output.pitch() + column);
                unroll!(8, |row| unroll!(4, |lane| {
                    to.add(row as u32 * output.pitch() + lane as u32 * apart)
                        .store(sums[row][lane]);
                }));
            },
        );
    }

    /// Applies `count` taps from place `first` of the table.
    #[inline(always)]
    unsafe fn slide(
        &self,
        sums: &mut Sums,
        quads: [u32; 2],
        quad: impl Fn(u32) -> Quad,
        [first, count]: [u32; 2],
    ) {
        Slide::new(count, 1).run(
            sums,
            (quads, quad),
            ([self.floats(first).address(), 4], |tap| [tap.load(); 4]),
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
