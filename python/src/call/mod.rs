//! One call of an operation: its arrays are imported, its outputs made, and its work given to a stream.
//!
//! | Arrays | Stream | Outputs |
//! |---|---|---|
//! | PyTorch's or CuPy's, on a GPU | Their current one | Theirs |
//! | Any other's, on a GPU | Ours | Ours, exported |
//! | On the host | A lane of ours, which uploads and downloads | Theirs, or NumPy's |

mod gpu;
mod host;
mod tiles;
mod work;

use crate::{
    arguments::Argument,
    array::Imported,
    callback,
    devices::{Target, queue_for},
    element,
    error::{Named, Result},
    framework::Framework,
    import::{Located, Place},
    queue::Queue,
};
use pyo3::{prelude::*, types::PyTuple};
use selvedge::{Device, DynSpan, ElementType, Stream};
use std::{cell::Cell, sync::Arc};
pub use work::{Inputs, Output, Writes};
use work::{Operand, Operands};

pub type Object<'py> = Bound<'py, PyAny>;

/// Where host arrays are to go.
pub enum DeviceChoice<'a, 'py> {
    Named(Option<&'a Object<'py>>),
    /// That of a grouping.
    Of(&'a Device),
}

pub struct Call<'py> {
    operation: &'static str,
    /// The array whose library gives the stream and takes the results: `out`, or the first input.
    lead: (Framework<'py>, Object<'py>),
    site: Site,
    inputs: Vec<Operand>,
    out: Option<(Object<'py>, Operand)>,
    reads_indices: bool,
    /// For the GPU, before it returns.
    waits: bool,
}

enum Site {
    Host(Device),
    Gpu(usize, Arc<Queue>),
}

impl<'py> Call<'py> {
    /// Imports the inputs that are given, and `out`. There is at least one array.
    pub fn new(
        operation: &'static str,
        inputs: &[(&'static str, Option<&Object<'py>>)],
        out: Option<(&'static str, &Object<'py>)>,
        device: DeviceChoice<'_, 'py>,
    ) -> Result<Self> {
        let given = inputs.iter().filter_map(|&(name, array)| Some((name, array?, false)));
        let arrays = out.map(|(name, array)| (name, array, true)).into_iter().chain(given);
        let locate = |(argument, array, is_output)| {
            Located::argument(Named { operation, argument }, array, is_output, IS_OPERATOR.get())
        };
        let arrays = arrays.map(locate).collect::<Result<Vec<_>>>()?;

        let first = &arrays[0];
        if let Some(other) = arrays.iter().find(|other| other.place != first.place) {
            let needs = format!("{}, as `{}` is", first.place, first.named.argument);
            return Err(other.named.value_error(other.place, needs));
        }
        let (lead, site) =
            ((first.framework.clone(), first.object.clone()), Site::of(first, device)?);
        // DLPack makes our stream follow a library's, but not the reverse. So a library whose stream we
        // are not on could touch its array while we use it.
        let is_theirs = matches!(&site, Site::Gpu(_, queue) if queue.object.is_some());
        let waits = arrays.iter().any(|Located { framework, .. }| {
            !(framework.is_immutable() || is_theirs && framework.id() == lead.0.id())
        });
        let mut inputs = Vec::with_capacity(arrays.len());
        for array in arrays {
            inputs.push(site.import(array, &lead.0)?);
        }
        let mut out = out.map(|(_, object)| (object.clone(), inputs.remove(0)));
        if let Some((_, out)) = &mut out {
            out.array.check_writable()?;
        }
        Ok(Self { operation, lead, site, inputs, out, reads_indices: false, waits })
    }

    /// Marks work that may find a bad index. With `checks_now`, the call waits to see.
    pub fn with_indices(self, checks_now: bool) -> Self {
        Self { reads_indices: true, waits: self.waits || checks_now, ..self }
    }

    /// One that was given.
    pub fn input(&self, name: &str) -> &Imported {
        let mut arrays = self.inputs.iter().map(|input| &input.array);
        arrays.find(|array| array.named.argument == name).expect("the input was given")
    }

    /// For a call that was given `out`, and takes its shape and type from that.
    pub fn like_out(&self) -> Output {
        Output::like(self.out().expect("`out` was given"))
    }

    fn out(&self) -> Option<&Imported> {
        self.out.as_ref().map(|(_, out)| &out.array)
    }

    /// The type of the result: `dtype`, or else that of `out`, or else that of the input `like`.
    pub fn result_type(&self, dtype: Option<&str>, like: &str) -> Result<ElementType> {
        let named = Named { operation: self.operation, argument: "dtype" };
        let default = self.out().unwrap_or(self.input(like)).element;
        dtype.map_or(Ok(default), |name| element::from_name(named, name))
    }

    /// Runs work that has one output, without the GIL.
    pub fn run(
        self,
        output: Output,
        work: impl FnOnce(&Stream, &Inputs<'_>, DynSpan<'_>) -> selvedge::Result<()> + Send,
    ) -> Result<Object<'py>> {
        let ((), [result]) =
            self.run_many([output], |stream, inputs, [to]| work(stream, inputs, to))?;
        Ok(result)
    }

