"""Which photographs a bundle's weights have seen, by hashes of their pixels."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from retina_monai.io.files import write_json


@dataclass(frozen=True)
class TrainingRecord:
    weights_sha256: str
    learned_from: list[str] = field(default_factory=list)
    chosen_on: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)  # steps, minutes and validation scores
    signatures: dict[str, str] = field(default_factory=dict)  # by hash, to know resized or recompressed copies

    @classmethod
    def beside(cls, weights: Path) -> "TrainingRecord":
        path = weights.with_name("record.json")
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls("")

    def save_beside(self, weights: Path) -> None:
        write_json(weights.with_name("record.json"), asdict(self))
