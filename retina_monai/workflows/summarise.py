"""The `summarise` command."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from retina_monai.core.columns import Row
from retina_monai.core.memory import collecting_paused
from retina_monai.errors import InputError, unburied
from retina_monai.report.cohort_methods import methods_paragraph
from retina_monai.report.cohort_table import Table, split_by_camera
from retina_monai.store import ResultFolder, read_run
from retina_monai.store.lock import FolderBusyError
from retina_monai.store.names import TABLE_FILE
from retina_monai.store.runs import has_records
from retina_monai.study import Design, Images, Study, analyse, write_study
from retina_monai.workflows.refreshing import refreshed

logger = logging.getLogger(__name__)


def summarise_folder(folder: Path, out: Path | None, design: Design) -> Study:
    """Analyse a result folder of `segment` or `measure` by participant, and write the study into `out`, if given."""
    if read_run(folder) is None:
        raise InputError(f"{folder} is not a result folder of `segment` or `measure`")
    images = Images(current_rows(folder)) if has_records(folder) else Images.read(folder / TABLE_FILE)
    if not images.count:
        raise InputError(f"{folder} has no rows yet; finish the run by giving its command again")
    table = Table(images)
    cameras = split_by_camera(table)
    with unburied(folder), collecting_paused():
        study = analyse(images, design, [cameras.names[place] for place in cameras.of_row])
    study = replace(study, methods=f"{methods_paragraph(read_run(folder) or {}, table)}\n\n{study.methods}")
    if out is not None:
        write_study(study, design, out)
        logger.info("The study's tables, figure and methods are in %s", out)
    return study


def current_rows(folder: Path) -> list[Row]:
    """With what people did since the last run, unless the folder can't be written now."""
    if os.access(folder, os.W_OK):
        try:
            with refreshed(folder) as store:
                return _rows(store)
        except FolderBusyError:
            logger.warning("%s is in use by another command, so it is read as that one last saved it.", folder)
    with ResultFolder.read(folder) as results:
        return _rows(results)


@collecting_paused()
def _rows(folder: ResultFolder) -> list[Row]:
    return folder.rows()
