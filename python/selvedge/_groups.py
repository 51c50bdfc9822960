"""Operations over groups of rows."""

from typing import Self

from . import _native
from ._types import ArrayT, Device, Reduce, SupportsDLPack


class Grouping:
    """Which group each row is in: the edges that end at a node, or the words of a bag.

    It sorts once, and then serves any number of calls, each of which gives the same bits on every run.
    It stays on the device that it was made on, and arrays on the host go there. `check`, `device` and
    bad indices are as for `scatter`.
    """

    def __init__(
        self,
        indices: SupportsDLPack,
        groups: int,
        *,
        ignore_index: int | None = None,
        check: bool = False,
        device: Device = None,
    ) -> None:
        """From each row's group, of so many. A row with the ignored index is in none."""
        self._native = _native.Grouping.from_indices(indices, groups, ignore_index, check, device)

    @classmethod
    def from_offsets(
        cls, offsets: SupportsDLPack, rows: int, *, check: bool = False, device: Device = None
    ) -> Self:
        """Group `g` holds rows `offsets[g]:offsets[g + 1]` of so many, as in a CSR matrix."""
        grouping = cls.__new__(cls)
        grouping._native = _native.Grouping.from_offsets(offsets, rows, check, device)
        return grouping

    @property
    def groups(self) -> int:
        """The number of groups."""
        return self._native.groups()

    @property
    def rows(self) -> int:
        """The number of rows."""
        return self._native.rows()

    def reduce(
        self,
        rows: ArrayT,
        reduce: Reduce = "add",
        *,
        sources: SupportsDLPack | None = None,
        weights: SupportsDLPack | None = None,
        check: bool = False,
        out: ArrayT | None = None,
    ) -> ArrayT:
        """The sum ("add"), "mean", "max" or "min" of each group's rows. An empty group gets zeros.

        Args:
            rows: `[rows, ...]`, or with `sources` a table to gather them from.
            sources: Row `e` is then `rows[sources[e]]`, and is never stored.
            weights: Multiply the rows. Their shape is the start of the rows' shape.
        """
        return self._native.reduce((rows, sources, weights), reduce, check, out)

    def reduce_with_winners(
        self,
        rows: ArrayT,
        reduce: Reduce = "max",
        *,
        sources: SupportsDLPack | None = None,
        weights: SupportsDLPack | None = None,
        check: bool = False,
    ) -> tuple[ArrayT, ArrayT]:
        """As `reduce` for "max" or "min", and the lowest row that gives each result, or else -1."""
        return self._native.reduce_with_winners((rows, sources, weights), reduce, check)

    def softmax(self, scores: ArrayT, *, out: ArrayT | None = None) -> ArrayT:
        """The softmax of floats `[rows, ...]` over each group's rows. A row in no group gets 0."""
        return self._native.softmax(scores, out)

    def __repr__(self) -> str:
        return f"<selvedge.Grouping of {self.rows} rows in {self.groups} groups>"
