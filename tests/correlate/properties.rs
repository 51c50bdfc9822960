//! Each operation against the reference. A test chooses the sizes, and all options are random. Most
//! cases have whole pixels and dyadic taps, and must match exactly.

use super::{
    case::{Operation, Operation::*, Outline},
    integers,
    numbers::TYPES,
    run,
};
use crate::support;
use fastrand::Rng;

const CHANNELS: [usize; 10] = [1, 2, 3, 4, 5, 8, 13, 32, 70, 130];

impl Outline {
    /// A few small planes under short taps.
    pub fn small(rng: &mut Rng, operation: Operation) -> Self {
        let planes = match rng.u8(..8) {
            0 => vec![],
            1..4 => vec![rng.usize(1..=5)],
            4..7 => vec![rng.usize(1..4), rng.usize(1..=5)],
            _ => vec![rng.usize(1..3), rng.usize(1..3), rng.usize(1..3), rng.usize(1..=5)],
        };
        let longest = [60, 22, 9][operation.axes() - 1];
        let stride = match (operation, rng.u8(..6)) {
            (Volume, _) | (_, 0 | 1) => [1; 3],
            (_, 2 | 3) => own_axes(operation, || 2),
            _ => own_axes(operation, || rng.usize(1..=5)),
        };
        let side = rng.choice([3, 3, 5, 7]).unwrap();
        let is_square = rng.bool();
        Self {
            operation,
            types: [(); 2].map(|()| rng.choice(TYPES).unwrap()),
            planes,
            lens: own_axes(operation, || rng.usize(1..=longest)),
            size: own_axes(operation, || if is_square { side } else { rng.usize(1..=7) }),
            stride,
            is_separable: operation.axes() != 2 || rng.bool(),
            is_channels_last: false,
        }
    }
}

/// A number for each axis of a plane that the operation has, and 1 for the others.
fn own_axes(operation: Operation, mut draw: impl FnMut() -> usize) -> [usize; 3] {
    [3, 2, 1].map(|nth| if nth <= operation.axes() { draw() } else { 1 })
}

/// `change` is given the number of the case, and a small outline.
fn for_cases(operation: Operation, count: u64, change: impl Fn(usize, &mut Rng, &mut Outline)) {
    let mut numbers = 0..;
    support::for_seeds(count, |stream, rng| {
        // Tests differ even in what they leave to chance.
        let test =
            std::thread::current().name().map_or(0, |name| name.bytes().map(u64::from).sum());
        rng.seed(rng.get_seed() << 16 | test);
        let mut outline = Outline::small(rng, operation);
        change(numbers.next().unwrap(), rng, &mut outline);
        let check = if operation == Convolution { integers::check } else { run::check };
        check(stream, rng, outline);
    });
}

fn every_type_pair(operation: Operation, rounds: u64) {
    for_cases(operation, 49 * rounds, |case, _, outline| {
        outline.types = [TYPES[case % 7], TYPES[case / 7 % 7]];
    });
}

fn every_channel_count(operation: Operation, rounds: u64) {
    for_cases(operation, 10 * rounds, |case, rng, outline| {
        let channels = CHANNELS[case % 10];
        outline.planes = vec![rng.usize(1..=if channels < 70 { 2 } else { 1 }), channels];
        let longest = (6000.0 / channels as f64).powf(1.0 / operation.axes() as f64) as usize;
        outline.lens = own_axes(operation, || rng.usize(longest / 3..=longest));
    });
}

fn planes_smaller_than_the_taps(operation: Operation) {
    for_cases(operation, 40, |_, rng, outline| {
        outline.lens = own_axes(operation, || rng.usize(1..5));
        outline.size = own_axes(operation, || rng.usize(1..14));
    });
}

fn strides_past_the_taps_or_the_plane(operation: Operation) {
    for_cases(operation, 30, |_, rng, outline| {
        let strides = [1, 3, 8, 9, 23, 100, 1 << 32, usize::MAX];
        outline.stride = own_axes(operation, || rng.choice(strides).unwrap());
    });
}

fn many_small_planes(operation: Operation) {
    for_cases(operation, 12, |_, rng, outline| {
        let longest = [20, 9, 4][operation.axes() - 1];
        outline.lens = own_axes(operation, || rng.usize(1..=longest));
        outline.planes = vec![rng.usize(20..90), rng.usize(1..=4)];
    });
}

fn images_of_several_tiles(operation: Operation, count: u64) {
    for_cases(operation, count, |case, rng, outline| {
        let channels = CHANNELS[case % 8];
        let width = rng.usize(260..420).div_ceil(channels).max(20);
        // Rows of whole vectors have paths of their own.
        let width = width.next_multiple_of(if rng.bool() { 16 } else { 1 });
        (outline.planes, outline.lens) = (vec![channels], [1, rng.usize(70..130), width]);
    });
}

/// Channels that come in fours have a kernel of their own, for sums in `f32`.
fn feature_maps(operation: Operation) {
    for_cases(operation, 36, |case, rng, outline| {
        let channels = [4, 8, 12, 32, 68, 132, 20][case % 7];
        let longest = (if case % 5 == 0 { 30_000 } else { 5000_usize } / channels).isqrt();
        outline.types = [TYPES[case % 6], TYPES[case / 6]];
        outline.planes = vec![rng.usize(1..4), channels];
        outline.lens = own_axes(operation, || rng.usize(longest / 3..=longest));
        (outline.is_channels_last, outline.is_separable) = (true, rng.u8(..5) == 0);
    });
}

