"""Files written by libraries other than those that the product reads them with, wherever there is one."""

import io
import struct
import zlib

import numpy as np
import pydicom
import tifffile
from PIL import Image
from pydicom.encaps import encapsulate

from tests.phantoms import phantom

RGB = phantom(0, (120, 160))[0]
GREY = RGB[..., 1].copy()
GREY_AS_RGB = np.dstack([GREY] * 3)
YCBCR = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
PATIENT = {"PatientName": "Quibblesworth", "PatientID": "ID-90210"}


def pillow(image, kind, **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(buffer, kind, **options)
    return buffer.getvalue()


def chunk(name, body):
    """Of a PNG."""
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def tiff(array, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, array, **options)
    return buffer.getvalue()


def dataset(pixels=RGB, photometric="RGB", bits=8, *, stream=None, syntax=None, **attributes):
    image = pydicom.Dataset()
    image.SOPClassUID, image.Modality = pydicom.uid.OphthalmicPhotography8BitImageStorage, "OP"
    image.StudyInstanceUID, image.SeriesInstanceUID, image.SOPInstanceUID = "1.2.3.1", "1.2.3.2", "1.2.3.3"
    plain = "RGB" if photometric.startswith("YBR") else photometric
    image.set_pixel_data(pixels, plain, bits, generate_instance_uid=False)
    image.update({"PhotometricInterpretation": photometric, **PATIENT, **attributes})
    if stream:
        image.PixelData = encapsulate([bytes(stream)], fragments_per_frame=2, has_bot=False)
        image["PixelData"].VR = "OB"
    if syntax:
        image.file_meta.TransferSyntaxUID = syntax
    return image


def saved(image):
    buffer = io.BytesIO()
    image.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def dicom(*arguments, **options):
    return saved(dataset(*arguments, **options))


def difference(pixels, truth):
    assert pixels.shape == truth.shape
    return np.abs(pixels.astype(float) - truth).mean()
