//! One call of an operation on groups: it checks each tensor as it is given, and then launches.

use super::{grouping::Grouping, input::DynGroupInput};
use crate::{
    ElementType, Error, Launch, Result, Stream,
    element::{check_same_type, check_type},
    ops::scatter::{
        indices::{Checked, INDEX_TYPES, Kind, byte_stride, index_axis, rank_one_len},
        reduce::Reduce,
        row_launch::{MOST_COLUMNS, MOST_ROWS, RowLaunch, Rows},
    },
    tensor::{RawSpan, RawView},
};
use selvedge_device::scatter::{
    policy::{OWN_ROWS, ROW_COLUMNS},
    rows::{RowParams, VIEWS, view},
};
use selvedge_kernel::Kernel;

#[derive(Clone, Copy)]
pub(super) enum Operand<'a> {
    Read(RawView<'a>),
    Written(RawSpan<'a>),
}

impl<'a> Operand<'a> {
    pub fn view(self) -> RawView<'a> {
        match self {
            Self::Read(view) => view,
            Self::Written(span) => span.view(),
        }
    }
}

pub(super) struct Call<'a> {
    pub stream: &'a Stream,
    operation: &'static str,
    pub grouping: &'a Grouping,
    reduce: Reduce,
    /// The first tensor, whose type and other axes are those of a row.
    pub model: RawView<'a>,
    model_name: &'static str,
    /// In the places that the kernels know them by.
    pub operands: [Option<Operand<'a>>; VIEWS],
    /// The place of the operand that may be the same for several columns.
    weights: Option<usize>,
    /// With the rows of their table.
    pub sources: Option<(Checked<'a>, usize)>,
}

impl<'a> Call<'a> {
    pub fn new(
        stream: &'a Stream,
        operation: &'static str,
        grouping: &'a Grouping,
        reduce: Reduce,
        (name, model): (&'static str, RawView<'a>),
    ) -> Result<Self> {
        stream.check_device(operation, "grouping", grouping.device())?;
        let shape = model.layout.shape();
        if shape.is_empty() || shape[1..].iter().product::<usize>() > MOST_COLUMNS {
            let needs = "of rank 1 or more, with at most 2^30 elements in a row";
            return Err(Error::shape(operation, name, format!("of shape {shape:?}"), needs));
        }
        let (operands, weights, sources) = ([None; VIEWS], None, None);
        Ok(Self {
            stream,
            operation,
            grouping,
            reduce,
            model,
            model_name: name,
            operands,
            weights,
            sources,
        })
    }

    /// The shape of so many rows.
    pub fn shape(&self, rows: usize) -> Vec<usize> {
        [&[rows], &self.model.layout.shape()[1..]].concat()
    }

    /// Takes a tensor that has a row for each of the grouping's.
    pub fn by_row(&mut self, place: usize, name: &'static str, operand: Operand<'a>) -> Result<()> {
        self.take(place, name, operand, &self.shape(self.grouping.rows()))
    }

    /// Takes a tensor that has a row for each group.
    pub fn by_group(
        &mut self,
        place: usize,
        name: &'static str,
        operand: Operand<'a>,
    ) -> Result<()> {
        self.take(place, name, operand, &self.shape(self.grouping.groups()))
    }

    /// Takes the winning row of each group and column.
    pub fn winners(&mut self, operand: Operand<'a>) -> Result<()> {
        check_type(self.operation, "winners", operand.view().element, &[ElementType::I64])?;
        self.take_any_type(view::WINNERS, "winners", operand, &self.shape(self.grouping.groups()))
    }

    /// Takes a tensor whose shape is the start of the rows'.
    pub fn weights(
        &mut self,
        place: usize,
        name: &'static str,
        operand: Operand<'a>,
    ) -> Result<()> {
        let shape = self.shape(self.grouping.rows());
        self.weights = Some(place);
        self.take(
            place,
            name,
            operand,
            &shape[..operand.view().layout.rank().clamp(1, shape.len())],
        )
    }

    /// Takes the rows, or a table and its sources.
    pub fn input(
        &mut self,
        place: usize,
        DynGroupInput { rows, sources, .. }: DynGroupInput<'a>,
    ) -> Result<()> {
        let Some(sources) = sources else {
            return self.by_row(place, "input", Operand::Read(rows));
        };
        let len = rows.layout.shape().first().copied().unwrap_or(0);
        self.take(place, "table", Operand::Read(rows), &self.shape(len))?;
        if len > MOST_ROWS {
            let got = format!("of shape {:?}", rows.layout.shape());
            return Err(Error::shape(self.operation, "table", got, "of fewer than 2^31 rows"));
        }
        check_type(self.operation, "sources", sources.element, INDEX_TYPES)?;
        self.stream.check_device(self.operation, "sources", sources.device())?;
        rank_one_len(self.operation, "sources", &sources.layout)?;
        sources.layout.expect_shape(self.operation, "sources", &[self.grouping.rows()])?;
        let checked =
            Checked::new(self.stream, self.operation, sources, &[len], Kind::Indices, None)?;
        self.sources = Some((checked, len));
        Ok(())
    }

    /// Takes a tensor of the first one's type.
    pub fn take(
        &mut self,
        place: usize,
        name: &'static str,
        operand: Operand<'a>,
        shape: &[usize],
    ) -> Result<()> {
        let model = (self.model_name, self.model.element);
        check_same_type(self.operation, name, operand.view().element, model)?;
        self.take_any_type(place, name, operand, shape)
    }

    fn take_any_type(
        &mut self,
        place: usize,
        name: &'static str,
        operand: Operand<'a>,
        shape: &[usize],
    ) -> Result<()> {
        self.stream.check_device(self.operation, name, operand.view().device())?;
        operand.view().layout.expect_shape(self.operation, name, shape)?;
        self.operands[place] = Some(operand);
        Ok(())
    }

    /// Goes on to read what a launch has written in these places.
    pub fn read_back(&mut self, places: &[usize]) {
        for &place in places {
            self.operands[place] =
                self.operands[place].map(|operand| Operand::Read(operand.view()));
        }
    }

    pub fn has_columns(&self) -> bool {
        !self.model.layout.shape()[1..].contains(&0)
    }

    /// How threads share out its rows, unless those are empty.
    pub fn rows(&self) -> Option<RowLaunch> {
        self.has_columns().then(|| self.with_columns(ROW_COLUMNS))
    }

    /// A thread takes one weight, and so one column if each has its own.
    pub fn with_columns(&self, each: usize) -> RowLaunch {
        let (shape, views) =
            (self.model.layout.shape(), self.operands.map(|operand| operand.map(Operand::view)));
        let stride = |view: Option<RawView<'_>>, axis: usize| {
            view.filter(|view| axis < view.layout.rank()).map_or(0, |view| byte_stride(&view, axis))
        };
        let rows = views.map(|view| match view {
            Some(RawView { address, element, .. }) => {
                Rows { address, stride: stride(view, 0), element_bytes: element.size() }
            }
            None => Rows::default(),
        });
        let columns =
            (1..shape.len()).rev().map(|axis| (shape[axis], views.map(|view| stride(view, axis))));
        let each = |strides: [i64; VIEWS]| {
            if self.weights.is_some_and(|place| strides[place] != 0) { 1 } else { each }
        };
        let mut launch =
            RowLaunch::new(rows, columns, each, self.reduce.reduction(self.model.element));
        (launch.params.groups, launch.params.rows) =
            (self.grouping.of_rows, self.grouping.rows() as u32);
        if let Some((checked, len)) = &self.sources {
            launch.params.sources = checked.sources(&index_axis(&checked.view, 0), *len);
        }
        launch
    }

    /// A launch that declares the grouping and all that has been taken.
    pub fn launch<P>(&self, kernel: &'static Kernel<P>) -> Launch<'_, P> {
        let mut launch = self.launch_on_inputs(kernel);
        for operand in self.operands {
            if let Some(Operand::Written(span)) = operand {
                launch.writes_raw(span);
            }
        }
        launch
    }

    pub fn launch_on_inputs<P>(&self, kernel: &'static Kernel<P>) -> Launch<'_, P> {
        let mut launch = self.stream.launch(kernel);
        launch.reads_raw(self.grouping.memory());
        for operand in self.operands {
            if let Some(Operand::Read(view)) = operand {
                launch.reads_raw(view);
            }
        }
        if let Some((checked, _)) = &self.sources {
            launch.reads_raw(checked.view);
            launch.reports_to(&checked.check);
        }
        launch
    }

    /// Runs a kernel whose workers each take a few rows.
    ///
    /// # Safety
    /// The operands are those that the kernel takes.
    pub unsafe fn for_each_row(&self, kernel: &'static Kernel<RowParams>) -> Result<()> {
        let Some(rows) = self.rows().filter(|_| self.grouping.rows() > 0) else { return Ok(()) };
        let geometry = rows.geometry(self.grouping.rows().div_ceil(OWN_ROWS));
        // SAFETY: as in `walk`.
        unsafe { self.launch(kernel).run(geometry, &rows.params) }
    }
}
