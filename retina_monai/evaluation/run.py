"""From folders to a summary, tables and a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retina_monai.core.threads import map_in_threads
from retina_monai.evaluation import output
from retina_monai.evaluation.anatomy import AnatomyScores
from retina_monai.evaluation.groups import Groups
from retina_monai.evaluation.pooling import Pool
from retina_monai.evaluation.scoring import AGAINST, MOST_THREADS, PREDICTIONS, Score, score_image
from retina_monai.evaluation.selection import Selection, select
from retina_monai.evaluation.tables import group_summary, image_rows, measurement_rows, summarise
from retina_monai.io.files import write_json
from retina_monai.io.tables import write_table
from retina_monai.report.evaluation import describe, write_evaluation_page


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Any]  # as in summary.json
    page: Path

    @property
    def metrics(self) -> dict[str, float]:
        """The summary's figures by their paths in it, such as `fov/dice`."""
        return dict(_figures(self.summary))

    def __str__(self) -> str:
        return f"{describe(self.summary)}\nThe page is {self.page}"


def _figures(part: dict[str, Any], path: str = "") -> Iterator[tuple[str, float]]:
    for name, value in part.items():
        if isinstance(value, dict):
            yield from _figures(value, f"{path}{name}/")
        elif isinstance(value, float):
            yield f"{path}{name}", value


def evaluate(
    predictions: Path, dataset: Path, out: Path, *, against: Path | None = None, by: str | None = None
) -> Evaluation:
    """Score a folder of masks or probability maps against a data set's labels.

    Arteries, veins, the disc, the fovea and the side are scored too, wherever there are both labels and predictions.

    Args:
        predictions: A result folder of `segment`, or a folder of any tool's files, named after the photographs.
        dataset: Its test split is scored, or all of it if it has none, less what the weights have seen.
        out: Gets `summary.json`, the tables and the page.
        against: Other predictions, to compare with on the same images.
        by: A column of the data set's table or of the predictions', for the measurements' agreement in each group.

    Raises:
        InputError: If a prediction is missing, ambiguous or of another size, or no image is left to score.
    """
    output.check_free(out)
    folders = {PREDICTIONS: predictions} | ({AGAINST: against} if against else {})
    vessels, others = select(folders, dataset)
    groups = None if by is None else Groups(by, [vessels, others])
    with output.staged(out) as stage:
        pools = _score_vessels(vessels, stage)
        anatomy = AnatomyScores(others) if others.cases or others.left_out else None
        summary = summarise(vessels, pools, anatomy, folders, dataset)
        summary["by"] = groups and group_summary(groups, pools, anatomy)
        images = image_rows(vessels.cases, pools, anatomy)
        write_json(stage / output.SUMMARY, summary)
        for name, rows in ((output.IMAGES, images), (output.MEASUREMENTS, measurement_rows(pools, anatomy, groups))):
            write_table(stage / name, list(dict.fromkeys(["input", *(key for row in rows for key in row)])), rows)
        histograms = {source: pool.histogram[0] for source, pool in pools.items() if pool.has_probabilities}
        write_evaluation_page(stage / output.PAGE, summary, images, histograms)
    return Evaluation(summary, out / output.PAGE)


def _score_vessels(selection: Selection, stage: Path) -> dict[str, Pool]:
    cases = selection.cases

    def score(place: int) -> dict[str, Score]:
        paired = {source: found[place] for source, found in selection.predictions.items()}
        return score_image(cases[place], paired, stage / output.difference_name(place, cases[place]))

    pools: dict[str, Pool] = {}
    for place, scores in enumerate(map_in_threads(score, range(len(cases)), "Scoring", MOST_THREADS)):
        for source, one in scores.items():
            pools.setdefault(source, Pool()).add(place, cases[place], one)
    return pools
