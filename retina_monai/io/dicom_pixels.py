"""A DICOM's pixel data, however it is compressed and whatever its colours."""

from typing import Any

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, pixel_array

from retina_monai.errors import InputError
from retina_monai.io import jpeg, jpeg2000
from retina_monai.io.faults import damaged
from retina_monai.io.limits import check_size
from retina_monai.io.picture import inverted, ycbcr_to_rgb

PIXEL_DATA = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
YCBCR = ("YBR_FULL", "YBR_FULL_422")


def grey_or_rgb(dataset: Any) -> tuple[np.ndarray, int | None]:
    """The pixels, and the value of white among them if the file states one."""
    if not any(name in dataset for name in PIXEL_DATA):
        raise damaged("DICOM")
    _complete(dataset)
    pixels, is_rgb_already = _decompress(dataset)
    if pixels.shape[:2] != (dataset.Rows, dataset.Columns):
        raise _differ_in_size()
    if dataset.get("PixelRepresentation") and pixels.dtype.kind == "u":  # the JPEG codecs know no sign
        unused = 8 * pixels.itemsize - dataset.BitsStored
        pixels = (pixels << unused).view(f"i{pixels.itemsize}") >> unused
    white = 2**dataset.BitsStored - 1 if "PixelData" in dataset else None
    match dataset.PhotometricInterpretation:
        case "MONOCHROME2" | "RGB" | "YBR_ICT" | "YBR_RCT":
            return pixels, white
        case "MONOCHROME1":
            return inverted(pixels), white
        case "PALETTE COLOR" if "SegmentSequence" in dataset:  # the numbers are the segments; the colours are for show
            return pixels, white
        case "PALETTE COLOR":
            check_size(dataset.Rows, dataset.Columns, itemsize=2)
            return apply_color_lut(pixels.reshape(pixels.shape[:2]), dataset), None
        case kind if kind in YCBCR:
            return pixels if is_rgb_already else ycbcr_to_rgb(pixels, dataset.BitsStored), white
    raise InputError("the DICOM's photometric interpretation is retired or unknown; save it as grey, RGB or YBR_FULL")


def _complete(dataset: Any) -> None:
    """Put right what converters leave out or get wrong, where the rest of the file allows only one reading."""
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, is_little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if is_little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if is_implicit else explicit
    usual = {"SamplesPerPixel": 1, "PlanarConfiguration": 0, "PixelRepresentation": 0}
    usual["BitsStored"] = dataset.get("BitsAllocated")
    dataset.update({name: value for name, value in usual.items() if dataset.get(name) is None})
    if (
        dataset.PhotometricInterpretation in ("RGB", *YCBCR)
        and dataset.SamplesPerPixel == 1
        and _planes(dataset) > 1.01
    ):
        dataset.SamplesPerPixel = 3


def _planes(dataset: Any) -> float:
    """How many the data holds. The JPEG family's streams need no such count, as they state their own."""
    if dataset.file_meta.TransferSyntaxUID == uid.RLELossless:
        return _frame(dataset)[0] * 8 // dataset.BitsAllocated  # it begins with its number of byte planes
    return len(dataset.get("PixelData", b"")) * 8 / (dataset.Rows * dataset.Columns * dataset.BitsAllocated)


def _decompress(dataset: Any) -> tuple[np.ndarray, bool]:
    """The pixels, and whether the codec itself has turned them to RGB.

    pydicom's own plug-ins for the JPEG family are not used: they take damaged data, and one is under the GPL.
    """
    syntax, shape = dataset.file_meta.TransferSyntaxUID, (dataset.Rows, dataset.Columns)
    if syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        if syntax == uid.RLELossless:  # pydicom would unpack runs without end; this fails when they overflow
            size = dataset.Rows * dataset.Columns * dataset.SamplesPerPixel * dataset.BitsAllocated // 8
            imagecodecs.dicomrle_decode(_frame(dataset), np.uint8, out=2 * size + 1024)
        else:
            check_size(*shape, int(_planes(dataset) / dataset.SamplesPerPixel))  # the header may omit the frames
        return pixel_array(dataset, raw=True), False
    if syntax not in (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes):
        raise InputError("the DICOM is compressed in a way that can't be read, such as video; save it uncompressed")
    frame = _frame(dataset)
    stream = jpeg2000.describe(frame) if syntax in uid.JPEG2000TransferSyntaxes else jpeg.describe(frame)
    if (stream.rows, stream.columns) != shape:
        raise _differ_in_size()
    if isinstance(stream, jpeg2000.Codestream):
        return imagecodecs.jpeg2k_decode(frame), stream.has_colour_transform
    if syntax in uid.JPEGLSTransferSyntaxes:
        if jpeg.END not in frame:  # CharLS takes many seconds to find that out
            raise damaged("DICOM")
        pixels = imagecodecs.jpegls_decode(frame)
        return np.moveaxis(pixels, 0, -1) if pixels.shape == (3, *shape) else pixels, False
    return jpeg.decode_jpeg(frame, said_to_be_rgb=dataset.PhotometricInterpretation == "RGB"), not stream.is_lossless


def _frame(dataset: Any) -> bytes:
    frame, *more = generate_frames(dataset.PixelData, number_of_frames=1)
    check_size(dataset.Rows, dataset.Columns, 1 + len(more))
    return frame


def _differ_in_size() -> InputError:
    return InputError("the DICOM header and its pixel data differ in size")
