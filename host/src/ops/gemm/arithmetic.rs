//! The kernels for tiny matrices, and the choice between them.

use crate::{ElementType, Kernel, Result};
use selvedge_device::gemm::{
    Params, kernels,
    policy::{self, PIECE_SIDE, PRODUCTS_PER_WARP, TILES},
};
use selvedge_kernel::WARP;

/// How a block shares out its arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// Each thread keeps this many rows and columns of sums.
    Tiles([usize; 2]),
    /// Each warp takes whole products.
    TensorCores,
}

impl Arithmetic {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        TILES.map(Self::Tiles).into_iter().chain([Self::TensorCores])
    }

    pub(super) fn takes(self, element: ElementType) -> bool {
        self != Self::TensorCores || kernels::TENSOR_CORES.find((element, [1; 3])).is_some()
    }

    pub(super) fn cheapest(element: ElementType, sizes: [usize; 3]) -> Self {
        let candidates = Self::all().filter(|arithmetic| arithmetic.takes(element));
        candidates.min_by_key(|arithmetic| arithmetic.cost(sizes)).unwrap_or(Self::Tiles([1, 1]))
    }

    /// A rough count of the instructions that all threads spend on a product.
    fn cost(self, sizes @ [.., depth]: [usize; 3]) -> usize {
        match self {
            Self::Tiles(tile) => self.threads_per_product(sizes).1 * policy::tile_cost(tile, depth),
            Self::TensorCores => WARP as usize * policy::tensor_core_cost(pieces(sizes)),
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

    pub(super) fn kernel(
        self,
        element: ElementType,
        sizes: [usize; 3],
    ) -> Result<&'static Kernel<Params>> {
        Ok(match self {
            Self::Tiles(tile) => kernels::TILES.get((element, tile))?,
            Self::TensorCores => kernels::TENSOR_CORES.get((element, pieces(sizes)))?,
        })
    }
}

/// The pieces in which tensor cores take each side.
fn pieces(sizes: [usize; 3]) -> [usize; 3] {
    sizes.map(|size| size.div_ceil(PIECE_SIDE))
}
