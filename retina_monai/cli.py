"""The `retina-monai` command: arguments only."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fire

from retina_monai import __version__
from retina_monai.bundle.locate import find_bundle
from retina_monai.console import explain_errors, show_log
from retina_monai.core.memory import end_soon
from retina_monai.errors import InputError
from retina_monai.startup import import_monai
from retina_monai.workflows.launching import inference_job


def segment(
    *inputs: str,
    out: str,
    bundle: str | None = None,
    anatomy: bool = False,
    anatomy_bundle: str | None = None,
    measure: bool = False,
    probability: bool = False,
    overlay: bool = False,
    format: str = "png",
    device: str | None = None,
    fov_diameter_px: str | None = None,
    um_per_px: str | None = None,
) -> Any:
    """Write a vessel mask for each photograph, and a table with a row for each.

    Args:
        inputs: Photographs, folders of them, or cohort tables.
        out: The result folder. The same command again does only what is missing.
        bundle: A shipped bundle's name, or a trained bundle's folder. By default vessel_lite.
        anatomy: Also find arteries, veins, the optic disc and the fovea.
        anatomy_bundle: A trained anatomy bundle's folder, in place of the shipped one.
        measure: Add the vessel measurements to the table.
        probability: Also write 16-bit probability maps.
        overlay: Also write each photograph with its mask on it.
        format: Of the masks: png, nifti, nrrd or dicom-seg.
        device: Such as cpu or cuda:1. By default CUDA when there is one.
        fov_diameter_px: The whole field's diameter in the files' pixels, for crops that don't show it.
        um_per_px: Micrometres on the retina for each pixel.
    """
    outputs = {"measure": measure, "probability": probability, "overlay": overlay, "format": format}
    settings = outputs | {"fov_diameter_px": fov_diameter_px, "um_per_px": um_per_px, "device": device}
    root, overrides = inference_job(inputs, out, bundle, anatomy_bundle or anatomy, **settings)
    return _run(root, "inference", overrides)


def train(
    *datasets: str,
    out: str,
    bundle: str | None = None,
    max_minutes: str | None = None,
    max_steps: str | None = None,
    recipe: str | None = None,
    device: str | None = None,
    fov_diameter_px: str | None = None,
) -> Any:
    """Fine-tune a bundle on labelled photographs.

    Args:
        datasets: Public sets, folders with images/ and labels/, cohort tables or datalists.
        out: Becomes a bundle that --bundle takes. The same command again resumes a killed run.
        bundle: The bundle to start from. By default vessel_lite.
        max_minutes: Train for this long.
        max_steps: Train for this many steps, which gives the same weights every time.
        recipe: Other settings that the bundle offers, such as scratch or paper.
        device: Such as cpu or cuda:1. By default CUDA when there is one.
        fov_diameter_px: The whole field's diameter in the files' pixels, for crops that don't show it.
    """
    paths = {"dataset_dir": [Path(name) for name in datasets], "output_dir": Path(out)}
    options = {"max_minutes": max_minutes, "max_steps": max_steps, "device": device, "fov_diameter_px": fov_diameter_px}
    root = find_bundle(bundle)
    return _run(root, "train", paths | options, recipe)


def measure(*masks: str, out: str, images: str | None = None, um_per_px: str | None = None) -> Any:
    """Measure the vessels in masks from any source.

    Args:
        masks: Masks, folders of them, or result folders of segment.
        out: The folder for the table.
        images: The photographs, from which to find the field of view and the widths of masks from elsewhere.
        um_per_px: Micrometres on the retina for each pixel.
    """
    from retina_monai.workflows.measure import measure_masks

    return measure_masks([Path(name) for name in masks], Path(out), images=_path(images), um_per_px=um_per_px)


def evaluate(predictions: str, dataset: str, *, out: str, against: str | None = None, by: str | None = None) -> Any:
    """Score masks against a data set's labels.

    Args:
        predictions: A result folder of segment, or a folder of masks from any source.
        dataset: A public set, whose test split is scored, a folder with images/ and labels/, a table or a datalist.
        out: The folder for the figures and the page.
        against: Other predictions, to compare with by a paired test.
        by: A column of the data set's table, to give the measurements' bias in each of its groups.
    """
    from retina_monai.evaluation import evaluate

    return evaluate(Path(predictions), Path(dataset), Path(out), against=_path(against), by=by)


def report(folder: str) -> Any:
    """Write a page on which to look through a result folder.

    Args:
        folder: A result folder of segment or measure.
    """
    from retina_monai.workflows.report import write_report

    return write_report(Path(folder))


def review(folder: str, *, port: str = "8642") -> Any:
    """Accept, reject and correct a result folder's images in a browser, until Ctrl-C.

    Args:
        folder: A result folder of segment.
        port: Of the page, which only this computer can open. With 0, any free one.
    """
    from retina_monai.review import serve

    return serve(Path(folder), port)


def summarise(folder: str, *, out: str, by: str | None = None, eyes: str = "mean", visit: str | None = None) -> Any:
    """Reduce a result folder to one row a participant, and compare groups.

    Args:
        folder: A result folder of segment or measure, with a subject column.
        out: The folder for the tables, the figure and the methods text.
        by: The column that names the groups.
        eyes: What stands for a participant: the mean of the two eyes, the right, the left, or the best image.
        visit: Use only the images that have this in the column visit. By default visits are averaged.
    """
    from retina_monai.study import Design
    from retina_monai.workflows.summarise import summarise_folder

    return summarise_folder(Path(folder), Path(out), Design(by, eyes, visit))


def pack(bundle: str, *, out: str) -> Any:
    """Pack a bundle as one archive, for the MONAI model zoo or a colleague.

    Args:
        bundle: A shipped bundle's name, or a trained bundle's folder.
        out: The new zip file. It unpacks to a folder of the same name.
    """
    root = find_bundle(bundle)
    import_monai()
    from retina_monai.bundle.pack import pack

    return pack(root, Path(out))


COMMANDS: dict[str, Callable[..., Any]] = {
    command.__name__: command for command in (segment, measure, evaluate, train, report, review, summarise, pack)
}


def _path(name: str | None) -> Path | None:
    return None if name is None else Path(name)


def _run(root: Path, config: str, overrides: dict[str, Any], recipe: str | None = None) -> Any:
    import_monai()
    from retina_monai.bundle.workflow import run_config

    return run_config(root, config, overrides, recipe)


def _for_fire(words: list[str]) -> list[str]:
    """Check the options, and quote every value.

    Left to itself, Fire reads `2024_01` as a number, takes the word after a switch for its value, and objects to a
    misspelt option only after the command has run.
    """
    if not words or words[0] not in COMMANDS or {"-h", "--help"} & set(words):
        return [*(word for word in words[:1] if not word.startswith("-")), "--", "--help"]
    parameters = inspect.signature(COMMANDS[words[0]]).parameters
    values, options, rest = [], [], iter(words[1:])
    for word in rest:
        if not word.startswith("--"):
            values.append(repr(word))
            continue
        name, has_value, value = word[2:].partition("=")
        if (parameter := parameters.get(name.replace("-", "_"))) is None or parameter.kind is parameter.VAR_POSITIONAL:
            raise InputError(f"{words[0]} has no option --{name}; see `retina-monai {words[0]} --help`")
        if parameter.annotation is bool:
            if has_value and value.lower() not in ("true", "false"):
                raise InputError(f"--{name} takes no value")
            options.append(f"--{parameter.name}={value.lower() != 'false'}")
        elif not (value := value if has_value else next(rest, "")) or value.startswith("--"):
            raise InputError(f"--{name} needs a value")
        else:
            options.append(f"--{parameter.name}={value!r}")
    try:
        inspect.signature(COMMANDS[words[0]]).bind(*values, **dict(option[2:].split("=", 1) for option in options))
    except TypeError as error:
        raise InputError(f"{error}; see `retina-monai {words[0]} --help`") from None
    return [words[0], *values, *options]


def main() -> None:
    show_log()
    explain_errors()
    if sys.argv[1:] == ["--version"]:
        print(__version__)
        return
    if sys.argv[1:] and sys.argv[1] not in (*COMMANDS, "-h", "--help"):
        raise InputError(f"'{sys.argv[1]}' is not one of the commands {', '.join(COMMANDS)}")
    if sys.argv[1:2] != ["review"]:  # which may serve all day
        end_soon()
    summary = fire.Fire(COMMANDS, _for_fire(sys.argv[1:]), "retina-monai", serialize=str)
    sys.exit(getattr(summary, "exit_status", 0))
