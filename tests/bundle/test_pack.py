import hashlib
import io
import json
import shutil
import tomllib
import zipfile
from pathlib import Path

import monai.bundle
import onnxruntime
import pytest
import torch
from monai.data import load_net_with_metadata
from packaging.requirements import Requirement

from retina_monai import cli
from retina_monai.bundle.locate import SHIPPED, shipped_bundles, vessel_bundles
from retina_monai.bundle.pack import METADATA_KEYS
from retina_monai.bundle.workflow import run_config
from retina_monai.errors import InputError
from tests.commands import segment, snapshot
from tests.environments import FIELD_PX, cut_field, new_environment, probability, succeed
from tests.phantoms import phantom, save

CHECKOUT = SHIPPED.parent
SCHEMA = CHECKOUT.parent / "shared/meta_schema_20240725.json"
pytestmark = pytest.mark.filterwarnings("ignore:parsing config_file", "ignore:.*LeafSpec")


def pack_and_unpack(bundle, folder, name="mine"):
    cli.pack(str(bundle), out=str(folder / f"{name}_v0.1.0.zip"))
    shutil.unpack_archive(folder / f"{name}_v0.1.0.zip", folder)
    return folder / name


def read(path):
    return json.loads(path.read_text())


def edit(path, **changes):
    path.write_text(json.dumps(read(path) | changes))


def network_arguments(bundle):
    configs = {
        "config_file": str(bundle / "configs/inference.json"),
        "meta_file": str(bundle / "configs/metadata.json"),
    }
    return {"net_id": "network_def", **configs}


def every_file(name, data):
    """Names and contents, down through zip files, which weights and TorchScript are too."""
    yield name, data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.namelist():
                yield from every_file(f"{name}/{member}", archive.read(member))


def scores_by(bundle, folder):
    segment(cut_field(folder), out=folder / "out", bundle=str(bundle), probability=True, fov_diameter_px=FIELD_PX)
    return probability(folder / "out")


@pytest.fixture(scope="module", params=vessel_bundles())
def unpacked(request, tmp_path_factory):
    before = snapshot(SHIPPED / request.param)
    yield pack_and_unpack(request.param, tmp_path_factory.mktemp("zoo"), request.param)
    assert snapshot(SHIPPED / request.param) == before


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    python = new_environment(tmp_path_factory.mktemp("bare"))
    succeed(python, "-c", "import importlib.util as i; assert not i.find_spec('retina_monai')", cwd=python.parent)
    return python


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    clinic = tmp_path_factory.mktemp("st-elsewhere")
    for seed in range(3):
        for kind, array in zip(("images", "labels"), phantom(seed), strict=True):
            save(clinic / f"data/{kind}/Lovelace_{seed}.png", array)
    small = {"working_diameter": 192, "patch_size": 64, "max_epochs": 1, "max_steps": 2, "device": "cpu", "workers": 0}
    paths = {"dataset_dir": clinic / "data", "output_dir": clinic / "trained"}
    run_config(SHIPPED / "vessel_lite", "train", small | paths, "scratch")
    return clinic / "trained"


@pytest.fixture
def editable(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "edited")


def test_an_archive_has_the_zoos_files_and_the_same_weights(unpacked):
    files, source = snapshot(unpacked), snapshot(SHIPPED / unpacked.name)
    for name in ("LICENSE", "docs/README.md", "models/model.pt", "models/record.json"):
        assert files[name] == source[name]
    assert snapshot(unpacked / "configs") == snapshot(SHIPPED / unpacked.name / "configs")
    assert max(map(len, files.values())) < 25e6


def test_it_runs_where_the_project_is_not_installed(unpacked, bare_python, tmp_path):
    expected = scores_by(unpacked.name, tmp_path)
    words = ["--dataset_dir", tmp_path / "eye.png", "--output_dir", tmp_path / "there", "--fov_diameter_px", FIELD_PX]
    command = [bare_python, "-B", "-m", "monai.bundle", "run", "--config_file", "configs/inference.json"]
    succeed(*command, *words, "--probability", "True", "--measure", "True", cwd=unpacked)
    assert (probability(tmp_path / "there") == expected).all()


def test_both_exports_give_the_networks_output_at_any_size(unpacked):
    network = monai.bundle.load(unpacked.name, bundle_dir=unpacked.parent, device="cpu").eval()
    scripted, metadata, _ = monai.bundle.load(
        unpacked.name, bundle_dir=unpacked.parent, device="cpu", load_ts_module=True
    )
    session = onnxruntime.InferenceSession(unpacked / "models/model.onnx")
    assert metadata == read(unpacked / "configs/metadata.json")
    for shape in ((1, 1, 64, 64), (2, 1, 32, 96)):
        images = torch.randn(shape, generator=torch.Generator().manual_seed(0))
        with torch.no_grad():
            torch.testing.assert_close(scripted(images), expected := network(images))
        assert session.run(None, {"image": images.numpy()})[0] == pytest.approx(expected.numpy(), rel=1e-3, abs=1e-3)


