import io

import cv2
import highdicom
import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydicom.sr.codedict import codes

from retina_monai.core.prediction import LAYERS
from retina_monai.errors import InputError
from retina_monai.io.labels import read_mask
from retina_monai.io.outputs import MASK_SUFFIXES, encode_mask, encode_png, encode_probability
from retina_monai.io.photograph import read_photograph
from tests.io.samples import GREY, PATIENT, RGB, dicom, pillow

MASK = GREY > 100
TURN = np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]])
TILT = np.array([[1, 0, 0], [0, 0.6, -0.8], [0, 0.8, 0.6]])
PLACED = {"ImagePositionPatient": [1, 2, 3], "ImageOrientationPatient": [0, 1, 0, 0, 0, -1], "PixelSpacing": [0.1, 0.2]}


def write_mask(source, file_format):
    path = source.with_name(f"mask{MASK_SUFFIXES[file_format]}")
    path.write_bytes(encode_mask(MASK, read_photograph(source), file_format))
    return path


def corners(image):
    """In space, whether the file has two axes or three."""
    indices = np.eye(image.GetDimension() + 1, image.GetDimension(), dtype=int) * (np.array(image.GetSize()) - 1)
    points = [(*image.TransformIndexToPhysicalPoint(index.tolist()), 0)[:3] for index in indices]
    return np.unique(np.round(points, 2), axis=0)


def assert_lies_on(source):
    image = sitk.ReadImage(source)
    for file_format in ("nifti", "nrrd"):
        mask = sitk.ReadImage(path := write_mask(source, file_format))
        assert np.array_equal(sitk.GetArrayFromImage(mask).squeeze(), MASK)
        assert np.allclose(corners(mask), corners(image), atol=0.011)
        assert mask.GetSize() == image.GetSize()
        assert np.array_equal(read_mask(path), MASK)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "BMP"])
@pytest.mark.parametrize("options", [{}, {"dpi": (72, 300)}])
def test_masks_lie_on_a_raster(tmp_path, kind, options):
    (source := tmp_path / f"a.{kind.lower()}").write_bytes(pillow(RGB, kind, **options))
    assert_lies_on(source)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd"])
@pytest.mark.parametrize("array", [GREY, RGB, GREY[None], RGB[None], GREY[:, None], GREY[..., None]])
def test_masks_lie_on_a_turned_volume(tmp_path, suffix, array):
    image = sitk.GetImageFromArray(array, isVector=array.shape[-1] == 3)
    axes = image.GetDimension()
    image.SetSpacing([0.1, 0.2, 3][:axes])
    is_flat = axes == 2 or (array.ndim == 4 and suffix == ".nii.gz")  # ITK reads one slice of vectors as 2D
    image.SetOrigin([5, -7, 0 if is_flat else 9][:axes])
    image.SetDirection((TURN[:axes, :axes] if is_flat else TURN @ TILT).ravel())
    sitk.WriteImage(image, tmp_path / f"a{suffix}")
    assert_lies_on(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("codes", [(0, 0), (1, 0), (0, 2), (1, 1), (1, 2)])
@pytest.mark.parametrize("unit", ["mm", "micron"])
def test_masks_lie_on_a_nifti_whose_two_forms_differ(tmp_path, codes, unit):
    image = nibabel.Nifti1Image(GREY.T[..., None], None)
    image.header.set_qform(nibabel.affines.from_matvec(np.diag([20, 30, 1]), [100, 200, 300]), codes[0])
    image.header.set_sform(nibabel.affines.from_matvec(TURN * [20, 30, 1], [400, 500, 600]), codes[1])
    image.header.set_xyzt_units(unit)
    image.header["descrip"] = PATIENT["PatientName"]
    nibabel.save(image, source := tmp_path / "a.nii")
    assert_lies_on(source)
    written = nibabel.load(tmp_path / "mask.nii.gz")
    assert np.array_equal(written.affine, nibabel.load(source).affine)
    assert not written.header["descrip"].item()


def test_masks_lie_on_a_nrrd_in_ras(tmp_path):
    fields = {"space": "right-anterior-superior", "space directions": TURN * 2, "space origin": [1, 2, 3]}
    nrrd.write(str(tmp_path / "a.nrrd"), GREY.T[..., None], fields)
    assert_lies_on(tmp_path / "a.nrrd")


@pytest.mark.parametrize("attributes", [{}, {"SOPClassUID": pydicom.uid.SecondaryCaptureImageStorage, **PLACED}])
def test_masks_lie_on_a_dicom(tmp_path, attributes):
    (tmp_path / "a.dcm").write_bytes(dicom(**attributes))
    assert_lies_on(tmp_path / "a.dcm")


def test_masks_carry_an_ophthalmic_spacing(stored):
    source = stored(dicom(PixelSpacing=[0.01, 0.02]))
    for file_format in ("nifti", "nrrd"):
        assert sitk.ReadImage(write_mask(source, file_format)).GetSpacing() == pytest.approx((0.02, 0.01, 1))


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"NumberOfFrames": 1, "PixelSpacing": [0.01, 0.01], "ImageLaterality": "L", "PatientOrientation": ["L", "F"]},
        {"FrameOfReferenceUID": "1.2.3.4"},
        {"SOPClassUID": pydicom.uid.SecondaryCaptureImageStorage, "Modality": "OT"},
        {"SOPClassUID": pydicom.uid.VLPhotographicImageStorage, "FrameOfReferenceUID": "1.2.3.4", **PLACED},
        {"PatientSex": "U", "StudyDate": "2020.01.02", "PatientBirthDate": "00000000", "StudyID": "x" * 30},
        {"LossyImageCompression": "01", "SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^Zoë"},
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_segmentation_refers_to_its_source(stored, attributes):
    path = write_mask(stored(dicom(**attributes)), "dicom-seg")
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(path))[0] > 0, MASK)
    assert np.array_equal(read_mask(path), MASK)
    written = highdicom.seg.segread(path)
    assert written.get_source_image_uids() == [("1.2.3.1", "1.2.3.2", "1.2.3.3")]
    assert (written.StudyInstanceUID, written.PatientID) == ("1.2.3.1", PATIENT["PatientID"])
    assert written.PatientName == (PATIENT | attributes)["PatientName"]
    found = written.get_pixels_by_source_instance(["1.2.3.3"])
    assert np.array_equal(found[0, ..., 0], MASK)
    if "ImagePositionPatient" in attributes:
        assert np.allclose(
            corners(sitk.ReadImage(path)), corners(sitk.ReadImage(path.with_name("file.jpg"), imageIO="GDCMImageIO"))
        )


