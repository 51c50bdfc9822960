//! The fused filters of the manual's recipes.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    images::{Edge, Images, Input, Pixel, Run},
};
use selvedge::{
    Border, ElementType, Filter, FusedFilter, ImageLayout, Tensor,
    internals::{FusedVariant, forcing},
};
use selvedge_recipes::{alpha_blur, difference_of_gaussians, sobel_magnitude, ssim, unsharp};
use std::fmt;

/// Those of the unsharp mask.
const AMOUNT: f32 = 0.75;
const THRESHOLD: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    Unsharp,
    Sobel,
    Difference,
    Alpha,
    Ssim,
}

impl Recipe {
    /// Each with its kind in a spelling, its name, and the type and the channels of its pixels.
    const ALL: [(Self, &str, &str, ElementType, usize); 5] = [
        (Self::Unsharp, "unsharp", "unsharp mask", ElementType::U8, 3),
        (Self::Sobel, "sobel_magnitude", "Sobel magnitude", ElementType::U8, 1),
        (Self::Difference, "dog", "difference of Gaussians to f32", ElementType::U8, 1),
        (Self::Alpha, "alpha_blur", "blur by alpha", ElementType::U8, 4),
        (Self::Ssim, "ssim", "mean SSIM of two", ElementType::F32, 1),
    ];
}

#[derive(Clone, Copy, Debug)]
pub struct Fused {
    pub recipe: Recipe,
    pub images: Images,
    /// The side of its largest taps.
    pub side: usize,
    pub border: Edge,
    variant: Option<FusedVariant>,
}

impl Fused {
    /// `None` if `kind` names no recipe.
    pub fn new(kind: &str, images: Images, size: [usize; 2]) -> Option<Outcome<Self>> {
        let (recipe, _, _, element, channels) =
            Recipe::ALL.into_iter().find(|entry| entry.1 == kind)?;
        let is_planar =
            recipe == Recipe::Unsharp && (images.planes, images.channels) == (channels, 1);
        Some(match images.element == element && (images.channels == channels || is_planar) {
            false => Err(format!("its pixels are {channels} of {element}").into()),
            true if size[0] != size[1] || size[0].is_multiple_of(2) => {
                Err("its taps are square, and odd".into())
            }
            true => {
                Ok(Self { recipe, images, side: size[0], border: Edge::Replicate, variant: None })
            }
        })
    }

    pub fn apply(&mut self, option: &str) -> Option<()> {
        self.variant = Some(match option.split_once('=')? {
            ("variant", "tiles") => FusedVariant::Tiles,
            ("bands", rows) => FusedVariant::Bands(rows.parse().ok().filter(|&rows| rows > 0)?),
            ("tile", shape) => {
                let shape: Option<Vec<u32>> =
                    shape.split('x').map(|len| len.parse().ok()).collect();
                FusedVariant::Tile(shape?.try_into().ok()?)
            }
            _ => return None,
        });
        Some(())
    }

    pub fn bytes(&self) -> usize {
        self.images.len()
            * match self.recipe {
                Recipe::Unsharp | Recipe::Sobel | Recipe::Alpha => 2,
                Recipe::Difference => 5,
                Recipe::Ssim => 8,
            }
    }

    pub fn shrunk(self) -> Self {
        let images = Images { planes: self.images.planes.min(3), ..self.images.shrunk() };
        Self { images, side: self.side.min(21), ..self }
    }

    fn filters(&self) -> selvedge::Result<Vec<Filter>> {
        let gaussian = |side: usize| Filter::gaussian([side; 2], [side as f64 / 6.3; 2]);
        Ok(match self.recipe {
            Recipe::Sobel => {
                vec![Filter::sobel([0, 1], self.side)?, Filter::sobel([1, 0], self.side)?]
            }
            Recipe::Difference => vec![gaussian((self.side / 2) | 1)?, gaussian(self.side)?],
            _ => vec![gaussian(self.side)?],
        })
    }
}

impl fmt::Display for Fused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name =
            Recipe::ALL.iter().find(|entry| entry.0 == self.recipe).map_or("", |entry| entry.2);
        write!(f, "Fused {0}×{0} {name}, {1}", self.side, self.images)
    }
}

pub fn measure(bench: &Bench, work: &Fused) -> Outcome<Timing> {
    let (filters, input) = (work.filters()?, Input::new(bench, work.images, work.border)?);
    let read = |run| input.read(run);
    let blurred = |nth: usize, run| sums(&filters[nth], run, read);
    let case = Case { bench, work, input: &input };
    forcing(work.variant, || match work.recipe {
        Recipe::Unsharp => {
            case.images(FusedFilter::new(&unsharp, &filters)?.with((AMOUNT, THRESHOLD)), |run| {
                let sharpen = |(pixel, blurred): (f64, f64)| {
                    let excess = (pixel - blurred).abs() - f64::from(THRESHOLD);
                    let weight = if excess < 0.0 { 0.0 } else { f64::from(AMOUNT) };
                    // Very near the threshold, rounding decides.
                    (excess.abs() >= 1e-3).then_some(pixel + weight * (pixel - blurred))
                };
                read(run).into_iter().zip(blurred(0, run)).map(sharpen).collect()
            })
        }
        Recipe::Sobel => case.images(FusedFilter::new(&sobel_magnitude, &filters)?, |run| {
            blurred(0, run).into_iter().zip(blurred(1, run)).map(|(x, y)| x.hypot(y)).collect()
        }),
        Recipe::Difference => case
            .images(FusedFilter::new(&difference_of_gaussians, &filters)?, |run| {
                blurred(0, run).into_iter().zip(blurred(1, run)).map(|(x, y)| x - y).collect()
            }),
        Recipe::Alpha => case.images(FusedFilter::new(&alpha_blur, &filters)?, |run| {
            let alpha = blurred(0, Run { channel: 3, ..run });
            let colour =
                sums(&filters[0], run, |run| products(read(run), read(Run { channel: 3, ..run })));
            if run.channel == 3 {
                alpha
            } else {
                colour.into_iter().zip(alpha).map(|(x, y)| x / y).collect()
            }
        }),
        Recipe::Ssim => case.ssim(&filters[0]),
    })
}

