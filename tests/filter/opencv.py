"""Writes what OpenCV gives for the named filters into this folder, for named.rs to compare with.

Run it with the opencv-python-headless package installed.
"""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

HERE = Path(__file__).parent
PHOTOGRAPH = HERE.parents[1] / "tools/images/chelsea.png"


def gaussian(size: int, sigma: float) -> dict[str, Any]:
    taps = cv2.getGaussianKernel(size, sigma, ktype=cv2.CV_32F)
    return {"filter": "gaussian", "size": size, "sigma": sigma, "row": short(taps)}


def derivative(order: tuple[int, int], size: int) -> dict[str, Any]:
    row, column = cv2.getDerivKernels(order[1], order[0], size)
    name = "scharr" if size == cv2.FILTER_SCHARR else "sobel"
    return {
        "filter": name,
        "size": abs(size),
        "order": order,
        "row": short(row),
        "column": short(column),
    }


def laplacian(size: int) -> dict[str, Any]:
    side = max(size, 3)
    impulse = np.zeros((side, side), np.float32)
    impulse[side // 2, side // 2] = 1
    taps = cv2.Laplacian(impulse, cv2.CV_32F, ksize=size, borderType=cv2.BORDER_CONSTANT)
    return {"filter": "laplacian", "size": size, "matrix": short(taps)}


def short(taps: cv2.typing.MatLike) -> list[float]:
    return [float(str(tap)) for tap in taps.ravel()]


def main() -> None:
    cases = [gaussian(size, sigma) for size in (1, 3, 5, 7, 9, 11, 15) for sigma in (0.0, 1.7)]
    cases += [derivative(order, size) for size in (1, 3, 7) for order in ((0, 1), (2, 0), (1, 2))]
    cases += [derivative((5, 0), 31), derivative((0, 1), -1), derivative((1, 0), -1)]
    cases += [laplacian(size) for size in (1, 3, 5, 7)]
    lines = ",\n".join(json.dumps(case) for case in cases)
    (HERE / "opencv_taps.json").write_text(f"[\n{lines}\n]\n")

    photograph = np.asarray(cv2.imread(str(PHOTOGRAPH)), np.float32)
    taps = cv2.getGaussianKernel(15, 2.5, ktype=cv2.CV_32F)
    blurred = np.rint(cv2.sepFilter2D(photograph, cv2.CV_32F, taps, taps)).astype(np.uint8)
    cv2.imwrite(str(HERE / "opencv_blurred.png"), blurred, [cv2.IMWRITE_PNG_COMPRESSION, 9])


if __name__ == "__main__":
    main()
