"""Writing a border out."""

from collections.abc import Sequence

from . import _native
from ._types import ArrayT, Border, Counts, Device, Layout, Numbers


def pad(
    image: ArrayT,
    rows: Counts,
    columns: Counts,
    *,
    border: Border = "reflect101",
    value: Numbers | None = None,
    layout: Layout | None = None,
    out: ArrayT | None = None,
    device: Device = None,
) -> ArrayT:
    """The image with a border around it, as OpenCV's copyMakeBorder gives. It copies bits, of any of selvedge's types.

    Args:
        rows: How many to add: `(top, bottom)`, or one number for both.
        columns: The same, `(left, right)`.
        border, value, layout: As for `Filter`.
        image, out, device: As for a call of a `Filter`.
    """
    options = {"rows": rows, "columns": columns, "border": border, "value": value, "layout": layout}
    return _native.Pad(options).run(image, out, device)


def fill_border(
    image: ArrayT,
    region: Sequence[Sequence[int]],
    rows: Counts,
    columns: Counts,
    *,
    border: Border = "reflect101",
    value: Numbers | None = None,
    layout: Layout | None = None,
    device: Device = None,
) -> ArrayT:
    """Writes the border around a region of a larger image, in place, and returns that image.

    Args:
        region: The bounds of its slices: `((top, bottom), (left, right))`.
        rows, columns, border, value, layout, device: As for `pad`.
    """
    options = {"rows": rows, "columns": columns, "border": border, "value": value, "layout": layout}
    return _native.fill_border(image, {**options, "region": region}, device)
