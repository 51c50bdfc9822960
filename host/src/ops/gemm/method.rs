//! The kernels for tiny matrices, and the choice between them.

use crate::{ElementType, runtime::Kernel};
use selvedge_device::{
    arch::WARP,
    gemm::{FRAGMENT, PRODUCTS_PER_WARP, Params, kernels::*},
};

const TILES: [[usize; 2]; 5] = [[4, 4], [3, 3], [2, 2], [1, 4], [1, 1]];

/// How a block shares out its arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Each thread keeps this many rows and columns of sums.
    Tiles([usize; 2]),
    /// Each warp takes whole products.
    TensorCores,
}

impl Method {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        TILES.map(Self::Tiles).into_iter().chain([Self::TensorCores])
    }

    pub(super) fn takes(self, element: ElementType) -> bool {
        self != Self::TensorCores || matches!(element, ElementType::F16 | ElementType::BF16)
    }

    pub(super) fn cheapest(element: ElementType, sizes: [usize; 3]) -> Self {
        let candidates = Self::all().filter(|method| method.takes(element));
        candidates.min_by_key(|method| method.cost(sizes)).unwrap_or(Self::Tiles([1, 1]))
    }

    /// A rough count of the instructions that all threads spend on a product. Large tiles load
    /// less, but waste more at the edges.
    fn cost(self, sizes @ [.., k]: [usize; 3]) -> usize {
        match self {
            Self::Tiles([rows, columns]) => {
                let (sums, loads) = (rows * columns, rows + columns);
                self.threads_per_product(sizes).1 * (k * (sums + 2 * loads) + 4 * sums + 40)
            }
            Self::TensorCores => {
                let [m, n, k] = sizes.map(|size| size.div_ceil(FRAGMENT));
                WARP as usize * (6 * (m + n) * k + 8 * m * n + 8)
            }
        }
    }

    /// Across a result, and in all.
    pub(super) fn threads_per_product(self, [m, n, _]: [usize; 3]) -> (usize, usize) {
        match self {
            Self::Tiles([rows, columns]) => {
                (n.div_ceil(columns), m.div_ceil(rows) * n.div_ceil(columns))
            }
            Self::TensorCores => (1, WARP as usize / PRODUCTS_PER_WARP),
        }
    }

    pub(super) fn kernel(self, element: ElementType, sizes: [usize; 3]) -> &'static Kernel<Params> {
        let Self::Tiles(tile) = self else {
            let kernels = match element {
                ElementType::F16 => [
                    &gemm_f16_mma_8x8x8,
                    &gemm_f16_mma_8x8x16,
                    &gemm_f16_mma_8x16x8,
                    &gemm_f16_mma_8x16x16,
                    &gemm_f16_mma_16x8x8,
                    &gemm_f16_mma_16x8x16,
                    &gemm_f16_mma_16x16x8,
                    &gemm_f16_mma_16x16x16,
                ],
                _ => [
                    &gemm_bf16_mma_8x8x8,
                    &gemm_bf16_mma_8x8x16,
                    &gemm_bf16_mma_8x16x8,
                    &gemm_bf16_mma_8x16x16,
                    &gemm_bf16_mma_16x8x8,
                    &gemm_bf16_mma_16x8x16,
                    &gemm_bf16_mma_16x16x8,
                    &gemm_bf16_mma_16x16x16,
                ],
            };
            return kernels
                [sizes.iter().fold(0, |index, &size| 2 * index + usize::from(size > FRAGMENT))];
        };
        let kernels = match element {
            ElementType::F16 => {
                [&gemm_f16_4x4, &gemm_f16_3x3, &gemm_f16_2x2, &gemm_f16_1x4, &gemm_f16_1x1]
            }
            ElementType::BF16 => {
                [&gemm_bf16_4x4, &gemm_bf16_3x3, &gemm_bf16_2x2, &gemm_bf16_1x4, &gemm_bf16_1x1]
            }
            ElementType::F32 => {
                [&gemm_f32_4x4, &gemm_f32_3x3, &gemm_f32_2x2, &gemm_f32_1x4, &gemm_f32_1x1]
            }
            _ => [&gemm_f64_4x4, &gemm_f64_3x3, &gemm_f64_2x2, &gemm_f64_1x4, &gemm_f64_1x1],
        };
        kernels[TILES.iter().position(|&known| known == tile).expect("`all` makes every method")]
    }
}