def test_a_segmentation_has_what_highdicom_would_write(read):
    blank = dict.fromkeys(["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"])
    data = dicom(SOPClassUID=pydicom.uid.SecondaryCaptureImageStorage, PatientName="A^B", **blank)
    ours = highdicom.seg.segread(io.BytesIO(encode_mask(MASK, read(data), "dicom-seg")))
    source, segments = pydicom.dcmread(io.BytesIO(data)), [ours.get_segment_description(1)]
    theirs = highdicom.seg.Segmentation([source], MASK, "BINARY", segments, "1.2", 1, "1.3", 1, "a", "b", "c", "d")
    optional = {"InstanceCreationDate", "InstanceCreationTime", "SeriesDate", "SeriesTime"}
    optional |= {"ContributingEquipmentSequence", "PresentationLUTShape"}
    assert set(theirs.dir()) - set(ours.dir()) <= optional
    assert ours.PixelData == theirs.PixelData
    for name, code in [("type", codes.SCT.BloodVessel), ("category", codes.SCT.Tissue)]:
        assert getattr(segments[0], f"segmented_property_{name}") == code


@pytest.mark.filterwarnings("ignore")
def test_a_segmentation_may_be_empty_and_odd_sized_and_has_its_own_uid(read, stored):
    source, masks = read(dicom(RGB[:101, :103])), [MASK[:101, :103], np.zeros((101, 103), bool)]
    files = [encode_mask(mask, source, "dicom-seg") for mask in masks]
    assert all(np.array_equal(read_mask(stored(data)), mask) for data, mask in zip(files, masks, strict=True))
    assert len({pydicom.dcmread(io.BytesIO(data)).SOPInstanceUID for data in files}) == 2


def test_a_segmentation_needs_a_dicom_to_refer_to(read):
    with pytest.raises(InputError, match="must refer to a DICOM"):
        encode_mask(MASK, read_photograph(RGB), "dicom-seg")
    with pytest.raises(InputError, match="no StudyInstanceUID"):
        encode_mask(MASK, read(dicom(StudyInstanceUID="")), "dicom-seg")


@pytest.mark.parametrize("file_format", MASK_SUFFIXES)
@pytest.mark.filterwarnings("ignore")
def test_the_bytes_are_the_same_every_time(read, monkeypatch, file_format):
    first = encode_mask(MASK, read(dicom()), file_format)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert encode_mask(np.asfortranarray(MASK), read(dicom()), file_format) == first


def test_pictures_read_back_in_pillow():
    assert np.array_equal(
        Image.open(io.BytesIO(encode_mask(MASK, read_photograph(RGB), "png"))).convert("L"), MASK * 255
    )
    probability = Image.open(io.BytesIO(encode_probability(GREY, np.linspace(0, 1, 256))))
    assert np.array_equal(probability, GREY.astype(int) * 257)


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("file_format", MASK_SUFFIXES)
@pytest.mark.filterwarnings("ignore")
def test_every_layer_reads_back_even_when_empty(read, stored, file_format, layer):
    source = read(dicom())
    for mask in (MASK, np.zeros_like(MASK)):
        assert np.array_equal(read_mask(stored(encode_mask(mask, source, file_format, layer))), mask)


@pytest.mark.filterwarnings("ignore")
def test_a_segmentation_names_its_structure_and_its_maker(read):
    source, sct, uids = read(dicom()), codes.SCT, set()
    for layer, code in zip(LAYERS, [sct.BloodVessel, sct.Artery, sct.Vein, sct.OpticNerveHead], strict=True):
        for edited, maker in [(False, "AUTOMATIC"), (True, "SEMIAUTOMATIC")]:
            data = encode_mask(np.zeros_like(MASK), source, "dicom-seg", layer, edited=edited)
            written = highdicom.seg.segread(io.BytesIO(data))
            segment = written.get_segment_description(1)
            assert (segment.segmented_property_type, segment.algorithm_type.value) == (code, maker)
            assert segment.segmented_property_category in codes.CID7150
            assert segment.anatomic_regions == [sct.Retina]
            uids |= {written.SOPInstanceUID, written.SeriesInstanceUID}
    assert len(uids) == 16


@settings(derandomize=True, deadline=None, max_examples=60)
@given(rows=st.integers(1, 300), columns=st.integers(1, 1200), share=st.floats(0, 1))
def test_a_png_has_the_bytes_by_which_earlier_result_folders_know_its_mask(rows, columns, share):
    mask = np.random.default_rng(0).random((rows, columns)) < share
    assert encode_png(mask) == cv2.imencode(".png", mask.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()
