"""Writing one photograph's masks where a user says, outside any result folder."""

from pathlib import Path

from retina_monai.core.prediction import VESSELS, Layers
from retina_monai.errors import InputError, listing
from retina_monai.io.files import split_suffix, without_suffix, write_atomically
from retina_monai.io.outputs import MASK_SUFFIXES, encode_mask
from retina_monai.io.picture import Picture


def save_layers(layers: Layers, picture: Picture, path: Path, source: Path | None) -> list[Path]:
    """`path` is the vessel mask's file, or a folder. `source` is the photograph's file, if it has one."""
    if path.is_dir() or not split_suffix(path)[1]:
        if source is None:
            raise InputError(f"an array has no name for its masks; give a file's, such as {path / 'eye_vessels.png'}")
        path /= f"{without_suffix(source.name)}_{VESSELS}.png"
    stem, suffix = split_suffix(path)
    formats = {ending: name for name, ending in MASK_SUFFIXES.items()}
    if suffix.lower() not in formats:
        raise InputError(f"{path}: a mask's name must end in one of {listing(list(formats))}")
    files = {layer: Path(f"{stem.removesuffix(f'_{VESSELS}')}_{layer}{suffix}") for layer in layers} | {VESSELS: path}
    if source and source.exists() and any(file.exists() and file.samefile(source) for file in files.values()):
        raise InputError(f"{source} is the photograph, and would be replaced; give another name")
    for layer, file in files.items():
        write_atomically(file, encode_mask(layers[layer], picture, formats[suffix.lower()], layer))
    return list(files.values())
