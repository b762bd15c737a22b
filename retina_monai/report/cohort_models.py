"""A paper's words for the models behind a result folder, and for where their weights came from."""

import json
from typing import Any

from retina_monai.bundle.locate import SHIPPED, shipped_bundles
from retina_monai.store.record import ANATOMY, SEGMENTATION

Facts = dict[str, Any]


def model_sentences(run: Facts) -> list[str]:
    """A sentence for each model, engine and version in a `run.json`."""
    makers = run.get("made_by", [model] if (model := run.get("segmented_with", run)) else [])
    sentences = []
    for step, whole in ((SEGMENTATION, run), (ANATOMY, run.get(ANATOMY, {}))):
        own = [maker for maker in makers if maker.get("step", SEGMENTATION) == step]
        sentences += [_sentence(step, maker, whole.get("learned_from"), is_alone=len(own) == 1) for maker in own]
    return sentences


def images(count: int) -> str:
    return f"{count:,} image{'s' * (count != 1)}"


def _sentence(step: str, maker: Facts, learned_from: list[str] | None, *, is_alone: bool) -> str:
    versions, model = maker["versions"], maker["model"]
    deed = "vessels were segmented" if step == SEGMENTATION else "arteries, veins, disc and fovea were found"
    threshold = f", at a probability threshold of {model['threshold']}" if step == SEGMENTATION else ""
    start = deed.capitalize() if is_alone else f"In {images(maker['images'])}, {deed}"
    return (
        f"{start} with retina-monai {versions['retina_monai']} (MONAI {versions['monai']}, PyTorch "
        f"{versions['torch']}), using the {maker['bundle']} model{_origin(maker, learned_from)} (SHA-256 of its "
        f"weights {model['weights_sha256'][:12]}) in {maker['precision']} precision{threshold}."
    )


def _origin(maker: Facts, learned_from: list[str] | None) -> str:
    """Fine-tuned weights have learned from all that the shipped ones have, and from more."""
    if maker["bundle"] not in shipped_bundles():
        return ", which is not one of those shipped"
    shipped = json.loads((SHIPPED / maker["bundle"] / "models/record.json").read_bytes())
    if shipped["weights_sha256"] == maker["model"]["weights_sha256"]:
        return " with its shipped weights"
    own, theirs = set(learned_from or ()), set(shipped["learned_from"])
    if own > theirs:
        return f", fine-tuned from its shipped weights on {images(len(own - theirs))} that were new to them"
    if own and not own >= theirs:
        return f", trained on {images(len(own))} in place of its shipped weights"
    return ", fine-tuned or retrained, and not with its shipped weights"
