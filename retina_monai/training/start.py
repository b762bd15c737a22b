"""How well the starting bundle does by its own settings, where a run has changed them."""

from dataclasses import dataclass

from retina_monai.bundle.identity import model_settings
from retina_monai.bundle.output import WEIGHTS, OutputBundle
from retina_monai.bundle.workflow import open_workflow
from retina_monai.networks.weights import load_weights
from retina_monai.training.data import TrainingData
from retina_monai.training.validation import Validation

KEPT = ("device", "vessel_bundle")  # they are the run's, and not the model's


@dataclass(frozen=True)
class Start:
    score: float
    changed: list[str]


def score_start(data: TrainingData, validation: Validation, output: OutputBundle) -> Start | None:
    """Its weights alone, behind steps that they never learned with, would make any result look like a gain."""
    if not validation.score_start:
        return None
    own = model_settings(open_workflow(output.source, "inference", {}).parser["settings"])
    used = model_settings(output.config)
    if not (changed := [key for key, value in own.items() if used.get(key) != value]):
        return None
    kept = {key: output.config[key] for key in KEPT if key in output.config}
    part = open_workflow(output.source, "train", own | kept).parser.get_parsed_content
    segmenter, network = part("validation::segmenter"), part("network_def")
    load_weights(network, output.source / WEIGHTS)
    network.to(segmenter.device).eval()
    items = data.validation_through(part("data::preprocessing"))
    return Start(type(validation)(segmenter=segmenter, data=items, score_start=True).score()[0], changed)
