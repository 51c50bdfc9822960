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
    /// The names and times of the slower calls that were timed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_peers: Vec<(String, f64)>,
    /// Why a peer was not timed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer_missing: Option<String>,
}

impl Row {
    pub fn copy_share(&self) -> Option<f64> {
        Some(self.copy_us? / self.us)
    }

    pub fn speedup(&self) -> Option<f64> {
        Some(self.peer_us? / self.us)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:9.1} us", self.us)?;
        match self.copy_share() {
            Some(share) => write!(f, "{:5.0}% of copy", 100.0 * share)?,
            None => write!(f, "{:14}", "")?,
        }
        if let (Some(peer), Some(peer_us)) = (&self.peer, self.peer_us) {
            write!(f, "{:7.2}x {peer} ({peer_us:.1} us)", peer_us / self.us)?;
        }
        self.peer_missing.iter().try_for_each(|reason| write!(f, "  peer missing: {reason}"))
    }
}

/// `./dev` and a kit's `run` pass the commit in the environment.
pub fn write(path: &Path, gpu: &str, survey: Option<u64>, rows: &[Row]) -> Outcome {
    let commit = env::var("SELVEDGE_COMMIT").unwrap_or_else(|_| "unknown".into());
    let mut report = serde_json::json!({ "commit": commit, "gpu": gpu, "rows": rows });
    if let Some(seed) = survey {
        report["survey"] = seed.into();
    }
    let written = fs::write(path, format!("{report:#}\n"));
    Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}
