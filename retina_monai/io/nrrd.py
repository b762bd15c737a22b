"""NRRD in and out."""

import bz2
import gzip
import io
import math
from typing import Any

import nrrd
import numpy as np

from retina_monai.errors import InputError
from retina_monai.io.axes import as_picture, picture_axes
from retina_monai.io.faults import damaged, silence
from retina_monai.io.limits import MB, Metered
from retina_monai.io.packed import chunks_of, inflated, unpacked
from retina_monai.io.picture import Header, Picture

TO_LPS = {"right-anterior-superior": (-1, -1, 1), "left-anterior-superior": (1, -1, 1)}
TO_LPS |= {"ras": (-1, -1, 1), "las": (1, -1, 1)}
HEADER_BYTES = MB
GZIP, BZIP2 = ("gzip", "gz"), ("bzip2", "bz2")

silence("nrrd")


def decode(file: Metered) -> Picture:
    file.allow(HEADER_BYTES)
    fields = nrrd.read_header(file)
    if "data file" in fields or "datafile" in fields:
        raise InputError("the NRRD header keeps its pixels in another file; save both as one .nrrd file")
    shape = [int(length) for length in fields["sizes"]]
    steps = _steps(fields)
    kinds = fields.get("kinds", [""] * len(shape))
    may_be_colour = [axis for axis, kind in enumerate(kinds) if kind not in ("domain", "space", "time")]
    itemsize = _itemsize(fields)
    across, down = picture_axes(shape, [axis for axis in may_be_colour if axis not in steps], itemsize)
    array = _read_array(file, fields, math.prod(shape) * itemsize)
    slices = [axis for axis, length in enumerate(shape) if length == 1 and axis not in (across, down)]
    slices = [axis for axis in slices if axis in steps or (not steps and kinds[axis] in ("", "domain", "space"))]
    spatial = sorted([across, down, *slices[:1]])
    header = Header(tuple(shape[axis] for axis in spatial), _affine(fields, steps, spatial))
    return as_picture(array, across, down, header)


def encode(mask: np.ndarray, header: Header) -> bytes:
    """The header is written here because pynrrd stamps the time into it."""
    affine = header.affine
    is_flat = len(header.shape) == 2 and not affine[2, [0, 1, 3]].any()
    shape = header.shape if is_flat else (*header.shape, 1)[:3]
    axes = len(shape)
    lines = [
        "NRRD0004",
        "type: uint8",
        f"dimension: {axes}",
        "space dimension: 2" if is_flat else "space: left-posterior-superior",
        f"sizes: {nrrd.format_number_list(np.array(shape))}",
        f"space directions: {nrrd.format_matrix(affine[:axes, :axes].T)}",
        "kinds:" + " domain" * axes,
        "encoding: gzip",
        f"space origin: {nrrd.format_vector(affine[:axes, 3])}",
    ]
    return "\n".join([*lines, "", ""]).encode() + gzip.compress(mask.tobytes(), compresslevel=3, mtime=0)


def _itemsize(fields: Any) -> int:
    """pynrrd tells what a type's many names mean only by reading a value of it."""
    one = {"type": fields["type"], "dimension": 1, "sizes": np.array([1]), "encoding": "raw", "endian": "little"}
    return nrrd.read_data(one, io.BytesIO(bytes(8))).itemsize


def _read_array(file: Metered, fields: Any, size: int) -> np.ndarray:
    """pynrrd would unpack all that there is, however little the header promises."""
    file.allow_pixels(size)
    for _ in range(fields.pop("lineskip", fields.pop("line skip", 0))):
        file.readline()
    if fields["encoding"] not in GZIP + BZIP2:
        return nrrd.read_data(fields, io.BytesIO(file.read()))
    chunks = inflated(file, is_gzip=True) if fields["encoding"] in GZIP else chunks_of(bz2.BZ2File(file))
    with unpacked(chunks) as plain:
        plain.allow_pixels(size)
        data = plain.read()
    if len(data) != size and not fields.get("byteskip", fields.get("byte skip")):
        raise damaged("NRRD")
    return nrrd.read_data({**fields, "encoding": "raw"}, io.BytesIO(data))


def _steps(fields: Any) -> dict[int, np.ndarray]:
    """The step in space along each axis that has one."""
    steps = enumerate(fields.get("space directions", ()))
    return {axis: np.array(step)[:3] for axis, step in steps if step is not None and np.isfinite(step).all()}


def _affine(fields: Any, steps: dict[int, np.ndarray], spatial: list[int]) -> np.ndarray:
    affine = np.eye(4)
    for column, axis in enumerate(spatial):
        if axis in steps:
            affine[: len(steps[axis]), column] = steps[axis]
        elif "spacings" in fields and np.isfinite(fields["spacings"][axis]):
            affine[column, column] = fields["spacings"][axis]
    if len(spatial) == 2 and affine[2, :2].any():  # a tilted plane
        normal = np.cross(affine[:3, 0], affine[:3, 1])
        affine[:3, 2] = normal / np.linalg.norm(normal)
    origin = np.nan_to_num(fields.get("space origin", np.zeros(3)))[:3]
    affine[: len(origin), 3] = origin
    return np.diag([*TO_LPS.get(fields.get("space", "").lower(), (1, 1, 1)), 1]) @ affine
