import io
import re

import numpy as np
from PIL import Image

from retina_monai.evaluation import evaluate
from retina_monai.report.evaluation import encode_difference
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
