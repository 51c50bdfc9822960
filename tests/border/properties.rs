//! Both operations against the definition, on regions of larger buffers.

use super::reference::{Embedded, random_border, source_of};
use crate::{
    support,
    tensor::layouts::{Window, assert_holds},
};
use fastrand::Rng;
use selvedge::{
    Border, Element, FillBorder, ImageLayout, Pad, Stream, bf16, f16,
    internals::{PackVariant, forcing},
};

#[derive(Debug)]
struct Case<T> {
    /// `[batch, height, width, channels]`
    shape: [usize; 4],
    margins: [[usize; 2]; 2],
    border: Border,
    constant: Vec<T>,
}

impl<T: Element> Case<T> {
    fn random(rng: &mut Rng, shape: [usize; 4], widest: usize, element: fn(&mut Rng) -> T) -> Self {
        let margins = [(); 2]
            .map(|()| [(); 2].map(|()| if rng.u8(..5) == 0 { 0 } else { rng.usize(..=widest) }));
        let mut constant: Vec<T> = (0..shape[3]).map(|_| element(rng)).collect();
        if shape[3] > 4 && rng.bool() {
            constant = vec![constant[0]; shape[3]];
        }
        Self { shape, margins, border: random_border(rng, &constant), constant }
    }

    fn padded_shape(&self) -> [usize; 4] {
        let ([batch, height, width, channels], [[top, bottom], [left, right]]) =
            (self.shape, self.margins);
        [batch, top + height + bottom, left + width + right, channels]
    }

    /// The padded images, with `None` where they are undefined.
    fn padded(&self, images: &[T]) -> Vec<Option<T>> {
        let [_, height, width, channels] = self.shape;
        let source = |at: usize, axis: usize| {
            source_of(&self.border, at as i64 - self.margins[axis][0] as i64, self.shape[axis + 1])
        };
        let element = |(image, y, x, channel)| match (source(y, 0), source(x, 1)) {
            (Some(y), Some(x)) => {
                Some(images[((image * height + y) * width + x) * channels + channel])
            }
            _ => (self.border != Border::Undefined).then(|| self.constant[channel]),
        };
        ndarray::indices(self.padded_shape()).into_iter().map(element).collect()
    }

    fn pad(&self) -> Pad {
        Pad::new(self.margins[0], self.margins[1], self.border.clone())
            .layout(ImageLayout::Interleaved)
    }

    fn fill(&self) -> FillBorder {
        FillBorder::new(self.margins[0], self.margins[1], self.border.clone())
            .layout(ImageLayout::Interleaved)
    }

    /// Where the image lies in the padded one.
    fn region(&self) -> [std::ops::Range<usize>; 2] {
        [0, 1].map(|axis| self.margins[axis][0]..self.margins[axis][0] + self.shape[axis + 1])
    }

    /// The images within the elements of padded ones.
    fn inside(&self, padded: impl IntoIterator<Item = T>) -> Vec<T> {
        let [rows, columns] = self.region();
        let indexed = ndarray::indices(self.padded_shape()).into_iter().zip(padded);
        indexed
            .filter(|((_, y, x, _), _)| rows.contains(y) && columns.contains(x))
            .map(|(_, element)| element)
            .collect()
    }
}

fn check<T: Element>(
    stream: &Stream,
    rng: &mut Rng,
    shape: [usize; 4],
    widest: usize,
    element: fn(&mut Rng) -> T,
) {
    let case = Case::random(rng, shape, widest, element);
    let mut input = Embedded::new(rng, shape, element);
    let mut output = Embedded::new(rng, case.padded_shape(), element);
    let (mut from, mut to) = (input.upload(stream), output.upload(stream));
    case.pad().run(stream, input.span(&mut from), output.span(&mut to)).unwrap();
    output.replace(case.padded(&input.elements()));
    assert_holds(stream, &to, &output.buffer);
    assert_holds(stream, &from, &input.buffer);

    let mut data = Embedded::new(rng, case.padded_shape(), element);
    let mut tensor = data.upload(stream);
    case.fill().run_in_place(stream, data.span(&mut tensor), case.region()).unwrap();
    let images = case.inside(data.elements());
    data.replace(case.padded(&images));
    assert_holds(stream, &tensor, &data.buffer);
}

fn check_any_type(
    variant: PackVariant,
    stream: &Stream,
    rng: &mut Rng,
    shape: [usize; 4],
    widest: usize,
) {
    forcing(variant, || match rng.u8(..14) {
        0 => check(stream, rng, shape, widest, |rng| rng.i8(..)),
        1 => check(stream, rng, shape, widest, |rng| rng.u16(..)),
        2 => check(stream, rng, shape, widest, |rng| rng.i16(..)),
        3 => check(stream, rng, shape, widest, |rng| rng.u32(..)),
        4 => check(stream, rng, shape, widest, |rng| rng.i32(..)),
        5 => check(stream, rng, shape, widest, |rng| rng.i64(..)),
        6 => check(stream, rng, shape, widest, |rng| f16::from_f32(rng.f32())),
        7 => check(stream, rng, shape, widest, |rng| bf16::from_f32(rng.f32())),
        8 => check(stream, rng, shape, widest, Rng::f32),
        9 => check(stream, rng, shape, widest, Rng::f64),
        _ => check(stream, rng, shape, widest, |rng| rng.u8(..)),
    });
}

