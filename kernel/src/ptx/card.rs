#[inline(always)]
pub fn is_turing() -> bool {
    cfg!(for_turing)
}
