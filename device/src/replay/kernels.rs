//! The family's entry points.

use super::{MOVES, Params};

crate::kernels! {
    replay_move_reports(Params) threads MOVES blocks 1 => super::move_reports;
}