fn long_taps(operation: Operation) {
    let factors = [[15, 15], [33, 31], [1, 70], [70, 1], [3, 130], [90, 4], [65, 65], [1, 900]];
    let matrices = [[9, 9], [11, 13], [21, 21], [2, 40], [40, 3], [1, 33], [33, 1], [34, 35]];
    for_cases(operation, 32, |case, rng, outline| {
        outline.is_separable = case % 2 == 0;
        let [height, width] = if outline.is_separable { factors } else { matrices }[case / 2 % 8];
        let longest = if height * width > 400 { 24 } else { 50 };
        outline.planes = vec![rng.usize(1..=5)];
        outline.lens = own_axes(operation, || rng.usize(longest / 3..longest));
        outline.size = [1, height, width];
    });
}

/// The same tests for each operation on images.
macro_rules! image_tests {
    ($module:ident, $operation:ident) => {
        mod $module {
            use super::$operation;

            #[test]
            fn every_type_pair() {
                super::every_type_pair($operation, 3);
            }

            #[test]
            fn every_channel_count() {
                super::every_channel_count($operation, 4);
            }

            #[test]
            fn images_smaller_than_the_taps() {
                super::planes_smaller_than_the_taps($operation);
            }

            #[test]
            fn strides_past_the_taps_or_the_image() {
                super::strides_past_the_taps_or_the_plane($operation);
            }

            #[test]
            fn many_small_images() {
                super::many_small_planes($operation);
            }

            #[test]
            fn images_of_several_tiles() {
                super::images_of_several_tiles($operation, 16);
            }

            #[test]
            fn feature_maps() {
                super::feature_maps($operation);
            }

            #[test]
            fn long_taps() {
                super::long_taps($operation);
            }
        }
    };
}
image_tests!(convolutions, Convolution);
image_tests!(filters, Filter);
image_tests!(depthwise, Depthwise);

mod volumes {
    use super::*;

    #[test]
    fn every_type_pair() {
        super::every_type_pair(Volume, 2);
    }

    #[test]
    fn every_channel_count() {
        super::every_channel_count(Volume, 2);
    }

    #[test]
    fn volumes_smaller_than_the_taps() {
        planes_smaller_than_the_taps(Volume);
    }

    #[test]
    fn many_small_volumes() {
        many_small_planes(Volume);
    }

    #[test]
    fn axes_that_are_left_alone() {
        for_cases(Volume, 32, |case, _, outline| {
            (0..3).filter(|axis| case >> axis & 1 == 1).for_each(|axis| outline.size[axis] = 1);
        });
    }

    #[test]
    fn long_taps_along_one_axis() {
        for_cases(Volume, 18, |case, rng, outline| {
            outline.planes.truncate(1);
            outline.size[case % 3] = [9, 11, 13, 17, 33, 90][case / 3];
            outline.lens[case % 3] = rng.usize(10..50);
        });
    }

    #[test]
    fn volumes_of_several_tiles() {
        let lens = [[40, 9, 70], [5, 70, 80], [9, 20, 150], [20, 36, 16], [70, 5, 9], [6, 35, 48]];
        for_cases(Volume, 6, |case, _, outline| {
            (outline.planes, outline.lens) = (vec![[1, 1, 1, 3, 5, 2][case]], lens[case]);
        });
    }
}

mod signals {
    use super::*;

    #[test]
    fn every_type_pair() {
        super::every_type_pair(Signal, 2);
    }

    #[test]
    fn every_length_of_another_axis() {
        every_channel_count(Signal, 3);
    }

    #[test]
    fn signals_shorter_than_the_taps() {
        planes_smaller_than_the_taps(Signal);
    }

    #[test]
    fn strides_past_the_taps_or_the_signal() {
        strides_past_the_taps_or_the_plane(Signal);
    }

    #[test]
    fn many_short_signals() {
        many_small_planes(Signal);
    }

    #[test]
    fn long_signals_and_taps() {
        for_cases(Signal, 15, |case, rng, outline| {
            let taps = [3, 9, 33, 130, 900][case % 5];
            outline.planes.truncate(1);
            (outline.size[2], outline.lens[2]) = (taps, rng.usize(100..=(90_000 / taps).min(5000)));
        });
    }
}

mod stress {
    use super::*;

    /// A block takes several tiles only if they fill the emulator many times over.
    #[test]
    fn blocks_that_take_several_tiles() {
        for_cases(Depthwise, 6, |case, rng, outline| {
            (outline.planes, outline.lens) = match case / 3 {
                0 => (vec![rng.usize(25_000..30_000)], [1, 2, 3]),
                _ => (vec![rng.usize(400..420)], [1, rng.usize(500..520), 1]),
            };
            outline.is_channels_last = case % 3 == 2;
            outline.planes.push(if outline.is_channels_last { 4 } else { 1 });
            outline.types = [(); 2].map(|()| TYPES[rng.usize(..6)]);
            (outline.size, outline.stride) = ([1, 3, 2], [1; 3]);
            outline.is_separable = case % 3 == 0;
        });
    }

    #[test]
    fn volumes_with_tiles_clear_of_every_face() {
        for_cases(Volume, 2, |_, _, outline| {
            (outline.planes, outline.lens) = (vec![], [40, 70, 150]);
        });
    }
}
