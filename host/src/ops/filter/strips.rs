//! How many strips to cut an image into, from top to bottom.

use selvedge_kernel::block::tile::Tiling;

/// Plans that would fill the device more often than this differ little.
const MOST_WAVES: u64 = 16;

/// How many there are.
pub(super) fn count(tiles: Tiling) -> u64 {
    tiles.across * tiles.down * tiles.batch[0] * tiles.batch[1]
}

/// The best length of a strip, in `tiles`. Each strip costs `overhead` tiles more than it makes, which
/// favours long ones. The device runs `at_once`, and a last wave that leaves it partly idle takes about
/// as long as a full one. `allowed` turns a length into the nearest that the kernel takes, which is not 0.
pub(super) fn best_len(
    tiles: Tiling,
    at_once: u32,
    overhead: u64,
    allowed: impl Fn(u64) -> u64,
) -> u64 {
    let (columns, at_once) = (count(Tiling { down: 1, ..tiles }), u64::from(at_once));
    let filling = |waves: u64| allowed(tiles.down.div_ceil((waves * at_once / columns).max(1)));
    let time =
        |&len: &u64| (columns * tiles.down.div_ceil(len)).div_ceil(at_once) * (len + overhead);
    (1..=MOST_WAVES).map(filling).min_by_key(time).unwrap_or(1)
}
