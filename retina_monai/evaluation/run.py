"""From folders to a summary, tables and a page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retina_monai.core.threads import map_in_threads
from retina_monai.evaluation import output
from retina_monai.evaluation.pooling import Pool
from retina_monai.evaluation.scoring import AGAINST, PREDICTIONS, SECOND_OBSERVER, Score, score_image
from retina_monai.evaluation.selection import select
from retina_monai.evaluation.tables import image_rows, measurement_rows, summarise
from retina_monai.io.files import write_json
from retina_monai.io.tables import write_table
from retina_monai.report.evaluation import describe, write_evaluation_page

MOST_THREADS = 3  # scoring an 8-megapixel image takes about 200 MB


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Any]  # as in summary.json
    page: Path

    def __str__(self) -> str:
        return f"{describe(self.summary)}\nThe page is {self.page}"


def evaluate(predictions: Path, dataset: Path, out: Path, *, against: Path | None = None) -> Evaluation:
    """Score a folder of masks or probability maps against a data set's labels.

    Args:
        predictions: A result folder of `segment`, or a folder of any tool's files, named after the photographs.
        dataset: Its test split is scored, or all of it if it has none, less what the weights have seen.
        out: Gets `summary.json`, the tables and the page.
        against: Other predictions, to compare with on the same images.

    Raises:
        InputError: If a prediction is missing, ambiguous or of another size, or no image is left to score.
    """
    output.check_free(out)
    folders = {PREDICTIONS: predictions} | ({AGAINST: against} if against else {})
    selection = select(folders, dataset)
    cases = selection.cases
    pools = {source: Pool() for source in (*folders, SECOND_OBSERVER)}
    with output.staged(out) as stage:

        def score(place: int) -> dict[str, Score]:
            paired = {source: found[place] for source, found in selection.predictions.items()}
            return score_image(cases[place], paired, stage / output.difference_name(place, cases[place]))

        for place, scores in enumerate(map_in_threads(score, range(len(cases)), "Scoring", MOST_THREADS)):
            for source, one in scores.items():
                pools[source].add(place, cases[place], one)
        pools = {source: pool for source, pool in pools.items() if pool.cases}
        summary, images = summarise(selection, pools, folders, dataset), image_rows(cases, pools)
        write_json(stage / output.SUMMARY, summary)
        for name, rows in ((output.IMAGES, images), (output.MEASUREMENTS, measurement_rows(pools))):
            write_table(stage / name, list(dict.fromkeys(column for row in rows for column in row)), rows)
        histograms = {source: pool.histogram[0] for source, pool in pools.items() if pool.has_probabilities}
        write_evaluation_page(stage / output.PAGE, summary, images, histograms)
    return Evaluation(summary, out / output.PAGE)
