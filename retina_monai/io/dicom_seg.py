"""Writing a mask as a DICOM Segmentation of its source image.

highdicom's writer is not used: it wants functional groups that ophthalmic photographs lack, and stamps the time.
"""

import hashlib
import io
from typing import Any

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.tag import Tag

from retina_monai import __version__
from retina_monai.core.prediction import ARTERIES, DISC, VEINS, VESSELS
from retina_monai.errors import InputError
from retina_monai.io.dicom import numbers
from retina_monai.io.picture import Header

PRODUCT = "retina-monai"
TISSUE, STRUCTURE = ("85756007", "SCT", "Tissue"), ("91723000", "SCT", "Anatomical Structure")
# A label, a category and a type. DICOM has codes only for the central retinal artery and vein, which end at the disc,
# so their branches are an artery and a vein whose region is the retina.
SEGMENTS = {
    VESSELS: ("Retinal vessels", TISSUE, ("59820001", "SCT", "Blood vessel")),
    ARTERIES: ("Retinal arteries", TISSUE, ("51114001", "SCT", "Artery")),
    VEINS: ("Retinal veins", TISSUE, ("29092000", "SCT", "Vein")),
    DISC: ("Optic disc", STRUCTURE, ("81016008", "SCT", "Optic nerve head")),
}
REFERENCES = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
# The standard wants these present, if empty, and an archive files the object by them.
INHERITED = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyInstanceUID", "StudyID", "StudyDate"),
    *("StudyTime", "AccessionNumber", "ReferringPhysicianName", "PatientOrientation"),
)
INHERITED_IF_GIVEN = ("IssuerOfPatientID", "LossyImageCompressionRatio", "LossyImageCompressionMethod")


def encode(mask: np.ndarray, header: Header, layer: str, edited: bool) -> bytes:
    """The same mask of the same image gives the same bytes: UIDs come from both, and dates from the image."""
    source, segment = header.dicom, _segment(layer, edited)
    if missing := [name for name in REFERENCES if not source.get(name)]:
        raise InputError(f"the DICOM has no {missing[0]}, so a DICOM Segmentation can't refer to it")
    bits = np.packbits(mask, bitorder="little").tobytes()
    identity = [str(source.SOPInstanceUID), hashlib.sha256(bits).hexdigest(), __version__]
    identity += [layer] * (layer != VESSELS) + ["edited"] * edited
    series, instance, axes = (uid.generate_uid(entropy_srcs=[*identity, role]) for role in ("series", "sop", "axes"))
    segmentation = _item(
        SpecificCharacterSet="ISO_IR 192",
        SOPClassUID=uid.SegmentationStorage,
        SOPInstanceUID=instance,
        InstanceNumber=1,
        Modality="SEG",
        SeriesInstanceUID=series,
        SeriesNumber=1000 + list(SEGMENTS).index(layer),
        SeriesDescription=segment.SegmentLabel,
        Manufacturer=PRODUCT,
        ManufacturerModelName=PRODUCT,
        DeviceSerialNumber="0",
        SoftwareVersions=__version__,
        ContentLabel=layer.upper(),
        ContentDescription=segment.SegmentLabel,
        ContentCreatorName="",
        ContentDate=source.get("ContentDate") or source.get("StudyDate") or "19700101",
        ContentTime=source.get("ContentTime") or source.get("StudyTime") or "000000",
        ImageType=["DERIVED", "PRIMARY"],
        LossyImageCompression=source.get("LossyImageCompression") or "00",
        SegmentationType="BINARY",
        SegmentsOverlap="NO",
        SegmentSequence=[segment],
        SourceImageSequence=[_reference(source)],
        ReferencedSeriesSequence=[
            _item(SeriesInstanceUID=source.SeriesInstanceUID, ReferencedInstanceSequence=[_reference(source)])
        ],
        **{name: source.get(name, "") for name in INHERITED},
        **{name: source.get(name) for name in INHERITED_IF_GIVEN if name in source},
    )
    segmentation.update(_one_frame(source, axes))
    segmentation.update(_place(source))
    segmentation.update(_bitmap(*mask.shape))
    segmentation.add_new("PixelData", "OB", bits)
    segmentation.file_meta = FileMetaDataset(_item(TransferSyntaxUID=uid.ExplicitVRLittleEndian))
    buffer = io.BytesIO()
    segmentation.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def _segment(layer: str, edited: bool) -> Dataset:
    label, category, kind = SEGMENTS[layer]
    return _item(
        SegmentNumber=1,
        SegmentLabel=label,
        SegmentAlgorithmType="SEMIAUTOMATIC" if edited else "AUTOMATIC",
        SegmentAlgorithmName=PRODUCT,
        SegmentedPropertyCategoryCodeSequence=_code(*category),
        SegmentedPropertyTypeCodeSequence=_code(*kind),
        AnatomicRegionSequence=_code("5665001", "SCT", "Retina"),
    )


def _one_frame(source: Any, axes: str) -> Dataset:
    """A frame of the one segment, pixel for pixel on the source."""
    image = _reference(source)
    image.SpatialLocationsPreserved = "YES"
    image.PurposeOfReferenceCodeSequence = _code("121322", "DCM", "Source image for image processing operation")
    derivation = _item(DerivationCodeSequence=_code("113076", "DCM", "Segmentation"), SourceImageSequence=[image])
    frame = _item(
        DerivationImageSequence=[derivation],
        FrameContentSequence=[_item(DimensionIndexValues=1)],
        SegmentIdentificationSequence=[_item(ReferencedSegmentNumber=1)],
    )
    index = _item(
        DimensionOrganizationUID=axes,
        DimensionIndexPointer=Tag("ReferencedSegmentNumber"),
        FunctionalGroupPointer=Tag("SegmentIdentificationSequence"),
    )
    return _item(
        NumberOfFrames=1,
        PerFrameFunctionalGroupsSequence=[frame],
        DimensionOrganizationSequence=[_item(DimensionOrganizationUID=axes)],
        DimensionIndexSequence=[index],
    )


def _place(source: Any) -> Dataset:
    """Photographs seldom have a position, and then the reference places the mask. ITK fails on a spacing alone."""
    geometry = {"PixelSpacing": 2, "ImagePositionPatient": 3, "ImageOrientationPatient": 6}
    if not source.get("FrameOfReferenceUID") or any(numbers(source, *part) is None for part in geometry.items()):
        return _item(SharedFunctionalGroupsSequence=[Dataset()])
    shared = _item(
        PixelMeasuresSequence=[_item(PixelSpacing=source.PixelSpacing, SliceThickness=1)],
        PlanePositionSequence=[_item(ImagePositionPatient=source.ImagePositionPatient)],
        PlaneOrientationSequence=[_item(ImageOrientationPatient=source.ImageOrientationPatient)],
    )
    return _item(
        SharedFunctionalGroupsSequence=[shared],
        FrameOfReferenceUID=source.FrameOfReferenceUID,
        PositionReferenceIndicator="",
    )


def _bitmap(rows: int, columns: int) -> Dataset:
    depth = {"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0, "PixelRepresentation": 0}
    return _item(Rows=rows, Columns=columns, SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2", **depth)


def _reference(source: Any) -> Dataset:
    return _item(ReferencedSOPClassUID=source.SOPClassUID, ReferencedSOPInstanceUID=source.SOPInstanceUID)


def _code(value: str, scheme: str, meaning: str) -> list[Dataset]:
    return [_item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def _item(**attributes: Any) -> Dataset:
    item = Dataset()
    for keyword, value in attributes.items():
        setattr(item, keyword, value)
    return item
