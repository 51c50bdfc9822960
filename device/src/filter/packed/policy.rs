//! What packs and tiles cost, in the slots of `selvedge_kernel::block::pack::policy`.

use selvedge_kernel::ElementType;

/// An output of a pack, under a matrix of this height and width. Fitted to timings of an H100.
pub fn slots([height, width]: [usize; 2]) -> f64 {
    10.0 + width as f64 * (1.35 * height as f64).max(3.0)
}

/// A row sum of a pack, fitted likewise. Its loads take longer than its products.
pub fn row_slots(width: usize) -> f64 {
    6.0 + 2.2 * width as f64
}

/// The rows and elements of a tile, and the cost of each element, whether or not the image has it.
/// Those of `f32` are fitted likewise, and those of the tensor cores are rough estimates.
pub fn tile(
    input: ElementType,
    [height, width]: [usize; 2],
    is_separable: bool,
) -> ([usize; 2], f64) {
    let (height, width, bytes) = (height as f64, width as f64, input.size());
    let narrow = [64, 256 / bytes];
    match (input == ElementType::F32, is_separable) {
        (true, true) => ([32, 128], 65.0 + 1.2 * (height + width)),
        (true, false) => ([32, 128], 28.0 + 1.1 * height * width),
        (false, true) => (narrow, 10.0 + 12.0 * bytes as f64 + height + width),
        (false, false) => (narrow, 10.0 + 12.0 * bytes as f64 + 6.0 * height),
    }
}
