//! Filtering in the frequency domain, by overlap-save.
//!
//! The image is cut into tiles that overlap by the taps' halo. The taps are real, so two neighbouring
//! tiles of one channel go through one complex transform, as its real and imaginary parts.
//!
//! ```text
//!   real          imaginary        A matrix takes three passes over a pair of tiles:
//!   +-------+---+ - - - +---+        rows      pixels  -> forward                 -> scratch
//!   |outputs|   :       |   |        columns   scratch -> forward, times, inverse -> scratch
//!   +-------+   : - - - +   |        rows      scratch ->                 inverse -> pixels
//!   |      halo |           |      Factors take a whole pass each, and a single one no scratch.
//!   +-----------+ - - - - - +
//! ```
//!
//! The inverse is the forward transform again, of the conjugate. It gives the conjugate of the result,
//! which only changes the sign of the imaginary tile's gain.
//!
//! A launch is one pass. A block takes as many neighbouring *lines*, which are rows or columns, as make
//! `BLOCK_POINTS`. Each thread holds 32 points of one line in registers: see `lane.rs`.
//!
//! Nearly all of the 128 registers and of the 130 KiB of PTX are taken. After a change, check that no
//! architecture spills, and that the SASS has no moves between the loads of one phase.
//!
//! # Safety
//! Every function here is unsafe on the conditions that [`Params`] states.

mod complex;
mod lane;
mod load;
mod params;
pub mod policy;
mod storage;
mod store;
mod transform;

pub use complex::Complex;
pub use params::{Domain, Lines, Memory, Params, Pass, Tiles};
pub use storage::Storage;
pub use transform::TWIDDLE_ROWS;

use lane::{Destination, Lane, Points};
use policy::THREAD_POINTS;
use selvedge_kernel::{card, hint, thread, unroll};

/// The kernel. Its phases are branches on the pass, so that each has its code only once.
#[inline(always)]
pub(super) unsafe fn pass(params: &Params) {
    let Params { pass, tiles, .. } = params;
    let number = u64::from(thread::block_z() * thread::grid_x() + thread::block_x());
    let pair = tiles.locate(params.first_pair + number);
    let lane = Lane::new(pass);
    let extent = |along: Domain| {
        let outputs = tiles.outputs(pair.corner);
        let [[side, sides], [halo, halos], [len, lens]] =
            [pass.orient(tiles.size), pass.orient(tiles.halo), pass.orient(outputs)];
        [along.len(side, halo, len), pass.across.len(sides, halos, lens)]
    };
    if thread::block_y() * pass.block_lines() >= extent(pass.from)[1] {
        return;
    }
    let strides = params.scratch_strides;
    let scratch = params.scratch.add(number * params.pair_points);
    // It waits in shared memory, since no register is to spare.
    let destination =
        || Storage::new(card::is_turing()).destinations().add(hint::pin(thread::index()));
    destination().store(if pass.writes == Memory::Image {
        store::destination(params, &pair, &lane)
    } else {
        let counts = [lane.count(extent(pass.to)); 2];
        Destination { first: lane.point(scratch, strides).cast(), counts }
    });

    let mut points = if pass.reads == Memory::Image {
        load::pixels(params, &pair, &lane)
    } else {
        lane.load(scratch, strides, lane.count(extent(pass.from)))
    };
    // The pins keep the loop rolled, and its conditions out of registers.
    let mut multiplies =
        hint::pin((pass.from == Domain::Input && pass.to == Domain::Output).into());
    loop {
        hint::keep_rolled();
        transform::forward(&mut points, &Lane::new(pass), params.twiddles);
        if multiplies == 0 {
            break;
        }
        multiply(&mut points, &Lane::new(pass), params);
        multiplies = hint::pin(0);
    }
    let lane = Lane::new(pass);
    let to = destination().load();
    if hint::pin(pass.writes as u32) == Memory::Image as u32 {
        store::pixels(params, to, &lane, points);
    } else {
        lane::store(lane::walk(to.first.cast(), lane.step(strides)), to.counts[0], points);
    }
}

/// A correlation multiplies by the conjugate of the taps' spectrum. This is the conjugate of that.
#[inline(always)]
unsafe fn multiply(points: &mut Points, lane: &Lane, params: &Params) {
    let strides = params.spectrum_strides;
    let mut next = lane::walk(lane.point(params.spectrum, strides), lane.step(strides));
    unroll!(THREAD_POINTS, |i| points[i] = points[i].conjugate_times(next().load_readonly()));
}
