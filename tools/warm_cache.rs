//! Fills the driver's on-disk cache with every kernel, so that later programs compile none.
//!
//! The driver compiles one module at a time in each process, so this starts one for each core.

use std::{env, process::Command, thread, time::Instant};

/// Each process holds a context, which takes device memory.
const MOST_PROCESSES: usize = 12;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let processes = thread::available_parallelism()?.get().min(MOST_PROCESSES);
    if let Some(share) = env::args().nth(1) {
        return Ok(compile(share.parse()?, processes)?);
    }
    let (start, program) = (Instant::now(), env::current_exe()?);
    let spawn = |share: usize| Command::new(&program).arg(share.to_string()).spawn();
    for mut child in (0..processes).map(spawn).collect::<Result<Vec<_>, _>>()? {
        if !child.wait()?.success() {
            return Err("a process failed".into());
        }
    }
    println!("{processes} processes took {:.1?}", start.elapsed());
    Ok(())
}

fn compile(share: usize, shares: usize) -> selvedge::Result<()> {
    let device = selvedge::Device::cuda(0)?;
    let (major, minor) = device.info().compute_capability();
    let mut modules = selvedge::ptx_modules((major, minor));
    modules.retain(|(_, ptx)| selvedge_ptx::suits(ptx, 10 * major + minor));
    // So that the shares come out about equal.
    modules.sort_by_key(|(_, ptx)| ptx.len());
    let mut own = modules.into_iter().skip(share).step_by(shares);
    own.try_for_each(|(name, ptx)| selvedge::compile_ptx(0, name, ptx))
}
