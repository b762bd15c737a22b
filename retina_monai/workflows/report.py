"""The `report` command."""

from pathlib import Path

from retina_monai.report.cohort import write_page_of
from retina_monai.store.runs import has_records
from retina_monai.workflows.refreshing import refreshed


def write_report(folder: Path) -> str:
    """Write `folder/report.html`, once the table has taken in what people did since the last run."""
    if not has_records(folder):
        return write_page_of(folder)
    with refreshed(folder):
        return write_page_of(folder)
