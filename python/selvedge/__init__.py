"""Fast, exact GPU filters, borders, scatter and matrix products.

Each call takes arrays of PyTorch, CuPy or JAX on the GPU with no copy, or arrays on the host by
upload, and gives back the same kind. `selvedge.torch` adds gradients, and `selvedge.dask` filters
arrays that no one machine holds.
"""

from ._borders import fill_border, pad
from ._devices import default_device, gpus, set_default_device, synchronize
from ._filters import Convolution, DepthwiseFilter, Filter, VolumeFilter
from ._groups import Grouping
from ._indexing import gather, scatter, scatter_nd
from ._native import VERSION as __version__
from ._native import Array
from ._products import matmul

__all__ = [
    "Array",
    "Convolution",
    "DepthwiseFilter",
    "Filter",
    "Grouping",
    "VolumeFilter",
    "__version__",
    "default_device",
    "fill_border",
    "gather",
    "gpus",
    "matmul",
    "pad",
    "scatter",
    "scatter_nd",
    "set_default_device",
    "synchronize",
]
