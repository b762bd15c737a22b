"""`run.json`: the mark of a result folder, and an account of who made its masks."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from retina_monai.errors import InputError
from retina_monai.io.files import write_json
from retina_monai.store.names import DATABASE, FORMAT_1_NAMES, RUN_FILE
from retina_monai.store.record import ANATOMY, SEGMENTATION, Record
from retina_monai.store.stamps import digest, output_stamp

FORMAT_KEY, FORMAT = "retina_monai_format", 2
SHORT_FACTS = ("bundle", "model", "engine", "device", "precision", "versions")

Maker = dict[str, Any]  # a model, with the engine and versions that ran it, as `bundle.provenance` describes it


def read_run(folder: Path) -> dict[str, Any] | None:
    """None for a folder that is not ours."""
    try:
        run = json.loads((folder / RUN_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(run, dict) or FORMAT_KEY not in run:
        return None
    if run[FORMAT_KEY] > FORMAT:
        raise InputError(f"{folder} was written by a newer retina-monai; upgrade to open it")
    return run


def write_run(folder: Path, run: Mapping[str, Any]) -> None:
    if (content := json.loads(json.dumps({FORMAT_KEY: FORMAT, **run}))) != read_run(folder):
        write_json(folder / RUN_FILE, content)


def is_format_1(root: Path) -> bool:
    return (read_run(root) or {}).get(FORMAT_KEY) == 1


def has_records(folder: Path) -> bool:
    has_database = output_stamp(str(folder / DATABASE))[:1] > [0]
    return has_database or ((folder / FORMAT_1_NAMES).is_file() and bool(read_run(folder)))


def find_folder(path: Path) -> Path | None:
    """The result folder of `segment` that a file lies in."""
    return next(filter(has_records, path.absolute().parents), None)


def maker_id(maker: Maker) -> str:
    return digest(json.dumps(maker, sort_keys=True).encode())[:8]


def maker_text(maker: Maker) -> str:
    model, version = f"{maker['bundle']} {maker['model']['weights_sha256'][:8]}", maker["versions"]["retina_monai"]
    return f"{model} by {maker['engine']} in {maker['precision']} on {maker['device']} (retina-monai {version})"


def difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """How two makers' models differ, if they do. One digest in common is enough, as each format has its own."""

    def weights(model: Mapping[str, Any]) -> set[str]:
        return {model[name] for name in ("weights_sha256", "parameters_sha256") if name in model}

    def configs(model: Mapping[str, Any]) -> set[str]:
        return set(filter(None, [model.get("config_sha256"), *model.get("format_1_config_sha256", [])]))

    if weights(one).isdisjoint(weights(other)):
        return "other weights"
    if one.get("threshold") != other.get("threshold"):
        return "another threshold"
    return "another config" if configs(one).isdisjoint(configs(other)) else ""


def makers_in_use(records: Iterable[Record]) -> Counter[tuple[str, str]]:
    """How many records each step's makers have."""
    return Counter(pair for record in records if record.result for pair in record.result.makers.items())


def describe(records: Iterable[Record], makers: Mapping[str, Maker], options: Mapping[str, Any]) -> dict[str, Any]:
    """The first maker of the vessel masks leads. `made_by` lists every one, as the table's column does."""
    counts = makers_in_use(records)
    used = [(step, name) for name in makers for step in (SEGMENTATION, ANATOMY) if counts[step, name]]
    first = {step: makers[name] for step, name in reversed(used)}
    made_by = [
        {"step": step, "images": counts[step, name]} | {fact: makers[name][fact] for fact in SHORT_FACTS}
        for step, name in used
    ]
    leading = first.get(SEGMENTATION) or next(iter(makers.values()), {})
    return {**leading, "options": options, "made_by": made_by} | {
        step: first[step] for step in first.keys() & {ANATOMY}
    }
