//! The choice between our kernels and cuBLAS.

use super::{
    arithmetic::Arithmetic,
    batch::{Batch, LEFT},
    chunks::Chunks,
    cost,
    dots::Dots,
};
use crate::{DeviceInfo, ElementType, Kernel, ops::variant::Variant, runtime::Scaling};
use selvedge_device::gemm::policy::{self, DOT_THREADS, MAX_SIDE, TINY_SIDE};

/// One way to run a product. A forced one is used wherever it can take the product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "internals"), allow(dead_code))]
pub enum GemmVariant {
    /// cuBLAS.
    Library,
    /// The same in several calls, as if the sides were huge.
    LibraryInPieces,
    /// A kernel of this crate that gives each block a slice of the batch.
    Slices(Arithmetic),
    /// The kernel of this crate that takes each result as a dot product.
    Dots,
}

impl Variant for GemmVariant {}

impl GemmVariant {
    /// Every variant.
    #[cfg(feature = "internals")]
    pub fn all() -> impl Iterator<Item = Self> {
        let others = [Self::Dots, Self::Library, Self::LibraryInPieces];
        Arithmetic::all().map(Self::Slices).chain(others)
    }

    /// Whether it takes operands of this type, with these rows, columns and terms, on this device.
    pub fn takes(
        self,
        element: ElementType,
        sizes @ [m, n, k]: [usize; 3],
        device: &DeviceInfo,
    ) -> bool {
        let Self::Slices(arithmetic) = self else { return true };
        // One side of the results may have any length, since it can be cut.
        let runs_here = |kernel: &Kernel<_>| kernel.needs() <= device.compute_capability;
        m.min(n).max(k) <= MAX_SIDE && arithmetic.kernel(element, sizes).is_some_and(runs_here)
    }

    pub(super) fn choose(
        batch: &Batch<'_>,
        scaling: Scaling,
        device: &DeviceInfo,
        forced: Option<Self>,
    ) -> Self {
        let (element, sizes @ [m, n, k]) = (batch.element(LEFT), batch.sizes());
        if let Some(forced) = forced.filter(|forced| forced.takes(element, sizes, device)) {
            return forced;
        }
        if m.min(n) == 1 && dots_are_fastest(batch, device) {
            return Self::Dots;
        }
        if m.min(n).max(k) > MAX_SIDE {
            return Self::Library;
        }
        let slices = cost::Slices::new(&Chunks::new(batch), scaling);
        let candidates =
            Arithmetic::all().filter(|&each| Self::Slices(each).takes(element, sizes, device));
        let costs = candidates.map(|arithmetic| (arithmetic, slices.cost(arithmetic)));
        let is_tiny = m.min(n).max(k) <= TINY_SIDE;
        let wins = |cost: f32| {
            let start = if cost > policy::START_COST { policy::START_COST } else { 0.0 };
            cost + start < cost::library(batch, scaling)
        };
        match costs.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((arithmetic, cost)) if is_tiny || wins(cost) => Self::Slices(arithmetic),
            _ => Self::Library,
        }
    }
}

/// Of a product with a vector. These bounds are where the kernels' speeds cross on an H200.
fn dots_are_fastest(batch: &Batch<'_>, device: &DeviceInfo) -> bool {
    let (dots, [m, n, k]) = (Dots::new(batch, device), batch.sizes());
    let (len, size) = (m.max(n), batch.element(LEFT).size());
    let is_narrow = size == 2;
    if k <= MAX_SIDE {
        // Slices are faster while a thread has little to load.
        let least = if len == 1 { 2 } else { 4 };
        let loads_across = dots.goes_across() && !is_narrow && k * size >= 64;
        return dots.vectors >= least || loads_across;
    }
    let fills_device = dots.threads() >= device.multiprocessors() as usize * DOT_THREADS as usize;
    // Where terms must be loaded one by one, cuBLAS is faster on all but the thinnest matrices.
    let loads_well = dots.vectors > 0 || len <= 2 || !is_narrow && k < 2 * MAX_SIDE;
    loads_well && (fills_device || dots.terms_per_thread() <= policy::LONG_DOT)
}
