//! PyTorch, in a child process that times one case at a time while this one waits.

use crate::{
    Outcome,
    cases::Case,
    images::Images,
    taps::Taps,
    work::{Filter, Operation, Scatter, Work},
};
use selvedge::{
    ElementType::{F16, F32},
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

/// What to ask of `pytorch.py`, if PyTorch is a peer of this case.
pub fn request(case: &Case) -> Option<Value> {
    Some(match &case.work {
        _ if !case.peer.is_empty() && !case.peer.starts_with("PyTorch") => return None,
        Work::Filter(work) => filter(work, case.peer)?,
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
    let is_matrix = matches!(work.taps, Taps::Matrix | Taps::Conv | Taps::ConvWide);
    let longest = work.kernel[0].max(work.kernel[1]);
    // For a few images of integers, NPP has calls that need no conversion.
    let suits_pytorch = matches!(work.output, F16 | F32) || work.images.count() > 16;
    let way = if longest > if is_matrix { 15 } else { 31 } { "FFT" } else { "conv2d" };
    if way == "conv2d" && !suits_pytorch || !format!("PyTorch {way}").starts_with(peer) {
        return None;
    }
    let sizes = match work.kernel {
        [height, width] if height.min(width) > 1 && !is_matrix && way == "conv2d" => {
            vec![[1, width], [height, 1]]
        }
        size => vec![size],
    };
    let output = work.output.to_string();
    Some(json!([way, { "images": images(work.images), "output": output, "sizes": sizes }]))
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
