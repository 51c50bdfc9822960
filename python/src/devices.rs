//! The process's devices and streams. Each is opened on first use, and stays open.

use crate::{
    arguments::Argument,
    error::{Raised, Result},
    framework::Framework,
    queue::{Lifetime, Queue},
};
use pyo3::{exceptions::PyRuntimeError, prelude::*};
use selvedge::{Device, Staging, Stream};
use std::{
    mem, ptr,
    sync::{Arc, Mutex, PoisonError},
};

/// Past this many streams, those that the program has dropped are let go.
const QUEUES_KEPT: usize = 64;

static STATE: Mutex<State> = Mutex::new(State::new(Target::Gpu(0)));

/// A device, as Python names it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Emulator,
    Gpu(usize),
}

/// A stream for one call on host arrays at a time, so that its bad indices are that call's own.
pub struct Lane {
    pub stream: Stream,
    pub staging: Staging,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct QueueKey {
    ordinal: usize,
    /// `None` for our own.
    raw: Option<usize>,
    /// Whose allocator it takes, or 0.
    framework: usize,
}

struct State {
    default: Target,
    devices: Vec<(Target, Device)>,
    queues: Vec<(QueueKey, Arc<Queue>)>,
    idle_lanes: Vec<Lane>,
}

impl State {
    const fn new(default: Target) -> Self {
        Self { default, devices: Vec::new(), queues: Vec::new(), idle_lanes: Vec::new() }
    }

    fn device(&self, target: Target) -> Option<Device> {
        self.devices.iter().find(|(own, _)| *own == target).map(|(_, device)| device.clone())
    }

