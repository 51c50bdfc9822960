//! Scatter, gather, and the operations on a grouping.

mod check;
mod values;

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data::{self, Random},
    work::{self, Operation},
};
use check::Lane;
use selvedge::{
    ElementType, Error, Float, Gather, GroupInput, GroupReduce, GroupSoftmax, Grouping, Scatter,
    ScatterNd, Tensor, bf16, f16,
    internals::{ScatterVariant, forcing},
};
use values::{Value, Wide};

pub fn measure(bench: &Bench, work: &work::Scatter) -> Outcome<Timing> {
    let job = Job { bench, work, seed: bench.seed() };
    match work.element {
        ElementType::U8 => job.measure::<u8>(),
        ElementType::I8 => job.measure::<i8>(),
        ElementType::U16 => job.measure::<u16>(),
        ElementType::I16 => job.measure::<i16>(),
        ElementType::U32 => job.measure::<u32>(),
        ElementType::I32 => job.measure::<i32>(),
        ElementType::I64 => job.measure::<i64>(),
        ElementType::F16 => job.measure_float::<f16>(),
        ElementType::BF16 => job.measure_float::<bf16>(),
        ElementType::F32 => job.measure_float::<f32>(),
        ElementType::F64 => job.measure_float::<f64>(),
        other => Err(format!("no benchmark of scatters of {other}").into()),
    }
}

struct Job<'a> {
    bench: &'a Bench,
    work: &'a work::Scatter,
    /// Of the indices.
    seed: u64,
}