    /// The same for any number. `out` is the first.
    pub fn run_many<R: Send, const N: usize>(
        mut self,
        outputs: [Output; N],
        work: impl FnOnce(&Stream, &Inputs<'_>, [DynSpan<'_>; N]) -> selvedge::Result<R> + Send,
    ) -> Result<(R, [Object<'py>; N])> {
        let (py, has_out) = (self.lead.1.py(), self.out.is_some());
        let (objects, arrays): (Vec<_>, Vec<_>) = self.provide(&outputs)?.into_iter().unzip();
        let operands = Operands { inputs: self.inputs, outputs: &outputs, arrays };
        let (value, results) = match &self.site {
            Site::Host(device) => (host::run(py, device, operands, work)?, objects),
            Site::Gpu(ordinal, queue) => {
                let submission = gpu::Submission {
                    ordinal: *ordinal,
                    queue,
                    reads_indices: self.reads_indices,
                    waits: self.waits,
                };
                let (value, own) = submission.run(py, operands, work)?;
                (value, objects.into_iter().chain(own).collect())
            }
        };
        let results = results.into_iter().enumerate();
        let results = results.map(|(number, own)| finish(&self.lead, own, number == 0 && has_out));
        let results = results.collect::<PyResult<Vec<_>>>()?;
        Ok((value, results.try_into().expect("each output has a result")))
    }

    /// The arrays of the first outputs: `out`, and then as many as the lead's library can make.
    fn provide(&mut self, outputs: &[Output]) -> Result<Vec<(Object<'py>, Operand)>> {
        let mut arrays = Vec::from_iter(self.out.take());
        if let ([(_, out)], [output, ..]) = (&arrays[..], outputs) {
            output.check(&out.array)?;
        }
        let (framework, named) =
            (&self.lead.0, Named { operation: self.operation, argument: "out" });
        let (ordinal, stream) = match &self.site {
            Site::Host(_) => (None, None),
            Site::Gpu(_, queue) if queue.object.is_none() => return Ok(arrays),
            Site::Gpu(ordinal, queue) => (Some(*ordinal), Some(&queue.stream)),
        };
        for Output { shape, element, writes } in &outputs[arrays.len()..] {
            let object = framework.new_array(shape, *element, ordinal, *writes == Writes::Part)?;
            // SAFETY: it was allocated for this stream, so its library keeps it for the work.
            let borrowed = unsafe { Located::borrowed(named, framework, &object)? };
            let owned = || Located::new(named, framework.clone(), object.clone());
            let array = borrowed.map_or_else(owned, Ok)?.import(stream)?;
            arrays.push((object, Operand { array, is_held: false }));
        }
        Ok(arrays)
    }
}

/// What the caller gets for an output that has been written.
fn finish<'py>(
    (framework, like): &(Framework<'py>, Object<'py>),
    result: Object<'py>,
    is_out: bool,
) -> PyResult<Object<'py>> {
    if is_out {
        framework.note_write(&result).map(|()| result)
    } else {
        framework.finish(result, like)
    }
}

impl Site {
    fn of(array: &Located<'_>, choice: DeviceChoice<'_, '_>) -> Result<Self> {
        let (py, operation) = (array.object.py(), array.named.operation);
        let (target, name) = match choice {
            DeviceChoice::Of(device) => (Some(Target::of(device)), "the grouping"),
            DeviceChoice::Named(name) => {
                // A plain "cuda" is whichever GPU the array is on, if it is on one.
                let any_gpu = match array.place {
                    Place::Host => 0,
                    Place::Gpu(ordinal) => ordinal,
                };
                let parse =
                    |name| Target::parse(&Argument::new(operation, "device", name), any_gpu);
                (name.map(parse).transpose()?, "`device`")
            }
        };
        let needs = match (array.place, target) {
            (Place::Host, _) => {
                return target.unwrap_or(Target::default(py)).open(py).map(Self::Host);
            }
            (_, Some(Target::Emulator)) => format!("on the host, since {name} is the emulator's"),
            (Place::Gpu(own), Some(Target::Gpu(named))) if own != named => {
                format!("on the host or {}, as {name} says", Place::Gpu(named))
            }
            (Place::Gpu(ordinal), _) => {
                return Ok(Self::Gpu(ordinal, queue_for(py, &array.framework, ordinal)?));
            }
        };
        Err(array.named.value_error(array.place, needs))
    }

    fn import(&self, array: Located<'_>, lead: &Framework<'_>) -> Result<Operand> {
        let Self::Gpu(_, queue) = self else {
            return Ok(Operand { array: array.import(None)?, is_held: false });
        };
        let (object, is_leads) = (array.object.clone(), array.framework.id() == lead.id());
        let array = array.import(Some(&queue.stream))?;
        array.check_aligned()?;
        let is_kept = match &queue.object {
            Some(stream) if is_leads => IS_OPERATOR.get() || lead.keep(&object, stream)?,
            _ => false,
        };
        Ok(Operand { array, is_held: !is_kept })
    }
}

thread_local! {
    static IS_OPERATOR: Cell<bool> = const { Cell::new(false) };
}

/// Calls `function` as the kernel of a PyTorch operator. As for any of those, it is then the caller who
/// keeps a tensor from another stream alive.
#[pyfunction]
#[pyo3(signature = (function, *arguments))]
pub fn as_operator<'py>(
    function: &Object<'py>,
    arguments: Bound<'py, PyTuple>,
) -> PyResult<Object<'py>> {
    let before = IS_OPERATOR.replace(true);
    let result = callback::call(function.py(), function.as_unbound(), arguments);
    IS_OPERATOR.set(before);
    result
}
