"""Registered PyTorch operators, with shape functions and gradients.

They work under `torch.compile(fullgraph=True)` and CUDA graphs, and follow
`torch.use_deterministic_algorithms`. Each gives a new, contiguous tensor. Tensors on the CPU go to
the device of `selvedge.set_default_device`, and come back.
"""

from ._filters import filter, pad
from ._groups import group_reduce, group_softmax, presort
from ._indexing import gather, scatter

__all__ = ["filter", "gather", "group_reduce", "group_softmax", "pad", "presort", "scatter"]
