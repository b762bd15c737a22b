import io
import re

import numpy as np
from PIL import Image

from retina_monai.evaluation import evaluate
from retina_monai.report.evaluation import COLOUR_BLIND, encode_difference
from tests.evaluation.folders import dataset, eye, probability
from tests.phantoms import save


def test_differences_have_the_papers_colours():
    mask, label, region = np.array([[[1, 0, 1, 0, 0, 1]], [[1, 0, 0, 1, 0, 0]], [[1, 1, 1, 1, 0, 0]]], bool)
    colours = np.asarray(Image.open(io.BytesIO(encode_difference(mask, label, region))).convert("RGB"))[0].tolist()
    green, white, red, blue, grey = [0, 200, 0], [255] * 3, [255, 0, 0], [0, 0, 255], [225] * 3
    assert colours == [green, white, red, blue, grey, red]


def test_page_shows_the_worst_image_first_and_names_as_text(tmp_path):
    names = ["good", "<b>#worst", "middling"]
    for seed, (name, noise) in enumerate(zip(names, (0.05, 0.4, 0.2), strict=True)):
        save(tmp_path / f"maps/{name}.tif", probability(seed, noise))
        save(tmp_path / f"masks/{name}.png", eye(seed)[1])
    result = evaluate(
        tmp_path / "maps", dataset(tmp_path / "data", names), tmp_path / "out", against=tmp_path / "masks"
    )
    page = result.page.read_text()
    shown = re.findall(r'src="(differences/[^"]+)"', page)
    assert [name.split("_")[-2] for name in shown] == ["worst", "middling", "good"]
    assert all((tmp_path / "out" / name).is_file() for name in shown)
    assert "<b>" not in page
    assert "&lt;b&gt;#worst" in page
    assert f"{result.summary['fov']['auc']:.4f}" in page
    assert "Paired t-test" in page
    assert "data:image/png" in page


def test_the_test_split_is_named_and_an_enlarged_picture_has_a_key_and_other_colours(browser, tmp_path):
    for seed, split in enumerate(("train", "test")):
        dataset(tmp_path / "data" / split, [f"{split}_eye"])
        save(tmp_path / f"masks/{split}_eye.png", np.roll(eye(0)[1], 2 * seed, axis=1))
    result = evaluate(tmp_path / "masks", tmp_path / "data", tmp_path / "out")
    assert "test split" in str(result) and result.summary["images"] == 1
    assert "test split" not in str(
        evaluate(tmp_path / "masks", dataset(tmp_path / "all", ["test_eye"]), tmp_path / "o")
    )

    page = browser.new_page(offline=True)
    page.goto(result.page.as_uri())
    page.click("a.errors")
    assert "false positive" in page.inner_text("#enlarged")
    page.click("#large")
    page.check("#enlarged .recolour")
    seen = np.unique(
        np.asarray(Image.open(io.BytesIO(page.locator("#large").screenshot())))[..., :3].reshape(-1, 3), axis=0
    )
    for colour, is_there in [*((one, True) for one in COLOUR_BLIND), ((255, 0, 0), False), ((0, 200, 0), False)]:
        assert (abs(seen.astype(int) - colour).max(axis=1) < 4).any() == is_there