#[test]
fn borders_wider_than_small_images() {
    support::for_seeds(150, |stream, rng| {
        let shape = [rng.usize(1..3), rng.usize(1..5), rng.usize(1..8), rng.usize(1..=4)];
        check_any_type(PackVariant::Tiled, stream, rng, shape, 14);
    });
}

#[test]
fn images_of_several_tiles() {
    support::for_seeds(60, |stream, rng| {
        let shape = [rng.usize(1..3), rng.usize(1..90), rng.usize(8..90), rng.usize(1..=4)];
        check_any_type(PackVariant::Tiled, stream, rng, shape, 9);
    });
}

#[test]
fn wide_rows() {
    support::for_seeds(16, |stream, rng| {
        let channels = rng.usize(1..=4);
        let shape = [1, rng.usize(1..40), rng.usize(2100..2300) / channels, channels];
        check_any_type(PackVariant::Tiled, stream, rng, shape, 3);
    });
}

#[test]
fn batches_of_small_images_that_share_blocks() {
    support::for_seeds(80, |stream, rng| {
        let shape = [rng.usize(1..50), rng.usize(1..16), rng.usize(1..16), rng.usize(1..=4)];
        let widest = rng.choice([1, 3, 9]).unwrap();
        check_any_type(PackVariant::Packed, stream, rng, shape, widest);
    });
}

#[test]
fn pieces_of_images_at_and_beyond_every_edge() {
    support::for_seeds(80, |stream, rng| {
        let shape = [rng.usize(1..3), rng.usize(1..30), rng.usize(1..24), rng.usize(1..=4)];
        let widest = rng.choice([2, 14]).unwrap();
        check_any_type(PackVariant::Pieces, stream, rng, shape, widest);
    });
}

#[test]
fn more_than_four_channels() {
    support::for_seeds(200, |stream, rng| {
        let channels = rng.choice([5, 6, 8, 12, 13, 16, 32, 40, 67]).unwrap();
        let shape = [rng.usize(1..6), rng.usize(1..9), rng.usize(1..12), channels];
        let variant = rng.choice([PackVariant::Tiled, PackVariant::Packed]).unwrap();
        let widest = rng.choice([1, 3, 9]).unwrap();
        check_any_type(variant, stream, rng, shape, widest);
    });
}

#[test]
fn the_planner_shares_blocks_among_small_images_alone() {
    let stream = support::stream();
    let kernels = |shape @ [_, height, width]: [usize; 3]| {
        let mut image = stream.zeros::<u8>(shape).unwrap();
        let pad = Pad::new([2; 2], [2; 2], Border::Reflect).layout(ImageLayout::Planar);
        let fill = FillBorder::new([2; 2], [2; 2], Border::Reflect).layout(ImageLayout::Planar);
        let plan = stream.device().plan(|stream| {
            pad.apply(stream, &image)?;
            fill.run_in_place(stream, &mut image, [2..height - 2, 2..width - 2])
        });
        plan.unwrap().launches().iter().map(|launch| launch.name().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(kernels([5000, 14, 14]), ["border_packed_b8", "margins_b8"]);
    assert_eq!(kernels([1, 4096, 4096])[0], "border_b8");
}

#[test]
fn views_with_any_strides() {
    support::for_seeds(90, |stream, rng| {
        let shape = [rng.usize(1..3), rng.usize(1..7), rng.usize(1..12), rng.usize(1..=8)];
        let case = Case::random(rng, shape, 4, |rng| rng.u16(..));
        let [inner, outer] = [shape, case.padded_shape()].map(|shape| Window::random(&shape, rng));
        let (mut from, mut input) = inner.parents(stream, || rng.u16(..));
        let images: Vec<u16> = inner.of_array(&mut input).iter().copied().collect();

        for in_place in [false, true] {
            let (mut to, mut expected) = outer.parents(stream, || rng.u16(..));
            let padded = if in_place {
                case.fill().run_in_place(stream, outer.of_tensor(&mut to), case.region()).unwrap();
                case.padded(&case.inside(outer.of_array(&mut expected).iter().copied()))
            } else {
                case.pad()
                    .run(stream, inner.of_tensor(&mut from), outer.of_tensor(&mut to))
                    .unwrap();
                case.padded(&images)
            };
            outer
                .of_array(&mut expected)
                .iter_mut()
                .zip(padded)
                .for_each(|(old, new)| *old = new.unwrap_or(*old));
            assert_holds(stream, &to, &expected);
        }
    });
}
