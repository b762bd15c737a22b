"""Bringing rows up to date without a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retina_monai.core.threads import map_in_threads
from retina_monai.store import Record, Store
from retina_monai.workflows.corrections import Corrections
from retina_monai.workflows.deriving import Deriver, Wishes


def refresh(store: Store, records: list[Record], wishes: Wishes | None = None) -> None:
    deriver = Deriver(store.root, Corrections.of(store), wishes)
    jobs = [record for record in records if not deriver.is_done(record)]
    store.keep(map_in_threads(deriver, jobs, "Measuring" if wishes else "Following corrections"))


@contextmanager
def refreshed(root: Path) -> Iterator[Store]:
    """The folder, open to write, once its rows and tables have taken in what people did since the last run."""
    with Store.open(root) as store:
        refresh(store, store.listed())
        store.publish()
        yield store
