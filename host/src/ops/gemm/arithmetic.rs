//! The ways to multiply a slice.

use crate::{ElementType, Kernel};
use selvedge_device::gemm::{
    Params, kernels,
    policy::{PIECE_SIDE, PRODUCTS_PER_WARP, THREADS, TILES, WARP_TILES},
};
use selvedge_kernel::WARP;

/// How a block shares out its arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// Each thread keeps this many rows and columns of sums.
    Tiles([usize; 2]),
    /// Each warp keeps this many pieces of them, on tensor cores.
    WarpTiles([usize; 2]),
    /// Each warp takes whole products on tensor cores, if no side is above a piece's.
    OnePiece,
}

impl Arithmetic {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let tiles = TILES.map(Self::Tiles).into_iter();
        tiles.chain(WARP_TILES.map(Self::WarpTiles)).chain([Self::OnePiece])
    }

    /// Its kernel for such products, if it has one.
    pub(super) fn kernel(
        self,
        element: ElementType,
        sizes: [usize; 3],
    ) -> Option<&'static Kernel<Params>> {
        match self {
            Self::Tiles(tile) => kernels::TILES.find((element, tile)),
            Self::OnePiece if sizes.iter().any(|&size| size > PIECE_SIDE) => None,
            _ => kernels::TENSOR_CORES.find((element, self.pieces())),
        }
    }

    /// Whether its warps work on tensor cores.
    pub fn uses_tensor_cores(self) -> bool {
        !matches!(self, Self::Tiles(_))
    }

    /// Those down and across a warp's tile.
    pub(super) fn pieces(self) -> [usize; 2] {
        if let Self::WarpTiles(pieces) = self { pieces } else { [1; 2] }
    }

    /// The tiles down and across a result.
    pub(super) fn tiles(self, [m, n, _]: [usize; 3]) -> [usize; 2] {
        let [rows, columns] = match self {
            Self::Tiles(tile) => tile,
            _ => self.pieces().map(|pieces| pieces * PIECE_SIDE),
        };
        [m.div_ceil(rows), n.div_ceil(columns)]
    }

    /// The products that a thread or a warp works on at once.
    pub(super) fn products_in_flight(self) -> usize {
        if self == Self::OnePiece { PRODUCTS_PER_WARP } else { 1 }
    }

    /// The tiles, each of one product, that a block works on at once.
    pub(super) fn tiles_in_flight(self) -> usize {
        let workers = if self.uses_tensor_cores() { THREADS / WARP } else { THREADS };
        workers as usize * self.products_in_flight()
    }
}
