"""How much a file may ask for. A few kilobytes can unpack to gigabytes, and a header can go on for ever."""

import io
import os
from typing import Any

from retina_monai.errors import InputError

MB = 10**6
MAX_PIXELS = 200_000_000
MAX_BYTES = 1000 * MB  # of decoded pixels, and of anything unpacked
SPARE_BYTES = 128 * MB  # for all that is not pixels: headers, previews, a phone's film clip
MAX_READS = 500_000  # libraries take a header piece by piece, so this bounds their time


def check_size(rows: int, columns: int, frames: int = 1, *, itemsize: int = 1, samples: int = 3) -> int:
    """Call before decoding. Returns the bytes that the pixels will take, for which grey counts as RGB."""
    if rows * columns > MAX_PIXELS:
        raise InputError(f"{columns} x {rows} px is past the limit of {MAX_PIXELS // MB} megapixels")
    if frames > 1:
        raise InputError(f"the file holds {frames} frames; save each as a file of its own")
    if (size := rows * columns * max(samples, 3) * itemsize) > MAX_BYTES:
        raise InputError(
            f"{columns} x {rows} px at this depth take {size // MB} MB, past the limit of {MAX_BYTES // MB} MB"
        )
    return size


class Metered(io.RawIOBase):
    """A stream that gives a decoder only so many bytes, in only so many pieces."""

    def __init__(self, source: Any) -> None:
        self._source, self._reads = source, 0
        self.allow(SPARE_BYTES)

    def allow(self, size: int) -> None:
        """From now on."""
        self._left = size

    def allow_pixels(self, size: int) -> None:
        """For pixels that take `size` bytes once decoded. Noise grows when it is compressed."""
        self.allow(SPARE_BYTES + 2 * size)

    def holds(self, size: int) -> bool:
        """Whether so many more bytes follow, found without keeping them."""
        start = self.tell()
        self.seek(start + max(size - 1, 0))
        last = self._source.read(1)
        self.seek(start)
        return bool(last)

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= self._left:
            self._refuse_if(self.holds(self._left + 1))
            size = -1
        data = self._source.read(size)
        self._charge(len(data))
        return data

    def readinto(self, buffer: Any) -> int:
        self._charge(memoryview(buffer).nbytes)
        return self._source.readinto(buffer)

    def readline(self, size: int | None = -1) -> bytes:
        line = self._source.readline(self._left + 1 if size is None or size < 0 else size)
        self._charge(len(line))
        return line

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._source.seek(offset, whence)

    def tell(self) -> int:
        return self._source.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def _charge(self, size: int) -> None:
        self._left, self._reads = self._left - size, self._reads + 1
        self._refuse_if(self._left < 0 or self._reads > MAX_READS)

    @staticmethod
    def _refuse_if(is_too_much: bool) -> None:
        if is_too_much:
            raise too_much()


def too_much() -> InputError:
    return InputError("the file holds far more data than its image needs, which is past the limit")
