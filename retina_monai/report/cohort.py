"""One offline page on which to look through a result folder."""

from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.report.cohort_columns import describe_columns
from retina_monai.report.cohort_methods import methods_paragraph
from retina_monai.report.cohort_pictures import choose_pictures
from retina_monai.report.cohort_plots import colour, plot_columns
from retina_monai.report.cohort_table import read_columns
from retina_monai.report.gallery import Gallery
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
    gallery = Gallery.of(table)
    has_photographs = bool(run.get("options", {}).get("images"))
    write_page(
        page,
        "cohort.html",
        signature=REPORT_SIGNATURE,
        name=folder.resolve().name,
        gallery=gallery,
        colours=[colour(place) for place in range(len(gallery.groups.names))],
        plots=plot_columns(table, gallery.groups),
        methods=methods_paragraph(run, table),
        dictionary=describe_columns(table.columns),
        data={
            **gallery.data,
            "cells": list(table.columns.values()),
            **choose_pictures(folder, table, gallery.data["order"], has_photographs=has_photographs),
        },
    )
    return f"The report is {page}"
