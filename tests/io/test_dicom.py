import io
import subprocess
import sys
from pathlib import Path

import highdicom
import imagecodecs
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image
from pydicom import uid
from pydicom.sr.codedict import codes

from retina_monai.errors import InputError
from retina_monai.io.artery_vein import read_artery_vein
from retina_monai.io.files import read_picture
from retina_monai.io.labels import read_mask
from tests.io.samples import GREY, GREY_AS_RGB, PATIENT, RGB, YCBCR, dataset, dicom, difference, pillow, saved

DEEP, DEEP_GREY = RGB.astype(np.uint16) * 16, GREY.astype(np.uint16) * 16
JPEG = pillow(RGB, "JPEG", quality=95)
RAW = {"lossless": True, "colorspace": "RGB", "outcolorspace": "RGB"}


def baseline(stream, photometric):
    return dicom(RGB, photometric, stream=stream, syntax=uid.JPEGBaseline8Bit)


def unmarked(stream):
    """Without the segment that names the colour space."""
    return stream[:2] + stream[4 + int.from_bytes(stream[4:6]) :]


def j2k(pixels, photometric, bits=8, **options):
    stream = imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True, bitspersample=bits, **options)
    return dicom(pixels, photometric, bits, stream=stream, syntax=uid.JPEG2000Lossless)


def lossless_jpeg(pixels, photometric, bits=8, **options):
    stream = imagecodecs.jpeg8_encode(pixels, bitspersample=bits, **({"lossless": True} | options))
    return dicom(pixels, photometric, bits, stream=stream, syntax=uid.JPEGLosslessSV1)


def compressed(syntax, *arguments, **options):
    image = dataset(*arguments, **options)
    image.compress(syntax)
    return saved(image)


def palette():
    indexed = Image.fromarray(RGB).quantize()
    image = dataset(np.asarray(indexed), "PALETTE COLOR")
    for name, table in zip(("Red", "Green", "Blue"), np.reshape(indexed.getpalette(), (-1, 3)).T, strict=True):
        image.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [len(table), 0, 16])
        image.add_new(f"{name}PaletteColorLookupTableData", "OW", (table * 257).astype("<u2").tobytes())
    return saved(image)


def without_preamble():
    image, buffer = dataset(), io.BytesIO()
    del image.file_meta
    image.save_as(buffer, implicit_vr=True, little_endian=True)
    return buffer.getvalue()


