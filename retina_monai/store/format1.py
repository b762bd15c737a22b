"""Reading a result folder of format 1: `run.json`, journals, a list of names, and the table."""

import contextlib
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from retina_monai.core.findings import Findings
from retina_monai.core.numbers import DECIMAL
from retina_monai.core.prediction import VESSELS
from retina_monai.io.files import split_suffix
from retina_monai.io.tables import read_table
from retina_monai.measure.columns import COLUMNS as MEASURED
from retina_monai.store.names import CORRECTIONS, FORMAT_1_NAMES, LAYER_OF, OUTPUT_ENDING, RECORDS, TABLE_FILE
from retina_monai.store.record import MEASUREMENTS, PROVISIONAL, SEGMENTATION, File, Listing, Record, Result
from retina_monai.store.runs import FORMAT_KEY, maker_id
from retina_monai.store.table import LEADING, UNFINISHED, as_key
from retina_monai.store.typed import is_readable, unguarded

UNKNOWN_TABLE = "(a table)"  # format 1 did not record which table listed a photograph
MEASURING_FLAGS = ("impossible_scale", "not_measured")
# The names that format 1 kept for itself. A cohort's column of a name taken since was written without a prefix.
PREFIXED = {*LEADING, "duplicate_of", "fov_diameter_px", "um_per_px", "um_per_px_source", *MEASURED}
PREFIXED |= {"sharpness", "contrast", "exposure", "usable_area"}
RESCUED = re.compile(rf"{RECORDS}/edited/(\w+)/[^;]*?(_vessels\.[a-z.]+)")

Line = dict[str, Any]


def read(root: Path, run: dict[str, Any]) -> tuple[dict[int, Record], dict[str, Any]]:
    """The records and facts of format 2. Nothing is written."""
    maker = {name: fact for name, fact in run.items() if name not in (FORMAT_KEY, "options")}
    maker["model"] = model = dict(run["model"])
    model["format_1_config_sha256"] = [model.pop("config_sha256")]
    claims, lines = _claims(root), dict[str, Line]()
    for line in _journal(root):
        earlier = lines.get(line["stem"], {})
        # A row that failed while its photograph was away has kept its files.
        lines[line["stem"]] = line | {
            "done": line if "mask" in line["row"] else line["endings"] and earlier.get("done")
        }
    table = list(read_table(root / TABLE_FILE, ["input"]).values()) if is_readable(root / TABLE_FILE) else []
    shown = {OUTPUT_ENDING.sub("", as_key(row.get("mask", ""))) or as_key(row["input"]): row for row in table}
    places = {key: place for place, key in enumerate(shown)}

    def key(stem: str) -> str:
        return as_key(stem if "mask" in lines[stem]["row"] else lines[stem]["row"]["input"])

    def is_dropped(stem: str) -> bool:
        """Format 1 left an earlier input's row out of the table if it had failed, or its photograph was gone."""
        return (
            bool(table)
            and key(stem) not in shown
            and ("mask" not in lines[stem]["row"] or not os.path.exists(claims[stem]["source"]))
        )

    for stem in claims.keys() - lines.keys():  # a run was killed before it reached them
        row = {"input": (Path(stem).parent / Path(claims[stem]["source"]).name).as_posix(), "message": UNFINISHED}
        lines[stem] = {"stem": stem, "row": row, "columns": {}, "done": None, "is_unfinished": True}
    stems = [stem for stem in claims if lines[stem]["done"] or "is_unfinished" in lines[stem] or not is_dropped(stem)]
    stems.sort(key=lambda stem: (places.get(key(stem), len(places)), stem))
    sources, names, records = _sources(lines, claims), Counter[str](), {}
    for number, stem in enumerate(stems, 1):
        records[number] = record = _record(number, lines[stem], claims[stem], maker_id(maker))
        listing = _listing(lines[stem], shown.get(key(stem), {}), run["options"])
        record.is_retired = bool(record.result) and is_dropped(stem)
        record.listings = {sources[stem]: Listing(listing.cells and {}) if record.is_retired else listing}
        names[record.input] += 1
        if names[record.input] > 1:
            record.input += f" ({names[record.input]})"
    order = [number for number, record in records.items() if not record.is_retired]
    rows = [(n, lines[records[n].stem]["row"]["input"], lines[records[n].stem]["row"].get("mask", "")) for n in order]
    columns = {name for line in lines.values() for name in (*line["row"], *line["columns"])}
    edition = {
        "columns": sorted(columns | {"mask", "flags", "duplicate_of"}),
        "rows": [row for row in rows if key(records[row[0]].stem) in shown],
    }
    return records, {"makers": {maker_id(maker): maker}, "options": run["options"], "order": order, "edition": edition}


def files(root: Path) -> set[str]:
    names = (stem + ending for stem in _claims(root) for ending in _endings())
    return {name for name in names if (root / name).exists()}


def clear_away(root: Path) -> None:
    """Once format 2 has taken over. A replaced correction loses its name, which may be a participant's."""
    for path in [*(root / RECORDS).glob("*.jsonl"), root / FORMAT_1_NAMES]:
        path.unlink(missing_ok=True)
    edited = root / RECORDS / "edited"
    for path in [*sorted(edited.rglob("*"), reverse=True), edited]:
        if path.is_file():
            (root / CORRECTIONS).mkdir(exist_ok=True)
            path.replace(root / RESCUED.sub(rf"{CORRECTIONS}/\1\2", path.relative_to(root).as_posix()))
        with contextlib.suppress(OSError):
            path.rmdir()


