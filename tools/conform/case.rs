//! One case: its parameters, its tensors, and the verdict on each way of running it.

use crate::array::{self, Array, Tolerance};
use safetensors::SafeTensors;
use selvedge::{Element, ElementType, Error, Stream, Tensor, TensorView};
use serde::{Deserialize, de::DeserializeOwned};
use std::{cell::Cell, collections::HashMap, fmt::Display};

pub type Failure = Box<dyn std::error::Error>;
pub type Outcome<T = ()> = Result<T, Failure>;

/// An entry of `cases.json`.
#[derive(Deserialize)]
pub struct Description {
    pub name: String,
    pub family: String,
    op: String,
    params: HashMap<String, serde_json::Value>,
    inputs: HashMap<String, String>,
    expected: Option<String>,
    #[serde(default)]
    tol: Tolerance,
    error: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
}

pub struct Case<'a> {
    pub stream: &'a Stream,
    description: &'a Description,
    tensors: &'a SafeTensors<'a>,
    checks: Cell<usize>,
}

impl<'a> Case<'a> {
    pub fn new(description: &'a Description, tensors: &'a SafeTensors, stream: &'a Stream) -> Self {
        Self { stream, description, tensors, checks: Cell::new(0) }
    }

    pub fn family(&self) -> &str {
        &self.description.family
    }

    pub fn op(&self) -> &str {
        &self.description.op
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.description.tags.iter().any(|own| own == tag)
    }

    /// A parameter, as a number, a `String`, an array, or an `Option` if it may be absent.
    pub fn param<T: DeserializeOwned>(&self, name: &str) -> Outcome<T> {
        let value = self.description.params.get(name).cloned().unwrap_or_default();
        Ok(serde_json::from_value(value).map_err(|error| format!("parameter {name}: {error}"))?)
    }

    /// A parameter that names an element type.
    pub fn element_param(&self, name: &str) -> Outcome<ElementType> {
        array::element_named(&self.param::<String>(name)?)
    }

    pub fn has_input(&self, role: &str) -> bool {
        self.description.inputs.contains_key(role)
    }

    /// An input, on the host.
    pub fn input(&self, role: &str) -> Outcome<Array> {
        self.array(self.description.inputs.get(role).ok_or_else(|| format!("no input {role}"))?)
    }

    /// An input, on the device.
    pub fn upload<T: Element>(&self, role: &str) -> Outcome<Tensor<T>> {
        let input = self.input(role)?;
        Ok(self.stream.upload(&input.values::<T>()?, &input.shape)?)
    }

    /// An output that shows which elements were not written: each is [`poison`].
    pub fn poisoned<T: Element>(&self, shape: impl AsRef<[usize]>) -> Outcome<Tensor<T>> {
        let len = shape.as_ref().iter().product();
        Ok(self.stream.upload(&vec![poison::<T>(); len], shape)?)
    }

    pub fn download<'t, T: Element>(&self, tensor: impl Into<TensorView<'t, T>>) -> Outcome<Array> {
        let view = tensor.into();
        Ok(Array::new(&self.stream.download(view)?, view.shape()))
    }

    /// The right result, or `None` if the case must end in an error.
    pub fn expected(&self) -> Outcome<Option<Array>> {
        self.description.expected.as_ref().map(|name| self.array(name)).transpose()
    }

    /// Judges one way of running the case; call it for each. `run` must give the expected tensor
    /// or, if the case expects an error, fail with that kind.
    pub fn check<T: Element>(
        &self,
        variant: impl Display,
        run: impl FnOnce() -> Outcome<Tensor<T>>,
    ) -> Outcome {
        self.check_array(variant, || self.download(&run()?))
    }

    /// As [`check`](Self::check), for a result that is cropped or put together on the host.
    pub fn check_array(
        &self,
        variant: impl Display,
        run: impl FnOnce() -> Outcome<Array>,
    ) -> Outcome {
        self.checks.set(self.checks.get() + 1);
        Ok(self.judge(run()).map_err(|failure| format!("{variant}: {failure}"))?)
    }

    pub fn checks(&self) -> usize {
        self.checks.get()
    }

    pub fn unsupported(&self) -> Failure {
        format!("{} of family {} is unsupported", self.op(), self.family()).into()
    }

    fn judge(&self, result: Outcome<Array>) -> Outcome {
        let Some(kind) = &self.description.error else {
            let expected = self.expected()?.ok_or("the case expects no result and no error")?;
            return result?.compare(&expected, self.description.tol);
        };
        let Err(failure) = result else {
            return Err(format!("succeeded, but should give an error of kind {kind}").into());
        };
        match (kind.as_str(), failure.downcast_ref()) {
            ("index", Some(Error::Index { .. }))
            | ("axis", Some(Error::Axis { .. }))
            | ("shape", Some(Error::Shape { .. })) => Ok(()),
            _ => Err(format!("should give an error of kind {kind}, but gave: {failure}").into()),
        }
    }

    fn array(&self, name: &str) -> Outcome<Array> {
        Array::from_file(&self.tensors.tensor(name)?)
    }
}

/// The value whose bytes are all 0xDB. It is no NaN, which some cases expect.
pub fn poison<T: Element>() -> T {
    bytemuck::pod_read_unaligned(&[0xDB; 8][..size_of::<T>()])
}
