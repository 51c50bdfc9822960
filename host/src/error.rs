//! The one error type, and its wrapper for conversions that consume a tensor.

use selvedge_kernel::{ElementType, NoVariant, ParseElementTypeError};
use std::fmt::{self, Display};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Bad input is reported before anything is written, except for
/// [`Index`](Error::Index), which is found on the device.
///
/// Match on the variants and their numbers. The strings are for people, and may be reworded.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A shape does not suit the operation or its other arguments.
    #[error("{operation}: `{argument}` is {got}, but must be {needs}")]
    #[non_exhaustive]
    Shape {
        /// The operation that was called.
        operation: &'static str,
        /// The argument at fault.
        argument: &'static str,
        /// What it is.
        got: String,
        /// What it must be.
        needs: String,
    },

    /// An axis does not exist.
    #[error("{operation}: axis {axis} is out of range for shape {shape:?}")]
    #[non_exhaustive]
    Axis {
        /// The operation that was called.
        operation: &'static str,
        /// The axis as it was given.
        axis: isize,
        /// The shape that lacks it.
        shape: Vec<usize>,
    },

    /// An element of an index tensor is out of range. Data that rests on it gives this error on
    /// each download, until it is overwritten or [cleared](crate::Stream::clear_fault).
    #[error(
        "{operation}: {} {index} at position {position:?} {}",
        if *is_offset { "offset" } else { "index" },
        if *is_offset {
            format!("is below the one before it, or outside the valid range 0..={len}")
        } else {
            format!("is outside the valid range {}..{len}", -(*len as i128))
        }
    )]
    #[non_exhaustive]
    Index {
        /// The operation that met it.
        operation: &'static str,
        /// The index.
        index: i64,
        /// Where it stands in the index tensor.
        position: Vec<usize>,
        /// The length of the axis that it indexes.
        len: usize,
        /// Whether it is one of a [`Grouping`](crate::Grouping)'s offsets, which run from 0 to
        /// `len` and must not decrease.
        is_offset: bool,
    },

    /// An argument has a value that the operation cannot take.
    #[error("{operation}: `{argument}` is {got}, but must be {needs}")]
    #[non_exhaustive]
    Argument {
        /// The operation that was called.
        operation: &'static str,
        /// The argument at fault.
        argument: &'static str,
        /// What it is.
        got: String,
        /// What it must be.
        needs: String,
    },

    /// A tensor's element type, or one that was asked for, does not suit the operation or its other
    /// arguments.
    #[error("{operation}: `{argument}` is of type {got}, but must be of type {needs}")]
    #[non_exhaustive]
    Type {
        /// The operation that was called.
        operation: &'static str,
        /// The argument at fault.
        argument: &'static str,
        /// Its type.
        got: ElementType,
        /// The types that are allowed.
        needs: String,
    },

    /// An argument lives on another device than the stream.
    #[error(
        "{operation}: `{argument}` is on another device ({found}) than the stream ({expected})"
    )]
    #[non_exhaustive]
    WrongDevice {
        /// The operation that was called.
        operation: &'static str,
        /// The argument at fault.
        argument: &'static str,
        /// Its device.
        found: String,
        /// The stream's device.
        expected: String,
    },

    /// The device asked for is absent, or cannot run this crate's kernels.
    #[error("CUDA device {ordinal} cannot be used: {reason}")]
    #[non_exhaustive]
    NoDevice {
        /// The device asked for.
        ordinal: usize,
        /// Why not.
        reason: String,
    },

    /// An allocation failed. The device still works.
    #[error(
        "out of memory on {device}: {}{}",
        if *requested == 0 {
            "the driver or cuBLAS needs some for itself".into()
        } else {
            format!("asked for {requested} bytes")
        },
        if *total == 0 { String::new() } else { format!(", with {free} of {total} free") }
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// Whose memory ran out.
        device: String,
        /// The bytes asked for, or 0 if the driver or cuBLAS asked.
        requested: u64,
        /// The bytes that were free.
        free: u64,
        /// All of its bytes. This and `free` are 0 for the host, and for another library's allocator.
        total: u64,
    },

    /// A call to the CUDA driver or to cuBLAS failed.
    #[error("{call} failed with {name} ({code}){}{log}", if log.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Driver {
        /// The function that failed.
        call: &'static str,
        /// Its status, as a number.
        code: u32,
        /// NVIDIA's name for that status.
        name: String,
        /// Further detail, such as a remedy, cuBLAS's version or the log of the driver's PTX
        /// compiler. It may be empty.
        log: String,
    },

    /// A library that is loaded on first use was not found.
    #[error("{library} could not be loaded; tried {}", tried.join("; "))]
    #[non_exhaustive]
    MissingLibrary {
        /// The library.
        library: &'static str,
        /// Each file name tried, with the loader's answer.
        tried: Vec<String>,
    },

    /// This process was forked from one that had used a GPU. CUDA does not work in such a child, on
    /// inherited objects or on new ones. A new emulator does.
    #[error(
        "this process was forked after its parent had used CUDA, which does not survive a fork. \
         Spawn the process instead, or fork before the first call that lists or opens a GPU"
    )]
    #[non_exhaustive]
    Forked,

    /// A kernel panicked or broke a rule on the emulator, or cannot be launched as asked. If it is
    /// one of selvedge's own, that is a bug in selvedge.
    #[error("kernel {kernel} is faulty: {reason}")]
    #[non_exhaustive]
    Kernel {
        /// The kernel's name.
        kernel: &'static str,
        /// What it did.
        reason: String,
    },
}

impl Error {
    /// For memory whose size is not known.
    pub(crate) fn out_of_memory_in(place: &str, requested: usize) -> Self {
        Self::OutOfMemory { device: place.into(), requested: requested as u64, free: 0, total: 0 }
    }

    #[cold]
    pub(crate) fn shape(
        operation: &'static str,
        argument: &'static str,
        got: impl Display,
        needs: impl Display,
    ) -> Self {
        Self::Shape { operation, argument, got: got.to_string(), needs: needs.to_string() }
    }

    #[cold]
    pub(crate) fn argument(
        operation: &'static str,
        argument: &'static str,
        got: impl Display,
        needs: impl Display,
    ) -> Self {
        Self::Argument { operation, argument, got: got.to_string(), needs: needs.to_string() }
    }
}

impl From<NoVariant> for Error {
    fn from(missing: NoVariant) -> Self {
        Self::Kernel { kernel: missing.group, reason: missing.to_string() }
    }
}

impl From<ParseElementTypeError> for Error {
    fn from(unknown: ParseElementTypeError) -> Self {
        let got = format!("{:?}", unknown.name);
        Self::argument("ElementType", "name", got, ParseElementTypeError::needs())
    }
}

/// Why a tensor could not be converted, together with that tensor. `?` turns it into an [`Error`],
/// and drops the tensor.
pub struct ConversionError<T>(Box<(Error, T)>);

impl<T> ConversionError<T> {
    pub(crate) fn new(error: Error, tensor: T) -> Self {
        Self(Box::new((error, tensor)))
    }

    /// The reason.
    pub fn error(&self) -> &Error {
        &self.0.0
    }

    /// The tensor, as it was.
    pub fn into_inner(self) -> T {
        self.0.1
    }
}

impl<T> From<ConversionError<T>> for Error {
    fn from(failure: ConversionError<T>) -> Self {
        failure.0.0
    }
}

impl<T> fmt::Debug for ConversionError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ConversionError").field(self.error()).finish_non_exhaustive()
    }
}

impl<T> Display for ConversionError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error().fmt(f)
    }
}

impl<T> std::error::Error for ConversionError<T> {}
