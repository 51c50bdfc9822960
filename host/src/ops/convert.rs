//! Casts, and `beta * output + alpha * x`.

use crate::{
    Element, Float, MAX_RANK, Result, Stream, Tensor, TensorSpan, TensorView,
    tensor::{Joint, RawSpan, RawView},
};
use selvedge_device::convert::{
    Operand, Params, QUAD, Via,
    kernels::{AXPBY, CAST},
    policy::{self, GROUPS, LAUNCH_ELEMENTS, THREADS},
};
use selvedge_kernel::{Geometry, Global, Kernel, walk::Walk};

/// A kernel that takes one element at a time, and its twin that takes four.
type Kernels = [&'static Kernel<Params>; 2];

impl Stream {
    /// A new dense tensor of the same values in another type.
    ///
    /// Each is rounded once, to the nearest value of that type, with ties to even. Integers
    /// saturate, and NaN becomes 0. Floats overflow to infinity.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let floats = stream.upload(&[-3.0, 0.5, 1.5, 1e9, f32::NAN], [5])?;
    /// let bytes = stream.cast::<u8, _>(&floats)?;
    /// assert_eq!(stream.download(&bytes)?, [0, 0, 2, 255, 0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`to_contiguous`](Self::to_contiguous).
    pub fn cast<'a, U: Element, T: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
    ) -> Result<Tensor<U>> {
        let from = from.into();
        self.check_device("cast", "from", from.device())?;
        let mut tensor = Tensor::uninitialized(self, "cast", from.shape())?;
        self.cast_raw(from.raw, tensor.raw.span())?;
        Ok(tensor)
    }

    /// As [`cast`](Self::cast), into a span of the same shape.
    ///
    /// # Errors
    /// As [`copy`](Self::copy), and [`OutOfMemory`](crate::Error::OutOfMemory) if the two are
    /// transposes of each other and there is no room for a copy of `from`.
    pub fn cast_into<'a, 'b, T: Element, U: Element>(
        &self,
        from: impl Into<TensorView<'a, T>>,
        to: impl Into<TensorSpan<'b, U>>,
    ) -> Result<()> {
        let (from, to) = (from.into().raw, to.into().raw);
        self.check_pair("cast_into", &from, &to)?;
        self.cast_raw(from, to)
    }

    /// Computes `output = alpha * x + beta * output`, where `x` broadcasts to the output's shape.
    /// What has a factor of zero is not read. `f16` and `bf16` are computed in `f32`.
    ///
    /// ```
    /// # let stream = selvedge::Device::emulated().stream()?;
    /// let mut rows = stream.upload(&[1.0, 2.0, 3.0, 4.0], [2, 2])?;
    /// let bias = stream.upload(&[10.0, 20.0], [2])?;
    /// stream.axpby(1.0, &bias, 2.0, &mut rows)?;
    /// assert_eq!(stream.download(&rows)?, [12.0, 24.0, 16.0, 28.0]);
    /// # Ok::<(), selvedge::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `x` does not broadcast; otherwise as
    /// [`cast_into`](Self::cast_into).
    pub fn axpby<'a, 'b, T: Float>(
        &self,
        alpha: f64,
        x: impl Into<TensorView<'a, T>>,
        beta: f64,
        output: impl Into<TensorSpan<'b, T>>,
    ) -> Result<()> {
        let (x, output) = (x.into().raw, output.into().raw);
        self.check_device("axpby", "x", x.device())?;
        self.check_device("axpby", "output", output.device())?;
        let x = x.broadcast_to("axpby", "x", output.layout.shape())?;
        self.axpby_raw(alpha, Some(x), beta, output)
    }

    /// `x` has the shape of `output`. Without it, `alpha` is zero.
    pub(crate) fn axpby_raw(
        &self,
        alpha: f64,
        x: Option<RawView<'_>>,
        beta: f64,
        output: RawSpan<'_>,
    ) -> Result<()> {
        let factors @ [alpha, beta] =
            [alpha, beta].map(|factor| output.element.round_factor(factor));
        let x = x.filter(|_| alpha != 0.0);
        if x.is_none() && beta == 0.0 {
            return self.fill_raw(output, &[0; 8][..output.element.size()]);
        }
        let kernels = [AXPBY.get((output.element, 1))?, AXPBY.get((output.element, QUAD))?];
        self.convert(kernels, x.unwrap_or(output.view()), output, factors)
    }

    /// Converts between views of one shape.
    pub(crate) fn cast_raw(&self, from: RawView<'_>, to: RawSpan<'_>) -> Result<()> {
        if from.element == to.element {
            return self.copy_raw(from, to);
        }
        let via = Via::between(from.element, to.element);
        self.convert([CAST.get((via, 1))?, CAST.get((via, QUAD))?], from, to, [1.0, 0.0])
    }

    fn convert(
        &self,
        kernels: Kernels,
        from: RawView<'_>,
        to: RawSpan<'_>,
        factors: [f64; 2],
    ) -> Result<()> {
        if to.layout.is_empty() {
            return Ok(());
        }
        let joint = Joint::new([&from, &to], to.layout.rank());
        if gains_from_tiles(&joint, [from.element.size(), to.element.size()]) {
            let (from, to) = in_memory_order(from, to);
            let dense = self.contiguous_raw("cast", from)?;
            return self.convert(kernels, dense.view(), to, factors);
        }
        joint.for_each_part(LAUNCH_ELEMENTS, &mut |part| {
            self.convert_part(kernels, part, from, to, factors)
        })
    }

    /// Takes quads along the fastest axis if they are aligned, and what remains singly.
    fn convert_part(
        &self,
        kernels: Kernels,
        mut rows: Joint<2>,
        from: RawView<'_>,
        to: RawSpan<'_>,
        factors: [f64; 2],
    ) -> Result<()> {
        let types = [from.element, to.element];
        let (len, steps) = if rows.axes().is_empty() { (1, [0; 2]) } else { rows.remove(0) };
        let takes_quads = |view: usize| {
            let size = types[view].size();
            steps[view] == 0
                || steps[view] == size as i64 && rows.alignment(view, 0) >= (QUAD * size).min(16)
        };
        let quads = if takes_quads(0) && takes_quads(1) { len / QUAD } else { 0 };
        let pieces =
            [(kernels[1], 0, quads, QUAD), (kernels[0], quads * QUAD, len - quads * QUAD, 1)];
        let mut pieces = pieces.into_iter().filter(|&(_, _, groups, _)| groups > 0);
        pieces.try_for_each(|(kernel, first, groups, group)| {
            let mut launch = self.launch(kernel);
            launch.reads_raw(from);
            if factors[1] == 0.0 {
                launch.writes_raw(to)
            } else {
                launch.updates_raw(to)
            };
            let [from, to] = [0, 1].map(|view| {
                let address = rows.addresses[view].wrapping_add_signed(first as i64 * steps[view]);
                Operand::new(Global::at(address), types[view], steps[view] == 0)
            });
            let fastest = (groups, steps.map(|step| step * group as i64));
            let params = Params {
                from,
                to,
                walk: Walk::new([fastest].into_iter().chain(rows.axes().iter().copied())),
                count: (groups * rows.len()) as u32,
                factors_f64: factors,
                factors_f32: factors.map(|factor| factor as f32),
            };
            let blocks = params.count.div_ceil(THREADS * GROUPS as u32);
            let geometry = Geometry { grid: [blocks, 1, 1], threads: THREADS, shared_bytes: 0 };
            // SAFETY: the groups are aligned elements of the views, and each is written once.
            unsafe { launch.run(geometry, &params) }
        })
    }
}