PAIRS = YCBCR.reshape(120, 80, 6)[..., [0, 3, 1, 2]]
COLOUR = {
    "rgb": dicom(),
    "planar": dicom(PlanarConfiguration=1, PixelData=np.moveaxis(RGB, 2, 0).tobytes()),
    "said to have one sample": dicom(SamplesPerPixel=1, PlanarConfiguration=None),
    "jpeg said to have one sample": dicom(stream=JPEG, syntax=uid.JPEGBaseline8Bit, SamplesPerPixel=1),
    "rle said to have one sample": compressed(uid.RLELossless).replace(b"(\0\2\0US\2\0\3", b"(\0\2\0US\2\0\1"),
    "attributes left out": dicom(PlanarConfiguration=None, BitsStored=None, PixelRepresentation=None),
    "no preamble, but a syntax": b"\2\0\x10\0" + dicom().partition(b"\2\0\x10\0")[2],
    "12 bits": dicom(DEEP, "RGB", 12),
    "implicit": dicom(syntax=uid.ImplicitVRLittleEndian),
    "deflated": dicom(syntax=uid.DeflatedExplicitVRLittleEndian),
    "no preamble": without_preamble(),
    "tiff preamble": b"II*\0" + dicom()[4:],
    "ybr": dicom(YCBCR, "YBR_FULL"),
    "ybr 422": dicom(YCBCR, "YBR_FULL_422", PixelData=PAIRS.tobytes()),
    "palette": palette(),
    "rle": compressed(uid.RLELossless, YCBCR, "YBR_FULL"),
    "jpeg-ls": compressed(uid.JPEGLSLossless),
    "jpeg-ls ybr": compressed(uid.JPEGLSLossless, YCBCR, "YBR_FULL"),
    "jpeg": baseline(JPEG, "YBR_FULL_422"),
    "jpeg called rgb": baseline(JPEG, "RGB"),
    "unmarked jpeg": baseline(unmarked(pillow(RGB, "JPEG", quality=95, subsampling=0)), "YBR_FULL"),
    "unmarked, subsampled, called rgb": baseline(unmarked(JPEG), "RGB"),
    "rgb jpeg called ybr": baseline(pillow(RGB, "JPEG", quality=95, keep_rgb=True), "YBR_FULL"),
    "lossless jpeg": lossless_jpeg(RGB, "RGB", **RAW),
    "lossless jpeg ybr": lossless_jpeg(YCBCR, "YBR_FULL", **RAW),
    "lossless jpeg, 12 bits": lossless_jpeg(DEEP, "RGB", 12, **RAW),
    "j2k": j2k(RGB, "YBR_RCT", mct=True),
    "j2k, 12 bits": j2k(DEEP, "RGB", 12, mct=False),
    "j2k ybr": j2k(YCBCR, "YBR_FULL", mct=False),
    "j2k called ybr": j2k(RGB, "YBR_FULL", mct=True),
}
GREYS = {
    "monochrome2": dicom(GREY, "MONOCHROME2"),
    "monochrome1": dicom(255 - GREY, "MONOCHROME1"),
    "monochrome1, 12 bits in 16": dicom(4095 - DEEP_GREY, "MONOCHROME1", 16),
    "signed": dicom(DEEP_GREY.astype(np.int16) - 2048, "MONOCHROME2", 12),
    "grey jpeg": dicom(
        255 - GREY, "MONOCHROME1", stream=pillow(255 - GREY, "JPEG", quality=95), syntax=uid.JPEGBaseline8Bit
    ),
    "grey lossless jpeg": lossless_jpeg(DEEP_GREY * 16, "MONOCHROME2", 16),
}


@pytest.mark.parametrize("name", COLOUR | GREYS)
def test_every_form_reads_and_fails_when_cut(read, name):
    data, truth = (COLOUR[name], RGB) if name in COLOUR else (GREYS[name], GREY_AS_RGB)
    assert difference(read(data).pixels, truth) < 2.5
    for share in (0.02, 0.5, 0.95):
        with pytest.raises(InputError):
            read(data[: int(share * len(data))])


