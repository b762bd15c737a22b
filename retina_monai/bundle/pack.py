"""A bundle as one archive, in the MONAI model zoo's form."""

import hashlib
import io
import json
import re
import stat
import zipfile
from pathlib import Path
from typing import Any

import torch

import retina_monai
from retina_monai.bundle import format1, format2
from retina_monai.bundle.output import WEIGHTS
from retina_monai.bundle.privacy import refuse_private
from retina_monai.bundle.torchscript import script
from retina_monai.bundle.workflow import open_workflow
from retina_monai.errors import InputError, listing, unburied
from retina_monai.io.files import write_atomically
from retina_monai.io.tables import read_text
from retina_monai.networks.export import current_export, has_eight_bits
from retina_monai.networks.weights import copy_weights, load_weights, serialise

ARCHIVE_NAME = re.compile(r"(?P<folder>\w.*?)(_v\d[\d.]*)?\.zip", re.IGNORECASE)  # the zoo's is <folder>_v<version>.zip
METADATA, INFERENCE, CARD = "configs/metadata.json", "configs/inference.json", "docs/README.md"
TRAIN, RECORD = "configs/train.json", "models/record.json"
# Only files that are named here are packed: any other, such as a datalist among the configs, may name patients.
REQUIRED = ("LICENSE", CARD, METADATA, INFERENCE, TRAIN)
OPTIONAL = ("configs/evaluate.json", "configs/recipe_*.json", RECORD)
FRAMEWORKS = {"monai": "monai_version", "torch": "pytorch_version", "numpy": "numpy_version"}
METADATA_KEYS = (
    *("schema", "version", "changelog", "task", "description", "authors", "copyright", "network_data_format"),
    *("required_packages_version", *FRAMEWORKS.values()),
)

Files = dict[str, bytes]


def pack(root: Path, archive: Path) -> str:
    """Write the bundle in `root`, its exports and this package to a new zip file, in a folder named after that file."""
    if not (name := ARCHIVE_NAME.fullmatch(archive.name)):
        raise InputError(f"{archive} must be named like my_bundle.zip")
    if archive.exists():
        raise InputError(f"{archive} would be replaced; choose another name")
    texts = _read_texts(root)
    parsed = {path: _parse(root / path, text) for path, text in texts.items() if path.endswith(".json")}
    _check_metadata(root / METADATA, parsed[METADATA])
    refuse_private(root, texts | parsed)
    for path, today in _upgraded(root, parsed).items():
        if today != parsed[path]:
            parsed[path], texts[path] = today, json.dumps(today, indent=2)
    files = {path: text.encode() for path, text in texts.items()} | _linked_from_card(root, texts[CARD])
    files |= _models(root, parsed) | _package() | {"requirements.txt": _requirements(parsed[METADATA])}
    write_atomically(archive, _zipped(name["folder"], files))
    return f"Wrote {archive} ({archive.stat().st_size / 1e6:.1f} MB), which unpacks to {name['folder']}/"


def _upgraded(root: Path, parsed: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """MONAI Label and MONAI Deploy skip the step that brings an older bundle up to date as it is opened."""
    configs = {path: format2.with_its_channels(format1.upgraded(parsed[path]), root) for path in (INFERENCE, TRAIN)}
    return configs | {METADATA: format2.upgraded_metadata(parsed[METADATA])}


def _read_texts(root: Path) -> dict[str, str]:
    if missing := [name for name in REQUIRED if not (root / name).is_file()]:
        raise InputError(f"{root} lacks {listing(missing)}, which an archive must have")
    paths = (path for pattern in (*REQUIRED, *OPTIONAL) for path in root.glob(pattern))
    return {path.relative_to(root).as_posix(): read_text(path) for path in paths}


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON ({error})") from None


def _check_metadata(path: Path, metadata: dict[str, Any]) -> None:
    if missing := [key for key in METADATA_KEYS if key not in metadata]:
        raise InputError(f"{path} lacks {listing(missing)}, which the model zoo requires")
    if metadata["version"] not in metadata["changelog"]:
        raise InputError(f"{path} has no entry for version {metadata['version']} in its changelog")


def _linked_from_card(root: Path, card: str) -> Files:
    return {f"docs/{path.name}": path.read_bytes() for path in root.glob("docs/*.*") if f"]({path.name})" in card}


def _models(root: Path, parsed: dict[str, dict[str, Any]]) -> Files:
    with unburied():
        network = open_workflow(root, "inference", {}).parser.get_parsed_content("network_def")
    digest = load_weights(network, root / WEIGHTS)
    files = {WEIGHTS: (root / WEIGHTS).read_bytes()}
    # Other weights keep their bytes, as result folders know a model by their hash.
    if not _is_plain(files[WEIGHTS]):
        files[WEIGHTS] = serialise(copy_weights(network))
        original, digest = digest, hashlib.sha256(files[WEIGHTS]).hexdigest()
        if RECORD in parsed:
            files[RECORD] = (root / RECORD).read_bytes().replace(original.encode(), digest.encode())
    files["models/model.onnx"] = current_export(network, root / WEIGHTS, digest)
    if has_eight_bits(network):
        files["models/model.int8.onnx"] = current_export(network, root / WEIGHTS, digest, eight_bit=True)
    files["models/model.ts"] = script(network, parsed[METADATA], parsed[INFERENCE])
    return files


def _is_plain(weights: bytes) -> bool:
    """Whether a plain `torch.load` gives just tensors, on the CPU. It puts them where they were when saved."""
    found = set()

    def note(storage: Any, device: str) -> Any:
        found.add(device)
        return storage

    state = torch.load(io.BytesIO(weights), map_location=note, weights_only=True)
    return found == {"cpu"} and "model" not in state


def _package() -> Files:
    """This package, less the bundles that a wheel keeps inside it."""
    folder, files = Path(retina_monai.__file__).parent, {}
    for path in folder.rglob("*"):
        parts = path.relative_to(folder).parts
        if (
            path.is_file()
            and parts[0] != "bundles"
            and not any(part.startswith((".", "__pycache__")) for part in parts)
        ):
            files["/".join(("retina_monai", *parts))] = path.read_bytes()
    return files


def _requirements(metadata: dict[str, Any]) -> bytes:
    versions = {package: metadata[key] for package, key in FRAMEWORKS.items()} | metadata["required_packages_version"]
    return "".join(f"{package}=={version}\n" for package, version in versions.items()).encode()


def _zipped(folder: str, files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{folder}/{path}")
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
