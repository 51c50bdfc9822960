//! Instructions that the 32 lanes of a warp execute together.
//!
//! The unsafe ones share one safety condition: every lane of the warp reaches the same call.
#![allow(clippy::missing_safety_doc)]

use crate::engine;
use std::panic::Location;

/// This thread's number in its warp.
pub fn lane() -> u32 {
    super::thread::index() % 32
}

/// Waits for the whole warp, and orders its memory accesses. The other instructions here do not.
#[track_caller]
pub unsafe fn sync() {
    engine::warp_barrier(Location::caller());
}

/// The `value` of lane `lane % 32`.
#[track_caller]
pub unsafe fn shuffle(value: u32, lane: u32) -> u32 {
    let read: engine::Collective =
        |lanes| lanes.each_ref().map(|own| [lanes[own[1] as usize][0]; 4]);
    engine::collective(Location::caller(), &[value, lane % 32], read)[0]
}

/// The `value` of the lane whose number differs from this one's in `bits`.
#[track_caller]
pub unsafe fn shuffle_xor(value: u32, bits: u32) -> u32 {
    shuffle(value, lane() ^ bits)
}

/// The `value` of the lane `distance` below, or this lane's own if there is none.
#[track_caller]
pub unsafe fn shuffle_up(value: u32, distance: u32) -> u32 {
    shuffle(value, lane().checked_sub(distance % 32).unwrap_or(lane()))
}

/// The `value` of the lane `distance` above, or this lane's own if there is none.
#[track_caller]
pub unsafe fn shuffle_down(value: u32, distance: u32) -> u32 {
    let source = lane() + distance % 32;
    shuffle(value, if source < 32 { source } else { lane() })
}

/// One bit for each lane whose `condition` holds.
#[track_caller]
pub unsafe fn ballot(condition: bool) -> u32 {
    let vote: engine::Collective = |lanes| [[lanes_holding(lanes, 1); 4]; 32];
    engine::collective(Location::caller(), &[condition.into()], vote)[0]
}

/// One bit for each lane whose `value` equals this lane's.
#[track_caller]
pub unsafe fn match_any(value: u32) -> u32 {
    let compare: engine::Collective =
        |lanes| lanes.each_ref().map(|own| [lanes_holding(lanes, own[0]); 4]);
    engine::collective(Location::caller(), &[value], compare)[0]
}

fn lanes_holding(lanes: &engine::Operands, value: u32) -> u32 {
    (0..32).map(|lane| u32::from(lanes[lane][0] == value) << lane).sum()
}
