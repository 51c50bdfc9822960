//! The results, as text and as JSON.

use crate::Outcome;
use serde::Serialize;
use std::{env, fmt, fs, path::Path};

/// Times are in microseconds.
#[derive(Default, Serialize)]
pub struct Row {
    pub case: String,
    /// In words.
    pub work: String,
    pub us: f64,
    pub peer_us: Option<f64>,
    pub copy_us: Option<f64>,
    pub peer: Option<String>,
    /// Why the peer was not timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer_missing: Option<String>,
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:9.1} us", self.us)?;
        match self.copy_us {
            Some(copy_us) => write!(f, "{:5.0}% of copy", 100.0 * copy_us / self.us)?,
            None => write!(f, "{:14}", "")?,
        }
        if let (Some(peer), Some(peer_us)) = (&self.peer, self.peer_us) {
            write!(f, "{:7.2}x {peer} ({peer_us:.1} us)", peer_us / self.us)?;
        }
        self.peer_missing.iter().try_for_each(|reason| write!(f, "  peer missing: {reason}"))
    }
}

/// `./dev` and a kit's `run` pass the commit in the environment.
pub fn write(path: &Path, gpu: &str, rows: &[Row]) -> Outcome {
    let commit = env::var("SELVEDGE_COMMIT").unwrap_or_else(|_| "unknown".into());
    let report = serde_json::json!({ "commit": commit, "gpu": gpu, "rows": rows });
    let written = fs::write(path, format!("{report:#}\n"));
    Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}
