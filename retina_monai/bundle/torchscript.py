"""The TorchScript export that the model zoo wants."""

import io
import json
import zipfile
from typing import Any

import torch
from monai.data import save_net_with_metadata
from monai.networks import convert_to_torchscript


def script(network: torch.nn.Module, metadata: dict[str, Any], config: dict[str, Any]) -> bytes:
    """What MONAI's `ckpt_export` would write, less the debugging records, which hold each source file's full path."""
    full, stripped = io.BytesIO(), io.BytesIO()
    save_net_with_metadata(
        convert_to_torchscript(network),
        full,
        include_config_vals=False,
        meta_values=metadata,
        more_extra_files={"inference.json": json.dumps(config).encode()},
    )
    with zipfile.ZipFile(full) as source, zipfile.ZipFile(stripped, "w") as target:
        for name in source.namelist():
            if not name.endswith(".debug_pkl"):
                inside = f"model/{name.partition('/')[2]}"  # MONAI Deploy looks for a folder named like the file
                target.writestr(zipfile.ZipInfo(inside), source.read(name))
    return stripped.getvalue()
