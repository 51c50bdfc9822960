//! The one way to start a kernel, for this crate's operations and for anyone's own.

use crate::{
    DeviceInfo, DynSpan, DynView, Element, Error, Result, Stream, TensorSpan, TensorView,
    backend::{self, Work},
    profiler,
    runtime::{Access, IndexCheck, Usage},
    tensor::{RawSpan, RawView},
};
use selvedge_kernel::{Entry, Geometry, Global, Kernel};
use std::{fmt, marker::PhantomData, ptr};

/// Room for most launches' views. An array in the launch costs more to move than this to allocate.
const USUAL_VIEWS: usize = 5;
/// The most blocks along x, y and z, on every card.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// A launch of a kernel that takes the parameters `P`, from [`Stream::launch`].
///
/// Declare each tensor that the kernel touches with [`reads`](Self::reads), [`writes`](Self::writes)
/// or [`updates`](Self::updates). Each gives the pointer to put in the parameters, and holds its
/// borrow until [`run`](Self::run). From these declarations the launch is ordered against other
/// streams' work, passes [bad indices](Error::Index) on, and can be [planned](crate::Device::plan)
/// and [captured](crate::Device::capture). The [emulator](crate::Emulator) holds the kernel to them.
///
/// ```
/// use selvedge::{Device, Geometry, Global};
/// use selvedge_kernel::{kernels, thread};
///
/// #[repr(C)]
/// #[derive(Clone, Copy)]
/// pub struct Params {
///     input: Global<f32>,
///     output: Global<f32>,
/// }
///
/// kernels! {
///     halve(Params) threads 256 blocks 1 => |params: &Params| {
///         let own = thread::index().into();
///         params.output.add(own).store(0.5 * params.input.add(own).load());
///     };
/// }
///
/// let stream = Device::emulated().stream()?;
/// let (input, mut output) = (stream.upload(&[2.0, 4.0, 6.0], [3])?, stream.zeros([3])?);
/// let mut launch = stream.launch(&halve);
/// let params = Params { input: launch.reads(&input), output: launch.writes(&mut output) };
/// // SAFETY: both tensors are dense, and each thread has its own element of them.
/// unsafe { launch.run(Geometry::new([1; 3], 3), &params)? };
/// assert_eq!(stream.download(&output)?, [1.0, 2.0, 3.0]);
/// # Ok::<(), selvedge::Error>(())
/// ```
///
/// A pointer is that of a view's first element. The kernel knows nothing of the shape and strides
/// unless the parameters carry them, so check [`is_contiguous`](crate::Layout::is_contiguous)
/// before giving a view to a kernel that takes dense data.
///
/// A tensor cannot be both an input and an output. To work in place, use `updates`:
///
/// ```compile_fail,E0502
/// # use selvedge::*;
/// # fn f(launch: Launch<[Global<u8>; 2]>, geometry: Geometry, mut tensor: Tensor<u8>) -> Result<()> {
/// # let mut launch = launch;
/// let params = [launch.reads(&tensor), launch.writes(&mut tensor)];
/// unsafe { launch.run(geometry, &params) }
/// # }
/// ```
///
/// Nor can it be two outputs, unless it is [split](TensorSpan::split_at):
///
/// ```compile_fail,E0499
/// # use selvedge::*;
/// # fn f(launch: Launch<[Global<u8>; 2]>, geometry: Geometry, mut tensor: Tensor<u8>) -> Result<()> {
/// # let mut launch = launch;
/// let params = [launch.updates(&mut tensor), launch.updates(&mut tensor)];
/// unsafe { launch.run(geometry, &params) }
/// # }
/// ```
///
/// It lives until the launch has run:
///
/// ```compile_fail,E0505
/// # use selvedge::*;
/// # fn f(launch: Launch<[Global<u8>; 2]>, geometry: Geometry, mut tensor: Tensor<u8>) -> Result<()> {
/// # let mut launch = launch;
/// let params = [launch.reads(&tensor); 2];
/// drop(tensor);
/// unsafe { launch.run(geometry, &params) }
/// # }
/// ```
///
/// And a view, which may repeat its elements, is never an output:
///
/// ```compile_fail,E0277
/// # use selvedge::*;
/// # fn f(launch: Launch<[Global<u8>; 2]>, geometry: Geometry, mut tensor: Tensor<u8>) -> Result<()> {
/// # let mut launch = launch;
/// let params = [launch.writes(tensor.view().broadcast_to([2, 8])?); 2];
/// unsafe { launch.run(geometry, &params) }
/// # }
/// ```
#[must_use = "a launch does nothing until it is run"]
pub struct Launch<'a, P> {
    stream: &'a Stream,
    kernel: &'static Entry,
    views: Vec<Declared<'a>>,
    params: PhantomData<fn(&P)>,
}

