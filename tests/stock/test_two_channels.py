"""Networks that give background and vessel, as most of MONAI's do."""

import json
import shutil

import pytest
import torch

import retina_monai
from retina_monai import cli
from retina_monai.bundle.workflow import open_workflow
from retina_monai.errors import InputError, unburied
from retina_monai.logits import vessel_logits
from tests.commands import segment, snapshot
from tests.phantoms import dice, load_mask, phantom
from tests.stock.bundles import FORMAT_2, every_vessel_bundle, part, record, small, training

UNET = {"_target_": "UNet", "spatial_dims": 2, "in_channels": 1, "out_channels": 2, "channels": [4, 8], "strides": [2]}
UNET |= {"norm": "batch", "num_res_units": 1}


def test_the_sigmoid_of_the_vessel_logit_is_the_softmax():
    logits = torch.randn(3, 2, 5, 5, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(vessel_logits(logits).sigmoid(), logits.softmax(1)[:, 1:])
    with pytest.raises(InputError, match="but not 3"):
        vessel_logits(torch.zeros(3, 5, 5))


@every_vessel_bundle
def test_a_pair_of_channels_gives_the_mask_of_their_softmax(name, tmp_path):
    segmenter = part(open_workflow(small(name, tmp_path), "inference", {}), "segmenter")
    expected, network = segmenter({"image": phantom()[0]}).mask, segmenter.network
    segmenter.network = lambda image: torch.cat([image.abs() + 5, image.abs() + 5 + network(image)], 1)
    assert dice(segmenter({"image": phantom()[0]}).mask, expected) > 0.999


@every_vessel_bundle
def test_training_teaches_the_first_channel_the_background(name, tmp_path):
    settings = {"from_scratch": True, "max_steps": 50, "learning_rate": 0.03, "network_def": UNET}
    if name == "mranet":
        settings |= {"window": 48, "batch_size": 6}
    if name == "vessel_lite":
        settings["loss"] = {"_target_": "DiceCELoss", "softmax": True, "to_onehot_y": True}
    workflow = training(name, tmp_path, **settings)
    workflow.run()
    batch = part(workflow, "train::dataset")[1000]
    found = part(workflow, "network_def")(batch["image"]).argmax(1, keepdim=True)
    assert dice(found.numpy() > 0, batch["label"].numpy() > 0.5) > 0.5
    mask = retina_monai.segment(phantom(9)[0], bundle=tmp_path / "out").mask
    assert dice(mask, phantom(9)[1]) > 0.3  # the whole retina would have 0.15, and the background less
    metadata = json.loads((tmp_path / "out/configs/metadata.json").read_text())
    assert metadata["network_data_format"]["outputs"]["pred"]["num_channels"] == 2


class TestFormat2:
    """`tests/format2` is that release's own output, frozen. It taught the vessels to both channels of a UNet."""

    @pytest.fixture
    def study(self, tmp_path):
        return shutil.copytree(FORMAT_2, tmp_path / "study")

    @pytest.mark.parametrize("is_packed", [False, True])
    def test_its_bundle_keeps_its_masks_and_its_results_take_new_rows(self, study, is_packed):
        bundle, photograph = study / "bundle", study / "labelled/images/eye0.jpg"
        if is_packed:
            cli.pack(str(bundle), out=str(study / "packed.zip"))
            shutil.unpack_archive(study / "packed.zip", study)
            bundle = study / "packed"
        expected = load_mask(study / "results/eye0_vessels.png")
        assert dice(retina_monai.segment(photograph, bundle=bundle).mask, expected) > 0.99
        summary = segment(photograph.with_stem("eye1"), out=study / "results", bundle=str(bundle))
        assert (summary.exit_status, len(list(study.glob("results/*_vessels.png")))) == (0, 2)
        assert snapshot(study / "bundle") == snapshot(FORMAT_2 / "bundle")

    def resumed(self, study, bundle):
        paths = {"dataset_dir": study / "labelled", "output_dir": study / "interrupted"}
        with unburied():
            return open_workflow(bundle, "train", paths | {"max_steps": 4, "max_epochs": 2, "patch_size": 48}).run()

    def test_its_checkpoint_resumes_into_a_bundle_of_today(self, study, caplog):
        with caplog.at_level("INFO", "retina_monai"):
            self.resumed(study, study / "bundle")
        assert "Resuming at step 2" in caplog.text
        assert record(study / "interrupted")["training"]["steps"] == 4
        found = retina_monai.segment(study / "labelled/images/eye0.jpg", bundle=study / "interrupted").mask
        assert dice(found, load_mask(study / "results/eye0_vessels.png")) > 0.8

    def test_a_checkpoint_never_goes_on_with_another_meaning_of_its_channels(self, study):
        (study / "bundle/models/record.json").write_text(json.dumps(record(study / "bundle") | {"weights_sha256": ""}))
        with pytest.raises(InputError, match="taught the vessels to every output channel"):
            self.resumed(study, study / "bundle")
