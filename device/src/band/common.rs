//! A second copy of a kernel's inner loop, for the launches that it mostly gets.
//!
//! On `u8` a loop has about 50 instructions for 128 outputs, and each costs a percent of the time.
//! With these parameters as constants it has no branch within, and its addresses are immediate.

use super::{epilogue::Epilogue, params::Params, storage::STAGING_PADDING};

/// `u8` to `u8`, in strips of the full width.
#[derive(Clone, Copy)]
pub(super) struct Common {
    pub steps: u32,
    pub pitch: u32,
    /// Whether the sums still need their gain and delta.
    pub is_scaled: bool,
}

impl Common {
    /// Gives `work` the same parameters, with constants in them if they are the common ones.
    #[inline(always)]
    pub fn specialise(self, params: &Params, width: u32, mut work: impl FnMut(&Params)) {
        let (Self { steps, pitch, is_scaled }, old) = (self, params.epilogue);
        let staging_pitch = width + STAGING_PADDING;
        let is_common = (params.steps == steps)
            & (params.pitch == pitch)
            & (params.staging_pitch == staging_pitch)
            & (old.output_bytes == 1)
            & (old.divides == 0)
            & (is_scaled || !old.is_scaled);
        if is_common {
            let epilogue = Epilogue { output_bytes: 1, is_scaled, divides: 0, ..old };
            work(&Params { steps, pitch, staging_pitch, epilogue, ..*params });
        } else {
            work(params);
        }
    }
}
