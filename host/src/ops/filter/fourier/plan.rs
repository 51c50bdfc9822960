//! The size of the tiles, the passes over them, and how many go through scratch at once.

use super::{super::taps::Taps, cost};
use crate::{
    DeviceInfo, ElementType,
    ops::{
        image::Job,
        variant::{self, Variant},
    },
};
use selvedge_device::filter::fourier::{
    Complex,
    Domain::{self, Frequency, Input, Output},
    Lines::{self, Columns, Rows},
    Memory, Pass, Tiles,
    policy::{BLOCK_POINTS, MATRIX_SIDE, SCRATCH_BYTES, THREAD_POINTS, longest_side},
};

/// The most blocks along a grid's z.
const MAX_LAYERS: u64 = 65_535;

/// Overrules the Fourier method's plan, for a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FourierVariant {
    /// The height and width of a tile. A call whose taps allow no such tile takes the planner's.
    pub size: [u32; 2],
    /// Whether factors take their column pass first.
    pub columns_first: bool,
    /// A tighter limit on scratch, except that one pair of tiles is always allowed.
    pub scratch_bytes: usize,
}

impl Variant for FourierVariant {}

/// Which passes take the taps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Matrix,
    /// Factors, in either order. The first pass also goes over the second's halo.
    RowsFirst,
    ColumnsFirst,
    Row,
    Column,
}

impl Form {
    fn all_for(taps: &Taps) -> &'static [Self] {
        match taps.size() {
            [1, _] => &[Self::Row],
            [_, 1] => &[Self::Column],
            _ if taps.factors().is_some() => &[Self::RowsFirst, Self::ColumnsFirst],
            _ => &[Self::Matrix],
        }
    }

    /// For each pass: its lines, what they hold before and after, and what the other axis holds.
    fn passes(self) -> &'static [(Lines, [Domain; 3])] {
        match self {
            Self::Matrix => &[
                (Rows, [Input, Frequency, Input]),
                (Columns, [Input, Output, Frequency]),
                (Rows, [Frequency, Output, Output]),
            ],
            Self::RowsFirst => {
                &[(Rows, [Input, Output, Input]), (Columns, [Input, Output, Output])]
            }
            Self::ColumnsFirst => {
                &[(Columns, [Input, Output, Input]), (Rows, [Input, Output, Output])]
            }
            Self::Row => &[(Rows, [Input, Output, Input])],
            Self::Column => &[(Columns, [Input, Output, Input])],
        }
    }

    /// The tiles that could take `taps`, each with the axis along which two make a pair.
    fn tiles(self, taps: [u32; 2]) -> impl Iterator<Item = ([u32; 2], usize)> {
        let sides = move |taps: u32| {
            let least = taps.next_power_of_two().max(THREAD_POINTS as u32);
            let most = if self == Self::Matrix { MATRIX_SIDE } else { BLOCK_POINTS };
            let most = most.min(longest_side(taps));
            (if taps == 1 { 0 } else { least.ilog2() }..=most.ilog2()).map(|bits| 1 << bits)
        };
        let sizes = sides(taps[0]).flat_map(move |y| sides(taps[1]).map(move |x| [y, x]));
        let suits = move |&[y, x]: &[u32; 2]| match self {
            Self::Matrix | Self::RowsFirst | Self::ColumnsFirst => y * x >= BLOCK_POINTS,
            Self::Row => y * x == BLOCK_POINTS && x >= THREAD_POINTS as u32,
            Self::Column => y * x == BLOCK_POINTS,
        };
        sizes.filter(suits).flat_map(|size| [(size, 1), (size, 0)])
    }
}

pub(in super::super) struct Plan {
    pub tiles: Tiles,
    /// The rows and columns of scratch for a pair of tiles.
    pub scratch: [u32; 2],
    /// What it is expected to take, in microseconds.
    pub time: f64,
    form: Form,
    /// The pairs of tiles in all, and the most in a *chunk*, which goes through scratch together.
    pairs: u64,
    chunk: u64,
}

impl Plan {
    /// The one that is expected to be fastest.
    pub fn new(taps: &Taps, job: &Job<'_>, output: ElementType, device: &DeviceInfo) -> Self {
        let size = taps.size().map(|len| len as u32);
        let forced = variant::forced::<FourierVariant>();
        let bytes = forced.map_or(SCRATCH_BYTES, |forced| forced.scratch_bytes);
        let plans = Form::all_for(taps).iter().flat_map(|&form| {
            form.tiles(size).map(move |(tile, axis)| {
                let plan = Self::with(form, cut(job, output, size, tile, axis), job, bytes);
                Self { time: plan.expected_time(device), ..plan }
            })
        });
        let departures = |plan: &Self| {
            let columns_first = plan.form == Form::ColumnsFirst;
            forced.map(|forced| {
                [forced.size != plan.tiles.size, forced.columns_first != columns_first]
            })
        };
        plans
            .filter(|plan| plan.scratch_bytes() <= SCRATCH_BYTES)
            .min_by(|a, b| departures(a).cmp(&departures(b)).then(a.time.total_cmp(&b.time)))
            .expect("the least tile for any taps fits in scratch")
    }

