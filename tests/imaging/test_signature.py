import csv
import json

import cv2
import pytest

from retina_monai.bundle.locate import SHIPPED, shipped_bundles
from retina_monai.imaging.signature import Originals, signature
from retina_monai.io.photograph import pixel_hash, read_photograph
from tests.phantoms import phantom


def copy_of(rgb, size, quality):
    small = cv2.resize(rgb[..., ::-1], size, interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR_RGB)


def test_a_copy_is_known_and_no_other_photograph_is():
    eyes = [phantom(seed)[0] for seed in range(4)]
    originals = Originals({str(n): signature(rgb) for n, rgb in enumerate(eyes)})
    assert [originals.of(signature(copy_of(rgb, (300, 224), 75))) for rgb in eyes] == [["0"], ["1"], ["2"], ["3"]]
    assert originals.of(signature(eyes[0][:, ::-1])) == originals.of("") == Originals({}).of(signature(eyes[0])) == []


def test_nearly_black_photographs_are_not_taken_for_each_other():
    first, second = (signature(phantom(seed)[0] // 24) for seed in range(2))
    assert Originals({"first": first}).of(second) == []


def test_a_second_photograph_of_an_eye_is_no_copy(real_data):
    with (real_data / "clinic/cohort.csv").open() as file:
        names = [row["path"] for row in csv.DictReader(file) if row["kind"] == "repeat"]
    signatures = {name: signature(read_photograph(real_data / "clinic" / name).pixels) for name in names}
    originals = Originals(signatures)
    assert all(originals.of(found) == [name] for name, found in signatures.items())


@pytest.mark.parametrize("bundle", shipped_bundles())
def test_the_shipped_records_know_copies(real_data, bundle):
    record = json.loads((SHIPPED / bundle / "models/record.json").read_bytes())
    assert record["signatures"].keys() == {*record["learned_from"], *record["chosen_on"]}
    rgb = read_photograph(real_data / "HRF/images/01_dr.JPG").pixels
    assert Originals(record["signatures"]).of(signature(copy_of(rgb, (768, 512), 60))) == [pixel_hash(rgb)]
