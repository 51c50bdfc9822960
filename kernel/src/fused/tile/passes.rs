//! A tile's arrays, and the passes of the taps between them. A plane is a plane here, whatever the closures.

use super::{
    super::stages::VIEWS,
    params::{Params, Set, share_out},
};
use crate::{
    Shared,
    block::tile::slide::{Quad, Slide, Sums, spread, store_transposed},
    hint, unroll,
    unroll::array,
};

/// A block's tile.
pub(super) struct Tile<'a> {
    pub params: &'a Params,
    /// Those of its image.
    pub offsets: [i64; VIEWS],
    /// Its first output.
    pub top: u32,
    pub left: u32,
    pub planes: u32,
    pub sets: u32,
}

impl Tile<'_> {
    #[inline(always)]
    pub(super) fn floats(&self, first: u32) -> Shared<f32> {
        self.params.frame.storage.floats().add(first)
    }

    #[inline(always)]
    pub(super) fn plane(&self, nth: u32) -> Shared<f32> {
        self.floats(self.params.arrays[0] + nth * self.params.input.floats())
    }

    /// The column sums of a quad of rows.
    #[inline(always)]
    pub(super) fn column_sums(&self, plane: u32, quad: u32) -> Shared<Quad> {
        let Params { input, output, arrays, .. } = self.params;
        self.floats(arrays[1] + (plane * (output.rows / 4) + quad) * input.transposed_pitch())
            .cast()
    }

    /// Those of a set's first plane.
    #[inline(always)]
    pub(super) fn sums(&self, set: u32) -> Shared<f32> {
        let Params { output, arrays, last_sums, .. } = self.params;
        let own = arrays[2] + set * self.planes * output.floats();
        self.floats(if set + 1 == self.sets { *last_sums } else { own })
    }

    /// A cell is 8 rows of 4 columns.
    #[inline(always)]
    pub(super) unsafe fn down_columns(&self, set: &Set) {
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
    pub(super) unsafe fn along_rows(&self, set: &Set, to: Shared<f32>) {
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
    pub(super) unsafe fn apply_matrix(&self, set: &Set, to: Shared<f32>) {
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
}
