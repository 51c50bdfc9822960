//! NPP's libraries, loaded at run time, and the types in its headers.

use crate::{Outcome, driver};
use libloading::Library;

pub struct Npp {
    pub(super) filters: Library,
    pub(super) copies: Library,
    _core: Library,
}

/// `NppiSize` and `NppiPoint`: x, then y.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pair(pub i32, pub i32);

/// `NppStreamContext`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Context {
    stream: usize,
    device: i32,
    multiprocessors: i32,
    threads_per_multiprocessor: i32,
    threads_per_block: i32,
    shared_bytes_per_block: usize,
    compute_capability: [i32; 2],
    stream_flags: u32,
    reserved: i32,
}

impl Npp {
    pub fn load() -> Outcome<Self> {
        let _core = library("nppc")?;
        Ok(Self { filters: library("nppif")?, copies: library("nppidei")?, _core })
    }
}

impl Pair {
    pub fn of([y, x]: [usize; 2]) -> Self {
        Self(x as i32, y as i32)
    }
}

impl Context {
    pub fn new(stream: usize) -> Outcome<Self> {
        let attribute = |number| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            unsafe { driver::attribute(&mut value, number, 0) }.map(|()| value)
        };
        Ok(Self {
            stream,
            multiprocessors: attribute(16)?,
            threads_per_multiprocessor: attribute(39)?,
            threads_per_block: attribute(1)?,
            shared_bytes_per_block: attribute(8)? as usize,
            compute_capability: [attribute(75)?, attribute(76)?],
            // It does not synchronise with the default stream.
            stream_flags: 1,
            ..Self::default()
        })
    }
}

fn library(name: &str) -> Outcome<Library> {
    let folders = ["", "/usr/local/cuda/lib64/", "/opt/cuda/lib64/"];
    let files =
        folders.map(|folder| [".13", ".12", ""].map(|v| format!("{folder}lib{name}.so{v}")));
    // SAFETY: NVIDIA's libraries do nothing harmful when they are loaded.
    let found = files.iter().flatten().find_map(|file| unsafe { Library::new(file) }.ok());
    Ok(found.ok_or_else(|| format!("lib{name}.so was not found; add it to LD_LIBRARY_PATH"))?)
}
