"""A scatter's gradients, from scatters and gathers at the same indices."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

_ALIASES = {"sum": "add", "prod": "mul", "amax": "max", "amin": "min"}


def canonical(reduce: str) -> str:
    """Our own name for a reduction."""
    return _ALIASES.get(reduce.lower(), reduce.lower())


def gathered_shape(data: Sequence[int], indices: Tensor, axis: int) -> list[int]:
    """That of a gather's result, and of a scatter's updates."""
    if indices.dim() > 1:
        return list(indices.shape)
    shape = list(data)
    shape[axis] = indices.shape[0]
    return shape


class ScatterGradient:
    """Values are left out by `where`, since a product with zero would make NaN of an infinity."""

    @staticmethod
    def save(arguments: Sequence[Any], result: Tensor) -> list[Tensor]:
        data, indices, updates, _, reduce = arguments[:5]
        extremes = [data, updates, result]
        values = {"mul": [data, updates], "max": extremes, "min": extremes}
        return [indices, *values.get(canonical(reduce), [])]

    def __init__(
        self, ctx: Any, scatter: Callable[..., Tensor], gather: Callable[..., Tensor]
    ) -> None:
        self.scatter, self.gather, self.needs = scatter, gather, ctx.needs_input_grad
        self.indices, *self.values = ctx.saved_tensors
        self.axis, reduce, include_self, self.ignored, self.is_deterministic = ctx.options
        self.reduce = canonical(reduce)
        self.include_self = include_self and self.reduce != "none"
        # 16 bits would not hold a count, or a long product.
        self.wide = torch.promote_types(ctx.dtype, torch.float32)

    def of_arguments(self, gradient: Tensor) -> list[Tensor | None]:
        if self.reduce == "mul":
            return self.of_product(gradient)
        if self.reduce in ("max", "min"):
            return self.of_extreme(gradient)
        if self.reduce == "mean":
            own = torch.full_like(gradient, int(self.include_self), dtype=self.wide)
            gradient = _shared(gradient, self.put(own, 1))
        of_updates = self.take(gradient) if self.needs[2] else None
        if of_updates is not None and self.reduce == "none" and self.is_deterministic:
            of_updates = of_updates.where(self.is_last(gradient.shape), 0)
        return [self.where_counted(gradient) if self.needs[0] else None, None, of_updates]

    def of_product(self, gradient: Tensor) -> list[Tensor | None]:
        """Each factor takes the product of the others. Dividing the result would fail at a zero."""
        if torch.is_grad_enabled():
            raise NotImplementedError("a scatter by 'mul' has no second derivative")
        data, updates = (values.to(self.wide) for values in self.values)
        data = self.where_counted(data, 1)
        # One more than the zeros, so that an ignored update, which reads 0, matches nothing.
        zeros = self.put((data == 0).int() + 1, (updates == 0).int())
        product = gradient * self.put(_nonzero(data), _nonzero(updates), "mul")
        of_data = (product / _nonzero(data)).where(zeros == (data == 0) + 1, 0)
        of_updates = (self.take(product) / _nonzero(updates)).where(
            self.take(zeros) == (updates == 0) + 1, 0
        )
        return [self.where_counted(of_data).to(gradient.dtype), None, of_updates.to(gradient.dtype)]

    def of_extreme(self, gradient: Tensor) -> list[Tensor | None]:
        data, updates, result = self.values
        data_wins = self.where_counted(_same(data, result).to(self.wide))
        update_wins = _same(updates, self.take(result))
        gradient = _shared(gradient, self.put(data_wins, update_wins.to(self.wide)))
        return [gradient.where(data_wins > 0, 0), None, self.take(gradient).where(update_wins, 0)]

    def is_last(self, data_shape: Sequence[int]) -> Tensor:
        """Whether each update is the last at its place. It broadcasts to the updates."""
        indices, axis = self.indices, self.axis % len(data_shape)
        along = [-1 if number == axis else 1 for number in range(len(data_shape))]
        if indices.dim() == 1:
            # Whole rows win together, so one column stands for all.
            data_shape = [
                length if own < 0 else 1 for length, own in zip(data_shape, along, strict=True)
            ]
        shape = gathered_shape(data_shape, indices, axis)
        turns = torch.arange(shape[axis], device=indices.device).view(
            [shape[axis] if own < 0 else 1 for own in along]
        )
        return self.take(self.put(turns.new_zeros(data_shape), turns.expand(shape), "max")) == turns

    def put(self, data: Tensor, updates: Tensor | int, reduce: str = "add") -> Tensor:
        if isinstance(updates, int):
            updates = data.new_full((), updates).expand(
                gathered_shape(data.shape, self.indices, self.axis)
            )
        # Only a product's order shows: the rest are counts, or copies of one number.
        options = (self.axis, reduce, True, self.ignored, self.is_deterministic and reduce == "mul")
        return self.scatter(data, self.indices, updates, *options)

    def take(self, data: Tensor) -> Tensor:
        return self.gather(data, self.indices, self.axis, self.ignored)

    def where_counted(self, data: Tensor, otherwise: int = 0) -> Tensor:
        """Replaces the elements whose own value the forward pass left out."""
        return data if self.include_self else self.put(data, otherwise, "none")


def _shared(gradient: Tensor, counts: Tensor) -> Tensor:
    return (gradient / counts.clamp(min=1)).to(gradient.dtype)


def _nonzero(values: Tensor) -> Tensor:
    return values.masked_fill(values == 0, 1)


def _same(first: Tensor, second: Tensor) -> Tensor:
    return (first == second) | (first.isnan() & second.isnan())
