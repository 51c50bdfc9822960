"""Writes what SciPy, OpenCV and scikit-image give for the recipes into this folder, for recipes.rs.

Run it with scipy, opencv-python-headless and scikit-image installed.
"""

import json
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.metrics import structural_similarity

HERE = Path(__file__).parent
CROP = np.s_[100:180, 200:323]


def read(name: str) -> NDArray[np.uint8]:
    return np.asarray(
        cv2.imread(str(HERE.parents[1] / "tools/images" / name), cv2.IMREAD_UNCHANGED), np.uint8
    )


def write(name: str, values: NDArray[np.float64]) -> None:
    """From -256 to 256, in steps of 1/128."""
    steps = np.rint((values + 256) * 128).astype(np.uint16)
    cv2.imwrite(str(HERE / name), steps, [cv2.IMWRITE_PNG_COMPRESSION, 9])


def noisy(image: NDArray[np.float64], spread: int) -> NDArray[np.float64]:
    """Adds a hash of each sample's place, from -spread to spread."""
    hashes = np.arange(image.size, dtype=np.uint32) * np.uint32(0x9E3779B1)
    hashes = (hashes ^ hashes >> 15) * np.uint32(0x85EBCA6B) >> 16
    return np.clip(image + (hashes % (2 * spread + 1)).reshape(image.shape) - spread, 0, 255)


def main() -> None:
    cat, camera = read("chelsea.png"), read("camera.png")

    pixels = cat[CROP].astype(np.float64)
    detail = pixels - ndimage.gaussian_filter(pixels, 1.0, radius=3, axes=(0, 1), mode="reflect")
    # Nearer the threshold than this, rounding would decide.
    assert np.abs(np.abs(detail) - 4.25).min() > 1e-4
    write("unsharp.png", np.clip(pixels + 1.5 * detail * (np.abs(detail) >= 4.25), 0, 255))

    grey = camera[CROP].astype(np.float32)
    slope = cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    write("sobel.png", np.minimum(np.asarray(slope, np.float64), 255))
    narrow, wide = cv2.GaussianBlur(grey, (7, 7), 1.0), cv2.GaussianBlur(grey, (13, 13), 2.0)
    write("difference.png", np.asarray(narrow, np.float64) - wide)

    cases = []
    for name, photograph in [("camera", camera[..., None]), ("chelsea", cat[..., ::-1])]:
        for spread in (3, 40):
            clean = photograph.astype(np.float64)
            mean = structural_similarity(
                clean, noisy(clean, spread), data_range=255, gaussian_weights=True, channel_axis=2
            )
            cases.append({"photograph": name, "spread": spread, "ssim": float(mean)})
    lines = ",\n".join(json.dumps(case) for case in cases)
    (HERE / "ssim.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
