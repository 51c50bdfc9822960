//! PyTorch, in a child process that times one case at a time while this one waits.

use crate::{Outcome, work::Work};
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

/// What to ask of `pytorch.py`, if PyTorch is this work's peer.
pub fn request(work: &Work) -> Option<Value> {
    Some(match work {
        Work::Transpose(work) => json!(["transpose", { "side": work.side }]),
        Work::Scatter(work) => json!(["scatter", {
            "shapes": [work.data, work.indices, work.updates],
            "axis": work.axis,
            "reduction": format!("{:?}", work.reduction),
            "deterministic": work.is_deterministic,
        }]),
        Work::Gemm(work) => json!(["gemm", {
            "element": work.element.to_string(),
            "batch": work.batch,
            "side": work.side,
        }]),
        Work::Closure(work) => json!(["closure", {
            "function": format!("{:?}", work.function),
            "shape": work.shape,
            "axes": work.axes,
        }]),
        _ => return None,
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

    pub fn time(&mut self, request: &Value) -> Outcome<(String, f64)> {
        const GONE: &str = "Python has ended; does it have PyTorch?";
        let requests = self.child.stdin.as_mut().ok_or("no pipe to Python")?;
        writeln!(requests, "{request}").map_err(|_| GONE)?;
        let mut reply = String::new();
        if self.replies.read_line(&mut reply)? == 0 {
            return Err(GONE.into());
        }
        Ok(serde_json::from_str::<Result<(String, f64), String>>(&reply)??)
    }
}

impl Drop for PyTorch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
