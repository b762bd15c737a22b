"""MONAI Deploy's bundle operator, in a whole application."""

from itertools import product
from pathlib import Path

import monai
import numpy as np
import pytest

from retina_monai.bundle.locate import vessel_bundles
from retina_monai.errors import InputError, unburied
from tests.io import samples
from tests.phantoms import dice, phantom
from tests.stock.bundles import own_mask

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
holoscan = pytest.importorskip("holoscan", reason="needs the environment of tests/stock/install.sh")
monai.__path__.append(str(Path(holoscan.__file__).parents[1] / "monai"))  # it is installed apart from MONAI

from monai.deploy import core, operators  # noqa: E402
from monai.deploy.conditions import CountCondition  # noqa: E402

PHOTOGRAPH = phantom()[0]


class Source(core.Operator):
    def setup(self, spec):
        spec.output("image")

    def compute(self, received, sent, context):
        sent.emit(self.image, "image")


class Sink(core.Operator):
    def setup(self, spec):
        spec.input("pred")

    def compute(self, received, sent, context):
        self.mask = received.receive("pred").asnumpy()


class Application(core.Application):
    def compose(self):
        source, self.sink = Source(self, CountCondition(self, 1), name="source"), Sink(self, name="sink")
        source.image = self.image
        segment = operators.MonaiBundleInferenceOperator(
            self,
            app_context=core.AppContext({}),
            input_mapping=[operators.IOMapping("image", core.Image, core.IOType.IN_MEMORY)],
            output_mapping=[operators.IOMapping("pred", core.Image, core.IOType.IN_MEMORY)],
            bundle_path=self.bundle,
            name="segment",
        )
        self.add_flow(source, segment, {("image", "image")})
        self.add_flow(segment, self.sink, {("pred", "pred")})


def deployed(bundle, image):
    application = Application(["application"])
    application.bundle, application.image = bundle, image
    with unburied():
        application.run()
    return application.sink.mask


@pytest.mark.parametrize(("name", "form"), [("vessel_lite", ""), *product(vessel_bundles(), ["models/model.ts"])])
def test_it_gives_the_bundles_own_mask(unpacked, name, form):
    mask = deployed(unpacked(name) / form, core.Image(PHOTOGRAPH, {}))
    assert dice(mask == 1, own_mask(unpacked(name), PHOTOGRAPH)) > 0.99


@pytest.mark.parametrize("colours", [0, 3])
def test_a_dicom_series_gets_a_mask_of_its_own_shape(unpacked, colours, tmp_path):
    pixels = PHOTOGRAPH if colours else PHOTOGRAPH[..., 1].copy()
    place = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "ImagePositionPatient": [0, 0, 0]}
    file = samples.dataset(pixels, "RGB" if colours else "MONOCHROME2", PixelSpacing=[0.1, 0.1], **place)
    file.save_as(tmp_path / "eye.dcm", enforce_file_format=True)
    host = core.Fragment()
    [study] = operators.DICOMDataLoaderOperator(host).load_data_to_studies(tmp_path)
    selected = operators.DICOMSeriesSelectorOperator(host).filter(None, [study])
    image = operators.DICOMSeriesToVolumeOperator(host).convert_to_image(selected)
    image.metadata()["nifti_affine_transform"] = np.eye(4)  # Deploy needs one, and makes none for a single slice
    mask = deployed(unpacked("vessel_lite"), image)
    assert mask.shape == (1, 400, 480)
    assert dice(mask[0] == 1, own_mask(unpacked("vessel_lite"), pixels)) > 0.99


def test_a_bare_array_is_refused_as_the_operator_keeps_only_its_red(unpacked):
    with pytest.raises(InputError, match="as an Image"):
        deployed(unpacked("vessel_lite"), np.array(PHOTOGRAPH))
