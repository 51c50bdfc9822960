use super::intrinsics::intrinsics;

const ALL: u32 = u32::MAX;

intrinsics! {
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    fn barrier(mask: u32);
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shfl_idx(mask: u32, value: u32, lane: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    fn shfl_bfly(mask: u32, value: u32, bits: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    fn shfl_up(mask: u32, value: u32, distance: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    fn shfl_down(mask: u32, value: u32, distance: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn vote_ballot(mask: u32, condition: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    fn match_any_sync(mask: u32, value: u32) -> u32;
}

#[inline(always)]
pub fn lane() -> u32 {
    super::thread::index() % 32
}

#[inline(always)]
pub unsafe fn sync() {
    barrier(ALL);
}

#[inline(always)]
pub unsafe fn shuffle(value: u32, lane: u32) -> u32 {
    shfl_idx(ALL, value, lane, 31)
}

#[inline(always)]
pub unsafe fn shuffle_xor(value: u32, bits: u32) -> u32 {
    shfl_bfly(ALL, value, bits, 31)
}

#[inline(always)]
pub unsafe fn shuffle_up(value: u32, distance: u32) -> u32 {
    shfl_up(ALL, value, distance, 0)
}

#[inline(always)]
pub unsafe fn shuffle_down(value: u32, distance: u32) -> u32 {
    shfl_down(ALL, value, distance, 31)
}

#[inline(always)]
pub unsafe fn ballot(condition: bool) -> u32 {
    vote_ballot(ALL, condition)
}

#[inline(always)]
pub unsafe fn match_any(value: u32) -> u32 {
    match_any_sync(ALL, value)
}