impl Job<'_> {
    fn measure_float<T: Value + Float>(&self) -> Outcome<Timing> {
        match self.work.operation {
            Operation::Spmm => self.spmm::<T>(),
            Operation::Softmax => self.softmax::<T>(),
            _ => self.measure::<T>(),
        }
    }

    fn measure<T: Value>(&self) -> Outcome<Timing> {
        match self.work.operation {
            Operation::Spmm | Operation::Softmax => Err("it takes only floats".into()),
            Operation::Gather => self.gather::<T>(),
            Operation::Group => self.group::<T>(),
            _ => self.scatter::<T>(),
        }
    }

    fn scatter<T: Value>(&self) -> Outcome<Timing> {
        let (Self { bench, work, .. }, stream) = (self, &*self.bench.stream);
        let (data, updates) = (self.random::<T>(work.targets)?, self.random::<T>(work.count)?);
        let (indices, shape) = (self.indices()?, work.data_shape());
        let indices = match work.operation {
            Operation::Broadcast => indices.view().broadcast_to(work.shape(work.count))?,
            _ => indices.view(),
        };
        let (source, many) = (data.tensor.view().reshape(&shape)?, &updates.tensor);
        let scatter = match work.operation {
            Operation::Rows => Scatter::rows(0),
            _ => Scatter::along(work.axis() as isize),
        };
        let scatter = scatter.reduce(work.reduce).deterministic(work.is_deterministic);
        let nd = ScatterNd::new().reduce(work.reduce).deterministic(work.is_deterministic);
        let run = |out: &mut Tensor<T>| match (work.operation, work.is_in_place) {
            (Operation::Nd, true) => nd.run_in_place(stream, out, indices, many),
            (Operation::Nd, false) => nd.run(stream, source, indices, many, out),
            (_, true) => scatter.run_in_place(stream, out, indices, many),
            (_, false) => scatter.run(stream, source, indices, many, out),
        };
        bench.measure_prepared(
            &mut bench.poisoned(&shape)?,
            // Else each maximum would be there already, and each product 0 or infinite.
            |out| if work.is_in_place { stream.copy(source, out) } else { Ok(()) },
            |out| if work.forces_sort { self.sorting(&mut || run(out)) } else { run(out) },
            |out| self.check(out, Some(&data), &self.reader(&updates)),
        )
    }

    /// Sorts whole rows if the library can, and single updates if not.
    fn sorting(&self, run: &mut dyn FnMut() -> selvedge::Result<()>) -> selvedge::Result<()> {
        if self.work.width > 1 && self.work.lanes_share_indices() {
            match forcing(ScatterVariant::SortedRows, &mut *run) {
                Err(Error::Argument { .. }) => {}
                result => return result,
            }
        }
        forcing(ScatterVariant::Sorted, run)
    }

    fn gather<T: Value>(&self) -> Outcome<Timing> {
        let Self { bench, work, .. } = self;
        let (table, indices) = (self.random::<T>(work.targets)?, self.indices()?);
        let (target, read) = (self.targets(), self.reader(&table));
        bench.measure(
            &mut bench.poisoned(work.shape(work.count))?,
            |out| Gather::rows(0).run(&bench.stream, &table.tensor, &indices, out),
            |out| self.check(out, None, &|position, lane| read(target(position, lane), lane)),
        )
    }

    fn group<T: Value>(&self) -> Outcome<Timing> {
        let Self { bench, work, .. } = self;
        let (rows, grouping) = (self.random::<T>(work.count)?, self.grouping()?);
        bench.measure(
            &mut bench.poisoned(work.data_shape())?,
            |out| GroupReduce::new(work.reduce).run(&bench.stream, &grouping, &rows.tensor, out),
            |out| self.check(out, None, &self.reader(&rows)),
        )
    }

    fn spmm<T: Value + Float>(&self) -> Outcome<Timing> {
        let Self { bench, work, .. } = self;
        let (nodes, grouping) = (work.targets, self.grouping()?);
        let table = self.random::<T>(nodes)?;
        let sources = bench.random([work.count], move |bits| data::below(bits, nodes) as i64)?;
        let weights = bench.random([work.count], values::weight::<T>)?;
        let input = GroupInput::gather(&table.tensor, &sources.tensor).weighted(&weights.tensor);
        let (read, source, weight) = (self.reader(&table), sources.reader(), weights.reader());
        let message = |edge, lane| {
            Wide::Real(read(source(edge) as usize, lane).real() * weight(edge).widen().real())
        };
        bench.measure(
            &mut bench.poisoned(work.data_shape())?,
            |out| GroupReduce::new(work.reduce).run(&bench.stream, &grouping, input, out),
            |out| self.check(out, None, &message),
        )
    }

    fn softmax<T: Value + Float>(&self) -> Outcome<Timing> {
        let Self { bench, work, .. } = self;
        let (scores, grouping) = (self.random::<T>(work.count)?, self.grouping()?);
        bench.measure(
            &mut bench.poisoned(work.shape(work.count))?,
            |out| GroupSoftmax::new().run(&bench.stream, &grouping, &scores.tensor, out),
            |out| self.check(out, None, &self.reader(&scores)),
        )
    }

    /// With `len` elements in each lane.
    fn random<T: Value>(&self, len: usize) -> Outcome<Random<T>> {
        self.bench.random(self.work.shape(len), values::maker(self.work))
    }

    /// Reads one of those by its place along the axis and its lane.
    fn reader<'r, T: Value>(
        &self,
        random: &'r Random<T>,
    ) -> impl Fn(usize, usize) -> Wide + Sync + use<'r, T> {
        let (width, read) = (self.work.width, random.reader());
        let steps =
            if self.work.axis() == 0 { [width, 1] } else { [1, random.tensor.len() / width] };
        move |along, lane| read(along * steps[0] + lane * steps[1]).widen()
    }

    /// The target of a position in a lane.
    fn targets(&self) -> impl Fn(usize, usize) -> usize + Sync + use<> {
        let (&work::Scatter { spread, count, targets, .. }, seed) = (self.work, self.seed);
        let formula = spread.formula(count, targets);
        let lane_step = if self.work.lanes_share_indices() { 0 } else { count.max(targets) };
        move |position, lane| formula(seed.wrapping_add((lane * lane_step) as u64), position)
    }

    fn indices(&self) -> Outcome<Tensor<i64>> {
        let (&work::Scatter { operation, count, width, .. }, target) = (self.work, self.targets());
        let [_, columns] = self.work.grid();
        self.bench.generate(&self.work.index_shape(), &|at| match operation {
            Operation::Columns => target(at / width, at % width),
            Operation::Last => target(at % count, at / count),
            Operation::Nd if at % 2 == 0 => target(at / 2, 0) / columns,
            Operation::Nd => target(at / 2, 0) % columns,
            _ => target(at, 0),
        } as i64)
    }

    fn grouping(&self) -> Outcome<Grouping> {
        Ok(Grouping::from_indices(&self.bench.stream, &self.indices()?, self.work.targets)?)
    }

    /// Checks the first lane, the last, and a random one.
    fn check<T: Value>(
        &self,
        output: &Tensor<T>,
        data: Option<&Random<T>>,
        update: &(dyn Fn(usize, usize) -> Wide + Sync),
    ) -> Outcome {
        let Self { bench, work, .. } = self;
        let (target, own) = (self.targets(), data.map(|data| self.reader(data)));
        let (len, across) = (output.len() / work.width, 1 - work.axis());
        let shape = if across == 1 { [len, work.width] } else { [work.width, len] };
        for lane in bench.samples(work.width, 1, 1) {
            let line = output.view().reshape(shape)?.select(across as isize, lane)?;
            let got = bench.stream.download(line)?;
            let own = own.as_ref().map(|own| move |target| own(target, lane));
            let line = Lane {
                target: &|position| target(position, lane),
                update: &|position| update(position, lane),
                own: own.as_ref().map(|own| own as _),
                output: &|at| got[at].widen(),
                wrap: |whole| T::narrow(whole).widen(),
            };
            check::check(bench, work, &line).map_err(|error| format!("lane {lane} has {error}"))?;
        }
        Ok(())
    }
}
