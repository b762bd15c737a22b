"""Knowing a photograph again after it has been resized or recompressed.

A signature has two parts, both from the middle of the frame, as the rim is alike in all of a camera's photographs.
Its shades tell a copy from the next photograph of the same eye. Its pattern tells eyes apart, however dark or flat.
"""

import base64
from collections.abc import Mapping

import cv2
import numpy as np

SIDE, MARGIN, CELLS = 128, 16, 12
LOWEST_FREQUENCY, PATTERN_BITS = 10, 512
MOST_SHIFT, MOST_SCATTER = 2.0, 1.0  # of the shades, in grey levels
MOST_DIFFERING = 0.35  # of the pattern's bits; between unrelated photographs, half differ


def signature(pixels: np.ndarray) -> str:
    """12 x 12 mean shades and the signs of 512 cosine coefficients of an 8-bit RGB image, in base 64."""
    grey = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY).astype(np.float32)
    thumbnail, middle = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA), slice(MARGIN, -MARGIN)
    shades = cv2.resize(thumbnail[middle, middle], (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    detail = (thumbnail - cv2.GaussianBlur(thumbnail, (0, 0), 2))[middle, middle]
    limit, window = 10 * np.abs(detail).mean(), np.hanning(len(detail))
    spectrum = cv2.dct(detail.clip(-limit, limit) * np.outer(window, window))
    frequencies = np.square(np.indices(spectrum.shape)).sum(axis=0).ravel()
    order = np.argsort(frequencies, kind="stable")
    pattern = spectrum.ravel()[order[frequencies[order] >= LOWEST_FREQUENCY**2][:PATTERN_BITS]] > 0
    return base64.b64encode(np.rint(shades).astype(np.uint8).tobytes() + np.packbits(pattern).tobytes()).decode()


class Originals:
    """Known photographs, given as their signatures by their pixel hashes."""

    def __init__(self, signatures: Mapping[str, str]) -> None:
        known = {digest: found for digest, found in signatures.items() if found}
        self._hashes = list(known)
        self._shades, self._patterns = _decode(*known.values())
        self._means = self._shades.mean(axis=1)

    def of(self, signature: str) -> list[str]:
        """The pixel hashes of those of which this is a copy."""
        if not signature:
            return []
        shades, pattern = _decode(signature)
        near = np.flatnonzero(np.abs(self._means - shades.mean()) <= MOST_SHIFT)
        near = near[(self._shades[near] - shades).std(axis=1) <= MOST_SCATTER]
        differing = np.unpackbits(self._patterns[near] ^ pattern, axis=1).mean(axis=1)
        return [self._hashes[place] for place in near[differing <= MOST_DIFFERING]]


def _decode(*signatures: str) -> tuple[np.ndarray, np.ndarray]:
    data = np.frombuffer(b"".join(map(base64.b64decode, signatures)), np.uint8).reshape(
        -1, CELLS**2 + PATTERN_BITS // 8
    )
    return data[:, : CELLS**2].astype(np.float32), data[:, CELLS**2 :]
