"""Optimisers that PyTorch lacks."""

from retina_monai.optimizers.muon import ConvMuon

__all__ = ["ConvMuon"]
