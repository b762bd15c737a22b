"""The result folder's only owner: which photograph a row is, who made its masks, and what people have done to it."""

from retina_monai.store.draft import Draft, Update
from retina_monai.store.folder import ResultFolder
from retina_monai.store.measured import MeasuredFolder
from retina_monai.store.outputs import without_outputs
from retina_monai.store.record import Record
from retina_monai.store.runs import find_folder, read_run
from retina_monai.store.store import Store
from retina_monai.store.table import Summary

__all__ = [
    "Draft",
    "MeasuredFolder",
    "Record",
    "ResultFolder",
    "Store",
    "Summary",
    "Update",
    "find_folder",
    "read_run",
    "without_outputs",
]
