//! Kernels as the host sees them.

use crate::interface::{Interface, check_agreement};
use std::{error, fmt, marker::PhantomData};

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Geometry {
    /// Blocks along x (up to 2^31 - 1), y and z (up to 65,535).
    pub grid: [u32; 3],
    /// Threads in a block.
    pub threads: u32,
    /// Shared memory for each block.
    pub shared_bytes: u32,
}

impl Geometry {
    /// A `grid` of blocks of so many `threads`, with no shared memory.
    #[inline]
    pub const fn new(grid: [u32; 3], threads: u32) -> Self {
        Self { grid, threads, shared_bytes: 0 }
    }

    /// Gives each block this much shared memory.
    #[inline]
    #[must_use]
    pub const fn shared(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }
}

/// What the build made of one kernel.
#[derive(Clone, Copy)]
pub struct Compiled {
    /// The module that declares it, or `None` for any.
    pub module: Option<&'static str>,
    /// As it is in the build for the GPU.
    pub interface: Interface,
    /// Its module of PTX.
    pub ptx: &'static str,
    /// That for sm_75, if the build made one.
    pub turing_ptx: Option<&'static str>,
}

/// A kernel, whatever its parameters.
#[non_exhaustive]
pub struct Entry {
    /// The name of its PTX entry point.
    pub name: &'static str,
    /// The pattern of the keys that it serves, if it is a variant.
    pub key: Option<&'static str>,
    /// The largest block that may run it.
    pub max_threads: u32,
    /// How many blocks of that size a multiprocessor has registers for, at the least.
    pub min_blocks: u32,
    /// The oldest compute capability that runs it.
    pub needs: (u32, u32),
    /// The size of its parameter struct.
    pub params_bytes: usize,
    /// One thread of it on the emulator, given the address of its parameters.
    pub emulate: unsafe fn(*const ()),
    /// Its module, unless the build made none.
    pub ptx: Option<&'static str>,
    /// That for sm_75, with the `turing` feature, unless it needs a newer card.
    pub turing_ptx: Option<&'static str>,
}

impl Entry {
    /// The module that a card of this compute capability loads, if the build made one.
    pub fn ptx_for(&self, compute_capability: (u32, u32)) -> Option<&'static str> {
        if compute_capability < (8, 0) { self.turing_ptx } else { self.ptx }
    }
}

/// A kernel that takes the parameters `P`, from [`kernels!`](crate::kernels).
pub struct Kernel<P> {
    #[doc(hidden)]
    pub entry: Entry,
    params: PhantomData<fn(&P)>,
}

impl<P: Copy> Kernel<P> {
    /// Fails to compile if the two builds of the kernel disagree.
    ///
    /// # Safety
    /// `emulate` takes the address of a `P`, and `compiled` was built from the same declaration.
    #[doc(hidden)]
    pub const unsafe fn new(
        [module, name]: [&'static str; 2],
        key: Option<&'static str>,
        interface @ [threads, blocks, sm, params_bytes, .., site]: Interface,
        emulate: unsafe fn(*const ()),
        compiled: Option<Compiled>,
    ) -> Self {
        let (ptx, turing_ptx) = match compiled {
            // A test or a program may declare a kernel under the name of one in the library.
            Some(Compiled { module: Some(other), .. }) if !is_same(other, module) => (None, None),
            Some(Compiled { interface: [.., other], .. }) if other != site => (None, None),
            Some(compiled) => {
                check_agreement(interface, compiled.interface);
                (Some(compiled.ptx), compiled.turing_ptx)
            }
            None => (None, None),
        };
        let entry = Entry {
            name,
            key,
            max_threads: threads as u32,
            min_blocks: blocks as u32,
            needs: (sm as u32 / 10, sm as u32 % 10),
            params_bytes: params_bytes as usize,
            emulate,
            ptx,
            turing_ptx,
        };
        Self { entry, params: PhantomData }
    }
}

const fn is_same(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([x, rest_a @ ..], [y, rest_b @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (rest_a, rest_b);
    }
    a.is_empty() && b.is_empty()
}

impl<P> Kernel<P> {
    /// The name of its PTX entry point.
    pub fn name(&self) -> &'static str {
        self.entry.name
    }

    /// The largest block that may run it.
    pub fn max_threads(&self) -> u32 {
        self.entry.max_threads
    }

    /// The oldest compute capability that runs it, as major and minor.
    pub fn needs(&self) -> (u32, u32) {
        self.entry.needs
    }

    /// Its PTX module for sm_80 and later. It has none in a build without `selvedge`'s `ptx` or `cuda`
    /// feature, or if it is declared outside a library that `selvedge-build` compiles, as in a test.
    pub fn ptx(&self) -> Option<&'static str> {
        self.entry.ptx
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.key.map_or(Ok(()), |key| write!(f, " for {key}"))
    }
}

impl<P> fmt::Debug for Kernel<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entry.fmt(f)
    }
}

/// Kernels that take the parameters `P`, each for some keys `K`, from
/// [`variants!`](crate::variants).
pub struct Variants<K, P: 'static> {
    name: &'static str,
    kernels: &'static [&'static Kernel<P>],
    /// The place of the first kernel that serves a key, or one past the last.
    find: fn(K) -> usize,
}

impl<K: Copy + fmt::Debug, P> Variants<K, P> {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        kernels: &'static [&'static Kernel<P>],
        find: fn(K) -> usize,
    ) -> Self {
        Self { name, kernels, find }
    }

    /// The first kernel whose pattern matches `key`.
    ///
    /// # Errors
    /// If none does. `?` turns that into `selvedge`'s error.
    pub fn get(&self, key: K) -> Result<&'static Kernel<P>, NoVariant> {
        self.find(key).ok_or_else(|| NoVariant { group: self.name, key: format!("{key:?}") })
    }

    /// As [`get`](Self::get), for a planner that has another way.
    pub fn find(&self, key: K) -> Option<&'static Kernel<P>> {
        self.kernels.get((self.find)(key)).copied()
    }
}

impl<K, P> fmt::Debug for Variants<K, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.name, self.kernels)
    }
}

/// No kernel of a group of [`Variants`] serves a key.
#[derive(Clone, Debug)]
pub struct NoVariant {
    #[doc(hidden)]
    pub group: &'static str,
    key: String,
}

impl fmt::Display for NoVariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has no variant for {}", self.group, self.key)
    }
}

impl error::Error for NoVariant {}
