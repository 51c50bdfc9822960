//! The launches of a conversion: in tiles if it transposes, else in aligned quads, else in tiles or
//! singly.

use crate::{
    Launch, Result, Stream,
    ops::copy::tiles::Matrices,
    tensor::{Joint, RawSpan, RawView},
};
use selvedge_device::{
    convert::{
        Operand, Params, QUAD, TiledParams,
        policy::{GROUPS, THREADS},
    },
    copy::policy::SHORTEST_ROW,
};
use selvedge_kernel::{
    Geometry, Global, Kernel,
    offsets::{LAUNCH_POSITIONS, OffsetCalculator},
};
use std::ops::Range;

/// `to = factors[0] * from + factors[1] * to`, or a cast, with the kernels that can do it.
pub(super) struct Conversion<'a> {
    pub from: RawView<'a>,
    pub to: RawSpan<'a>,
    pub factors: [f64; 2],
    pub singles: &'static Kernel<Params>,
    pub quads: &'static Kernel<Params>,
    /// Absent if `from` is `to`, since a tile reads more than its block writes.
    pub tiles: Option<&'static Kernel<TiledParams>>,
}

impl<'a> Conversion<'a> {
    pub fn run(&self, stream: &'a Stream) -> Result<()> {
        if self.to.layout.is_empty() {
            return Ok(());
        }
        let joint = Joint::new([&self.from, &self.to], self.to.layout.rank());
        joint.for_each_part(LAUNCH_POSITIONS, &mut |part| self.run_part(stream, part))
    }

    fn run_part(&self, stream: &'a Stream, part: Joint<2>) -> Result<()> {
        let (mut rows, sizes) = (part, self.sizes());
        let (len, steps) = if rows.axes().is_empty() { (1, [0; 2]) } else { rows.remove(0) };
        let takes_quads = |view: usize| {
            steps[view] == 0
                || steps[view] == sizes[view] as i64
                    && rows.alignment(view, 0) >= (QUAD * sizes[view]).min(16)
        };
        let in_quads = if takes_quads(0) && takes_quads(1) { len / QUAD * QUAD } else { 0 };
        if let Some(kernel) = self.tiles
            && let Some(matrices) = self.matrices(part)
            && (in_quads == 0 || matrices.transposes())
        {
            return self.run_tiles(stream, kernel, &matrices);
        }
        self.run_groups(stream, (self.quads, QUAD), &rows, steps, 0..in_quads)?;
        self.run_groups(stream, (self.singles, 1), &rows, steps, in_quads..len)
    }

    fn sizes(&self) -> [usize; 2] {
        [self.from.element.size(), self.to.element.size()]
    }

    /// A short run that is dense in both views, such as a pixel, is one cell.
    fn matrices(&self, mut part: Joint<2>) -> Option<Matrices> {
        let (sizes, &(len, steps)) = (self.sizes(), part.axes().first()?);
        let is_cell =
            steps == sizes.map(|size| size as i64) && len * sizes[0].max(sizes[1]) < SHORTEST_ROW;
        let cell_units = if is_cell { part.remove(0).0 } else { 1 };
        Matrices::for_tiles(part, cell_units, sizes)
    }

    fn launch<P>(&self, stream: &'a Stream, kernel: &'static Kernel<P>) -> Launch<'a, P> {
        let mut launch = stream.launch(kernel);
        launch.reads_raw(self.from);
        if self.factors[1] == 0.0 {
            launch.writes_raw(self.to)
        } else {
            launch.updates_raw(self.to)
        };
        launch
    }

    fn run_tiles(
        &self,
        stream: &'a Stream,
        kernel: &'static Kernel<TiledParams>,
        matrices: &Matrices,
    ) -> Result<()> {
        let (geometry, tiles) = matrices.launch();
        let params = TiledParams {
            tiles,
            from: Operand::new(tiles.from, self.from.element, false),
            to: Operand::new(tiles.to, self.to.element, false),
            factors_f64: self.factors,
            factors_f32: self.factors.map(|factor| factor as f32),
        };
        // SAFETY: the tiles write each position once, and read only vectors that hold an element of
        // the source, which shares none with the destination.
        unsafe { self.launch(stream, kernel).run(geometry, &params) }
    }

    /// Takes some `columns` of the rows, whose elements lie `steps` apart, `group` at a time.
    fn run_groups(
        &self,
        stream: &'a Stream,
        (kernel, group): (&'static Kernel<Params>, usize),
        rows: &Joint<2>,
        steps: [i64; 2],
        columns: Range<usize>,
    ) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        let types = [self.from.element, self.to.element];
        let [from, to] = [0, 1].map(|view| {
            let address =
                rows.addresses[view].wrapping_add_signed(columns.start as i64 * steps[view]);
            Operand::new(Global::at(address), types[view], steps[view] == 0)
        });
        let groups = columns.len() / group;
        let fastest = (groups, steps.map(|step| step * group as i64));
        let params = Params {
            from,
            to,
            offsets: OffsetCalculator::new(
                [fastest].into_iter().chain(rows.axes().iter().copied()),
            ),
            count: (groups * rows.len()) as u32,
            factors_f64: self.factors,
            factors_f32: self.factors.map(|factor| factor as f32),
        };
        let blocks = params.count.div_ceil(THREADS * GROUPS as u32);
        // SAFETY: the groups are aligned elements of the views, and each is written once.
        unsafe { self.launch(stream, kernel).run(Geometry::new([blocks, 1, 1], THREADS), &params) }
    }
}
