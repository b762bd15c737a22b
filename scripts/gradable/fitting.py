"""Fitting the networks of `retina_monai.imaging.gradability`."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit

from retina_monai.imaging.gradability import CAUSES, logits, standardised
from retina_monai.imaging.signs import Signs
from scripts.gradable.examples import Example

VERDICTS = ("gradable", *CAUSES)
NETWORKS, CELL_WIDTH, LOOK_WIDTH, WHOLE_WIDTH = 4, 24, 24, 48
BATCH, CELLS = 32, 64
JITTER = 0.15  # deviations by which a photograph's signs are moved at random, as another camera would
MOST_MOVED, SOFTNESS = 0.12, 0.02


def fit(examples: Sequence[Example], steps: int, seed: int = 0) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    scales = _scales([example.signs for example in examples])
    cells, wholes = zip(*(standardised(example.signs, scales) for example in examples), strict=True)
    counts = torch.tensor([len(own) for own in cells])
    starts, all_cells, all_wholes = counts.cumsum(0) - counts, _tensor(np.vstack(cells)), _tensor(np.stack(wholes))
    gradable = _tensor(expit((MOST_MOVED - np.array([example.moved for example in examples])) / SOFTNESS))
    is_cause = torch.tensor([[name in example.causes for name in VERDICTS] for example in examples])

    weights = _untrained(all_cells.shape[1], all_wholes.shape[1])
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.15)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps, pct_start=0.1)
    for batch in torch.randint(len(examples), (steps, BATCH)):
        spread = (torch.arange(CELLS) + torch.rand(BATCH, CELLS)) / CELLS
        chosen = starts[batch, None] + (spread * (counts[batch, None] - 1e-3)).long()
        some_cells = all_cells[chosen] + JITTER * torch.randn(BATCH, 1, all_cells.shape[1])
        whole = all_wholes[batch] + JITTER * torch.randn(BATCH, all_wholes.shape[1])
        found = logits(some_cells, whole, weights).log_softmax(-1)
        # Of two kinds of damage, either may be named.
        any_cause = found.masked_fill(~is_cause[batch], -30).logsumexp(-1)
        loss = -(gradable[batch] * found[..., 0] + (1 - gradable[batch]) * any_cause).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return scales | {name: weight.detach().numpy() for name, weight in weights.items()}


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32)


def _scales(signs: list[Signs]) -> dict[str, np.ndarray]:
    tables = {"cell": np.vstack([own.cells[::7] for own in signs]), "whole": np.stack([own.whole for own in signs])}
    means = {f"{name}_mean": table.mean(axis=0) for name, table in tables.items()}
    return means | {f"{name}_deviation": table.std(axis=0) + 1e-3 for name, table in tables.items()}


def _untrained(cell_signs: int, whole_signs: int) -> dict[str, torch.Tensor]:
    shapes = {
        "cell": (cell_signs, CELL_WIDTH),
        "context": (whole_signs, CELL_WIDTH),
        "look": (CELL_WIDTH, LOOK_WIDTH),
        "seen": (LOOK_WIDTH, WHOLE_WIDTH),
        "whole": (whole_signs, WHOLE_WIDTH),
        "verdict": (WHOLE_WIDTH, len(VERDICTS)),
    }
    gains = {"context": 0.2, "whole": 0.3}
    weights = {
        name: gains.get(name, 1) * torch.randn(NETWORKS, *shape) / shape[0] ** 0.5 for name, shape in shapes.items()
    }
    biased = ("context", "look", "whole", "verdict")
    weights |= {f"{name}_bias": torch.zeros(NETWORKS, 1, shapes[name][1]) for name in biased}
    return {name: weight.requires_grad_() for name, weight in weights.items()}