    fn with(form: Form, tiles: Tiles, job: &Job<'_>, scratch_bytes: usize) -> Self {
        let Tiles { size, step, halo, .. } = tiles;
        // Its rows are whole cache lines.
        let scratch = match form {
            Form::Matrix => size,
            Form::RowsFirst => [step[0] + halo[0], step[1].next_multiple_of(16)],
            Form::ColumnsFirst => [step[0], (step[1] + halo[1]).next_multiple_of(16)],
            Form::Row | Form::Column => [0; 2],
        };
        let channels = u64::from(tiles.channels);
        let pairs = job.batch[0] * job.batch[1] * tiles.count[0] * tiles.count[1] * channels;
        let room = scratch_bytes.checked_div(bytes(scratch)).map_or(u64::MAX, |pairs| pairs as u64);
        // A pixel's channels go together if they can, so that its bytes are fetched only once.
        let together = if room < channels { 1 } else { channels };
        let (groups, most) = (pairs / together, (room / together).clamp(1, MAX_LAYERS));
        let chunk = groups.div_ceil(groups.div_ceil(most)) * together;
        Self { tiles, scratch, time: 0.0, form, pairs, chunk }
    }

    fn expected_time(&self, device: &DeviceInfo) -> f64 {
        let Tiles { start, end, count, step, partner, .. } = self.tiles;
        // The last tile along an axis has fewer lines.
        let last = [0, 1].map(|axis| {
            let before = (count[axis] - 1) * u64::from(step[axis] + partner[axis]);
            ((end[axis] - start[axis]) as u64 - before).min(step[axis].into()) as u32
        });
        let time = |pass: Pass| {
            let tiles = pass.orient(count)[1] as f64;
            let blocks = f64::from(self.blocks(&pass)) * (tiles - 1.0)
                + f64::from(self.blocks_for(&pass, last));
            let launches = self.pairs.div_ceil(self.chunk);
            cost::of_pass(&pass, blocks / tiles * self.pairs as f64, launches, device)
        };
        self.passes().map(time).sum()
    }

    pub fn passes(&self) -> impl Iterator<Item = Pass> {
        let passes = self.form.passes();
        passes.iter().enumerate().map(move |(number, &(lines, [from, to, across]))| {
            let len = self.tiles.size[usize::from(lines == Rows)];
            let memory = |is_end| if is_end { Memory::Image } else { Memory::Scratch };
            Pass {
                rank_bits: (len / THREAD_POINTS as u32).ilog2(),
                stride_bits: if lines == Columns { (BLOCK_POINTS / len).ilog2() } else { 0 },
                from,
                to,
                across,
                lines,
                reads: memory(number == 0),
                writes: memory(number == passes.len() - 1),
            }
        })
    }

    /// Each chunk's first pair, and its grid's x and z.
    pub fn chunks(&self) -> impl Iterator<Item = (u64, [u32; 2])> {
        let (pairs, chunk, channels) = (self.pairs, self.chunk, u64::from(self.tiles.channels));
        let together = if chunk.is_multiple_of(channels) { channels } else { 1 };
        (0..pairs).step_by(chunk as usize).map(move |first| {
            (first, [together, chunk.min(pairs - first) / together].map(|len| len as u32))
        })
    }

    /// The blocks that take a whole tile.
    pub fn blocks(&self, pass: &Pass) -> u32 {
        self.blocks_for(pass, self.tiles.step)
    }

    fn blocks_for(&self, pass: &Pass, outputs: [u32; 2]) -> u32 {
        let [side, halo, outputs] =
            [self.tiles.size, self.tiles.halo, outputs].map(|pair| pass.orient(pair)[1]);
        pass.across.len(side, halo, outputs).div_ceil(pass.block_lines())
    }

    pub fn scratch_bytes(&self) -> usize {
        self.chunk as usize * bytes(self.scratch)
    }

    /// Each product with a spectrum conjugates.
    pub fn imaginary_sign(&self) -> f32 {
        if self.form.passes().len() == 2 { 1.0 } else { -1.0 }
    }

    pub fn spectrum_strides(&self) -> [u32; 2] {
        if self.form == Form::Matrix { [self.tiles.size[1], 1] } else { [1, 0] }
    }
}

fn bytes([rows, columns]: [u32; 2]) -> usize {
    (rows * columns) as usize * size_of::<Complex>()
}

/// Covers a job's target with tiles of `size`, in pairs along `axis`.
fn cut(job: &Job<'_>, output: ElementType, taps: [u32; 2], size: [u32; 2], axis: usize) -> Tiles {
    let pixel_bytes = (job.shape.channels * output.size()) as i64;
    let (rows, columns) = (job.target.rows, job.target.bytes.map(|byte| byte / pixel_bytes));
    let (start, end) = ([rows[0], columns[0]], [rows[1], columns[1]]);
    let (len, halo) =
        ([0, 1].map(|axis| (end[axis] - start[axis]) as u64), taps.map(|len| len - 1));
    let step = [0, 1].map(|axis| match size[axis] - halo[axis] {
        most if u64::from(most) >= len[axis] => len[axis] as u32,
        // Tiles then start on whole sectors of an `f32` image, and the largest just fit in scratch.
        most if most > 64 => most / 8 * 8,
        most => most,
    });
    let partner = [0, 1].map(|along| if along == axis { step[axis] } else { 0 });
    Tiles {
        start,
        end,
        count: [0, 1].map(|axis| len[axis].div_ceil((step[axis] + partner[axis]).into())),
        inner_batch: job.batch[1],
        size,
        step,
        partner,
        halo,
        reach: job.reach.map(|len| len as u32),
        channels: job.shape.channels as u32,
    }
}
