//! How much each thread takes.

use super::closure::{INPUTS, Types, VIEWS};

/// The threads in a block.
pub const THREADS: u32 = 256;

/// The blocks that must fit on a multiprocessor. It allows 80 registers, since the closure is unknown.
pub const BLOCKS: u32 = 3;

/// The widest access.
pub const VECTOR_BYTES: usize = 16;

/// The loads that a thread has in flight, in bytes. With less, a light closure waits for memory.
const LOADED_BYTES: usize = 64;

/// The most loads that it has in flight. The addresses of more would spill.
const MOST_LOADS: usize = 8;

/// The most copies of the closure in a kernel, which bounds its size.
const MOST_ELEMENTS: usize = 32;

/// The registers that a thread may spend on a reduction's running results, in bytes.
const RESULT_BYTES: usize = 64;

/// The greatest and the total size of the elements of the views `first..end`, or of their wide types,
/// and how many of those views exist.
const fn sizes(types: Types, [mut first, end]: [usize; 2], wide: bool) -> [usize; 3] {
    let [mut greatest, mut total, mut count] = [1, 0, 0];
    while first < end {
        if let Some(element) = types[first] {
            let size = if wide { element.wide().size() } else { element.size() };
            greatest = if size > greatest { size } else { greatest };
            total += size;
            count += 1;
        }
        first += 1;
    }
    [greatest, total, count]
}

/// The elements in a group of a map: one access of the widest view, so that a warp's accesses to
/// every view are dense.
pub const fn map_group(types: Types) -> usize {
    VECTOR_BYTES / sizes(types, [0, VIEWS], false)[0]
}

/// The elements in a group of a reduction: one access of the widest input, if the results fit.
pub const fn reduce_group(types: Types) -> usize {
    let by_inputs = VECTOR_BYTES / sizes(types, [0, INPUTS], false)[0];
    let by_results = 1 << (RESULT_BYTES / sizes(types, [INPUTS, VIEWS], true)[1]).ilog2();
    if by_inputs < by_results { by_inputs } else { by_results }
}

/// The groups of `group` elements that a thread loads at once: 1, 2 or 4.
pub const fn batch(types: Types, group: usize) -> usize {
    let [_, bytes, inputs] = sizes(types, [0, INPUTS], false);
    let bytes = group * bytes;
    let mut groups = 4;
    while groups > 1
        && (groups * bytes > LOADED_BYTES
            || groups * inputs > MOST_LOADS
            || groups * group > MOST_ELEMENTS)
    {
        groups /= 2;
    }
    groups
}