impl Stream {
    /// Begins a launch of `kernel` on this stream. See [`Launch`].
    #[inline]
    pub fn launch<P>(&self, kernel: &'static Kernel<P>) -> Launch<'_, P> {
        let views = Vec::with_capacity(USUAL_VIEWS);
        Launch { stream: self, kernel: &kernel.entry, views, params: PhantomData }
    }
}

impl<'a, P> Launch<'a, P> {
    /// Declares a view that the kernel only reads.
    pub fn reads<T: Element>(&mut self, view: impl Into<TensorView<'a, T>>) -> Global<T> {
        self.reads_dyn(view.into()).cast()
    }

    /// As [`reads`](Self::reads), for a type that is known at run time. It points to the first byte
    /// of the first element.
    pub fn reads_dyn(&mut self, view: impl Into<DynView<'a>>) -> Global<u8> {
        self.reads_raw(view.into().raw)
    }

    /// Declares a span of which the kernel replaces every element, whatever was there. If the old
    /// contents rested on a bad index, the new ones no longer do.
    pub fn writes<T: Element>(&mut self, span: impl Into<TensorSpan<'a, T>>) -> Global<T> {
        self.writes_dyn(span.into()).cast()
    }

    /// As [`writes`](Self::writes), for a type that is known at run time. It points to the first
    /// byte of the first element.
    pub fn writes_dyn(&mut self, span: impl Into<DynSpan<'a>>) -> Global<u8> {
        self.writes_raw(span.into().raw)
    }

    /// Declares a span of which the kernel changes only some elements, or whose old contents it
    /// reads, as an atomic does. When in doubt, it is this and not [`writes`](Self::writes).
    pub fn updates<T: Element>(&mut self, span: impl Into<TensorSpan<'a, T>>) -> Global<T> {
        self.updates_dyn(span.into()).cast()
    }

    /// As [`updates`](Self::updates), for a type that is known at run time. It points to the first
    /// byte of the first element.
    pub fn updates_dyn(&mut self, span: impl Into<DynSpan<'a>>) -> Global<u8> {
        self.updates_raw(span.into().raw)
    }

    pub(crate) fn reads_raw(&mut self, view: RawView<'a>) -> Global<u8> {
        self.views.push(Declared::Read(view));
        view.pointer()
    }

    /// One operation may replace the elements in several launches, and declare this in each.
    pub(crate) fn writes_raw(&mut self, span: RawSpan<'a>) -> Global<u8> {
        self.views.push(Declared::Written(span));
        span.pointer()
    }

    pub(crate) fn updates_raw(&mut self, span: RawSpan<'a>) -> Global<u8> {
        self.views.push(Declared::Updated(span));
        span.pointer()
    }

    /// For a kernel that is given the check's sink. All that it writes then rests on the check.
    pub(crate) fn reports_to(&mut self, check: &'a IndexCheck) {
        self.views.push(Declared::Check(check));
    }

    /// Puts the kernel on the stream, with a copy of `params`, and does not wait for it. An empty
    /// grid runs nothing.
    ///
    /// # Safety
    /// With these parameters and this geometry, the kernel:
    /// - touches no memory but the declared views and `shared_bytes` of shared memory, at aligned
    ///   addresses. It may read all of an aligned 16 bytes that hold an element;
    /// - changes only elements of the spans given to `writes` and `updates`. An atomic may swap
    ///   the aligned word around one, if it leaves the other bytes as they were;
    /// - has no data race, and keeps the conditions of every barrier and warp operation.
    ///
    /// # Errors
    /// These name the kernel, and come before anything is launched, also in a plan or a capture and
    /// with an empty grid: [`WrongDevice`](Error::WrongDevice) for a view on another device;
    /// [`Argument`](Error::Argument) if the kernel [needs](Kernel::needs) a newer card, if a block
    /// has no threads or more than the kernel declares, if the grid or the shared memory is past
    /// the card's limit, or if the grid is empty and a span given to `writes` is not.
    ///
    /// On the emulator, [`Kernel`](Error::Kernel) if the kernel breaks a rule: here, or at the next
    /// wait if it [queues its work](crate::Emulator::queue_work).
    #[inline]
    pub unsafe fn run(self, geometry: Geometry, params: &P) -> Result<()>
    where
        P: Copy,
    {
        let params = ptr::from_ref(params).cast();
        // SAFETY: the caller's promise, and a `Kernel<P>` takes a `P`.
        unsafe { run_untyped(self.stream, self.kernel, geometry, params, &self.views) }
    }
}

impl<P> fmt::Debug for Launch<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Launch({})", self.kernel.name)
    }
}