struct Case<'a> {
    bench: &'a Bench,
    work: &'a Fused,
    input: &'a Input,
}

impl Case<'_> {
    fn images<U: Pixel, E: Into<Option<f64>>>(
        &self,
        filter: FusedFilter<u8, U>,
        expected: impl Fn(Run) -> Vec<E>,
    ) -> Outcome<Timing> {
        let Self { bench, work: Fused { recipe, images, border, side, .. }, input } = *self;
        let [_, height, width, _] = images.shape();
        let (layout, shape, axis) = match (recipe, images.channels) {
            (Recipe::Unsharp, 1) => {
                (ImageLayout::Planar, [images.batch, images.planes, height, width], 3)
            }
            _ => (ImageLayout::Interleaved, images.shape(), 2),
        };
        let filter = filter.border((*border).into()).layout(layout);
        let pixels = input
            .tensor
            .view()
            .into_typed::<u8>()?
            .reshape(shape)?
            .narrow(axis, images.offset..)?;
        bench.measure(
            &mut bench.poisoned::<U>(images.shape())?,
            |output| {
                filter.run(
                    &bench.stream,
                    pixels,
                    output.span().reshape(shape)?.narrow(axis, images.offset..)?,
                )
            },
            |output| {
                bench.check_images(output, *images, 2 + (*side < 32) as usize, expected, |value| {
                    U::rounding(value) + 1e-3
                })
            },
        )
    }

    fn ssim(&self, blur: &Filter) -> Outcome<Timing> {
        let Self { bench, work: Fused { images, border, side, .. }, input: x } = *self;
        let y = Input::new(bench, *images, *border)?;
        let filter = FusedFilter::new(&ssim, [blur])?
            .border(Border::Undefined)
            .layout(ImageLayout::Interleaved);
        let mean = filter.with((1.0, 1.0)).mean();
        let [first, second] = [x, &y]
            .map(|input| input.tensor.view().into_typed::<f32>()?.narrow(2, images.offset..));
        let inputs = (first?, second?);
        let check = |means: &Tensor<f64>| {
            let image = bench.samples(images.count(), 0, 1)[0];
            let (got, expected) = (
                bench.stream.download(means)?[image],
                mean_ssim(blur, [x, &y], image, images.size, *side),
            );
            if (got - expected).abs() < 1e-6 {
                Ok(())
            } else {
                Err(format!("{got} for {expected} in image {image}").into())
            }
        };
        bench.measure(
            &mut bench.poisoned([images.count()])?,
            |means| mean.run(&bench.stream, inputs, means),
            check,
        )
    }
}

fn products(a: Vec<f64>, b: Vec<f64>) -> Vec<f64> {
    a.into_iter().zip(b).map(|(a, b)| a * b).collect()
}

/// The products of `taps` with each window of a line.
fn along(taps: &[f32], line: &[f64]) -> Vec<f64> {
    line.windows(taps.len())
        .map(|window| window.iter().zip(taps).map(|(&value, &tap)| value * f64::from(tap)).sum())
        .collect()
}

/// The same down some rows.
fn down(taps: &[f32], rows: &[Vec<f64>]) -> Vec<f64> {
    (0..rows[0].len())
        .map(|x| rows.iter().zip(taps).map(|(row, &tap)| row[x] * f64::from(tap)).sum())
        .collect()
}

/// Those of a separable filter in a run, of the plane that `read` gives.
fn sums(filter: &Filter, run: Run, read: impl Fn(Run) -> Vec<f64>) -> Vec<f64> {
    let (column, row) = filter.factors().unwrap_or_default();
    let wide = Run { x: run.x - row.len() as isize / 2, len: run.len + row.len() - 1, ..run };
    let rows = (run.y - column.len() as isize / 2..).take(column.len());
    down(column, &Vec::from_iter(rows.map(|y| along(row, &read(Run { y, ..wide })))))
}

fn mean_ssim(
    blur: &Filter,
    inputs: [&Input; 2],
    image: usize,
    [height, len]: [usize; 2],
    side: usize,
) -> f64 {
    let (column, row) = blur.factors().unwrap_or_default();
    let mut planes: [Vec<Vec<f64>>; 5] = Default::default();
    for y in 0..height as isize {
        let [a, b] = inputs.map(|input| input.read(Run { image, y, x: 0, len, channel: 0 }));
        let [aa, bb, ab] =
            [(&a, &a), (&b, &b), (&a, &b)].map(|(a, b)| products(a.clone(), b.clone()));
        planes
            .iter_mut()
            .zip([a, b, aa, bb, ab])
            .for_each(|(plane, line)| plane.push(along(row, &line)));
    }
    let rows = (0..=height - side).map(|y| {
        let [a, b, aa, bb, ab] = planes.each_ref().map(|plane| down(column, &plane[y..y + side]));
        let each = (0..a.len()).map(|x| {
            let (power, joint) = (a[x] * a[x] + b[x] * b[x], a[x] * b[x]);
            (2.0 * joint + 1e-4) * (2.0 * (ab[x] - joint) + 9e-4)
                / ((power + 1e-4) * (aa[x] + bb[x] - power + 9e-4))
        });
        each.sum::<f64>()
    });
    rows.sum::<f64>() / ((height - side + 1) * (len - side + 1)) as f64
}
