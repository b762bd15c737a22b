"""The whole loop on the real server. It is one test, so that one server is started however the suite is shared out."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image, ImageOps

import retina_monai
from retina_monai import cli
from retina_monai.bundle.locate import SHIPPED, shipped_bundles
from tests.commands import run, segment, snapshot
from tests.io import samples
from tests.label.slicer import Refused, Slicer, geometry, pixels
from tests.phantoms import dice, load_mask, phantom, read_rows, save

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = ROOT / "scripts/label.sh"
FILES = {
    "eye0": "eye0.png",
    "dpi": "dpi.JPG",
    "upside down": "upside down.jpeg",
    "visit 2/sideways": "visit 2/sideways.jpg",
    "visit 2/eye0": "visit 2/eye0.gif",
    "scan": "scan.dcm",
}
VESSELS = {name: phantom(seed)[1] for seed, name in enumerate(FILES)}

pytestmark = pytest.mark.skipif(
    not (ROOT / ".venv-label/installed").exists(), reason="`scripts/label.sh --help` makes MONAI Label's environment"
)


def photographs(folder):
    def turned(code):
        exif = Image.Exif()
        exif[0x0112] = code
        return exif

    rgb = [phantom(seed)[0] for seed in range(len(FILES))]
    paths = [folder / file for file in FILES.values()]
    save(paths[0], rgb[0])
    save(paths[1], rgb[1], quality=95, dpi=(72, 72))
    save(paths[2], np.rot90(rgb[2], 2), quality=95, exif=turned(3))
    save(paths[3], np.rot90(rgb[3]), quality=95, exif=turned(6), dpi=(72, 96))
    save(paths[4], rgb[4])
    samples.dataset(rgb[5], PixelSpacing=[0.03, 0.03]).save_as(paths[5], enforce_file_format=True)
    upright = [np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB")) for path in paths[:5]]
    return dict(zip(FILES, [*upright, rgb[5]], strict=True))


@contextmanager
def serving(folder, *options):
    log = folder.parent / "server.log"
    with log.open("w") as output:
        command = [SCRIPT, folder.name, "--port", "0", *options]
        server = subprocess.Popen(command, cwd=folder.parent, stdout=output, stderr=output)
    try:
        while "3D Slicer at " not in log.read_text():
            assert server.poll() is None, log.read_text()
            time.sleep(0.2)
        yield Slicer(log.read_text().split("3D Slicer at ")[1].split()[0], folder.parent)
    finally:
        server.terminate()
        server.wait(60)
        print(log.read_text())
    assert "Traceback" not in log.read_text()


def test_the_whole_loop(tmp_path, novice):
    folder = tmp_path / "eyes #1, $ü"
    upright, shipped = photographs(folder), snapshot(SHIPPED)
    segment(folder, out=tmp_path / "before")
    rows = {row["input"]: row for row in read_rows(tmp_path / "before/results.csv")}
    masks = {name: load_mask(tmp_path / "before" / rows[file]["mask"]) for name, file in FILES.items()}

    with serving(folder, "--bundle", "novice") as slicer:
        assert slicer.address.startswith("http://127.0.0.1:")
        lists_everything(slicer)
        offers_each_in_turn(slicer, upright)
        masks_lie_on_their_photographs(slicer, folder, upright, masks)
        keeps_every_label(slicer, folder)
        trained = trains_and_serves(slicer, novice)
        labels_the_anatomy(slicer, folder)
        for bundle in shipped_bundles():
            outcome = slicer.ask("POST", f"/train/{bundle}", {"max_steps": 1, "batch_size": 2}, run_sync=True)
            assert (outcome["steps"], outcome["training_images"] + outcome["validation_images"]) == (1, 4)
            assert (slicer.infer(bundle, "eye0")[1]["bundle"] == outcome["bundle"]) == outcome["served"]
            with pytest.raises(Refused, match="404"):
                slicer.send("DELETE", f"/model/{bundle}")
        takes_a_volume_from_slicers_dicom_module(slicer, folder)
    assert snapshot(SHIPPED) == shipped
    assert {path.name for path in (folder / "labels/.cache").iterdir() if path.name.startswith("server")} == set()

    segment(folder, out=tmp_path / "after", bundle=trained)
    assert [row["input"] for row in read_rows(tmp_path / "after/results.csv")] == list(rows)
    cli.evaluate(str(tmp_path / "before"), str(folder), out=str(tmp_path / "scores"))
    scored = {row["input"] for table in (tmp_path / "scores").glob("images.csv") for row in read_rows(table)}
    assert scored == set(list(FILES.values())[:4])


def lists_everything(slicer):
    info = slicer.ask("GET", "/info/")
    assert set(info["models"]) == set(info["trainers"]) == {"novice", *shipped_bundles()}
    assert info["labels"] == ["vessel", "artery", "vein", "crossing", "disc"]
    assert set(slicer.ask("GET", "/datastore/", output="all")["objects"]) == set(FILES)
    headers, _ = slicer.send("GET", "/info/", headers={"Origin": "http://localhost:1"})
    assert "access-control-allow-origin" not in headers


def offers_each_in_turn(slicer, upright):
    facts = {name: slicer.infer("novice", name)[1] for name in FILES}
    assert all((one["gradable"] < 0.5) == bool(one["ungradable_cause"]) for one in facts.values())
    if doubts := {name: one["uncertainty"] for name, one in facts.items() if not one["flags"]}:
        first = slicer.ask("POST", "/activelearning/least_sure", {"model": "novice", "max_seconds": 200})
        assert doubts[first["id"]] == max(doubts.values())
    offered = set()
    for _ in range(len(FILES) - bool(doubts)):
        sample = slicer.ask("POST", "/activelearning/random", {})
        offered.add(sample["id"])
        # On the server's own machine, Slicer opens this path.
        assert np.array_equal(pixels(sitk.ReadImage(sample["path"])), upright[sample["id"]])
    assert len(offered) == len(FILES) - bool(doubts)


def masks_lie_on_their_photographs(slicer, folder, upright, masks):
    for name in FILES:
        image, (mask, facts) = slicer.download(name), slicer.infer("vessel_lite", name)
        assert np.array_equal(pixels(image), upright[name])
        assert np.array_equal(pixels(mask), masks[name]) and masks[name].any()
        assert geometry(mask) == pytest.approx(geometry(image))
        assert mask.GetSize() == (480, 400, 1) and facts["label_names"] == {"vessel": 1}
    assert slicer.download("dpi").GetSpacing()[:2] == pytest.approx(sitk.ReadImage(folder / "dpi.JPG").GetSpacing())
    assert np.array_equal(pixels(slicer.infer("vessel_lite", "", {"file": folder / "eye0.png"})[0]), masks["eye0"])
    with pytest.raises(Refused, match=r"400.*no photograph with the id 'nobody'"):
        slicer.infer("vessel_lite", "nobody")
    with pytest.raises(Refused, match=r"400.*not saved as a final label"):
        slicer.infer("vessel_lite", "eye0", save_label=True, label_tag="final")
    slicer.ask("POST", "/batch/infer/novice", {}, run_sync=True)
    with pytest.raises(Refused, match=r"400.*has a label in labels/final"):  # though each has a proposal
        slicer.ask("POST", "/train/novice", {}, run_sync=True)


def keeps_every_label(slicer, folder):
    draft = VESSELS["eye0"] & (np.arange(480) < 240)
    slicer.save("eye0", draft, ".nrrd")
    for name in list(FILES)[:4]:
        slicer.save(name, VESSELS[name])
    [earlier] = (folder / "labels/history/eye0").glob("*_final.*")
    assert np.array_equal(pixels(sitk.ReadImage(earlier)), draft)
    final = slicer.read("final.nii.gz", slicer.send("GET", "/datastore/label", label="eye0", tag="final")[1])
    assert np.array_equal(pixels(final), VESSELS["eye0"])
    assert slicer.ask("GET", "/datastore/") == {"total": 6, "completed": 4, "label_tags": {"final": 4, "original": 6}}
    assert slicer.ask("POST", "/activelearning/random", {})["id"] in list(FILES)[4:]


def trains_and_serves(slicer, novice):
    before = pixels(slicer.infer("novice", "scan")[0]) > 0
    slicer.ask("POST", "/train/novice", slicer.ask("GET", "/info/")["trainers"]["novice"]["config"] | {"max_steps": 60})
    while (task := slicer.ask("GET", "/train/"))["status"] in ("SUBMITTED", "RUNNING"):
        time.sleep(0.5)
    assert task["status"] == "DONE", task["details"]
    outcome = slicer.ask("GET", "/info/")["train_stats"]["novice"]
    mask, facts = slicer.infer("novice", "scan")
    assert outcome["served"] and facts["bundle"] == outcome["bundle"] != str(novice)
    assert dice(pixels(mask) > 0, VESSELS["scan"]) > dice(before, VESSELS["scan"]) + 0.2
    return outcome["bundle"]


def labels_the_anatomy(slicer, folder):
    """Slicer lists `vessel` first, so each of the anatomy's classes comes back one higher."""
    with pytest.raises(Refused, match=r"400.*no label of arteries"):
        slicer.ask("POST", "/train/anatomy", {}, run_sync=True)
    mask, facts = slicer.infer("anatomy", "eye0")
    found = retina_monai.segment(folder / "eye0.png", anatomy=True)
    assert facts["label_names"] == {"artery": 1, "vein": 2, "crossing": 3, "disc": 4}
    assert np.array_equal(np.isin(pixels(mask), (1, 3)), found.arteries)
    assert np.array_equal(np.isin(pixels(mask), (2, 3)), found.veins)
    for name in list(FILES)[:4]:
        classes = VESSELS[name] * (1 + (np.arange(480) > 240))
        slicer.save(name, classes + VESSELS[name], segments=slicer.ask("GET", "/info/")["labels"])
        final = slicer.read("final.nii.gz", slicer.send("GET", "/datastore/label", label=name, tag="final")[1])
        assert np.array_equal(pixels(final), classes)


