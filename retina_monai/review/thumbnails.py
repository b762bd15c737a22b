"""The cards' pictures, drawn from the masks as they are now."""

import threading
from functools import lru_cache

from retina_monai.core.threads import usable_cores
from retina_monai.report.cohort_pictures import draw_preview
from retina_monai.review.desk import Desk
from retina_monai.store import Draft
from retina_monai.workflows.steps import layers_of

MOST_KEPT = 500


class Thumbnails:
    """They give way to the open image."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self._cores = desk, threading.Semaphore(usable_cores())
        self._drawn = lru_cache(MOST_KEPT)(self._draw)

    def of(self, number: int) -> bytes | None:
        result = self.desk.store.records[number].result
        return self._drawn(number, result.state) if result else None

    def _draw(self, number: int, _state: str) -> bytes:
        with self._cores:
            self.desk.give_way()
            draft = Draft(self.desk.store.root, self.desk.store.records[number])
            picture = draft.photograph
            return draw_preview(picture.pixels if picture else None, layers_of(draft), draft.result.fov)
