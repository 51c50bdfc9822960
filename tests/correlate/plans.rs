//! Short taps take one launch, and no copy.

use crate::{support, tensor::layouts::assert_one_launch};
use selvedge::{
    Border, Convolution, DepthwiseFilter, DeviceTaps, Emulator, Filter,
    ImageLayout::{Interleaved, Planar},
    Stream, VolumeFilter, bf16, f16,
};

const CORRELATION: &str = "correlate_";

/// The planners weigh a card's size.
fn on_each_card(check: impl Fn(&Stream)) {
    check(&support::stream());
    Emulator::every_card().for_each(|card| check(&card.run_nothing().device().stream().unwrap()));
}

#[test]
fn strides_and_many_channels() {
    on_each_card(|stream| {
        let filters = [Filter::gaussian([5, 5], [1.0; 2]), Filter::new([[1.0, 2.0, 3.0]; 3])];
        for filter in filters.map(Result::unwrap) {
            for (channels, stride) in [(1, [2, 2]), (3, [2, 2]), (13, [1, 1]), (64, [2, 2])] {
                let filter = filter.clone().layout(Interleaved).stride(stride);
                let input = stream.zeros::<u8>([2, 135, 241, channels]).unwrap();
                let mut output =
                    stream.zeros::<u8>(filter.output_shape(input.shape()).unwrap()).unwrap();
                assert_one_launch(stream, CORRELATION, |stream| {
                    filter.run(stream, &input, &mut output)
                });
                let halve = Convolution::pyr_down().layout(Interleaved).stride(stride);
                assert_one_launch(stream, "", |stream| halve.run(stream, &input, &mut output));
            }
        }
    });
}

#[test]
fn interleaved_bytes_to_normalised_planes() {
    on_each_card(|stream| {
        let photos = stream.zeros::<u8>([2, 270, 480, 3]).unwrap();
        let mut planes = stream.zeros::<f16>([2, 3, 270, 480]).unwrap();
        for size in [1, 3, 5, 9] {
            let blur = Filter::gaussian([size; 2], [1.0; 2]).unwrap();
            let blur = blur.layout(Interleaved).output_layout(Planar);
            let blur = blur.channel_gains([0.1, 0.2, 0.3]).channel_deltas([-1.0, -2.0, -3.0]);
            assert_one_launch(stream, CORRELATION, |stream| {
                blur.run_as(stream, &photos, &mut planes)
            });
        }
    });
}

#[test]
fn taps_on_the_device() {
    on_each_card(|stream| {
        let matrices = stream.zeros::<bf16>([32, 7, 7]).unwrap();
        let lines = stream.zeros::<f32>([4, 1, 7]).unwrap();
        for (layout, shape) in [(Planar, [4, 32, 56, 56]), (Interleaved, [4, 56, 56, 32])] {
            let [input, mut output] = [(); 2].map(|()| stream.zeros::<bf16>(shape).unwrap());
            let filter =
                DepthwiseFilter::new([7, 7]).unwrap().layout(layout).border(Border::constant(0));
            for taps in [DeviceTaps::matrix(&matrices), DeviceTaps::separable(&lines, &lines)] {
                assert_one_launch(stream, CORRELATION, |stream| {
                    filter.run(stream, &input, taps, &mut output)
                });
            }
        }
    });
}

#[test]
fn volumes() {
    on_each_card(|stream| {
        let [input, mut output] = [(); 2].map(|()| stream.zeros::<u16>([64, 96, 128]).unwrap());
        for size in [[3; 3], [5; 3], [7; 3], [3, 9, 9]] {
            let blur = VolumeFilter::gaussian(size, [1.0; 3]).unwrap();
            assert_one_launch(stream, "", |stream| blur.run(stream, &input, &mut output));
        }
    });
}

#[test]
fn signals_along_each_axis() {
    on_each_card(|stream| {
        let [input, mut output] = [(); 2].map(|()| stream.zeros::<f32>([40, 50, 60, 3]).unwrap());
        for axis in 0..4 {
            let smooth = Filter::gaussian([1, 9], [0.0, 1.0]).unwrap().along(axis);
            assert_one_launch(stream, "", |stream| smooth.run(stream, &input, &mut output));
        }
    });
}