/// Whether it is faster to transpose the source first: if neighbours in the destination lie sectors
/// apart in it, or if it is so much the smaller that the copy costs little.
fn gains_from_tiles(joint: &Joint<2>, [from_size, to_size]: [usize; 2]) -> bool {
    let mut strides = joint.axes().iter().map(|&(_, [stride, _])| stride.unsigned_abs() as usize);
    let is_cheap = to_size >= policy::CHEAP_COPY_RATIO * from_size;
    let far = if is_cheap { 2 * from_size } else { policy::FAR_STRIDE };
    joint.len() >= policy::FEWEST_TRANSPOSED
        && joint.axes()[0].0 >= policy::SHORTEST_TRANSPOSED_ROW
        && strides.next().is_some_and(|stride| stride >= far)
        && strides.any(|stride| stride == from_size)
}

/// Both views, with their axes in the order of the destination's strides.
fn in_memory_order<'a>(from: RawView<'a>, to: RawSpan<'a>) -> (RawView<'a>, RawSpan<'a>) {
    let mut order: [usize; MAX_RANK] = std::array::from_fn(|axis| axis);
    let strides = to.layout.strides();
    order[..strides.len()].sort_by_key(|&axis| std::cmp::Reverse(strides[axis].unsigned_abs()));
    (from.reordered(order), to.reordered(order))
}
