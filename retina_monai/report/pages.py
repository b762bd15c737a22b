"""What every page shares."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from retina_monai.io.files import write_atomically

TEMPLATES = Environment(
    loader=PackageLoader("retina_monai.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: Path, template: str, **content: Any) -> None:
    write_atomically(path, TEMPLATES.get_template(template).render(content).encode(errors="replace"))


def embed(figure: Figure) -> str:
    """A plot as the `src` of an `<img>`."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