def _endings() -> list[str]:
    return ["_probability.png", "_overlay.jpg", *(ending for ending, layer in LAYER_OF.items() if layer == VESSELS)]


def _claims(root: Path) -> dict[str, dict[str, Any]]:
    return json.loads((root / FORMAT_1_NAMES).read_bytes()) if (root / FORMAT_1_NAMES).exists() else {}


def _journal(root: Path) -> Iterator[Line]:
    for path in sorted((root / RECORDS).glob("*.jsonl")):
        with path.open("rb") as file:
            whole = (line for line in file if line.endswith(b"}\n") and b"\0" not in line)  # else a kill spoilt it
            yield from (json.loads(line) | {"journal": path.name} for line in whole)


def _record(number: int, line: Line, claim: dict[str, Any], maker: str) -> Record:
    row, stem, location = line["row"], line["stem"], claim["source"]
    place = (Path(stem).parent / Path(location).name).as_posix()
    record = Record(number, row["input"], stem, place, location, size=claim["size"] or 0)
    if "mask" not in row:
        record.fault = row["message"]
    if not (line := line["done"]):
        return record
    row = line["row"]
    suffix = split_suffix(Path(row["mask"]))[1]
    mask = line["mask_hashes"][f"_{VESSELS}{suffix}"]
    record.result = result = Result(line["pixel_hash"], line["shape"], line["outline"], line["is_scale_known"])
    result.scale = {
        name: value for name, value in zip(("fov_diameter_px", "um_per_px"), line["stamp"][2:], strict=True) if value
    }
    result.makers, result.proposed, result.suffix = {SEGMENTATION: maker}, {VESSELS: mask}, suffix
    result.files = {ending: File(line["mask_hashes"].get(ending, ""), mask) for ending in line["endings"]}
    result.findings.update(_findings(row))
    if MEASUREMENTS in result.findings:
        result.bases[MEASUREMENTS] = mask + PROVISIONAL  # there are more columns now
    return record


def _findings(row: dict[str, Any]) -> dict[str, Findings]:
    """Format 1 kept the flags' messages joined, in order, and those of measuring last."""
    codes = row["flags"].split()
    messages = RESCUED.sub(rf"{CORRECTIONS}/\1\2", row["message"]).split("; ", max(0, len(codes)))
    flags, notes = dict(zip(codes, messages, strict=False)), list(filter(None, messages[len(codes) :]))
    values = {name: cell for name, cell in row.items() if name not in ("input", "status", "message", "flags", "mask")}

    def part(is_measured: bool) -> Findings:
        return Findings(
            {name: cell for name, cell in values.items() if (name in MEASURED) == is_measured},
            {code: text for code, text in flags.items() if (code in MEASURING_FLAGS) == is_measured},
            notes * is_measured,
        )

    return {SEGMENTATION: part(False)} | ({MEASUREMENTS: part(True)} if "vessel_density" in row else {})


def _listing(line: Line, shown: dict[str, str], options: dict[str, Any]) -> Listing:
    """The table has the newer cells, unless a spreadsheet has only respelt a number, or a person filled a gap."""
    cells = {}
    for name, cell in line["columns"].items():
        column = f"cohort_{name}" if name in PREFIXED else name
        if not shown or column in shown:
            newer = unguarded(shown.get(column, cell))
            cells[name] = cell if not cell or _as_number(newer) == _as_number(cell) else newer
    scale = {"um_per_px": line["row"]["um_per_px"]} if line["row"].get("um_per_px_source") == "table" else {}
    if line["columns"] and line["done"] and (diameter := line["stamp"][2]) not in (None, options["fov_diameter_px"]):
        scale["fov_diameter_px"] = diameter
    return Listing(cells if line["columns"] else None, scale)


def _as_number(cell: str) -> float | str:
    return float(cell.replace(",", ".")) if DECIMAL.fullmatch(cell) else cell


def _sources(lines: dict[str, Line], claims: dict[str, dict[str, Any]]) -> dict[str, str]:
    """Each stem's input: the folder that the stem mirrors, or the table in it that names the photograph."""
    sources, listed = {}, defaultdict[tuple[Any, ...], list[Line]](list)
    for stem in lines.keys() & claims.keys():
        parents = Path(claims[stem]["source"]).parents
        sources[stem] = str(folder := parents[min(stem.count("/"), len(parents) - 1)])
        if lines[stem]["columns"]:
            listed[folder, lines[stem]["journal"], *lines[stem]["columns"]].append(lines[stem])
    for (folder, journal, *_), group in listed.items():
        tables = {path: _words(path) for suffix in ("csv", "tsv", "txt") for path in folder.glob(f"*.{suffix}")}
        tables.pop(folder / TABLE_FILE, None)
        inputs = {line["row"]["input"] for line in group}
        tables = {path: words for path, words in tables.items() if inputs & words and "path" in map(str.lower, words)}
        is_shared = not any(inputs <= words for words in tables.values())  # among several tables of one run
        for line in group:
            naming = [path for path, words in tables.items() if is_shared and line["row"]["input"] in words] or list(
                tables
            )
            sources[line["stem"]] = str(naming[0] if len(naming) == 1 else folder / journal / UNKNOWN_TABLE)
    return sources


def _words(table: Path) -> set[str]:
    return {word.strip() for word in re.split('[,;\t|"\n]', table.read_text("utf-8-sig", "replace"))}