def test_monais_own_tools_check_and_export_it(unpacked, tmp_path):
    arguments, weights = network_arguments(unpacked), str(unpacked / "models/model.pt")
    monai.bundle.verify_net_in_out(**arguments)
    monai.bundle.ckpt_export(**arguments, ckpt_file=weights, filepath=str(tmp_path / "model.ts"))
    monai.bundle.onnx_export(**arguments, ckpt_file=weights, filepath=str(tmp_path / "model.onnx"))
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (entry,) = session.get_inputs()
    images = torch.randn(entry.shape, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        expected = torch.jit.load(unpacked / "models/model.ts")(images)
        torch.testing.assert_close(load_net_with_metadata(str(tmp_path / "model.ts"))[0](images), expected)
    assert session.run(None, {entry.name: images.numpy()})[0] == pytest.approx(expected.numpy(), rel=1e-3, abs=1e-3)


@pytest.mark.skipif(not SCHEMA.exists(), reason="MONAI's schema is not beside the checkout")
@pytest.mark.filterwarnings("ignore:No hash value")
def test_metadata_fits_monais_schema(trained):
    assert set(read(SCHEMA)["required"]) <= set(METADATA_KEYS)
    for bundle in (trained, *(SHIPPED / name for name in shipped_bundles())):
        assert read(bundle / "configs/metadata.json")["schema"].endswith(f"/{SCHEMA.name}")
        monai.bundle.verify_metadata(meta_file=str(bundle / "configs/metadata.json"), filepath=SCHEMA)


def test_its_requirements_meet_the_projects(unpacked):
    versions = dict(line.split("==") for line in (unpacked / "requirements.txt").read_text().split())
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    for needed in map(Requirement, project["dependencies"]):
        assert needed.name in versions, "add it to required_packages_version in each metadata.json"
        assert versions[needed.name] in needed.specifier


def test_a_trained_bundle_names_no_patient_or_path_and_works_as_before(editable, trained, bare_python, tmp_path):
    for stray in ("configs/datalist.json", "docs/notes.txt", "models/list.csv"):
        (editable / stray).write_text('["Lovelace_0.png"]')
    assert "Lovelace" in (editable / "training/split.csv").read_text()
    unpacked = pack_and_unpack(editable, tmp_path)
    private = ["Lovelace", "st-elsewhere", tmp_path.parent, CHECKOUT / "retina_monai", Path(torch.__file__).parent]
    for name, data in every_file("", (tmp_path / "mine_v0.1.0.zip").read_bytes()):
        assert not [word for word in private if str(word).encode() in name.encode() + data], name
    assert (scores_by(unpacked, tmp_path / "packed") == scores_by(trained, tmp_path / "original")).all()

    load = (
        "import monai.bundle, torch; torch.save(monai.bundle.load('mine', bundle_dir='..').state_dict(), '../got.pt')"
    )
    succeed(bare_python, "-c", load, cwd=unpacked)
    loaded, saved = (torch.load(path, "cpu") for path in (tmp_path / "got.pt", trained / "models/model.pt"))
    torch.testing.assert_close(loaded, saved, rtol=0, atol=0)


def test_weights_saved_on_a_gpu_are_packed_for_any_device(editable, tmp_path, monkeypatch):
    weights = torch.load(editable / "models/model.pt")
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
        torch.save(weights, editable / "models/model.pt")
    on_gpu = (editable / "models/model.pt").read_bytes()
    assert b"cuda:0" in on_gpu
    edit(editable / "models/record.json", weights_sha256=hashlib.sha256(on_gpu).hexdigest())
    models = pack_and_unpack(editable, tmp_path) / "models"
    torch.testing.assert_close(torch.load(models / "model.pt", weights_only=True), weights, rtol=0, atol=0)
    assert (
        read(models / "record.json")["weights_sha256"] == hashlib.sha256((models / "model.pt").read_bytes()).hexdigest()
    )


def test_the_card_keeps_its_links_and_pictures(editable, tmp_path):
    card = "See [MONAI](https://monai.io/model-zoo/), `models/model.pt` and Dice / AUC in µm/px. ![](curve.png)"
    (editable / "docs/README.md").write_text(card, "utf-8")
    for name in ("curve.png", "patient.png"):
        (editable / "docs" / name).write_bytes(b"picture")
    assert snapshot(pack_and_unpack(editable, tmp_path) / "docs") == {
        "README.md": card.encode(),
        "curve.png": b"picture",
    }


@pytest.mark.parametrize(
    ("file", "change", "complaint"),
    [
        ("configs/train.json", {"dataset_dir": "ward_3"}, "train.json holds a local path in 'dataset_dir'"),
        ("configs/train.json", {"seed": "$len(open('/mnt/nas/a.csv'))"}, "local path /mnt/nas/a.csv"),
        ("configs/metadata.json", {"data_source": r"D:\scans"}, "local path D:"),
        ("configs/metadata.json", {"data_source": r"From \\nas\eyes"}, "local path .*nas"),
        ("docs/README.md", "Trained on ~/scans", "README.md holds the local path ~/scans"),
        ("docs/README.md", "It fails on Lovelace_1.png.", "training photograph Lovelace_1.png"),
        ("configs/metadata.json", {"version": "9.9.0"}, "no entry for version 9.9.0"),
        ("configs/metadata.json", "{}", "lacks schema, version"),
        ("configs/inference.json", "{,}", "inference.json is not valid JSON"),
        ("configs/inference.json", {"network_def": {"_target_": "retina_monai.networks.MSRNet"}}, "don't fit"),
        ("LICENSE", None, "lacks LICENSE"),
    ],
)
def test_a_bundle_that_is_unfit_to_share_is_refused(editable, tmp_path, file, change, complaint):
    if change is None:
        (editable / file).unlink()
    elif isinstance(change, str):
        (editable / file).write_text(change)
    else:
        edit(editable / file, **change)
    with pytest.raises(InputError, match=complaint):
        cli.pack(str(editable), out=str(tmp_path / "new/mine.zip"))
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("name", "complaint"), [("old.zip", "would be replaced"), ("new.tar", "must be named like")])
def test_only_a_new_zip_file_is_written(tmp_path, name, complaint):
    (tmp_path / "old.zip").write_bytes(b"mine")
    with pytest.raises(InputError, match=complaint):
        cli.pack("vessel_lite", out=str(tmp_path / name))
    assert snapshot(tmp_path) == {"old.zip": b"mine"}
