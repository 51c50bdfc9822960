//! The one error type.

use std::{env, fmt, io};

/// A result with this crate's [`Error`].
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why the kernels could not be built. Returned from `main`, it prints as a plain message.
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the kernels could not be built for the GPU: {}", self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}

/// A variable that cargo gives a build script.
pub(crate) fn variable(name: &str) -> Result<String> {
    let remedy = "call this from the build.rs of a crate that depends on selvedge-kernel";
    env::var(name).map_err(|error| Error(format!("{name}: {error}; {remedy}")))
}
