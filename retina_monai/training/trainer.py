"""The Ignite training workflow that every bundle shares."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from ignite.engine import Events
from monai.engines import SupervisedTrainer
from monai.inferers import Inferer
from torch.nn.parallel import DistributedDataParallel

from retina_monai import processes
from retina_monai.core.threads import usable_cores
from retina_monai.devices import gains_from_bfloat16, select_device
from retina_monai.errors import InputError
from retina_monai.logits import vessel_logits
from retina_monai.losses import weighted
from retina_monai.training.budget import Budget
from retina_monai.training.data import PatchBatches
from retina_monai.training.loading import batch_loader

Batch = dict[str, torch.Tensor]
ENDLESS = 2**60


class RetinaTrainer(SupervisedTrainer):
    """Trains on endless patches until its budget is spent. An epoch is an equal share of that budget.

    Args:
        amp: bfloat16. By default it is used where the device gains from it.
        workers: processes that make batches. By default none on a CPU, whose cores the network needs.
        compile: fuse the network's many small operations, and on CUDA start them as one graph.
    """

    def __init__(
        self,
        *,
        network: torch.nn.Module,
        dataset: PatchBatches,
        inferer: Inferer,
        loss_function: Callable[..., torch.Tensor],
        optimizer: torch.optim.Optimizer,
        budget: Budget,
        max_epochs: int,
        handlers: Sequence[Any] = (),
        device: object = None,
        amp: bool | None = None,
        workers: int | None = None,
        compile: bool = False,
    ) -> None:
        self.device = select_device(device)
        processes.join(self.device)
        self.budget, self.dataset, self.module = budget, dataset, network
        self.workers = (0 if self.device.type == "cpu" else min(usable_cores() - 1, 12)) if workers is None else workers
        self.use_bfloat16 = gains_from_bfloat16(self.device) if amp is None else amp
        self.optimizers = [optimizer]
        self.first_epoch = 0  # of this round
        # Whatever a checkpoint must hold. Handlers and subclasses add theirs.
        self.stateful: dict[str, Any] = {"network": network, "optimizer": optimizer, "budget": budget}
        super().__init__(
            device=self.device,
            max_epochs=max_epochs,
            train_data_loader=iter(()),
            epoch_length=ENDLESS,
            network=self._on_device(network),
            optimizer=optimizer,
            loss_function=weighted(loss_function),
            inferer=inferer,
            train_handlers=handlers,
            decollate=False,
            compile=compile,
            compile_kwargs={"mode": "reduce-overhead"},
        )
        self.logger.setLevel("CRITICAL")  # Ignite would announce each epoch's end, and each error a second time
        self.add_event_handler(Events.ITERATION_COMPLETED, self._end_epoch_when_due)

    def _on_device(self, network: torch.nn.Module) -> torch.nn.Module:
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Buffers are not broadcast, as the first process also runs its network alone, to validate.
        return DistributedDataParallel(network, broadcast_buffers=False) if processes.world_size() > 1 else network

    def run(self) -> None:  # type: ignore[override]
        """Go on from wherever the budget stands. More epochs after its end, as in a federated round, renew it."""
        if not self.dataset.data:
            raise InputError("give a dataset_dir to train on")
        if self.budget.progress >= 1 and 0 < self.state.epoch < self.state.max_epochs:
            self.first_epoch = self.state.epoch
            self.budget.renew()
        self.state.epoch = self.first_epoch + int(self.budget.progress * (self.state.max_epochs - self.first_epoch))
        if self.budget.progress < 1:
            self.data_loader = self._batches()
            self.budget.start()
            super().run()

    def _batches(self) -> torch.utils.data.DataLoader:
        count = processes.world_size()
        numbers = itertools.count(self.budget.steps * count + processes.rank(), count)
        return batch_loader(self.dataset, numbers, self.workers, pinned=self.device.type == "cuda")

    def _iteration(self, engine: Any, batchdata: Batch) -> dict[str, torch.Tensor]:
        # Seeding each step makes dropout, like the batch, the same after a resume.
        torch.manual_seed(hash((self.dataset.seed, self.budget.steps, processes.rank())) % 2**63)
        for group in (group for optimizer in self.optimizers for group in optimizer.param_groups):
            group["lr"] = group.setdefault("peak_lr", group["lr"]) * self.budget.learning_rate_factor
        self.network.train()
        losses = self.step({key: value.to(self.device, non_blocking=True) for key, value in batchdata.items()})
        self.budget.count_step()
        return {name: loss.detach() for name, loss in losses.items()}

    def step(self, batch: Batch) -> dict[str, torch.Tensor]:
        """Learn from one batch, and return the losses to log."""
        loss = self.loss_function(self.logits(batch), batch["label"], batch["weight"])
        descend(self.optimizer, loss)
        return {"loss": loss}

    def logits(self, batch: Batch) -> torch.Tensor:
        """A channel for each of the label's."""
        logits = self.forward(self.network, batch["image"])
        return vessel_logits(logits) if batch["label"].shape[1] == 1 else logits

    def forward(self, network: torch.nn.Module, inputs: torch.Tensor) -> torch.Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.use_bfloat16):
            return self.inferer(inputs.contiguous(memory_format=torch.channels_last), network).float()

    def _end_epoch_when_due(self) -> None:
        if self.budget.progress >= 1:
            self.state.epoch = self.state.max_epochs  # a short budget can pass several epochs in one step
        if self.budget.progress >= (self.state.epoch - self.first_epoch) / (self.state.max_epochs - self.first_epoch):
            self.terminate_epoch()


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