/// # Safety
/// As [`Launch::run`], and `params` points to the kernel's parameters.
unsafe fn run_untyped(
    stream: &Stream,
    entry: &'static Entry,
    geometry: Geometry,
    params: *const (),
    views: &[Declared<'_>],
) -> Result<()> {
    let _range = profiler::range(entry.name);
    check_fits(entry, geometry, stream.device().info())?;
    let accesses = &Vec::from_iter(views.iter().map(Declared::access));
    for access in accesses {
        let method = match access.usage {
            Usage::Read => "reads",
            Usage::Write => "writes",
            Usage::Update => "updates",
        };
        stream.check_device(entry.name, method, access.allocation.device())?;
    }
    if geometry.grid.contains(&0) {
        return run_nothing(stream, entry, geometry, accesses);
    }
    let launch = backend::Launch { entry, geometry, params };
    // SAFETY: the caller's promise, and only spans can be declared as changed.
    unsafe { stream.perform(accesses, &Work::Launch(launch)) }
}

fn check_fits(kernel: &Entry, geometry: Geometry, device: &DeviceInfo) -> Result<()> {
    let Geometry { grid, threads, shared_bytes, .. } = geometry;
    if device.compute_capability < kernel.needs {
        let [got, needs] = [device.compute_capability, kernel.needs]
            .map(|(major, minor)| format!("on a card of compute capability {major}.{minor}"));
        return Err(Error::argument(kernel.name, "stream", got, format!("{needs} or later")));
    }
    if !(1..=kernel.max_threads).contains(&threads) {
        let needs = format!("from 1 to {}, as the kernel declares", kernel.max_threads);
        return Err(Error::argument(kernel.name, "threads", threads, needs));
    }
    if grid.iter().zip(MAX_GRID).any(|(&blocks, most)| blocks > most) {
        let needs = format!("at most {MAX_GRID:?}");
        return Err(Error::argument(kernel.name, "grid", format!("{grid:?}"), needs));
    }
    if shared_bytes > device.shared_bytes {
        let needs =
            format!("at most {}, which is what a block can have on {device}", device.shared_bytes);
        return Err(Error::argument(kernel.name, "shared_bytes", shared_bytes, needs));
    }
    Ok(())
}

/// An empty grid replaces no element. A graph still takes its spans as outputs, so that what a
/// replay must be lent does not depend on the size of an input.
#[cold]
fn run_nothing(
    stream: &Stream,
    kernel: &Entry,
    geometry: Geometry,
    accesses: &[Access<'_>],
) -> Result<()> {
    let mut written = accesses.iter().filter(|access| access.usage == Usage::Write);
    if let Some(span) = written.find(|span| !span.shape.contains(&0)) {
        let needs =
            format!("at least one block, since it `writes` a span of shape {:?}", span.shape);
        return Err(Error::argument(kernel.name, "grid", format!("{:?}", geometry.grid), needs));
    }
    let mut updated = accesses.iter().filter(|access| access.usage == Usage::Update);
    updated.try_for_each(|&span| stream.leave_unchanged(span))
}

/// Something that a kernel touches, and how.
enum Declared<'a> {
    Read(RawView<'a>),
    Written(RawSpan<'a>),
    Updated(RawSpan<'a>),
    Check(&'a IndexCheck),
}

impl Declared<'_> {
    fn access(&self) -> Access<'_> {
        match self {
            Self::Read(view) => view.read(),
            Self::Written(span) => span.written(),
            Self::Updated(span) => span.updated(),
            Self::Check(check) => check.access(),
        }
    }
}
