import gzip
import os
import subprocess
import sys

import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.io.files import find_images, read_picture, write_atomically
from tests.io.samples import RGB, dicom, pillow

PNG = pillow(RGB, "PNG")


@pytest.mark.parametrize("name", ["scan#1.png", "2024_01", "$a,b [1].PNG", "očko 眼.png", "a\nb.png"])
@pytest.mark.parametrize("data", [PNG, pillow(RGB, "TIFF"), dicom()], ids=["png", "tiff", "dicom"])
def test_any_name_is_found_and_read(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert [np.array_equal(read_picture(path).pixels, RGB) for path in find_images(tmp_path)] == [True]


def test_images_are_told_from_other_files(tmp_path):
    images = {"1.2.840.1": dicom(), "IM1.gz": gzip.compress(dicom()), "empty.png": b"", "w": pillow(RGB, "WEBP")}
    others = {"notes.txt": b"BMI of 25", "a.csv.gz": gzip.compress(b"a,b"), "DICOMDIR": dicom(), "._a.png": b"x"}
    for name, data in (images | others).items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_images(tmp_path)] == sorted(images)


def test_what_is_no_image_fails_with_its_cause(tmp_path, stored):
    os.mkfifo(tmp_path / "pipe.png")
    for name, cause in {"gone.png": "No such file", "pipe.png": "not that of a file", "a\0": "not that of"}.items():
        with pytest.raises(InputError, match=cause):
            read_picture(tmp_path / name)
    wrong_sum = gzip.compress(dicom())[:-8] + bytes(8)
    for data, cause in {b"": "empty", b"<html>": "not an image", wrong_sum: "damaged"}.items():
        with pytest.raises(InputError, match=cause):
            read_picture(stored(data))


def test_a_failed_write_leaves_nothing(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError, match="taken"):
        write_atomically(tmp_path / "taken", b"data")
    assert os.listdir(tmp_path) == ["taken"]


def test_the_medical_libraries_are_needed_only_for_their_formats(tmp_path):
    (tmp_path / "a").write_bytes(PNG)
    (tmp_path / "b").write_bytes(dicom())
    script = """
import sys
sys.modules.update(dict.fromkeys(["pydicom", "highdicom", "nibabel", "nrrd", "imagecodecs", "torch"]))
from retina_monai.io import labels, outputs, photograph
print(photograph.read_photograph(sys.argv[1] + "/a").pixels.shape)
photograph.read_photograph(sys.argv[1] + "/b")
"""
    run = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert run.stdout == "(120, 160, 3)\n"
    assert "install it with: pip install" in run.stderr
