"""One offline page on which to look through a result folder."""

from collections import Counter
from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.report.cohort_methods import describe_columns, methods_paragraph
from retina_monai.report.cohort_pictures import choose_pictures
from retina_monai.report.cohort_plots import colour, plot_columns
from retina_monai.report.cohort_table import STATUSES, Table, mixing_warnings, read_columns, split_by_camera
from retina_monai.report.pages import write_page
from retina_monai.store import read_run
from retina_monai.store.names import REPORT_FILE, TABLE_FILE
from retina_monai.store.publishing import REPORT_SIGNATURE, is_our_report


def write_page_of(folder: Path) -> str:
    """Write `folder/report.html` for a result folder of `segment` or `measure`, and say where it is."""
    if (run := read_run(folder)) is None:
        raise InputError(f"{folder} is not a result folder of `segment` or `measure`")
    if not (folder / TABLE_FILE).exists():
        raise InputError(f"{folder} has no {TABLE_FILE} yet; finish the run by giving its command again")
    if (page := folder / REPORT_FILE).exists() and not is_our_report(page):
        raise InputError(f"{page} is not from `report` and would be replaced; move it first")
    table = read_columns(folder)
    groups = split_by_camera(table)
    numbers = table.numbers()
    statuses = Counter(table["status"])
    order = table.worst_first()
    write_page(
        page,
        "cohort.html",
        signature=REPORT_SIGNATURE,
        name=folder.resolve().name,
        statuses={status: statuses[status] for status in STATUSES},
        flags=_count_flags(table),
        warnings=mixing_warnings(table),
        groups=[(name, count, colour(place)) for place, (name, count) in enumerate(groups.counts().items())],
        plots=plot_columns(numbers, groups),
        methods=methods_paragraph(run, table),
        dictionary=describe_columns(table),
        data={
            "names": list(table.columns),
            "cells": list(table.columns.values()),
            "numeric": list(numbers),
            "order": order,
            "groups": groups.of_row.tolist(),
            **choose_pictures(folder, table, order, has_photographs=bool(run.get("options", {}).get("images"))),
        },
    )
    return f"The report is {page}"


def _count_flags(table: Table) -> list[tuple[str, int]]:
    return Counter(code for cell in table["flags"] for code in cell.split()).most_common()