@pytest.mark.parametrize("name", ["jpeg", "jpeg-ls", "j2k", "lossless jpeg", "grey lossless jpeg", "rle"])
def test_a_cut_stream_in_a_whole_file_fails(read, name):
    image = pydicom.dcmread(io.BytesIO((COLOUR | GREYS)[name]))
    frame = next(pydicom.encaps.generate_frames(image.PixelData, number_of_frames=1))
    image.PixelData = pydicom.encaps.encapsulate([frame[: len(frame) // 2]])
    with pytest.raises(InputError, match="damaged"):
        read(saved(image))


@pytest.mark.parametrize(
    "name",
    [
        *("SC_rgb_jpeg_gdcm", "SC_rgb_dcmtk_+eb+cr", "SC_rgb_dcmtk_+eb+cy+s2", "SC_jpeg_no_color_transform"),
        *("SC_rgb_jls_lossy_line", "JPGExtended", "JPEG2000", "MR_small_bigendian", "MR_small_jpeg_ls_lossless"),
        "SC_ybr_full_422_uncompressed",
    ],
)
def test_other_toolkits_files_read_as_in_itk(name):
    path = Path(pydicom.__file__).parent / f"data/test_files/{name}.dcm"
    truth = np.atleast_3d(sitk.GetArrayFromImage(sitk.ReadImage(path))[0])
    assert difference(read_picture(path).pixels[..., : truth.shape[2]], truth) < 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (dicom(np.stack([RGB, RGB])), "2 frames"),
        (dicom(PixelData=RGB.tobytes() * 2), "2 frames"),
        (dicom(Rows=20_000, Columns=20_000), "200 megapixels"),
        (dicom(Rows=None), "no image"),
        (dicom(stream=JPEG, syntax=uid.JPEGBaseline8Bit, Rows=100), "differ in size"),
        (dicom(stream=JPEG, syntax=uid.MPEG4HP41), "video"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize("segments", [1, 2])
@pytest.mark.parametrize("has_palette", [False, True])
@pytest.mark.filterwarnings("ignore")
def test_a_label_map_reads_as_its_class_numbers(stored, segments, has_palette):
    blank = dict.fromkeys(["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"])
    source = pydicom.dcmread(io.BytesIO(dicom(SOPClassUID=uid.SecondaryCaptureImageStorage, **blank)))
    classes = np.uint8((np.arange(120)[:, None] % 20 < 3) * (1 + (np.arange(160) > 80) * (segments - 1)))
    described = [
        highdicom.seg.SegmentDescription(number + 1, "vessel", codes.SCT.Tissue, codes.SCT.BloodVessel, "MANUAL")
        for number in range(segments)
    ]
    colours = highdicom.PaletteColorLUTTransformation.from_colors(["white", "green", "yellow"][: segments + 1])
    options = {"palette_color_lut_transformation": colours} if has_palette else {}
    path = stored(
        saved(
            highdicom.seg.Segmentation([source], classes, "LABELMAP", described, "1.2", 1, "1.3", 1, *"abcd", **options)
        )
    )
    assert np.array_equal(read_artery_vein(path).veins, classes == 2)
    if segments == 1:
        assert np.array_equal(read_mask(path), classes)
    else:
        with pytest.raises(InputError, match="3 classes"):
            read_mask(path)


def test_eye_and_camera(read):
    picture = read(dicom(ImageLaterality="L", Manufacturer="Acme", ManufacturerModelName="F-1"))
    assert (picture.eye, picture.camera) == ("left", "Acme F-1")
    picture = read(dicom(Laterality="R", Manufacturer="ACME", ManufacturerModelName="Acme F-1"))
    assert (picture.eye, picture.camera) == ("right", "Acme F-1")
    picture = read(dicom(ImageLaterality="B"))
    assert (picture.eye, picture.camera) == ("", "")


def test_only_a_true_ophthalmic_spacing_is_a_scale(read):
    assert read(dicom(PixelSpacing=[0.0125, 0.0125])).um_per_px == pytest.approx(12.5)
    assert read(dicom(PixelSpacing=[0.0125, 0.0125], SOPClassUID=uid.SecondaryCaptureImageStorage)).um_per_px is None
    assert read(dicom(ImagerPixelSpacing=[0.0125, 0.0125])).um_per_px is None
    for spacing in (None, [1, 1], [0.3528, 0.3528], [0, 0], [0.01, 0.2], 0.01):
        assert read(dicom(PixelSpacing=spacing)).um_per_px is None


def test_the_patient_is_never_quoted(tmp_path):
    """In a process of its own, since pytest resets the warning filters."""
    name = PATIENT["PatientName"].encode()
    data = dicom(SpecificCharacterSet="ISO_IR 100", NumberOfFrames="100000000001", SOPInstanceUID="1.2.345678901")
    whole = data.replace(b"100000000001", b"1           ")
    files = [data.replace(b"100000000001", name[:12]), whole.replace(b"1.2.345678901", name), whole]
    files.append(whole.replace(b"ISO_IR 100", name[:10]))
    for number, content in enumerate(files):
        (tmp_path / str(number)).write_bytes(content)
    script = """
import logging, pathlib, sys, traceback
from retina_monai.io import files, outputs
logging.basicConfig(level=logging.INFO)
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        picture = files.read_picture(path)
        print(picture)
        outputs.encode_mask(picture.pixels[..., 0] > 0, picture, "dicom-seg")
        print("written")
    except ValueError:
        traceback.print_exc()
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert "written" in run.stdout and "InputError" in run.stderr
    assert not any(value[:7] in run.stdout + run.stderr for value in PATIENT.values())
