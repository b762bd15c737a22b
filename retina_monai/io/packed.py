"""Compressed streams, unpacked no further than they are read."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from retina_monai.errors import InputError
from retina_monai.io.limits import MAX_BYTES, MB, SPARE_BYTES, Metered, too_much

CHUNK_BYTES = 2**16
IN_MEMORY_BYTES = 64 * MB  # more goes to a temporary file that has no name


@contextmanager
def unpacked(chunks: Iterator[bytes], *, to_the_end: bool = True) -> Iterator[Metered]:
    """A file of the `chunks`. Unlike gzip's own, it can seek back without starting again.

    Args:
        to_the_end: on leaving, unpack the rest too, since the checksum comes last.
    """
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        yield Metered(_Spooled(chunks, spool))
    if to_the_end and any(islice(chunks, SPARE_BYTES // CHUNK_BYTES, None)):
        raise too_much()


def chunks_of(stream: Any) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK_BYTES), b"")


def inflated(stream: Any, *, is_gzip: bool = False) -> Iterator[bytes]:
    """The chunks of one Deflate stream, bare or in gzip's wrapping. Whatever follows it is left alone."""
    inflater = zlib.decompressobj(16 + zlib.MAX_WBITS if is_gzip else -zlib.MAX_WBITS)
    while not inflater.eof:
        data = inflater.unconsumed_tail or stream.read(CHUNK_BYTES)
        if chunk := inflater.decompress(data, CHUNK_BYTES):
            yield chunk
        elif not data:
            raise EOFError


class _Spooled:
    def __init__(self, chunks: Iterator[bytes], spool: IO[bytes]) -> None:
        self._chunks, self._spool, self._size = chunks, spool, 0

    def read(self, size: int) -> bytes:
        return self._reach(size).read(size)

    def readline(self, size: int) -> bytes:
        return self._reach(size).readline(size)

    def readinto(self, buffer: Any) -> int:
        return self._reach(memoryview(buffer).nbytes).readinto(buffer)

    def seek(self, offset: int, whence: int) -> int:
        return self._reach(-1 if whence == os.SEEK_END else 0).seek(offset, whence)

    def tell(self) -> int:
        return self._spool.tell()

    def _reach(self, ahead: int) -> Any:
        """The spool, filled to so many bytes past its position, or with -1 to the end."""
        position = self.tell()
        while (ahead < 0 or self._size < position + ahead) and (chunk := next(self._chunks, b"")):
            if self._size + len(chunk) > MAX_BYTES:
                raise InputError(f"the file unpacks to more than the limit of {MAX_BYTES // MB} MB")
            try:
                self._spool.seek(self._size)
                self._size += self._spool.write(chunk)
                self._spool.seek(position)
            except OSError as error:
                raise InputError(f"the file can't be unpacked in the temporary folder ({error.strerror})") from None
        return self._spool