def takes_a_volume_from_slicers_dicom_module(slicer, folder):
    """Slicer opens a session for the volume, and later uploads it under its own name, which it goes on using."""
    (photograph, vessels), name, file = phantom(20), "1: Fundus", slicer.scratch / "volume.nii.gz"
    sitk.WriteImage(sitk.GetImageFromArray(photograph[None], isVector=True), file)
    session = json.loads(slicer.submit("PUT", "/session/", {}, {"files": file})[1])
    [kept] = folder.glob("labels/.cache/server-*/sessions/*/volume.nii.gz")
    assert kept.samefile(session["session_info"]["image"])
    slicer.submit("POST", "/infer/vessel_lite", {}, {}, image=name, session_id=session["session_id"])
    assert json.loads(slicer.submit("PUT", "/datastore/image", {}, {"file": file}, image=name)[1]) == {"image": name}
    mask, facts = slicer.infer("vessel_lite", name)
    assert np.array_equal(pixels(mask), retina_monai.segment(photograph, bundle=facts["bundle"]).mask)
    slicer.save(name, vessels)
    assert np.array_equal(pixels(sitk.ReadImage(folder / f"labels/final/{name}.nii.gz")), vessels)
    for path in folder.rglob(f"{name}*"):
        path.unlink()


def test_a_missing_folder_gets_a_sentence_and_is_not_made(tmp_path):
    result = run(SCRIPT, tmp_path / "typo")
    assert result.returncode == 2 and result.stderr.endswith("typo is not a folder\n")
    assert not (tmp_path / "typo").exists()
