"""A study's folder. Only files that are as an earlier summary left them are replaced."""

import json
from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.io.files import write_atomically, write_json
from retina_monai.io.tables import encode_table
from retina_monai.store.stamps import digest
from retina_monai.study.design import Design
from retina_monai.study.figure import draw
from retina_monai.study.study import Study

RECORD, FILES = "study.json", "retina_monai_study_files"


def write_study(study: Study, design: Design, out: Path) -> None:
    pictures, caption = draw(study.leading)
    tables = {name: getattr(study, name) for name in ("participants", "groups", "differences", "flow")}
    files = {f"{name}.csv": encode_table(list(rows[0]), rows) for name, rows in tables.items() if rows}
    files |= {f"figure.{file_format}": content for file_format, content in pictures.items()}
    texts = {"methods.txt": f"{study.methods}\n\n{caption}\n", "summary.txt": f"{study}\n"}
    files |= {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    _replace(out, files, vars(design))


def _replace(out: Path, files: dict[str, bytes], options: dict[str, object]) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, not a folder")
    earlier, now = _recorded(out), {name: [digest(content)] for name, content in files.items()}
    present = {name: digest((out / name).read_bytes()) for name in (*files, "differences.csv") if (out / name).exists()}
    for name, found in present.items():
        if found not in earlier.get(name, []) and (name in files or name in earlier):
            origin = "has been changed since `summarise` wrote it" if name in earlier else "is not from `summarise`"
            raise InputError(f"{out / name} {origin}, and would be replaced; move it, or choose another folder")
    ours = {name: [found] for name, found in present.items() if name in earlier}
    # Both versions are on record while the files change, so that a run that is killed can be given again.
    write_json(out / RECORD, {FILES: {name: ours.get(name, []) + now.get(name, []) for name in ours | now}})
    for name in ours.keys() - files.keys():
        (out / name).unlink()
    for name, content in files.items():
        write_atomically(out / name, content)
    write_json(out / RECORD, {"options": options, FILES: now})


def _recorded(out: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((out / RECORD).read_bytes())[FILES])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{out / RECORD} is not from `summarise`, and would be replaced; move it first") from None