    fn queue(&self, key: QueueKey) -> Option<Arc<Queue>> {
        self.queues.iter().find(|(own, _)| *own == key).map(|(_, queue)| queue.clone())
    }
}

/// The GIL is held, so no `fork` finds the lock taken.
fn with_state<R>(_: Python<'_>, work: impl FnOnce(&mut State) -> R) -> R {
    work(&mut STATE.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Target {
    /// From an ordinal, or from anything that prints as a device's name, as PyTorch's do.
    pub fn parse(device: &Argument<'_>, any_gpu: usize) -> Result<Self> {
        let name = device.value.str()?.to_string();
        match name.as_str() {
            "emulator" => Ok(Self::Emulator),
            "cuda" => Ok(Self::Gpu(any_gpu)),
            name => (name.strip_prefix("cuda:").unwrap_or(name).parse().map(Self::Gpu))
                .map_err(|_| device.refuse("'cuda', 'cuda:N', a GPU's number, or 'emulator'")),
        }
    }

    pub fn of(device: &Device) -> Self {
        device.info().ordinal().map_or(Self::Emulator, Self::Gpu)
    }

    pub fn default(py: Python<'_>) -> Self {
        with_state(py, |state| state.default)
    }

    pub fn open(self, py: Python<'_>) -> Result<Device> {
        if let Some(device) = with_state(py, |state| state.device(self)) {
            return Ok(device);
        }
        let device = match self {
            Self::Emulator => Device::emulated(),
            Self::Gpu(ordinal) => py.detach(|| Device::cuda(ordinal)).map_err(with_remedy)?,
        };
        // If another thread was first, this is the same GPU.
        with_state(py, |state| state.devices.push((self, device.clone())));
        Ok(device)
    }
}

fn with_remedy(error: selvedge::Error) -> Raised {
    let selvedge::Error::NoDevice { .. } = error else { return error.into() };
    PyRuntimeError::new_err(format!("{error}. To test with no GPU, pass device=\"emulator\""))
        .into()
}

impl Lane {
    /// Runs `work` on an idle one, without the GIL.
    pub fn with<R: Send>(
        py: Python<'_>,
        device: &Device,
        work: impl FnOnce(&mut Self) -> selvedge::Result<R> + Send,
    ) -> Result<R> {
        let idle = with_state(py, |State { idle_lanes, .. }| {
            let position = idle_lanes.iter().rposition(|lane| lane.stream.device() == device)?;
            Some(idle_lanes.swap_remove(position))
        });
        let (lane, outcome) = py.detach(|| {
            let new =
                || device.stream().map(|stream| Self { stream, staging: Staging::new(device) });
            let mut lane = idle.map_or_else(new, Ok)?;
            let outcome = work(&mut lane);
            // Also after an error, so that the next call does not inherit another.
            let waited = lane.stream.synchronize();
            Ok::<_, selvedge::Error>((lane, outcome.and_then(|value| waited.map(|()| value))))
        })?;
        with_state(py, |state| state.idle_lanes.push(lane));
        Ok(outcome?)
    }
}

/// The framework's current stream, with its allocator. If it has none, our own.
pub fn queue_for(py: Python<'_>, framework: &Framework<'_>, ordinal: usize) -> Result<Arc<Queue>> {
    let Some(raw) = framework.stream(ordinal)? else {
        let key = QueueKey { ordinal, raw: None, framework: 0 };
        return queue(py, key, |device| {
            Ok(Queue::new(py.detach(|| device.stream())?, None, Lifetime::Process))
        });
    };
    queue(py, QueueKey { ordinal, raw: Some(raw), framework: framework.id() }, |device| {
        let (object, lifetime) = framework.stream_object(ordinal)?;
        // Memory that was used on the stream keeps this too, and may outlive the queue.
        let object = Arc::new(object);
        let stream =
            adopt(py, device, raw, object.clone())?.with_allocator(framework.allocator(ordinal));
        Ok(Queue::new(stream, Some(object), lifetime))
    })
}

/// The stream that a consumer of one of our arrays names, which must live as long as the process.
pub fn consumer_queue(py: Python<'_>, ordinal: usize, raw: usize) -> Result<Arc<Queue>> {
    let key = QueueKey { ordinal, raw: Some(raw), framework: 0 };
    queue(py, key, |device| Ok(Queue::new(adopt(py, device, raw, ())?, None, Lifetime::Process)))
}

fn adopt(
    py: Python<'_>,
    device: &Device,
    raw: usize,
    owner: impl Send + Sync + 'static,
) -> Result<Stream> {
    // SAFETY: no queue outlives its stream's `Lifetime`. The manual asks the program to keep a wrapped
    // stream for as long as a grouping or a graph that used it, and not to begin or end a capture while
    // another thread is in selvedge.
    Ok(py.detach(|| unsafe { device.adopt_stream(ptr::with_exposed_provenance_mut(raw), owner) })?)
}

fn queue(
    py: Python<'_>,
    key: QueueKey,
    new: impl FnOnce(&Device) -> Result<Queue>,
) -> Result<Arc<Queue>> {
    if let Some(queue) = with_state(py, |state| state.queue(key)) {
        return Ok(queue);
    }
    let_go_of_dropped_streams(py)?;
    let queue = Arc::new(new(&Target::Gpu(key.ordinal).open(py)?)?);
    if queue.lifetime != Lifetime::Call {
        // If another thread was first, both are kept, so that both report their bad indices.
        with_state(py, |state| state.queues.push((key, queue.clone())));
    }
    Ok(queue)
}

fn let_go_of_dropped_streams(py: Python<'_>) -> Result<()> {
    let is_dropped = |(_, queue): &mut (QueueKey, Arc<Queue>)| {
        // SAFETY: the object is alive, and the GIL is held.
        let is_only_ours =
            |object: &Py<PyAny>| unsafe { pyo3::ffi::Py_REFCNT(object.as_ptr()) == 1 };
        queue.lifetime == Lifetime::Object && queue.object.as_deref().is_some_and(is_only_ours)
    };
    let dropped = with_state(py, |state| match state.queues.len() < QUEUES_KEPT {
        true => Vec::new(),
        false => state.queues.extract_if(.., is_dropped).map(|(_, queue)| queue).collect(),
    });
    Ok(py.detach(|| synchronize_all(dropped))?)
}

/// Waits for each, and gives the first error.
fn synchronize_all(queues: Vec<Arc<Queue>>) -> selvedge::Result<()> {
    queues.into_iter().map(|queue| queue.stream.synchronize()).fold(Ok(()), selvedge::Result::and)
}

/// Those that may have found a bad index.
pub fn queues_to_poll(py: Python<'_>) -> Vec<Arc<Queue>> {
    with_state(py, |state| {
        let queues = state.queues.iter().map(|(_, queue)| queue);
        queues.filter(|queue| queue.may_fault()).cloned().collect()
    })
}

#[pyfunction]
pub fn synchronize(py: Python<'_>) -> Result<()> {
    let queues = with_state(py, |state| state.queues.iter().map(|(_, own)| own.clone()).collect());
    Ok(py.detach(|| synchronize_all(queues))?)
}

#[pyfunction]
pub fn set_default_device(device: &Bound<'_, PyAny>) -> Result<()> {
    let target = Target::parse(&Argument::new("set_default_device", "device", device), 0)?;
    with_state(device.py(), |state| state.default = target);
    Ok(())
}

/// Ours for a device, or with `None` for the default.
#[pyfunction]
pub fn device_name(py: Python<'_>, device: Option<&Bound<'_, PyAny>>) -> Result<String> {
    let parse = |device| Target::parse(&Argument::new("apply", "device", device), 0);
    Ok(match device.map_or(Ok(Target::default(py)), parse)? {
        Target::Emulator => "emulator".into(),
        Target::Gpu(ordinal) => format!("cuda:{ordinal}"),
    })
}

#[pyfunction]
pub fn gpus(py: Python<'_>) -> Result<Vec<String>> {
    Ok(py.detach(Device::list)?.iter().map(|gpu| gpu.name().to_owned()).collect())
}

/// For the child of a `fork`, in which the parent's threads may have left any device locked.
#[pyfunction]
pub fn forget_devices(py: Python<'_>) {
    with_state(py, |state| mem::forget(mem::replace(state, State::new(state.default))));
}
