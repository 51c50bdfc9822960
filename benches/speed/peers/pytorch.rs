//! PyTorch and CuPy, in a child process that times one case at a time while this one waits.

use crate::{
    Outcome,
    cases::Case,
    filter::{Filter, Form},
    images::Images,
    taps::Taps,
    work::{Operation, Scatter, Work},
};
use selvedge::{
    ElementType::{BF16, F16, I16, U8, U16},
    ImageLayout::Interleaved,
    Reduce,
};
use serde_json::{Value, json};
use std::{
    env,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

pub struct PyTorch {
    child: Child,
    replies: BufReader<ChildStdout>,
}

/// What to ask of `pytorch.py`, for each of its libraries that is a peer of this case.
pub fn requests(case: &Case) -> Vec<Value> {
    let of_cupy = match &case.work {
        Work::Filter(work) if "CuPy".starts_with(case.peer) => ndimage(work),
        _ => None,
    };
    request(case).into_iter().chain(of_cupy).collect()
}

fn request(case: &Case) -> Option<Value> {
    Some(match &case.work {
        _ if !case.peer.is_empty() && !case.peer.starts_with("PyTorch") => return None,
        Work::Filter(work) => filter(work, case.peer)?,
        Work::Fused(work) => json!(["fused", {
            "recipe": format!("{:?}", work.recipe),
            "images": images(work.images),
            "side": work.side,
        }]),
        Work::Pad(work) if !work.is_in_place => {
            json!(["pad", { "images": images(work.images), "widths": work.widths }])
        }
        Work::Transpose(work) => json!(["transpose", { "side": work.side }]),
        Work::Cast(work) => json!(["cast", {
            "types": [work.from.to_string(), work.to.to_string()],
            "shape": work.shape(),
            "axes": work.axes(),
        }]),
        Work::Scatter(work) => indexed(work, case.peer)?,
        Work::Gemm(work) => json!(["gemm", {
            "element": work.element.to_string(),
            "shapes": [work.stored_shape(0), work.stored_shape(1)],
            "transposed": work.transposed,
            "gap": work.gap,
            "has_vector": work.has_vector,
            "has_bias": work.has_bias,
            "activation": format!("{:?}", work.activation),
        }]),
        Work::Closure(work) => json!(["closure", {
            "function": format!("{:?}", work.function),
            "shape": work.shape,
            "axes": work.axes,
        }]),
        _ => return None,
    })
}

/// Leaves out the ways that cannot be the fastest, since cuDNN takes long to tune them.
fn filter(work: &Filter, peer: &str) -> Option<Value> {
    let (is_matrix, Images { element, channels, .. }) = (work.taps.is_matrix(), work.images);
    let longest = work.kernel[0].max(work.kernel[1]);
    // For a few images of integers, NPP has calls that need no conversion.
    let suits_npp = (work.is_plain() || work.taps == Taps::PyrDown && channels != 4)
        && matches!((element, work.output), (U8, U8 | I16) | (U16, U16) | (I16, I16))
        && matches!(channels, 1 | 3 | 4)
        && work.images.count() <= 16;
    let is_long = longest > if is_matrix { 15 } else { 31 };
    let way = if is_long && work.gradient.is_none() { "FFT" } else { "conv2d" };
    if matches!(work.form, Form::Volume(_))
        || way == "conv2d" && suits_npp
        || !format!("PyTorch {way}").starts_with(peer)
    {
        return None;
    }
    // Two passes save little on short factors, and write more where there is a stride.
    let has_passes = work.kernel.iter().all(|&len| len > 1) && !is_matrix && way == "conv2d";
    let passes = match (has_passes, longest <= 7 && !work.is_plain()) {
        (true, true) => vec![1, 2],
        (true, false) => vec![2],
        (false, _) => vec![1],
    };
    let [batch, channels] = work.planes();
    Some(json!([way, { "work": {
        "images": {
            "element": element.to_string(),
            "shape": [batch, channels, work.images.size[0], work.images.size[1]],
            "interleaved": work.layouts[0] == Interleaved,
        },
        "output": work.output.to_string(),
        "changes_layout": work.layouts[0] != work.layouts[1],
        "size": work.kernel,
        "passes": passes,
        "stride": work.stride,
        "sets": work.sets(),
        "has_gains": work.has_gains,
        "compiled": work.races_compiler,
        "gradient": work.gradient.map(|gradient| format!("{gradient:?}")),
    }}]))
}

/// Volumes and signals. CuPy has no stride, and does not filter half precision.
fn ndimage(work: &Filter) -> Option<Value> {
    let ((shape, axis), [height, width]) = (work.shape(0), work.kernel);
    let taps = match work.form {
        Form::Volume(depth) => vec![[1, depth], [2, height], [3, width]],
        Form::Along(own) => vec![[axis as usize, work.kernel[own]]],
        _ => return None,
    };
    let types = [work.images.element, work.output];
    let is_able = work.stride == [1; 2] && !types.iter().any(|own| matches!(own, F16 | BF16));
    is_able.then(|| {
        json!(["ndimage", {
            "types": types.map(|own| own.to_string()),
            "shape": shape,
            "sizes": taps,
            "is_gaussian": work.taps == Taps::Gaussian,
        }])
    })
}

fn indexed(work: &Scatter, peer: &str) -> Option<Value> {
    // A sparse product only sums. It gives a mean at the same cost, from other weights.
    if work.operation == Operation::Spmm && !matches!(work.reduce, Reduce::Add | Reduce::Mean) {
        return None;
    }
    let problem = json!({
        "operation": format!("{:?}", work.operation),
        "element": work.element.to_string(),
        "many": work.shape(work.count),
        "few": work.shape(work.targets),
        "axis": work.axis(),
        "spread": work.spread,
        "reduction": work.reduce.to_string(),
        "in_place": work.is_in_place,
        "deterministic": work.is_deterministic,
    });
    Some(json!(["indexed", { "work": problem, "peer": peer }]))
}

fn images(Images { element, batch, planes, size: [height, width], channels, .. }: Images) -> Value {
    json!({
        "element": element.to_string(),
        "shape": [batch, planes * channels, height, width],
        "interleaved": channels > 1,
    })
}

impl PyTorch {
    pub fn start() -> Outcome<Self> {
        let python = env::var("PYTHON").unwrap_or_else(|_| "python3".into());
        let mut child = Command::new(&python)
            .args(["-c", include_str!("pytorch.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("{python} did not start: {error}"))?;
        let replies = BufReader::new(child.stdout.take().ok_or("no pipe from Python")?);
        Ok(Self { child, replies })
    }

    /// The name and the microseconds of each way that it has.
    pub fn time(&mut self, request: &Value) -> Outcome<Vec<(String, f64)>> {
        const GONE: &str = "Python has ended; does it have PyTorch?";
        let requests = self.child.stdin.as_mut().ok_or("no pipe to Python")?;
        writeln!(requests, "{request}").map_err(|_| GONE)?;
        let mut reply = String::new();
        if self.replies.read_line(&mut reply)? == 0 {
            return Err(GONE.into());
        }
        Ok(serde_json::from_str::<Result<_, String>>(&reply)??)
    }
}

impl Drop for PyTorch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
